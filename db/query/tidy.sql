-- name: PruneOutbox :exec
-- A plain reply goes a minute after it was queued, if it has been sent. One that can be revised
-- or answered stays until @answerable. A chat's last message is kept, to look for repeats after it.
DELETE FROM outbox AS o
WHERE o.state <> 'waiting' AND o.created_at < CASE
        WHEN o.topic <> '' OR EXISTS (SELECT FROM sent_messages AS s WHERE s.shown_id = o.id) THEN @answerable::timestamptz
        WHEN o.state = 'refused' THEN now() - interval '7 days'
        ELSE now() - interval '1 minute'
    END
    AND NOT EXISTS (
        SELECT FROM outbox AS revision
        WHERE revision.revises = o.id AND (revision.state = 'waiting' OR revision.created_at >= @answerable::timestamptz)
    )
    AND (o.last_sent = '' OR EXISTS (SELECT FROM outbox AS later
        WHERE later.chat_id = o.chat_id AND later.last_sent <> '' AND later.id > o.id));

-- name: PruneInbox :exec
DELETE FROM inbox WHERE lane = 'done' AND received_at < @before::timestamptz;

-- name: ShortenOldResults :exec
-- What the model read of a result is in its dialog. The rest was kept for paging.
UPDATE calls SET result = left(result, 200) || E'\n[The rest of this result is no longer kept.]'
WHERE octet_length(result) > @page_bytes::integer AND state = told AND created_at < @before::timestamptz;

-- name: PostedJustNow :one
-- Whether a reply with the topic is waiting on a channel, or was queued there in the last ten seconds.
SELECT EXISTS (
    SELECT FROM outbox JOIN chats ON chats.id = outbox.chat_id
    WHERE outbox.topic = @topic AND outbox.topic <> '' AND chats.channel = @channel
        AND (outbox.state = 'waiting' OR outbox.created_at > now() - interval '10 seconds')
);
