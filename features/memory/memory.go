// Package memory keeps short facts apart from the history. The newest are in the prompt, and the
// rest are found by search.
package memory

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm"
)

var capability = action.Capability{Name: "memory", Rank: 6, Mentions: `remember|forg[eo]t|запомн|забы|记住|忘`, From: trust.Own}

const (
	maxCharacters   = 400
	snapshotBytes   = 2000
	snapshotHeading = "# Remembered facts\n"
	// snapshotFacts is more than can fit in snapshotBytes.
	snapshotFacts = 150
)

type service struct{ feature.Services }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	s := service{services}
	return feature.Feature{
		Actions: []*action.Action{
			action.New(action.Spec[rememberInput]{
				ID: "remember", ToolName: "remember_fact", Title: "Remember", Description: "Keep a lasting fact, or correct one.",
				Everyday: &action.Form{Fields: "text replaces? scope?"},
				Small: &action.Form{
					Description: "Keep a new fact about the user.", Fields: "text", Text: "text",
					Examples: []llm.Example{
						{Says: "Remember that I am left-handed", Input: `{"text":"I am left-handed"}`},
						{Says: "记住我不吃辣", Input: `{"text":"我不吃辣"}`},
					},
				},
				Capability: capability, Risk: action.Low, OwnRows: true, Hazard: action.Instructs,
				Preview: previewRemember, Restore: s.undoRemember,
			}),
			action.New(action.Spec[forgetInput]{
				ID: "forget", ToolName: "forget_fact", Title: "Forget", Description: "Delete a kept fact.",
				Everyday: &action.Form{Fields: "fact"},
				Small: &action.Form{
					Fields: "fact",
					Examples: []llm.Example{
						{Says: "Забудь мой старый адрес", Input: `{"fact":"старый адрес"}`},
					},
				},
				Capability: capability, Risk: action.Low, OwnRows: true, Hazard: action.Lasts,
				Resolve: resolveForget, Preview: s.previewForget, Restore: action.Restoring[forgetInput](undoForget),
			}),
			action.New(action.Spec[recallInput]{
				ID: "recall", ToolName: "look_up", Title: "Recall", Description: "Search facts, dialogs, artifacts and files.",
				Everyday: &action.Form{
					Description: "Search the user's facts, dialogs, notes, documents, plans and mail.", Fields: "query page?"},
				Small: &action.Form{
					Name: "search_my_things", Description: "Find a detail in the user's notes and documents.", Fields: "query",
					Examples: []llm.Example{
						{Says: "How long is my warranty?", Input: `{"query":"warranty"}`},
					},
				},
				Capability: capability, Apply: s.recall,
			}),
		},
		Finders: []action.Finder{{Capability: capability, Find: find}},
		Commands: []command.Command{{
			Name: "memory", Args: "[add FACT|search WORDS|forget N]", Summary: "List, add and delete remembered facts",
			Menu: true, Detached: true, Capability: capability, Run: s.command,
		}},
		Pages: s.pages(), Snapshot: snapshot, Mentions: mentions, Recall: s.recallUnasked,
		Scrubbed: func(_ context.Context, tx *db.Tx, dialogs []int64) error {
			tx.After(func(bool) { services.Search.Rewritten(dialogs) })
			return nil
		},
	}
}

type fact = db.Memory

// list returns the newest facts that env may see, from an id down.
func list(ctx context.Context, env action.Env, from int64, most int32) ([]fact, error) {
	return env.DB.ListMemories(ctx, db.ListMemoriesParams{
		Person: env.Dialog.PersonID, ChatGroup: env.Dialog.GroupID, Workspace: env.Workspace.ID, FromID: from, Most: most,
	})
}

var errUnknown = text.Errorf("there is no such fact here; /memory lists them")

func get(ctx context.Context, env action.Env, id int64) (fact, error) {
	facts, err := list(ctx, env, id, 1)
	if err != nil {
		return fact{}, err
	} else if len(facts) == 0 || facts[0].ID != id {
		return fact{}, errUnknown
	}
	return facts[0], nil
}

func date(env action.Env, f fact) string { return f.CreatedAt.In(env.Zone).Format(time.DateOnly) }

// audience says who can see a fact.
func audience(say *text.Printer, f fact) string {
	switch {
	case f.GroupID != nil:
		return say.Sprintf("for this group")
	case f.PersonID == nil:
		return say.Sprintf("for all who share this workspace")
	case f.WorkspaceID == nil:
		return say.Sprintf("for you, in all your workspaces")
	}
	return say.Sprintf("for you, in this workspace")
}

func mentions(ctx context.Context, env action.Env) (lines []string, _ error) {
	if !env.May(capability) {
		return nil, nil
	}
	facts, err := list(ctx, env, math.MaxInt64, snapshotFacts)
	for _, f := range facts {
		lines = append(lines, f.Text)
	}
	return lines, err
}

func snapshot(ctx context.Context, env action.Env) (string, error) {
	if !env.May(capability) {
		return "", nil
	}
	facts, err := list(ctx, env, math.MaxInt64, snapshotFacts)
	if err != nil || len(facts) == 0 {
		return "", err
	}
	const more = "There are more; find them with look_up."
	var b strings.Builder
	b.WriteString(snapshotHeading)
	for _, f := range facts {
		line := fmt.Sprintf("#%d %s (%s)\n", f.ID, f.Text, date(env, f))
		if b.Len()+len(line)+len(more) > snapshotBytes {
			return b.String() + more, nil
		}
		b.WriteString(line)
	}
	return b.String(), nil
}
