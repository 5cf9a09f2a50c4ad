package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"bridge/llm"
)

const (
	maxDetail      = 300
	garbledRetries = 3
)

// failure is a fault, with how often and how soon the request may be repeated.
type failure struct {
	fault   llm.Fault
	status  int
	detail  string
	retries int
	after   time.Duration // as the server asks
	// note, if set, tells the model what was wrong with its reply.
	note string
	// limit is the most tokens that a request may have, if the server names it. ofPlan says that
	// the account's plan sets it, and daily that a quota for the day is used up.
	limit         int
	ofPlan, daily bool
}

func (f *failure) Error() string { return string(f.fault) }

var (
	errNoAPI  = &failure{fault: llm.UnknownModel, detail: "the address does not answer as a model API"}
	errSilent = &failure{fault: llm.Unreachable, detail: "the server sent nothing for " + idleTimeout.String()}
	errCutOff = errors.New("the response was cut off")

	// ErrFiltered is for a reply that the provider's content filter stopped.
	ErrFiltered error = &failure{fault: llm.Rejected, detail: "the provider's content filter stopped the answer"}
)

// StreamError classifies an error that arrives as an event, under HTTP 200.
func StreamError(data []byte) error { return classify(0, data) }

// asFailure treats any error that is not yet classified as a broken connection.
func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	return unreachable(err)
}

// exported turns an error into the [*llm.Error] that callers get.
func (c *Client) exported(err error) error {
	f := asFailure(err)
	out := &llm.Error{Fault: f.fault, Status: f.status, Detail: oneLine(c.withoutKey(f.detail)), Daily: f.daily}
	if f.ofPlan {
		out.PlanTokens = f.limit
	}
	return out
}

func (c *Client) withoutKey(text string) string {
	if c.key == "" {
		return text
	}
	return strings.ReplaceAll(text, c.key, "[key]")
}

func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxDetail {
		line = append(line[:maxDetail], '…')
	}
	return string(line)
}

// objectsTo reports whether the server refused the request with a message that has one of the words. An error from a chat
// template can have the status 500.
func (f *failure) objectsTo(words ...string) bool {
	return (f.fault == llm.Rejected || f.status == http.StatusInternalServerError) && mentions(f.detail, words...)
}

// problem is an error body, or the error inside one.
type problem struct {
	Error         json.RawMessage
	Message, Type string
	Detail        string
	Code          json.RawMessage      // a name or an HTTP status
	Metadata      struct{ Raw string } // OpenRouter: the words of the provider behind it
}

func readProblem(body []byte) (p problem) {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	// A field of an unexpected type is left empty, and the others are still read.
	_ = json.Unmarshal(body, &p)
	if inner := slices.Clone(p.Error); json.Unmarshal(inner, &p.Message) != nil {
		_ = json.Unmarshal(inner, &p)
	}
	p.Message = strings.TrimSpace(cmp.Or(p.Message, p.Detail, string(body)) + " " + p.Metadata.Raw)
	return p
}

// statusOfType gives a status to the errors that arrive in a stream with a type or a code alone.
var statusOfType = map[string]int{
	"invalid_request_error": http.StatusBadRequest,
	"authentication_error":  http.StatusUnauthorized,
	"billing_error":         http.StatusPaymentRequired,
	"permission_error":      http.StatusForbidden,
	"not_found_error":       http.StatusNotFound,
	"request_too_large":     http.StatusRequestEntityTooLarge,
	"rate_limit_error":      http.StatusTooManyRequests,
	"rate_limit_exceeded":   http.StatusTooManyRequests,
	"invalid_prompt":        http.StatusBadRequest,
	"invalid_image":         http.StatusBadRequest,
}

// classify reads an error body. The status is zero for one that came in a stream. Servers
// agree on few statuses, so the wording has to count too.
func classify(status int, body []byte) *failure {
	p := readProblem(body)
	f := &failure{status: status, detail: cmp.Or(p.Message, http.StatusText(status))}
	if code, _ := strconv.Atoi(string(p.Code)); status == 0 && code >= 400 && code < 600 {
		status = code
	}
	code := strings.Trim(string(p.Code), `"`)
	status = cmp.Or(status, statusOfType[p.Type], statusOfType[code], http.StatusInternalServerError)
	words := p.Type + " " + code + " " + p.Message
	f.after = askedWait(body)
	f.limit, f.ofPlan = namedLimit(p.Message)

	switch {
	case mentions(words, "tool_use_failed", "output_parse_failed", "tool call validation failed",
		"failed to call a function", "error parsing tool call", "failed to parse tool call"):
		f.fault, f.retries = llm.Garbled, garbledRetries
		f.note = "Your last tool call was refused, and nothing was done. The server said: " +
			strconv.Quote(oneLine(f.detail)) + ". Call only an offered tool, with the input that its schema asks for."
	case status == http.StatusPaymentRequired,
		mentions(words, "insufficient_quota", "credit balance", "insufficient balance", "insufficient credits"):
		f.fault = llm.NoCredit
	case status == http.StatusTooManyRequests && perDay.Match(body):
		f.fault, f.daily = llm.NoCredit, true
	case f.ofPlan && mentions(words, "request too large"): // no wait would help
		f.fault = llm.TooLong
	case status == http.StatusTooManyRequests:
		f.fault, f.retries = llm.Overloaded, maxRetries
	case status == http.StatusUnauthorized,
		status == http.StatusForbidden && !mentions(words, "moderation"),
		mentions(words, "api key not valid", "valid api key", "incorrect api key"):
		f.fault = llm.Unauthorized
	case status == http.StatusRequestEntityTooLarge,
		mentions(words, "context_length", "context length", "context size", "context window", "context limit",
			"prompt is too long", "input token count", "maximum prompt length", "reduce the length"):
		f.fault = llm.TooLong
	case status == http.StatusNotFound && !mentions(words, "tool use", "not persisted"),
		status == http.StatusMethodNotAllowed, status < http.StatusBadRequest,
		mentions(words, "model_not_found", "not a valid model", "invalid model", "model not exist", "model_decommissioned"):
		f.fault = llm.UnknownModel
	case status == http.StatusRequestTimeout, status >= http.StatusInternalServerError:
		f.fault, f.retries = llm.Overloaded, maxRetries
	default:
		f.fault = llm.Rejected
	}
	return f
}

func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

var (
	// perDay matches the name of a daily quota, as Gemini, Groq, OpenAI and OpenRouter write it.
	perDay = regexp.MustCompile(`(?i)per[ _-]?day`)
	// waits matches Gemini's retryDelay, also where a gateway has quoted it, and a wait in a sentence.
	waits = regexp.MustCompile(`(?:retryDelay[\\": ]+|(?:retry|try again) in )((?:[\d.]+(?:ms|h|m|s))+)`)
	// planLimit matches the tokens that a plan allows in a minute: at Groq and OpenAI, and at Gemini.
	planLimit = regexp.MustCompile(`(?:\(I?TPM\): Limit|input_token_count, limit:) (\d{4,9})\b`)
	// contextLimit matches the size of a context, as OpenAI, Gemini, llama-server and Anthropic name it.
	contextLimit = regexp.MustCompile(
		`(?:maximum context length is |tokens allowed \(|available context size \(|too long: \d+ tokens > )(\d{4,9})\b`)
)

// askedWait returns the longest wait that an error body asks for, or zero.
func askedWait(body []byte) (longest time.Duration) {
	for _, match := range waits.FindAllSubmatch(body, -1) {
		if wait, err := time.ParseDuration(string(match[1])); err == nil {
			longest = max(longest, min(wait, time.Hour))
		}
	}
	return longest
}

// namedLimit returns the most tokens that an error's message allows a request, or zero.
func namedLimit(message string) (tokens int, ofPlan bool) {
	for _, pattern := range []*regexp.Regexp{planLimit, contextLimit} {
		if match := pattern.FindStringSubmatch(message); match != nil {
			tokens, _ = strconv.Atoi(match[1]) // it is a few digits
			return tokens, pattern == planLimit
		}
	}
	return 0, false
}
