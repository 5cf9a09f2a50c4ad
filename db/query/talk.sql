-- name: FindShownCard :one
-- The card that a plain yes or no decides. The reply that the message follows names the card's present revision, and
-- the sender has done nothing else since asking for it. A message that replies to something must reply to that.
SELECT sqlc.embed(cards), made.undoable
FROM inbox AS m JOIN outbox AS shown ON shown.id = m.follows
JOIN cards ON cards.person_id = m.person_id AND cards.chat_id = m.chat_id AND cards.dialog_id = @dialog_id AND cards.state = 'waiting',
LATERAL (
    SELECT max(created_at) AS at, bool_and(preview ->> 'undoable' IS NOT NULL AND preview ->> 'discloses' IS NULL)::boolean AS undoable
    FROM calls WHERE card_id = cards.id AND calls.state = 'waiting'
) AS made
WHERE m.id = @inbound_id AND made.at IS NOT NULL AND shown.topic <> '' AND (m.topic = shown.topic OR NOT @replies::boolean)
    AND strpos(shown.topic || shown.reply::text, cards.id || '.' || cards.token) > 0
    AND NOT EXISTS (SELECT FROM turns WHERE turns.dialog_id = cards.dialog_id AND turns.person_id = m.person_id AND started_at > made.at)
    AND NOT EXISTS (
        SELECT FROM inbox AS other WHERE other.chat_id = m.chat_id AND other.person_id = m.person_id
            AND other.id > cards.decided_with AND other.id < m.id AND other.received_at > made.at
    );

-- name: KeepCardLatest :exec
-- A message about a card, though it has not decided it, leaves the card open to the next yes or no.
UPDATE cards SET decided_with = @inbound_id WHERE id = @id AND state = 'waiting';

-- name: CloseQuestion :exec
-- What was put off for an earlier question stays.
UPDATE chats SET awaited = '' WHERE id = $1 AND awaited_since = $2;

-- name: FindOpenChoices :one
-- A call that has offered choices, if the dialog has not moved on since.
SELECT calls.* FROM calls JOIN messages AS made ON made.id = calls.message_id
JOIN dialogs ON dialogs.id = calls.dialog_id JOIN messages AS head ON head.id = dialogs.head_id AND head.turn_id = made.turn_id
WHERE calls.id = @id AND calls.dialog_id = @dialog_id AND calls.action = @action AND calls.state = 'done';
