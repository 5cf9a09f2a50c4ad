-- name: ListExpiredDialogs :many
SELECT d.id FROM dialogs AS d
WHERE NOT EXISTS (SELECT FROM chats WHERE chats.dialog_id = d.id) AND (
    d.deleted_at < @deleted_before::timestamptz
    OR d.deleted_at IS NULL AND d.updated_at < @unused_since::timestamptz
        AND NOT EXISTS (SELECT FROM turns WHERE turns.dialog_id = d.id AND turns.state = 'open')
        AND NOT EXISTS (SELECT FROM jobs WHERE d.id IN (jobs.dialog_id, jobs.parent_id) AND jobs.state = 'running')
        AND NOT EXISTS (
            SELECT FROM cards WHERE cards.dialog_id = d.id
                AND (cards.state IN ('waiting', 'editing', 'confirmed', 'undoing') OR cards.applied_at >= @unused_since::timestamptz)
        )
)
LIMIT 200;

-- name: ListDialogWithJobs :many
SELECT @id::bigint AS id UNION SELECT dialog_id FROM jobs WHERE parent_id = @id::bigint;

-- name: ListPersonsDialogs :many
-- Their own, and those of the jobs that they started in groups.
SELECT dialogs.id FROM dialogs WHERE dialogs.person_id = @person_id::bigint
UNION SELECT dialog_id FROM jobs WHERE jobs.person_id = @person_id::bigint;

-- name: ListReadersDialogs :many
SELECT id FROM dialogs WHERE person_id = sqlc.narg(person_id) OR group_id = sqlc.narg(group_id);

-- name: ListDialogsSpokenIn :many
SELECT DISTINCT dialog_id FROM turns WHERE person_id = $1;

-- name: LockDialogFolders :many
SELECT dialogs.id, workspaces.folder FROM dialogs JOIN workspaces ON workspaces.id = dialogs.workspace_id
WHERE dialogs.id = ANY(@ids::bigint[]) FOR NO KEY UPDATE OF workspaces;

-- name: EraseTraces :exec
-- What the inbox, the outbox and the API's replies keep of dialogs. Any old list may quote one. A
-- message's key stays, so that a copy of it is still a repeat.
WITH readers AS (
    SELECT chats.id, chats.channel FROM chats JOIN dialogs AS d ON d.person_id = chats.person_id OR d.group_id = chats.group_id
    WHERE d.id = ANY(@ids::bigint[])
), received AS (
    UPDATE inbox SET digest = '', dialog_id = NULL WHERE lane = 'done' AND inbox.chat_id IN (SELECT id FROM readers) AND (
        inbox.dialog_id = ANY(@ids::bigint[])
        OR inbox.channel || ' ' || coalesce(nullif(edits, ''), key)
            IN (SELECT source FROM messages WHERE messages.dialog_id = ANY(@ids::bigint[]))
    )
), sent AS (
    DELETE FROM outbox AS o WHERE o.state <> 'waiting' AND (
        o.topic IN (SELECT 'card:' || cards.id FROM cards WHERE cards.dialog_id = ANY(@ids::bigint[]))
        OR o.topic = '' AND o.chat_id IN (SELECT id FROM readers) AND o.created_at < @before::timestamptz
    ) AND NOT EXISTS (SELECT FROM outbox AS later WHERE later.revises = o.id AND later.state = 'waiting')
    RETURNING o.nonce, o.topic, o.reply, o.created_at
)
-- Cards and lists go. Answers stay, since a client may not have fetched them yet.
DELETE FROM desk_replies AS r USING sent
WHERE left(r.nonce, 20) = sent.nonce AND sent.created_at < @before::timestamptz
    AND (sent.topic <> '' OR sent.reply::text ~ '"/(dialogs|timeline|changes)\y');

-- name: EraseDialogs :exec
DELETE FROM dialogs WHERE id = ANY(@ids::bigint[]);

-- name: ErasePerson :exec
SELECT erase_person(@id::bigint);

-- name: UnnameSources :exec
-- The facts that a person has left to a group or a workspace stay, without their name.
UPDATE memories SET source = regexp_replace(source, '^.* via ', 'someone via ') WHERE starts_with(source, '#' || @id::bigint || ' ');

-- name: CreateErasure :one
INSERT INTO erasures (dialog, person, asked_in) VALUES ($1, $2, $3) RETURNING id;

-- name: GetErasure :one
SELECT sqlc.embed(e),
    EXISTS (SELECT FROM cards WHERE cards.dialog_id = e.asked_in AND cards.state = 'confirmed') AS settling,
    (EXISTS (SELECT FROM turns WHERE state = 'open' AND (turns.dialog_id = e.asked_in OR turns.person_id = e.person))
        OR EXISTS (SELECT FROM inbox WHERE lane <> 'done' AND inbox.person_id = e.person))::boolean AS answering,
    EXISTS (
        SELECT FROM outbox AS o JOIN chats ON chats.id = o.chat_id WHERE o.state = 'waiting' AND o.created_at >= e.asked_at
            AND (chats.person_id = e.person OR chats.id IN (SELECT cards.chat_id FROM cards WHERE cards.dialog_id = e.asked_in))
    ) AS sending
FROM erasures AS e WHERE e.id = $1;

-- name: FinishErasure :exec
-- Its card, if that stays, stops naming what went.
WITH finished AS (DELETE FROM erasures WHERE erasures.id = $1 RETURNING asked_in)
UPDATE calls SET preview = '{"title":"Forget","risk":4}'
WHERE dialog_id IN (SELECT asked_in FROM finished) AND action IN ('forget_dialog', 'forget_person') AND state <> 'waiting';

-- name: OpenMirror :one
-- Returns the last message written. No row means that someone besides the dialog's own person
-- or group can reach its workspace.
INSERT INTO mirrors (dialog_id, message_id)
SELECT d.id, 0 FROM dialogs AS d JOIN workspaces AS w ON w.id = d.workspace_id
WHERE d.id = $1 AND (d.person_id = w.person_id OR d.group_id = w.group_id) AND w.deleted_at IS NULL
    AND NOT EXISTS (SELECT FROM workspace_shares AS s WHERE s.workspace_id = w.id AND s.person_id <> w.person_id)
    AND NOT EXISTS (SELECT FROM groups WHERE groups.workspace_id = w.id)
ON CONFLICT (dialog_id) DO UPDATE SET message_id = mirrors.message_id
RETURNING message_id;

-- name: ListUnmirroredMessages :many
SELECT id, parent_id, role, text, outside, local_only, created_at FROM messages WHERE dialog_id = $1 AND id > $2 ORDER BY id LIMIT 200;

-- name: TakeUnmirroredEntries :many
WITH fresh AS (
    SELECT timeline.*, (kind || timeline.id || state)::text AS key FROM timeline
    WHERE timeline.dialog_id = @dialog_id::bigint AND state <> 'open'
        AND kind || timeline.id || state NOT IN (SELECT m.key FROM mirrored_entries AS m WHERE m.dialog_id = @dialog_id::bigint)
    ORDER BY happened_at, kind <> 'turn', timeline.id, kind LIMIT 200
), taken AS (INSERT INTO mirrored_entries (dialog_id, key) SELECT fresh.dialog_id, fresh.key FROM fresh)
SELECT fresh.happened_at, fresh.kind, fresh.id, fresh.state, fresh.text, fresh.preview, fresh.local_only, calls.action, calls.input,
    calls.result
FROM fresh LEFT JOIN calls ON fresh.kind = 'result' AND calls.id = fresh.id
ORDER BY fresh.happened_at, fresh.kind <> 'turn', fresh.id, fresh.kind;

-- name: AdvanceMirror :exec
UPDATE mirrors SET message_id = $2 WHERE dialog_id = $1;

-- name: ResetMirrors :exec
DELETE FROM mirrors WHERE dialog_id = ANY(@ids::bigint[]);

-- name: ResetWorkspaceMirrors :exec
DELETE FROM mirrors WHERE dialog_id IN (SELECT id FROM dialogs WHERE workspace_id = $1);

-- name: EraseRecalled :exec
-- What was recalled from some dialogs into others. Its source lists their ids.
UPDATE messages SET text = '[Erased]', source = ''
WHERE role = 'note' AND source <> '' AND string_to_array(source, ' ') && (@dialogs::bigint[])::text[];
