-- name: ListCalendarSources :many
SELECT * FROM calendar_sources ORDER BY name;

-- name: GetCalendarSource :one
SELECT sealed FROM calendar_sources WHERE name = $1;

-- name: AddCalendarSource :execrows
INSERT INTO calendar_sources (name, sealed) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: RemoveCalendarSource :exec
DELETE FROM calendar_sources WHERE name = $1;
