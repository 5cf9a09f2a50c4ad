-- name: GetHintSettings :one
SELECT * FROM hint_settings WHERE person_id = $1;

-- name: SaveHintSettings :exec
INSERT INTO hint_settings (person_id, chat_id, enabled, threshold, cooldown_minutes, quiet_from, quiet_to, paused_until)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT (person_id) DO UPDATE SET
    chat_id = excluded.chat_id, enabled = excluded.enabled, threshold = excluded.threshold, cooldown_minutes = excluded.cooldown_minutes,
    quiet_from = excluded.quiet_from, quiet_to = excluded.quiet_to, paused_until = excluded.paused_until;

-- name: ListHintable :many
-- The people who have hints on, and neither a pause nor a cooldown.
SELECT * FROM hint_settings AS s
WHERE enabled AND paused_until <= now() AND NOT EXISTS (SELECT FROM pause) AND NOT EXISTS (
    SELECT FROM hints WHERE hints.person_id = s.person_id AND shown_at > now() - make_interval(mins => s.cooldown_minutes)
);

-- name: ListHinted :many
-- The people who have hints on, and an open one.
SELECT * FROM hint_settings AS s WHERE enabled AND EXISTS (SELECT FROM hints WHERE hints.person_id = s.person_id AND decision = '');

-- name: AddHint :one
-- No row means that it has been shown before.
INSERT INTO hints (person_id, workspace_id, key, text, outside, action, input, offer) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
ON CONFLICT (person_id, key) DO NOTHING
RETURNING *;

-- name: LockOpenHint :one
SELECT * FROM hints WHERE id = @id AND person_id = @person_id AND decision = '' FOR NO KEY UPDATE;

-- name: DecideHint :exec
UPDATE hints SET decision = $2 WHERE id = $1;
