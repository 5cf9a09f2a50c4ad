-- +goose Up

ALTER TABLE reminders
    -- Where person_id set it for the person or the group of chat_id. Null for one that is their own.
    ADD COLUMN set_in bigint REFERENCES chats ON DELETE CASCADE,
    ADD COLUMN ran_at timestamptz,
    -- What a schedule's last run has left for the next, and its mark.
    ADD COLUMN note text NOT NULL DEFAULT '',
    ADD COLUMN note_outside boolean NOT NULL DEFAULT false,
    ADD COLUMN note_local_only boolean NOT NULL DEFAULT false;

-- Whether its title or its task is outside text.
ALTER TABLE jobs ADD COLUMN outside boolean NOT NULL DEFAULT false;
UPDATE jobs SET outside = true WHERE ref <> '' OR dialog_id IN (SELECT dialog_id FROM turns WHERE saw_outside);
