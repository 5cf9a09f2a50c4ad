-- name: GetSearchSources :one
-- What a reader may search. A head or a version changes whenever its thing does. Arrays cost much less than a row for each.
SELECT dialogs.ids::bigint[] AS dialogs, dialogs.heads::bigint[] AS heads,
    artifacts.ids::bigint[] AS artifacts, artifacts.versions::bigint[] AS versions,
    ARRAY(
        SELECT f.id FROM memories AS f
        WHERE @facts::boolean AND shows_in(f.person_id, f.group_id, f.workspace_id, sqlc.narg(person), sqlc.narg(chat_group), @workspace)
    )::bigint[] AS facts,
    (SELECT coalesce(max(v.id), 0) FROM search_vectors AS v)::bigint AS newest_vector
FROM (
    SELECT array_agg(d.id) AS ids, array_agg(coalesce(d.head_id, 0)) AS heads FROM searched_dialogs AS d
    WHERE @dialogs::boolean AND d.workspace_id = @workspace AND (d.person_id = sqlc.narg(person) OR d.group_id = sqlc.narg(chat_group))
) AS dialogs, (
    SELECT array_agg(a.id) AS ids, array_agg(a.version) AS versions FROM artifacts AS a
    WHERE @artifacts::boolean AND a.workspace_id = @workspace AND a.deleted_at IS NULL
        AND shows_in(a.person_id, a.group_id, a.workspace_id, sqlc.narg(person), sqlc.narg(chat_group), @workspace)
) AS artifacts;

-- name: ListMessagesToSearch :many
-- What has been said in each dialog after the message that is given for it. Only a group's messages name their speaker.
-- The subqueries hide the arrays' lengths. Otherwise PostgreSQL would plan this anew for each short list.
SELECT said.id, said.dialog_id, said.text, said.created_at, said.local_only,
    (CASE WHEN said.role = 'user' AND @in_group::boolean THEN (SELECT name FROM people WHERE people.id = said.person_id) ELSE '' END)::text
        AS speaker
FROM (SELECT unnest((SELECT @dialogs::bigint[])) AS id, unnest((SELECT @after::bigint[])) AS after) AS wanted,
    LATERAL (SELECT * FROM said WHERE said.dialog_id = wanted.id AND said.id > wanted.after OFFSET 0) AS said
WHERE said.text <> '' ORDER BY said.dialog_id, said.id;

-- name: ListFactsToSearch :many
SELECT id, person_id, group_id, workspace_id, text, source, created_at FROM memories
WHERE id IN (SELECT unnest(@ids::bigint[])) ORDER BY id;

-- name: ListArtifactsToSearch :many
SELECT a.id, a.name, a.version, a.outside, v.body, v.created_at
FROM artifacts AS a JOIN artifact_versions AS v ON v.artifact_id = a.id AND v.version = a.version WHERE a.id = ANY(@ids::bigint[]);

-- name: ListFoundMessages :many
-- Those of the messages that the reader may still see. A turn is about a fact if it has kept or forgotten one.
-- Each row is looked up by its key. As a join, this could read all of the reader's dialogs.
-- The subquery around the array lets PostgreSQL keep its plan.
SELECT said.*, searched_dialogs.title, EXISTS (
    SELECT FROM messages AS m, LATERAL (SELECT id FROM messages WHERE messages.turn_id = m.turn_id OFFSET 0) AS same_turn,
        LATERAL (SELECT action FROM calls WHERE calls.message_id = same_turn.id OFFSET 0) AS calls
    WHERE m.id = said.id AND calls.action IN ('remember', 'forget') OFFSET 0
) AS about_fact
FROM (SELECT unnest((SELECT @ids::bigint[])) AS id) AS wanted,
    LATERAL (SELECT * FROM said WHERE said.id = wanted.id OFFSET 0) AS said,
    LATERAL (SELECT * FROM searched_dialogs WHERE searched_dialogs.id = said.dialog_id OFFSET 0) AS searched_dialogs
WHERE searched_dialogs.workspace_id = @workspace
    AND (searched_dialogs.person_id = sqlc.narg(person) OR searched_dialogs.group_id = sqlc.narg(chat_group));

-- name: FirstMessageOfOpenTurn :one
-- It is zero if the dialog has no open turn.
SELECT coalesce(min(m.id), 0)::bigint FROM turns JOIN messages AS m ON m.turn_id = turns.id WHERE turns.dialog_id = $1 AND turns.state = 'open';

-- name: ListNewVectorKeys :many
SELECT key FROM search_vectors WHERE id > @after::bigint AND id <= @until::bigint;

-- name: ListVectors :many
-- With "= ANY", a prepared statement compares each row with every key.
SELECT search_vectors.key, search_vectors.stamp, search_vectors.vectors FROM (SELECT unnest(@keys::text[]) AS name) AS wanted,
    LATERAL (SELECT * FROM search_vectors WHERE search_vectors.key = wanted.name OFFSET 0) AS search_vectors
WHERE search_vectors.model = @model;

-- name: DropVectorsOfOtherModels :exec
DELETE FROM search_vectors WHERE model <> $1;

-- name: ListUnembeddedMessages :many
-- The newest between two ids.
SELECT said.id, said.text FROM said JOIN searched_dialogs AS d ON d.id = said.dialog_id
WHERE said.id > @after::bigint AND said.id < @before::bigint AND said.text <> '' AND (@private::boolean OR NOT said.local_only)
    AND NOT EXISTS (SELECT FROM search_vectors AS v WHERE v.message_id = said.id)
ORDER BY said.id DESC LIMIT @most;

-- name: ListUnembeddedFacts :many
SELECT f.id, f.text FROM memories AS f WHERE NOT EXISTS (SELECT FROM search_vectors AS v WHERE v.memory_id = f.id) ORDER BY f.id DESC LIMIT $1;

-- name: ListUnembeddedArtifacts :many
SELECT a.id FROM artifacts AS a
WHERE a.deleted_at IS NULL AND a.version > 0 AND (@outside::boolean OR NOT a.outside)
    AND NOT EXISTS (SELECT FROM search_vectors AS v WHERE v.artifact_id = a.id);

-- name: AddMessageVectors :exec
-- This and the next two add nothing if the text has changed or gone while it was embedded.
INSERT INTO search_vectors (key, message_id, stamp, model, vectors)
SELECT @key, m.id, '', @model, @vectors FROM messages AS m JOIN dialogs AS d ON d.id = m.dialog_id
WHERE m.id = @id AND m.text = @text AND d.deleted_at IS NULL FOR SHARE
ON CONFLICT DO NOTHING;

-- name: AddFactVectors :exec
INSERT INTO search_vectors (key, memory_id, stamp, model, vectors)
SELECT @key, f.id, '', @model, @vectors FROM memories AS f WHERE f.id = @id FOR SHARE
ON CONFLICT DO NOTHING;

-- name: AddArtifactVectors :exec
INSERT INTO search_vectors (key, artifact_id, stamp, model, vectors)
SELECT @key, a.id, a.version::text, @model, @vectors FROM artifacts AS a
WHERE a.id = @id AND a.version = @version AND a.deleted_at IS NULL FOR SHARE
ON CONFLICT DO NOTHING;

-- name: AddFileVectors :exec
INSERT INTO search_vectors (key, workspace_id, stamp, model, vectors)
SELECT @key, w.id, @stamp, @model, @vectors FROM workspaces AS w WHERE w.id = @id AND w.deleted_at IS NULL FOR SHARE;

-- name: ListWorkspacesToIndex :many
-- Those that have been used since a time.
SELECT w.id, w.folder FROM workspaces AS w
WHERE w.deleted_at IS NULL AND (@every::boolean OR w.id IN (SELECT d.workspace_id FROM dialogs AS d WHERE d.updated_at > @since::timestamptz));

-- name: ListIndexedFiles :many
SELECT true AS embedded, substr(v.key, strpos(v.key, '/') + 1)::text AS path, v.stamp FROM search_vectors AS v WHERE v.workspace_id = @id::bigint
UNION ALL
SELECT false, d.path, d.stamp FROM search_documents AS d WHERE d.workspace_id = @id::bigint;

-- name: DropIndexedFile :exec
WITH converted AS (DELETE FROM search_documents AS d WHERE d.workspace_id = @id AND d.path = @path::text AND d.stamp = @stamp::text)
DELETE FROM search_vectors AS v WHERE v.key = @key AND v.stamp = @stamp::text;

-- name: ListConvertedDocuments :many
SELECT path, stamp, text FROM search_documents
WHERE workspace_id = @id AND (path, stamp) IN (SELECT unnest(@paths::text[]), unnest(@stamps::text[]));

-- name: KeepConvertedDocument :exec
INSERT INTO search_documents (workspace_id, path, stamp, text) VALUES ($1, $2, $3, $4)
ON CONFLICT (workspace_id, path) DO UPDATE SET stamp = excluded.stamp, text = excluded.text;
