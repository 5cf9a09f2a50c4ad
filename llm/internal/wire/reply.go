package wire

import (
	"crypto/rand"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"bridge/internal/plainjson"
	"bridge/llm"
)

// Finish turns the message that a decoder has read into a response that is valid as [llm.Response] describes.
func Finish(decoder Decoder, message llm.Message, truncated bool) (llm.Response, error) {
	r := llm.Response{Message: message, Truncated: truncated}
	_, r.Usage = decoder.Spent()
	r.Message.Role, r.Message.Calls = llm.Assistant, nil
	if truncated {
		// Calls and signed reasoning may be incomplete, and a retry would stop at the same limit.
		r.Message.Extra = nil
		if r.Message.Text == "" {
			return llm.Response{}, &failure{fault: llm.Empty, detail: "the model reached its output limit before it had an answer"}
		}
		return r, nil
	}
	for _, call := range message.Calls {
		call.ID, call.Name = withoutNUL(call.ID), strings.TrimSpace(withoutNUL(call.Name))
		// A NUL makes the input invalid, and must not vanish from it unnoticed.
		call.Input = strings.ReplaceAll(call.Input, "\x00", "\x1a")
		if call.ID == "" || slices.ContainsFunc(r.Message.Calls, func(c llm.Call) bool { return c.ID == call.ID }) {
			call.ID = rand.Text()[:plainIDLength]
		}
		if strings.TrimSpace(call.Input) == "" {
			call.Input = "{}"
		}
		if call.Name != "" {
			r.Message.Calls = append(r.Message.Calls, call)
		}
	}
	if r.Message.Text == "" && len(r.Message.Calls) == 0 {
		note := emptyNote
		if r.Usage.Output > 1 { // the token that ends a reply counts too
			note = lostCallNote
		}
		return llm.Response{}, &failure{fault: llm.Empty, retries: 1, note: note}
	}
	return r, nil
}

const (
	emptyNote = "Your last reply was empty. Reply now."
	// lostCallNote is for a server that drops a call which it cannot read or match to a tool.
	lostCallNote = "Your last reply was lost, and nothing was done. If it was a tool call, it was malformed or named " +
		"a tool that is not offered. Call an offered tool by its exact name, or answer in plain text."
)

// Origin names the model that wrote an extra. Any other would refuse it, or misread it.
type Origin string

// NewOrigin returns the origin of a model at a provider's address.
func NewOrigin(provider, address, model string) Origin {
	if parsed, err := url.Parse(address); err == nil {
		provider += " " + parsed.Hostname()
	}
	return Origin(provider + " " + model)
}

// envelope holds JSON as a string, so that a database can neither reorder its keys nor refuse
// an escaped NUL in it.
type envelope struct {
	From Origin `json:"from"`
	Data string `json:"data"`
}

// EncodeExtra turns a value that came as JSON into an Extra.
func EncodeExtra[T any](from Origin, value T) json.RawMessage {
	return json.RawMessage(plainjson.String(envelope{from, plainjson.String(value)}))
}

// DecodeExtra returns the value in an Extra, or the zero value if the Extra has another origin.
func DecodeExtra[T any](from Origin, extra json.RawMessage) (zero T) {
	if len(extra) == 0 {
		return zero
	}
	var sealed envelope
	var value T
	if json.Unmarshal(extra, &sealed) != nil || sealed.From != from || json.Unmarshal([]byte(sealed.Data), &value) != nil {
		return zero
	}
	return value
}
