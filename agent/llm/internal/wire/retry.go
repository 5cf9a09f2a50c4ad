package wire

import (
	"bytes"
	"context"
	"time"

	"bridge/agent/llm"
	"bridge/internal/backoff"
)

const (
	// maxRetries makes the pauses add up to just under 4 s.
	maxRetries = 4
	// maxPauses is the most that a person is kept waiting at the server's request.
	maxPauses = time.Minute
)

// Decoder builds the reply of one attempt from its events.
type Decoder interface {
	// Event takes the data of one event, and reports whether it ends the stream.
	Event(data []byte) (last bool, err error)
	// Whole reports whether the model has said why it stopped.
	Whole() bool
	// Response returns the reply, once the stream is over.
	Response() (llm.Response, error)
}

// Exchange is one request in a provider's format.
type Exchange struct {
	URL string
	// Encode returns the body, with its history in the given form.
	Encode     func(Form) ([]byte, error)
	NewDecoder func() Decoder
	// Learn, if not nil, reads a refusal and reports whether Encode now avoids it.
	Learn func(explanation string) bool
	// MaxRetries, if not nil, replaces the usual number of repeats after a passing fault.
	MaxRetries *int
}

// retries is how often a fault is worth another try.
func (e Exchange) retries(f *failure) int {
	switch {
	case e.MaxRetries == nil:
		return f.retries
	case f.retries == maxRetries:
		return *e.MaxRetries
	}
	return min(f.retries, *e.MaxRetries)
}

// revise returns another body for a request that failed, or nil.
func (e Exchange) revise(f *failure, sent []byte) []byte {
	var form Form
	switch {
	case f.fault == llm.Rejected && e.Learn != nil && e.Learn(f.detail):
		form = Full
	case f.blamesHistory():
		form = Plain
	default:
		return nil
	}
	if body, err := e.Encode(form); err == nil && !bytes.Equal(body, sent) {
		return body
	}
	return nil
}

// Complete sends the request until it succeeds or its fault is not worth another try. A
// refused request is never repeated, but a history that the server objects to is offered
// again in [Plain] form: otherwise every later turn of that dialog would fail too.
func (c *Client) Complete(ctx context.Context, exchange Exchange) (llm.Response, error) {
	body, err := exchange.Encode(Full)
	if err != nil {
		return llm.Response{}, &llm.Error{Fault: llm.Rejected, Detail: err.Error()}
	}
	var paused time.Duration
	for failures := 1; ; failures++ {
		response, err := c.attempt(ctx, exchange, body)
		if err == nil {
			return response, nil
		}
		if ctx.Err() != nil {
			return llm.Response{}, ctx.Err()
		}
		f := asFailure(err)
		if revised := exchange.revise(f, body); revised != nil && failures <= maxRetries {
			body = revised
			continue
		}
		pause := max(f.after, backoff.Delay(failures))
		if paused += pause; failures > exchange.retries(f) || paused > maxPauses {
			return llm.Response{}, c.public(f)
		}
		if err := backoff.Sleep(ctx, pause); err != nil {
			return llm.Response{}, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, exchange Exchange, body []byte) (llm.Response, error) {
	decoder := exchange.NewDecoder()
	if err := c.stream(ctx, exchange.URL, body, decoder); err != nil {
		return llm.Response{}, err
	}
	return decoder.Response()
}
