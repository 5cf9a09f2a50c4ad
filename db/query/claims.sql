-- name: JoinAsInstance :one
-- The lock lasts as long as this connection, which the server ends when the pings stop.
SELECT id::bigint FROM (
    SELECT id, pg_advisory_lock(id), set_config('idle_session_timeout', '10s', false)
    FROM nextval('fences') AS id
) AS joined;

-- name: ListenForInterrupts :exec
LISTEN interrupts;

-- name: Interrupt :exec
SELECT pg_notify('interrupts', fence::text) FROM claims WHERE kind = $1 AND key = $2 AND fence IS NOT NULL;

-- name: CallLeader :exec
-- Has the instance that holds a kind of continuous work look for the work that only it may do.
SELECT pg_notify('interrupts', @kind::text);

-- name: RecordWake :one
-- Notes that there is work, and reports whether somebody has it or it waits for its next try. The row stays locked.
INSERT INTO claims (kind, key) VALUES (@kind, @key)
ON CONFLICT (kind, key) DO UPDATE SET wakes = claims.wakes + 1
RETURNING (instance_alive(holder) OR failures > 0 AND since > clock_timestamp())::boolean;

-- name: TakeClaim :one
-- RecordWake, for an instance that takes the work. No row means that it cannot be taken now.
SELECT * FROM take_claim(@kind, @key, @holder, @suspect);

-- name: CountDeathInAdvance :one
-- Counts the death that a suspect may be about to cause, and has the handler run once more afterwards.
UPDATE claims SET deaths = deaths + 1, wakes = wakes + 1 WHERE kind = @kind AND key = @key AND fence = @fence::bigint
RETURNING deaths;

-- name: ClearFailures :exec
UPDATE claims SET deaths = 0, failures = 0 WHERE kind = @kind AND key = @key;

-- name: PostponeClaim :one
-- Releases a claim that has failed, and returns the time of its next try.
UPDATE claims SET holder = NULL, fence = NULL, deaths = 0, failures = @failures,
    since = clock_timestamp() + make_interval(secs => @seconds::float8)
WHERE kind = @kind AND key = @key AND fence = @fence::bigint
RETURNING since;

-- name: EndPostponements :exec
-- Has the sweep take up postponed work at once.
UPDATE claims SET since = now() - interval '1 minute' WHERE kind = ANY(@kinds::text[]) AND holder IS NULL AND failures > 0;

-- name: HoldClaim :one
SELECT hold_claim(@kind, @key, @fence, @finish_at);

-- name: FreeAbandonedClaims :many
-- Frees the claims of a dead instance, and those that this one holds without running them, because a commit's
-- outcome was unknown. It also returns work whose job never came: at once if only this instance may do it,
-- after 2 s if this instance has room for it, and otherwise after 15 s.
UPDATE claims SET holder = NULL, fence = NULL, since = clock_timestamp(),
    deaths = deaths + (holder IS NOT NULL AND holder <> @instance::bigint AND deaths < @suspect::integer)::integer
WHERE (kind, key) IN (
    SELECT c.kind, c.key FROM claims AS c
    WHERE c.kind = ANY(@kinds::text[]) AND CASE
        WHEN c.holder IS NULL THEN c.kind = ANY(@leader_only::text[]) AND c.since <= clock_timestamp()
            OR c.since < now() - interval '2 seconds' AND c.kind = ANY(@with_room::text[])
            OR c.since < now() - interval '15 seconds'
        WHEN c.holder = @instance::bigint
            THEN c.since < now() - interval '5 seconds' AND c.fence <> ALL(@running::bigint[])
        ELSE NOT instance_alive(c.holder)
    END
    FOR UPDATE SKIP LOCKED
)
RETURNING kind, key;

-- name: CountInstances :one
SELECT count_instances();

-- name: LockForMigration :exec
SELECT pg_advisory_lock(1, 1);

-- name: UnlockAfterMigration :exec
SELECT pg_advisory_unlock(1, 1);

-- name: HasClaim :one
SELECT EXISTS (SELECT FROM claims WHERE kind = $1 AND key = $2);

-- name: ReleaseClaim :exec
UPDATE claims SET holder = NULL, fence = NULL, since = clock_timestamp() WHERE kind = @kind AND key = @key AND fence = @fence::bigint;
