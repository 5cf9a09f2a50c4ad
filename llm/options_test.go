package llm_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"bridge/config"
	"bridge/e2e/fake/model"
	"bridge/llm"
	"bridge/llm/openai"
)

func TestOptionsAreSentOnlyWhenSet(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider) {
		s := serve(t, ok(p.say("Hi")))
		complete(t, p.at(s.url))
		for _, name := range []string{"temperature", "top_p", "penalty", "null", "retries"} {
			if strings.Contains(s.last(), name) {
				t.Errorf("%s is in %s", name, s.last())
			}
		}
		req := hello
		req.Options = llm.Options{Temperature: new(0.0), TopP: new(0.5), PresencePenalty: new(1.0), FrequencyPenalty: new(2.0), MaxTokens: new(7)}
		if _, err := p.at(s.url).Complete(t.Context(), req, nil); err != nil {
			t.Fatal(err)
		}
		wantIn(t, s.last(), `"temperature":0,`, `"top_p":0.5,`, `"max_tokens":7,`)
		if strings.Contains(s.last(), `"presence_penalty":1,"frequency_penalty":2,`) != (p.name == "openai") {
			t.Errorf("only OpenAI's API takes penalties: %s", s.last())
		}
	})
}

func TestOutputLimitIsRenamedWhenTheServerAsks(t *testing.T) {
	s := serve(t, reply{http.StatusBadRequest, `{"error":{"message":"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`}, ok(openAI.say("Hi")))
	req := hello
	req.MaxTokens = new(7)
	if _, err := openAI.at(s.url).Complete(t.Context(), req, nil); err != nil || strings.Contains(s.last(), "max_tokens") {
		t.Errorf("got %v after %s", err, s.last())
	}
	wantIn(t, s.last(), `"max_completion_tokens":7`)
}

func TestMaxRetriesCountsRepeatsOfPassingFaultsOnly(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider) {
		for _, c := range []struct{ status, retries, tries int }{{503, 0, 1}, {503, 1, 2}, {401, 3, 1}} {
			s, req := serve(t, reply{c.status, ""}), hello
			req.MaxRetries = &c.retries
			if _, err := p.at(s.url).Complete(t.Context(), req, nil); err == nil || len(s.requests()) != c.tries {
				t.Errorf("%+v gave %v after %d tries", c, err, len(s.requests()))
			}
		}
	})
}

func TestImagesSurviveTheJoiningOfMessages(t *testing.T) {
	shown := user("look")
	shown.Images = []llm.Image{{MIME: "image/png", Data: []byte("abc")}}
	history := []llm.Message{shown, user("well?"), {Role: llm.Assistant, Text: "A cat."}, user("thanks")}

	server := model.New(t)
	complete(t, openai.New(config.LLM{BaseURL: server.URL, Model: model.Name}), history...)
	got := server.Requests()[0]
	want := model.Message{Role: "user", Text: "hello\n\nlook\n\nwell?", Images: []model.Image{{MIME: "image/png", Data: []byte("abc")}}}
	if !reflect.DeepEqual(got.Messages[0], want) || got.Last().Images != nil {
		t.Errorf("got %+v", got.Messages)
	}

	s := serve(t, ok(claude.say("Hi")))
	complete(t, claude.at(s.url), history...)
	wantIn(t, s.last(), `[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"YWJj"}},{"type":"text","text":"hello`)
}

func TestARefusedSettingIsLeftOutFromThenOn(t *testing.T) {
	for refusal, gone := range map[string]string{
		"`temperature` is deprecated for this model.":                      "temperature",
		"`temperature` and `top_p` cannot both be specified":               "top_p",
		"Argument not supported on this model: presencePenalty":            "presence_penalty",
		"Invalid JSON payload received. Unknown name frequency_penalty":    "frequency_penalty",
		"max_tokens is too large: 7. This model supports at most 5 tokens": "max_tokens",
	} {
		s := serve(t, reply{http.StatusBadRequest, refusal}, ok(openAI.say("Hi")))
		m, req := openAI.at(s.url), hello
		req.Options = llm.Options{Temperature: new(0.5), TopP: new(0.5), PresencePenalty: new(1.0), FrequencyPenalty: new(1.0), MaxTokens: new(7)}
		for range 2 {
			if _, err := m.Complete(t.Context(), req, nil); err != nil {
				t.Fatal(err)
			}
			for _, name := range []string{"temperature", "top_p", "presence_penalty", "frequency_penalty", "max_tokens"} {
				if strings.Contains(s.last(), name) == (name == gone) {
					t.Errorf("after %q, the request is %s", refusal, s.last())
				}
			}
		}
	}
}

func TestASettingIsKeptUnlessLeavingOutThatValueHelped(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider) {
		refusal, fine := reply{http.StatusBadRequest, "temperature: range 0..1"}, ok(p.say("Hi"))
		s := serve(t, refusal, refusal, refusal, fine)
		m, req := p.at(s.url), hello
		for _, temperature := range []float64{1.5, 1.5, 0.5} {
			req.Temperature = &temperature
			_, _ = m.Complete(t.Context(), req, nil)
		}
		sent := s.requests()
		wantIn(t, sent[2], `"temperature":1.5`)
		wantIn(t, sent[4], `"temperature":0.5`)
	})
}
