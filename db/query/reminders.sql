-- name: CreateReminder :one
INSERT INTO reminders (
    person_id, chat_id, workspace_id, dialog_id, kind, text, tainted, asked_source, asked_id, repeat, starts_at, due_at, set_in
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11, $12)
RETURNING id;

-- name: UpdateReminder :exec
UPDATE reminders SET text = $2, tainted = $3, repeat = $4, due_at = $5, snoozed_until = $6, sent = $7, open = $8, dialog_id = $9,
    asked_id = $10, starts_at = $11, ran_at = $12, note = CASE WHEN text = $2 THEN note ELSE '' END, updated_at = now()
WHERE id = $1;

-- name: LockOwnReminder :one
-- A reminder that a person has set in private or in one group, or that was set for them or that group.
-- The id 0 is the latest that they have set.
SELECT r.* FROM reminders AS r JOIN chats AS goal ON goal.id = r.chat_id JOIN chats AS origin ON origin.id = coalesce(r.set_in, r.chat_id)
WHERE r.person_id = @person_id AND origin.group_id IS NOT DISTINCT FROM sqlc.narg(group_id) AND @id::bigint IN (0, r.id)
    OR r.id = @id::bigint AND r.set_in IS NOT NULL
        AND (goal.group_id = sqlc.narg(group_id) OR sqlc.narg(group_id) IS NULL AND goal.person_id = @person_id)
ORDER BY r.id DESC LIMIT 1 FOR NO KEY UPDATE OF r;

-- name: ListOwnReminders :many
-- Those of LockOwnReminder that are still to come. Only its receiver sees that one is snoozed.
SELECT r.* FROM reminders AS r JOIN chats AS goal ON goal.id = r.chat_id JOIN chats AS origin ON origin.id = coalesce(r.set_in, r.chat_id)
WHERE least(r.due_at, r.snoozed_until) IS NOT NULL AND (
    r.person_id = @person_id AND origin.group_id IS NOT DISTINCT FROM sqlc.narg(group_id) AND (r.set_in IS NULL OR r.due_at IS NOT NULL)
    OR r.set_in IS NOT NULL AND (goal.group_id = sqlc.narg(group_id) OR sqlc.narg(group_id) IS NULL AND goal.person_id = @person_id)
)
ORDER BY least(r.due_at, r.snoozed_until), r.id;

-- name: ListReceivingPeople :many
-- The people who are let in, or those of them who have written in a group, each with their latest
-- private chat that a platform carries, or 0.
SELECT people.id, people.name, coalesce((
    SELECT c.id FROM chats AS c WHERE c.person_id = people.id AND c.channel IN (SELECT channel FROM channel_health)
        AND EXISTS (SELECT FROM identities AS i WHERE i.person_id = people.id AND i.channel = c.channel AND i.state = 'active')
    ORDER BY c.active_at DESC LIMIT 1
), 0)::bigint AS chat_id
FROM people
WHERE (people.is_owner OR EXISTS (SELECT FROM identities AS i WHERE i.person_id = people.id AND i.state = 'active'))
    AND (sqlc.narg(group_id)::bigint IS NULL OR people.id IN (
        SELECT turns.person_id FROM turns JOIN chats ON chats.id = turns.chat_id WHERE chats.group_id = sqlc.narg(group_id)
        UNION SELECT inbox.person_id FROM inbox JOIN chats ON chats.id = inbox.chat_id WHERE chats.group_id = sqlc.narg(group_id)
    ))
ORDER BY people.id;

-- name: ListReceivingGroups :many
-- The groups in which a person has written, each with its main chat.
SELECT DISTINCT ON (chats.group_id) chats.* FROM chats
WHERE chats.channel IN (SELECT channel FROM channel_health) AND chats.group_id IN (
    SELECT c.group_id FROM turns JOIN chats AS c ON c.id = turns.chat_id WHERE turns.person_id = @person_id
    UNION SELECT c.group_id FROM inbox JOIN chats AS c ON c.id = inbox.chat_id WHERE inbox.person_id = @person_id
)
ORDER BY chats.group_id, chats.thread <> '', chats.active_at DESC;

-- name: GetReceiver :one
-- The name of a chat's person, or of the workspace that its group is in.
SELECT coalesce(people.name, workspaces.name)::text AS name, chats.person_id, chats.group_id, dialogs.workspace_id
FROM chats JOIN dialogs ON dialogs.id = chats.dialog_id JOIN workspaces ON workspaces.id = dialogs.workspace_id
    LEFT JOIN people ON people.id = chats.person_id
WHERE chats.id = $1;

-- name: KeepRunNote :exec
UPDATE reminders SET note = $2, note_outside = $3, note_local_only = $4 WHERE id = $1;

-- name: PassRunNote :exec
-- Gives a run's dialog the note of its schedule, if there is one.
INSERT INTO notes (dialog_id, text, outside, local_only)
SELECT @dialog_id::bigint, @lead::text || note, note_outside, note_local_only FROM reminders WHERE reminders.id = @id AND note <> '';

-- name: LastCallOfRun :one
SELECT * FROM calls WHERE dialog_id = $1 ORDER BY id DESC LIMIT 1;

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
