-- name: ListSettings :many
SELECT * FROM settings;

-- name: SaveSetting :exec
INSERT INTO settings (key, sealed) VALUES ($1, $2)
ON CONFLICT (key) DO UPDATE SET sealed = excluded.sealed;

-- name: DeleteSettings :exec
DELETE FROM settings WHERE starts_with(key, @prefix::text);
