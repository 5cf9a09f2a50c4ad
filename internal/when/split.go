package when

import (
	"slices"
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

// mention is a sequence of tokens that is a time.
type mention struct {
	from, to int
	Phrase
}

// Mentions returns the times that a text names, each as words that [Read] takes. If the text has a
// day in one place and a time of day in another, the two together come first. A time is left out if
// the words next to it look like more of it.
func Mentions(text string, now time.Time) (times []string) {
	s, tokens := splitter{text, now}, tokenize(text, true)
	found := s.mentions(tokens)
	for i, m := range found {
		next := len(tokens)
		if i+1 < len(found) {
			next = found[i+1].from
		}
		words, longer := s.withWeakWords(tokens[m.from:next], m.to-m.from)
		if (longer || !s.continuesInText(tokens[m.to:next])) && !m.dependsOn(tokens) {
			times = append(times, words)
		}
	}
	if len(found) == 2 && len(times) == 2 && found[0].HasClock() != found[1].HasClock() {
		if _, err := Read(times[0]+" "+times[1], now); err == nil {
			times = slices.Insert(times, 0, times[0]+" "+times[1])
		}
	}
	// A last number may be an hour, as in "make it 4".
	if n := len(tokens); len(found) == 0 && n > 0 && tokens[n-1].is("number") && tokens[n-1].n < 24 {
		times = append(times, "at "+text[tokens[n-1].from:tokens[n-1].to])
	}
	return slices.Compact(times)
}

// mentions takes the longest time at each place.
func (s splitter) mentions(tokens []token) (found []mention) {
	for from := 0; from < len(tokens); from++ {
		for to := min(len(tokens), from+longestTime); to > from; to-- {
			insideWord := from > 0 && joined(tokens[from-1], tokens[from]) || to < len(tokens) && joined(tokens[to-1], tokens[to])
			r := reader{source: s.request, tokens: tokens[from:to], Phrase: Phrase{now: s.now}}
			mereWord := to-from == 1 && tokens[from].is("may|march")
			if !insideWord && !mereWord && r.read() == nil {
				found = append(found, mention{from, to, r.Phrase})
				from = to - 1
				break
			}
		}
	}
	return found
}

// joined reports whether two tokens are parts of one word.
func joined(a, b token) bool {
	return a.to > b.from || a.to == b.from && !a.chinese() && !b.chinese()
}

// withWeakWords returns the words of the first n tokens, and of any more that are a time only
// beside them, as in "tomorrow at lunch".
func (s splitter) withWeakWords(tokens []token, n int) (words string, longer bool) {
	for end := min(len(tokens), n+3); end > n && tokens[n].is("at|in|after|before"); end-- {
		words = s.request[tokens[0].from:tokens[end-1].to]
		if _, err := Read(words, s.now); err == nil {
			return words, true
		}
	}
	return s.request[tokens[0].from:tokens[n-1].to], false
}

// continuesInText is continues for a time inside a text, where a number after it counts something.
func (s splitter) continuesInText(rest []token) bool {
	return s.continues(rest) && !rest[0].is("number|a|the")
}

// dependsOn reports whether words outside a mention change it: the day in "on Christmas at 9", or the
// direction in "bring the call forward by an hour".
func (m mention) dependsOn(tokens []token) bool {
	if m.start.said() || m.repeats() {
		return m.from > 0 && namesUnknownDay(tokens[m.from-1], m.Phrase)
	}
	turns := func(t token) bool { return t.is("forward|earlier") }
	return slices.ContainsFunc(tokens[:m.from], turns) || slices.ContainsFunc(tokens[m.to:], turns)
}
