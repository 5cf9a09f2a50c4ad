// Package web fetches pages and searches the web.
package web

import (
	"cmp"
	"context"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/internal/text"
)

const searchID = "web_search"

var capability = action.Capability{Name: "web"}

// New returns web_fetch, and web_search if a service is set.
func New(settings config.Web) feature.Feature {
	if settings.SearxngURL == "" && settings.BraveKey == "" {
		why := text.Errorf("no search service is set; set web.searxng_url or web.brave_key")
		return feature.Feature{
			Actions: []*action.Action{fetchAction(settings.Allow)}, Off: []feature.Off{{Capability: capability.Name, Why: why}},
		}
	}
	return feature.Feature{Actions: []*action.Action{searchAction(settings), fetchAction(settings.Allow)}}
}

type fetchInput struct {
	URL string `json:"url"`
}

func fetchAction(allowed guard) *action.Action {
	return action.New(action.Spec[fetchInput]{
		ID: "web_fetch", Title: "Fetch page", Description: "Read a web page as Markdown.", Capability: capability,
		Everyday:         &action.Form{Description: "Read a web page.", Fields: "url"},
		AsksAfterOutside: isMadeUp,
		Preview: func(_ context.Context, _ action.Env, in fetchInput) (action.Preview, error) {
			address, err := parseAddress(in.URL)
			if err != nil {
				return action.Preview{}, err
			}
			return action.Preview{Preview: db.Preview{Target: address.Host, Detail: address.String()}, From: trust.Own}, nil
		},
		Apply: func(ctx context.Context, _ action.Env, in fetchInput) (action.Outcome, error) {
			page, err := fetch(ctx, allowed, in.URL)
			return action.Outcome{Text: cmp.Or(page, "The page has no text. It may need JavaScript.")}, err
		},
	})
}

// isMadeUp reports whether the address is the model's own: nobody typed it, and no search gave it.
func isMadeUp(ctx context.Context, env action.Env, in fetchInput) (bool, error) {
	typed, err := env.Typed(ctx, strings.TrimSuffix(strings.TrimPrefix(in.URL, "https://"), "/"))
	if typed || err != nil {
		return !typed, err
	}
	found, err := env.Returned(ctx, searchID, addressLine(in.URL))
	return !found, err
}

type searchInput struct {
	Query string `json:"query"`
}

func searchAction(settings config.Web) *action.Action {
	return action.New(action.Spec[searchInput]{
		ID: searchID, Title: "Search the web", Description: "Search the web.", Capability: capability,
		Everyday: &action.Form{Description: "Search the web for news, weather or prices.", Fields: "query"},
		Small:    &action.Form{Name: "search_the_web", Description: "Search the web for news, weather or prices.", Fields: "query"},
		AsksAfterOutside: func(ctx context.Context, env action.Env, in searchInput) (bool, error) {
			typed, err := env.Typed(ctx, in.Query)
			return !typed, err
		},
		Preview: func(_ context.Context, _ action.Env, in searchInput) (action.Preview, error) {
			if strings.TrimSpace(in.Query) == "" {
				return action.Preview{}, text.Errorf("the query is empty")
			}
			return action.Preview{Preview: db.Preview{Detail: in.Query}, From: trust.Own}, nil
		},
		Apply: func(ctx context.Context, _ action.Env, in searchInput) (action.Outcome, error) {
			hits, err := search(ctx, settings, in.Query)
			return action.Outcome{Text: hits}, err
		},
	})
}
