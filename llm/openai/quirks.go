package openai

import (
	"regexp"
	"sync/atomic"
)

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
