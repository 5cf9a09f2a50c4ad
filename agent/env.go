package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/agent/action"
	"bridge/agent/people"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/internal/workdir"
	"bridge/llm/models"
)

// Env implements [feature.Core].
func (a *Agent) Env(ctx context.Context, q *db.Queries, dialogID, chatID, personID int64) (action.Env, error) {
	chat, err := q.GetChat(ctx, chatID)
	if err != nil {
		return action.Env{}, err
	}
	person, err := q.GetPerson(ctx, personID)
	if err != nil {
		return action.Env{}, err
	}
	dialog, err := q.GetDialog(ctx, cmp.Or(dialogID, chat.DialogID))
	if err != nil {
		return action.Env{}, err
	}
	return a.envOf(ctx, q, dialog, db.Sender{Person: person, Chat: chat})
}

// EnvIn implements [feature.Core].
func (a *Agent) EnvIn(ctx context.Context, q *db.Queries, chat, person int64) (action.Env, error) {
	return a.Env(ctx, q, 0, chat, person)
}

// LocalEnv implements [feature.Core].
func (a *Agent) LocalEnv(ctx context.Context, channel string, person db.Person) (action.Env, error) {
	var chat db.Chat
	err := a.DB.InTx(ctx, func(tx *db.Tx) (err error) {
		address := people.LocalAddress(person)
		if err = tx.LockLocalChat(ctx, channel, address.Chat); err == nil {
			chat, err = people.ChatOf(ctx, tx, channel, channels.Message{Address: address}, person)
		}
		return err
	})
	if err != nil {
		return action.Env{}, err
	}
	return a.EnvIn(ctx, a.DB.Queries, chat.ID, person.ID)
}

func (a *Agent) envOf(ctx context.Context, q *db.Queries, dialog db.GetDialogRow, from db.Sender) (env action.Env, err error) {
	env = action.Env{
		DB: q, Person: from.Person, Chat: from.Chat, Dialog: dialog.Dialog, Workspace: dialog.Workspace, Job: dialog.JobID,
		Folder: workdir.Folder{Dir: dialog.Workspace.Folder, MaxFile: int64(a.Limits.FileMiB) << 20},
		Say:    text.For(from.Person.Language), PageBytes: a.Limits.ResultKiB << 10,
		Zone: a.Zone, ZoneKnown: a.ZoneSet,
	}
	if !filepath.IsAbs(env.Folder.Dir) {
		env.Folder.Dir = filepath.Join(a.Workspaces, env.Folder.Dir)
	}
	if zone := zoneNamed(from.Person.Timezone); zone != nil {
		env.Zone, env.ZoneKnown = zone, true
	}
	env.Policy, err = q.GetPolicy(ctx, from.Person.ID, dialog.Dialog.ID)
	return env, err
}

var zones sync.Map

// zoneNamed keeps what it has loaded, since loading reads a file.
func zoneNamed(name string) *time.Location {
	if name == "" {
		return nil
	}
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location)
	}
	zone, _ := time.LoadLocation(name)
	zones.Store(name, zone)
	return zone
}

// answerer is who answers in a dialog.
type answerer struct {
	assistant assistant.Assistant
	profile   *models.Profile
	// fellBack says that profile is the fallback of the dialog's own.
	fellBack bool
}

// answererOf reads the dialog's assistant, and picks its model: the dialog's own, else the
// assistant's, else that of a loaded capability's role, else the global one.
func (a *Agent) answererOf(env action.Env) (who answerer, err error) {
	if who.assistant, err = assistant.Load(env.Folder, env.Dialog.Assistant); err != nil {
		return who, err
	}
	name := cmp.Or(env.Dialog.Profile, who.assistant.Model)
	for _, loaded := range env.Dialog.Loaded {
		c, _ := a.cards.Capability(loaded)
		name = cmp.Or(name, c.Role)
	}
	who.profile, err = a.Models.Find(name)
	return who, err
}

// narrow returns env as it is for the answerer's calls, in a turn that may be narrowed further.
func (who answerer) narrow(ctx context.Context, env action.Env, only []string) action.Env {
	if allowed := who.assistant.Capabilities; allowed != nil && only != nil {
		only = slices.DeleteFunc(slices.Clone(only), func(name string) bool { return !slices.Contains(allowed, name) })
	} else if allowed != nil {
		only = allowed
	}
	env.Turn = &action.Turn{Only: only, InView: trust.Own}
	if who.profile != nil {
		reader, _ := who.profile.Acting()
		env.Turn.Local, env.Turn.Small = reader.Local, reader.IsSmall(ctx)
		// A quarter of the context, at three bytes to a token.
		env.PageBytes = min(env.PageBytes, max(reader.Context(ctx)*3/4, 1<<10))
	}
	return env
}

// ForModel implements [action.Host].
func (a *Agent) ForModel(ctx context.Context, env action.Env) action.Env {
	who, _ := a.answererOf(env) // the turn's next step reports it
	return who.narrow(ctx, env, nil)
}
