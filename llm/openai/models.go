package openai

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"regexp"
	"strings"

	"bridge/config"
	"bridge/llm/internal/wire"
)

type listing struct {
	Data []struct {
		ID            string `json:"id"`
		ContextLength int    `json:"context_length"`     // OpenRouter
		ContextWindow int    `json:"context_window"`     // Groq
		MaxModelLen   int    `json:"max_model_len"`      // vLLM
		MaxContext    int    `json:"max_context_length"` // Mistral
	} `json:"data"`
}

// Models returns the names of the models that a server offers, in its own order.
func Models(ctx context.Context, settings config.LLM) ([]string, error) {
	m := newModel(settings)
	list, err := wire.Get[listing](ctx, m.client, m.base+"/models")
	var names []string
	for _, entry := range list.Data {
		names = append(names, strings.TrimPrefix(entry.ID, "models/")) // Gemini's prefix
	}
	return names, err
}

// askSize reads the list of models, then the server's own API, and then goes by the model's name.
func (m *model) askSize(ctx context.Context) (wire.Size, error) {
	if m.atOpenAI {
		return m.sizeByName(), nil // OpenAI does not tell
	}
	list, err := wire.Get[listing](ctx, m.client, m.base+"/models")
	if wire.Temporary(err) {
		return wire.Size{}, err
	}
	for _, entry := range list.Data {
		tokens := cmp.Or(entry.ContextLength, entry.ContextWindow, entry.MaxModelLen, entry.MaxContext)
		if entry.ID == m.name && tokens > 0 {
			return wire.Size{Tokens: tokens}, nil
		}
		if entry.ID == "models/"+strings.TrimPrefix(m.name, "models/") && strings.HasSuffix(m.base, "/openai") {
			return m.askGemini(ctx, entry.ID)
		}
	}
	return cmp.Or(m.client.LocalSize(ctx, strings.TrimSuffix(m.base, "/v1"), m.name), m.sizeByName()), nil
}

// askGemini uses Gemini's own API, which is at the same server and takes the key in another header.
func (m *model) askGemini(ctx context.Context, id string) (wire.Size, error) {
	type description struct{ InputTokenLimit int }
	client := wire.NewClient(http.Header{"X-Goog-Api-Key": {m.key}}, m.key)
	described, err := wire.Get[description](ctx, client, strings.TrimSuffix(m.base, "openai")+id)
	return cmp.Or(wire.Size{Tokens: described.InputTokenLimit}, m.sizeByName()), err
}

// families are the models whose servers may not tell their size.
var families = []struct {
	name   *regexp.Regexp
	tokens int
}{
	// Of GPT-5's 400,000 this much may be input. Later models take more, at twice the price.
	{regexp.MustCompile(`^gpt-(4\.1|[5-9])`), 272_000},
	{regexp.MustCompile(`^(gpt-4o|gpt-4-turbo|o\d)`), 128_000},
	{regexp.MustCompile(`^gemini-`), 1_048_576},
}

func (m *model) sizeByName() wire.Size {
	for _, family := range families {
		if family.name.MatchString(path.Base(m.name)) {
			return wire.Size{Tokens: family.tokens}
		}
	}
	return wire.Size{}
}
