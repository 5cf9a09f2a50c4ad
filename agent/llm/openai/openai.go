// Package openai speaks the Chat Completions API, to OpenAI and to any compatible server.
package openai

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	"bridge/agent/llm"
	"bridge/agent/llm/internal/wire"
	"bridge/config"
)

const defaultURL = "https://api.openai.com/v1"

type model struct {
	name, base string
	client     *wire.Client
	origin     wire.Origin
	size       wire.ContextSize
	// noReasoning is set once the server has said that it allows tools only without reasoning.
	noReasoning atomic.Bool
	// newLimitName is set once the server has said that max_tokens has another name.
	newLimitName atomic.Bool
}

// New returns the configured model. It makes no request.
func New(settings config.LLM) llm.Model { return newModel(settings) }

func newModel(settings config.LLM) *model {
	header := http.Header{}
	if settings.APIKey != "" {
		header.Set("Authorization", "Bearer "+settings.APIKey)
	}
	base := strings.TrimSuffix(strings.TrimRight(cmp.Or(settings.BaseURL, defaultURL), "/"), "/chat/completions")
	m := &model{
		name:   settings.Model,
		base:   base,
		client: wire.NewClient(header, settings.APIKey),
		origin: wire.NewOrigin("openai", base, settings.Model),
	}
	m.size = wire.ContextSize{Configured: settings.ContextTokens, Ask: m.askSize}
	return m
}

func (m *model) Name() string { return m.name }

func (m *model) ContextTokens(ctx context.Context) int { return m.size.Tokens(ctx) }

func (m *model) Complete(ctx context.Context, req llm.Request, progress func(string)) (llm.Response, error) {
	return m.client.Complete(ctx, wire.Exchange{
		URL:        m.base + "/chat/completions",
		Encode:     func(form wire.Form) ([]byte, error) { return m.encode(req, form) },
		NewDecoder: func() wire.Decoder { return &decoder{origin: m.origin, text: wire.Text{Progress: progress}} },
		Learn:      m.learn,
		MaxRetries: req.MaxRetries,
	})
}

// learn follows the advice of OpenAI's newer models. Other models refuse those same settings.
func (m *model) learn(explanation string) bool {
	switch {
	case strings.Contains(explanation, "set reasoning_effort to 'none'"):
		m.noReasoning.Store(true)
	case strings.Contains(explanation, "Use 'max_completion_tokens'"):
		m.newLimitName.Store(true)
	default:
		return false
	}
	return true
}
