-- name: CreateArtifact :one
INSERT INTO artifacts (workspace_id, person_id, group_id, name) VALUES ($1, $2, $3, $4) RETURNING id;

-- name: AddArtifactVersion :one
-- No row means that the latest version is no longer the one that this follows.
WITH next AS (
    UPDATE artifacts SET version = artifacts.version + 1, outside = artifacts.outside OR @outside::boolean
    WHERE artifacts.id = @id AND artifacts.version = @follows RETURNING artifacts.id, artifacts.version
)
INSERT INTO artifact_versions (artifact_id, version, body) SELECT next.id, next.version, @body FROM next
RETURNING artifact_versions.version;

-- name: GetArtifact :one
-- One version of an artifact that a dialog may see; zero is the latest.
SELECT sqlc.embed(a), v.version, v.body
FROM artifacts AS a JOIN artifact_versions AS v ON v.artifact_id = a.id AND v.version = coalesce(nullif(@version::integer, 0), a.version)
WHERE a.id = @id AND a.deleted_at IS NULL
    AND shows_in(a.person_id, a.group_id, a.workspace_id, sqlc.narg(person), sqlc.narg(chat_group), @workspace);

-- name: ListArtifacts :many
-- The newest that a dialog may see, from an id down.
SELECT sqlc.embed(a), v.created_at AS changed_at
FROM artifacts AS a JOIN artifact_versions AS v ON v.artifact_id = a.id AND v.version = a.version
WHERE a.id <= @from_id AND a.deleted_at IS NULL
    AND shows_in(a.person_id, a.group_id, a.workspace_id, sqlc.narg(person), sqlc.narg(chat_group), @workspace)
ORDER BY a.id DESC LIMIT @most;

-- name: ListArtifactVersions :many
SELECT version, octet_length(body)::integer AS bytes, created_at FROM artifact_versions
WHERE artifact_id = $1 AND version <= $2 ORDER BY version DESC LIMIT $3;

-- name: MarkArtifactDeleted :exec
UPDATE artifacts SET deleted_at = CASE WHEN @deleted::boolean THEN now() END WHERE id = @id;

-- name: EraseDeletedArtifacts :exec
-- They were kept for as long as Undo is.
DELETE FROM artifacts WHERE deleted_at < now() - interval '30 days';
