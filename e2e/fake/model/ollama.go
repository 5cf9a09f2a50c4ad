package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/jsonschema-go/jsonschema"
)

// Ungrammatical is what a small model answers in place of a step that the request's format forbids.
const Ungrammatical = "The grammar has no such step."

// The two are Ollama's own API. It drops a call of a tool that was not offered, and with a format
// sends only what that allows.
var (
	Ollama      = ollama("large:30b", 30e9)
	SmallOllama = ollama("small:2b", 2e9)
)

func ollama(name string, parameters float64) Provider {
	return Provider{
		Name: "Ollama", Model: name, Context: 16384,
		base: "/v1", apis: []api{{path: "/api/chat", parse: parseOllama, stream: streamOllama, streamsUnasked: true}},
		pages: map[string]http.HandlerFunc{
			"/v1/models":   listing(name, ""),
			"/api/version": page(`{"version":"0.24.0"}`),
			"/api/ps":      page(fmt.Sprintf(`{"models":[{"name":%q,"context_length":16384}]}`, name)),
			"POST /api/show": page(fmt.Sprintf(`{"capabilities":["completion","tools"],"model_info":{
				"general.architecture":"llama","general.parameter_count":%.0f,"llama.context_length":131072}}`, parameters)),
		},
		toolName: anyName, errorBody: func(r refusal) string { return fmt.Sprintf(`{"error":%s}`, quote(r.message)) },
	}
}

// Cold returns Ollama with no model loaded. Asked to load it, it does so with a context of its own choice.
func (p Provider) Cold(ownContext int) Provider {
	var loaded atomic.Bool
	pages := map[string]http.HandlerFunc{
		"POST /api/generate": func(w http.ResponseWriter, r *http.Request) {
			loaded.Store(true)
			page(`{"done":true,"done_reason":"load"}`)(w, r)
		},
		"/api/ps": func(w http.ResponseWriter, r *http.Request) {
			var running string
			if loaded.Load() {
				running = fmt.Sprintf(`{"name":%q,"context_length":%d}`, p.Model, ownContext)
			}
			page(`{"models":[`+running+`]}`)(w, r)
		},
	}
	for path, handler := range p.pages {
		if pages[path] == nil {
			pages[path] = handler
		}
	}
	p.pages = pages
	return p
}

// Empty returns Ollama with no model yet. Its library has the named ones, and the first pull of each breaks off halfway.
func (p Provider) Empty(library ...string) Provider {
	var mu sync.Mutex
	var pulled string
	begun := map[string]bool{}
	pages := maps.Clone(p.pages)
	pages["/v1/models"] = func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if pulled == "" {
			page(`{"object":"list","data":null}`)(w, r)
		} else {
			listing(pulled, "")(w, r)
		}
	}
	pages["POST /api/pull"] = func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var wanted struct{ Model string }
		if err := json.NewDecoder(r.Body).Decode(&wanted); err != nil || wanted.Model == "" {
			http.Error(w, `{"error":"invalid model name"}`, http.StatusBadRequest)
			return
		}
		// From here on the status is 200, whatever happens.
		w.Header().Set("Content-Type", "application/x-ndjson")
		fmt.Fprintln(w, `{"status":"pulling manifest"}`)
		if !slices.Contains(library, wanted.Model) {
			fmt.Fprintln(w, `{"error":"pull model manifest: file does not exist"}`)
			return
		}
		const layer = `{"status":"pulling %[1]s","digest":"sha256:%[1]s","total":%d,"completed":%d}` + "\n"
		fmt.Fprintf(w, layer, "aa", 1000, 500)
		if !begun[wanted.Model] {
			begun[wanted.Model] = true
			fmt.Fprintln(w, `{"error":"max retries exceeded: unexpected EOF"}`)
			return
		}
		fmt.Fprintf(w, layer, "aa", 1000, 1000)
		fmt.Fprintf(w, layer, "bb", 20, 20)
		for _, status := range []string{"verifying sha256 digest", "writing manifest", "success"} {
			fmt.Fprintf(w, `{"status":%q}`+"\n", status)
		}
		pulled = wanted.Model
	}
	p.pages = pages
	return p
}

type ollamaCall struct {
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

type ollamaRequest struct {
	Format   *jsonschema.Schema
	Tools    []struct{ Function tool }
	Messages []struct {
		Role, Content string
		Calls         []ollamaCall `json:"tool_calls"`
	}
}

func parseOllama(in *incoming) error {
	var wire ollamaRequest
	if err := json.Unmarshal(in.Body, &wire); err != nil {
		return err
	}
	for _, offered := range wire.Tools {
		in.tools = append(in.tools, offered.Function)
	}
	var open []string
	for i, m := range wire.Messages {
		switch {
		case m.Role == "system":
			in.System += m.Content
		case m.Role == "tool" && len(open) > 0:
			in.addResult(open[0], m.Content)
			open = open[1:]
		default:
			e := entry{Message: Message{Role: m.Role, Text: m.Content}}
			for n, call := range m.Calls {
				if !strings.HasPrefix(string(call.Function.Arguments), "{") {
					return errors.New("the arguments of a call must be an object")
				}
				e.addCall(fmt.Sprint(i, "_", n), call.Function.Name, string(call.Function.Arguments))
			}
			in.history, open = append(in.history, e), e.callIDs
		}
	}
	return nil
}

func streamOllama(a answer) {
	a.w.Header().Set("Content-Type", "application/x-ndjson")
	send := func(field string, value []byte, rest string) {
		fmt.Fprintf(a.w, `{"message":{"role":"assistant",%q:%s}%s}`+"\n", field, value, rest)
		_ = http.NewResponseController(a.w).Flush()
	}
	var wire ollamaRequest
	_ = json.Unmarshal(a.to.Body, &wire) // it has been parsed once
	written := a.tokens() + 10*len(a.Calls)
	if wire.Format != nil {
		a.Text, a.Calls = asSteps(a.Response, wire.Format), nil
	}
	if !a.sendText(func(half string) { send("content", quote(half), "") }) {
		return
	}
	for _, call := range a.Calls {
		if slices.Contains(a.to.Tools, call.Name) {
			send("tool_calls", fmt.Appendf(nil, `[{"function":{"name":%q,"arguments":%s}}]`, call.Name, call.Input), "")
		}
	}
	send("content", quote(""), fmt.Sprintf(`,"done":true,"done_reason":"stop","prompt_eval_count":%d,"eval_count":%d`,
		a.to.tokens(), written))
}

// asSteps writes a response as a small model does.
func asSteps(r Response, format *jsonschema.Schema) string {
	answer := func(text string) string { return fmt.Sprintf(`{"tool": "answer", "args": {"text": %s}}`, quote(text)) }
	var steps []string
	for _, call := range r.Calls {
		steps = append(steps, fmt.Sprintf(`{"tool": %q, "args": %s}`, call.Name, call.Input))
	}
	if r.Text != "" {
		steps = append(steps, answer(r.Text))
	}
	written := "[" + strings.Join(steps, ", ") + "]"
	var document any // the validator takes nothing else
	grammar, err := closed(format).Resolve(nil)
	if err != nil || json.Unmarshal([]byte(written), &document) != nil || grammar.Validate(document) != nil {
		return "[" + answer(Ungrammatical) + "]"
	}
	return written
}

// closed forbids the fields that a schema does not name, as a grammar does.
func closed(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema.Properties != nil {
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	if schema.Items != nil {
		closed(schema.Items)
	}
	for _, inner := range schema.Properties {
		closed(inner)
	}
	for _, inner := range schema.AnyOf {
		closed(inner)
	}
	return schema
}
