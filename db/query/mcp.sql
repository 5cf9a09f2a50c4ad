-- name: SaveMCPLogin :exec
INSERT INTO mcp_logins (name, url, sealed) VALUES (@name, sha256(convert_to(@url::text, 'UTF8')), @sealed)
ON CONFLICT (name) DO UPDATE SET url = excluded.url, sealed = excluded.sealed;

-- name: LockMCPLogin :one
-- Instances take turns, since a refresh may retire the token that it was made with.
SELECT sealed FROM mcp_logins WHERE name = @name AND url = sha256(convert_to(@url::text, 'UTF8')) FOR UPDATE;

-- name: DeleteMCPLogin :execrows
DELETE FROM mcp_logins WHERE name = $1;
