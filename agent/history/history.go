// Package history lets people start dialogs, go back to them, and search and export them.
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
	"bridge/agent/feature"
	"bridge/agent/spaces"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "dialogs", Summary: "search, open, export earlier ones; timeline of changes"}

// moving is for the actions that move the chat, which a job has no business to.
var moving = action.Capability{Name: capability.Name, Summary: capability.Summary, Foreground: true}

const (
	pageSize = 10
	maxTitle = 200
	stamp    = "2 Jan 15:04"
)

type history struct{ feature.Services }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	h := history{services}
	return feature.Feature{
		Actions: []*action.Action{
			action.New(action.Spec[pageInput]{ID: "list_dialogs", Title: "List dialogs", Description: "List the dialogs.", Capability: capability, Apply: list}),
			action.New(action.Spec[searchInput]{
				ID: "search_dialogs", Title: "Search dialogs", Description: "Find messages that have all the words.", Capability: capability, Apply: searchAction,
			}),
			action.New(action.Spec[timelineInput]{
				ID: "timeline", Title: "Timeline", Description: "List turns, decisions and results: of this dialog, or with from, of all dialogs.",
				Capability: capability, Apply: timelineAction,
			}),
			action.New(action.Spec[Reference]{
				ID: "export_dialog", Title: "Export dialog", Description: "Send a dialog to the chat as a file.", Capability: capability, Apply: h.export,
			}),
			action.New(action.Spec[newInput]{
				ID: "new_dialog", Title: "New dialog", Description: "Start a dialog.", Capability: moving,
				Risk: action.Low, OwnRows: true, Navigates: true, Apply: h.start,
			}),
			action.New(action.Spec[Reference]{
				ID: "open_dialog", Title: "Open dialog", Description: "Continue a dialog.", Capability: moving,
				Risk: action.Low, OwnRows: true, Navigates: true, Apply: h.open,
				Preview: func(ctx context.Context, env action.Env, in Reference) (action.Preview, error) {
					d, err := in.find(ctx, env)
					return action.Preview{Preview: db.Preview{Target: Title(env, d.Title)}}, err
				},
			}),
			renaming(), h.deleting(),
		},
		Commands: []command.Command{
			{Name: "new", Args: "[sibling]", Summary: "Start a new dialog", Menu: true, Run: h.newCommand},
			{Name: "dialogs", Args: "[N|rename TITLE|delete]", Summary: "Continue an earlier dialog, from any channel", Menu: true, Capability: capability, Run: h.dialogsCommand},
			{Name: "search", Args: "WORDS", Summary: "Search your dialogs in this workspace", Capability: capability, Run: searchCommand},
			{Name: "timeline", Args: "[today|week]", Summary: "Show turns, decisions and results", Capability: capability, Run: timelineCommand},
			{Name: "export", Summary: "Get this dialog as a Markdown file", Detached: true, Capability: capability, Run: h.exportCommand},
		},
	}
}

// Title is what a dialog is shown as.
func Title(env action.Env, title string) string { return cmp.Or(title, env.Say.Sprintf("Untitled")) }

// Reference is the input that names a dialog.
type Reference struct {
	Dialog int64 `json:"dialog,omitempty" jsonschema:"default: this one"`
}

// ParseReference reads a dialog's number. What is none names no dialog.
func ParseReference(number string) Reference {
	id, err := strconv.ParseInt(cmp.Or(strings.TrimPrefix(number, "#"), "0"), 10, 64)
	if err != nil {
		id = -1
	}
	return Reference{id}
}

// pick is ParseReference for a command, where #N is a dialog's own number and N its place in /dialogs.
func pick(ctx context.Context, env action.Env, number string) (Reference, error) {
	place, notPlace := strconv.ParseUint(number, 10, 16)
	if notPlace != nil {
		return ParseReference(number), nil //nolint:nilerr // it is read the other way
	}
	rows, _, err := page(ctx, env, uint16((place+pageSize-1)/pageSize))
	if i := int(place+pageSize-1) % pageSize; place > 0 && i < len(rows) {
		return Reference{rows[i].Dialog.ID}, err
	}
	return Reference{-1}, err
}

// Do is the response that takes an action on the dialog that a command names.
func Do(ctx context.Context, env action.Env, id, number string) (command.Response, error) {
	picked, err := pick(ctx, env, number)
	if err != nil {
		return command.Response{}, err
	}
	return command.Do(id, picked)
}

var errNoDialog = text.Errorf("there is no such dialog in this workspace; /dialogs lists them")

// Lookup returns a dialog of env's person or group in env's workspace, even a deleted one.
func (r Reference) Lookup(ctx context.Context, env action.Env) (db.Dialog, error) {
	d, err := env.DB.FindOwnDialog(ctx, db.FindOwnDialogParams{
		ID: cmp.Or(r.Dialog, env.Dialog.ID), WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID,
	})
	if db.Missing(err) {
		err = errNoDialog
	}
	return d, err
}

func (r Reference) find(ctx context.Context, env action.Env) (db.Dialog, error) {
	d, err := r.Lookup(ctx, env)
	if d.DeletedAt != nil {
		return db.Dialog{}, errNoDialog
	}
	return d, err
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
	return action.Outcome{Text: said}, cmp.Or(err, h.Core.Enter(ctx, env, id))
}

func (h history) newCommand(ctx context.Context, req command.Request) (command.Response, error) {
	outcome, err := h.start(ctx, req.Env, newInput{strings.EqualFold(req.Args, "sibling")})
	return command.Note(outcome.Text, err)
}

func (h history) open(ctx context.Context, env action.Env, in Reference) (action.Outcome, error) {
	d, err := in.find(ctx, env)
	if err != nil {
		return action.Outcome{}, err
	}
	return action.Outcome{Text: env.Say.Sprintf("Continuing: %s", Title(env, d.Title))}, cmp.Or(env.DB.TouchDialog(ctx, d.ID), h.Core.Enter(ctx, env, d.ID))
}

type pageInput struct {
	Page uint16 `json:"page,omitempty"`
}

func page(ctx context.Context, env action.Env, number uint16) (rows []db.ListDialogsRow, more bool, err error) {
	rows, err = env.DB.ListDialogs(ctx, db.ListDialogsParams{
		WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID,
		Skip: int32(max(number, 1)-1) * pageSize, Most: pageSize + 1,
	})
	return rows[:min(len(rows), pageSize)], len(rows) > pageSize, err
}

func list(ctx context.Context, env action.Env, in pageInput) (outcome action.Outcome, err error) {
	rows, more, err := page(ctx, env, in.Page)
	for _, row := range rows {
		outcome.Text += fmt.Sprintf("%d %q %s\n", row.Dialog.ID, row.Dialog.Title, row.Dialog.UpdatedAt.In(env.Zone).Format("2006-01-02 15:04"))
		outcome.Outside = outcome.Outside || row.Outside
	}
	if more {
		outcome.Text += "The next page has more."
	}
	outcome.Text = cmp.Or(outcome.Text, "There are none.")
	return outcome, err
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
		return Do(ctx, req.Env, "delete_dialog", rest)
	case "rename":
		if rest == "" {
			return command.Await(req.Say.Sprintf("What is this dialog's new title?"), "/dialogs rename")
		}
		return command.Do("rename_dialog", renameInput{Title: rest})
	}
	picked, err := pick(ctx, req.Env, req.Args)
	if err != nil {
		return command.Response{}, err
	}
	outcome, err := h.open(ctx, req.Env, picked)
	if errors.Is(err, errNoDialog) {
		return listing(ctx, req, 1)
	}
	return command.Note(outcome.Text, err)
}

// opener is the button that opens the nth dialog of a list.
func opener(n int, dialog int64, title string) channels.Button {
	return channels.Button{Label: fmt.Sprintf("%d. %s", n, text.Line(title, 24)), Command: fmt.Sprint("/dialogs #", dialog), Words: []string{strconv.Itoa(n)}}
}

func listing(ctx context.Context, req command.Request, number uint16) (command.Response, error) {
	rows, more, err := page(ctx, req.Env, number)
	if err != nil {
		return command.Response{}, err
	} else if len(rows) == 0 {
		return command.Markdown(req.Say.Sprintf("There are no dialogs yet."))
	}
	lines := []string{req.Say.Sprintf("Which dialog shall we continue here?") + "\n"}
	var buttons []channels.Button
	for i, row := range rows {
		n, title := int(number-1)*pageSize+i+1, Title(req.Env, row.Dialog.Title)
		line := fmt.Sprintf("%d. %s · %s", n, markup.Escape(title), row.Dialog.UpdatedAt.In(req.Zone).Format(stamp))
		if row.Dialog.ID == req.Dialog.ID {
			line += " · " + req.Say.Sprintf("this one")
		}
		lines, buttons = append(lines, line), append(buttons, opener(n, row.Dialog.ID, title))
	}
	if more {
		buttons = append(buttons, channels.Button{Label: req.Say.Sprintf("Older"), Command: fmt.Sprint("/dialogs page ", number+1), Words: []string{"older"}})
	}
	if req.Dialog.HeadID != nil {
		buttons = append(buttons,
			channels.Button{Label: req.Say.Sprintf("Sibling"), Command: "/new sibling", Words: []string{"sibling"}},
			channels.Button{Label: req.Say.Sprintf("Rename this"), Command: "/dialogs rename", Words: []string{"rename"}},
			channels.Button{Label: req.Say.Sprintf("Delete this"), Command: fmt.Sprint("/dialogs delete #", req.Dialog.ID), Words: []string{"delete"}})
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

type renameInput struct {
	Reference
	Title string `json:"title"`
}

func renaming() *action.Action {
	return action.New(action.Spec[renameInput]{
		ID: "rename_dialog", Title: "Rename dialog", Description: "Rename a dialog.", Capability: capability, Risk: action.Low, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in renameInput) (action.Preview, error) {
			d, err := in.find(ctx, env)
			if strings.TrimSpace(in.Title) == "" || len(in.Title) > maxTitle {
				err = text.Errorf("a title is 1 to %d bytes long", maxTitle)
			}
			return action.Preview{Preview: db.Preview{Target: in.Title, Undoable: true}, Before: []byte(d.Title)}, err
		},
		Apply: func(ctx context.Context, env action.Env, in renameInput) (action.Outcome, error) {
			title := text.Line(in.Title, maxTitle)
			return action.Outcome{Text: env.Say.Sprintf("/dialogs lists it under that title."), Stamp: title}, env.DB.RenameDialog(ctx, cmp.Or(in.Dialog, env.Dialog.ID), title)
		},
		Restore: func(ctx context.Context, env action.Env, in renameInput, saved action.Saved) error {
			d, err := in.find(ctx, env)
			if err != nil || d.Title != saved.Stamp {
				return cmp.Or(err, text.Errorf("it has been renamed again since"))
			}
			return env.DB.RenameDialog(ctx, d.ID, string(saved.Before))
		},
	})
}

// Delete hides a dialog, and moves the chats that are on it to new ones.
func Delete(ctx context.Context, s feature.Services, env action.Env, dialog int64) error {
	return cmp.Or(env.DB.SetDialogDeleted(ctx, true, dialog), spaces.Evict(ctx, s, env))
}

func (h history) deleting() *action.Action {
	return action.New(action.Spec[Reference]{
		ID: "delete_dialog", Title: "Delete dialog", Description: "Delete a dialog.", Capability: moving, Risk: action.Destructive, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in Reference) (action.Preview, error) {
			d, err := in.find(ctx, env)
			detail := env.Say.Sprintf("It is hidden now, and erased after 30 days. /forget erases at once.")
			return action.Preview{Preview: db.Preview{Target: Title(env, d.Title), Detail: detail, Undoable: true, Strands: true}}, err
		},
		Apply: func(ctx context.Context, env action.Env, in Reference) (action.Outcome, error) {
			return action.Outcome{Text: env.Say.Sprintf("Undo brings it back for 30 days.")}, Delete(ctx, h.Services, env, cmp.Or(in.Dialog, env.Dialog.ID))
		},
		Restore: func(ctx context.Context, env action.Env, in Reference, _ action.Saved) error {
			d, err := in.Lookup(ctx, env)
			return cmp.Or(err, env.DB.SetDialogDeleted(ctx, false, d.ID))
		},
	})
}
