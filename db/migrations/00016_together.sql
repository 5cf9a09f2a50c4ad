-- +goose Up

-- Whether a message may be one of several that were sent together.
ALTER TABLE inbox ADD COLUMN part boolean NOT NULL DEFAULT false;

ALTER TABLE attachments ADD COLUMN received_at timestamptz NOT NULL DEFAULT now();
DROP INDEX attachments_held;
CREATE INDEX attachments_held ON attachments (received_at) WHERE original IS NOT NULL;
