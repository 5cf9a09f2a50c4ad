-- name: ListDialogs :many
SELECT * FROM dialogs
WHERE dialogs.workspace_id = @workspace_id AND (dialogs.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
    AND head_id IS NOT NULL AND deleted_at IS NULL AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = dialogs.id)
ORDER BY updated_at DESC LIMIT 10;

-- name: AddEvent :exec
-- Puts a line on a dialog's timeline.
INSERT INTO events (dialog_id, text) VALUES ($1, $2);
