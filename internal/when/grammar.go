package when

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/internal/text"
)

// Classes of the grammar's words. Each is in the order of its values.
const (
	units        = "second|minute|hour|day|week|month|year"
	weekdays     = "sunday|monday|tuesday|wednesday|thursday|friday|saturday"
	months       = "january|february|march|april|may|june|july|august|september|october|november|december"
	nearDays     = "ereyesterday|yesterday|today|tomorrow|overmorrow"
	edges        = "start|middle|end"
	rangeWords   = "to|until|dash"
	prepositions = "at|on|in|of|the|for|and|from|by|before|after|since|plus|oclock|" + rangeWords
)

// reader reads tokens into a Phrase, clause by clause. Each rule reports whether it took any tokens.
type reader struct {
	Phrase
	source string
	tokens []token
	next   int
	// got has a token for each pattern of the last match.
	got []token
	// lead has the senses of the prepositions before the current clause.
	lead token
	// point is the start, or the end once joint has been read.
	point *point
	joint token
	// other is the 2 of "every other Friday".
	other int
	// loose marks a reading that would be a guess if the words stood in other text, such as a bare number.
	loose bool
	// needsAnchor marks "an hour before", which counts from a time that the phrase must also have.
	needsAnchor bool
	err         error
}

// sees reports whether the next tokens fit the patterns. A pattern is "a|b", and optional if it ends in "?".
func (r *reader) sees(patterns ...string) bool {
	was, got := r.next, r.got
	found := r.take(patterns...)
	r.next, r.got = was, got
	return found
}

// take is like sees, but moves past the tokens and keeps them in got.
func (r *reader) take(patterns ...string) bool {
	next, got := r.next, make([]token, len(patterns))
	for i, pattern := range patterns {
		choices, optional := strings.CutSuffix(pattern, "?")
		if next < len(r.tokens) && r.tokens[next].is(choices) {
			got[i] = r.tokens[next]
			next++
		} else if !optional {
			return false
		}
	}
	r.next, r.got = next, got
	return true
}

// peek returns the next token, which has no senses at the end.
func (r *reader) peek() token {
	if r.next == len(r.tokens) {
		return token{}
	}
	return r.tokens[r.next]
}

// has reports whether any word of the phrase is one of the choices.
func (r *reader) has(choices string) bool {
	return slices.ContainsFunc(r.tokens, func(t token) bool { return t.is(choices) })
}

// refuse keeps the first reason to refuse the phrase.
func (r *reader) refuse(err error) {
	if r.err == nil {
		r.err = err
	}
}

// set fills a field, and refuses a phrase that fills it twice with different values.
func set[T comparable](r *reader, field *T, value T) {
	var unsaid T
	if *field != unsaid && *field != value {
		r.refuse(r.twoTimes())
	}
	*field = value
}

func (r *reader) twoTimes() error {
	return text.Errorf("%.80q has parts that do not fit together; give one day and one time of day", r.said)
}

func (p Phrase) noAnchor() error {
	return text.Errorf("%.80q does not say from which time to count; give the time itself", p.said)
}

func notUnderstood(words string) error {
	return text.Errorf(`%.60q was not understood as a time; write it as "tomorrow at 15:00", "in 20 minutes" `+
		`or "2027-03-15 09:30"`, words)
}

func (r *reader) read() error {
	r.point = &r.start
	for r.next < len(r.tokens) && r.err == nil {
		if from := r.peek().from; !r.clause() {
			return notUnderstood(r.source[from:])
		}
	}
	if r.err == nil {
		r.finish()
	}
	return r.err
}

// clause reads any prepositions, and the one thing that they lead to.
func (r *reader) clause() bool {
	r.lead = token{}
	for !r.namedZone() && !r.repeat() && !r.date() && !r.relativeDay() && !r.clock() && !r.amount() && !r.partOfDay() {
		joins := r.sees(rangeWords) && !r.sees("per", "every") || r.sees("and") && r.has("between")
		if !r.take(prepositions) {
			return r.postposition()
		}
		r.lead.senses = append(r.lead.senses, r.got[0].senses...)
		switch {
		case joins && r.start.said() && r.point == &r.start:
			r.point, r.joint = &r.end, r.got[0]
			r.lead.senses = []string{"until"}
		case joins && r.point == &r.end:
			return false
		case joins && r.got[0].is("until"), r.got[0].is("before"):
			set(r, &r.bound, "by")
		case r.got[0].is("by|after|since") && !r.seesLength():
			set(r, &r.bound, wordOf(r.got[0], "by|after|since"))
		}
	}
	r.loose = r.loose || r.lead.is("for|to|of|and|dash")
	return true
}

// postposition reads the 前 of 周五前, and the 后 of 三点后.
func (r *reader) postposition() bool {
	switch {
	case !r.point.said() || r.lead.senses != nil || !r.peek().chinese():
		return false
	case r.take("ago|inside"):
		set(r, &r.bound, "by")
	case r.take("hence"):
		set(r, &r.bound, "after")
	default:
		return false
	}
	return true
}

// wordOf returns the first of the choices that t can mean.
func wordOf(t token, choices string) string { return strings.Split(choices, "|")[t.index(choices)] }

// repeat reads "every" with its step. The days and the time of day are clauses of their own.
func (r *reader) repeat() bool {
	if r.has("every") && r.lead.is("from") && !r.sees(weekdays, rangeWords) && r.firstOfRepeat() {
		return true
	}
	if !r.take("every") {
		return false
	}
	if r.take("other") || r.sees("ordinal", units) && r.take("ordinal") {
		r.other = max(r.got[0].n, 2)
	}
	if !r.sees("ordinal") {
		if step, ok := r.length(true); ok {
			set(r, &r.every, step)
		}
	}
	r.lead = token{}
	return true
}

// firstOfRepeat reads the day of "starting on Monday".
func (r *reader) firstOfRepeat() bool {
	var first point
	was := r.point
	r.point = &first
	for more := true; more; {
		more = r.date() || r.relativeDay() || r.sees("the", "ordinal") && r.take("the")
	}
	r.point = was
	if first.hasDay() {
		r.checkDays(&first, r.today())
		set(r, &r.firstDay, first.days(r.today()).from)
	}
	return first.hasDay()
}

// amount reads a length of time, with the words that say what it is for.
func (r *reader) amount() bool {
	was := r.next
	if r.take(units, "in") && !r.got[0].chinese() { // "часа через два"
		if unit, count := r.got[0].index(units), r.count(false); count > 0 && count <= mostUnits && !r.sees(units) {
			r.countFromNow(length{}.plus(count, unit))
			return true
		}
		r.next = was
	}
	var before token
	if r.take("later|earlier|within|recent|final|last|next|this|previous|morning|evening", "by|for?") {
		before = r.got[0]
	}
	l, ok := r.length(r.lead.is("in|for|by") || r.next > was || r.sees(units, "later|earlier|ago"))
	if !ok || before.is("morning|evening") && !before.chinese() {
		r.next = was
		return false
	}
	if r.lead.is("in") {
		r.take("time")
	}
	r.take("hence|ago|later|earlier|inside|before|after|from?")
	after := r.got[0]
	if after.is("from") && r.lead.is("for") {
		r.next, after = r.next-1, token{} // "for an hour from 3"
	}
	r.needsAnchor = r.needsAnchor || after.is("before|after|from")
	switch {
	case before.is("within|next|this") || after.is("inside"):
		set(r, &r.bound, "by")
		r.countFromNow(l)
	case before.is("recent|final|last|previous"):
		set(r, &r.bound, "since")
		r.countFromNow(l.negated())
	case after.is("ago"):
		r.countFromNow(l.negated())
	case r.lead.is("in|after") || after.is("hence"):
		r.countFromNow(l)
	case before.is("earlier|morning") || after.is("earlier|before") || r.lead.is("dash"):
		set(r, &r.shift, l.negated())
	case before.is("later|evening") || after.is("later|after|from") || r.lead.is("by"):
		set(r, &r.shift, l)
	case r.lead.is("plus") && r.point.said():
		set(r, &r.shift, l)
	case r.lead.is("at|until|to|before"), r.point.hasDay() && !r.point.hasClock() && !r.lead.is("for"):
		r.next = was
		return false
	default:
		set(r, &r.lasts, l)
	}
	r.loose = r.loose || r.bound != "" || after.is("ago")
	return true
}

func (r *reader) countFromNow(l length) {
	pt := l.from(r.now)
	if pt.exact.IsZero() {
		set(r, &r.point.within, pt.within)
		r.point.counted = l
	} else {
		set(r, &r.point.exact, pt.exact)
	}
}

func (r *reader) seesLength() bool {
	was, got := r.next, r.got
	_, ok := r.length(true)
	ok = ok && !r.tokens[r.next-1].is("oclock|afternoon")
	r.next, r.got = was, got
	return ok
}

// length reads amounts of ever smaller units. With unitAlone, "hour" is one hour.
func (r *reader) length(unitAlone bool) (l length, ok bool) {
	for larger := math.MaxInt; ; ok = true {
		was := r.next
		if ok {
			r.take("and")
		}
		count := r.count(unitAlone && !ok)
		unit := r.peek().index(units)
		if count <= 0 || count > mostUnits || unit < 0 || unit >= larger || ok && r.sees("monthmark") {
			r.next = was
			return l, ok
		}
		r.next++
		if !r.sees("and?", "a?", "half", "past|to|a|"+units) && r.take("and?", "a?", "half") {
			count += 0.5
		} else if r.tokens[r.next-1].is("hour") && r.next == len(r.tokens)-1 && r.peek().n < 60 && r.take("number") {
			count += float64(r.got[0].n) / 60 // "1h30"
		}
		l, larger = l.plus(count, unit), unit
	}
}

// mostUnits keeps a length far from the limits of time.Duration.
const mostUnits = 9999

// count reads what comes before a unit. It is zero if there is nothing.
func (r *reader) count(unitAlone bool) float64 {
	switch {
	case r.take("a?", "half", "of?", "a?"):
		return 0.5
	case r.take("a|number?", "quarter", "of?", "a?"):
		return float64(max(r.got[0].n, 1)) / 4
	case r.take("number", "and?", "a?", "half"):
		return float64(r.got[0].n) + 0.5
	case r.take("number"):
		return float64(r.got[0].n)
	case r.take("dotted"):
		count, _ := strconv.ParseFloat(strings.Replace(r.got[0].written, ",", ".", 1), 64)
		return count
	case r.take("a"), unitAlone:
		return 1
	}
	return 0
}

// plus adds count of the unit with that place in units. A fraction passes to the next smaller field.
func (l length) plus(count float64, unit int) length {
	size := [...]length{{clock: time.Second}, {clock: time.Minute}, {clock: time.Hour}, {days: 1}, {days: 7},
		{months: 1}, {months: 12}}[unit]
	wholeMonths, partOfMonth := math.Modf(count * float64(size.months))
	wholeDays, partOfDay := math.Modf(count*float64(size.days) + math.Round(30*partOfMonth))
	clock := time.Duration(count*float64(size.clock) + partOfDay*float64(day)).Round(time.Millisecond)
	return length{l.months + int(wholeMonths), l.days + int(wholeDays), l.clock + clock}
}

// finish completes the parts that depend on the whole phrase, and refuses a phrase whose parts do not fit together.
func (r *reader) finish() {
	start, end := &r.start, &r.end
	if r.point == end && !end.said() {
		r.refuse(notUnderstood(r.source[r.joint.from:]))
	}
	r.resolveClock(start)
	r.resolveClock(end)
	if end.said() {
		r.finishRange()
	}
	if r.has("every") {
		r.finishRepeat()
	}
	if r.bound == "by" && start.hasClock() && !r.tokens[0].is("by|until|before") && start.exact.IsZero() {
		r.bound = "before"
	}
	r.checkDays(start, r.today())
	if end.hasDay() && r.err == nil {
		r.checkDays(end, start.days(r.today()).from)
	}
	if start.same && !start.hasDay() && r.shift == (length{}) && r.lasts.clock == 0 { // "a day, same time"
		r.shift, r.lasts = r.lasts, length{}
	}
	switch {
	case r.needsAnchor && !start.hasDay() && !start.hasClock():
		r.refuse(r.noAnchor())
	case !start.said() && r.shift == length{} && r.lasts == length{} && !r.repeats(),
		len(r.tokens) == 1 && r.tokens[0].is("number"), r.bound != "" && !start.said(),
		r.bound == "after" && !start.hasClock():
		r.refuse(notUnderstood(r.said))
	case end.said() && (r.lasts != length{} || r.shift != length{}), r.zone != nil && !start.timed:
		r.refuse(r.twoTimes())
	}
}

// finishRange copies to the start what only the end says, such as the day and the pm of "3 to 4pm tomorrow".
func (r *reader) finishRange() {
	start, end := &r.start, &r.end
	switch {
	case !start.hasClock() && !end.hasDay(): // "tomorrow until 5"
		start.clock, start.timed, start.bare, start.part = end.clock, end.timed, end.bare, end.part
		*end = (point{})
		if r.joint.is("until") {
			set(r, &r.bound, "by")
		}
	case !start.hasDay() && start.timed && end.timed:
		start.within, start.month, start.day, start.weekdays = end.within, end.month, end.day, end.weekdays
		*end = point{clock: end.clock, timed: true, bare: end.bare, part: end.part}
	case start.within == dayRange{} && start.weekdays != nil && start.day == 0 && end.within.long():
		start.within = end.within
	case start.within == dayRange{} && start.day != 0 && end.day != 0:
		if start.month == 0 && end.month != 0 && start.day > end.day {
			r.refuse(r.twoTimes())
		} else if start.month == 0 {
			start.month = end.month
		}
		if start.month <= end.month && end.within.long() {
			start.within = end.within
		}
	}
	if start.bare && end.timed && !end.bare && !end.hasDay() {
		start.clock, start.bare = start.clock%halfDay, false
		for start.clock+halfDay < end.clock {
			start.clock += halfDay
		}
		if start.clock >= end.clock { // "10 to 2am"
			start.clock += halfDay
		}
	}
}
