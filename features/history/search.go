package history

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db/dialogstore"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/search"
)

const (
	maxQuery     = 500
	excerptBytes = 200
)

var errLongQuery = text.Errorf("a search is up to %d bytes; give a few words", maxQuery)

// search returns a page of the best passages, on any branch. The first page is 0 or 1.
func (h history) search(ctx context.Context, env action.Env, kinds search.Kind, in searchInput) (hits []search.Hit, more bool, err error) {
	if len(in.Query) > maxQuery {
		return nil, false, errLongQuery
	}
	skip := int(max(in.Page, 1)-1) * search.PageSize
	return h.Find(ctx, env, search.Query{Text: in.Query, Kinds: kinds, Skip: skip, Most: search.PageSize, MayReadPrivate: true})
}

type searchInput struct {
	Query string `json:"query"`
	Page  uint16 `json:"page,omitempty"`
}

func (h history) searchAction(ctx context.Context, env action.Env, in searchInput) (action.Outcome, error) {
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
	hits, more, err := h.search(ctx, env, search.Message, in)
	var outcome action.Outcome
	for _, hit := range hits {
		outcome.Text += hit.Describe(env.Zone) + "\n"
		outcome.From = outcome.From.With(hit.From)
	}
	if more {
		outcome.Text += "The next page has more."
	}
	outcome.Text = cmp.Or(outcome.Text, "There is nothing.")
	return outcome, err
}

// pageAndWords reads "WORDS" or "page N WORDS".
func pageAndWords(args string) searchInput {
	word, rest := command.FirstWord(args)
	number, words := command.FirstWord(rest)
	if page, err := strconv.ParseUint(number, 10, 15); word == "page" && err == nil && page > 0 && words != "" {
		return searchInput{Query: words, Page: uint16(page)}
	}
	return searchInput{Query: args, Page: 1}
}

// titleOf says where a hit is from.
func titleOf(say *text.Printer, hit search.Hit) string {
	switch hit.Kind {
	case search.Message:
		return dialogstore.Title(say, hit.Title)
	case search.Fact:
		return say.Sprintf("Fact #%d", hit.ID)
	case search.Artifact:
		return say.Sprintf("Artifact #%d: %s", hit.ID, hit.Title)
	default:
		return hit.Title
	}
}

func (h history) searchCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Args == "" {
		return command.Await(req.Say.Sprintf("Which words shall I look for?"), "/search")
	}
	in := pageAndWords(req.Args)
	if len(in.Query) > maxQuery {
		return req.Refuse(errLongQuery)
	}
	hits, more, err := h.search(ctx, req.Env, search.Everything, in)
	if err != nil || len(hits) == 0 {
		return command.Note(req.Say.Sprintf("No message, fact or file in this workspace fits those words."), err)
	}
	var sections []string
	var buttons []channels.Button
	offered := map[int64]bool{}
	for i, hit := range hits {
		n, title := int(in.Page-1)*search.PageSize+i+1, titleOf(req.Say, hit)
		excerpt := markup.Escape(match.Excerpt(hit.Text, in.Query, excerptBytes))
		sections = append(sections, fmt.Sprintf("**%d. %s** · %s\n%s", n, markup.Escape(title), when(req.Env, hit.At), excerpt))
		if hit.Kind == search.Message && !offered[hit.Dialog] {
			offered[hit.Dialog], buttons = true, append(buttons, opener(n, hit.Dialog, title))
		}
	}
	response, err := command.Markdown(strings.Join(sections, "\n\n"), buttons...)
	if more {
		response.OfferMore(req.Say, fmt.Sprintf("/search page %d %s", in.Page+1, in.Query))
	}
	return response, err
}
