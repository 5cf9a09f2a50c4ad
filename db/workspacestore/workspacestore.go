// Package workspacestore holds the work on workspaces' rows that several parts of Bridge share.
package workspacestore

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"bridge/db"
	"bridge/internal/message"
	"bridge/internal/text"
)

// OfGroup returns a group's own workspace, which it creates if need be.
func OfGroup(ctx context.Context, q *db.Queries, group int64) (int64, error) {
	return q.EnsureWorkspace(ctx, db.EnsureWorkspaceParams{Folder: fmt.Sprint("group-", group), Name: "group", GroupID: &group})
}

// OfPerson returns a person's first workspace, which it creates if need be.
func OfPerson(ctx context.Context, q *db.Queries, person db.Person) (int64, error) {
	folder := "main"
	if !person.IsOwner {
		folder = fmt.Sprint("member-", person.ID)
	}
	return q.EnsureWorkspace(ctx, db.EnsureWorkspaceParams{Folder: folder, Name: "main", PersonID: &person.ID})
}

// first returns the first workspace of a person or else a group, and their language.
func first(ctx context.Context, tx *db.Tx, person, group *int64) (id int64, language string, err error) {
	if group != nil {
		id, err = OfGroup(ctx, tx.Queries, *group)
		return id, "", err
	}
	holder, err := tx.GetPerson(ctx, *person)
	if err != nil {
		return 0, "", err
	}
	id, err = OfPerson(ctx, tx.Queries, holder)
	return id, holder.Language, err
}

// Erase deletes a workspace's rows. What other people have in it moves to their own first
// workspaces, and so do everyone's reminders. Its files stay, and so do their marks of outside text.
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
	if err := tx.DropOwnFileMarks(ctx, id); err != nil {
		return err
	}
	return tx.EraseWorkspace(ctx, id)
}

// Node is a workspace with those that are listed under it.
type Node struct {
	db.Workspace
	// From names whoever has shared it.
	From    string
	Current bool
	Below   []Node
}

// Tree returns the workspaces that a person can reach, with the current one marked.
func Tree(ctx context.Context, q *db.Queries, say *text.Printer, person, current int64) ([]Node, error) {
	rows, err := q.ListWorkspaces(ctx, &person, nil)
	children := map[int64][]db.ListWorkspacesRow{}
	for _, row := range rows {
		parent := *cmp.Or(row.Workspace.ParentID, new(int64))
		if !slices.ContainsFunc(rows, func(other db.ListWorkspacesRow) bool { return other.Workspace.ID == parent }) {
			parent = 0
		}
		children[parent] = append(children[parent], row)
	}
	var below func(parent int64) []Node
	below = func(parent int64) (nodes []Node) {
		for _, row := range children[parent] {
			node := Node{Workspace: row.Workspace, Current: row.Workspace.ID == current, Below: below(row.Workspace.ID)}
			if node.PersonID == nil || *node.PersonID != person {
				node.From = cmp.Or(row.Holder, say.Sprintf("the owner"))
			}
			nodes = append(nodes, node)
		}
		return nodes
	}
	return below(0), err
}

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
