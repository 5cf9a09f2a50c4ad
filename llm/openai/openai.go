// Package openai speaks the Responses API to OpenAI, and Chat Completions to any compatible server.
package openai

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"

	"bridge/config"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

const defaultURL = "https://api.openai.com/v1"

type model struct {
	name, base, key string
	// atOpenAI says that the server is OpenAI's own.
	atOpenAI bool
	client   *wire.Client
	// Each API has extras of its own.
	origin, responsesOrigin wire.Origin
	quirks                  quirks
}

// New returns the configured model. It makes no request.
func New(settings config.LLM) llm.Model { return newModel(settings) }

func newModel(settings config.LLM) *model {
	base := strings.TrimSuffix(strings.TrimRight(cmp.Or(settings.BaseURL, defaultURL), "/"), "/chat/completions")
	m := &model{
		name:            settings.Model,
		base:            base,
		key:             settings.APIKey,
		client:          wire.NewBearerClient(settings.APIKey),
		origin:          wire.NewOrigin("openai", base, settings.Model),
		responsesOrigin: wire.NewOrigin("responses", base, settings.Model),
	}
	if address, err := url.Parse(base); err == nil {
		m.atOpenAI = strings.HasSuffix("."+address.Hostname(), ".api.openai.com")
	}
	m.client.Size = wire.ContextSize{Configured: settings.ContextTokens, Ask: m.askSize}
	return m
}

func (m *model) Name() string { return m.name }

func (m *model) ContextTokens(ctx context.Context) int { return m.client.Size.Tokens(ctx) }

func (m *model) Complete(ctx context.Context, req llm.Request, progress func(string)) (llm.Response, error) {
	// The loop ends, since the choice of API changes at most twice: to Responses, and back for good.
	for {
		responses := m.usesResponses()
		response, err := m.client.Complete(ctx, m.exchange(req, progress, responses))
		failure, failed := errors.AsType[*llm.Error](err)
		if failed && responses && failure.Fault == llm.UnknownModel {
			m.quirks.add(lacksResponses)
		}
		if !failed || m.usesResponses() == responses {
			return response, err
		}
	}
}

func (m *model) usesResponses() bool {
	return m.atOpenAI || m.quirks.has(needsResponses) && !m.quirks.has(lacksResponses)
}

func (m *model) exchange(req llm.Request, progress func(string), responses bool) wire.Exchange {
	exchange := wire.Exchange{
		URL:        m.base + "/chat/completions",
		Encode:     func(form wire.Form) ([]byte, error) { return m.encode(req, form) },
		NewDecoder: func() wire.Decoder { return &decoder{origin: m.origin, text: wire.Text{Progress: progress}} },
		Learn:      func(explanation string) bool { return m.quirks.learn(explanation, chatQuirks) },
		Request:    req,
	}
	if responses {
		exchange.URL = m.base + "/responses"
		exchange.Encode = func(form wire.Form) ([]byte, error) { return m.encodeResponses(req, form) }
		exchange.Learn = func(explanation string) bool { return m.quirks.learn(explanation, responsesQuirks) }
		exchange.NewDecoder = func() wire.Decoder {
			return &responsesDecoder{origin: m.responsesOrigin, text: wire.Text{Progress: progress}}
		}
	}
	return exchange
}

// quirk is something that a server has said it wants, and that other servers would refuse.
type quirk uint32

const (
	needsResponses quirk = 1 << iota
	// lacksResponses is for a gateway that passes on the advice to use that API, and does not have it.
	lacksResponses
	toolsWithoutReasoning
	newLimitName
	needsReasoningContent
	noEncryptedReasoning
	noCacheMarks

	responsesQuirks = noEncryptedReasoning
	chatQuirks      = ^responsesQuirks
)

// refusals matches the error message that reveals each quirk.
var refusals = map[quirk]*regexp.Regexp{
	needsResponses:        regexp.MustCompile(`v1/responses`),
	toolsWithoutReasoning: regexp.MustCompile(`set reasoning_effort to 'none'`),
	newLimitName:          regexp.MustCompile(`Use 'max_completion_tokens'`),
	needsReasoningContent: regexp.MustCompile(`reasoning_content.*(passed back|missing)|Missing.*reasoning_content`),
	noEncryptedReasoning:  regexp.MustCompile(`Encrypted content is not supported`),
	noCacheMarks:          regexp.MustCompile(`cache_control`),
}

type quirks struct{ set atomic.Uint32 }

func (q *quirks) has(one quirk) bool { return q.set.Load()&uint32(one) != 0 }

func (q *quirks) add(one quirk) { q.set.Or(uint32(one)) }

// learn adds those of the quirks in among that an error message reveals, and reports whether there were any.
func (q *quirks) learn(explanation string, among quirk) (told bool) {
	for one, words := range refusals {
		if one&among != 0 && words.MatchString(explanation) {
			q.add(one)
			told = true
		}
	}
	return told
}
