package agent

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/people"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/internal/workdir"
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

// baseEnv has only who is asking, and where.
func (a *Agent) baseEnv(from db.Sender) action.Env {
	return action.Env{
		Person: from.Person, Chat: from.Chat, Say: text.For(from.Person.Language),
		Zone: a.Zone, ZoneKnown: a.ZoneSet, PageBytes: a.Limits.ResultKiB << 10,
	}
}

func (a *Agent) envOf(ctx context.Context, q *db.Queries, dialog db.GetDialogRow, from db.Sender) (env action.Env, err error) {
	env = a.envWithoutPolicy(q, dialog, from)
	env.Policy, err = q.GetPolicy(ctx, from.Person.ID, dialog.Dialog.ID)
	return env, err
}

func (a *Agent) envWithoutPolicy(q *db.Queries, dialog db.GetDialogRow, from db.Sender) action.Env {
	env := a.baseEnv(from)
	env.DB, env.Dialog, env.Workspace, env.Job = q, dialog.Dialog, dialog.Workspace, dialog.JobID
	env.Folder = workdir.Folder{Dir: dialog.Workspace.Folder, MaxFile: int64(a.Limits.FileMiB) << 20}
	if !filepath.IsAbs(env.Folder.Dir) {
		env.Folder.Dir = filepath.Join(a.Workspaces, env.Folder.Dir)
	}
	if zone := zoneNamed(from.Person.Timezone); zone != nil {
		env.Zone, env.ZoneKnown = zone, true
	}
	return env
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

// AnswererOf implements [feature.Core]. The model is the dialog's own, else the
// assistant's, else that of a loaded capability's role, else the global one.
func (a *Agent) AnswererOf(env action.Env) (who feature.Answerer, err error) {
	if who.Assistant, err = assistant.Load(env.Folder, env.Dialog.Assistant); err != nil {
		return who, err
	}
	name := cmp.Or(env.Dialog.Profile, who.Assistant.Model)
	for _, loaded := range env.Dialog.Loaded {
		c, _ := a.cards.Capability(loaded)
		name = cmp.Or(name, c.Role)
	}
	who.Profile, err = a.Models.Find(name)
	return who, err
}

// forAnswerer returns env as it is for the answerer's calls, in a turn that may be narrowed further.
func forAnswerer(ctx context.Context, who feature.Answerer, env action.Env, only []string) action.Env {
	if allowed := who.Assistant.Capabilities; allowed != nil && only != nil {
		only = slices.DeleteFunc(slices.Clone(only), func(name string) bool { return !slices.Contains(allowed, name) })
	} else if allowed != nil {
		only = allowed
	}
	env.Turn = &action.Turn{Only: only, InView: trust.Own}
	if who.Profile != nil {
		reader, _ := who.Profile.Current()
		env.Turn.Local, env.Turn.Small = reader.Local, reader.IsSmall(ctx)
		// A quarter of the context, at three bytes to a token.
		env.PageBytes = min(env.PageBytes, max(reader.Context(ctx)*3/4, 1<<10))
	}
	return env
}

// ForModel implements [action.Host].
func (a *Agent) ForModel(ctx context.Context, env action.Env) action.Env {
	who, _ := a.AnswererOf(env) // the turn's next step reports it
	return forAnswerer(ctx, who, env, nil)
}
