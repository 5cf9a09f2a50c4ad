-- name: ListDialogs :many
SELECT sqlc.embed(dialogs)
FROM dialogs
WHERE dialogs.workspace_id = @workspace_id AND (dialogs.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
    AND head_id IS NOT NULL AND deleted_at IS NULL AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = dialogs.id)
ORDER BY updated_at DESC, dialogs.id DESC LIMIT @most OFFSET @skip;

-- name: GetTitleMarks :one
-- A title has the marks of its dialog's first message, and of any model that has renamed it.
WITH renamings AS (
    SELECT calls.local_only, cards.tainted FROM calls JOIN cards ON cards.id = calls.card_id JOIN dialogs AS d ON d.title = calls.stamp
    WHERE d.id = ANY(@ids::bigint[]) AND cards.person_id = @person_id AND calls.action = 'rename_dialog'
)
SELECT (
    EXISTS (SELECT FROM turns WHERE turns.dialog_id = ANY(@ids::bigint[]) AND saw_outside) OR EXISTS (SELECT FROM renamings WHERE tainted)
)::boolean AS outside, EXISTS (SELECT FROM renamings WHERE local_only) AS local_only;

-- name: FindOwnDialog :one
-- It may have been deleted.
SELECT * FROM dialogs
WHERE dialogs.id = @id AND dialogs.workspace_id = @workspace_id
    AND (dialogs.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
    AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = dialogs.id);

-- name: TouchDialog :exec
UPDATE dialogs SET updated_at = now() WHERE id = $1;

-- name: RenameDialog :exec
UPDATE dialogs SET title = $2, titled = true WHERE id = $1;

-- name: SetDialogDeleted :exec
UPDATE dialogs SET deleted_at = CASE WHEN @deleted::boolean THEN now() END WHERE id = @id;

-- name: NewestMessage :one
SELECT coalesce(max(id), 0)::bigint FROM messages;

-- name: HasLocalOnly :one
-- Whether a search could meet what only a local model may read.
SELECT EXISTS (
    SELECT FROM messages AS m JOIN dialogs AS d ON d.id = m.dialog_id
    WHERE m.local_only AND d.workspace_id = @workspace_id AND (d.person_id = sqlc.narg(person_id) OR d.group_id = sqlc.narg(group_id))
);

-- name: ListBranch :many
-- All that was said on the path to a head.
WITH RECURSIVE path AS (
    SELECT m.id, m.parent_id FROM messages AS m WHERE m.id = @head_id
    UNION ALL
    SELECT m.id, m.parent_id FROM path, LATERAL (SELECT * FROM messages WHERE messages.id = path.parent_id LIMIT 1) AS m
)
SELECT said.role, said.text, said.created_at, people.name
FROM path JOIN said ON said.id = path.id JOIN people ON people.id = said.person_id
WHERE said.text <> '' ORDER BY said.id;

-- name: ListTimeline :many
-- The latest entries of a period, newest first: in one dialog, or with a zero in all of the reader's.
SELECT timeline.* FROM timeline
WHERE timeline.dialog_id = ANY(ARRAY(
    SELECT d.id FROM dialogs AS d
    WHERE d.workspace_id = @workspace_id AND (d.person_id = sqlc.narg(person_id) OR d.group_id = sqlc.narg(group_id))
        AND d.deleted_at IS NULL AND @dialog_id::bigint IN (0, d.id)
)) AND happened_at >= @since::timestamptz AND happened_at < @until::timestamptz
ORDER BY happened_at DESC, kind = 'turn', timeline.id DESC, kind DESC LIMIT @most;

-- name: AddEvent :exec
-- Puts a line on a dialog's timeline, where it counts as outside text.
INSERT INTO events (dialog_id, text) VALUES ($1, $2);
