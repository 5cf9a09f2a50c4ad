package workspacestore

import (
	"cmp"
	"context"

	"bridge/db"
	"bridge/internal/message"
	"bridge/internal/text"
)

// Core is what Evict needs of the agent.
type Core interface {
	StopJob(ctx context.Context, tx *db.Tx, job db.Job) error
	MoveChat(ctx context.Context, tx *db.Tx, chat, dialog int64) error
}

// Outbox sends a reply once the transaction has committed.
type Outbox interface {
	Post(ctx context.Context, tx *db.Tx, chat int64, reply message.Reply) error
}

// Evict stops the jobs that have lost their workspace, and gives a new dialog to each chat whose
// dialog has been deleted or is out of its reach. askedIn is the chat that has caused this.
func Evict(ctx context.Context, tx *db.Tx, core Core, outbox Outbox, askedIn int64) error {
	chats, err := tx.ListStrandedChats(ctx)
	if err != nil {
		return err
	}
	jobs, err := tx.ListStrandedJobs(ctx)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := core.StopJob(ctx, tx, job); err != nil {
			return err
		}
	}
	// Each mail thread is a chat, so only the latest chat of a person or group gets the notice.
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
		if err != nil {
			return err
		}
		if err := core.MoveChat(ctx, tx, chat.ID, dialog); err != nil {
			return err
		}
		who := reader{*cmp.Or(chat.PersonID, new(int64)), *cmp.Or(chat.GroupID, new(int64))}
		if row.Reaches || !row.Carried || told[who] {
			continue
		}
		told[who] = true
		notice := text.For(language).Sprintf("The workspace that this chat was in is no longer open to it. It is back in its first one.")
		reply := message.Reply{Markdown: notice, Anchor: chat.Anchor, Interim: chat.ID == askedIn}
		if err := outbox.Post(ctx, tx, chat.ID, reply); err != nil {
			return err
		}
	}
	return nil
}
