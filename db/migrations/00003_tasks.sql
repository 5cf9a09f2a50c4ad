-- +goose Up

-- What a tracker last listed, and how the last try went.
CREATE TABLE task_snapshots (
    -- A hash of the tracker's settings.
    account    text PRIMARY KEY,
    tasks      json NOT NULL,
    fetched_at timestamptz,
    failure    text NOT NULL,
    tried_at   timestamptz NOT NULL DEFAULT now()
);

-- A frozen list, in parts, so that a page reads little of it. Unlogged and uncompressed for
-- speed: a crash of PostgreSQL only makes its cursors expire early.
CREATE UNLOGGED TABLE task_lists (
    id           text NOT NULL,
    part         integer NOT NULL,
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    page         bytea NOT NULL,
    expires_at   timestamptz NOT NULL DEFAULT now() + interval '2 minutes',
    PRIMARY KEY (id, part)
);
ALTER TABLE task_lists ALTER page SET STORAGE EXTERNAL;
