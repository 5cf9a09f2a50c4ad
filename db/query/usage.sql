-- name: RecordUsage :exec
-- A turn_id of zero is the turn that this connection has just created.
INSERT INTO usage (person_id, group_id, turn_id, profile, input_tokens, cached_tokens, output_tokens, cost)
VALUES (
    @person_id, @group_id, CASE sqlc.narg(turn_id)::bigint WHEN 0 THEN currval('turns_id_seq') ELSE sqlc.narg(turn_id) END,
    @profile, @input_tokens, @cached_tokens, @output_tokens, @cost
);

-- name: SumUsage :many
-- A person's usage in private, or a group's, or everyone's.
SELECT profile, sum(input_tokens)::bigint AS input, sum(cached_tokens)::bigint AS cached,
    sum(output_tokens)::bigint AS output, sum(cost)::double precision AS cost
FROM usage
WHERE used_at >= @since
    AND (@everyone::boolean OR group_id = sqlc.narg(group_id) OR group_id IS NULL AND person_id = sqlc.narg(person_id))
GROUP BY profile ORDER BY profile;
