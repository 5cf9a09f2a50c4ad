// Package privacy erases what is stored, on request or with age, and mirrors it as files.
package privacy

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/config"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/db/workspacestore"
	"bridge/internal/text"
	"bridge/work"
)

var capability = action.Capability{Name: "privacy", Summary: "erase a dialog or a person", Fixed: true, Foreground: true, From: trust.Own}

const (
	eraseKind  work.Kind = "erase"  // an erasure
	mirrorKind work.Kind = "mirror" // a dialog
)

const erases = "This erases data for good."

type privacy struct {
	feature.Services
	config.Privacy
}

// New returns the feature.
func New(services feature.Services, settings config.Privacy) feature.Feature {
	p := privacy{services, settings}
	f := feature.Feature{
		Actions: []*action.Action{p.forgetDialog(), p.forgetPerson()},
		Commands: []command.Command{
			{Name: "forget", Args: "[dialog|me|person N]", Summary: "Erase a dialog, or all that is stored about a person", Run: forgetCommand},
		},
		Tidy: p.prune, Scrubbed: p.unmirror,
	}
	p.Work.Handle(eraseKind, work.Options{OwnOnly: p.Guest}, p.erase)
	p.Work.Handle(mirrorKind, work.Options{OwnOnly: p.Guest, Slots: 2}, p.mirror)
	if settings.Mirror {
		f.Changed = func(ctx context.Context, tx *db.Tx, dialog int64) { p.Work.Wake(ctx, tx, mirrorKind, dialog) }
	}
	return f
}

func forgetCommand(ctx context.Context, req command.Request) (command.Response, error) {
	word, rest := command.FirstWord(strings.ToLower(req.Args))
	person := command.Number(rest)
	switch {
	case word == "dialog":
		picked, err := dialogstore.Pick(ctx, req.DB, req.Dialog, rest)
		if err != nil {
			return command.Response{}, err
		}
		return command.Do("forget_dialog", picked)
	case word == "me" && rest == "":
		return command.Do("forget_person", personInput{})
	case word == "person" && person > 0:
		return command.Do("forget_person", personInput{person})
	}
	question := req.Say.Sprintf("What shall I erase? I will show what goes before anything does.")
	buttons := []channels.Button{command.Button(req.Say.Sprintf("This dialog"), fmt.Sprint("/forget dialog #", req.Dialog.ID), "dialog")}
	if req.Chat.Private() {
		buttons = append(buttons, command.Button(req.Say.Sprintf("Everything about me"), "/forget me", "me"))
		if req.Person.IsOwner {
			question += "\n\n" + req.Say.Sprintf("`/forget person N` erases one of /people.")
		}
	}
	return command.Markdown(question, buttons...)
}

// schedule has a dialog or a person erased once the card that asked for it has settled.
func (p privacy) schedule(ctx context.Context, env action.Env, dialog, person *int64) (action.Outcome, error) {
	id, err := env.DB.CreateErasure(ctx, dialog, person, env.Dialog.ID)
	p.Work.Wake(ctx, env.Tx, eraseKind, id)
	// The receipt names neither, since the chat app keeps it.
	receipt := env.Say.Sprintf("The dialog is being erased. The chat app keeps its own copy of the messages.")
	if person != nil {
		receipt = env.Say.Sprintf("The person's data is being erased. The chat app keeps its own copy of the messages.")
	}
	return action.Outcome{Text: env.Say.Sprintf("It is being erased. The chat app keeps its own copy of the messages."), Receipt: receipt}, err
}

func (p privacy) forgetDialog() *action.Action {
	return action.New(action.Spec[dialogstore.Reference]{
		ID: "forget_dialog", Title: "Erase dialog", Description: "Erase a dialog for good.",
		Capability: capability, Risk: action.Destructive, Why: erases, Hazard: action.Harmless, OwnRows: true,
		Preview: func(ctx context.Context, env action.Env, in dialogstore.Reference) (action.Preview, error) {
			d, err := in.Lookup(ctx, env.DB, env.Dialog)
			if err == nil && d.GroupID != nil && !env.Person.IsOwner {
				err = text.Errorf("only the owner can erase a group's dialog")
			}
			if err != nil {
				return action.Preview{}, err
			}
			detail := env.Say.Sprintf("Goes: its messages on every branch, its cards and their Undo,\n" +
				"its attachments, its jobs and its mirror.\nStays: workspace files, artifacts and memory.")
			marks, err := env.DB.GetTitleMarks(ctx, []int64{d.ID}, env.Person.ID)
			shown := db.Preview{Target: dialogstore.Title(env.Say, d.Title), Detail: detail}
			return action.Preview{Preview: shown, From: trust.Of(marks.Outside, marks.LocalOnly)}, err
		},
		Apply: func(ctx context.Context, env action.Env, in dialogstore.Reference) (action.Outcome, error) {
			id := cmp.Or(in.Dialog, env.Dialog.ID)
			if err := env.DB.SetDialogDeleted(ctx, true, id); err != nil {
				return action.Outcome{}, err
			}
			if err := workspacestore.Evict(ctx, env.Tx, p.Core, p.Outbox, env.Chat.ID); err != nil {
				return action.Outcome{}, err
			}
			return p.schedule(ctx, env, &id, nil)
		},
	})
}

type personInput struct {
	Person int64 `json:"person,omitempty" jsonschema:"number from /people; default: the user"`
}

func (p privacy) forgetPerson() *action.Action {
	return action.New(action.Spec[personInput]{
		ID: "forget_person", Title: "Erase person", Description: "Erase all that is stored about a person.",
		Capability: capability, Risk: action.Destructive, Why: erases, Hazard: action.Harmless, OwnRows: true, Preview: previewPerson,
		Apply: func(ctx context.Context, env action.Env, in personInput) (action.Outcome, error) {
			return p.schedule(ctx, env, nil, new(cmp.Or(in.Person, env.Person.ID)))
		},
	})
}

func previewPerson(ctx context.Context, env action.Env, in personInput) (action.Preview, error) {
	id := cmp.Or(in.Person, env.Person.ID)
	switch {
	case !env.Chat.Private():
		return action.Preview{}, text.Errorf("ask for that in a private chat")
	case id != env.Person.ID && !env.Person.IsOwner:
		return action.Preview{}, text.Errorf("only the owner can erase someone else")
	}
	person, err := env.DB.GetPerson(ctx, id)
	err = action.IfMissing(err, text.Errorf("there is no person %d; /people lists them", id))
	access := env.Say.Sprintf("Access ends too. An allow list that names them restores it\nat the next start.")
	if person.IsOwner {
		access = env.Say.Sprintf("You stay the owner, on the same accounts.")
	}
	detail := env.Say.Sprintf("Goes: all their dialogs, their turns in groups, their memory,\n" +
		"reminders, jobs, attachments, mirrors and preferences,\nand their workspaces with the artifacts in them.\n" +
		"Stays: the files in the workspaces' folders.")
	// The stamp has the card ask again if linking has made its person someone else meanwhile.
	return action.Preview{Preview: db.Preview{Target: people.Label(person), Detail: detail + "\n" + access}, Stamp: fmt.Sprint(id)}, err
}
