package model

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// Provider is a service that the server can imitate.
type Provider struct {
	Name, Model string
	// Context is the size that a client should find for the model.
	Context int

	// root is where the APIs are, and base what a client is given besides.
	root, base string
	apis       []api
	env        []string
	// pages answer GET by path, unless that names a method.
	pages map[string]http.HandlerFunc

	maxTools int
	toolName *regexp.Regexp
	schemas  []schemaRule
	rules    []func(incoming) error
	// intercept, if not nil, may change an answer, or send an error in its place and report that.
	intercept func(*answer) (sent bool)

	errorBody func(refusal) string
	// overflow refuses a request that is too long. In its message, TOKENS and LIMIT stand for figures.
	overflow refusal
}

var (
	usualName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	anyName   = regexp.MustCompile(`.`)
	remote    = []string{"BRIDGE_LLM_LOCAL=false"}
	onlyChat  = []api{chatAPI}
	overLimit = refusal{message: "This model's maximum context length is LIMIT tokens. You requested TOKENS."}
	// overClaude is Anthropic's, which OpenRouter passes on.
	overClaude = refusal{message: "prompt is too long: TOKENS tokens > LIMIT maximum"}
)

// The providers, each with a current model.
var (
	OpenAI = Provider{
		Name: "OpenAI", Model: "gpt-6-astra", Context: 272000,
		root: "/v1", apis: []api{chatAPI, responsesAPI}, env: remote,
		pages:    map[string]http.HandlerFunc{"/v1/models": listing("gpt-6-astra", "")},
		maxTools: 128, toolName: usualName, schemas: []schemaRule{objectWithProperties, arraysWithItems},
		rules:     []func(incoming) error{toolsOnlyInResponses, onlyDefaultTemperature},
		errorBody: openAIError,
		overflow: refusal{
			code: "context_length_exceeded", message: "Your input exceeds the context window of this model.",
		},
	}
	Gemini = Provider{
		Name: "Gemini", Model: "gemini-3-flash", Context: 1000000,
		root: "/v1beta/openai", apis: onlyChat, env: remote,
		pages: map[string]http.HandlerFunc{
			"/v1beta/openai/models":         listing("models/gemini-3-flash", ""),
			"/v1beta/models/gemini-3-flash": describeGemini,
		},
		maxTools: 512, toolName: regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}$`),
		schemas: []schemaRule{geminiSubset},
		rules:   []func(incoming) error{signedCalls, noPenalties}, intercept: signCalls,
		errorBody: geminiError,
		overflow: refusal{
			message: "The input token count (TOKENS) exceeds the maximum number of tokens allowed (LIMIT).",
		},
	}
	// Groq's limit is that of the plan, on tokens in a minute.
	Groq = Provider{
		Name: "Groq", Model: "openai/gpt-oss-120b", Context: 131072,
		root: "/openai/v1", apis: onlyChat, env: remote,
		pages: map[string]http.HandlerFunc{
			"/openai/v1/models": listing("openai/gpt-oss-120b", `,"context_window":131072`),
		},
		maxTools: 128, toolName: usualName, schemas: []schemaRule{objectWithProperties}, intercept: validateCalls,
		errorBody: openAIError,
		overflow: refusal{
			status: http.StatusRequestEntityTooLarge, code: "rate_limit_exceeded",
			message: "Request too large for model on tokens per minute (TPM): Limit LIMIT, Requested TOKENS, " +
				"please reduce your message size and try again.",
		},
	}
	DeepSeek = Provider{
		Name: "DeepSeek", Model: "deepseek-v4-flash", Context: 32768,
		root: "/v1", apis: onlyChat, env: remote,
		pages:    map[string]http.HandlerFunc{"/v1/models": listing("deepseek-v4-flash", "")},
		maxTools: 128, toolName: usualName, schemas: []schemaRule{objectWithProperties},
		rules:     []func(incoming) error{reasoningPassedBack},
		errorBody: openAIError, overflow: overLimit,
	}
	// OpenRouter has Claude behind it, and passes on its refusals.
	OpenRouter = Provider{
		Name: "OpenRouter", Model: "anthropic/claude-sonnet-5", Context: 200000,
		root: "/api/v1", apis: onlyChat, env: remote,
		pages: map[string]http.HandlerFunc{
			"/api/v1/models": listing("anthropic/claude-sonnet-5", `,"context_length":200000`),
		},
		toolName: usualName, schemas: []schemaRule{anthropicTop},
		rules: []func(incoming) error{noTemperature}, intercept: cacheIfAsked,
		errorBody: openRouterError, overflow: overClaude,
	}
	Anthropic = Provider{
		Name: "Anthropic", Model: "claude-sonnet-5-1", Context: 200000,
		root: "/v1", apis: []api{messagesAPI},
		env:      append([]string{"BRIDGE_LLM_PROVIDER=anthropic"}, remote...),
		pages:    map[string]http.HandlerFunc{"/v1/models/claude-sonnet-5-1": page(`{"max_input_tokens":200000}`)},
		toolName: usualName, schemas: []schemaRule{anthropicTop},
		rules:     []func(incoming) error{noTemperature},
		errorBody: anthropicError, overflow: overClaude,
	}
	LMStudio = Provider{
		Name: "LM Studio", Model: "qwen3-8b", Context: 40960,
		root: "/v1", apis: onlyChat,
		pages: map[string]http.HandlerFunc{
			"/v1/models":     listing("qwen3-8b", ""),
			"/api/v0/models": listing("qwen3-8b", `,"state":"loaded","loaded_context_length":40960`),
			"/":              page(`{"error":"Unexpected endpoint or method. Returning 200 anyway"}`),
		},
		toolName: anyName, schemas: []schemaRule{objectWithProperties},
		errorBody: lmStudioError,
		overflow: refusal{
			message: "The number of tokens to keep from the initial prompt is greater than the context length.",
		},
	}
	LlamaServer = Provider{
		Name: "llama-server", Model: "model.gguf", Context: 65536,
		root: "/v1", apis: onlyChat,
		pages: map[string]http.HandlerFunc{
			"/v1/models": listing("model.gguf", ""),
			"/props":     page(`{"default_generation_settings":{"n_ctx":65536}}`),
		},
		toolName: anyName, schemas: []schemaRule{makesAGrammar},
		errorBody: llamaError,
		overflow:  refusal{message: "request (TOKENS tokens) exceeds the available context size (LIMIT tokens)"},
	}

	// Providers lists them all.
	Providers = []Provider{OpenAI, Gemini, Groq, DeepSeek, OpenRouter, Anthropic, LMStudio, LlamaServer, Ollama}

	anyProvider = Provider{
		Name: "Some provider", Model: Name, root: "/v1", apis: onlyChat,
		pages:    map[string]http.HandlerFunc{"/v1/models": listing(Name, "")},
		maxTools: 128, toolName: regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`), schemas: allSchemaRules,
		errorBody: openAIError, overflow: overLimit,
	}
)

func page(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}

// listing is a list of one model, whose entry ends with more fields.
func listing(model, more string) http.HandlerFunc {
	return page(fmt.Sprintf(`{"object":"list","data":[{"id":%q,"object":"model"%s}]}`, model, more))
}

// describeGemini is in Gemini's own API, which takes a bearer token for one of OAuth.
func describeGemini(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("X-Goog-Api-Key") != Key || r.Header.Get("Authorization") != "" {
		refuse(w, Response{Status: http.StatusUnauthorized})
		return
	}
	page(`{"name":"models/gemini-3-flash","inputTokenLimit":1000000,"outputTokenLimit":65536}`)(w, r)
}

func (p Provider) checkTools(tools []tool) error {
	if p.maxTools > 0 && len(tools) > p.maxTools {
		return refuseWith("Invalid 'tools': array too long. Expected at most %d, but got %d.", p.maxTools, len(tools))
	}
	named := map[string]bool{}
	for _, offered := range tools {
		if !p.toolName.MatchString(offered.Name) || named[offered.Name] {
			return refuseWith("Invalid name %q: names must be unique, and match %s", offered.Name, p.toolName)
		}
		named[offered.Name] = true
		for _, rule := range p.schemas {
			if err := rule(offered.Parameters); err != nil {
				return refuseWith("Invalid schema for function '%s': %v", offered.Name, err)
			}
		}
	}
	return nil
}

func (p Provider) tooLong(tokens, limit int) error {
	r := p.overflow
	r.message = strings.NewReplacer("TOKENS", strconv.Itoa(tokens), "LIMIT", strconv.Itoa(limit)).Replace(r.message)
	return r
}
