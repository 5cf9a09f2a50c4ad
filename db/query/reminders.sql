-- name: CreateReminder :one
INSERT INTO reminders (person_id, chat_id, workspace_id, dialog_id, kind, text, tainted, asked_source, asked_id, repeat, starts_at, due_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)
RETURNING id;

-- name: UpdateReminder :exec
UPDATE reminders SET text = $2, tainted = $3, repeat = $4, due_at = $5, snoozed_until = $6, sent = $7, open = $8, dialog_id = $9,
    asked_id = $10, starts_at = $11, updated_at = now()
WHERE id = $1;

-- name: LockOwnReminder :one
-- A person's reminder, in private or in one group. The id 0 is their latest.
SELECT reminders.* FROM reminders JOIN chats ON chats.id = reminders.chat_id
WHERE reminders.person_id = @person_id AND chats.group_id IS NOT DISTINCT FROM sqlc.narg(group_id) AND @id::bigint IN (0, reminders.id)
ORDER BY reminders.id DESC LIMIT 1 FOR NO KEY UPDATE OF reminders;

-- name: ListOwnReminders :many
SELECT reminders.* FROM reminders JOIN chats ON chats.id = reminders.chat_id
WHERE reminders.person_id = @person_id AND chats.group_id IS NOT DISTINCT FROM sqlc.narg(group_id)
    AND least(due_at, snoozed_until) IS NOT NULL
ORDER BY least(due_at, snoozed_until), reminders.id;

-- name: FindReminderOfCommand :one
-- The reminder that an earlier version of a command has set: the first made after it came in,
-- and before the next message did.
SELECT r.id FROM inbox AS asked JOIN reminders AS r ON r.person_id = asked.person_id AND r.created_at >= asked.received_at
WHERE asked.channel = @channel AND (asked.key = @key OR asked.edits = @key AND asked.edits <> '') AND asked.lane = 'done'
    AND asked.id < @before
    AND r.asked_id = 0 AND r.created_at < least(asked.received_at + interval '1 minute', (
        SELECT min(later.received_at) FROM inbox AS later WHERE later.chat_id = asked.chat_id AND later.id > asked.id
    ))
ORDER BY r.id LIMIT 1;

-- name: NextReminder :one
SELECT id, least(due_at, snoozed_until)::timestamptz AS at FROM reminders
WHERE least(due_at, snoozed_until) IS NOT NULL AND id <> ALL (@passed_over::bigint[]) AND NOT EXISTS (SELECT FROM pause)
ORDER BY least(due_at, snoozed_until) LIMIT 1;

-- name: LockReminder :one
SELECT * FROM reminders WHERE id = $1 FOR NO KEY UPDATE;

-- name: LockRepeats :many
SELECT * FROM reminders WHERE person_id = $1 AND repeat <> '' AND due_at IS NOT NULL ORDER BY id FOR NO KEY UPDATE;

-- name: PruneReminders :exec
-- Those that have been over for longer than their receipts can be undone.
DELETE FROM reminders WHERE least(due_at, snoozed_until) IS NULL AND updated_at < now() - interval '31 days';
