-- Each Find query takes a loose pattern. Package scrub decides what really matches.

-- name: FindQuotingMessages :many
-- A call's input may have any letter as an escape.
SELECT id, dialog_id, role, preface, text, postscript, calls, summary FROM messages
WHERE dialog_id = ANY(@dialogs::bigint[]) AND created_at >= @since::timestamptz
    AND (concat(preface, text, ' ', postscript, calls, summary) ~* @hint::text OR strpos(calls::text, '\u') > 0);

-- name: ScrubMessage :exec
-- What the provider wants back describes the message as it was.
UPDATE messages SET text = $2, postscript = $3, calls = $4, preface = $5, extra = NULL WHERE id = $1;

-- name: DropReasoning :exec
UPDATE messages SET extra = NULL WHERE dialog_id = ANY(@dialogs::bigint[]) AND created_at >= @since::timestamptz AND extra IS NOT NULL;

-- name: DropSummariesFrom :exec
UPDATE messages SET summary = NULL WHERE dialog_id = $1 AND id >= $2 AND summary IS NOT NULL;

-- name: FindQuotingCalls :many
SELECT * FROM calls
WHERE dialog_id = ANY(@dialogs::bigint[]) AND created_at >= @since::timestamptz AND state NOT IN ('waiting', 'started', 'undoing')
    AND concat(input, ' ', preview, result) ~* @hint::text;

-- name: ScrubCall :exec
UPDATE calls SET input = $2, preview = $3, result = $4 WHERE id = $1;

-- name: DropQuotingAnswers :exec
UPDATE cards SET answer = '' WHERE dialog_id = ANY(@dialogs::bigint[]) AND answer <> '' AND answer ~* @hint::text;

-- name: FindQuotingNotes :many
SELECT id, text FROM notes WHERE dialog_id = ANY(@dialogs::bigint[]) AND text ~* @hint::text;

-- name: ScrubNote :exec
UPDATE notes SET text = $2 WHERE id = $1;

-- name: FindQuotingReplies :many
SELECT r.id, r.reply FROM desk_replies AS r JOIN chats ON chats.id = r.chat_id
WHERE chats.person_id IN (SELECT d.person_id FROM dialogs AS d WHERE d.id = ANY(@dialogs::bigint[]))
    AND r.created_at >= @since::timestamptz AND r.file = '' AND r.reply::text ~* @hint::text;

-- name: ScrubReply :exec
UPDATE desk_replies SET reply = $2 WHERE id = $1;

-- name: FindQuotingOutbound :many
SELECT o.id, o.reply FROM outbox AS o JOIN chats ON chats.id = o.chat_id
WHERE EXISTS (
    SELECT FROM dialogs AS d WHERE d.id = ANY(@dialogs::bigint[]) AND (d.person_id = chats.person_id OR d.group_id = chats.group_id)
) AND o.created_at >= @since::timestamptz AND o.state <> 'waiting' AND o.reply::text ~* @hint::text;

-- name: ScrubOutbound :exec
UPDATE outbox SET reply = $2 WHERE id = $1;

-- name: DropSentRequests :exec
DELETE FROM sent_requests WHERE dialog_id = ANY(@dialogs::bigint[]);
