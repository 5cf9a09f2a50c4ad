-- name: GetTaskSnapshot :one
SELECT * FROM task_snapshots WHERE account = $1;

-- name: SaveTaskSnapshot :one
INSERT INTO task_snapshots (account, tasks, fetched_at, failure) VALUES ($1, $2, now(), '')
ON CONFLICT (account) DO UPDATE SET tasks = excluded.tasks, fetched_at = now(), failure = '', tried_at = now()
RETURNING *;

-- name: FailTaskSnapshot :one
INSERT INTO task_snapshots (account, tasks, failure) VALUES ($1, '[]', $2)
ON CONFLICT (account) DO UPDATE SET failure = excluded.failure, tried_at = now()
RETURNING *;

-- name: OutdateTaskSnapshot :exec
UPDATE task_snapshots SET tried_at = 'epoch' WHERE account = $1;

-- name: FreezeTaskList :exec
WITH expired AS (
    DELETE FROM task_lists WHERE ctid IN (SELECT ctid FROM task_lists WHERE expires_at <= now() FOR UPDATE SKIP LOCKED)
)
INSERT INTO task_lists (id, workspace_id, part, page)
SELECT @id, @workspace_id, number - 1, page FROM unnest(@pages::bytea[]) WITH ORDINALITY AS parts (page, number);

-- name: ReadTaskList :many
SELECT page FROM task_lists
WHERE id = @id AND workspace_id = @workspace_id AND part BETWEEN @first_part AND @last_part AND expires_at > clock_timestamp()
ORDER BY part;

-- name: PruneTaskCaches :exec
WITH lists AS (DELETE FROM task_lists WHERE expires_at <= now())
DELETE FROM task_snapshots WHERE coalesce(fetched_at, tried_at) < @before::timestamptz;

-- name: LockTasks :exec
SELECT pg_advisory_xact_lock(hashtext('tasks'), hashint8(@workspace_id::bigint));

-- name: IsTaskRunning :one
SELECT EXISTS (
    SELECT FROM jobs JOIN dialogs ON dialogs.id = jobs.dialog_id
    WHERE jobs.state = 'running' AND jobs.ref = @ref AND dialogs.workspace_id = @workspace_id
);
