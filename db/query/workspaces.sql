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

-- name: RestoreWorkspace :exec
UPDATE workspaces SET deleted_at = NULL WHERE id = $1;

-- name: EraseWorkspace :exec
DELETE FROM workspaces WHERE id = $1;

-- name: ListWorkspaceShares :many
SELECT people.* FROM workspace_shares JOIN people ON people.id = person_id WHERE workspace_id = $1 ORDER BY people.id;

-- name: ShareWorkspace :exec
INSERT INTO workspace_shares (workspace_id, person_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: ListBoundGroups :many
SELECT id FROM groups WHERE workspace_id = @workspace_id::bigint ORDER BY id;

-- name: BindGroups :execrows
UPDATE groups SET workspace_id = @workspace_id::bigint WHERE id = ANY(@ids::bigint[]) AND workspace_id IS NULL;

-- name: WithdrawAccess :exec
-- Takes a workspace from a person and from groups. If whole is set, it also deletes the workspace.
WITH unshared AS (
    DELETE FROM workspace_shares AS s WHERE s.workspace_id = @workspace::bigint AND s.person_id = @person::bigint
), unbound AS (
    UPDATE groups SET workspace_id = NULL WHERE groups.id = ANY(@group_ids::bigint[]) AND groups.workspace_id = @workspace::bigint
)
UPDATE workspaces SET deleted_at = now() WHERE workspaces.id = @workspace::bigint AND @whole::boolean;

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

-- name: ListWorkspaceUsers :many
-- The people and groups that have something in a workspace.
SELECT d.person_id, d.group_id FROM dialogs AS d WHERE d.workspace_id = @workspace
UNION SELECT c.person_id, c.group_id FROM reminders AS r JOIN chats AS c ON c.id = r.chat_id WHERE r.workspace_id = @workspace
UNION SELECT a.person_id, a.group_id FROM artifacts AS a WHERE a.workspace_id = @workspace AND num_nonnulls(a.person_id, a.group_id) = 1
UNION SELECT p.id, NULL FROM people AS p WHERE EXISTS (
    SELECT FROM memories AS m WHERE m.workspace_id = @workspace AND (m.person_id = p.id OR starts_with(m.source, '#' || p.id || ' '))
);

-- name: MoveOut :exec
-- Takes the things of a person or a group out of a workspace. A shared fact or artifact goes with
-- whoever made it. Of the holder's own, only reminders and hints are taken.
WITH guest AS (
    SELECT FROM workspaces AS w WHERE w.id = @workspace::bigint
        AND (w.person_id IS DISTINCT FROM sqlc.narg(person)::bigint OR w.group_id IS DISTINCT FROM sqlc.narg(chat_group)::bigint)
), theirs AS (
    SELECT d.id FROM dialogs AS d, guest
    WHERE d.workspace_id = @workspace::bigint AND (d.person_id = sqlc.narg(person)::bigint OR d.group_id = sqlc.narg(chat_group)::bigint)
), moved_dialogs AS (
    UPDATE dialogs SET workspace_id = @home::bigint, assistant = 'main', snapshot = NULL WHERE dialogs.id IN (SELECT theirs.id FROM theirs)
), moved_artifacts AS (
    UPDATE artifacts AS a SET workspace_id = @home::bigint WHERE a.workspace_id = @workspace::bigint AND EXISTS (SELECT FROM guest) AND (
        a.person_id = sqlc.narg(person)::bigint OR a.group_id = sqlc.narg(chat_group)::bigint OR EXISTS (
            SELECT FROM calls WHERE calls.dialog_id IN (SELECT theirs.id FROM theirs)
                AND calls.action = 'create_artifact' AND starts_with(calls.stamp, a.id || ' ')
        )
    )
), facts AS (
    SELECT DISTINCT ON (memory_key(m.text)) m.id FROM memories AS m, guest
    WHERE m.workspace_id = @workspace::bigint
        AND (m.person_id = sqlc.narg(person)::bigint OR m.person_id IS NULL
            AND starts_with(m.source, '#' || sqlc.narg(person)::bigint || ' '))
        AND NOT EXISTS (
            SELECT FROM memories AS twin WHERE memory_key(twin.text) = memory_key(m.text)
                AND twin.person_id = sqlc.narg(person)::bigint AND twin.workspace_id = @home::bigint
        )
), moved_facts AS (
    UPDATE memories SET workspace_id = @home::bigint, person_id = sqlc.narg(person)::bigint
    WHERE memories.id IN (SELECT facts.id FROM facts)
), moved_hints AS (
    UPDATE hints SET workspace_id = @home::bigint
    WHERE hints.workspace_id = @workspace::bigint AND hints.person_id = sqlc.narg(person)::bigint
)
UPDATE reminders SET workspace_id = @home::bigint WHERE reminders.workspace_id = @workspace::bigint AND reminders.chat_id IN (
    SELECT c.id FROM chats AS c WHERE c.person_id = sqlc.narg(person)::bigint OR c.group_id = sqlc.narg(chat_group)::bigint
);

-- name: WorkspaceIsUsed :one
SELECT EXISTS (SELECT FROM dialogs WHERE workspace_id = $1 AND head_id IS NOT NULL);
