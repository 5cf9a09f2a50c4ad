-- name: LastFailedTurn :one
-- Zero if no turn on the channel has failed.
SELECT coalesce(max(turns.id), 0)::bigint FROM turns JOIN chats ON chats.id = turns.chat_id
WHERE chats.channel = $1 AND turns.state = 'failed';
