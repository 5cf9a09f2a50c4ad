-- name: SetDialogAssistant :exec
UPDATE dialogs SET assistant = $2 WHERE id = $1;

-- name: RenameAssistant :exec
WITH defaults AS (UPDATE workspaces SET assistant = @new_id WHERE workspaces.id = @workspace AND workspaces.assistant = @old_id)
UPDATE dialogs SET assistant = @new_id WHERE dialogs.workspace_id = @workspace AND dialogs.assistant = @old_id;
