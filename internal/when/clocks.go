package when

import (
	"slices"
	"strings"
	"time"

	"bridge/internal/text"
)

const (
	halfDay = 12 * time.Hour
	parts   = "morning|midday|lunch|afternoon|evening|night|smallhours"
	// An "hour" is one o'clock in Russian, where an ordinal is the hour that has begun.
	hourWords   = "number|ordinal|hour"
	minuteWords = "number|half|quarter"
)

// part is a part of the day, in hours. Those past 24 are in the night that follows.
type part struct {
	// usual is the hour that is meant if none is said, and from and to are where the part starts and ends.
	usual, from, to time.Duration
	// A time that is said with it lies from earliest until before latest.
	earliest, latest time.Duration
}

func partNamed(name string) part {
	return [...]part{
		{9, 5, 12, 1, 12}, {12, 11, 14, 10, 16}, {13, 12, 14, 11, 16}, {15, 12, 18, 11, 20},
		{19, 17, 24, 16, 28}, {21, 18, 30, 18, 30}, {5, 0, 6, 0, 7},
	}[slices.Index(strings.Split(parts, "|"), name)]
}

// isNight reports whether a part reaches past midnight, or starts there.
func (p part) isNight() bool { return p.latest > 24 || p == partNamed("smallhours") }

func (r *reader) partOfDay() bool {
	pt := r.point
	switch {
	case r.take("same"):
		pt.same = true
	case r.take("am|pm"):
		set(r, &pt.half, wordOf(r.got[0], "am|pm"))
		r.loose = r.loose || !pt.timed
	case r.take(parts):
		name := wordOf(r.got[0], parts)
		if r.got[0].is("smallhours") && pt.timed && pt.clock < 7*time.Hour {
			name = "smallhours" // "В два ночи" is on the day that was named.
		}
		r.loose = r.loose || !pt.said() && r.lead.senses == nil && !r.has("every") && !r.got[0].chinese()
		if !pt.part.isNight() || !partNamed(name).isNight() { // "Tonight at 8 in the evening" is one time.
			set(r, &pt.part, partNamed(name))
		}
	default:
		return false
	}
	return true
}

// clock reads a time of day, without the words that say which half it is in.
func (r *reader) clock() bool {
	switch t := r.peek(); {
	case r.minutesThenHour():
	case t.is("clock"), t.is("dotted") && len(t.written) == strings.Index(t.written, ".")+3 && r.seesHour():
		r.clockInFigures()
	case t.is("number") && (t.digits() == 3 || t.digits() == 4) &&
		(r.lead.is("at") || t.padded() || r.sees("number", "am|pm")): // "at 1530"
		r.take("number", "hour?")
		r.setClock(t.n/100, t.n%100, t.padded())
	case t.is("number") && r.seesHour():
		r.hourThenMinutes()
	case t.is("hour") && t.is("oclock") && (r.lead.is("at|by|from|until") || r.sees("hour", "oclock|afternoon")) &&
		r.take("hour"): // "в час"
		r.setClock(1, 0, false)
	default:
		return false
	}
	return true
}

// seesHour tells the hour of "at 5" and "в 5 часов" from the amount of "in 5 hours" and "на 5 часов".
func (r *reader) seesHour() bool {
	const figure = "number|dotted"
	switch {
	case r.sees(figure, "hour", "oclock|afternoon"), r.sees(figure, "am|pm"):
		return true
	case r.sees(figure, "and?", "a?", "half|quarter?", "of?", "a?", units):
		return r.lead.is("at") && r.sees(figure, "hour") ||
			r.lead.is("at|by|from|until|after") && r.sees(figure, "oclock|afternoon") ||
			r.lead.senses == nil && r.point.hasDay() && !r.point.timed && r.sees(figure, "oclock") // "завтра 10 часов"
	case r.sees(figure, "oclock"):
		return true
	}
	return !r.lead.is("in|plus") && (r.peek().n > 0 || r.peek().is("dotted") || r.lead.senses != nil)
}

func (r *reader) clockInFigures() {
	afterDate := r.next > 0 && r.tokens[r.next-1].is("date|t")
	r.take("clock|dotted")
	t := r.got[0]
	fields := strings.Split(strings.Replace(t.written, ",", ".", 1), ":")
	f := t.figures()
	r.setClock(f[0], f[1], t.padded() || t.is("clock") && (f[0] >= 10 || afterDate || len(fields) == 3))
	if len(fields) == 3 {
		seconds, _ := time.ParseDuration(fields[2] + "s")
		r.point.clock += seconds
	}
	if f[2] > 59 || t.is("clock") && len(fields[1]) != 2 {
		r.refuse(r.noSuchClock())
	}
	if r.seesOffset(f[0], afterDate, len(fields) == 3 || r.lead.is("t")) {
		r.offset()
	} else if r.sees("oclock") || r.peek().written == "h" || r.peek().written == "hrs" {
		r.next++
	}
}

// seesOffset reports whether a zone's offset follows a time. A minus starts one only after an ISO date.
// Even there "2027-03-15 10:00-11:00" is a range, unless the time is in full, with a T or seconds.
func (r *reader) seesOffset(hour int, afterDate, inFull bool) bool {
	if !afterDate || !r.sees("dash", "clock|number") || r.sees("dash", "clock|number", "am|pm") {
		return r.sees("plus", "clock|number") && !r.sees("plus", "number", units)
	}
	t := r.tokens[r.next+1]
	return t.digits() == 4 || len(t.written) == len("05:00") && t.n <= 12 && (inFull || t.n < hour)
}

// minutesThenHour reads "half past seven", "ten to five", "без четверти три" and "десять минут третьего".
func (r *reader) minutesThenHour() bool {
	t := r.peek()
	// "Ten to five" is a time, but "10 to 5" and "from ten to five" are ranges.
	countsDown := (t.spelled || r.lead.is("at")) && !r.lead.is("from") && slices.Contains([]int{5, 10, 20, 25}, t.n)
	switch {
	case r.take("a?", minuteWords, "dash?", "minute?", "past", "dash?", hourWords),
		t.n%5 == 0 && r.take("a?", minuteWords, "after", "number"):
		r.setClock(hourOf(r.got[len(r.got)-1]), minutesOf(r.got[1]), false)
	case r.take("less", minuteWords, "minute?", hourWords),
		r.take("a?", "half|quarter", "to|until", "dash?", hourWords),
		r.take("a?", "number", "minute", "to", "number"), countsDown && r.take("a?", "number", "to", "number"):
		r.setClockBefore(hourOf(r.got[len(r.got)-1]), minutesOf(r.got[1]))
	case !r.lead.is("in") && (r.take("quarter", "ordinal") || r.take("number", "minute", "ordinal")):
		r.setClockBefore(r.got[len(r.got)-1].n, 60-minutesOf(r.got[0]))
	case !r.sees("half", "number", units) && !t.chinese() && r.take("half", "number"):
		r.setClock(r.got[1].n, 30, false)
	default:
		return false
	}
	r.take("oclock")
	return true
}

// hourThenMinutes reads "7", "seven thirty", "8 часов 15 минут" and "三点半".
func (r *reader) hourThenMinutes() {
	r.take("number", "oclock|hour?")
	hour, marked, minutes := r.got[0], r.got[1].senses != nil, 0
	t := r.peek()
	switch {
	case r.take("less", minuteWords, "minute?"):
		r.setClockBefore(hour.n, minutesOf(r.got[1]))
		return
	case marked && !r.sees("half", units) && r.take("half|quarter"):
		minutes = minutesOf(t)
	case t.spelled && t.n == 0 && r.take("number", "number", "minute?"):
		minutes = r.got[1].n
	case r.lead.is("at") && r.sees("dash", "number") && (r.tokens[r.next+1].padded() || r.tokens[r.next+1].n > 24):
		r.take("dash", "number") // "в 10-30"
		minutes = r.got[1].n
	case r.sees("number", "minute"),
		t.is("number") && t.n < 60 && (t.n >= 10 || t.padded()) && !r.sees("number", "of?", units+"|"+months):
		r.take("number", "minute?")
		minutes = t.n
		r.loose = r.loose || !t.spelled && !marked && !r.sees("am|pm|oclock")
	}
	r.loose = r.loose || !marked && !r.lead.is("at|by") && !r.sees("am|pm|afternoon") && !r.sees("in|at", "the?", parts)
	r.setClock(hour.n, minutes, hour.padded())
}

func hourOf(t token) int {
	if t.is("hour") {
		return 1
	}
	return t.n
}

func minutesOf(t token) int {
	if i := t.index("quarter|half"); i >= 0 {
		return 15 * (i + 1)
	}
	return t.n
}

func (r *reader) setClockBefore(hour, minutes int) {
	if hour == 1 {
		hour = 13
	}
	r.setClock(hour-1, 60-minutes, false)
}

func (r *reader) setClock(hour, minute int, literal bool) {
	pt, clock := r.point, time.Duration(hour)*time.Hour+time.Duration(minute)*time.Minute
	if hour < 0 || hour > 24 || minute < 0 || minute > 59 || clock > day {
		r.refuse(r.noSuchClock())
	} else if pt.timed && pt.clock != clock {
		r.refuse(r.twoTimes())
	}
	pt.clock, pt.timed, pt.bare = clock, true, !literal && 1 <= hour && hour <= 12
}

func (r *reader) noSuchClock() error {
	return text.Errorf(`%.80q names a time that the clock does not have; write it as 15:30 or "3:30 pm"`, r.said)
}

// resolveClock puts a time into the half or the part of the day that was said with it.
func (r *reader) resolveClock(pt *point) {
	if !pt.timed {
		switch pt.half {
		case "am":
			set(r, &pt.part, partNamed("morning"))
		case "pm":
			set(r, &pt.part, partNamed("afternoon"))
		}
		return
	}
	twelveHour := time.Hour <= pt.clock && pt.clock < 13*time.Hour
	switch {
	case pt.half == "am" && pt.clock >= 13*time.Hour, pt.half == "pm" && pt.clock < time.Hour:
		r.refuse(r.noSuchClock())
	case pt.half == "pm" && twelveHour:
		pt.clock = pt.clock%halfDay + halfDay
	case pt.half == "am":
		pt.clock %= halfDay
	}
	pt.bare = pt.bare && pt.half == "" && pt.part == part{}
	if pt.part == (part{}) {
		return
	}
	step := day
	if twelveHour && pt.half == "" {
		step = halfDay
	}
	for pt.clock %= step; pt.clock < pt.part.earliest*time.Hour; {
		pt.clock += step
	}
	if pt.clock >= pt.part.latest*time.Hour {
		r.refuse(r.noSuchClock())
	}
}
