-- name: CreateJob :one
INSERT INTO jobs (dialog_id, parent_id, chat_id, person_id, title, ref, outside) VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING *;

-- name: EndJob :one
-- No row means that it had ended already.
UPDATE jobs SET state = $2 WHERE id = $1 AND state = 'running' RETURNING *;

-- name: ListJobs :many
-- The running jobs of a person or a group in a workspace, and the latest others.
SELECT jobs.* FROM jobs JOIN dialogs ON dialogs.id = jobs.dialog_id
WHERE dialogs.workspace_id = @workspace_id AND (dialogs.person_id = sqlc.narg(person_id) OR dialogs.group_id = sqlc.narg(group_id))
ORDER BY jobs.state <> 'running', jobs.id DESC LIMIT 20;

-- name: CountRunningJobs :one
SELECT count(*) FROM jobs WHERE person_id = $1 AND state = 'running';

-- name: AddNote :exec
INSERT INTO notes (dialog_id, text, outside) VALUES ($1, $2, $3);

-- name: ReplaceNote :exec
-- AddNote, in place of a note with the same subject that has not been told yet.
WITH earlier AS (DELETE FROM notes WHERE notes.dialog_id = $1 AND notes.subject = $2)
INSERT INTO notes (dialog_id, subject, text, outside) VALUES ($1, $2, $3, $4);

-- name: AddReport :exec
-- AddNote, for a job's report, which may tell of all that the job has read.
INSERT INTO notes (dialog_id, text, outside, local_only)
VALUES (@dialog_id, @text, @outside, EXISTS (SELECT FROM messages WHERE messages.dialog_id = @job_dialog_id AND local_only));

-- name: ListNotes :many
SELECT * FROM notes WHERE dialog_id = $1 ORDER BY id;

-- name: DeleteNote :exec
DELETE FROM notes WHERE id = $1;
