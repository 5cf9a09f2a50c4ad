// Package ollama speaks Ollama's own API. Unlike its OpenAI-compatible one, that can set the size of
// the context, keep a model loaded, and hold a small model to valid steps.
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
	// smallParameters takes in the models that are sold as 4B.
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
	known   *traits
}

// traits are what Ollama says of a model.
type traits struct {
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
	header := http.Header{}
	if settings.APIKey != "" {
		header.Set("Authorization", "Bearer "+settings.APIKey)
	}
	root := strings.TrimSuffix(strings.TrimRight(settings.BaseURL, "/"), "/chat/completions")
	root = strings.TrimSuffix(root, "/v1")
	return &model{
		Model: other, settings: settings, root: root,
		client: wire.NewClient(header, settings.APIKey), origin: wire.NewOrigin("ollama", root, settings.Model),
	}
}

func (m *model) IsSmall(ctx context.Context) bool {
	known := m.traits(ctx)
	return known != nil && known.small
}

func (m *model) IsCold(ctx context.Context) bool {
	known := m.traits(ctx)
	// With another size of context it is loaded anew.
	return known != nil && m.client.LocalSize(ctx, m.root, m.settings.Model) != wire.Size{Tokens: known.context}
}

func (m *model) ContextTokens(ctx context.Context) int {
	if known := m.traits(ctx); known != nil {
		return known.context
	}
	return m.Model.ContextTokens(ctx)
}

func (m *model) Complete(ctx context.Context, req llm.Request, progress func(string)) (llm.Response, error) {
	known := m.traits(ctx)
	if known == nil {
		return m.Model.Complete(ctx, req, progress)
	}
	if known.mayGrow {
		known = m.load(ctx, *known)
	}
	inSteps := known.small && len(req.Tools) > 0
	return m.client.Complete(ctx, wire.Exchange{
		URL:    m.root + "/api/chat",
		Encode: func(form wire.Form) ([]byte, error) { return m.encode(req, form, *known, inSteps) },
		NewDecoder: func() wire.Decoder {
			return &decoder{origin: m.origin, inSteps: inSteps, text: wire.Text{Progress: progress}}
		},
		MaxRetries: req.MaxRetries,
	})
}

// load has the server load the model as it would by itself, and keeps that context if it is larger.
func (m *model) load(ctx context.Context, known traits) *traits {
	if _, err := wire.Post[struct{}](ctx, m.client, m.root+"/api/generate", m.naming()); ctx.Err() != nil && err != nil {
		return &known
	}
	known.context = max(known.context, m.client.LocalSize(ctx, m.root, m.settings.Model).Tokens)
	known.mayGrow = false
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known = &known
	return m.known
}

// naming is a request that only names the model.
func (m *model) naming() []byte {
	return []byte(`{"model":` + quote(m.settings.Model) + "}")
}

// traits is nil if the server is not Ollama, or does not run the model itself, or cannot tell now.
func (m *model) traits(ctx context.Context) *traits {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.settled && time.Now().After(m.askAt) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		m.known, m.settled = m.ask(ctx)
		if m.askAt = time.Now().Add(askAgain); ctx.Err() != nil {
			m.askAt = time.Now().Add(time.Minute) // so that a silent server holds up few requests
		}
	}
	return m.known
}

type description struct {
	Parameters   string
	Capabilities []string
	RemoteHost   string `json:"remote_host"`
	// Info has keys that begin with the model's architecture.
	Info map[string]json.RawMessage `json:"model_info"`
}

func (m *model) ask(ctx context.Context) (known *traits, settled bool) {
	server, err := wire.Get[struct{ Version string }](ctx, m.client, m.root+"/api/version")
	if err != nil || server.Version == "" {
		return nil, !wire.Passing(err)
	}
	d, err := wire.Post[description](ctx, m.client, m.root+"/api/show", m.naming())
	if err != nil || d.RemoteHost != "" || d.Info == nil {
		return nil, err == nil // the model may yet be pulled
	}
	size, _ := strconv.ParseFloat(string(d.Info["general.parameter_count"]), 64)
	known = &traits{
		context: cmp.Or(m.settings.ContextTokens, m.chooseContext(ctx, d)),
		small:   size > 0 && size < smallParameters || !slices.Contains(d.Capabilities, "tools"),
		thinks:  slices.Contains(d.Capabilities, "thinking"),
	}
	known.mayGrow = !known.small && m.settings.ContextTokens == 0 && m.client.LocalSize(ctx, m.root, m.settings.Model).Guess
	return known, true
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
