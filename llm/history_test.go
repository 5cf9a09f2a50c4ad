package llm_test

import (
	"encoding/json"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bridge/config"
	"bridge/e2e/fake/model"
	"bridge/llm"
	"bridge/llm/openai"
)

// The command line can still set another seed.
var _ = flag.Set("rapid.seed", "1")

// drawHistory returns a history as the agent could have stored it from any model, and the
// lengths at which it could have been sent.
func drawHistory(t *rapid.T) (history []llm.Message, sent []int) {
	text := rapid.OneOf(rapid.SampledFrom([]string{"", " \n", "\x00", "a\xffb", "<b>"}), rapid.String())
	input := rapid.SampledFrom([]string{"{}", `{"a": 1}`, `{"a":`, "[1]", "null", "", "{\"a\":\"\xff\"}", `{"a":"\ud800"}`})
	extra := rapid.SampledFrom([]json.RawMessage{nil, []byte("null"), []byte(`[1]`), []byte(`{"from":"x","data":"{}"}`)})
	ids := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "functions.f:0", strings.Repeat("x", 90)}), 0, 3, rapid.ID)
	for range rapid.IntRange(1, 6).Draw(t, "steps") {
		if rapid.Bool().Draw(t, "assistant") {
			m := llm.Message{Role: llm.Assistant, Text: text.Draw(t, "text"), Extra: extra.Draw(t, "extra")}
			var results []llm.Message
			for _, id := range ids.Draw(t, "ids") {
				m.Calls = append(m.Calls, llm.Call{ID: id, Name: text.Draw(t, "name"), Input: input.Draw(t, "input"), Extra: extra.Draw(t, "extra")})
				results = append(results, result(id, text.Draw(t, "result")))
			}
			history = append(append(history, m), results...)
		} else {
			history = append(history, user(text.Draw(t, "text")))
			sent = append(sent, len(history))
		}
	}
	return append(history, user("last")), append(sent, len(history)+1)
}

func checkHistories(t *testing.T, m llm.Model, lastBody func() string, check func(*rapid.T, string)) {
	rapid.Check(t, func(rt *rapid.T) {
		history, sent := drawHistory(rt)
		before := ""
		for _, length := range sent {
			if _, err := m.Complete(t.Context(), llm.Request{System: "s", Messages: history[:length]}, nil); err != nil {
				rt.Fatalf("%#v", err)
			}
			body := lastBody()
			if !utf8.ValidString(body) || !strings.HasPrefix(body, strings.TrimRight(before, `\"]}`)) {
				rt.Fatalf("%q came after %q", body, before)
			}
			check(rt, body)
			before = body
		}
	})
}

func TestAnyHistorySuitsTheResponsesAPIAndExtendsTheLastRequest(t *testing.T) {
	server, m := atResponses(t)
	checkHistories(t, m, func() string { return string(lastRequest(server).Body) }, func(t *rapid.T, body string) {
		if !strings.Contains(body, `"input":[`) || len(server.Refusals()) > 1 {
			t.Fatalf("%s was sent after %q", body, server.Refusals())
		}
	})
}

func TestAnyHistorySuitsOpenAIAndExtendsTheLastRequest(t *testing.T) {
	server := model.New(t)
	last := func() model.Request { return server.Wait(t, func(model.Request) bool { return true }) }
	m := openai.New(config.LLM{BaseURL: server.URL, Model: model.Name})
	checkHistories(t, m, func() string { return string(last().Body) }, func(t *rapid.T, body string) {
		before := "assistant"
		for _, m := range last().Messages {
			if m.Role == before && m.Role != "tool" || m.Text == "" && m.Calls == nil || len(m.CallID) > 40 {
				t.Fatalf("%+v in %s", m, body)
			}
			before = m.Role
		}
	})
}

func TestAnyHistorySuitsAnthropicAndExtendsTheLastRequest(t *testing.T) {
	s := serve(t, ok(claude.say("Hi")))
	name := regexp.MustCompile(`^[\w-]+$`)
	checkHistories(t, claude.at(s.url), s.last, func(t *rapid.T, body string) {
		var request struct {
			Messages []struct {
				Role    string
				Content []struct {
					Type, Text, ID, Name string
					Input                json.RawMessage
					CallID               string `json:"tool_use_id"`
				}
			}
		}
		if err := json.Unmarshal([]byte(body), &request); err != nil {
			t.Fatal(err)
		}
		var seen, open []string
		for i, m := range request.Messages {
			good := m.Role == []string{"user", "assistant"}[i%2] && len(m.Content) >= max(len(open), 1)
			due := open
			open = nil
			for j, b := range m.Content {
				switch {
				case j < len(due):
					good = good && b.Type == "tool_result" && b.CallID == due[j]
				case b.Type == "tool_use":
					good = good && name.MatchString(b.ID) && name.MatchString(b.Name) && !slices.Contains(seen, b.ID) &&
						b.Input[0] == '{' && !strings.Contains(string(b.Input), `"\ud800`)
					seen, open = append(seen, b.ID), append(open, b.ID)
				default:
					good = good && b.Type == "text" && strings.TrimSpace(b.Text) != ""
				}
			}
			if !good {
				t.Fatalf("message %d of %s", i, body)
			}
		}
	})
}

func TestHistoryLosesNoWords(t *testing.T) {
	s := serve(t, ok(openAI.say("Hi")))
	history := []llm.Message{user("two"), {Role: llm.Assistant, Calls: []llm.Call{{ID: "a", Name: "f", Input: `{"path":`}}}, result("a", "bad input")}
	complete(t, openAI.at(s.url), history...)
	wantIn(t, s.last(), `"hello\n\ntwo"`, quote(`{"invalid_input":"{\"path\":"}`))
	if history[1].Calls[0].Input != `{"path":` {
		t.Errorf("the caller's history was changed: %+v", history)
	}
}
