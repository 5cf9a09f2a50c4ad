-- name: ListMailVerdicts :many
SELECT * FROM mail_verdicts WHERE key = ANY(@keys::text[]);

-- name: SaveMailVerdict :exec
INSERT INTO mail_verdicts (key, needs_answer, urgent, summary) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: IsMailboxShared :one
-- Whether a member or a group has been given the mailbox.
SELECT EXISTS (
    SELECT FROM permissions LEFT JOIN people ON people.id = permissions.person_id
    WHERE capability = $1 AND allowed AND (permissions.group_id IS NOT NULL OR NOT people.is_owner)
);

-- name: ListTextsWithAddress :many
-- What people and tools have said in a dialog, if it may have the address, which is in lower case.
SELECT said.text::text FROM (
    SELECT concat_ws(' ', m.preface, m.text, m.postscript) AS text FROM messages AS m WHERE m.dialog_id = @dialog_id AND m.role = 'user'
    UNION ALL SELECT c.result FROM calls AS c WHERE c.dialog_id = @dialog_id AND c.state = 'done'
) AS said WHERE strpos(lower(said.text), @address::text) > 0 LIMIT 50;

-- name: IsChoiceOpen :one
-- Whether a call has failed with the choice among others, and the user has said nothing since.
SELECT EXISTS (
    SELECT FROM calls AS c WHERE c.dialog_id = @dialog_id AND c.state = 'failed' AND strpos(c.result, @choice::text) > 0
        AND c.message_id > (SELECT max(m.id) FROM messages AS m WHERE m.dialog_id = @dialog_id AND m.role = 'user')
);
