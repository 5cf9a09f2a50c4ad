-- name: LeaveUnusedWorkspace :exec
-- Moves the dialogs of a person who has had no turn and made no change. Erasure can make someone
-- who has shared a workspace look so, and their visitors' dialogs must stay where they are.
UPDATE dialogs SET workspace_id = @destination FROM workspaces AS unused
WHERE unused.id = dialogs.workspace_id AND unused.person_id = @person::bigint
    AND dialogs.person_id = @person AND dialogs.head_id IS NULL
    AND NOT EXISTS (SELECT FROM turns WHERE turns.person_id = @person)
    AND NOT EXISTS (SELECT FROM cards WHERE cards.person_id = @person);
