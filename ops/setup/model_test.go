package setup_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/config"
	"bridge/e2e/fake/model"
	"bridge/llm"
	"bridge/llm/ollama"
	"bridge/llm/openai"
)

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// findModel starts the questions, with the local servers' addresses on one that has no model.
func (u *user) findModel(newModel func(config.LLM) llm.Model, environ ...string) func() (map[string]string, error) {
	nothing := listen(u.t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			u.t.Error("a key went to a local server")
		}
		http.NotFound(w, r)
	})
	environ = append([]string{"OLLAMA_HOST=" + nothing, "LM_STUDIO_HOST=" + nothing, "LLAMA_SERVER_HOST=" + nothing}, environ...)
	w := u.wizard(append(environ, "BRIDGE_DISCORD_TOKEN=unused")...)
	w.Doctor.NewModel = newModel
	return start(func() (map[string]string, error) {
		err := w.FirstRun(u.t.Context())
		return w.Doctor.Store.Settings(), err
	})
}

func callFirstTool(r model.Request) model.Response {
	return model.Response{Calls: []model.Call{{Name: r.Tools[0], Input: `{"text":"hello"}`}}}
}

func toolCaller(t *testing.T) *model.Server {
	server := model.New(t)
	server.Script(callFirstTool)
	return server
}

func wantSettings(t *testing.T, outcome func() (map[string]string, error), address, key, name string) {
	t.Helper()
	want := map[string]string{"llm.provider": "openai", "llm.base_url": address, "llm.api_key": key, "llm.model": name}
	maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
	if got, err := outcome(); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestALocalServerTakesOneKeystroke(t *testing.T) {
	u, server := newUser(t), toolCaller(t)
	host := strings.TrimSuffix(strings.TrimPrefix(server.URL, "http://"), "/v1")
	outcome := u.findModel(openai.New, "OLLAMA_HOST="+strings.Replace(host, "127.0.0.1", "0.0.0.0", 1))
	u.see("1) Ollama at " + host)
	u.answer("[1]: ", "")
	u.see("It works:")
	wantSettings(t, outcome, server.URL, "", model.Name)
}

func TestAKeyIsSentOnlyOnceItsProviderIsChosen(t *testing.T) {
	u, server := newUser(t), toolCaller(t)
	var contacted atomic.Bool
	unchosen := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a provider was contacted unasked") })
	gateway := listen(t, func(w http.ResponseWriter, r *http.Request) {
		contacted.Store(r.Header.Get("Authorization") == "Bearer sk-two")
		_, _ = io.WriteString(w, `{"data":[{"id":"text-embedding-3"},{"id":"o1"},{"id":"gpt-5.9-mini"},{"id":"gpt-5.10-mini"},{"id":"gpt-5-mini"}]}`)
	})
	outcome := u.findModel(func(settings config.LLM) llm.Model {
		settings.BaseURL = server.URL
		return openai.New(settings)
	}, "ANTHROPIC_API_KEY=sk-one", "ANTHROPIC_BASE_URL="+unchosen, "OPENAI_API_KEY=sk-two", "OPENAI_BASE_URL="+gateway)
	u.see("[1]: ")
	if contacted.Load() {
		t.Error("the key was sent before the choice")
	}
	u.answer("", "2")
	u.see("4) o1\r\n  5) Another")
	u.answer("[1]: ", "")
	wantSettings(t, outcome, gateway, "sk-two", "gpt-5.10-mini")
	if screen := u.see("It works:"); strings.Contains(screen, "sk-") || !contacted.Load() {
		t.Errorf("a key was shown, or not used:\n%s", screen)
	}
}

func TestTheNewestFairlyPricedModelThatPassesItsTestComesFirst(t *testing.T) {
	u, server := newUser(t), toolCaller(t)
	gateway := listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"gpt-5.4-mini"},{"id":"gpt-6-astra"},{"id":"gpt-5.6-luna"},`+
			`{"id":"gpt-5.6-terra"},{"id":"gpt-6-luna"}]}`)
	})
	noAccess := listen(t, http.NotFound)
	outcome := u.findModel(func(settings config.LLM) llm.Model {
		if settings.BaseURL = server.URL; settings.Model == "gpt-6-luna" {
			settings.BaseURL = noAccess
		}
		return openai.New(settings)
	}, "OPENAI_API_KEY=sk-one", "OPENAI_BASE_URL="+gateway)
	u.answer("[1]: ", "")
	u.see("1) gpt-5.6-terra\r\n  2) gpt-6-luna\r\n  3) gpt-5.6-luna\r\n  4) gpt-5.4-mini\r\n  5) gpt-6-astra")
	u.answer("[1]: ", "")
	wantSettings(t, outcome, gateway, "sk-one", "gpt-5.6-terra")
}

func TestAModelThatFailsItsTestCanBeSavedAnyway(t *testing.T) {
	for warning, response := range map[string]model.Response{
		"no usable tool call":              {Text: "Hello!"},
		"check api_key\r\nWrong key [key]": {Status: 401, ErrorBody: `{"error":"Wrong key sk-typed"}`},
	} {
		u, server := newUser(t), model.New(t)
		server.Script(func(model.Request) model.Response { return response })
		outcome := u.findModel(openai.New)
		u.answer("[1]: ", "3")
		u.answer("/v1: ", "not an address")
		u.answer("[1]: ", "3")
		u.answer("/v1: ", strings.TrimSuffix(server.URL, "v1"))
		u.answer("[1]: ", "")
		u.answer("(hidden): ", "sk-typed")
		u.see(warning)
		u.answer("[1]: ", "2")
		wantSettings(t, outcome, server.URL, "sk-typed", model.Name)
	}
}

func TestAModelKeepsItsPricesAndAServerItsLocalSwitch(t *testing.T) {
	server := toolCaller(t)
	for was, price := range map[string]string{model.Name: "3", "another": ""} {
		u := newUser(t)
		w := u.wizard("OLLAMA_HOST=ftp://", "LM_STUDIO_HOST=ftp://", "LLAMA_SERVER_HOST=ftp://", "OPENAI_API_KEY=sk-new", "OPENAI_BASE_URL="+server.URL)
		w.Doctor.NewModel = openai.New
		old := map[string]string{"llm.model": was, "llm.base_url": server.URL, "llm.api_key": "sk-old", "llm.input_price": "3", "llm.local": "false"}
		if err := w.Doctor.Store.Replace(t.Context(), "llm", old); err != nil {
			t.Fatal(err)
		}
		outcome := start(func() (map[string]string, error) {
			err := w.Menu(t.Context())
			return w.Doctor.Store.Settings(), err
		})
		for _, choice := range []string{"2", "1", "1"} {
			u.answer("[1]: ", choice)
		}
		if got, err := outcome(); err != nil || got["llm.api_key"] != "sk-new" || got["llm.input_price"] != price || w.Settings.LLM.Local {
			t.Errorf("after %s: %v, %v", was, got, err)
		}
	}
}

func TestSkippingGivesNoSettings(t *testing.T) {
	u := newUser(t)
	outcome := u.findModel(openai.New)
	u.answer("[1]: ", "") // Ollama
	u.see("It does not answer at")
	u.see("ollama.com")
	u.answer("[Y/n] ", "") // still not there
	u.answer("[Y/n] ", "n")
	u.answer("[1]: ", "2") // a provider
	u.answer("[1]: ", "")
	u.answer("(hidden): ", "") // back
	u.answer("[1]: ", "4")
	if got, err := outcome(); len(got) > 0 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheProposedModelAndItsContextFitTheMemory(t *testing.T) {
	const gib = 1 << 30
	for _, c := range []struct {
		memory         uint64
		model, context string
	}{
		{0, "granite3.3:2b", "8192"}, {38 * gib / 10, "granite3.3:2b", "8192"}, {76 * gib / 10, "granite3.3:2b", "16384"},
		{153 * gib / 10, "qwen3:8b", "16384"}, {62 * gib, "gpt-oss:20b", "32768"},
	} {
		u, server := newUser(t), model.NewProvider(t, model.Ollama.Empty(c.model))
		server.Script(callFirstTool)
		w := u.wizard("OLLAMA_HOST="+strings.TrimSuffix(server.URL, "/v1"), "LM_STUDIO_HOST=ftp://", "LLAMA_SERVER_HOST=ftp://")
		w.Memory, w.Doctor.NewModel = c.memory, func(settings config.LLM) llm.Model { return ollama.Or(openai.New(settings), settings) }
		outcome := start(func() (map[string]string, error) {
			err := w.Menu(t.Context())
			return w.Doctor.Store.Settings(), err
		})
		u.answer("[1]: ", "6") // a further model
		u.answer("skip: ", "own")
		for range 2 {
			u.answer("[1]: ", "")
			u.see("1) " + c.model + ", a download of")
			u.answer("[1]: ", "")
		}
		u.answer("[1]: ", "") // no role
		u.answer("[1]: ", "")
		if got, err := outcome(); err != nil || got["profiles.own.model"] != c.model || got["profiles.own.context_tokens"] != c.context {
			t.Errorf("with %d bytes: %v, %v", c.memory, got, err)
		}
	}
}
