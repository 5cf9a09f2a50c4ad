-- name: EnsureWorkspace :one
-- The update changes nothing. One of a unique column would hold up every new row that refers to the workspace.
INSERT INTO workspaces (folder, name, person_id, group_id) VALUES ($1, $2, $3, $4)
ON CONFLICT (folder) DO UPDATE SET assistant = workspaces.assistant
RETURNING id;

-- name: CreateDialog :one
-- With no assistant given, it starts with its workspace's.
INSERT INTO dialogs (workspace_id, person_id, group_id, assistant)
SELECT workspaces.id, sqlc.narg(person_id), sqlc.narg(group_id), coalesce(nullif(@assistant::text, ''), workspaces.assistant)
FROM workspaces WHERE workspaces.id = @workspace_id
RETURNING id;

-- name: GetDialog :one
SELECT sqlc.embed(dialogs), sqlc.embed(workspaces), jobs.id AS job_id,
    head.calls AS head_calls, coalesce(head.local_only, false)::boolean AS head_local_only,
    coalesce(head.position + head.tokens, 0)::bigint AS length, head.created_at AS head_at,
    EXISTS (SELECT FROM turns WHERE turns.dialog_id = dialogs.id AND turns.state = 'open') AS in_turn,
    (EXISTS (SELECT FROM calls WHERE calls.dialog_id = dialogs.id AND calls.state <> told)
        OR EXISTS (SELECT FROM notes WHERE notes.dialog_id = dialogs.id))::boolean AS has_news,
    -- An action that needed no card is still running, and what comes next may depend on it.
    EXISTS (SELECT FROM cards WHERE cards.dialog_id = dialogs.id AND cards.state = 'confirmed' AND decided_at IS NULL) AS acting,
    EXISTS (SELECT FROM pause) AS paused
FROM dialogs JOIN workspaces ON workspaces.id = dialogs.workspace_id
LEFT JOIN messages AS head ON head.id = dialogs.head_id
LEFT JOIN jobs ON jobs.dialog_id = dialogs.id
WHERE dialogs.id = $1;

-- name: SetWarning :exec
UPDATE dialogs SET warning = $2 WHERE id = $1;

-- name: SetSnapshot :exec
-- Losing this to a crash only has it taken again, so it need not wait for the disk.
UPDATE dialogs SET snapshot = $2 FROM set_config('synchronous_commit', 'off', true) WHERE id = $1;

-- name: RenewSnapshot :exec
UPDATE dialogs SET snapshot = NULL WHERE id = $1;

-- name: LoadCapability :exec
UPDATE dialogs SET loaded = array_append(loaded, @name::text) WHERE id = @id AND @name::text <> ALL(loaded);

-- name: UnloadCapabilities :exec
UPDATE dialogs SET loaded = '{}' WHERE id = $1;

-- name: SetDialogVariable :exec
-- An empty value removes it.
UPDATE dialogs SET variables = jsonb_strip_nulls(variables::jsonb || jsonb_build_object(@name::text, nullif(@value::text, '')))::json
WHERE id = @id;

-- name: SetDialogProfile :exec
UPDATE dialogs SET profile = $2 WHERE id = $1;

-- name: SetDialogVariables :exec
UPDATE dialogs SET variables = $2 WHERE id = $1;

-- name: SuggestTitle :exec
UPDATE dialogs SET title = coalesce(nullif(@title::text, ''), title), titled = true WHERE id = @id AND NOT titled;

-- name: AppendMessage :exec
-- A step's rows are sent in one batch, before their ids are known. So a turn_id of zero is the turn that this
-- connection has just created, and with @follows the parent is the message that it has just stored.
WITH parent AS MATERIALIZED (
    SELECT CASE WHEN @follows::boolean THEN currval('messages_id_seq') ELSE sqlc.narg(parent_id)::bigint END AS id
)
INSERT INTO messages (
    dialog_id, parent_id, turn_id, role, source, preface, text, postscript, calls, extra, call_id, failed, outside, local_only,
    position, tokens
)
SELECT @dialog_id, parent.id, coalesce(nullif(@turn_id::bigint, 0), currval('turns_id_seq')), @role, @source, @preface, @text,
    @postscript, @calls, @extra, @call_id, @failed, @outside, @local_only, @position, @tokens
FROM parent;

-- name: AdvanceHead :one
-- MoveHead for a step's batch. With @appended, the head is the message that this connection has just stored.
UPDATE dialogs SET updated_at = now(), title = coalesce(nullif(title, ''), @title::text),
    head_id = CASE WHEN @appended::boolean THEN currval('messages_id_seq') ELSE sqlc.narg(head_id)::bigint END
WHERE id = @id
RETURNING head_id;

-- name: GetMessage :one
SELECT * FROM messages WHERE id = $1;

-- name: MoveHead :exec
UPDATE dialogs SET head_id = @head_id, updated_at = now() WHERE id = @id;

-- name: ReturnToAnswer :exec
-- Makes the head's latest answer the head again, if it has one.
UPDATE dialogs SET head_id = coalesce((
    SELECT max(m.id) FROM messages AS m WHERE m.parent_id = dialogs.head_id AND m.role = 'assistant' AND m.calls IS NULL
), head_id) WHERE dialogs.id = $1;

-- name: ListPath :many
-- The messages up to a head, oldest first: from the latest summary, or else from a position.
-- Each walk along a path looks its next message up in a subquery. As a join, a step could read the whole table.
WITH RECURSIVE path AS (
    SELECT m.id, m.parent_id, m.role, m.preface, m.text, m.postscript, m.calls, m.extra, m.call_id, m.failed, m.outside,
        m.local_only, m.summary, m.position
    FROM messages AS m WHERE m.id = @head_id
    UNION ALL
    SELECT m.id, m.parent_id, m.role, m.preface, m.text, m.postscript, m.calls, m.extra, m.call_id, m.failed, m.outside,
        m.local_only, m.summary, m.position
    FROM path, LATERAL (SELECT * FROM messages WHERE messages.id = path.parent_id LIMIT 1) AS m
    WHERE path.summary IS NULL AND m.position >= @start
)
SELECT id, role, preface, text, postscript, calls, extra, call_id, failed, outside, local_only, summary, position FROM path ORDER BY id;

-- name: SetSummary :exec
UPDATE messages SET summary = $2 WHERE id = $1;

-- name: FindWritten :one
-- The latest version of what a person wrote as one message on a platform.
SELECT * FROM messages WHERE dialog_id = $1 AND source = $2 ORDER BY id DESC LIMIT 1;

-- name: LastWritten :one
-- The last message of a person on the path to a head.
WITH RECURSIVE path AS (
    SELECT m.id, m.parent_id, m.role, m.source, m.text FROM messages AS m WHERE m.id = @head_id
    UNION ALL
    SELECT m.id, m.parent_id, m.role, m.source, m.text
    FROM path, LATERAL (SELECT * FROM messages WHERE messages.id = path.parent_id LIMIT 1) AS m
    WHERE path.role <> 'user'
)
SELECT id, source, text FROM path WHERE role = 'user';

-- name: ListLatelyWritten :many
-- The starts of what a person has last said in their newest private dialogs.
SELECT left(m.text, 200)::text
FROM (SELECT id FROM dialogs WHERE person_id = @person::bigint AND head_id IS NOT NULL ORDER BY head_id DESC LIMIT 3) d,
    LATERAL (SELECT id, text FROM messages WHERE dialog_id = d.id AND source <> '' ORDER BY id DESC LIMIT 10) m
ORDER BY m.id DESC LIMIT 10;

-- name: ListForks :many
-- The latest messages on the path to a head that have siblings, each with those siblings.
WITH RECURSIVE path AS (
    SELECT m.id, m.parent_id FROM messages AS m WHERE m.id = @head_id
    UNION ALL
    SELECT m.id, m.parent_id FROM path, LATERAL (SELECT * FROM messages WHERE messages.id = path.parent_id LIMIT 1) AS m
), fork AS (
    SELECT coalesce(m.parent_id, 0) AS parent FROM messages AS m WHERE m.dialog_id = @dialog_id
    GROUP BY 1 HAVING count(*) > 1 AND bool_or(m.id IN (SELECT id FROM path)) ORDER BY 1 DESC LIMIT 3
)
SELECT m.id, coalesce(m.parent_id, 0)::bigint AS fork, m.role, left(m.text, 200)::text AS text,
    (m.id IN (SELECT id FROM path))::boolean AS current
FROM messages AS m WHERE m.dialog_id = @dialog_id AND coalesce(m.parent_id, 0) IN (SELECT parent FROM fork)
ORDER BY fork DESC, m.id;

-- name: NewestBelow :one
WITH RECURSIVE below AS (
    SELECT m.id FROM messages AS m WHERE m.id = @id AND m.dialog_id = @dialog_id
    UNION ALL
    SELECT m.id FROM below, LATERAL (SELECT * FROM messages WHERE messages.parent_id = below.id OFFSET 0) AS m
)
SELECT messages.* FROM messages WHERE messages.id = (SELECT max(below.id) FROM below);

-- name: WasTyped :one
SELECT EXISTS (
    SELECT FROM messages JOIN turns ON turns.id = messages.turn_id
    WHERE messages.dialog_id = @dialog_id AND turns.person_id = @person_id AND role = 'user' AND NOT outside
        AND strpos(text, @text::text) > 0
);

-- name: OthersHaveSpoken :one
SELECT EXISTS (SELECT FROM turns WHERE dialog_id = @dialog_id AND person_id <> @person_id);

-- name: OpenTurn :one
SELECT sqlc.embed(turns), sqlc.embed(people), sqlc.embed(chats)
FROM turns JOIN people ON people.id = turns.person_id JOIN chats ON chats.id = turns.chat_id
WHERE turns.dialog_id = $1 AND turns.state = 'open';

-- name: GetTurn :one
SELECT sqlc.embed(turns), sqlc.embed(people) FROM turns JOIN people ON people.id = turns.person_id WHERE turns.id = $1;

-- name: CreateTurn :one
INSERT INTO turns (
    dialog_id, chat_id, person_id, anchor, state, position, steps, corrects, only_these, read_outside, saw_outside, by_voice, to_speak,
    heard
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
RETURNING id;

-- name: UpdateTurn :exec
UPDATE turns SET
    anchor = $2, state = $3, steps = $4, corrects = $5, only_these = $6, read_outside = $7, saw_outside = $8, by_voice = $9, to_speak = $10,
    heard = $11
WHERE id = $1;

-- name: MarkSpoken :exec
UPDATE turns SET to_speak = '' WHERE id = $1;
