package api

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bridge/agent/dialog"
	"bridge/db"
)

// Page asks for part of a list, from its newest end.
type Page struct {
	Limit  int32 `query:"limit" minimum:"1" maximum:"500" default:"50"`
	Cursor int64 `query:"cursor" minimum:"0" doc:"The next of the page before."`
}

// Dialog is one of the owner's private dialogs.
type Dialog struct {
	ID        int64     `json:"id"`
	Title     string    `json:"title"`
	Assistant string    `json:"assistant"`
	UpdatedAt time.Time `json:"updated_at"`
	Workspace string    `json:"workspace"`
}

// DialogList is a page of dialogs, newest first.
type DialogList struct {
	Dialogs []Dialog `json:"dialogs" nullable:"false"`
	Next    int64    `json:"next,omitempty"`
}

// Message is an entry of a dialog's history.
type Message struct {
	ID        int64     `json:"id"`
	Role      db.Role   `json:"role" enum:"user,assistant,result,note"`
	Text      string    `json:"text"`
	Calls     []Call    `json:"calls,omitempty"`
	Outside   bool      `json:"outside,omitempty" doc:"It holds text that someone else wrote."`
	CreatedAt time.Time `json:"created_at"`
}

// Call is an action that the model has proposed.
type Call struct {
	Action string `json:"action"`
	Input  string `json:"input"`
}

// MessageList is a page of a dialog's current branch, oldest first. Next leads to earlier ones.
type MessageList struct {
	Messages []Message `json:"messages" nullable:"false"`
	Next     *int64    `json:"next,omitempty"`
}

func (a *api) listDialogs(ctx context.Context, in *Page) (*answer[DialogList], error) {
	owner, err := a.DB.GetOwner(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := a.DB.PageDialogs(ctx, owner.ID, cmp.Or(in.Cursor, math.MaxInt64), in.Limit)
	list := DialogList{Dialogs: []Dialog{}}
	for _, row := range rows {
		list.Dialogs = append(list.Dialogs, Dialog(row))
	}
	if len(rows) == int(in.Limit) {
		list.Next = rows[len(rows)-1].ID
	}
	return &answer[DialogList]{list}, err
}

type dialogInput struct {
	ID int64 `path:"id"`
	Page
}

func (a *api) readDialog(ctx context.Context, in *dialogInput) (*answer[MessageList], error) {
	env, err := a.env(ctx)
	if err == nil && in.ID > 0 {
		env, err = a.Core.Env(ctx, a.DB.Queries, in.ID, env.Chat.ID, env.Person.ID)
	}
	switch d := env.Dialog; {
	case err != nil && !db.Missing(err):
		return nil, err
	case err != nil || d.ID != in.ID || d.PersonID == nil || *d.PersonID != env.Person.ID || !env.Policy.LetIn:
		return nil, huma.Error404NotFound("the owner has no such dialog")
	}
	rows, err := a.DB.PageMessages(ctx, cmp.Or(in.Cursor, *cmp.Or(env.Dialog.HeadID, new(int64))), in.ID, in.Limit)
	list := MessageList{Messages: []Message{}}
	for _, row := range rows {
		m := Message{ID: row.ID, Role: row.Role, Text: row.Text, Outside: row.Outside, CreatedAt: row.CreatedAt}
		calls, err := dialog.Calls(row.Calls)
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			m.Calls = append(m.Calls, Call{call.Name, call.Input})
		}
		list.Messages = append(list.Messages, m)
		list.Next = rows[0].ParentID
	}
	return &answer[MessageList]{list}, err
}
