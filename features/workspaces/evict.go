package workspaces

import (
	"cmp"
	"context"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// Evict gives a new dialog to each chat whose own has been deleted or is out of its reach, and
// stops the jobs that have lost their workspace. It works in env's transaction.
func Evict(ctx context.Context, s feature.Services, env action.Env) error {
	tx := env.Tx
	chats, chatsErr := tx.ListStrandedChats(ctx)
	jobs, err := tx.ListStrandedJobs(ctx)
	for _, job := range jobs {
		err = cmp.Or(err, s.Core.StopJob(ctx, tx, job))
	}
	if err := cmp.Or(chatsErr, err); err != nil {
		return err
	}
	// Each mail thread is a chat, so only a reader's latest is told.
	type reader struct{ person, group int64 }
	told := map[reader]bool{}
	for _, row := range chats {
		chat, language := row.Chat, ""
		if !row.Reaches {
			if row.WorkspaceID, language, err = first(ctx, tx, chat.PersonID, chat.GroupID); err != nil {
				return err
			}
		}
		dialog, err := tx.CreateDialog(ctx, db.CreateDialogParams{WorkspaceID: row.WorkspaceID, PersonID: chat.PersonID, GroupID: chat.GroupID})
		if err := cmp.Or(err, s.Core.MoveChat(ctx, tx, chat.ID, dialog)); err != nil {
			return err
		}
		who := reader{*cmp.Or(chat.PersonID, new(int64)), *cmp.Or(chat.GroupID, new(int64))}
		if row.Reaches || !row.Carried || told[who] {
			continue
		}
		told[who] = true
		notice := text.For(language).Sprintf("The workspace that this chat was in is no longer open to it. It is back in its first one.")
		if err := s.Outbox.Post(ctx, tx, chat.ID, channels.Reply{Markdown: notice, Anchor: chat.Anchor, Interim: chat.ID == env.Chat.ID}); err != nil {
			return err
		}
	}
	return nil
}

// first returns the first workspace of a person or else a group, and their language.
func first(ctx context.Context, tx *db.Tx, person, group *int64) (id int64, language string, err error) {
	if group != nil {
		id, err = people.GroupWorkspace(ctx, tx.Queries, *group)
		return id, "", err
	}
	holder, err := tx.GetPerson(ctx, *person)
	if err != nil {
		return 0, "", err
	}
	id, err = people.HomeWorkspace(ctx, tx.Queries, holder)
	return id, holder.Language, err
}

// Erase deletes a workspace's rows. What others have in it is not its holder's to erase, and moves
// to their own first workspaces. So do everyone's reminders.
func Erase(ctx context.Context, tx *db.Tx, id int64) error {
	users, err := tx.ListWorkspaceUsers(ctx, id)
	if err != nil {
		return err
	}
	for _, user := range users {
		home, _, err := first(ctx, tx, user.PersonID, user.GroupID)
		if err != nil {
			return err
		}
		move := db.MoveOutParams{Workspace: id, Home: home, Person: user.PersonID, ChatGroup: user.GroupID}
		if err := tx.MoveOut(ctx, move); err != nil {
			return err
		}
	}
	return tx.EraseWorkspace(ctx, id)
}
