// Package history lets people start dialogs, go back to them, and search and export them.
package history

import (
	"cmp"
	"context"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/db/workspacestore"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "dialogs", Summary: "search, open, export earlier ones; timeline", From: trust.Own}

// moving is the capability for the actions that move a chat, which a background job may not take.
var moving = action.Capability{Name: capability.Name, Summary: capability.Summary, Foreground: true, From: trust.Own}

const (
	maxTitle  = 200
	isoMinute = "2006-01-02 15:04"
)

func when(env action.Env, t time.Time) string { return env.Say.Time(t.In(env.Zone), "2 Jan 15:04") }

type history struct{ feature.Services }

type reference = dialogstore.Reference

// find returns a dialog that has not been deleted.
func find(ctx context.Context, env action.Env, r reference) (db.Dialog, error) {
	d, err := r.Lookup(ctx, env.DB, env.Dialog)
	if d.DeletedAt != nil {
		return db.Dialog{}, dialogstore.ErrMissing
	}
	return d, err
}

// New returns the feature.
func New(services feature.Services) feature.Feature {
	h := history{services}
	return feature.Feature{
		Pages: h.pages(),
		Actions: []*action.Action{
			action.New(action.Spec[pageInput]{
				ID: "list_dialogs", Title: "List dialogs", Description: "List the dialogs.", Capability: capability, Apply: list,
			}),
			action.New(action.Spec[searchInput]{
				ID: "search_dialogs", Title: "Search dialogs",
				Description: "Find messages, best first.", Capability: capability, Apply: h.searchAction,
			}),
			action.New(action.Spec[timelineInput]{
				ID: "timeline", ToolName: "show_timeline", Title: "Timeline",
				Description: "List turns, decisions and results: of this dialog, or with from, of all dialogs.",
				Capability:  capability, Apply: timelineAction,
			}),
			action.New(action.Spec[reference]{
				ID: "export_dialog", Title: "Export dialog",
				Description: "Send a dialog to the chat as a file.", Capability: capability, Apply: h.export,
			}),
			action.New(action.Spec[newInput]{
				ID: "new_dialog", Title: "New dialog", Description: "Start a dialog.", Capability: moving,
				Risk: action.Low, OwnRows: true, Navigates: true, Hazard: action.Harmless, Apply: h.start,
			}),
			action.New(action.Spec[reference]{
				ID: "open_dialog", Title: "Open dialog", Description: "Continue a dialog.", Capability: moving,
				Risk: action.Low, OwnRows: true, Navigates: true, Hazard: action.Harmless, Apply: h.open,
				Preview: func(ctx context.Context, env action.Env, in reference) (action.Preview, error) {
					return previewOf(ctx, env, in, db.Preview{})
				},
			}),
			renaming(), h.deleting(),
		},
		Commands: []command.Command{
			{Name: "new", Args: "[sibling]", Summary: "Start a new dialog", Menu: true, Run: h.newCommand},
			{
				Name: "dialogs", Args: "[N|rename TITLE|delete]", Summary: "Continue an earlier dialog, from any channel",
				Menu: true, Capability: capability, Run: h.dialogsCommand,
			},
			{
				Name: "search", Args: "WORDS", Summary: "Search your dialogs, facts and files", Detached: true,
				Capability: capability, Run: h.searchCommand,
			},
			{Name: "timeline", Args: "[today|week]", Summary: "Show turns, decisions and results", Capability: capability, Run: timelineCommand},
			{Name: "export", Summary: "Get this dialog as a Markdown file", Detached: true, Capability: capability, Run: h.exportCommand},
		},
	}
}

type newInput struct {
	Sibling bool `json:"sibling,omitempty" jsonschema:"keep the assistant and variables"`
}

func (h history) start(ctx context.Context, env action.Env, in newInput) (action.Outcome, error) {
	fresh := db.CreateDialogParams{WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID}
	said := env.Say.Sprintf("This is a new dialog. /dialogs has the earlier ones.")
	if in.Sibling {
		fresh.Assistant, said = env.Dialog.Assistant, env.Say.Sprintf("This is a new dialog, with the same assistant and variables.")
	}
	id, err := env.DB.CreateDialog(ctx, fresh)
	if err == nil && in.Sibling {
		err = env.DB.SetDialogVariables(ctx, id, env.Dialog.Variables)
	}
	if err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{Text: said}, h.Core.Enter(ctx, env, id)
}

func (h history) newCommand(ctx context.Context, req command.Request) (command.Response, error) {
	outcome, err := h.start(ctx, req.Env, newInput{strings.EqualFold(req.Args, "sibling")})
	return command.Note(outcome.Text, err)
}

func (h history) open(ctx context.Context, env action.Env, in reference) (action.Outcome, error) {
	d, err := find(ctx, env, in)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.DB.TouchDialog(ctx, d.ID); err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{Text: env.Say.Sprintf("Continuing: %s", dialogstore.Title(env.Say, d.Title))}, h.Core.Enter(ctx, env, d.ID)
}

type renameInput struct {
	reference
	Title string `json:"title"`
}

func renaming() *action.Action {
	return action.New(action.Spec[renameInput]{
		ID: "rename_dialog", Title: "Rename dialog", Description: "Rename a dialog.", Capability: capability, Risk: action.Low, OwnRows: true,
		// A title's mark lasts only as long as the record of this call.
		Hazard: action.Lasts,
		Preview: func(ctx context.Context, env action.Env, in renameInput) (action.Preview, error) {
			d, err := find(ctx, env, in.reference)
			if strings.TrimSpace(in.Title) == "" || len(in.Title) > maxTitle {
				err = text.Errorf("a title is 1 to %d bytes long", maxTitle)
			}
			return action.Preview{Preview: db.Preview{Target: in.Title, Undoable: true}, Before: []byte(d.Title)}, err
		},
		Apply: func(ctx context.Context, env action.Env, in renameInput) (action.Outcome, error) {
			title := text.Line(in.Title, maxTitle)
			outcome := action.Outcome{Text: env.Say.Sprintf("/dialogs lists it under that title."), Stamp: title}
			outcome.Receipt = env.Say.Sprintf("Renamed the dialog to %q.", title)
			return outcome, env.DB.RenameDialog(ctx, cmp.Or(in.Dialog, env.Dialog.ID), title)
		},
		Restore: func(ctx context.Context, env action.Env, in renameInput, saved action.Saved) error {
			d, err := find(ctx, env, in.reference)
			if err != nil {
				return err
			} else if d.Title != saved.Stamp {
				return text.Errorf("it has been renamed again since")
			}
			return env.DB.RenameDialog(ctx, d.ID, string(saved.Before))
		},
	})
}

func (h history) deleting() *action.Action {
	return action.New(action.Spec[reference]{
		ID: "delete_dialog", Title: "Delete dialog", Description: "Delete a dialog.", Capability: moving, Risk: action.Destructive, OwnRows: true,
		Why: "This deletes a dialog.", Hazard: action.Harmless,
		Preview: func(ctx context.Context, env action.Env, in reference) (action.Preview, error) {
			detail := env.Say.Sprintf("It is hidden now, and erased after 30 days. /forget erases at once.")
			return previewOf(ctx, env, in, db.Preview{Detail: detail, Undoable: true, MayHideDialog: true})
		},
		Apply: func(ctx context.Context, env action.Env, in reference) (action.Outcome, error) {
			d, err := find(ctx, env, in)
			if err != nil {
				return action.Outcome{}, err
			}
			if err := env.DB.SetDialogDeleted(ctx, true, d.ID); err != nil {
				return action.Outcome{}, err
			}
			outcome := action.Outcome{Text: env.Say.Sprintf("Undo brings it back for 30 days.")}
			outcome.Receipt = env.Say.Sprintf("Deleted the dialog %q.", dialogstore.Title(env.Say, d.Title)) + " " + outcome.Text
			return outcome, workspacestore.Evict(ctx, env.Tx, h.Core, h.Outbox, env.Chat.ID)
		},
		Restore: func(ctx context.Context, env action.Env, in reference, _ action.Saved) error {
			d, err := in.Lookup(ctx, env.DB, env.Dialog)
			if err != nil {
				return err
			}
			return env.DB.SetDialogDeleted(ctx, false, d.ID)
		},
	})
}
