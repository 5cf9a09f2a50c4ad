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
    -- How many holders have died since the last commit; see db/work/trial.go.
    deaths integer NOT NULL DEFAULT 0,
    since  timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (kind, key),
    CONSTRAINT held_with_a_fence CHECK ((holder IS NULL) = (fence IS NULL))
);

CREATE FUNCTION instance_alive(instance bigint) RETURNS boolean LANGUAGE sql VOLATILE
    AS 'SELECT instance IS NOT NULL AND NOT pg_try_advisory_xact_lock_shared(instance)';

CREATE FUNCTION count_instances() RETURNS bigint LANGUAGE sql VOLATILE
    AS 'SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database
        WHERE datname = current_database() AND locktype = ''advisory'' AND mode = ''ExclusiveLock'' AND objsubid = 1';

-- Whether River has a job to run soon, or one to clean up. Its table is made after ours.
-- +goose StatementBegin
CREATE FUNCTION jobs_due() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM river_job WHERE scheduled_at < now() + interval '10 seconds' AND state <> 'discarded');
END
$$;
-- +goose StatementEnd

-- Notes that there is work, and returns its claim if that has thereby become the taker's.
-- +goose StatementBegin
CREATE FUNCTION take_claim(of_kind text, of_key bigint, taker bigint, suspect integer) RETURNS SETOF claims LANGUAGE plpgsql AS $$
DECLARE
    claim claims;
BEGIN
    INSERT INTO claims (kind, key, holder, fence) VALUES (of_kind, of_key, taker, nextval('fences'))
    ON CONFLICT (kind, key) DO UPDATE SET wakes = claims.wakes + 1 RETURNING * INTO claim;
    IF claim.wakes = 1 THEN
        RETURN NEXT claim;
    ELSIF NOT instance_alive(claim.holder) THEN
        RETURN QUERY UPDATE claims SET holder = taker, fence = nextval('fences'), since = clock_timestamp(),
            deaths = deaths + (holder IS NOT NULL AND deaths < suspect)::integer
        WHERE kind = of_kind AND key = of_key RETURNING *;
    END IF;
END
$$;
-- +goose StatementEnd

-- Fails if a claim has passed to someone else, and keeps it from doing so. Returns how often the
-- work has been woken, unless that is finish_at: then it ends the claim, and returns zero.
-- +goose StatementBegin
CREATE FUNCTION hold_claim(of_kind text, of_key bigint, held bigint, finish_at bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    woken bigint;
BEGIN
    IF finish_at > 0 THEN
        DELETE FROM claims WHERE kind = of_kind AND key = of_key AND fence = held AND wakes = finish_at;
        IF FOUND THEN
            RETURN 0;
        END IF;
    END IF;
    SELECT wakes INTO STRICT woken FROM claims WHERE kind = of_kind AND key = of_key AND fence = held FOR SHARE;
    RETURN woken;
END
$$;
-- +goose StatementEnd

CREATE TYPE voice_mode AS ENUM ('off', 'on', 'auto');

CREATE TABLE people (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name            text NOT NULL DEFAULT '',
    is_owner        boolean NOT NULL DEFAULT false,
    language        text NOT NULL DEFAULT '',
    -- Whether they have chosen that language. If not, it is that of the client they last wrote from.
    language_chosen boolean NOT NULL DEFAULT false,
    speech_language text NOT NULL DEFAULT '',
    timezone        text NOT NULL DEFAULT '',
    voice_replies   voice_mode NOT NULL DEFAULT 'off'
);
CREATE UNIQUE INDEX one_owner ON people (is_owner) WHERE is_owner;

-- Moves every row that names one person to another, whichever migration made its table. A row
-- that would clash with one of the kept person's is dropped.
-- +goose StatementBegin
CREATE FUNCTION merge_people(kept bigint, merged bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    link record;
    place tid;
BEGIN
    FOR link IN
        SELECT conrelid::regclass AS rows, attname AS field
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
        WHERE confrelid = 'people'::regclass
    LOOP
        BEGIN
            EXECUTE format('UPDATE %s SET %I = $1 WHERE %2$I = $2', link.rows, link.field) USING kept, merged;
        EXCEPTION WHEN unique_violation THEN
            FOR place IN EXECUTE format('SELECT ctid FROM %s WHERE %I = $1', link.rows, link.field) USING merged LOOP
                BEGIN
                    EXECUTE format('UPDATE %s SET %I = $1 WHERE ctid = $2', link.rows, link.field) USING kept, place;
                EXCEPTION WHEN unique_violation THEN
                    EXECUTE format('DELETE FROM %s WHERE ctid = $1', link.rows) USING place;
                END;
            END LOOP;
        END;
    END LOOP;
    DELETE FROM people WHERE id = merged;
END
$$;
-- +goose StatementEnd

CREATE TYPE identity_origin AS ENUM ('list', 'invite', 'link');
CREATE TYPE identity_state AS ENUM ('active', 'unlisted', 'removed');

CREATE TABLE identities (
    channel   text NOT NULL,
    sender    text NOT NULL,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    origin    identity_origin NOT NULL,
    state     identity_state NOT NULL DEFAULT 'active',
    PRIMARY KEY (channel, sender)
);
CREATE INDEX ON identities (person_id);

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

-- A chat that several people read, with all of its topics.
CREATE TABLE groups (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A person's workspace that it is bound to, beside its own.
    workspace_id bigint
);

CREATE TABLE workspaces (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- A name under the home's workspaces folder, or the absolute path of an adopted folder.
    folder     text NOT NULL UNIQUE,
    person_id  bigint REFERENCES people ON DELETE CASCADE,
    group_id   bigint REFERENCES groups ON DELETE CASCADE,
    name       text NOT NULL,
    icon       text NOT NULL DEFAULT '',
    parent_id  bigint REFERENCES workspaces ON DELETE SET NULL,
    home_page  text NOT NULL DEFAULT '',
    variables  json NOT NULL DEFAULT '{}',
    -- The assistant that new dialogs start with.
    assistant  text NOT NULL DEFAULT 'main',
    deleted_at timestamptz,
    CONSTRAINT a_persons_or_a_groups CHECK ((person_id IS NULL) <> (group_id IS NULL))
);
ALTER TABLE groups ADD FOREIGN KEY (workspace_id) REFERENCES workspaces ON DELETE SET NULL;

CREATE TABLE workspace_shares (
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    person_id    bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    PRIMARY KEY (workspace_id, person_id)
);

-- The one rule for who may work in a workspace: a person in private, or else a group.
-- +goose StatementBegin
CREATE FUNCTION can_reach(workspace bigint, person bigint, chat_group bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM workspaces AS w WHERE w.id = workspace AND w.deleted_at IS NULL AND (
            w.person_id = person OR w.group_id = chat_group
            OR EXISTS (SELECT FROM workspace_shares AS s WHERE s.workspace_id = w.id AND s.person_id = person)
            OR EXISTS (SELECT FROM groups AS g WHERE g.id = chat_group AND g.workspace_id = w.id)
        )
    );
END
$$;
-- +goose StatementEnd

-- A dialog is private to its person or its group, even in a shared workspace.
CREATE TABLE dialogs (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    person_id    bigint REFERENCES people ON DELETE CASCADE,
    group_id     bigint REFERENCES groups ON DELETE CASCADE,
    title        text NOT NULL DEFAULT '',
    -- False while the title is only the start of the first message.
    titled       boolean NOT NULL DEFAULT false,
    head_id      bigint,
    assistant    text NOT NULL,
    variables    json NOT NULL DEFAULT '{}',
    -- The model profile that overrides the assistant's, or ''.
    profile      text NOT NULL DEFAULT '',
    -- The capabilities that have been loaded.
    loaded       text[] NOT NULL DEFAULT '{}',
    -- What the prompt holds of memory. Null has it renewed at the next step.
    snapshot     text,
    -- What the chat was last told is wrong with the assistant's files.
    warning      text NOT NULL DEFAULT '',
    updated_at   timestamptz NOT NULL DEFAULT now(),
    deleted_at   timestamptz,
    CONSTRAINT a_persons_or_a_groups CHECK ((person_id IS NULL) <> (group_id IS NULL))
);
CREATE INDEX ON dialogs (person_id, workspace_id);
CREATE INDEX ON dialogs (workspace_id);
CREATE INDEX ON dialogs (group_id) WHERE group_id IS NOT NULL;

-- A conversation on a channel: a person's, or one topic of a group.
CREATE TABLE chats (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel       text NOT NULL,
    chat          text NOT NULL,
    thread        text NOT NULL,
    person_id     bigint REFERENCES people ON DELETE CASCADE,
    group_id      bigint REFERENCES groups ON DELETE CASCADE,
    dialog_id     bigint NOT NULL REFERENCES dialogs DEFERRABLE INITIALLY DEFERRED,
    anchor        text NOT NULL DEFAULT '',
    -- A command that one person's next message completes, and another to run after it.
    awaited       text NOT NULL DEFAULT '',
    deferred      text NOT NULL DEFAULT '',
    awaited_from  bigint REFERENCES people ON DELETE SET NULL,
    awaited_since timestamptz NOT NULL DEFAULT now(),
    active_at     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (channel, chat, thread),
    CONSTRAINT a_persons_or_a_groups CHECK ((person_id IS NULL) <> (group_id IS NULL))
);
CREATE INDEX ON chats (dialog_id);
CREATE INDEX ON chats (person_id);

-- A capability switched for a person, a group or a workspace.
CREATE TABLE permissions (
    capability   text NOT NULL,
    person_id    bigint REFERENCES people ON DELETE CASCADE,
    group_id     bigint REFERENCES groups ON DELETE CASCADE,
    workspace_id bigint REFERENCES workspaces ON DELETE CASCADE,
    allowed      boolean NOT NULL,
    UNIQUE NULLS NOT DISTINCT (capability, person_id, group_id, workspace_id),
    CONSTRAINT one_subject CHECK (num_nonnulls(person_id, group_id, workspace_id) = 1)
);

-- A standing "yes" of a person in a workspace: to an action, or to sharing with remote models.
CREATE TABLE grants (
    person_id    bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    action       text NOT NULL,
    PRIMARY KEY (person_id, workspace_id, action)
);

-- Has its one row while Bridge is paused.
CREATE TABLE pause (
    paused boolean PRIMARY KEY CHECK (paused)
);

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
    -- The key of the message that it is a new version of, or '', and a hash of its text.
    edits       text NOT NULL,
    digest      bytea NOT NULL,
    chat_id     bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    person_id   bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    command     boolean NOT NULL DEFAULT false,
    lane        lane NOT NULL DEFAULT 'dialog',
    -- Null for a message that goes to whichever dialog its chat is on when its turn comes.
    dialog_id   bigint REFERENCES dialogs ON DELETE CASCADE,
    -- The topic of the reply that it answers.
    topic       text NOT NULL,
    message     json NOT NULL,
    prepared    json NOT NULL DEFAULT '{}',
    received_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (channel, key)
);
CREATE INDEX ON inbox (chat_id, id) WHERE lane <> 'done';
CREATE INDEX ON inbox (channel, edits) WHERE edits <> '';
CREATE INDEX ON inbox (person_id) WHERE lane <> 'done';
CREATE INDEX ON inbox (dialog_id) WHERE lane <> 'done' AND dialog_id IS NOT NULL;

CREATE TYPE delivery AS ENUM ('waiting', 'sent', 'refused');

CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chat_id    bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    reply      json NOT NULL,
    topic      text NOT NULL,
    revises    bigint REFERENCES outbox ON DELETE CASCADE,
    nonce      text NOT NULL,
    parts_sent integer NOT NULL DEFAULT 0,
    -- The platform's id for the last part that was sent as a new message.
    last_sent  text NOT NULL DEFAULT '',
    state      delivery NOT NULL DEFAULT 'waiting',
    refusal    text NOT NULL DEFAULT '',
    -- The first of the rows that were refused together, as one letter.
    refused_as bigint,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON outbox (chat_id, id) WHERE state = 'waiting';
CREATE INDEX ON outbox (chat_id, id) WHERE last_sent <> '';
CREATE INDEX ON outbox (topic) WHERE topic <> '';
CREATE INDEX ON outbox (created_at) WHERE state = 'refused';

-- The platform's ids for replies that can be revised or answered with a button's word.
CREATE TABLE sent_messages (
    chat_id    bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    message_id text NOT NULL,
    -- The reply that first made the message, and the one that it shows now.
    first_id   bigint NOT NULL REFERENCES outbox ON DELETE CASCADE,
    shown_id   bigint NOT NULL REFERENCES outbox ON DELETE CASCADE,
    PRIMARY KEY (chat_id, message_id)
);
CREATE INDEX ON sent_messages (first_id);
CREATE INDEX ON sent_messages (shown_id);
CREATE INDEX ON outbox (revises) WHERE revises IS NOT NULL;

CREATE TYPE turn_state AS ENUM ('open', 'done', 'failed', 'stopped');

CREATE TABLE turns (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id     bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    chat_id       bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    person_id     bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    anchor        text NOT NULL,
    state         turn_state NOT NULL,
    -- Where its first message stands, as in messages.position.
    position      bigint NOT NULL,
    steps         integer NOT NULL DEFAULT 0,
    -- The revision of the card that it corrects, or zero.
    corrects      integer NOT NULL DEFAULT 0,
    -- The capabilities that its entry point has narrowed it to; null for no narrowing.
    only_these    text[],
    -- Whether it has read outside text, and whether its last request held any.
    read_outside  boolean NOT NULL DEFAULT false,
    saw_outside   boolean NOT NULL DEFAULT false,
    by_voice      boolean NOT NULL DEFAULT false,
    to_speak      text NOT NULL DEFAULT '',
    started_at    timestamptz NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX one_open_turn ON turns (dialog_id) WHERE state = 'open';
CREATE INDEX ON turns (dialog_id, id);

-- One model call. It outlives its dialog, so that erasing one does not refill the budget.
CREATE TABLE usage (
    person_id     bigint REFERENCES people ON DELETE SET NULL,
    group_id      bigint REFERENCES groups ON DELETE SET NULL,
    turn_id       bigint REFERENCES turns ON DELETE SET NULL,
    profile       text NOT NULL,
    input_tokens  bigint NOT NULL,
    cached_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost          double precision NOT NULL,
    used_at       timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON usage (used_at);
CREATE INDEX ON usage (turn_id);

CREATE TYPE job_state AS ENUM ('running', 'done', 'failed', 'stopped');

-- Work that runs in a dialog of its own, and reports to the chat that started it.
CREATE TABLE jobs (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL UNIQUE REFERENCES dialogs ON DELETE CASCADE,
    parent_id  bigint REFERENCES dialogs ON DELETE SET NULL,
    chat_id    bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    person_id  bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    title      text NOT NULL,
    -- Its starter's own name for it, or ''.
    ref        text NOT NULL,
    state      job_state NOT NULL DEFAULT 'running',
    started_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON jobs (person_id) WHERE state = 'running';

-- What the model is to be told at a dialog's next step.
CREATE TABLE notes (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    text      text NOT NULL,
    outside   boolean NOT NULL,
    local_only boolean NOT NULL DEFAULT false
);
CREATE INDEX ON notes (dialog_id);

-- A note is what Bridge itself tells the model, such as a late outcome.
CREATE TYPE role AS ENUM ('user', 'assistant', 'result', 'note');

-- A dialog's history is the path from its head to the root. Only a summary is ever added
-- to a row.
CREATE TABLE messages (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    parent_id  bigint REFERENCES messages ON DELETE CASCADE,
    turn_id    bigint NOT NULL REFERENCES turns ON DELETE CASCADE,
    role       role NOT NULL,
    -- The platform's key of the message that a person wrote.
    source     text NOT NULL,
    -- What the model reads around the text: the clock, the speaker, quotes, a template.
    preface    text NOT NULL,
    text       text NOT NULL,
    postscript text NOT NULL,
    calls      json,
    extra      json,
    call_id    text NOT NULL,
    failed     boolean NOT NULL,
    outside    boolean NOT NULL,
    -- Content of a received file that only a local model may read.
    local_only boolean NOT NULL,
    -- Stands in for the path up to and including this message.
    summary    json,
    -- Estimated tokens: on the path before this message, and in it.
    position   bigint NOT NULL,
    tokens     bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON messages (dialog_id, id);
CREATE INDEX ON messages (parent_id);
CREATE INDEX ON messages (turn_id);
ALTER TABLE dialogs ADD FOREIGN KEY (head_id) REFERENCES messages ON DELETE SET NULL;
CREATE INDEX ON dialogs (head_id);

CREATE TYPE card_state AS ENUM
    ('waiting', 'editing', 'confirmed', 'applied', 'undoing', 'rejected', 'replaced', 'expired');

-- Why a card asks, beyond the risk of its calls.
CREATE TYPE card_reason AS ENUM ('risk', 'outside', 'changed');

CREATE TABLE cards (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    person_id  bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    chat_id    bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    -- Whether it was asked for by a command line or the API, which show it themselves.
    quiet      boolean NOT NULL,
    -- Whether outside text was in the prompt that proposed it.
    tainted    boolean NOT NULL,
    anchor     text NOT NULL,
    state      card_state NOT NULL,
    reason     card_reason NOT NULL,
    revision   integer NOT NULL,
    -- In every button. A new token retires the old buttons.
    token      text NOT NULL,
    digest     bytea NOT NULL,
    -- The latest decision: whose, where, when, and whether it was typed rather than pressed.
    decided_by bigint REFERENCES people ON DELETE SET NULL,
    decided_in bigint REFERENCES chats ON DELETE SET NULL,
    decided_at timestamptz,
    -- The stored message that gave it. Only a later one can be its correction.
    decided_with bigint NOT NULL DEFAULT 0,
    typed      boolean NOT NULL DEFAULT false,
    applied_at timestamptz,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON cards (person_id) WHERE state IN ('waiting', 'editing');
CREATE INDEX ON cards (dialog_id, state);
CREATE INDEX ON cards (decided_by) WHERE state = 'editing';
CREATE INDEX ON cards (person_id, id);

CREATE TYPE call_state AS ENUM
    ('waiting', 'started', 'done', 'failed', 'unknown', 'declined', 'undoing', 'undone');

CREATE TABLE calls (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id  bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    -- The assistant's message that made the call; null if a person did.
    message_id bigint REFERENCES messages ON DELETE CASCADE,
    card_id    bigint REFERENCES cards ON DELETE CASCADE,
    action     text NOT NULL,
    input      text NOT NULL,
    state      call_state NOT NULL,
    -- The state that the model last heard of.
    told       call_state NOT NULL,
    preview    json NOT NULL,
    -- Whether it is a change that a bare /undo can mean: no read, and no mere move elsewhere.
    changes    boolean NOT NULL,
    -- The target's state as previewed, and after the apply as that left it.
    stamp      text NOT NULL,
    result     text NOT NULL,
    outside    boolean NOT NULL,
    local_only boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON calls (dialog_id, id);
CREATE INDEX ON calls (message_id);
CREATE INDEX ON calls (card_id);
CREATE INDEX ON calls (dialog_id) WHERE state <> told;

-- Encrypted, because a file may hold secrets.
CREATE TABLE restore_data (
    call_id  bigint PRIMARY KEY REFERENCES calls ON DELETE CASCADE,
    data     bytea NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT now()
);
