-- name: TouchChat :one
-- The lock orders a message before or after a change of the chat's dialog.
UPDATE chats SET anchor = coalesce(nullif(@anchor::text, ''), anchor), active_at = now()
WHERE channel = @channel AND chat = @chat AND thread = @thread
RETURNING *;

-- name: TouchChatOfSender :one
-- FindPerson and TouchChat in one round trip. No row means that either is unknown, and nothing has changed.
UPDATE chats SET anchor = coalesce(nullif(@anchor::text, ''), anchor), active_at = now()
FROM identities JOIN people ON people.id = identities.person_id
WHERE chats.channel = @channel AND chats.chat = @chat AND chats.thread = @thread
    AND identities.channel = @channel AND identities.sender = @sender AND identities.state = 'active'
RETURNING sqlc.embed(people), sqlc.embed(chats);

-- name: LockLocalChat :exec
-- A chat that no platform carries has no single receiver, so several requests could create it at once.
-- Its threads share the lock, so that they cannot pass the limit on waiting messages together.
SELECT pg_advisory_xact_lock(hashtext(@channel::text), hashtext(@chat::text));

-- name: CreateChat :one
INSERT INTO chats (channel, chat, thread, person_id, group_id, dialog_id, anchor) VALUES ($1, $2, $3, $4, $5, $6, $7)
RETURNING *;

-- name: GetChat :one
SELECT * FROM chats WHERE id = $1;

-- name: FindGroup :one
SELECT groups.* FROM chats JOIN groups ON groups.id = chats.group_id WHERE channel = $1 AND chat = $2 ORDER BY chats.id LIMIT 1;

-- name: CreateGroup :one
INSERT INTO groups DEFAULT VALUES RETURNING *;

-- name: FindReachableChat :one
-- The chat itself if a platform carries it, else its person's latest chat that one does.
SELECT other.* FROM chats AS here JOIN chats AS other ON other.id = here.id OR other.person_id = here.person_id
WHERE here.id = $1
ORDER BY other.channel NOT IN (SELECT channel FROM channel_health), other.id <> here.id, other.active_at DESC
LIMIT 1;

-- name: Await :exec
UPDATE chats SET awaited = $2, deferred = $3, awaited_from = $4, awaited_since = now() WHERE id = $1;

-- name: LockChatDialog :one
SELECT dialog_id FROM chats WHERE id = $1 FOR SHARE;

-- name: SetChatDialog :exec
UPDATE chats SET dialog_id = $2 WHERE id = $1;

-- name: MoveChat :exec
-- A thread that already exists under the new id takes over the old one's dialog.
WITH adopted AS (
    UPDATE chats AS heir SET dialog_id = former.dialog_id, group_id = former.group_id FROM chats AS former
    WHERE heir.channel = @channel AND heir.chat = @new_chat
        AND (former.channel, former.thread) = (heir.channel, heir.thread) AND former.chat = @old_chat
    RETURNING former.id
)
UPDATE chats SET chat = @new_chat, thread = CASE WHEN chats.id IN (SELECT id FROM adopted) THEN '#' || chats.id ELSE chats.thread END
WHERE chats.channel = @channel AND chats.chat = @old_chat;

-- name: ListCursors :many
SELECT name, value FROM cursors WHERE channel = $1;

-- name: SaveCursor :exec
INSERT INTO cursors (channel, name, value) VALUES ($1, $2, $3)
ON CONFLICT (channel, name) DO UPDATE SET value = excluded.value;

-- name: SaveHealth :exec
INSERT INTO channel_health (channel, state, detail) VALUES ($1, $2, $3)
ON CONFLICT (channel) DO UPDATE SET state = excluded.state, detail = excluded.detail;

-- name: ListHealth :many
SELECT channel_health.*, EXISTS (
    SELECT FROM claims WHERE kind = @kind_prefix::text || channel AND instance_alive(holder)
) AS running
FROM channel_health ORDER BY channel;
