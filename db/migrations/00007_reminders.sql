-- +goose Up

-- What happens at a reminder's time: its text is sent, a job works on it, or /today is run.
CREATE TYPE reminder_kind AS ENUM ('text', 'prompt', 'brief');

CREATE TABLE reminders (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id     bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    chat_id       bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    workspace_id  bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    dialog_id     bigint REFERENCES dialogs ON DELETE SET NULL,
    kind          reminder_kind NOT NULL,
    text          text NOT NULL,
    -- Whether a model wrote the text with outside text in view.
    tainted       boolean NOT NULL,
    -- The person's message that had the model set it, to recognise an edit of that message.
    asked_source  text NOT NULL,
    asked_id      bigint NOT NULL,
    -- A cron line or "every N UNIT", in the person's zone; '' for once.
    repeat        text NOT NULL,
    -- Its first time, from which an interval counts.
    starts_at     timestamptz NOT NULL,
    -- Null once it is over or cancelled.
    due_at        timestamptz,
    snoozed_until timestamptz,
    -- Counts its deliveries, and holds the one whose buttons still work, or 0.
    sent          integer NOT NULL DEFAULT 0,
    open          integer NOT NULL DEFAULT 0,
    created_at    timestamptz NOT NULL DEFAULT now(),
    updated_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON reminders (least(due_at, snoozed_until)) WHERE least(due_at, snoozed_until) IS NOT NULL;
CREATE INDEX ON reminders (person_id);
CREATE INDEX ON reminders (dialog_id);

CREATE TABLE hint_settings (
    person_id        bigint PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    chat_id          bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    enabled          boolean NOT NULL,
    threshold        integer NOT NULL,
    cooldown_minutes integer NOT NULL,
    -- Hours of the person's day. Equal ones mean none.
    quiet_from       integer NOT NULL,
    quiet_to         integer NOT NULL,
    paused_until     timestamptz NOT NULL
);

CREATE TABLE hints (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id    bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    key          text NOT NULL,
    text         text NOT NULL,
    outside      boolean NOT NULL,
    -- The action that accepting it proposes, or ''.
    action       text NOT NULL,
    input        text NOT NULL,
    offer        text NOT NULL,
    -- 'accept', 'chat' or 'dismiss'; '' while it is open.
    decision     text NOT NULL DEFAULT '',
    shown_at     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (person_id, key)
);
