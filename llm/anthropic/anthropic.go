// Package anthropic speaks Anthropic's Messages API, with prompt caching.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"bridge/config"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

const (
	defaultURL = "https://api.anthropic.com"
	// apiVersion is the one that compatible servers speak too.
	apiVersion = "2023-06-01"
)

type model struct {
	name, root string
	client     *wire.Client
	origin     wire.Origin
}

// New returns the configured model. It makes no request.
func New(settings config.LLM) llm.Model { return newModel(settings) }

func newModel(settings config.LLM) *model {
	header := http.Header{"Anthropic-Version": {apiVersion}}
	if settings.APIKey != "" {
		header.Set("X-Api-Key", settings.APIKey)
	}
	root := strings.TrimSuffix(strings.TrimRight(cmp.Or(settings.BaseURL, defaultURL), "/"), "/messages")
	root = strings.TrimSuffix(root, "/v1")
	m := &model{
		name:   settings.Model,
		root:   root,
		client: wire.NewClient(header, settings.APIKey),
		origin: wire.NewOrigin("anthropic", root, settings.Model),
	}
	m.client.Size = wire.ContextSize{Configured: settings.ContextTokens, Ask: m.askSize}
	return m
}

func (m *model) Name() string { return m.name }

func (m *model) ContextTokens(ctx context.Context) int { return m.client.Size.Tokens(ctx) }

func (m *model) Complete(ctx context.Context, req llm.Request, progress func(string)) (llm.Response, error) {
	return m.client.Complete(ctx, wire.Exchange{
		URL:        m.root + "/v1/messages",
		Encode:     func(form wire.Form) ([]byte, error) { return m.encode(req, form) },
		NewDecoder: func() wire.Decoder { return &decoder{origin: m.origin, text: wire.Text{Progress: progress}} },
		Request:    req,
	})
}

type modelInfo struct {
	ID             string `json:"id"`
	MaxInputTokens int    `json:"max_input_tokens"`
}

// Models returns the names of the models on offer, newest first.
func Models(ctx context.Context, settings config.LLM) ([]string, error) {
	m := newModel(settings)
	list, err := wire.Get[struct{ Data []modelInfo }](ctx, m.client, m.root+"/v1/models?limit=100")
	var names []string
	for _, info := range list.Data {
		names = append(names, info.ID)
	}
	return names, err
}

func (m *model) askSize(ctx context.Context) (wire.Size, error) {
	info, err := wire.Get[modelInfo](ctx, m.client, m.root+"/v1/models/"+url.PathEscape(m.name))
	if info.MaxInputTokens > 0 || wire.Temporary(err) {
		return wire.Size{Tokens: info.MaxInputTokens}, err
	}
	return m.client.LocalSize(ctx, m.root, m.name), nil
}
