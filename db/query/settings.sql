-- name: ListSettings :many
SELECT * FROM settings;

-- name: DigestSettings :one
SELECT coalesce(sha256(string_agg(sealed, '' ORDER BY key)), '')::text FROM settings
WHERE NOT starts_with(key, @other_than::text);

-- name: SaveSetting :exec
INSERT INTO settings (key, sealed) VALUES ($1, $2)
ON CONFLICT (key) DO UPDATE SET sealed = excluded.sealed;

-- name: AddMark :execrows
INSERT INTO settings (key, sealed) VALUES ($1, '') ON CONFLICT (key) DO NOTHING;

-- name: DeleteSettings :exec
-- The name is a section or a key. What follows a key's @ is the server that it is tied to.
DELETE FROM settings WHERE split_part(key, '@', 1) = @name::text OR starts_with(key, @name::text || '.');

-- name: Notify :exec
SELECT pg_notify(@channel::text, '');
