-- name: HoldReceipt :execrows
-- While Bridge is paused, the turn would not end.
UPDATE cards SET held = true WHERE id = $1 AND NOT EXISTS (SELECT FROM pause);

-- name: ReleaseReceipts :many
-- It also waits for a card that is just being finished, which may yet be held.
WITH locked AS (SELECT id, held FROM cards WHERE cards.dialog_id = $1 AND (held OR state = 'confirmed') FOR NO KEY UPDATE)
UPDATE cards SET held = false FROM locked WHERE cards.id = locked.id AND locked.held RETURNING cards.*;

-- name: JoinCard :exec
-- Gives a card's calls and its taint to a later card, so that one Undo takes back a whole errand.
WITH moved AS (UPDATE calls SET card_id = @later::bigint WHERE card_id = @id::bigint)
UPDATE cards SET tainted = true WHERE cards.id = @later::bigint AND (SELECT earlier.tainted FROM cards earlier WHERE earlier.id = @id::bigint);

-- name: DeleteCard :exec
DELETE FROM cards WHERE id = $1;

-- name: SetCardAnswer :exec
UPDATE cards SET answer = $2 WHERE id = $1;

-- name: DetachCopies :exec
-- Later revisions of a topic leave these copies alone.
UPDATE outbox SET topic = '' WHERE topic = $1 AND topic <> '' AND chat_id = $2 AND revises IS NULL;

-- name: ListTurnChanges :many
SELECT calls.* FROM messages JOIN calls ON calls.message_id = messages.id
WHERE messages.turn_id = $1 AND calls.state = 'done' AND calls.card_id IS NOT NULL;

-- name: ClearHeard :exec
UPDATE turns SET heard = '' WHERE id = $1;
