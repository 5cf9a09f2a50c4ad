-- name: MarkFile :exec
-- A file that two people have written is outside text to both.
INSERT INTO file_marks (folder, path, writer_id, named)
VALUES ((SELECT w.folder FROM workspaces AS w WHERE w.id = @workspace_id), @path, @writer_id, @named)
ON CONFLICT (folder, path) DO UPDATE SET
    writer_id = CASE WHEN file_marks.writer_id = excluded.writer_id THEN excluded.writer_id END,
    named = file_marks.named OR excluded.named;

-- name: ListFileMarks :many
-- What is outside text to a reader.
SELECT path, named FROM file_marks JOIN workspaces USING (folder)
WHERE workspaces.id = @workspace_id AND writer_id IS DISTINCT FROM @reader::bigint;

-- name: ListFileMarksUnder :many
-- The marks of a path, of what is below it, and of the folders above it.
SELECT path, writer_id, named FROM file_marks JOIN workspaces USING (folder)
WHERE workspaces.id = @workspace_id AND (starts_with(path || '/', @path::text || '/') OR starts_with(@path::text, path || '/'));

-- name: TrustFiles :exec
-- Makes a path, and all that is below it, one person's own.
WITH place AS (SELECT w.folder FROM workspaces AS w WHERE w.id = @workspace_id),
below AS (DELETE FROM file_marks AS m USING place WHERE m.folder = place.folder AND starts_with(m.path, @path::text || '/'))
INSERT INTO file_marks (folder, path, writer_id, named) VALUES ((SELECT place.folder FROM place), @path::text, @writer_id, false)
ON CONFLICT (folder, path) DO UPDATE SET writer_id = excluded.writer_id, named = false;

-- name: DropOwnFileMarks :exec
-- What a workspace's person has written there becomes like a file that was copied in by hand.
DELETE FROM file_marks AS m USING workspaces AS w WHERE w.id = $1 AND m.folder = w.folder AND m.writer_id = w.person_id;

-- name: ListOutsideReads :many
-- The latest calls that have brought outside text into a dialog.
SELECT preview, input FROM calls
WHERE dialog_id = $1 AND outside AND message_id IS NOT NULL AND state IN ('done', 'failed') ORDER BY id DESC LIMIT 2;

-- name: TurnAllows :one
-- Whether the dialog's open turn has had a card for a cause confirmed.
SELECT EXISTS (
    SELECT FROM turns JOIN messages ON messages.turn_id = turns.id JOIN calls ON calls.message_id = messages.id
    JOIN cards ON cards.id = calls.card_id
    WHERE turns.dialog_id = $1 AND turns.state = 'open' AND calls.dialog_id = $1 AND cards.decided_by IS NOT NULL
        AND calls.state IN ('done', 'failed') AND calls.preview ->> 'cause' = @cause::text
);
