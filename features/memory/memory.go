// Package memory keeps short facts apart from the history. The newest are in the prompt, and the
// rest are found by search.
package memory

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"net/url"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/match"
	"bridge/internal/paging"
	"bridge/internal/text"
	"bridge/llm"
)

var capability = action.Capability{Name: "memory", Rank: 6, Mentions: `remember|forg[eo]t|запомн|забы|记住|忘`, From: trust.Own}

const (
	maxCharacters = 400
	snapshotBytes = 2000
	// snapshotFacts is more than can fit in snapshotBytes.
	snapshotFacts = 150
	recallFacts   = 20
)

type service struct{ core feature.Core }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	s := service{services.Core}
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
				ID: "recall", ToolName: "look_up", Title: "Recall", Description: "Search the kept facts.",
				Everyday: &action.Form{
					Description: "Search all the user's facts, notes, documents, plans and mail.", Fields: "query"},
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
			Menu: true, Capability: capability, Run: memoryCommand,
		}},
		Pages: pages, Snapshot: snapshot,
	}
}

type fact = db.ListMemoriesRow

// list returns the newest facts that env may see, from an id down.
func list(ctx context.Context, env action.Env, from int64, most int32) ([]fact, error) {
	return env.DB.ListMemories(ctx, db.ListMemoriesParams{
		Person: env.Dialog.PersonID, ChatGroup: env.Dialog.GroupID, Workspace: env.Workspace.ID, FromID: from, Most: most,
	})
}

func search(ctx context.Context, env action.Env, words string, most int32) (facts []fact, err error) {
	words = text.Clip(strings.TrimSpace(db.Clean(words)), 4*maxCharacters)
	if words == "" {
		return list(ctx, env, math.MaxInt64, most)
	}
	rows, err := env.DB.SearchMemories(ctx, db.SearchMemoriesParams{
		Person: env.Dialog.PersonID, ChatGroup: env.Dialog.GroupID, Workspace: env.Workspace.ID,
		Words: words, Names: match.Names(words), Most: most,
	})
	for _, row := range rows {
		facts = append(facts, fact(row))
	}
	return facts, err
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
	b.WriteString("# Remembered facts\n")
	for _, f := range facts {
		line := fmt.Sprintf("#%d %s (%s)\n", f.ID, f.Text, date(env, f))
		if b.Len()+len(line)+len(more) > snapshotBytes {
			return b.String() + more, nil
		}
		b.WriteString(line)
	}
	return b.String(), nil
}

//go:embed page.html
var pageTemplate string

var pages = []feature.Page{{
	Path: "/memory", Title: text.Key("Memory"), Order: 90, Capability: capability.Name,
	Template: pageTemplate, Show: feature.Showing(loadPage),
}}

const factsShown = 50

type memoryPage struct {
	Words string
	Facts []fact
	Next  int64
}

func loadPage(ctx context.Context, env action.Env, query url.Values) (p memoryPage, err error) {
	p.Words = text.Clip(strings.TrimSpace(query.Get("q")), paging.MaxWords)
	if p.Words != "" {
		p.Facts, err = search(ctx, env, p.Words, factsShown)
		return p, err
	}
	facts, err := list(ctx, env, paging.Number(query, "from", math.MaxInt64), factsShown+1)
	p.Facts, p.Next = paging.Cut(facts, factsShown, func(f fact) int64 { return f.ID })
	return p, err
}
