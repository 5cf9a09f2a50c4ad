-- name: AddAttachment :one
INSERT INTO attachments (dialog_id, chat_id, person_id, key, name, mime, size, original, thumbnail)
VALUES (@dialog_id, @chat_id, @person_id, @key, @name, @mime, @size, @original, @thumbnail)
ON CONFLICT (chat_id, key) DO UPDATE SET original = excluded.original
RETURNING id;

-- name: GetAttachment :one
-- A waiting message follows its chat to another dialog, which may then ask too.
SELECT * FROM attachments AS a WHERE a.id = @id AND (a.dialog_id = @dialog_id OR a.chat_id = @chat_id AND EXISTS (
    SELECT FROM messages AS m WHERE m.dialog_id = @dialog_id AND m.role = 'user' AND strpos(m.preface, '"image:' || a.id || '"') > 0
));

-- name: ReleaseAttachments :exec
-- Erases each original of that age that no waiting message, open turn or undecided card can still need.
UPDATE attachments SET original = NULL WHERE id IN (
    SELECT a.id FROM attachments a
    WHERE a.original IS NOT NULL AND a.received_at <= statement_timestamp() - make_interval(secs => @seconds)
      AND NOT EXISTS (SELECT FROM inbox i WHERE i.chat_id = a.chat_id AND i.lane IN ('prepare', 'dialog'))
      AND NOT EXISTS (SELECT FROM turns t WHERE t.state = 'open' AND (t.dialog_id = a.dialog_id OR t.chat_id = a.chat_id))
      AND NOT EXISTS (
          SELECT FROM cards JOIN calls ON calls.card_id = cards.id
          WHERE cards.state IN ('waiting', 'editing', 'confirmed') AND cards.expires_at > now()
            AND (cards.dialog_id = a.dialog_id OR cards.chat_id = a.chat_id)
            AND calls.input ~ ('image:' || a.id || '\M'))
    FOR UPDATE SKIP LOCKED
);

-- name: ListDialogImages :many
-- The latest images that were received in a dialog, and are no files.
SELECT id, name FROM attachments WHERE dialog_id = @dialog_id AND mime LIKE 'image/%' ORDER BY id DESC LIMIT 20;

-- name: ReleaseUnheard :exec
-- Erases each recording of that age that went back to its sender.
DELETE FROM desk_replies
WHERE file <> '' AND created_at <= now() - make_interval(secs => @seconds) AND reply -> 'files' -> 0 ->> 'unheard' IS NOT NULL;

-- name: GetImageRemains :one
SELECT (original IS NULL)::boolean AS erased, (thumbnail IS NOT NULL)::boolean AS has_thumbnail FROM attachments WHERE id = $1;
