package when

import (
	"strings"
	"time"
)

// longestTime is the most tokens that a time at one end of a request has.
const longestTime = 24

// Split divides a request such as "call Ann tomorrow at 5pm" into its time and the rest. The time stands
// at the start, at the end, or partly at each. ok is false if there is none, if it has an end, or if
// the rest has words that look like part of it.
func Split(request string, now time.Time) (p Phrase, rest string, ok bool) {
	s := splitter{request, now}
	tokens := tokenize(request, true)
	from, to := 0, len(request)
	if len(tokens) > 0 && tokens[0].is("me") {
		from, tokens = tokens[0].to, tokens[1:]
	}
	head := s.head(tokens)
	tail := head + s.tail(tokens[head:])
	middle := tokens[head:tail]
	var said []string
	if head > 0 {
		from = tokens[head-1].to
		said = append(said, request[tokens[0].from:from])
	}
	if tail < len(tokens) {
		to = tokens[tail].from
		said = append(said, request[to:tokens[len(tokens)-1].to])
	}
	p, err := Read(strings.Join(said, " "), now)
	switch {
	case err != nil, hasMissingPart(middle, p), limitsRepeat(middle, p),
		head > 0 && (s.continues(middle) || opensWithPreposition(middle)),
		tail < len(tokens) && precedesTime(middle, p):
		return Phrase{}, "", false
	}
	if len(middle) > 1 && middle[0].is("me|to") {
		from = middle[0].to
	}
	return p, strings.Trim(request[from:to], separators), true
}

const separators = " \t\r\n,.:;!-–—，。：；！、"

type splitter struct {
	request string
	now     time.Time
}

// isClearTime reports whether tokens are, beyond doubt, a time with no end.
func (s splitter) isClearTime(tokens []token) bool {
	r := reader{source: s.request, tokens: tokens, Phrase: Phrase{now: s.now}}
	return r.read() == nil && !r.loose && !r.end.said() && r.lasts == length{} && (r.start.said() || r.repeats())
}

// head returns how many tokens at the start are a time.
func (s splitter) head(tokens []token) int {
	for n := min(len(tokens), longestTime); n > 0; n-- {
		last := tokens[n-1]
		apart := n == len(tokens) || last.to < tokens[n].from ||
			last.to == tokens[n].from && (last.chinese() || tokens[n].chinese())
		counts := strings.HasSuffix(s.request[:last.to], "个") // The 十 of 三点十个人 counts people.
		if apart && !counts && s.isClearTime(tokens[:n]) {
			return n
		}
	}
	return 0
}

// tail returns where a time at the end begins, which is len(tokens) if there is none.
func (s splitter) tail(tokens []token) int {
	for i := max(len(tokens)-longestTime, 1); i < len(tokens); i++ {
		t, following := tokens[i], tokens[min(i+1, len(tokens)-1)]
		switch {
		case tokens[i-1].to >= t.from: // It is inside a word.
		case t.is("dotted|slashed") && i == len(tokens)-1: // "update to 1.5"
		case t.is("on|in|the") && following.is("at|on|in|this|next|every|"+nearDays): // "check in tomorrow"
		case t.is("at") && following.is(nearDays): // "think about tomorrow"
		case s.isClearTime(tokens[i:]):
			return i
		}
	}
	return len(tokens)
}
