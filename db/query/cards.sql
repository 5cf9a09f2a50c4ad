-- name: CreateCard :one
INSERT INTO cards (dialog_id, person_id, chat_id, anchor, state, reason, revision, token, digest, decided_in, typed, quiet, tainted,
    expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
RETURNING *;

-- name: GetCard :one
SELECT * FROM cards WHERE id = $1;

-- name: LockCard :one
-- Decisions take turns on this lock, so the first one wins.
SELECT * FROM cards WHERE id = $1 FOR NO KEY UPDATE;

-- name: UpdateCard :exec
UPDATE cards SET
    chat_id = $2, anchor = $3, state = $4, reason = $5, revision = $6, token = $7, digest = $8,
    decided_by = $9, decided_in = $10, decided_at = $11, typed = $12, applied_at = $13, decided_with = $14, held = false
WHERE id = $1;

-- name: LockTwinCard :one
SELECT * FROM cards
WHERE dialog_id = $1 AND digest = $2 AND person_id = $3 AND state = 'waiting' AND NOT quiet AND expires_at > now()
LIMIT 1 FOR NO KEY UPDATE;

-- name: ListOpenCalls :many
-- What a model has proposed to a person on cards that still wait, newest first, except one card.
SELECT sqlc.embed(calls), (SELECT count(*) FROM turns WHERE turns.dialog_id = cards.dialog_id AND turns.id > m.turn_id) AS turns_since
FROM cards JOIN calls ON calls.card_id = cards.id JOIN messages AS m ON m.id = calls.message_id
WHERE cards.dialog_id = $1 AND cards.person_id = $2 AND cards.digest <> $3
    AND cards.state IN ('waiting', 'editing') AND calls.state = 'waiting'
ORDER BY cards.id DESC LIMIT 50;

-- name: FindEditedCard :one
SELECT id FROM cards
WHERE state = 'editing' AND decided_by = @person_id::bigint AND decided_in = @chat_id::bigint AND decided_at > @after::timestamptz
    AND decided_with < @inbound_id
ORDER BY decided_at DESC LIMIT 1;

-- name: ListPendingCards :many
-- A person's cards from all their private dialogs, or a group's.
SELECT cards.* FROM cards JOIN dialogs ON dialogs.id = cards.dialog_id
WHERE state IN ('waiting', 'editing') AND expires_at > now() AND dialogs.deleted_at IS NULL
    AND (dialogs.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
ORDER BY cards.id;

-- name: LockLatestChange :one
-- The card that a bare /undo means: the asker's latest that changed something, or is doing so,
-- in private or in a group.
SELECT cards.* FROM cards JOIN dialogs ON dialogs.id = cards.dialog_id
WHERE cards.person_id = @person_id AND dialogs.group_id IS NOT DISTINCT FROM sqlc.narg(group_id)
    AND cards.state IN ('confirmed', 'applied', 'undoing')
    AND EXISTS (
        SELECT FROM calls WHERE card_id = cards.id AND calls.state IN ('waiting', 'started', 'done', 'unknown', 'undoing') AND changes
    )
ORDER BY applied_at DESC NULLS FIRST LIMIT 1 FOR NO KEY UPDATE OF cards;

-- name: CardPausesTurn :one
SELECT EXISTS (
    SELECT FROM calls JOIN dialogs ON dialogs.id = calls.dialog_id AND dialogs.head_id = calls.message_id
    WHERE card_id = @card_id::bigint
);

-- name: CreateCall :exec
-- A call is as private as the message that made it, since its result may repeat its input.
INSERT INTO calls (dialog_id, message_id, card_id, action, input, state, told, preview, stamp, result, outside, local_only, changes)
VALUES (
    @dialog_id, sqlc.narg(message_id), sqlc.narg(card_id), @action, @input, @state, @told, @preview, @stamp, @result, @outside,
    @local_only::boolean OR EXISTS (SELECT FROM messages WHERE id = sqlc.narg(message_id) AND messages.local_only), @changes
);

-- name: ListCardCalls :many
SELECT * FROM calls WHERE card_id = @card_id::bigint ORDER BY id;

-- name: ListMessageCalls :many
SELECT sqlc.embed(calls), cards.state AS card_state
FROM calls LEFT JOIN cards ON cards.id = calls.card_id
WHERE message_id = @message_id::bigint ORDER BY calls.id;

-- name: DetachCalls :exec
UPDATE calls SET card_id = NULL WHERE card_id = @card_id::bigint;

-- name: UpdateCall :exec
UPDATE calls SET state = @state, preview = @preview, stamp = @stamp, result = @result, outside = @outside,
    local_only = @local_only::boolean OR EXISTS (SELECT FROM messages WHERE messages.id = message_id AND messages.local_only)
WHERE calls.id = @id;

-- name: ForgetAnswer :exec
UPDATE calls SET preview = (preview::jsonb - 'answer')::json WHERE id = $1;

-- name: DeclineCalls :exec
UPDATE calls SET state = 'declined', result = @result WHERE card_id = @card_id::bigint AND state = 'waiting';

-- name: ListNews :many
-- Outcomes that the model has not heard of.
SELECT * FROM calls WHERE dialog_id = $1 AND state <> told AND state NOT IN ('started', 'undoing') ORDER BY id;

-- name: MarkTold :exec
UPDATE calls SET told = $2 WHERE id = $1;

-- name: GetResult :one
-- What a person has only read by command is not the model's to page through.
SELECT result, outside, local_only FROM calls WHERE id = $1 AND dialog_id = $2 AND (message_id IS NOT NULL OR changes);

-- name: WasReturned :one
SELECT EXISTS (SELECT FROM calls WHERE dialog_id = @dialog_id AND action = @action AND state = 'done' AND strpos(result, @text::text) > 0);

-- name: SaveRestoreData :exec
INSERT INTO restore_data (call_id, data) VALUES ($1, $2);

-- name: GetRestoreData :one
SELECT data FROM restore_data WHERE call_id = $1;

-- name: PruneRestoreData :exec
DELETE FROM restore_data WHERE saved_at < $1
    AND NOT EXISTS (SELECT FROM calls JOIN cards ON cards.id = calls.card_id WHERE calls.id = call_id AND cards.state = 'undoing');

-- name: AbandonCalls :exec
-- One that was being undone can be undone again.
UPDATE calls SET state = CASE WHEN state = 'waiting' THEN 'failed' ELSE 'unknown' END::call_state, result = @result
WHERE card_id = @card_id::bigint AND state IN ('waiting', 'started', 'undoing');

-- name: ListRunningCards :many
SELECT id FROM cards WHERE dialog_id = @dialog_id AND state = 'confirmed' AND (person_id = @person_id OR @anyones::boolean);

-- name: ListChangesSince :many
-- The model's changes after a message, on any branch, that are done or may yet be.
SELECT calls.action, (CASE WHEN calls.local_only THEN '' ELSE calls.input END)::text AS input, calls.state, cards.tainted
FROM calls JOIN cards ON cards.id = calls.card_id
WHERE calls.dialog_id = @dialog_id AND message_id > @message_id::bigint AND changes
    AND calls.state IN ('waiting', 'started', 'done', 'unknown')
ORDER BY calls.id LIMIT 10;

-- name: ListDoneCalls :many
-- A dialog's latest calls that have worked. One is fresh if a turn has made it, or hears of it now.
SELECT calls.preview, (calls.told <> calls.state OR coalesce(messages.turn_id = @turn_id, false))::boolean AS fresh
FROM calls LEFT JOIN messages ON messages.id = calls.message_id
WHERE calls.dialog_id = @dialog_id AND calls.state = 'done' ORDER BY calls.id DESC LIMIT 50;
