-- name: GetPolicy :one
-- All that decides what a person may do in a dialog. A person_id of zero is the dialog's own person.
SELECT
    ((p.is_owner OR EXISTS (SELECT FROM identities AS i WHERE i.person_id = p.id AND i.state = 'active'))
        AND d.deleted_at IS NULL AND can_reach(d.workspace_id, d.person_id, d.group_id))::boolean AS let_in,
    ARRAY(
        SELECT capability FROM permissions AS s WHERE NOT allowed
            AND (s.person_id = p.id OR s.group_id = d.group_id OR s.workspace_id = d.workspace_id)
    )::text[] AS denied,
    ARRAY(
        SELECT capability FROM permissions AS s WHERE allowed AND (s.person_id = d.person_id OR s.group_id = d.group_id)
    )::text[] AS given,
    ARRAY(SELECT action FROM grants AS g WHERE g.person_id = p.id AND g.workspace_id = d.workspace_id)::text[] AS grants,
    (d.person_id IS NOT NULL AND (
        EXISTS (SELECT FROM workspace_shares AS s JOIN workspaces AS w ON w.id = s.workspace_id
            WHERE w.id = d.workspace_id AND s.person_id <> w.person_id)
        OR EXISTS (SELECT FROM groups WHERE groups.workspace_id = d.workspace_id)
    ))::boolean AS shared
FROM people AS p, dialogs AS d WHERE p.id = coalesce(nullif(@person_id::bigint, 0), d.person_id) AND d.id = @dialog_id;

-- name: GetPermission :one
SELECT allowed FROM permissions
WHERE capability = $1 AND (person_id = sqlc.narg(person_id) OR group_id = sqlc.narg(group_id) OR workspace_id = sqlc.narg(workspace_id));

-- name: SetPermission :exec
INSERT INTO permissions (capability, person_id, group_id, workspace_id, allowed) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (capability, person_id, group_id, workspace_id) DO UPDATE SET allowed = excluded.allowed;

-- name: ClearPermission :exec
DELETE FROM permissions
WHERE capability = $1 AND (person_id = sqlc.narg(person_id) OR group_id = sqlc.narg(group_id) OR workspace_id = sqlc.narg(workspace_id));

-- name: AddGrant :exec
INSERT INTO grants (person_id, workspace_id, action) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;

-- name: RevokeGrant :exec
DELETE FROM grants WHERE person_id = $1 AND workspace_id = $2 AND action = $3;

-- name: IsPaused :one
SELECT EXISTS (SELECT FROM pause);

-- name: Pause :exec
INSERT INTO pause (paused) VALUES (true) ON CONFLICT DO NOTHING;

-- name: Unpause :exec
DELETE FROM pause;

-- name: ListUnfinishedDialogs :many
SELECT turns.dialog_id FROM turns WHERE state = 'open'
UNION SELECT coalesce(inbox.dialog_id, chats.dialog_id) FROM inbox JOIN chats ON chats.id = inbox.chat_id WHERE lane <> 'done';
