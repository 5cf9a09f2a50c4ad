-- name: ListChanges :many
-- What a person had changed in a period, or what was changed in a group; the latest first.
-- A change is closed if its dialog is deleted, or its workspace is no longer shared or bound.
SELECT cards.applied_at::timestamptz AS applied_at, dialogs.workspace_id, workspaces.name AS workspace,
    calls.state, calls.preview, left(calls.result, 400)::text AS result, (calls.outside OR cards.tainted)::boolean AS outside,
    calls.local_only,
    (dialogs.deleted_at IS NOT NULL OR (
        workspaces.person_id = dialogs.person_id OR workspaces.group_id = dialogs.group_id
        OR can_reach(workspaces.id, dialogs.person_id, dialogs.group_id)
    ) IS NOT TRUE)::boolean AS closed
FROM cards JOIN calls ON calls.card_id = cards.id
JOIN dialogs ON dialogs.id = cards.dialog_id JOIN workspaces ON workspaces.id = dialogs.workspace_id
WHERE (cards.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
    AND cards.applied_at >= @since::timestamptz AND cards.applied_at < @until::timestamptz
    AND calls.changes AND calls.state IN ('done', 'unknown', 'undoing', 'undone')
ORDER BY cards.applied_at DESC, calls.id DESC;

-- name: SumSpending :many
-- What the models took in a period, for a person wherever they asked, or for a group.
SELECT profile, sum(input_tokens + output_tokens)::bigint AS tokens, sum(cost)::double precision AS cost
FROM usage
WHERE used_at >= @since AND used_at < @until AND (person_id = sqlc.narg(person_id) OR group_id = sqlc.narg(group_id))
GROUP BY profile ORDER BY profile;
