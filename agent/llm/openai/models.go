package openai

import (
	"cmp"
	"context"
	"strings"

	"bridge/agent/llm/internal/wire"
	"bridge/config"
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

// askSize reads the list of models, and then the local servers' own APIs.
func (m *model) askSize(ctx context.Context) (wire.Size, error) {
	if m.base == defaultURL {
		return wire.Size{}, nil // OpenAI does not tell
	}
	list, err := wire.Get[listing](ctx, m.client, m.base+"/models")
	if wire.Passing(err) {
		return wire.Size{}, err
	}
	for _, entry := range list.Data {
		tokens := cmp.Or(entry.ContextLength, entry.ContextWindow, entry.MaxModelLen, entry.MaxContext)
		if entry.ID == m.name && tokens > 0 {
			return wire.Size{Tokens: tokens}, nil
		}
	}
	return m.client.LocalSize(ctx, strings.TrimSuffix(m.base, "/v1"), m.name), nil
}
