-- name: ListMailVerdicts :many
SELECT * FROM mail_verdicts WHERE key = ANY(@keys::text[]);

-- name: SaveMailVerdict :exec
INSERT INTO mail_verdicts (key, needs_answer, urgent, summary) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;
