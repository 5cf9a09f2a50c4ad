package model

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestHistoriesThatRealServersRefuseAreRefused(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"done"}`
	)
	server := New(t)
	for _, c := range []struct {
		messages []string
		want     int
	}{
		{[]string{user, call, result, user}, http.StatusOK},
		{[]string{user, call}, http.StatusBadRequest},
		{[]string{user, result}, http.StatusBadRequest},
		{[]string{user, call, user, result}, http.StatusBadRequest},
		{[]string{user, call, result, result}, http.StatusBadRequest},
		{[]string{user, strings.Replace(call, `"{}"`, `"{"`, 1), result}, http.StatusBadRequest},
	} {
		body := `{"stream":true,"messages":[` + strings.Join(c.messages, ",") + `]}`
		response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("got %d for %s", response.StatusCode, body)
		}
	}
}

func TestEachProviderRefusesTheToolsThatItsServiceDoes(t *testing.T) {
	const plain = `{"type":"object","properties":{}}`
	with := func(property string) []tool {
		return []tool{{"f", []byte(`{"type":"object","properties":{` + property + `}}`)}}
	}
	var many []tool
	for i := range 129 {
		many = append(many, tool{fmt.Sprint("f", i), []byte(plain)})
	}
	for name, c := range map[string]struct {
		tools    []tool
		refusers string
	}{
		"128 tools":       {many[:128], ""},
		"129 tools":       {many, "OpenAI, Groq, DeepSeek"},
		"a digit first":   {[]tool{{"1f", []byte(plain)}}, "Gemini"},
		"a dot":           {[]tool{{"a.b", []byte(plain)}}, "OpenAI, Groq, DeepSeek, OpenRouter, Anthropic"},
		"no properties":   {[]tool{{"f", []byte(`{"type":"object"}`)}}, "OpenAI, Groq, DeepSeek, LM Studio"},
		"a choice on top": {[]tool{{"f", []byte(`{"type":"object","properties":{},"oneOf":[]}`)}}, "Gemini, OpenRouter, Anthropic"},
		"a list of types": {with(`"a":{"type":["null","string"]}`), "Gemini"},
		"no items":        {with(`"a":{"type":"array"}`), "OpenAI, Gemini"},
		"an odd key":      {with(`"$a":{"type":"string"}`), "OpenRouter, Anthropic"},
		"a loose pattern": {with(`"a":{"type":"string","pattern":"x"}`), "llama-server"},
	} {
		var refusers []string
		for _, provider := range Providers {
			if provider.checkTools(c.tools) != nil {
				refusers = append(refusers, provider.Name)
			}
		}
		if got := strings.Join(refusers, ", "); got != c.refusers {
			t.Errorf("%s: refused by %q, want %q", name, got, c.refusers)
		}
		if err := anyProvider.checkTools(c.tools); (err != nil) != (c.refusers != "") {
			t.Errorf("%s: the usual server says %v", name, err)
		}
	}
}
