-- name: CreateBlob :exec
INSERT INTO blobs (id) VALUES ($1);

-- name: AddBlobPart :exec
INSERT INTO blob_parts (blob_id, part, data) VALUES ($1, $2, $3);

-- name: GetBlobPart :one
SELECT data FROM blob_parts WHERE blob_id = $1 AND part = $2;

-- name: MarkBlobNamed :exec
UPDATE blobs SET named = true WHERE id = $1;

-- name: PruneBlobs :exec
DELETE FROM blobs AS b WHERE (b.named OR b.stored_at < now() - interval '1 hour')
    AND NOT EXISTS (SELECT FROM inbox WHERE lane <> 'done' AND strpos(message::text, b.id) > 0)
    AND NOT EXISTS (SELECT FROM outbox WHERE outbox.state <> 'sent' AND strpos(outbox.reply::text, b.id) > 0)
    AND NOT EXISTS (SELECT FROM desk_replies AS d WHERE d.file <> '' AND strpos(d.reply::text, b.id) > 0);
