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

	"bridge/config"
	"bridge/internal/text"
)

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
	answer, err := get(ctx, client, strings.TrimRight(root, "/")+endpoint+"&q="+url.QueryEscape(query), header)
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
