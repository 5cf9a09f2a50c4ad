-- name: QueueOutbound :one
-- Returns the chat's channel.
INSERT INTO outbox (chat_id, reply, topic, revises, nonce) VALUES ($1, $2, $3, $4, $5)
RETURNING (SELECT channel FROM chats WHERE chats.id = $1)::text;

-- name: ListCopies :many
SELECT id, chat_id FROM outbox WHERE topic = $1 AND topic <> '' AND revises IS NULL ORDER BY id;

-- name: ListOutbound :many
SELECT sqlc.embed(outbox), sqlc.embed(chats), coalesce(people.language, '')::text AS language
FROM outbox JOIN chats ON chats.id = outbox.chat_id LEFT JOIN people ON people.id = chats.person_id
WHERE chat_id = $1 AND state = 'waiting' ORDER BY outbox.id LIMIT $2;

-- name: NotePartsSent :one
-- Returns whether the other parts are still wanted. The refusal is that of an earlier part, if there was one.
WITH noted AS (
    UPDATE outbox SET parts_sent = @parts_sent, refusal = @refusal, last_sent = coalesce(nullif(@last_sent::text, ''), last_sent)
    WHERE id = @id RETURNING state
)
SELECT EXISTS (SELECT FROM noted WHERE state = 'waiting');

-- name: StopAnswer :execrows
-- Drops the rest of an answer that is being sent. The dialog has all of it.
UPDATE outbox SET state = 'sent', reply = '{}'
WHERE chat_id = $1 AND state = 'waiting' AND parts_sent > 0 AND topic = '' AND reply -> 'buttons' IS NULL;

-- name: LastSent :one
SELECT coalesce((SELECT last_sent FROM outbox WHERE chat_id = $1 AND last_sent <> '' ORDER BY id DESC LIMIT 1), '')::text;

-- name: FinishOutbound :exec
-- A sent reply keeps only what a later answer to it needs. With a list of ids, PostgreSQL would plan this anew each time.
UPDATE outbox SET state = 'sent', reply = @reply, last_sent = coalesce(nullif(@last_sent::text, ''), last_sent)
WHERE id = @id;

-- name: RefuseOutbound :exec
UPDATE outbox SET state = 'refused', refusal = @refusal, refused_as = (@ids::bigint[])[1] WHERE id = ANY(@ids::bigint[]);

-- name: ListRefusals :many
SELECT chats.channel, refusal, count(*) FROM outbox JOIN chats ON chats.id = outbox.chat_id
WHERE state = 'refused' AND created_at > now() - interval '7 days'
GROUP BY chats.channel, refusal ORDER BY max(outbox.id) DESC LIMIT 3;

-- name: SaveSentMessage :exec
INSERT INTO sent_messages (chat_id, message_id, first_id, shown_id) VALUES (@chat_id, @message_id, @first_id, @shown_id)
ON CONFLICT (chat_id, message_id) DO UPDATE SET first_id = excluded.first_id, shown_id = excluded.shown_id;

-- name: FindSentMessage :one
SELECT message_id FROM sent_messages WHERE first_id = $1 ORDER BY shown_id DESC LIMIT 1;

-- name: FindAnswered :one
-- The reply that a platform's message shows. Threads of one chat share their message ids.
SELECT outbox.reply FROM chats
JOIN sent_messages ON sent_messages.chat_id = chats.id
JOIN outbox ON outbox.id = sent_messages.shown_id
WHERE chats.channel = $1 AND chats.chat = $2 AND sent_messages.message_id = $3;
