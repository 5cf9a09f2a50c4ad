package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"bridge/internal/backoff"
	"bridge/llm"
)

const (
	// maxRetries makes the pauses add up to just under 4 s.
	maxRetries = 4
	// maxPauses bounds the sum of the pauses between attempts, whatever the server asks for.
	maxPauses = time.Minute
	// maxRevisions is enough to leave out every setting, and then to simplify the history.
	maxRevisions = len(settings) + 4
)

// Decoder builds the reply of one attempt from its events.
type Decoder interface {
	// Event takes the data of one event, and reports whether it ends the stream.
	Event(data []byte) (last bool, err error)
	// Whole reports whether the model has said why it stopped.
	Whole() bool
	// Spent returns the bytes that the model has written so far, seen or not, and the usage that the
	// server has reported.
	Spent() (written int, reported llm.Usage)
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
	// Request is what Encode encodes. The client obeys its MaxRetries, and remembers which of its
	// settings and extras the server has refused.
	Request llm.Request
}

// retries is how often a fault is worth another try.
func (e Exchange) retries(f *failure) int {
	switch {
	case e.Request.MaxRetries == nil:
		return f.retries
	case f.retries == maxRetries:
		return *e.Request.MaxRetries
	}
	return min(f.retries, *e.Request.MaxRetries)
}

// retryForms lists the forms that might avoid a refusal, the least changed first.
func (e Exchange) retryForms(f *failure, form Form) (forms []Form) {
	// OpenAI answers 404 for a model that needs another of its APIs.
	if (f.fault == llm.Rejected || f.fault == llm.UnknownModel) && e.Learn != nil && e.Learn(f.detail) {
		return []Form{form}
	}
	for i, s := range settings {
		if f.fault == llm.Rejected && s.named.MatchString(f.detail) {
			without := form
			without.without[i] = true
			forms = append(forms, without)
		}
	}
	objectsToExtras := f.objectsTo("signature", "thinking", "reasoning", "extra_content", "encrypted", "not persisted")
	if objectsToExtras {
		form.noExtras = true
		forms = append(forms, form)
	}
	if objectsToExtras || f.objectsTo("role", "tool call id") {
		form.noExtras, form.strict = true, true
		forms = append(forms, form)
	}
	return forms
}

// encodedRequest is a request as it is sent.
type encodedRequest struct {
	form Form
	body []byte
}

// revise changes the request to the first of the forms that gives another body, if one does.
func (d *encodedRequest) revise(e Exchange, forms ...Form) bool {
	for _, form := range forms {
		if body, err := e.Encode(form); err == nil && !bytes.Equal(body, d.body) {
			d.form, d.body = form, body
			return true
		}
	}
	return false
}

// Complete sends the request until it succeeds or its fault is not worth another try. Only a temporary fault gets the
// same request again. A refused one is sent again without what the server objects to, and a reply that was lost or
// garbled is asked for with a note that says so. The usage is that of all the attempts, and comes with an error too.
func (c *Client) Complete(ctx context.Context, exchange Exchange) (result llm.Response, _ error) {
	var spent llm.Usage
	defer func() { result.Usage = spent }()
	form := c.workarounds.formFor(exchange.Request)
	body, err := exchange.Encode(form)
	if err != nil {
		return llm.Response{}, &llm.Error{Fault: llm.Rejected, Detail: err.Error()}
	}
	sent := encodedRequest{form, body}
	var paused time.Duration
	var notes, revisions, failures int
	for {
		response, err := c.attempt(ctx, exchange, sent.body, &spent)
		if err == nil {
			c.workarounds.accepted(exchange.Request, sent.form)
			return response, nil
		}
		if ctx.Err() != nil {
			return llm.Response{}, ctx.Err()
		}
		f := asFailure(err)
		if f.note != "" {
			noted := sent.form
			noted.note = strings.TrimSpace(noted.note + "\n" + c.withoutKey(f.note))
			notes++
			if notes > exchange.retries(f) {
				return llm.Response{}, c.exported(f)
			}
			sent.revise(exchange, noted)
			continue
		}
		if revisions < maxRevisions && sent.revise(exchange, exchange.retryForms(f, sent.form)...) {
			revisions++
			continue
		}
		failures++
		pause := max(f.after, backoff.Delay(failures))
		paused += pause
		if failures > exchange.retries(f) || paused > maxPauses {
			c.Size.refused(f, len(sent.body))
			return llm.Response{}, c.exported(f)
		}
		if err := backoff.Sleep(ctx, pause); err != nil {
			return llm.Response{}, err
		}
	}
}

func (c *Client) attempt(ctx context.Context, exchange Exchange, body []byte, spent *llm.Usage) (llm.Response, error) {
	decoder := exchange.NewDecoder()
	err := c.stream(ctx, exchange.URL, body, limitedDecoder{decoder})
	written, usage := decoder.Spent()
	// A server that has refused the request, or was never reached, charges nothing.
	if taken := err == nil || written > 0 || errors.Is(err, errSilent); taken {
		usage.Input = cmp.Or(usage.Input, promptTokens(body))
		usage.Output = cmp.Or(usage.Output, int64(written/bytesPerToken))
	}
	*spent = spent.Plus(usage)
	if err != nil {
		return llm.Response{}, err
	}
	return decoder.Response()
}

const (
	// maxReply is several times what any model may write at once.
	maxReply = 2 << 20
	// bytesPerToken and imageBytes are for a call whose usage the server has not reported.
	bytesPerToken = 4
	imageBytes    = 1000 * bytesPerToken
)

var errEndless = &failure{fault: llm.Endless}

// limitedDecoder fails a reply that grows past maxReply.
type limitedDecoder struct{ Decoder }

func (b limitedDecoder) Event(data []byte) (last bool, err error) {
	last, err = b.Decoder.Event(data)
	if written, _ := b.Spent(); written > maxReply {
		return false, errEndless
	}
	return last, err
}

// promptTokens estimates a request's size. A long string with no space in it is an image.
func promptTokens(body []byte) int64 {
	var size int
	for piece := range bytes.SplitSeq(body, []byte(`"`)) {
		if len(piece) > imageBytes && !bytes.ContainsAny(piece, " \\") {
			piece = piece[:imageBytes]
		}
		size += len(piece)
	}
	return int64(size / bytesPerToken)
}
