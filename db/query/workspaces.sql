-- name: ListWorkspaces :many
-- Those that a person, or else a group, can reach.
SELECT sqlc.embed(workspaces), coalesce(people.name, '')::text AS holder
FROM workspaces LEFT JOIN people ON people.id = workspaces.person_id
WHERE can_reach(workspaces.id, sqlc.narg(person_id)::bigint, sqlc.narg(group_id)::bigint)
ORDER BY workspaces.id;

-- name: ListAllWorkspaces :many
SELECT * FROM workspaces ORDER BY id;

-- name: LockWorkspace :one
-- Edits, sharing and the mirror take turns on this lock.
SELECT * FROM workspaces WHERE id = $1 FOR NO KEY UPDATE;

-- name: CreateWorkspace :one
-- No row means that the folder is taken.
INSERT INTO workspaces (folder, name, person_id, group_id, parent_id) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (folder) DO NOTHING
RETURNING id;

-- name: AdoptFolder :one
-- A folder that is adopted again has its dialogs back, but not its shares.
WITH unshared AS (DELETE FROM workspace_shares WHERE workspace_id IN (SELECT w.id FROM workspaces AS w WHERE w.folder = $1))
INSERT INTO workspaces (folder, name, person_id) VALUES ($1, $2, $3)
ON CONFLICT (folder) DO UPDATE SET name = excluded.name, deleted_at = NULL
RETURNING id;

-- name: UpdateWorkspace :exec
UPDATE workspaces SET name = $2, icon = $3, home_page = $4, variables = $5, assistant = $6 WHERE id = $1;

-- name: SetWorkspaceDeleted :exec
UPDATE workspaces SET deleted_at = CASE WHEN @deleted::boolean THEN now() END WHERE id = @id;

-- name: EraseWorkspace :exec
DELETE FROM workspaces WHERE id = $1;

-- name: ListWorkspaceShares :many
SELECT people.* FROM workspace_shares JOIN people ON people.id = person_id WHERE workspace_id = $1 ORDER BY people.id;

-- name: ShareWorkspace :exec
INSERT INTO workspace_shares (workspace_id, person_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: UnshareWorkspace :exec
DELETE FROM workspace_shares WHERE workspace_id = $1 AND person_id = $2;

-- name: ListBoundGroups :many
SELECT id FROM groups WHERE workspace_id = @workspace_id::bigint ORDER BY id;

-- name: BindGroups :execrows
UPDATE groups SET workspace_id = @workspace_id::bigint WHERE id = ANY(@ids::bigint[]) AND workspace_id IS NULL;

-- name: UnbindGroups :exec
UPDATE groups SET workspace_id = NULL WHERE id = ANY(@ids::bigint[]) AND workspace_id = @workspace_id::bigint;

-- name: LastDialogIn :one
SELECT dialogs.id FROM dialogs
WHERE dialogs.workspace_id = @workspace_id AND (dialogs.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
    AND deleted_at IS NULL AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = dialogs.id)
ORDER BY updated_at DESC LIMIT 1;

-- name: ListStrandedChats :many
-- Chats on a dialog that is deleted or out of their reach, latest first.
SELECT sqlc.embed(chats), d.workspace_id, can_reach(d.workspace_id, d.person_id, d.group_id)::boolean AS reaches,
    EXISTS (SELECT FROM channel_health WHERE channel_health.channel = chats.channel) AS carried
FROM chats JOIN dialogs AS d ON d.id = chats.dialog_id
WHERE d.deleted_at IS NOT NULL OR NOT can_reach(d.workspace_id, d.person_id, d.group_id)
ORDER BY chats.active_at DESC;

-- name: ListStrandedJobs :many
SELECT jobs.* FROM jobs JOIN dialogs AS d ON d.id = jobs.dialog_id
WHERE jobs.state = 'running' AND NOT can_reach(d.workspace_id, d.person_id, d.group_id);

-- name: ListVisitingDialogs :many
-- The dialogs of others than a workspace's holder.
SELECT d.* FROM dialogs AS d JOIN workspaces AS w ON w.id = d.workspace_id
WHERE w.id = $1 AND (d.person_id IS DISTINCT FROM w.person_id OR d.group_id IS DISTINCT FROM w.group_id);

-- name: RehomeDialog :exec
UPDATE dialogs SET workspace_id = $2, assistant = 'main', snapshot = NULL WHERE id = $1;

-- name: WorkspaceIsUsed :one
SELECT EXISTS (SELECT FROM dialogs WHERE workspace_id = $1 AND head_id IS NOT NULL);
