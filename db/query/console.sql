-- name: AddConsoleToken :exec
INSERT INTO console_tokens (hash, person_id, is_session, expires_at) VALUES ($1, $2, $3, $4);

-- name: FindConsolePerson :one
SELECT people.* FROM valid_console_tokens AS t JOIN people ON people.id = t.person_id WHERE t.hash = $1 AND t.is_session = $2;

-- name: DeleteConsoleToken :execrows
DELETE FROM console_tokens WHERE hash = $1;

-- name: PruneConsoleTokens :exec
DELETE FROM console_tokens WHERE expires_at < now();

-- name: ConsoleVersion :one
-- Changes whenever a page of a chat's person may have. No row means that the session has ended.
SELECT concat_ws(' ', c.dialog_id, c.active_at,
    (SELECT max(d.updated_at) FROM dialogs AS d WHERE d.person_id = c.person_id),
    (SELECT d.title FROM dialogs AS d WHERE d.id = c.dialog_id),
    (SELECT count(*) FROM cards AS k WHERE k.person_id = c.person_id AND k.state IN ('waiting', 'editing')),
    (SELECT string_agg(k.id || k.state::text || k.token, '')
        FROM (SELECT * FROM cards WHERE cards.person_id = c.person_id ORDER BY cards.id DESC LIMIT 30) AS k),
    (SELECT sum(h.id) FROM hints AS h WHERE h.person_id = c.person_id AND h.decision = '')
)::text
FROM chats AS c JOIN valid_console_tokens AS t ON t.person_id = c.person_id WHERE c.id = @chat_id AND t.hash = @session;

-- name: ListConsoleReplies :many
-- The latest replies in a dialog, newest first, without the content of files.
SELECT id, coalesce(replaces, id)::bigint AS place, head_id, file, (CASE WHEN file = '' THEN reply ELSE '{}' END)::json AS reply,
    (file <> '' AND reply -> 'files' -> 0 ->> 'speech' IS NOT NULL)::boolean AS spoken
FROM desk_replies WHERE chat_id = @chat_id AND dialog_id = @dialog_id::bigint ORDER BY id DESC LIMIT 200;

-- name: GetHTTPReply :one
SELECT reply FROM desk_replies WHERE id = $1 AND chat_id = $2;

-- name: ListConsoleWaiting :many
-- What a person has sent that is not in the history yet, without the content of files.
SELECT id, (CASE WHEN lane = 'prepare' THEN '{}' ELSE message END)::json AS message, prepared
FROM inbox WHERE chat_id = @chat_id AND lane IN ('prepare', 'dialog') AND channel <> '' AND (dialog_id IS NULL OR dialog_id = @dialog_id::bigint)
ORDER BY id LIMIT 20;

-- name: PinWaiting :exec
-- Keeps a chat's waiting messages in its present dialog, wherever the chat goes next. A command follows the chat, since
-- a message with a dialog of its own is never read as one.
UPDATE inbox SET dialog_id = chats.dialog_id FROM chats
WHERE chats.id = $1 AND inbox.chat_id = chats.id AND inbox.lane IN ('prepare', 'dialog') AND inbox.dialog_id IS NULL
    AND NOT inbox.command;

-- name: WorksOnlyElsewhere :one
-- Whether a chat is being answered in another dialog, and not in this one.
SELECT (NOT EXISTS (SELECT FROM claims WHERE claims.kind = 'dialog' AND claims.key = @dialog_id) AND (
    EXISTS (SELECT FROM inbox WHERE inbox.chat_id = @chat_id AND inbox.lane <> 'done' AND inbox.dialog_id <> @dialog_id)
    OR EXISTS (SELECT FROM turns WHERE turns.chat_id = @chat_id AND turns.state = 'open' AND turns.dialog_id <> @dialog_id)
))::boolean;

-- name: ListSiblings :many
-- The children of some messages of a dialog, and its first messages.
SELECT id, coalesce(parent_id, 0)::bigint AS parent FROM messages
WHERE parent_id = ANY(@parents::bigint[])
    OR id = ANY(ARRAY(SELECT m.id FROM messages AS m WHERE m.parent_id IS NULL AND m.dialog_id = @dialog_id))
ORDER BY id;

-- name: ListConsoleCards :many
-- A person's private cards from an id down: those that wait, or else those about a change.
SELECT sqlc.embed(cards), workspaces.name AS workspace
FROM cards JOIN dialogs ON dialogs.id = cards.dialog_id JOIN workspaces ON workspaces.id = dialogs.workspace_id
WHERE cards.person_id = @person_id AND dialogs.person_id = @person_id AND cards.id <= @from_id
    AND CASE WHEN @waiting::boolean THEN cards.state IN ('waiting', 'editing') AND cards.expires_at > now() AND dialogs.deleted_at IS NULL
        ELSE cards.state NOT IN ('waiting', 'editing') AND EXISTS (SELECT FROM calls WHERE calls.card_id = cards.id AND calls.changes) END
ORDER BY cards.id DESC LIMIT @most;

-- name: ListConsoleHints :many
SELECT * FROM hints WHERE person_id = $1 AND workspace_id = $2 ORDER BY decision <> '', id DESC LIMIT 50;

-- name: SumUsageByDay :many
-- A person's usage in private, or everyone's. Days are counted from 1, and the first starts at since.
SELECT width_bucket(used_at, @starts::timestamptz[])::integer AS day,
    sum(input_tokens + output_tokens)::bigint AS tokens, sum(cost)::double precision AS cost
FROM usage WHERE used_at >= @since AND (@everyone::boolean OR group_id IS NULL AND person_id = @person_id::bigint)
GROUP BY 1;

-- name: ListUndelivered :many
-- A person's, or everyone's.
SELECT outbox.id, outbox.reply, outbox.state, outbox.refusal, outbox.created_at, chats.channel,
    (chats.person_id = @person_id::bigint) IS TRUE AS own
FROM outbox JOIN chats ON chats.id = outbox.chat_id
WHERE (outbox.state = 'refused' OR outbox.state = 'waiting' AND outbox.created_at < now() - interval '1 minute')
    AND (@everyone::boolean OR chats.person_id = @person_id::bigint)
ORDER BY outbox.id DESC LIMIT 20;

-- name: RequeueOutbound :one
-- It starts again from the first part, since any of them may be the one that was refused.
UPDATE outbox SET state = 'waiting', refusal = '', parts_sent = 0, last_sent = '' FROM chats
WHERE outbox.refused_as = (SELECT o.refused_as FROM outbox AS o WHERE o.id = @id) AND outbox.state = 'refused'
    AND chats.id = outbox.chat_id AND (@anyones::boolean OR chats.person_id = @person_id::bigint)
RETURNING chats.id, chats.channel;

-- name: SaveSentRequest :exec
-- An opening that is as it was keeps its stored value, which is then not written again.
INSERT INTO sent_requests (dialog_id, head_id, opening, account)
SELECT id, head_id, @opening, @account FROM dialogs WHERE id = @dialog_id AND head_id IS NOT NULL
ON CONFLICT (dialog_id) DO UPDATE SET head_id = excluded.head_id, account = excluded.account, sent_at = now(),
    opening = CASE WHEN sent_requests.opening = excluded.opening THEN sent_requests.opening ELSE excluded.opening END;

-- name: GetSentRequest :one
SELECT * FROM sent_requests WHERE dialog_id = $1;
