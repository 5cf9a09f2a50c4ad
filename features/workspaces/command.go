package workspaces

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// verb is one thing that /workspace does to the workspace that the chat is in.
type verb struct {
	name, label string
	// question asks for the rest of the command, if it needs one.
	question string
}

var verbs = []verb{
	{"new", "New", "What shall the new workspace be called?"},
	{"nest", "New inside this", "What shall the new workspace be called?"},
	{"rename", "Rename", "What is its new name?"},
	{"icon", "Icon", "Send an emoji, or - for none."},
	{"page", "Home page", "Send the home page as Markdown, or - for none."},
	{"var", "Variable", "Send a name and its value. A name alone removes it."},
	{"assistant", "Default assistant", "Which assistant shall new dialogs start with?"},
	{"share", "Share", "With whom? Give their number."},
	{"unshare", "Stop sharing", "With whom? Give their number."},
	{"bind", "Bind this group", "What is the name of your workspace? Everyone here will see it."},
	{"unbind", "Unbind", ""},
	{"adopt", "Adopt a folder", "What is the folder's full path?"},
	{"delete", "Delete", ""},
}

func (v verb) do(req command.Request, rest string) (command.Response, error) {
	// "-" stands for nothing, since an empty message cannot be sent.
	clearable := &rest
	if rest == "-" {
		clearable = new("")
	}
	switch v.name {
	case "new":
		return command.Do("create_workspace", createInput{Name: rest})
	case "nest":
		return command.Do("create_workspace", createInput{rest, fmt.Sprint("#", req.Workspace.ID)})
	case "rename":
		return command.Do("rename_workspace", renameInput{Name: rest})
	case "icon":
		return command.Do("rename_workspace", renameInput{Icon: clearable})
	case "page":
		return command.Do("configure_workspace", configureInput{HomePage: clearable})
	case "var":
		name, value := command.FirstWord(rest)
		return command.Do("configure_workspace", configureInput{Variables: db.Variables{name: strings.TrimPrefix(value, "= ")}})
	case "assistant":
		return command.Do("configure_workspace", configureInput{Assistant: rest})
	case "bind":
		return command.Do("bind_group", bindInput{rest})
	case "unbind":
		return command.Do("unbind_group", reference{rest})
	case "adopt":
		return command.Do("adopt_folder", adoptInput{rest})
	case "delete":
		return command.Do("delete_workspace", reference{rest})
	}
	if person := command.Number(rest); person > 0 {
		return command.Do(v.name+"_workspace", shareInput{Person: person})
	}
	return command.Note(req.Say.Sprintf("Give the person's number, which the owner's /people shows."), nil)
}

func verbButtons(req command.Request, names ...string) (buttons []channels.Button) {
	for _, v := range verbs {
		if slices.Contains(names, v.name) {
			buttons = append(buttons, command.Button(req.Say.Sprintf(v.label), "/workspace "+v.name, v.name))
		}
	}
	return buttons
}

func (s service) command(ctx context.Context, req command.Request) (command.Response, error) {
	word, rest := command.FirstWord(req.Args)
	i := slices.IndexFunc(verbs, func(v verb) bool { return strings.EqualFold(v.name, word) })
	switch {
	case word == "":
		return overview(ctx, req)
	case strings.EqualFold(req.Args, "settings"):
		return details(ctx, req)
	case i >= 0 && (rest != "" || verbs[i].question == ""):
		return verbs[i].do(req, rest)
	case i >= 0:
		buttons, err := peopleButtons(ctx, req, verbs[i].name)
		return command.Response{
			Reply: channels.Reply{Markdown: req.Say.Sprintf(verbs[i].question), Buttons: buttons}, Await: "/workspace " + verbs[i].name,
		}, err
	}
	e, err := find(ctx, req.Env, req.Args)
	if err != nil {
		return req.Refuse(err)
	}
	if err := s.enter(ctx, req.Env, e.ID); err != nil {
		return command.Response{}, err
	}
	now, err := s.Core.EnvIn(ctx, req.DB, req.Chat.ID, req.Person.ID)
	if err != nil {
		return command.Response{}, err
	}
	shown := req.Say.Sprintf("This chat is now in %s.", e.bold())
	if now.Dialog.Title != "" {
		shown += " " + req.Say.Sprintf("It goes on with the dialog “%s”.", markup.Escape(text.Line(now.Dialog.Title, 100)))
	}
	return command.Markdown(strings.TrimSpace(shown + "\n\n" + e.HomePage))
}

// peopleButtons offers whom to share with or to stop sharing with.
func peopleButtons(ctx context.Context, req command.Request, verb string) (buttons []channels.Button, err error) {
	if !req.Chat.Private() || !holds(req.Env, req.Workspace) {
		return nil, nil
	}
	var offered []db.Person
	switch verb {
	case "unshare":
		offered, err = req.DB.ListWorkspaceShares(ctx, req.Workspace.ID)
	case "share":
		var rows []db.ListIdentitiesRow
		rows, err = req.DB.ListIdentities(ctx)
		for _, row := range rows {
			if row.Identity.State == db.IdentityStateActive && row.Person.IsOwner != req.Person.IsOwner {
				offered = append(offered, row.Person)
			}
		}
	}
	for _, person := range slices.Compact(offered) {
		number := fmt.Sprint(person.ID)
		buttons = append(buttons, command.Button(nameFor(req.Env, person), "/workspace "+verb+" "+number, number))
	}
	return buttons, err
}

func overview(ctx context.Context, req command.Request) (command.Response, error) {
	all, err := reachable(ctx, req.Env)
	if err != nil {
		return command.Response{}, err
	}
	lines := []string{req.Say.Sprintf("**Workspaces**")}
	var buttons []channels.Button
	walk(all, func(e entry, depth int) {
		line := markup.Escape(e.title())
		if e.ID == req.Workspace.ID {
			line = e.bold() + " · " + req.Say.Sprintf("you are here")
		} else if len(buttons) < command.MaxButtons-2 {
			buttons = append(buttons, command.Button(text.Line(e.title(), 60), "/workspace "+e.number(), strings.ToLower(e.label)))
		}
		lines = append(lines, strings.Repeat("  ", depth)+"- "+line)
	})
	settings := command.Button(req.Say.Sprintf("Settings"), "/workspace settings", "settings")
	return command.Markdown(strings.Join(lines, "\n"), append(append(buttons, verbButtons(req, "new")...), settings)...)
}

// details shows the workspace that the chat is in, and what may be done to it there.
func details(ctx context.Context, req command.Request) (command.Response, error) {
	w := req.Workspace
	shown := markup.Block("", settingsOf(w).String())
	if !holds(req.Env, w) && req.Chat.Private() {
		return command.Markdown(shown + "\n\n" + req.Say.Sprintf("Only the person who shared it can change these."))
	} else if !holds(req.Env, w) {
		return command.Markdown(shown, verbButtons(req, "unbind")...)
	}
	shares, err := req.DB.ListWorkspaceShares(ctx, w.ID)
	if err != nil {
		return command.Response{}, err
	}
	groups, err := req.DB.ListBoundGroups(ctx, w.ID)
	for _, person := range shares {
		shown += "\n\n" + req.Say.Sprintf("Shared with %s.", markup.Escape(nameFor(req.Env, person)))
	}
	if len(groups) > 0 {
		shown += "\n\n" + req.Say.Sprintf("Groups bound to it: %d.", len(groups))
	}
	offered := []string{"nest", "rename", "icon", "page", "var", "assistant"}
	for name, applies := range map[string]bool{
		"share": req.Chat.Private(), "unshare": len(shares) > 0, "bind": !req.Chat.Private(), "unbind": len(groups) > 0,
		"adopt": req.Chat.Private() && req.Person.IsOwner, "delete": !isFirst(req.Env, w),
	} {
		if applies {
			offered = append(offered, name)
		}
	}
	return command.Response{Reply: channels.Reply{Markdown: shown, Buttons: verbButtons(req, offered...)}}, err
}
