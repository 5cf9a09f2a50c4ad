-- +goose Up

-- Several dialogs of one chat can be answering at once. A draft lasts only as long as its answer takes.
DELETE FROM desk_drafts;
ALTER TABLE desk_drafts
    ADD dialog_id bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    DROP CONSTRAINT desk_drafts_pkey,
    ADD PRIMARY KEY (chat_id, dialog_id);
