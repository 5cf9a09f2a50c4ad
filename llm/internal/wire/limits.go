package wire

import (
	"regexp"
	"strconv"
	"time"
)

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
