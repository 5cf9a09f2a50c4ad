// Package ollama speaks Ollama's own API. Unlike its OpenAI-compatible one, that can set the size of
// the context, keep a model loaded, and limit a small model to valid replies with a grammar.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/config"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

const (
	// usualContext holds the prompt and a long dialog, in about a gigabyte beside a small model.
	usualContext = 16384
	// smallParameters is a little above the size of the models that are sold as 4B.
	smallParameters = 5e9

	askTimeout = 3 * time.Second
	// askAgain is how soon a server that could not tell is asked again.
	askAgain = 2 * time.Second
)

type model struct {
	// Model answers if the server is not Ollama.
	llm.Model
	settings config.LLM
	root     string
	client   *wire.Client
	origin   wire.Origin

	mu      sync.Mutex
	settled bool
	askAt   time.Time
	info    *modelInfo
}

// modelInfo is what Ollama says of a model.
type modelInfo struct {
	context       int
	small, thinks bool
	// mayGrow says that the server may load it with a larger context, by a setting of its own.
	mayGrow bool
}

// Or returns a model that uses Ollama's API if the server has it, and else is other. It makes no request.
func Or(other llm.Model, settings config.LLM) llm.Model {
	if settings.BaseURL == "" {
		return other
	}
	root := rootOf(settings.BaseURL)
	return &model{
		Model: other, settings: settings, root: root,
		client: wire.NewBearerClient(settings.APIKey), origin: wire.NewOrigin("ollama", root, settings.Model),
	}
}

func (m *model) IsSmall(ctx context.Context) bool {
	info := m.modelInfo(ctx)
	return info != nil && info.small
}

func (m *model) IsCold(ctx context.Context) bool {
	info := m.modelInfo(ctx)
	// With another size of context it is loaded anew.
	return info != nil && m.client.LocalSize(ctx, m.root, m.settings.Model) != wire.Size{Tokens: info.context}
}

func (m *model) ContextTokens(ctx context.Context) int {
	if info := m.modelInfo(ctx); info != nil {
		return info.context
	}
	return m.Model.ContextTokens(ctx)
}

func (m *model) Complete(ctx context.Context, req llm.Request, progress func(string)) (llm.Response, error) {
	info := m.modelInfo(ctx)
	if info == nil {
		return m.Model.Complete(ctx, req, progress)
	}
	if info.mayGrow {
		info = m.load(ctx, *info)
	}
	usesGrammar := info.small && len(req.Tools) > 0
	return m.client.Complete(ctx, wire.Exchange{
		URL:    m.root + "/api/chat",
		Encode: func(form wire.Form) ([]byte, error) { return m.encode(req, form, *info, usesGrammar) },
		NewDecoder: func() wire.Decoder {
			return &decoder{origin: m.origin, usesGrammar: usesGrammar, text: wire.Text{Progress: progress}}
		},
		Request: llm.Request{Options: req.Options}, // for MaxRetries; Ollama signs no extras
	})
}

// load has the server load the model as it would by itself, and keeps that context if it is larger.
func (m *model) load(ctx context.Context, info modelInfo) *modelInfo {
	if _, err := postName[struct{}](ctx, m, "/api/generate"); ctx.Err() != nil && err != nil {
		return &info
	}
	info.context = max(info.context, m.client.LocalSize(ctx, m.root, m.settings.Model).Tokens)
	info.mayGrow = false
	m.mu.Lock()
	defer m.mu.Unlock()
	m.info = &info
	return m.info
}

// postName posts a request that has nothing but the model's name.
func postName[T any](ctx context.Context, m *model, path string) (T, error) {
	return wire.Fetch[T](ctx, m.client, http.MethodPost, m.root+path, nameOnly(m.settings.Model))
}

// modelInfo is nil if the server is not Ollama, or does not run the model itself, or cannot tell now.
func (m *model) modelInfo(ctx context.Context) *modelInfo {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.settled && time.Now().After(m.askAt) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		m.info, m.settled = m.ask(ctx)
		m.askAt = time.Now().Add(askAgain)
		if ctx.Err() != nil {
			m.askAt = time.Now().Add(time.Minute) // so that a silent server holds up few requests
		}
	}
	return m.info
}

type description struct {
	Parameters   string
	Capabilities []string
	RemoteHost   string `json:"remote_host"`
	// Info has keys that begin with the model's architecture.
	Info map[string]json.RawMessage `json:"model_info"`
}

func (m *model) ask(ctx context.Context) (info *modelInfo, settled bool) {
	if found, err := version(ctx, m.client, m.root); found == "" {
		return nil, !wire.Temporary(err)
	}
	d, err := postName[description](ctx, m, "/api/show")
	if err != nil || d.RemoteHost != "" || d.Info == nil {
		return nil, err == nil // the model may yet be pulled
	}
	size, _ := strconv.ParseFloat(string(d.Info["general.parameter_count"]), 64)
	info = &modelInfo{
		context: cmp.Or(m.settings.ContextTokens, m.chooseContext(ctx, d)),
		small:   size > 0 && size < smallParameters || !slices.Contains(d.Capabilities, "tools"),
		thinks:  slices.Contains(d.Capabilities, "thinking"),
	}
	info.mayGrow = !info.small && m.settings.ContextTokens == 0 && m.client.LocalSize(ctx, m.root, m.settings.Model).Guess
	return info, true
}

// chooseContext takes the usual size, or a larger one that the model is set up or loaded with.
func (m *model) chooseContext(ctx context.Context, d description) int {
	tokens := usualContext
	if loaded := m.client.LocalSize(ctx, m.root, m.settings.Model); !loaded.Guess {
		tokens = max(tokens, loaded.Tokens)
	}
	if words := strings.Fields(d.Parameters); slices.Contains(words[:max(len(words)-1, 0)], "num_ctx") {
		own, _ := strconv.Atoi(words[slices.Index(words, "num_ctx")+1])
		tokens = max(tokens, own)
	}
	architecture := strings.Trim(string(d.Info["general.architecture"]), `"`)
	if most, _ := strconv.Atoi(string(d.Info[architecture+".context_length"])); most > 0 {
		tokens = min(tokens, most)
	}
	return tokens
}
