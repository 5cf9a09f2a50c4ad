-- name: ListMailVerdicts :many
SELECT * FROM mail_verdicts WHERE key = ANY(@keys::text[]);

-- name: SaveMailVerdict :exec
INSERT INTO mail_verdicts (key, needs_answer, urgent, summary) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: IsMailboxShared :one
-- Whether a member or a group has been given the mailbox.
SELECT EXISTS (
    SELECT FROM permissions LEFT JOIN people ON people.id = permissions.person_id
    WHERE capability = $1 AND allowed AND (permissions.group_id IS NOT NULL OR NOT people.is_owner)
);
