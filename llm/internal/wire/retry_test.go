package wire

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bridge/internal/backoff"
	"bridge/llm"
)

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func respond(status int, retryAfter, body string) roundTrip {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: http.Header{"Retry-After": {retryAfter}}, Body: io.NopCloser(strings.NewReader(body))}, nil
	}
}

// trickle sends each piece after a pause, and then leaves the body open.
func trickle(pause time.Duration, pieces ...string) roundTrip {
	return func(r *http.Request) (*http.Response, error) {
		body, w := io.Pipe()
		context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
		go func() {
			for _, piece := range pieces {
				_ = backoff.Sleep(r.Context(), pause)
				_, _ = io.WriteString(w, piece)
			}
		}()
		return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
	}
}

// words takes events as text, up to a full stop.
type words struct{ text Text }

func (w *words) Event(data []byte) (bool, error) {
	last := string(data) == "."
	if !last {
		w.text.Add(string(data))
	}
	return last, nil
}

func (w *words) Spent() (int, llm.Usage) { return len(w.text.String()), llm.Usage{} }

func (w *words) Whole() bool { return false }

func (w *words) Response() (llm.Response, error) {
	return Finish(w, llm.Message{Text: w.text.String()}, false)
}

func TestRetriesAndTimeouts(t *testing.T) {
	const allPauses = 3750 * time.Millisecond
	refused := func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }
	for name, c := range map[string]struct {
		server roundTrip
		fault  llm.Fault
		tries  int
		took   time.Duration
	}{
		"no connection":         {refused, llm.Unreachable, 5, allPauses},
		"a server error":        {respond(502, "", ""), llm.Overloaded, 5, allPauses},
		"a cut-off stream":      {respond(200, "", "data: a\n\n"), llm.Unreachable, 5, allPauses},
		"Retry-After":           {respond(429, "25", ""), llm.Overloaded, 3, 50 * time.Second},
		"Retry-After as a date": {respond(429, "Sat, 01 Jan 2000 00:00:10 GMT", ""), llm.Overloaded, 5, 13500 * time.Millisecond},
		"too long a wait":       {respond(429, "1e30", ""), llm.Overloaded, 1, 0},
		"a refusal":             {respond(400, "1", "bad role"), llm.Rejected, 1, 0},
		"an empty answer":       {respond(200, "", "data: .\n\n"), llm.Empty, 2, 0},
		"a garbled call":        {respond(400, "", `{"error":{"code":"tool_use_failed"}}`), llm.Garbled, 4, 0},
		"retryDelay":            {respond(429, "", `[{"error":{"details":[{"retryDelay": "58.5s"}]}}]`), llm.Overloaded, 2, 58500 * time.Millisecond},
		"a quoted retryDelay":   {respond(429, "", `{"error":{"message":"{\"retryDelay\": \"40s\"}"}}`), llm.Overloaded, 2, 40 * time.Second},
		"a wait in a sentence":  {respond(429, "", `{"error":{"message":"Please try again in 1m2.5s."}}`), llm.Overloaded, 1, 0},
		"a daily quota":         {respond(429, "1", `{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}`), llm.NoCredit, 1, 0},
		"silence":               {trickle(0, "data: a\n\n"), llm.Unreachable, 1, idleTimeout},
		"a slow model":          {trickle(9*time.Minute, ": ping\n\n", "data: a\n\n", "data: .\n\n"), "", 1, 27*time.Minute + drainTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, tries, start := NewClient(http.Header{}, ""), 0, time.Now()
				client.transport = roundTrip(func(r *http.Request) (*http.Response, error) {
					tries++
					return c.server(r)
				})
				_, err := client.Complete(t.Context(), Exchange{
					URL:        "http://model.test",
					Encode:     func(Form) ([]byte, error) { return []byte("{}"), nil },
					NewDecoder: func() Decoder { return &words{} },
				})
				var fault llm.Fault
				if failed, ok := errors.AsType[*llm.Error](err); ok {
					fault = failed.Fault
				}
				if fault != c.fault || (err == nil) != (c.fault == "") || tries != c.tries || time.Since(start) != c.took {
					t.Errorf("got %#v after %d tries and %s", err, tries, time.Since(start))
				}
			})
		})
	}
}

func TestFaultsAreClassified(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   llm.Fault
	}{
		{429, `{"error":{"message":"You exceeded your quota","type":"insufficient_quota","code":"insufficient_quota"}}`, llm.NoCredit},
		{400, `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`, llm.NoCredit},
		{0, `{"error":{"code":402,"message":"Pay"}}`, llm.NoCredit},
		{429, `[{"error":{"code":429,"message":"You exceeded your current quota","status":"RESOURCE_EXHAUSTED"}}]`, llm.Overloaded},
		{0, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.Overloaded},
		{503, `<html>down</html>`, llm.Overloaded},
		{400, `[{"error":{"code":400,"message":"API key not valid."}}]`, llm.Unauthorized},
		{401, ``, llm.Unauthorized},
		{400, `{"error":{"message":"Too much","code":"context_length_exceeded"}}`, llm.TooLong},
		{400, `{"error":{"code":400,"message":"request (9171 tokens) exceeds the available context size (8192 tokens)"}}`, llm.TooLong},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, llm.TooLong},
		{404, `{"error":"model 'x' not found"}`, llm.UnknownModel},
		{404, `{"error":{"message":"No endpoints found that support tool use"}}`, llm.Rejected},
		{400, `{"error":{"message":"Bad call","failed_generation":"my credit balance"}}`, llm.Rejected},
		{0, `{"type":"error","error":{"type":"invalid_request_error","message":"No"}}`, llm.Rejected},
		{0, `{"error":{"message":"Tool call validation failed: no tool 'context_length'","type":"invalid_request_error"}}`, llm.Garbled},
		{500, `{"error":{"message":"error parsing tool call: raw='{'"}}`, llm.Garbled},
		{429, `{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000."}}`, llm.TooLong},
		{429, `{"error":{"message":"Rate limit reached on tokens per minute (TPM): Limit 6000, Used 5800"}}`, llm.Overloaded},
		{429, `{"error":{"message":"Rate limit reached on tokens per day (TPD): Limit 200000"}}`, llm.NoCredit},
		{0, `{"code":"invalid_prompt","message":"Flagged"}`, llm.Rejected},
		{404, `{"error":{"message":"Item with id 'rs_1' not found. Items are not persisted when store is false."}}`, llm.Rejected},
	} {
		if got := classify(c.status, []byte(c.body)).fault; got != c.want {
			t.Errorf("%d %s: got %q, want %q", c.status, c.body, got, c.want)
		}
	}
}

func TestTheDetailIsOneLineWithoutTheKey(t *testing.T) {
	client := NewClient(http.Header{}, "sk-secret")
	client.transport = respond(401, "", `[{"error":{"message":"Wrong key:\n sk-secret\u0000"}}]`)
	_, err := Get[struct{}](t.Context(), client, "http://model.test")
	if got, ok := errors.AsType[*llm.Error](err); !ok || *got != (llm.Error{Fault: llm.Unauthorized, Status: 401, Detail: "Wrong key: [key]"}) {
		t.Errorf("got %#v", err)
	}
}

func TestTheContextSizeIsCachedAndNeverWaitedForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := make(chan Size, 1)
		size := ContextSize{Ask: func(context.Context) (Size, error) {
			answer := <-answers
			if answer.Tokens == 0 {
				return answer, &llm.Error{Fault: llm.Unreachable}
			}
			return answer, nil
		}}
		want := func(tokens int, waited time.Duration) {
			t.Helper()
			start := time.Now()
			if got := size.Tokens(t.Context()); got != tokens || time.Since(start) != waited {
				t.Fatalf("got %d after %s, want %d after %s", got, time.Since(start), tokens, waited)
			}
		}
		answer := func(s Size, after time.Duration) {
			answers <- s
			_ = backoff.Sleep(t.Context(), time.Millisecond+after)
		}
		want(defaultContext, sizeWait)
		want(defaultContext, 0)
		answer(Size{}, sizeRetry)
		want(defaultContext, 0)
		answer(Size{Tokens: 4096, Guess: true}, 0)
		answers <- Size{Tokens: 9000}
		want(9000, 0)
		_ = backoff.Sleep(t.Context(), sizeLifetime)
		want(9000, 0)
		answer(Size{Tokens: 4096, Guess: true}, 0)
		want(9000, 0)
	})
}

func TestARefusalLowersTheContextSizeForAWhile(t *testing.T) {
	for message, want := range map[string]int{
		"This model's maximum context length is 65536 tokens. However, you requested 70000":      65536,
		"The input token count (461428) exceeds the maximum number of tokens allowed (131072).":  131072,
		"request (9171 tokens) exceeds the available context size (4096 tokens)":                 4096,
		"prompt is too long: 210000 tokens > 200000 maximum":                                     200000,
		"Request too large on tokens per minute (TPM): Limit 6000, Requested 15041":              6000,
		"Quota exceeded for metric: generate_content_free_tier_input_token_count, limit: 250000": 250000,
		"Your input exceeds the context window of this model.":                                   100000,
		"Unknown parameter": 300000,
	} {
		synctest.Test(t, func(t *testing.T) {
			size := ContextSize{Configured: 300000}
			size.refused(classify(400, []byte(message)), 400000)
			got := size.Tokens(t.Context())
			_ = backoff.Sleep(t.Context(), ceilingLifetime)
			if later := size.Tokens(t.Context()); got != want || later != 300000 {
				t.Errorf("%s: got %d, and later %d", message, got, later)
			}
		})
	}
}
