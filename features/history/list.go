package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/internal/text"
)

type pageInput struct {
	Page uint16 `json:"page,omitempty"`
}

func list(ctx context.Context, env action.Env, in pageInput) (outcome action.Outcome, err error) {
	rows, more, err := dialogstore.Page(ctx, env.DB, env.Dialog, in.Page)
	if err != nil {
		return outcome, err
	}
	var ids []int64
	for _, row := range rows {
		ids = append(ids, row.Dialog.ID)
		outcome.Text += fmt.Sprintf("%d %q %s\n", row.Dialog.ID, row.Dialog.Title, row.Dialog.UpdatedAt.In(env.Zone).Format(isoMinute))
	}
	if more {
		outcome.Text += "The next page has more."
	}
	outcome.Text = cmp.Or(outcome.Text, "There are none.")
	outcome.From, err = markOfTitles(ctx, env, ids...)
	return outcome, err
}

func markOfTitles(ctx context.Context, env action.Env, dialogs ...int64) (trust.Mark, error) {
	marks, err := env.DB.GetTitleMarks(ctx, dialogs, env.Person.ID)
	return trust.Of(marks.Outside, marks.LocalOnly), err
}

// previewOf is the preview of an action on a dialog, which names it by its title.
func previewOf(ctx context.Context, env action.Env, in reference, shown db.Preview) (action.Preview, error) {
	d, err := find(ctx, env, in)
	if err != nil {
		return action.Preview{}, err
	}
	shown.Target = dialogstore.Title(env.Say, d.Title)
	from, err := markOfTitles(ctx, env, d.ID)
	return action.Preview{Preview: shown, From: from}, err
}

func (h history) dialogsCommand(ctx context.Context, req command.Request) (command.Response, error) {
	word, rest := command.FirstWord(req.Args)
	switch strings.ToLower(word) {
	case "":
		return listing(ctx, req, 1)
	case "page":
		number, _ := strconv.ParseUint(rest, 10, 15)
		return listing(ctx, req, max(uint16(number), 1))
	case "delete":
		picked, err := dialogstore.Pick(ctx, req.DB, req.Dialog, rest)
		if err != nil {
			return command.Response{}, err
		}
		return command.Do("delete_dialog", picked)
	case "rename":
		if rest == "" {
			return command.Await(req.Say.Sprintf("What is this dialog's new title?"), "/dialogs rename")
		}
		return command.Do("rename_dialog", renameInput{Title: rest})
	}
	picked, err := dialogstore.Pick(ctx, req.DB, req.Dialog, req.Args)
	if err != nil {
		return command.Response{}, err
	}
	outcome, err := h.open(ctx, req.Env, picked)
	if errors.Is(err, dialogstore.ErrMissing) {
		return listing(ctx, req, 1)
	}
	return command.Note(outcome.Text, err)
}

// opener is the button that opens the nth dialog of a list.
func opener(n int, dialog int64, title string) channels.Button {
	return command.Button(fmt.Sprintf("%d. %s", n, text.Line(title, 24)), fmt.Sprint("/dialogs #", dialog), strconv.Itoa(n))
}

func listing(ctx context.Context, req command.Request, number uint16) (command.Response, error) {
	rows, more, err := dialogstore.Page(ctx, req.DB, req.Dialog, number)
	if err != nil {
		return command.Response{}, err
	} else if len(rows) == 0 {
		return command.Markdown(req.Say.Sprintf("There are no dialogs yet."))
	}
	lines := []string{req.Say.Sprintf("Which dialog shall we continue here?") + "\n"}
	var buttons []channels.Button
	for i, row := range rows {
		n, title := int(number-1)*dialogstore.PageSize+i+1, dialogstore.Title(req.Say, row.Dialog.Title)
		line := fmt.Sprintf("%d. %s · %s", n, markup.Escape(title), when(req.Env, row.Dialog.UpdatedAt))
		if row.Dialog.ID == req.Dialog.ID {
			line += " · " + req.Say.Sprintf("this one")
		}
		lines = append(lines, line)
		buttons = append(buttons, opener(n, row.Dialog.ID, title))
	}
	if more {
		buttons = append(buttons, command.Button(req.Say.Sprintf("Older"), fmt.Sprint("/dialogs page ", number+1), "older"))
	}
	if req.Dialog.HeadID != nil {
		buttons = append(buttons,
			command.Button(req.Say.Sprintf("Sibling"), "/new sibling", "sibling"),
			command.Button(req.Say.Sprintf("Rename this"), "/dialogs rename", "rename"),
			command.Button(req.Say.Sprintf("Delete this"), fmt.Sprint("/dialogs delete #", req.Dialog.ID), "delete"))
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}
