-- +goose Up

-- Documents are json, not jsonb: json keeps their bytes, and accepts an escaped NUL.

-- What setup saved, encrypted with the key in the home folder.
CREATE TABLE settings (
    key    text PRIMARY KEY,
    sealed bytea NOT NULL
);

-- Numbers both instances and their claims, so that neither is ever reused.
CREATE SEQUENCE fences;

-- A row is unfinished work. Its holder is an instance, which is alive while it holds the
-- advisory lock of that number.
CREATE TABLE claims (
    kind   text NOT NULL,
    key    bigint NOT NULL,
    holder bigint,
    fence  bigint,
    wakes  bigint NOT NULL DEFAULT 1,
    since  timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (kind, key),
    CONSTRAINT held_with_a_fence CHECK ((holder IS NULL) = (fence IS NULL))
);

CREATE FUNCTION instance_alive(instance bigint) RETURNS boolean LANGUAGE sql VOLATILE
    AS 'SELECT instance IS NOT NULL AND NOT pg_try_advisory_xact_lock_shared(instance)';

CREATE TYPE voice_mode AS ENUM ('off', 'on', 'auto');

CREATE TABLE people (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name            text NOT NULL DEFAULT '',
    is_owner        boolean NOT NULL DEFAULT false,
    language        text NOT NULL DEFAULT '',
    speech_language text NOT NULL DEFAULT '',
    voice_replies   voice_mode NOT NULL DEFAULT 'off'
);
CREATE UNIQUE INDEX one_owner ON people (is_owner) WHERE is_owner;

CREATE TYPE identity_origin AS ENUM ('list', 'invite', 'link');
CREATE TYPE identity_state AS ENUM ('active', 'unlisted', 'removed');

CREATE TABLE identities (
    channel   text NOT NULL,
    sender    text NOT NULL,
    person_id bigint NOT NULL REFERENCES people,
    origin    identity_origin NOT NULL,
    state     identity_state NOT NULL DEFAULT 'active',
    PRIMARY KEY (channel, sender)
);

-- A one-time code. It joins its user to a person, or, without one, makes a new member.
CREATE TABLE codes (
    hash       bytea PRIMARY KEY,
    person_id  bigint REFERENCES people ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

CREATE TABLE code_attempts (
    channel text NOT NULL,
    sender  text NOT NULL,
    since   timestamptz NOT NULL DEFAULT now(),
    count   integer NOT NULL DEFAULT 1,
    PRIMARY KEY (channel, sender)
);

CREATE TABLE strangers (
    channel text NOT NULL,
    sender  text NOT NULL,
    doubt   text NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (channel, sender)
);

-- A workspace is a person's, or else a group chat's.
CREATE TABLE workspaces (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    folder    text NOT NULL UNIQUE,
    person_id bigint REFERENCES people
);

CREATE TABLE dialogs (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces,
    person_id    bigint REFERENCES people,
    title        text NOT NULL DEFAULT '',
    head_id      bigint,
    updated_at   timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON dialogs (person_id);
CREATE INDEX ON dialogs (workspace_id);

-- A conversation on a channel. A group has no person.
CREATE TABLE chats (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel   text NOT NULL,
    chat      text NOT NULL,
    thread    text NOT NULL,
    person_id bigint REFERENCES people,
    dialog_id bigint NOT NULL REFERENCES dialogs,
    anchor    text NOT NULL DEFAULT '',
    UNIQUE (channel, chat, thread)
);
CREATE INDEX ON chats (dialog_id);

CREATE TABLE cursors (
    channel text NOT NULL,
    name    text NOT NULL,
    value   text NOT NULL,
    PRIMARY KEY (channel, name)
);

CREATE TABLE channel_health (
    channel text PRIMARY KEY,
    state   text NOT NULL,
    detail  text NOT NULL
);

-- Who takes a stored message next.
CREATE TYPE lane AS ENUM ('prepare', 'dialog', 'control', 'stop', 'done');

CREATE TABLE inbox (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel     text NOT NULL,
    key         text NOT NULL,
    chat_id     bigint NOT NULL REFERENCES chats,
    person_id   bigint NOT NULL REFERENCES people,
    lane        lane NOT NULL DEFAULT 'dialog',
    -- Null for a message that goes to whichever dialog its chat is on when its turn comes.
    dialog_id   bigint REFERENCES dialogs,
    -- The topic of the reply that it answers.
    topic       text NOT NULL,
    message     json NOT NULL,
    prepared    json NOT NULL DEFAULT '{}',
    received_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (channel, key)
);
CREATE INDEX ON inbox (chat_id, id) WHERE lane <> 'done';
CREATE INDEX ON inbox (person_id) WHERE lane <> 'done';
CREATE INDEX ON inbox (dialog_id) WHERE lane <> 'done' AND dialog_id IS NOT NULL;

CREATE TYPE delivery AS ENUM ('waiting', 'sent', 'refused');

CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chat_id    bigint NOT NULL REFERENCES chats,
    reply      json NOT NULL,
    topic      text NOT NULL,
    revises    bigint REFERENCES outbox,
    nonce      text NOT NULL,
    parts_sent integer NOT NULL DEFAULT 0,
    -- The platform's id for the last part that was sent as a new message.
    last_sent  text NOT NULL DEFAULT '',
    state      delivery NOT NULL DEFAULT 'waiting',
    refusal    text NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON outbox (chat_id, id) WHERE state = 'waiting';
CREATE INDEX ON outbox (chat_id, id) WHERE last_sent <> '';
CREATE INDEX ON outbox (topic) WHERE topic <> '';
CREATE INDEX ON outbox (created_at) WHERE state = 'refused';

-- The platform's ids for replies that can be revised or answered with a button's word.
CREATE TABLE sent_messages (
    chat_id    bigint NOT NULL REFERENCES chats,
    message_id text NOT NULL,
    -- The reply that first made the message, and the one that it shows now.
    first_id   bigint NOT NULL REFERENCES outbox,
    shown_id   bigint NOT NULL REFERENCES outbox,
    PRIMARY KEY (chat_id, message_id)
);
CREATE INDEX ON sent_messages (first_id);

CREATE TYPE turn_state AS ENUM ('open', 'done', 'failed', 'stopped');

CREATE TABLE turns (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id     bigint NOT NULL REFERENCES dialogs,
    chat_id       bigint NOT NULL REFERENCES chats,
    person_id     bigint NOT NULL REFERENCES people,
    anchor        text NOT NULL,
    state         turn_state NOT NULL,
    -- Where its first message stands, as in messages.position.
    position      bigint NOT NULL,
    steps         integer NOT NULL DEFAULT 0,
    -- The revision of the card that it corrects, or zero.
    corrects      integer NOT NULL DEFAULT 0,
    read_outside  boolean NOT NULL DEFAULT false,
    by_voice      boolean NOT NULL DEFAULT false,
    to_speak      text NOT NULL DEFAULT '',
    model         text NOT NULL DEFAULT '',
    input_tokens  bigint NOT NULL DEFAULT 0,
    cached_tokens bigint NOT NULL DEFAULT 0,
    output_tokens bigint NOT NULL DEFAULT 0,
    started_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX one_open_turn ON turns (dialog_id) WHERE state = 'open';
CREATE INDEX ON turns (dialog_id, id);
CREATE INDEX ON turns (person_id, started_at);

-- A note is what Bridge itself tells the model, such as a late outcome.
CREATE TYPE role AS ENUM ('user', 'assistant', 'result', 'note');

-- A dialog's history is the path from its head to the root. Rows never change.
CREATE TABLE messages (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL REFERENCES dialogs,
    parent_id  bigint REFERENCES messages,
    turn_id    bigint NOT NULL REFERENCES turns,
    role       role NOT NULL,
    -- What the model reads before the text: the clock, the speaker, quotes.
    preface    text NOT NULL,
    text       text NOT NULL,
    calls      json,
    extra      json,
    call_id    text NOT NULL,
    failed     boolean NOT NULL,
    outside    boolean NOT NULL,
    -- Estimated tokens: on the path before this message, and in it.
    position   bigint NOT NULL,
    tokens     bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE dialogs ADD FOREIGN KEY (head_id) REFERENCES messages;

CREATE TYPE card_state AS ENUM
    ('waiting', 'editing', 'confirmed', 'applied', 'undoing', 'rejected', 'replaced', 'expired');

-- Why a card asks, beyond the risk of its calls.
CREATE TYPE card_reason AS ENUM ('risk', 'outside', 'changed');

CREATE TABLE cards (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL REFERENCES dialogs,
    person_id  bigint NOT NULL REFERENCES people,
    -- Null for a card that is shown by a command line, not in a chat.
    chat_id    bigint REFERENCES chats,
    anchor     text NOT NULL,
    state      card_state NOT NULL,
    reason     card_reason NOT NULL,
    revision   integer NOT NULL,
    -- In every button. A new token retires the old buttons.
    token      text NOT NULL,
    digest     bytea NOT NULL,
    -- The latest decision: whose, where, when, and whether it was typed rather than pressed.
    decided_by bigint REFERENCES people,
    decided_in bigint REFERENCES chats,
    decided_at timestamptz,
    typed      boolean NOT NULL DEFAULT false,
    applied_at timestamptz,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON cards (person_id) WHERE state IN ('waiting', 'editing');
CREATE INDEX ON cards (dialog_id, digest) WHERE state = 'waiting';
CREATE INDEX ON cards (decided_by) WHERE state = 'editing';
CREATE INDEX ON cards (person_id, id);

CREATE TYPE call_state AS ENUM
    ('waiting', 'started', 'done', 'failed', 'unknown', 'declined', 'undoing', 'undone');

CREATE TABLE calls (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL REFERENCES dialogs,
    -- The assistant's message that made the call; null if a person did.
    message_id bigint REFERENCES messages,
    card_id    bigint REFERENCES cards,
    action     text NOT NULL,
    input      text NOT NULL,
    state      call_state NOT NULL,
    -- The state that the model last heard of.
    told       call_state NOT NULL,
    preview    json NOT NULL,
    -- The target's state as previewed, and after the apply as that left it.
    stamp      text NOT NULL,
    result     text NOT NULL,
    outside    boolean NOT NULL
);
CREATE INDEX ON calls (message_id);
CREATE INDEX ON calls (card_id);
CREATE INDEX ON calls (dialog_id) WHERE state <> told;

CREATE TABLE restore_data (
    call_id  bigint PRIMARY KEY REFERENCES calls,
    data     bytea NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now()
);
