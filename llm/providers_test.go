package llm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"bridge/config"
	"bridge/e2e/fake/model"
	"bridge/llm"
	"bridge/llm/openai"
)

func TestProgressShowsAllVisibleText(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider) {
		long := strings.Repeat("x", 200<<10)
		var shown []string
		got, err := p.at(serve(t, ok(p.say("<thi", "nk>secret</th", "ink>\nOne", " two\x00", long))).url).
			Complete(t.Context(), hello, func(text string) { shown = append(shown, text) })
		if err != nil || !slices.Equal(shown, []string{"One", "One two", "One two" + long}) || got.Message.Text != shown[2] {
			t.Errorf("got %.20q, %v", shown, err)
		}
	})
}

func TestCancellingEndsAStreamAndHangsUp(t *testing.T) {
	server := model.New(t)
	server.Script(func(model.Request) model.Response { return model.Response{Text: "abcd", Hold: make(chan struct{})} })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := openai.New(config.LLM{BaseURL: server.URL, Model: model.Name}).Complete(ctx, hello, func(string) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-server.Requests()[0].Ctx.Done()
}

func TestKeysInTheEnvironmentAreNotSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, key)
	}
	eachProvider(t, func(t *testing.T, p provider) {
		s := serve(t, ok(p.say("Hi")))
		complete(t, p.new(config.LLM{BaseURL: s.url, Model: "m"}))
		if strings.Contains(fmt.Sprint(s.header), key) {
			t.Errorf("sent %v", s.header)
		}
	})
}

func TestAWrongAddressIsNamedAndARedirectNotFollowed(t *testing.T) {
	eachProvider(t, func(t *testing.T, p provider) {
		elsewhere := serve(t, ok(p.say("Hi")))
		wantFault(t, p.at(listen(t, http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect).ServeHTTP)), llm.UnknownModel)
		wantFault(t, p.at(serve(t, ok("<html>Welcome</html>")).url), llm.UnknownModel)
		if len(elsewhere.requests()) > 0 {
			t.Error("the key went to another server")
		}
	})
}

func TestConnectionsAreKeptForTheNextBurst(t *testing.T) {
	const burst = 200
	var mu sync.Mutex
	var arrived sync.WaitGroup
	peers := map[string]bool{}
	m := openAI.at(listen(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		peers[r.RemoteAddr] = true
		mu.Unlock()
		arrived.Done()
		arrived.Wait()
		_, _ = io.WriteString(w, openAI.say("Hi"))
	}))
	for range 2 {
		arrived.Add(burst)
		var calls sync.WaitGroup
		for range burst {
			calls.Go(func() {
				if _, err := m.Complete(t.Context(), hello, nil); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	if len(peers) > burst*3/2 {
		t.Errorf("two bursts of %d used %d connections", burst, len(peers))
	}
}

func TestTheContextSizeIsAskedOfTheServer(t *testing.T) {
	type pages map[string]string
	for name, c := range map[string]struct {
		provider
		pages
		want int
	}{
		"silent":             {openAI, pages{"/v1/models": `{"data":[{"id":"m"}]}`}, 32768},
		"OpenRouter":         {openAI, pages{"/v1/models": `{"data":[{"id":"x","context_length":1},{"id":"m","context_length":9000}]}`}, 9000},
		"vLLM":               {openAI, pages{"/v1/models": `{"data":[{"id":"m","max_model_len":9000}]}`}, 9000},
		"llama-server":       {openAI, pages{"/props": `{"default_generation_settings":{"n_ctx":9000}}`}, 9000},
		"Ollama":             {openAI, pages{"/api/ps": `{"models":[{"name":"m:latest","context_length":9000}]}`}, 9000},
		"Ollama, not loaded": {openAI, pages{"/api/ps": `{"models":[]}`}, 4096},
		"LM Studio": {openAI, pages{
			"/props": `{"error":"Unexpected endpoint"}`, "/api/ps": `{"error":"Unexpected endpoint"}`,
			"/api/v0/models": `{"data":[{"id":"m","state":"loaded","max_context_length":131072,"loaded_context_length":9000}]}`,
		}, 9000},
		"Anthropic":                 {claude, pages{"/v1/models/m": `{"max_input_tokens":9000}`}, 9000},
		"llama-server as Anthropic": {claude, pages{"/props": `{"default_generation_settings":{"n_ctx":9000}}`}, 9000},
	} {
		address := listen(t, func(w http.ResponseWriter, r *http.Request) {
			if c.pages[r.URL.Path] == "" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = io.WriteString(w, c.pages[r.URL.Path])
		})
		if got := c.at(address).ContextTokens(t.Context()); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
		if got := c.new(config.LLM{BaseURL: address, Model: "m", ContextTokens: 5}).ContextTokens(t.Context()); got != 5 {
			t.Errorf("%s: got %d in spite of the setting", name, got)
		}
	}
}

func TestEachProvidersContextSizeIsFound(t *testing.T) {
	for _, p := range model.Providers {
		open := openAI.new
		if p.Name == model.Anthropic.Name {
			open = claude.new
		}
		m := open(config.LLM{BaseURL: model.NewProvider(t, p).URL, APIKey: model.Key, Model: p.Model})
		if got := m.ContextTokens(t.Context()); got != p.Context {
			t.Errorf("%s: got %d, want %d", p.Name, got, p.Context)
		}
	}
}

// BenchmarkAnswer times a request and an answer of 100 pieces, the server's side included.
func BenchmarkAnswer(b *testing.B) {
	for _, p := range []provider{openAI, claude} {
		answer := p.say(slices.Repeat([]string{"word "}, 100)...)
		m := p.at(listen(b, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, answer)
		}))
		line := strings.Repeat("a plain sentence. ", 12)
		for _, messages := range []int{2, 600} {
			history := slices.Repeat([]llm.Message{{Role: llm.Assistant, Text: line}, user(line)}, messages/2)
			b.Run(fmt.Sprint(p.name, "/", messages), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					complete(b, m, history...)
				}
			})
		}
	}
}

func TestAnEmptyAnswerIsAskedForAgainWithANoteThatIsNotKept(t *testing.T) {
	for tokens, note := range map[string]string{"1": "Your last reply was empty.", "25": "Call an offered tool"} {
		s := serve(t, ok(events(`{"usage":{"completion_tokens":`+tokens+`}}`)+finish("stop")), ok(openAI.say("Hi")))
		m := openAI.at(s.url)
		complete(t, m)
		wantIn(t, s.last(), note)
		if complete(t, m); s.last() != s.requests()[0] {
			t.Errorf("the next request is %s", s.last())
		}
	}
}
