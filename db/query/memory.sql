-- name: AddMemory :one
-- No row means that it is there already. An id other than zero is that of a forgotten fact.
INSERT INTO memories (id, person_id, group_id, workspace_id, text, source, created_at)
VALUES (coalesce(nullif(@id::bigint, 0), nextval('memories_id_seq')), @person_id, @group_id, @workspace_id, @text, @source, @created_at)
ON CONFLICT DO NOTHING RETURNING id;

-- name: FindRepeatedMemory :one
-- A fact that says the same, and shows wherever one with this person, group and workspace would.
SELECT id FROM memories WHERE memory_key(text) = memory_key(@text)
    AND shows_in(person_id, group_id, workspace_id, sqlc.narg(person), sqlc.narg(chat_group), sqlc.narg(workspace))
LIMIT 1;

-- name: ListMemories :many
-- The newest facts that a dialog may see, from an id down.
SELECT id, person_id, group_id, workspace_id, text, source, created_at FROM memories
WHERE shows_in(person_id, group_id, workspace_id, sqlc.narg(person), sqlc.narg(chat_group), @workspace) AND id <= @from_id
ORDER BY id DESC LIMIT @most;

-- name: DeleteMemory :exec
DELETE FROM memories WHERE id = $1;

-- name: RenewSnapshotsOfMemory :exec
-- It takes null snapshots too, so as to wait for one that is being taken.
UPDATE dialogs SET snapshot = NULL WHERE id IN (
    SELECT d.id FROM dialogs AS d
    WHERE shows_in(sqlc.narg(person), sqlc.narg(chat_group), sqlc.narg(workspace), d.person_id, d.group_id, d.workspace_id)
    ORDER BY d.id FOR NO KEY UPDATE
);

-- name: ListDialogsOfMemory :many
SELECT d.id FROM dialogs AS d
WHERE shows_in(sqlc.narg(person), sqlc.narg(chat_group), sqlc.narg(workspace), d.person_id, d.group_id, d.workspace_id);
