-- +goose Up

-- Who has written a workspace's file, or the files below a folder. A path is in lower case. Its row
-- outlasts the file, since an Undo can bring that back.
CREATE TABLE file_marks (
    -- The workspace's folder. That outlasts the workspace, and can become another's.
    folder       text NOT NULL,
    path         text NOT NULL,
    -- Its text is outside text to everyone but this person. Null makes it so to all.
    writer_id    bigint REFERENCES people ON DELETE SET NULL,
    -- Whether the name is outside text too.
    named        boolean NOT NULL,
    PRIMARY KEY (folder, path)
);

-- A held receipt waits for the end of its turn. The answer is the one that it was sent with.
ALTER TABLE cards ADD held boolean NOT NULL DEFAULT false, ADD answer text NOT NULL DEFAULT '';
CREATE INDEX ON cards (dialog_id) WHERE held;

-- What was heard in a voice note, until a message of the turn has shown it.
ALTER TABLE turns ADD heard text NOT NULL DEFAULT '';
