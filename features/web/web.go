// Package web fetches pages and searches the web.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/internal/docpart"
	"bridge/internal/text"
)

const searchID, fetchID = "web_search", "web_fetch"

var capability = action.Capability{Name: "web"}

// New returns web_fetch, and web_search if a service is set.
func New(settings config.Web, convert Converter) feature.Feature {
	if settings.SearxngURL == "" && settings.BraveKey == "" {
		why := text.Errorf("no search service is set; set web.searxng_url or web.brave_key")
		return feature.Feature{
			Actions: []*action.Action{fetchAction(settings.Allow, convert)}, Off: []feature.Off{{Capability: capability.Name, Why: why}},
		}
	}
	return feature.Feature{Actions: []*action.Action{searchAction(settings), fetchAction(settings.Allow, convert)}}
}

type fetchInput struct {
	URL string `json:"url"`
	docpart.Range
}

func fetchAction(allowed guard, convert Converter) *action.Action {
	return action.New(action.Spec[fetchInput]{
		ID: fetchID, Title: "Fetch page", Description: "Read a web page as Markdown, or a linked document.", Capability: capability,
		Everyday: &action.Form{Description: "Read a web page.", Fields: "url"},
		Preview: func(ctx context.Context, env action.Env, in fetchInput) (action.Preview, error) {
			address, err := parseAddress(in.URL)
			if err != nil {
				return action.Preview{From: trust.Own}, err
			}
			preview := action.Preview{Preview: db.Preview{Target: address.Host, Detail: address.String()}, From: trust.Own}
			preview.Hazard, err = hazardOf(ctx, env, in)
			return preview, err
		},
		Apply: func(ctx context.Context, env action.Env, in fetchInput) (action.Outcome, error) {
			got, err := fetch(ctx, allowed, in.URL, env.Folder.MaxFile>>20)
			if err != nil {
				return action.Outcome{}, err
			} else if got.isFile() {
				shown, err := convert(ctx, env, fetchID, got.name, got.body, in.Range)
				return action.Outcome{Text: shown}, err
			}
			page, err := got.readable(ctx)
			return action.Outcome{Text: cmp.Or(page, "The page has no text. It may need JavaScript.")}, err
		},
	})
}

// hazardOf tells where an address came from: the user or a search, a link on a page, or the model itself.
func hazardOf(ctx context.Context, env action.Env, in fetchInput) (action.Hazard, error) {
	if typed, err := env.Typed(ctx, strings.TrimSuffix(strings.TrimPrefix(in.URL, "https://"), "/")); typed || err != nil {
		return action.Harmless, err
	}
	if found, err := env.Returned(ctx, searchID, addressLine(in.URL)); found || err != nil {
		return action.Harmless, err
	}
	for _, end := range []string{")", ` "`} {
		if linked, err := env.Returned(ctx, fetchID, "]("+in.URL+end); linked || err != nil {
			return action.FollowsLink, err
		}
	}
	return action.CarriesOut, nil
}

type searchInput struct {
	Query string `json:"query"`
}

func searchAction(settings config.Web) *action.Action {
	return action.New(action.Spec[searchInput]{
		ID: searchID, Title: "Search the web", Description: "Search the web.", Capability: capability,
		Everyday: &action.Form{Fields: "query"},
		Small:    &action.Form{Name: "search_the_web", Description: "Search the web for news, weather or prices.", Fields: "query"},
		Preview: func(_ context.Context, _ action.Env, in searchInput) (action.Preview, error) {
			if strings.TrimSpace(in.Query) == "" {
				return action.Preview{From: trust.Own}, text.Errorf("the query is empty")
			}
			return action.Preview{Preview: db.Preview{Detail: in.Query}, From: trust.Own}, nil
		},
		Apply: func(ctx context.Context, _ action.Env, in searchInput) (action.Outcome, error) {
			hits, err := search(ctx, settings, in.Query)
			return action.Outcome{Text: hits}, err
		},
	})
}

const maxHits = 8

// hit is a result of either service. SearXNG fills Content, and Brave Description.
type hit struct{ Title, URL, Content, Description string }

// findings is the answer of either service.
type findings struct {
	Results []hit
	// Unresponsive has an engine's name and its fault, for each that failed SearXNG.
	Unresponsive [][]string `json:"unresponsive_engines"`
	Web          struct{ Results []hit }
}

// search asks SearXNG if there is one, and otherwise Brave.
func search(ctx context.Context, settings config.Web, query string) (string, error) {
	root, endpoint := settings.SearxngURL, "/search?format=json"
	advice := text.Errorf("check web.searxng_url, and that SearXNG has json among its search.formats")
	header := http.Header{"Accept": {"application/json"}}
	if root == "" {
		root, endpoint, advice = settings.BraveURL, "/res/v1/web/search?text_decorations=false", text.Errorf("check web.brave_key and its quota")
		header.Set("X-Subscription-Token", settings.BraveKey)
	}
	// A redirect would take the key or the query somewhere that the owner did not name.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := get(ctx, client, strings.TrimRight(root, "/")+endpoint+"&q="+url.QueryEscape(query), header, 0)
	var found findings
	if err == nil && json.Unmarshal(answer.body, &found) != nil {
		err = text.Errorf("the answer is not a list of results")
	}
	if err != nil {
		return "", text.Errorf("the search failed: %w; %w", err, advice)
	}
	hits := append(found.Results, found.Web.Results...)
	if len(hits) == 0 && len(found.Unresponsive) > 0 {
		return "", text.Errorf("nothing was found, but some of SearXNG's engines failed: %.60q", found.Unresponsive)
	}
	var list strings.Builder
	for i, h := range hits[:min(len(hits), maxHits)] {
		fmt.Fprintf(&list, "%d. %s%s> %s\n\n", i+1, snippet(h.Title), addressLine(h.URL), snippet(cmp.Or(h.Content, h.Description)))
	}
	return cmp.Or(strings.TrimSpace(list.String()), "Nothing was found."), nil
}

func snippet(s string) string { return text.Line(html.UnescapeString(s), 400) }

// addressLine is how results give an address. No title or snippet can pass for such a line.
func addressLine(address string) string {
	return "\n" + strings.Join(strings.Fields(address), "%20") + "\n"
}
