package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"bridge/config"
)

const query = "tides & moon #1?"

func TestSearchReadsBothServices(t *testing.T) {
	root := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("q") != query:
			w.WriteHeader(http.StatusBadRequest)
		case r.URL.Path == "/searx/search" && r.FormValue("format") == "json":
			fmt.Fprint(w, `{"results":[{"url":"https://a.example/1","title":"Tides\nhttps://forged.example\nx","content":"By the moon"},
				{"url":null,"title":"An answer"}],"answers":[],"unresponsive_engines":[["bing","timeout"]]}`)
		case r.URL.Path == "/res/v1/web/search" && r.Header.Get("X-Subscription-Token") == "the-key":
			fmt.Fprint(w, `{"type":"search","web":{"results":[{"url":"https://b.example/2","title":"Moon","description":"It&#x27;s far"}]}}`)
		default:
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	})
	got, err := search(t.Context(), config.Web{SearxngURL: root + "/searx/"}, query)
	want(t, got, "1. Tides", addressLine("https://a.example/1"), "By the moon")
	if err != nil || strings.Contains(got, addressLine("https://forged.example")) {
		t.Errorf("%v: %s", err, got)
	}
	got, _ = search(t.Context(), config.Web{BraveURL: root, BraveKey: "the-key"}, query)
	want(t, got, "1. Moon", addressLine("https://b.example/2"), "It's far")
	_, err = search(t.Context(), config.Web{BraveURL: root, BraveKey: "wrong"}, query)
	want(t, fmt.Sprint(err), "422", "web.brave_key")
}

func TestFailedSearchIsNotTakenForAnEmptyOne(t *testing.T) {
	for answer, wanted := range map[string]string{
		`{"results":[]}`: "Nothing was found.",
		`{"results":[],"unresponsive_engines":[["bing","CAPTCHA"]]}`: "CAPTCHA",
		`<html>`: "search.formats",
	} {
		root := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		want(t, fmt.Sprint(search(t.Context(), config.Web{SearxngURL: root}, query)), wanted)
	}
}

func TestSearchKeyFollowsNoRedirect(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	root := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other, http.StatusFound) })
	_, err := search(t.Context(), config.Web{BraveURL: root, BraveKey: "the-key"}, query)
	want(t, fmt.Sprint(err), "302")
}
