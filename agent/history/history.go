// Package history lets people start dialogs and go back to them.
package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

type history struct{ feature.Services }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	h := history{services}
	return feature.Feature{Commands: []command.Command{
		{Name: "new", Summary: "Start a new dialog", Menu: true, Run: h.newCommand},
		{Name: "dialogs", Summary: "Continue an earlier dialog, from any channel", Menu: true, Run: h.dialogsCommand},
	}}
}

func (h history) newCommand(ctx context.Context, req command.Request) (command.Response, error) {
	id, err := req.DB.CreateDialog(ctx, db.CreateDialogParams{WorkspaceID: req.Workspace.ID, PersonID: req.Chat.PersonID, GroupID: req.Chat.GroupID})
	if err != nil {
		return command.Response{}, err
	}
	return command.Note(req.Say.Sprintf("This is a new dialog. /dialogs has the earlier ones."), h.Core.Enter(ctx, req.Env, id))
}

func (h history) dialogsCommand(ctx context.Context, req command.Request) (command.Response, error) {
	dialogs, err := req.DB.ListDialogs(ctx, req.Workspace.ID, req.Chat.PersonID, req.Chat.GroupID)
	if err != nil {
		return command.Response{}, err
	} else if len(dialogs) == 0 {
		return command.Markdown(req.Say.Sprintf("There are no dialogs yet."))
	}
	title := func(d db.Dialog) string { return cmp.Or(d.Title, req.Say.Sprintf("Untitled")) }
	if i := slices.IndexFunc(dialogs, func(d db.Dialog) bool { return strconv.FormatInt(d.ID, 10) == req.Args }); i >= 0 {
		return command.Note(req.Say.Sprintf("Continuing: %s", title(dialogs[i])), h.Core.Enter(ctx, req.Env, dialogs[i].ID))
	}
	lines := []string{req.Say.Sprintf("Which dialog shall we continue here?") + "\n"}
	var buttons []channels.Button
	for i, d := range dialogs {
		lines = append(lines, fmt.Sprintf("%d. %s · %s", i+1, markup.Escape(title(d)), d.UpdatedAt.In(req.Zone).Format("2 Jan 15:04")))
		buttons = append(buttons, channels.Button{
			Label: fmt.Sprintf("%d. %s", i+1, text.Line(title(d), 24)), Command: fmt.Sprint("/dialogs ", d.ID), Words: []string{strconv.Itoa(i + 1)},
		})
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}
