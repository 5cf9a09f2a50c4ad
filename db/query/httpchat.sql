-- name: FindChat :one
SELECT * FROM chats WHERE channel = $1 AND chat = $2 AND thread = $3;

-- name: AddHTTPReply :one
-- It stands where the reply stood that it replaces, or else in its own dialog if that is no job's, or else where its chat does.
WITH place AS (
    SELECT d.id, d.head_id FROM chats JOIN dialogs AS d ON d.id = CASE
        WHEN EXISTS (SELECT FROM dialogs WHERE dialogs.id = @dialog_id) AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = @dialog_id)
        THEN @dialog_id ELSE chats.dialog_id END
    WHERE chats.id = @chat_id
), drafted AS (
    DELETE FROM desk_drafts WHERE desk_drafts.chat_id = @chat_id AND desk_drafts.dialog_id IN (SELECT place.id FROM place)
)
INSERT INTO desk_replies (chat_id, nonce, replaces, reply, file, dialog_id, head_id)
SELECT @chat_id, @nonce, sqlc.narg(replaces), @reply, @file, coalesce(old.dialog_id, place.id), coalesce(old.head_id, place.head_id, 0)
FROM place LEFT JOIN desk_replies AS old ON old.id = sqlc.narg(replaces)
ON CONFLICT (nonce) DO UPDATE SET nonce = excluded.nonce
RETURNING id;

-- name: SaveHTTPDraft :exec
INSERT INTO desk_drafts (chat_id, dialog_id, markdown)
SELECT id, @dialog_id, @markdown FROM chats WHERE channel = @channel AND chat = @chat AND thread = @thread
ON CONFLICT (chat_id, dialog_id) DO UPDATE SET markdown = excluded.markdown;

-- name: GetHTTPDraft :one
-- That of the dialog which the chat is on.
SELECT coalesce((
    SELECT markdown FROM desk_drafts AS d JOIN chats ON (chats.id, chats.dialog_id) = (d.chat_id, d.dialog_id) WHERE d.chat_id = $1
), '')::text;

-- name: ListHTTPReplies :many
SELECT * FROM desk_replies WHERE chat_id = @chat_id AND id > @after ORDER BY id LIMIT 100;

-- name: LastHTTPReply :one
SELECT coalesce(max(id), 0)::bigint FROM desk_replies;

-- name: PruneHTTPReplies :exec
DELETE FROM desk_replies WHERE created_at < now() - interval '7 days';

-- name: ChatIsBusy :one
-- Whether any work is under way that may still say something in a chat. Each piece wakes the
-- next before it ends, so there is no gap. Claims are looked up by key, as there may be thousands.
SELECT (
    EXISTS (SELECT FROM claims WHERE claims.kind = 'control' AND claims.key = chats.id)
    OR EXISTS (SELECT FROM claims WHERE claims.kind = 'send_' || chats.channel AND claims.key = chats.id)
    OR EXISTS (
        SELECT FROM claims WHERE claims.kind = 'dialog' AND claims.key = ANY(chats.dialog_id || ARRAY(
            SELECT turns.dialog_id FROM turns WHERE turns.chat_id = chats.id AND turns.state = 'open'
            UNION ALL SELECT inbox.dialog_id FROM inbox WHERE inbox.chat_id = chats.id AND inbox.lane <> 'done'
        )) AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = claims.key)
    )
    OR EXISTS (
        SELECT FROM claims WHERE claims.kind = 'prepare'
            AND claims.key = ANY(ARRAY(SELECT inbox.id FROM inbox WHERE inbox.chat_id = chats.id AND inbox.lane <> 'done'))
    )
    OR EXISTS (SELECT FROM claims JOIN cards ON cards.id = claims.key
        WHERE claims.kind = 'card' AND chats.id IN (cards.chat_id, cards.decided_in))
)::boolean FROM (SELECT @chat_id::bigint AS id) AS asked LEFT JOIN chats ON chats.id = asked.id;

-- name: PageDialogs :many
-- A person's dialogs in every workspace that they can reach, newest first.
SELECT dialogs.id, dialogs.title, dialogs.assistant, dialogs.updated_at, workspaces.name AS workspace
FROM dialogs JOIN workspaces ON workspaces.id = dialogs.workspace_id
WHERE dialogs.person_id = @person_id::bigint AND dialogs.id < @before AND head_id IS NOT NULL AND dialogs.deleted_at IS NULL
    AND can_reach(dialogs.workspace_id, dialogs.person_id, NULL)
ORDER BY dialogs.id DESC LIMIT @size;

-- name: PageMessages :many
-- The end of the path to a message of a dialog, oldest first.
WITH RECURSIVE path AS (
    SELECT m.id, m.parent_id, 1 AS depth FROM messages AS m WHERE m.id = @last_id AND m.dialog_id = @dialog_id
    UNION ALL
    SELECT m.id, m.parent_id, depth + 1
    FROM path, LATERAL (SELECT * FROM messages WHERE messages.id = path.parent_id LIMIT 1) AS m
    WHERE depth < @size::integer
)
SELECT messages.* FROM messages WHERE messages.id IN (SELECT path.id FROM path) ORDER BY messages.id;

-- name: CountQueues :one
SELECT (SELECT count(*) FROM inbox WHERE lane <> 'done') AS messages,
    (SELECT count(*) FROM outbox WHERE outbox.state = 'waiting') AS replies,
    (SELECT count(*) FROM outbox WHERE outbox.state = 'refused') AS refused,
    (SELECT count(*) FROM cards WHERE cards.state IN ('waiting', 'editing')) AS cards,
    (SELECT count(*) FROM turns WHERE turns.state = 'open') AS turns;
