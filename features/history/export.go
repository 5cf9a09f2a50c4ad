package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/internal/text"
)

var errEmpty = text.Errorf("nothing has been said in this dialog yet")

// export sends the current branch to the chat. Its result quotes nothing, so no model reads it.
func (h history) export(ctx context.Context, env action.Env, in reference) (action.Outcome, error) {
	d, err := find(ctx, env, in)
	if err != nil {
		return action.Outcome{}, err
	} else if d.HeadID == nil {
		return action.Outcome{}, errEmpty
	}
	branch, err := env.DB.ListBranch(ctx, *d.HeadID)
	var page strings.Builder
	fmt.Fprintf(&page, "# %s\n", markup.Escape(dialogstore.Title(env.Say, d.Title)))
	for _, m := range branch {
		speaker := env.Say.Sprintf("Assistant")
		if m.Role == db.RoleUser {
			speaker = cmp.Or(m.Name, env.Say.Sprintf("User"))
		}
		fmt.Fprintf(&page, "\n## %s · %s\n\n%s\n", markup.Escape(speaker), m.CreatedAt.In(env.Zone).Format(isoMinute), m.Text)
	}
	file := channels.File{
		Name: fmt.Sprintf("dialog-%d.md", d.ID), MIME: "text/markdown; charset=utf-8", Data: []byte(h.Redactor.Text(page.String())),
	}
	return action.Outcome{Text: env.Say.Sprintf("Sent as %s.", file.Name), Files: []channels.File{file}}, err
}

func (h history) exportCommand(ctx context.Context, req command.Request) (command.Response, error) {
	outcome, err := h.export(ctx, req.Env, reference{})
	if errors.Is(err, errEmpty) || errors.Is(err, dialogstore.ErrMissing) {
		return req.Refuse(err)
	}
	return command.Response{Reply: channels.Reply{Files: outcome.Files}}, err
}
