-- +goose Up

-- An image or a recording that came in, unless it was saved to a workspace.
CREATE TABLE attachments (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    chat_id   bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    key       text NOT NULL,
    name      text NOT NULL,
    mime      text NOT NULL,
    size      bigint NOT NULL,
    -- Null once nothing needs it.
    original  bytea,
    thumbnail bytea,
    UNIQUE (chat_id, key)
);
CREATE INDEX ON attachments (dialog_id);
CREATE INDEX attachments_held ON attachments (id) WHERE original IS NOT NULL;
