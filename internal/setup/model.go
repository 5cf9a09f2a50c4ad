package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/llm"
	"bridge/config"
)

const (
	// testTimeout leaves a local server time to load the model.
	testTimeout  = 3 * time.Minute
	listedModels = 8
	smallContext = 8192
)

// Model finds a model and tests it. It returns llm.provider, llm.base_url, llm.api_key (which
// may be empty) and llm.model, or nothing if the user skips. A key goes only to the provider
// that the user has chosen.
func Model(ctx context.Context, t *Terminal, environ []string, newModel func(config.LLM) llm.Model) (map[string]string, error) {
	for {
		chosen, err := t.chooseSource(ctx, append(keysIn(environ), runningServers(ctx, environ)...))
		if err != nil || chosen == nil {
			return nil, err
		}
		settings := chosen.settings
		if settings.BaseURL == "" {
			continue
		}
		if settings.Model, err = t.chooseModel(ctx, *chosen); err != nil {
			return nil, err
		}
		if settings.Model == "" {
			continue
		}
		next := saveAnyway
		if !t.test(ctx, newModel(settings)) {
			next, err = t.afterFailure(ctx)
		}
		switch {
		case err != nil || next == skip:
			return nil, err
		case next == saveAnyway:
			return map[string]string{
				"llm.provider": settings.Provider,
				"llm.base_url": settings.BaseURL,
				"llm.api_key":  settings.APIKey,
				"llm.model":    settings.Model,
			}, nil
		}
	}
}

// chooseSource returns nil to skip, and a source with no address to go back.
func (t *Terminal) chooseSource(ctx context.Context, found []source) (*source, error) {
	var options []string
	for _, s := range found {
		options = append(options, s.label)
	}
	options = append(options, "A provider, with an API key that I type", "A server at an address that I type", "Skip for now")
	at, err := t.Choose(ctx, "\nWhere is the model that Bridge should use?", options...)
	switch {
	case err != nil:
		return nil, err
	case at < len(found):
		return &found[at], nil
	case at == len(found):
		return t.askService(ctx)
	case at == len(found)+1:
		return t.askServer(ctx)
	}
	return nil, nil
}

func (t *Terminal) askService(ctx context.Context) (*source, error) {
	var names []string
	for _, s := range services {
		names = append(names, s.name)
	}
	at, err := t.Choose(ctx, "Which provider?", names...)
	if err != nil {
		return nil, err
	}
	key, err := t.AskSecret(ctx, names[at]+" API key, or Enter to go back")
	if key == "" {
		return &source{}, err
	}
	return new(services[at].source(key)), nil
}

func (t *Terminal) askServer(ctx context.Context) (*source, error) {
	typed, err := t.Ask(ctx, "Address, such as http://localhost:8000/v1", "")
	if err != nil {
		return nil, err
	}
	address, ok := parseAddress(typed)
	if !ok {
		t.Printf("An address begins with http:// or https://.\n")
		return &source{}, nil
	}
	api, err := t.Choose(ctx, "Which API does it speak?", "OpenAI's, as most servers do", "Anthropic's")
	if err != nil {
		return nil, err
	}
	provider := []string{"openai", "anthropic"}[api]
	if provider == "openai" && address.Path == "" {
		address.Path = "/v1"
	}
	key, err := t.AskSecret(ctx, "API key, or Enter for none")
	return &source{settings: config.LLM{Provider: provider, BaseURL: address.String(), APIKey: key}}, err
}

// chooseModel returns no name to go back.
func (t *Terminal) chooseModel(ctx context.Context, s source) (string, error) {
	names, err := s.models(ctx)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		t.Printf("Warning: cannot list the models: %s\n", explain(err))
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		names = slices.Clip(names[:min(len(names), listedModels)])
		at, err := t.Choose(ctx, "Which model?", append(names, "Another, by name")...)
		if err != nil || at < len(names) {
			return names[at], err
		}
	}
	return t.Ask(ctx, "The model's name, or Enter to go back", "")
}

// test reports whether the model makes a tool call, and says what it found.
func (t *Terminal) test(ctx context.Context, model llm.Model) bool {
	t.Printf("Testing %s with a tool call...\n", model.Name())
	finding, works := TestModel(ctx, model)
	if ctx.Err() == nil {
		t.Printf("%s\n", finding)
	}
	return works
}

// TestModel asks a model for a tool call, and says what it found.
func TestModel(ctx context.Context, model llm.Model) (finding string, works bool) {
	limited, cancel := context.WithTimeout(ctx, testTimeout)
	defer cancel()
	response, err := model.Complete(limited, llm.Request{
		Tools: []llm.Tool{{
			Name:        "save_note",
			Description: "Save a note.",
			Schema:      json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`),
		}},
		Messages: []llm.Message{{Role: llm.User, Text: `Call save_note with the text "hello".`}},
	}, nil)
	switch {
	case err != nil:
		return "Warning: the test failed: " + explain(err), false
	case !slices.ContainsFunc(response.Message.Calls, savesNote):
		return "Warning: the model answered, but made no usable tool call. It can chat, but may not act.", false
	}
	if tokens := model.ContextTokens(ctx); tokens < smallContext {
		return fmt.Sprintf("It works.\nIts context is only %d tokens, so it will forget quickly. Raise that in the server (for Ollama, with OLLAMA_CONTEXT_LENGTH).", tokens), true
	}
	return "It works.", true
}

func savesNote(call llm.Call) bool {
	var input struct{ Text string }
	return call.Name == "save_note" && json.Unmarshal([]byte(call.Input), &input) == nil && input.Text != ""
}

var explanations = map[llm.Fault]string{
	llm.Unreachable:  "the server cannot be reached.",
	llm.Overloaded:   "the server is busy or failing.",
	llm.Unauthorized: "the key was refused.",
	llm.NoCredit:     "the account has no credit.",
	llm.UnknownModel: "there is no such model or address.",
	llm.Empty:        "the answer was empty.",
}

func explain(err error) string {
	if failed, ok := errors.AsType[*llm.Error](err); ok {
		return strings.TrimSpace(cmp.Or(explanations[failed.Fault], "the request was refused.") + " " + failed.Detail)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer came in time."
	}
	return err.Error()
}
