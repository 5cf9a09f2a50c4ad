package when

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	dayWords   = "date|weekend|workday|" + nearDays + "|" + weekdays
	clockWords = "clock|am|pm|" + parts
	// timeWords suggest, next to a time, that it has more to it than was read.
	timeWords = dayWords + "|" + clockWords + "|" + units + "|number|ordinal|dotted|slashed|oclock|half|quarter|less|" +
		"zone|utc|every|other|next|last|before|after|until|ago|hence|later|earlier|same|vague"
	// linkWords can stand between a time and such a word.
	linkWords = "at|on|in|of|the|for|and|from|by|to|a|dash|plus|this|per"
)

// continues reports whether the words after a time look like more of it.
func (s splitter) continues(rest []token) bool {
	i := slices.IndexFunc(rest, func(t token) bool { return !t.is(linkWords) })
	if i < 0 {
		return false
	}
	return rest[i].is(timeWords+"|"+months) || misspelt(rest[i]) || s.namesZone(rest[i:], i > 0 && rest[i-1].is("per"))
}

// opensWithPreposition reports whether the words after a time begin as more of it would: "at teatime".
func opensWithPreposition(rest []token) bool {
	return len(rest) > 0 && !rest[0].chinese() && rest[0].is("at|on|in|for|and|from|by|per") && rest[0].written != "about"
}

// misspelt reports whether an unknown word is nearly the name of a day or of a part of the day.
func misspelt(t token) bool {
	const shortest, mostSlips = 6, 2
	if !t.is("text") || utf8.RuneCountInString(t.written) < shortest {
		return false
	}
	const words = weekdays + "|tomorrow|tonight|morning|afternoon|evening|midnight|завтра|послезавтра|вечером|" +
		"понедельник|вторник|четверг|пятницу|субботу|воскресенье"
	for word := range strings.SplitSeq(words, "|") {
		slips := min(mostSlips, utf8.RuneCountInString(word)-shortest+1)
		if word[:2] == t.written[:2] && levenshtein.ComputeDistance(word, t.written) <= slips {
			return true
		}
	}
	return false
}

// namesZone reports whether words start like a zone, even one that is not known: "NZT", "Narnia time", "по Омску".
func (s splitter) namesZone(words []token, afterPer bool) bool {
	reach := 3
	if words[0].chinese() {
		reach = 6 // Each unknown character is a token.
	}
	for i := 1; i < min(reach, len(words)); i++ {
		if words[i].is("time") && (i+1 == len(words) || !words[i+1].is("to|for") || words[i-1].is("place")) {
			return true
		}
	}
	word := s.request[words[0].from:words[0].to]
	switch {
	case words[0].is("place"):
		return true
	case !unicode.IsUpper([]rune(word)[0]):
		return false
	}
	abbreviation := len(word) >= 3 && len(word) <= 4 && word == strings.ToUpper(word) && strings.HasSuffix(word, "T")
	return abbreviation || afterPer || isCity(word) || len(words) > 1 && words[1].is("time")
}

// precedesTime reports whether the words before the time p look like its beginning.
func precedesTime(rest []token, p Phrase) bool {
	for _, t := range slices.Backward(rest) {
		if !t.is(linkWords) {
			return t.is(timeWords) || namesUnknownDay(t, p)
		}
		if t.is("for|of|from|to") { // "tickets for Friday"
			return true
		}
	}
	return false
}

// namesUnknownDay reports whether a word beside p may be the day that p lacks.
func namesUnknownDay(t token, p Phrase) bool {
	return !p.HasDay() && !p.repeats() && (t.is("holiday") || misspelt(t))
}

// hasMissingPart reports whether the rest has, anywhere, the day, the time of day, the zone or the repeat that p lacks.
func hasMissingPart(rest []token, p Phrase) bool {
	for i, t := range rest {
		follows := func(choices string) bool { return i > 0 && rest[i-1].is(choices) }
		precedes := func(choices string) bool { return i+1 < len(rest) && rest[i+1].is(choices) }
		hour := t.is("number") && (follows("at") || precedes("oclock"))
		date := t.is(dayNumber) && (follows(months) || precedes(monthNames))
		zone := t.is("utc|zone") || precedes("time") && (t.is("place") || isCity(t.written))
		switch {
		case (hour || t.is(clockWords)) && !p.HasClock() && p.every.clock == 0,
			t.is("pm|"+parts) && p.start.bare,
			(date || t.is(dayWords)) && !p.HasDay() && !p.repeats(),
			zone && p.start.timed && p.zone == nil,
			t.is("every") && !p.repeats() && p.start.exact.IsZero(),
			follows("in") && len(t.written) == 4 && strings.HasPrefix(t.written, "20") && p.HasDay(),
			countsTimes(rest, i, p):
			return true
		}
	}
	return false
}

// countsTimes reports whether the word at i says how often something happens: "twice a day", or "5 times" after a repeat.
func countsTimes(rest []token, i int, p Phrase) bool {
	if !slices.Contains([]string{"once", "twice", "times", "раз", "раза", "дважды", "трижды", "次"}, rest[i].written) {
		return false
	}
	near := rest[max(i-3, 0):min(i+3, len(rest))]
	return p.repeats() || slices.ContainsFunc(near, func(t token) bool { return t.is("hour|day|week|month|year") })
}

// limitsRepeat reports whether the rest may say when a repeat stops or pauses: "until March", "for a week".
func limitsRepeat(rest []token, p Phrase) bool {
	if !p.repeats() {
		return false
	}
	for i, t := range rest {
		bounded := slices.ContainsFunc(rest[max(i-3, 0):i], func(t token) bool { return t.is("until|from|vague") })
		lasts := slices.ContainsFunc(rest[max(i-3, 0):i], func(t token) bool { return t.is("for|within") })
		if bounded && t.is(dayWords+"|clock|number|ordinal|holiday|"+months) || (bounded || lasts) && t.is("day|week|month|year") {
			return true
		}
	}
	return false
}
