// Package workspacestore holds the work on workspaces' rows that several parts of Bridge share.
package workspacestore

import (
	"context"
	"fmt"

	"bridge/db"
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
// workspaces, and so do everyone's reminders.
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
