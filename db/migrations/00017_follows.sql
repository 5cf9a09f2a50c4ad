-- +goose Up

-- The outbox row that the chat showed last when the message came, or zero if that had no topic and no buttons.
ALTER TABLE inbox ADD COLUMN follows bigint NOT NULL DEFAULT 0;
