-- name: StoreInbound :one
-- No row means that the message is a repeat.
INSERT INTO inbox (channel, key, chat_id, person_id, topic, message, edits, digest, command, part, follows)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, coalesce((
    SELECT max(s.shown_id) FROM sent_messages AS s WHERE s.first_id = (
        SELECT coalesce(o.revises, o.id) FROM outbox AS o WHERE o.chat_id = $3 AND o.last_sent <> '' ORDER BY o.id DESC LIMIT 1
    )
), 0))
ON CONFLICT (channel, key) DO NOTHING
RETURNING id, (SELECT count(*) FROM inbox AS w WHERE w.person_id = $4 AND w.lane <> 'done') AS ahead,
    EXISTS (SELECT FROM inbox AS w WHERE w.person_id = $4 AND w.chat_id = $3 AND w.lane <> 'done' AND w.part) AS behind_part,
    EXISTS (SELECT FROM pause) AS paused;

-- name: JustBegun :one
-- Whether a chat's open turn, or else its first waiting message before this one, is a person's and is new.
SELECT coalesce(
    (SELECT t.person_id = @person_id AND t.chat_id = @chat_id AND t.started_at > now() - make_interval(secs => @seconds)
     FROM turns AS t JOIN chats AS c ON c.dialog_id = t.dialog_id WHERE c.id = @chat_id AND t.state = 'open'),
    (SELECT i.person_id = @person_id AND NOT i.command AND i.received_at > now() - make_interval(secs => @seconds)
     FROM inbox AS i WHERE i.chat_id = @chat_id AND i.id < @id AND i.lane IN ('prepare', 'dialog') ORDER BY i.id LIMIT 1),
    false
)::boolean;

-- name: ListSentWith :many
-- The waiting messages that a message's sender wrote in its chat at about the same time, with itself.
SELECT i.message FROM inbox AS m JOIN inbox AS i USING (chat_id, person_id)
WHERE m.id = @id AND i.lane IN ('prepare', 'dialog') AND NOT i.command
    AND i.received_at BETWEEN m.received_at - make_interval(secs => @seconds) AND m.received_at + make_interval(secs => @seconds)
ORDER BY i.id;

-- name: LastVersion :one
-- The hash of a message's text as it last stood.
SELECT digest FROM inbox WHERE channel = @channel AND (key = @key OR edits = @key AND edits <> '') ORDER BY id DESC LIMIT 1;

-- name: SubmitInbound :exec
-- A message that Bridge puts in line itself.
INSERT INTO inbox (channel, key, chat_id, person_id, lane, dialog_id, topic, message, prepared, edits, digest, command)
VALUES ('', gen_random_uuid()::text, $1, $2, $3, $4, '', $5, $6, '', '', $7);

-- name: GetInbound :one
SELECT sqlc.embed(inbox), sqlc.embed(people), sqlc.embed(chats)
FROM inbox JOIN people ON people.id = inbox.person_id JOIN chats ON chats.id = inbox.chat_id
WHERE inbox.id = $1;

-- name: NextControl :one
SELECT id FROM inbox WHERE chat_id = $1 AND lane = 'control' ORDER BY id LIMIT 1;

-- name: ListWaiting :many
-- A dialog's line, in order, except that a stop goes first.
SELECT sqlc.embed(inbox), sqlc.embed(people), sqlc.embed(chats),
    EXISTS (SELECT FROM cards WHERE decided_by = inbox.person_id AND state = 'editing') AS editing,
    now()::timestamptz AS read_at
FROM inbox JOIN people ON people.id = inbox.person_id JOIN chats ON chats.id = inbox.chat_id
WHERE inbox.id = ANY(ARRAY(
    SELECT line.id FROM (
        SELECT i.id, i.lane FROM chats AS c JOIN inbox AS i ON i.chat_id = c.id
        WHERE c.dialog_id = @dialog_id::bigint AND i.dialog_id IS NULL AND i.lane <> 'done'
        UNION ALL
        SELECT i.id, i.lane FROM inbox AS i WHERE i.dialog_id = @dialog_id::bigint AND i.lane <> 'done'
    ) AS line
    ORDER BY line.lane <> 'stop', line.id LIMIT @size
))
ORDER BY inbox.lane <> 'stop', inbox.id;

-- name: SetLane :exec
UPDATE inbox SET lane = $2 WHERE id = $1;

-- name: MarkPrepared :one
-- No row means that the message was stopped meanwhile.
UPDATE inbox SET lane = 'dialog', message = $2, prepared = $3 WHERE id = $1 AND lane = 'prepare'
RETURNING dialog_id;

-- name: SendToDialog :exec
UPDATE inbox SET lane = 'dialog', dialog_id = $2, topic = '', message = $3, prepared = $4 WHERE id = $1;

-- name: FinishInbound :exec
-- Only the key stays, to recognise a repeat.
UPDATE inbox SET lane = 'done', message = '{}', prepared = '{}' WHERE id = ANY(@ids::bigint[]);

-- name: TakeInbound :exec
-- FinishInbound, which fails if another dialog has taken the message after its chat moved.
SELECT take_inbound(@id);

-- name: WasStored :one
SELECT EXISTS (SELECT FROM inbox WHERE channel = $1 AND key = $2);

-- name: DropWaiting :many
UPDATE inbox SET lane = 'done', message = '{}', prepared = '{}'
WHERE chat_id = @chat_id AND id < @before AND lane IN ('prepare', 'dialog')
    AND (dialog_id = @dialog_id::bigint OR dialog_id IS NULL AND @from_chat::boolean)
    AND (person_id = @person_id OR @anyones::boolean)
RETURNING id;

-- name: BehindCommand :one
-- Whether a command of the chat is still to run, or to take effect, before a message.
SELECT (
    EXISTS (SELECT FROM inbox AS i WHERE i.chat_id = @chat_id AND i.id < @id AND i.lane = 'dialog' AND i.command)
    OR EXISTS (
        SELECT FROM chats JOIN cards ON cards.dialog_id = chats.dialog_id
        WHERE chats.id = @chat_id AND cards.state = 'confirmed' AND cards.decided_at IS NULL
    )
)::boolean;
