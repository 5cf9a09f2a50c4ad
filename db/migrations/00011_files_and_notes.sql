-- +goose Up
-- The content of a large file that a queued message or reply names, in parts of a mebibyte.
CREATE TABLE blobs (
    id        text PRIMARY KEY,
    -- Until a row names it, it is kept for a while all the same.
    named     boolean NOT NULL DEFAULT false,
    stored_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE blob_parts (
    blob_id text NOT NULL REFERENCES blobs ON DELETE CASCADE,
    part    integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (blob_id, part)
);
ALTER TABLE blob_parts ALTER data SET STORAGE EXTERNAL;

-- A note takes the place of an earlier one with the same subject, unless that is ''.
ALTER TABLE notes ADD subject text NOT NULL DEFAULT '';
