package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/internal/match"
	"bridge/internal/text"
)

const (
	maxHits  = 8
	maxQuery = 500
	// firstRange is how many of the newest messages are searched first. A common word is found
	// among them, and the rows of its other matches are never read. Each range reads all of a word's
	// entries in the index, so they grow fast.
	firstRange = 2000
)

var errLongQuery = text.Errorf("a search is up to %d bytes; give a few words", maxQuery)

// search returns the newest messages that have all the words, on any branch. A stop word that is written
// as a name, such as "Will", puts the messages that have it so before the others.
func search(ctx context.Context, env action.Env, words string) (hits []db.SearchMessagesRow, err error) {
	if len(words) > maxQuery {
		return nil, errLongQuery
	}
	words = db.Clean(words)
	names := match.Names(words)
	if len(names) > 0 {
		if names, err = env.DB.StopWordsAmong(ctx, names); err != nil {
			return nil, err
		}
	}
	hits, err = newest(ctx, env, words, names)
	if err != nil || len(names) == 0 || len(hits) == maxHits {
		return hits, err
	}
	others, err := newest(ctx, env, words, []string{})
	for _, other := range others {
		if len(hits) < maxHits && !slices.ContainsFunc(hits, func(hit db.SearchMessagesRow) bool { return hit.ID == other.ID }) {
			hits = append(hits, other)
		}
	}
	return hits, err
}

func newest(ctx context.Context, env action.Env, words string, names []string) (hits []db.SearchMessagesRow, err error) {
	query := db.SearchMessagesParams{
		WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID, Words: words, Names: names,
	}
	query.Until, err = env.DB.NewestMessage(ctx)
	for span := int64(firstRange); err == nil && query.Until > 0 && len(hits) < maxHits; span *= 64 {
		var found []db.SearchMessagesRow
		query.After, query.Most = query.Until-span, int32(maxHits-len(hits))
		found, err = env.DB.SearchMessages(ctx, query)
		hits = append(hits, found...)
		query.Until = query.After
	}
	return hits, err
}

type searchInput struct {
	Query string `json:"query"`
}

func searchAction(ctx context.Context, env action.Env, in searchInput) (action.Outcome, error) {
	if !env.MayReadReceived() {
		// It asks whether or not anything matches, since the model could otherwise test guesses.
		withheld, err := env.DB.HasLocalOnly(ctx, env.Workspace.ID, env.Dialog.PersonID, env.Dialog.GroupID)
		if err != nil {
			return action.Outcome{}, err
		}
		if withheld {
			return action.Outcome{From: trust.Private}, nil
		}
	}
	hits, err := search(ctx, env, in.Query)
	if err != nil {
		return action.Outcome{}, err
	}
	var result strings.Builder
	var from trust.Mark
	for _, hit := range hits {
		excerpt := match.Excerpt(hit.Text, in.Query, 600)
		fmt.Fprintf(&result, "dialog %d, %s, %s: %s\n", hit.DialogID, hit.CreatedAt.In(env.Zone).Format(isoMinute), hit.Role, excerpt)
		from = from.With(trust.Of(hit.Outside, hit.LocalOnly))
	}
	return action.Outcome{Text: cmp.Or(result.String(), "There is nothing."), From: from}, nil
}

func searchCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Args == "" {
		return command.Await(req.Say.Sprintf("Which words shall I look for?"), "/search")
	}
	hits, err := search(ctx, req.Env, req.Args)
	switch {
	case errors.Is(err, errLongQuery):
		return req.Refuse(err)
	case err != nil || len(hits) == 0:
		return command.Note(req.Say.Sprintf("No message in this workspace has all of those words."), err)
	}
	var sections []string
	var buttons []channels.Button
	places := map[int64]int{}
	for _, hit := range hits {
		if _, seen := places[hit.DialogID]; !seen {
			n, title := len(sections)+1, dialogstore.Title(req.Say, hit.Title)
			places[hit.DialogID] = n - 1
			sections = append(sections, fmt.Sprintf("**%d. %s** · %s", n, markup.Escape(title), when(req.Env, hit.CreatedAt)))
			buttons = append(buttons, opener(n, hit.DialogID, title))
		}
		sections[places[hit.DialogID]] += "\n- " + markup.Escape(match.Excerpt(hit.Text, req.Args, 200))
	}
	return command.Markdown(strings.Join(sections, "\n\n"), buttons...)
}
