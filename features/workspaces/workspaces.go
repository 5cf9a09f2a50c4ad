// Package workspaces lets people create, change, share and move between workspaces.
package workspaces

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "workspaces", Summary: "list, switch, create, set up, share", Foreground: true, From: trust.Own}

type service struct{ feature.Services }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	s := service{services}
	return feature.Feature{
		Actions: []*action.Action{
			action.New(action.Spec[struct{}]{
				ID: "list_workspaces", Title: "List workspaces", Description: "List the workspaces.", Capability: capability, Apply: list,
			}),
			s.switching(), s.creating(), s.renaming(), s.configuring(),
			s.sharing(), s.unsharing(), s.binding(), s.unbinding(), s.deleting(), s.adopting(),
		},
		Commands: []command.Command{
			{
				Name: "workspace", Args: "[NAME]", Summary: "Switch, create and share workspaces", Menu: true, Capability: capability, Run: s.command,
				Answers: command.Answers{
					"new": phrases.IsName, "nest": phrases.IsName, "rename": phrases.IsName, "bind": phrases.IsName, "adopt": phrases.IsName,
					"icon": phrases.IsOneWord, "assistant": phrases.IsOneWord, "share": phrases.IsOneWord, "unshare": phrases.IsOneWord,
				},
			},
		},
		Pages: pages, Tidy: s.eraseDeleted,
	}
}

// entry is a workspace as one person or group sees it.
type entry struct {
	db.Workspace
	// label is its name, with what tells it from the others.
	label string
	own   bool
}

func (e entry) title() string { return strings.TrimSpace(e.Icon + " " + e.label) }

func (e entry) bold() string { return "**" + markup.Escape(e.title()) + "**" }

func (e entry) number() string { return fmt.Sprint("#", e.ID) }

func same(a, b *int64) bool { return a != nil && b != nil && *a == *b }

// holds reports whether a workspace belongs to the person or group whose dialog env is in.
func holds(env action.Env, w db.Workspace) bool {
	return same(w.PersonID, env.Dialog.PersonID) || same(w.GroupID, env.Dialog.GroupID)
}

// isFirst reports whether a workspace is the one that its holder's new chats start in.
func isFirst(env action.Env, w db.Workspace) bool {
	if w.GroupID != nil {
		return w.Folder == fmt.Sprint("group-", *w.GroupID)
	}
	return holds(env, w) && (w.Folder == "main" || w.Folder == fmt.Sprint("member-", *w.PersonID))
}

func reachable(ctx context.Context, env action.Env) ([]entry, error) {
	rows, err := env.DB.ListWorkspaces(ctx, env.Dialog.PersonID, env.Dialog.GroupID)
	all, uses := make([]entry, len(rows)), map[string]int{}
	for i, row := range rows {
		e := entry{row.Workspace, row.Workspace.Name, holds(env, row.Workspace)}
		if !e.own && row.Holder == "" {
			e.label = env.Say.Sprintf("%s (from the owner)", e.Name)
		} else if !e.own {
			e.label = env.Say.Sprintf("%s (from %s)", e.Name, row.Holder)
		}
		all[i] = e
		uses[strings.ToLower(e.label)]++
	}
	for i, e := range all {
		if uses[strings.ToLower(e.label)] > 1 && !isFirst(env, e.Workspace) {
			all[i].label += " " + e.number()
		}
	}
	return all, err
}

// reference is the input that names a workspace.
type reference struct {
	Workspace string `json:"workspace,omitempty" jsonschema:"name or #number; default: this one"`
}

func find(ctx context.Context, env action.Env, name string) (entry, error) {
	all, err := reachable(ctx, env)
	if err != nil {
		return entry{}, err
	}
	name = cmp.Or(strings.TrimSpace(name), fmt.Sprint("#", env.Workspace.ID))
	if i := slices.IndexFunc(all, func(e entry) bool { return e.number() == name || strings.EqualFold(e.label, name) }); i >= 0 {
		return all[i], nil
	}
	all = slices.DeleteFunc(all, func(e entry) bool { return !strings.EqualFold(e.Name, name) })
	switch len(all) {
	case 0:
		return entry{}, text.Errorf("there is no workspace %q here; /workspace lists them", name)
	case 1:
		return all[0], nil
	}
	return entry{}, text.Errorf("several workspaces are named %q; give the number that /workspace shows", name)
}

func findOwn(ctx context.Context, env action.Env, name string) (entry, error) {
	e, err := find(ctx, env, name)
	if err == nil && !e.own {
		return entry{}, text.Errorf("only the person or group whose workspace it is can change it, in their own chat")
	}
	return e, err
}

// walk visits each workspace after its parent, if that is among them.
func walk(all []entry, visit func(e entry, depth int)) {
	var below func(e entry, depth int)
	below = func(e entry, depth int) {
		visit(e, depth)
		for _, child := range all {
			if same(child.ParentID, &e.ID) {
				below(child, depth+1)
			}
		}
	}
	for _, e := range all {
		if !slices.ContainsFunc(all, func(parent entry) bool { return same(e.ParentID, &parent.ID) }) {
			below(e, 0)
		}
	}
}

func list(ctx context.Context, env action.Env, _ struct{}) (outcome action.Outcome, err error) {
	all, err := reachable(ctx, env)
	walk(all, func(e entry, depth int) {
		outcome.Text += strings.Repeat("  ", depth) + e.number() + " " + e.title()
		if e.ID == env.Workspace.ID {
			outcome.Text += " (current)"
		}
		outcome.Text += "\n"
		outcome.From = outcome.From.With(trust.OutsideIf(!e.own))
	})
	return outcome, err
}

func (s service) switching() *action.Action {
	return action.New(action.Spec[reference]{
		ID: "switch_workspace", Title: "Switch workspace", Description: "Move the chat to a workspace, from the user's next message on.",
		Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true, Hazard: action.Lasts,
		Preview: func(ctx context.Context, env action.Env, in reference) (action.Preview, error) {
			e, err := find(ctx, env, in.Workspace)
			return action.Preview{Preview: db.Preview{Target: e.label}, Apply: func() (action.Outcome, error) {
				if e.HomePage != "" && env.Turn != nil {
					// The page is not in the result, which would carry it into the dialog of the workspace that is being left.
					homePage := channels.Reply{Markdown: e.bold() + "\n\n" + e.HomePage, Interim: true}
					if err := s.Outbox.Post(ctx, env.Tx, env.Chat.ID, homePage); err != nil {
						return action.Outcome{}, err
					}
				}
				return action.Outcome{Text: env.Say.Sprintf("This chat is now in %s.", e.title())}, s.enter(ctx, env, e.ID)
			}}, err
		},
	})
}

// enter puts env's chat on its last dialog in a workspace.
func (s service) enter(ctx context.Context, env action.Env, workspace int64) error {
	if workspace == env.Workspace.ID && env.Chat.DialogID == env.Dialog.ID {
		return nil
	}
	dialog, err := env.DB.LastDialogIn(ctx, workspace, env.Chat.PersonID, env.Chat.GroupID)
	if db.Missing(err) {
		dialog, err = env.DB.CreateDialog(ctx, db.CreateDialogParams{
			WorkspaceID: workspace, PersonID: env.Chat.PersonID, GroupID: env.Chat.GroupID,
		})
	}
	if err != nil {
		return err
	}
	if err := env.DB.TouchDialog(ctx, env.Dialog.ID); err != nil {
		return err
	}
	return s.Core.Enter(ctx, env, dialog)
}
