-- +goose Up

-- What Bridge has said on a channel that no platform carries, for its clients to fetch.
CREATE TABLE desk_replies (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    chat_id    bigint NOT NULL REFERENCES chats ON DELETE CASCADE,
    nonce      text NOT NULL UNIQUE,
    -- The earlier reply that this one takes the place of.
    replaces   bigint,
    reply      json NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON desk_replies (chat_id, id);
