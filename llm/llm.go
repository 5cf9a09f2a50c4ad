// Package llm is the contract between the agent and a language model. The providers are in
// its subfolders.
package llm

import (
	"context"
	"encoding/json"
)

// Model answers requests. It is safe for concurrent use.
type Model interface {
	// Complete returns one whole response, or an [*Error], or the context's error. It retries temporary faults itself. The response
	// has the usage of every attempt, even with an error. While text streams in, it calls progress, if not nil, with all the
	// visible text of the current attempt. progress must not block.
	Complete(ctx context.Context, req Request, progress func(text string)) (Response, error)
	// ContextTokens is the size of the model's context: as configured, else as the server
	// tells or the name implies, else 32,768. It shrinks after a request was refused as too long.
	ContextTokens(ctx context.Context) int
	// Name is the model's name at its provider.
	Name() string
}

// Request is everything that the model sees. Equal requests are sent as equal bytes, and a
// request that only adds messages begins with the bytes of the one before.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message
	// Said, if not nil, limits what a [Small] model writes in calls to the user's own words.
	Said *Said `json:"-"`
	Options
}

// Said lists the times and words that the user wrote. Only these may fill a tool's TimeField and TextField.
type Said struct {
	// Times are from the newest message. If it has none, a tool that requires a time may use EarlierTimes.
	Times, EarlierTimes []string
	Words               []string
}

// Small is implemented by a Model whose server tells how large it is.
type Small interface {
	// IsSmall reports whether the model has only a few billion parameters. A grammar then limits each of its replies to valid calls
	// or an answer.
	IsSmall(ctx context.Context) bool
}

// Loader is implemented by a Model whose server loads it only when it is asked for.
type Loader interface {
	// IsCold reports whether the model is known not to be loaded.
	IsCold(ctx context.Context) bool
}

// Options are the settings that an assistant chooses for its requests. Those that are nil are not sent.
type Options struct {
	Temperature      *float64
	TopP             *float64
	PresencePenalty  *float64
	FrequencyPenalty *float64
	MaxTokens        *int
	// MaxRetries is how often a request is repeated after a temporary fault.
	MaxRetries *int
}

// Image is a picture in a user's message: JPEG, PNG, GIF or WebP.
type Image struct {
	MIME string
	Data []byte
}

// Tool describes an action that the model may propose.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage

	// The rest is for a [Small] model.

	Examples []Example `json:"-"`
	// TimeField and TextField name fields that repeat what the user has said.
	TimeField, TextField string `json:"-"`
	// Barred says that the tool is listed but cannot be called in this step. Unlisted says that it can be called but is not listed.
	// Neither changes the prompt from step to step, so the server's cache stays valid.
	Barred   bool `json:"-"`
	Unlisted bool `json:"-"`
}

// Example is a message, and the input of the call that it should lead to.
type Example struct {
	Says, Input string
	// And is a second call, as a tool's name, a space and its input.
	And string
}

// Role says who a Message is from.
type Role string

// The roles of a Message.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	// Result answers one call. An assistant's calls are directly followed by their results.
	Result Role = "result"
)

// Message is one entry of a history. Several user messages may follow each other.
type Message struct {
	Role   Role
	Text   string
	Images []Image
	// Calls are an assistant's tool calls.
	Calls []Call
	// Extra is what a provider wants back with an assistant's message, such as thinking
	// blocks. It is JSON that only that provider reads; others ignore it.
	Extra json.RawMessage
	// CallID and Failed belong to a Result.
	CallID string
	Failed bool
}

// Call is one tool call.
type Call struct {
	// ID is never empty, and is unique within its message.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Input is as the model wrote it, and so may not be valid JSON. A call written with no
	// arguments at all has "{}".
	Input string `json:"input"`
	// Extra is what the provider wants back with this call, such as a thought signature.
	Extra json.RawMessage `json:"extra,omitempty"`
}

// Same reports whether two calls have the same tool and input.
func (c Call) Same(other Call) bool { return c.Name == other.Name && c.Input == other.Input }

// Response is an assistant's message, with text or calls or both, and what it cost.
type Response struct {
	Message Message
	Usage   Usage
	// Truncated says that the text stopped at the model's output limit. Such a response has
	// no calls.
	Truncated bool
}

// Usage counts tokens. Input includes the cached ones.
type Usage struct{ Input, Cached, Output int64 }

// Plus returns the sum of two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{Input: u.Input + other.Input, Cached: u.Cached + other.Cached, Output: u.Output + other.Output}
}

// Fault is the kind of a failure, from which the user's sentence is chosen.
type Fault string

// The kinds of failure.
const (
	Unreachable  Fault = "unreachable"   // no connection, a timeout or a broken stream
	Overloaded   Fault = "overloaded"    // 429 or 5xx
	Unauthorized Fault = "unauthorized"  // the key was refused
	NoCredit     Fault = "no credit"     // the account's credit or quota is used up
	UnknownModel Fault = "unknown model" // the server has no such model or address
	TooLong      Fault = "too long"      // the request does not fit the context
	Empty        Fault = "empty"         // no text and no whole call came back
	Endless      Fault = "endless"       // the reply went on past any model's limit
	Garbled      Fault = "garbled"       // the server kept refusing the model's own tool calls
	Rejected     Fault = "rejected"      // any other refusal
)

// Error is a failure that is left after retrying.
type Error struct {
	Fault Fault
	// Status is the HTTP status, or zero.
	Status int
	// Detail is the provider's own explanation, on one line and without the API key. It may
	// quote the request, so Error leaves it out and it is never logged.
	Detail string
	// Daily, with NoCredit, says that the quota which is used up renews each day.
	Daily bool
	// PlanTokens is how many tokens a minute the account's plan allows, if the provider names that.
	// With TooLong, it is this that the request exceeds, and not the context.
	PlanTokens int
}

func (e *Error) Error() string { return "model request failed: " + string(e.Fault) }
