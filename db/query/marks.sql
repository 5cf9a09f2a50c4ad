-- name: MarkFile :exec
-- A file that two people have written is outside text to both.
INSERT INTO file_marks (workspace_id, path, writer_id, named) VALUES ($1, $2, $3, $4)
ON CONFLICT (workspace_id, path) DO UPDATE SET
    writer_id = CASE WHEN file_marks.writer_id = excluded.writer_id THEN excluded.writer_id END,
    named = file_marks.named OR excluded.named;

-- name: ListFileMarks :many
-- What is outside text to a reader.
SELECT path, named FROM file_marks WHERE workspace_id = $1 AND writer_id IS DISTINCT FROM @reader::bigint;

-- name: ListFileMarksUnder :many
-- The marks of a path, of what is below it, and of the folders above it.
SELECT path, writer_id, named FROM file_marks
WHERE workspace_id = $1 AND (starts_with(path || '/', @path::text || '/') OR starts_with(@path::text, path || '/'));

-- name: ClearFileMark :exec
DELETE FROM file_marks WHERE workspace_id = $1 AND path = $2;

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
