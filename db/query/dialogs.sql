-- name: CreateWorkspace :one
INSERT INTO workspaces (folder, person_id) VALUES ($1, $2)
ON CONFLICT (folder) DO UPDATE SET folder = excluded.folder
RETURNING id;

-- name: FindGroupWorkspace :one
SELECT workspace_id FROM chats JOIN dialogs ON dialogs.id = chats.dialog_id
WHERE channel = $1 AND chat = $2 AND chats.person_id IS NULL ORDER BY chats.id LIMIT 1;

-- name: CreateDialog :one
INSERT INTO dialogs (workspace_id, person_id) VALUES ($1, $2) RETURNING id;

-- name: GetDialog :one
SELECT sqlc.embed(dialogs), workspaces.folder,
    head.calls AS head_calls, coalesce(head.position + head.tokens, 0)::bigint AS length,
    EXISTS (SELECT FROM turns WHERE dialog_id = dialogs.id AND state = 'open') AS in_turn,
    EXISTS (SELECT FROM calls WHERE dialog_id = dialogs.id AND state <> told) AS has_news
FROM dialogs JOIN workspaces ON workspaces.id = dialogs.workspace_id
LEFT JOIN messages AS head ON head.id = dialogs.head_id
WHERE dialogs.id = $1;

-- name: ListDialogs :many
-- A person's own dialogs or, with no person, those of a group's workspace.
SELECT * FROM dialogs
WHERE head_id IS NOT NULL
    AND (person_id = sqlc.narg(person_id) OR sqlc.narg(person_id) IS NULL AND person_id IS NULL AND workspace_id = @workspace_id)
ORDER BY updated_at DESC LIMIT 10;

-- name: AppendMessage :one
INSERT INTO messages (dialog_id, parent_id, turn_id, role, preface, text, calls, extra, call_id, failed, outside, position, tokens)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
RETURNING id;

-- name: GetMessage :one
SELECT * FROM messages WHERE id = $1;

-- name: MoveHead :exec
UPDATE dialogs SET head_id = @head_id, updated_at = now(), title = coalesce(nullif(title, ''), @title::text)
WHERE id = @id;

-- name: ListPath :many
-- The messages up to a head that stand at or after a position, oldest first.
WITH RECURSIVE path AS (
    SELECT m.* FROM messages AS m WHERE m.id = @head_id AND m.position >= @start
    UNION ALL
    SELECT m.* FROM path JOIN messages AS m ON m.id = path.parent_id WHERE m.position >= @start
)
SELECT role, preface, text, calls, extra, call_id, failed, position FROM path ORDER BY id;

-- name: LatestTurn :one
SELECT sqlc.embed(turns), sqlc.embed(people), sqlc.embed(chats)
FROM turns JOIN people ON people.id = turns.person_id JOIN chats ON chats.id = turns.chat_id
WHERE turns.dialog_id = $1 ORDER BY turns.id DESC LIMIT 1;

-- name: GetTurn :one
SELECT sqlc.embed(turns), people.language FROM turns JOIN people ON people.id = turns.person_id WHERE turns.id = $1;

-- name: CreateTurn :one
INSERT INTO turns (
    dialog_id, chat_id, person_id, anchor, state, position, steps, corrects, read_outside, by_voice, to_speak,
    model, input_tokens, cached_tokens, output_tokens
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
RETURNING id;

-- name: UpdateTurn :exec
UPDATE turns SET
    anchor = $2, state = $3, steps = $4, corrects = $5, read_outside = $6, by_voice = $7, to_speak = $8,
    model = $9, input_tokens = $10, cached_tokens = $11, output_tokens = $12
WHERE id = $1;

-- name: MarkSpoken :exec
UPDATE turns SET to_speak = '' WHERE id = $1;

-- name: SumUsage :one
-- A person's usage in private or, with a dialog, that dialog's.
SELECT count(*) AS turns, coalesce(sum(input_tokens), 0)::bigint AS input,
    coalesce(sum(cached_tokens), 0)::bigint AS cached, coalesce(sum(output_tokens), 0)::bigint AS output
FROM turns WHERE started_at >= @since AND (person_id = sqlc.narg(person_id) OR dialog_id = sqlc.narg(dialog_id));
