// Package when reads times as people type or say them, in English, Russian and Chinese. A phrase
// is read whole or refused. It keeps what was said, and its methods turn that into times for each use.
//
// tokens.go translates the words of each language into those of one grammar, which is in grammar.go,
// dates.go and clocks.go. Days are kept as wall times, as package civil describes them.
package when

import (
	"slices"
	"strings"
	"time"

	"bridge/internal/civil"
)

// Phrase is a time as it was said. The times that its methods return are in the person's zone.
type Phrase struct {
	said string
	now  time.Time
	// zone is the one that was named, if any.
	zone       *time.Location
	start, end point
	// bound is "by" or "since" if start is only a limit, and "before" or "after" if it is one within its day.
	bound string
	// shift is "an hour later", and lasts is "for an hour" or a bare "an hour".
	shift, lasts length
	// every is the step of a repeat, which does not start before the day firstDay.
	every    length
	firstDay time.Time
}

// Read reads a phrase that is nothing but a time. now carries the person's zone.
func Read(phrase string, now time.Time) (Phrase, error) {
	phrase = strings.TrimSpace(phrase)
	if len(phrase) > longestPhrase {
		return Phrase{}, notUnderstood(phrase)
	}
	r := reader{source: phrase, tokens: tokenize(phrase, false), Phrase: Phrase{said: phrase, now: now}}
	if err := r.read(); err != nil {
		return Phrase{}, err
	}
	return r.Phrase, nil
}

// longestPhrase is in bytes.
const longestPhrase = 400

// String returns the words of the phrase, which Read takes again.
func (p Phrase) String() string { return p.said }

// HasDay reports whether a day, or a range of days, was said. "In 20 minutes" has both a day and a clock.
func (p Phrase) HasDay() bool { return p.fromNow().start.hasDay() || !p.firstDay.IsZero() }

// HasClock reports whether a time of day was said, if only as a part of the day.
func (p Phrase) HasClock() bool { return p.fromNow().start.hasClock() }

// HasEnd reports whether both a start and an end or a length were said.
func (p Phrase) HasEnd() bool {
	return p.end.said() || p.lasts != length{} && (p.start.said() || p.repeats())
}

// NeedsZone reports whether the meaning depends on the person's zone.
func (p Phrase) NeedsZone() bool {
	if p.repeats() {
		return p.every.clock == 0 || p.start.said() || !p.firstDay.IsZero()
	}
	return p.zone == nil && (p.fromNow().start.exact.IsZero() || p.end.said() && p.end.exact.IsZero())
}

func (p Phrase) repeats() bool { return p.every != length{} }

func (p Phrase) today() time.Time { return dayOf(p.now) }

// fromNow returns p with a phrase that is only a length or a shift counted from now.
func (p Phrase) fromNow() Phrase {
	switch {
	case p.start.said() || p.repeats():
	case p.shift != length{}:
		p.start, p.shift = p.shift.from(p.now), length{}
	default:
		p.start, p.lasts = p.lasts.from(p.now), length{}
	}
	return p
}

const day = 24 * time.Hour

func dayOf(t time.Time) time.Time { return civil.Wall(t).Truncate(day) }

func clockOf(t time.Time) time.Duration { return civil.Wall(t).Sub(dayOf(t)) }

// length is an amount of time. Months and days follow the calendar, and keep the time of day.
type length struct {
	months, days int
	clock        time.Duration
}

func (l length) negated() length { return length{-l.months, -l.days, -l.clock} }

func (l length) after(t time.Time) time.Time {
	if l.months != 0 || l.days != 0 {
		t = civil.At(civil.AddMonths(civil.Wall(t), l.months).AddDate(0, 0, l.days), t.Location())
	}
	return t.Add(l.clock)
}

// from returns the point that is l after now: a day, unless l has hours or less.
func (l length) from(now time.Time) point {
	if l.clock != 0 {
		return point{exact: l.after(now)}
	}
	return point{within: period("day", dayOf(l.after(now)), 0), counted: l}
}

// dayRange is a sequence of whole days. It ends before to.
type dayRange struct{ from, to time.Time }

func (s dayRange) last() time.Time { return s.to.Add(-day) }

func (s dayRange) long() bool { return s.to.Sub(s.from) > day }

// period returns the day, week, month or year that comes offset after the one that holds d.
func period(unit string, d time.Time, offset int) dayRange {
	switch unit {
	case "week":
		d = d.AddDate(0, 0, 7*offset-(int(d.Weekday())+6)%7)
		return dayRange{d, d.AddDate(0, 0, 7)}
	case "month":
		d = d.AddDate(0, offset, 1-d.Day())
		return dayRange{d, d.AddDate(0, 1, 0)}
	case "year":
		d = time.Date(d.Year()+offset, 1, 1, 0, 0, 0, 0, time.UTC)
		return dayRange{d, d.AddDate(1, 0, 0)}
	}
	return dayRange{d.AddDate(0, 0, offset), d.AddDate(0, 0, offset+1)}
}

// final stands for the last day of a month, or its last Friday and so on.
const final = -1

// point is what was said of a start or an end. Each field is zero if it was not said.
type point struct {
	// exact is an instant that was counted from now. It excludes all else.
	exact time.Time

	// within is "tomorrow", "next week" or "2027", and counted is the "in 2 weeks" that it came from.
	within  dayRange
	counted length
	month   time.Month
	day     int
	// weekdays has several only in a repeat. nth picks one of them in a month.
	weekdays []time.Weekday
	nth      int
	weekend  bool
	// edge is the "start", "middle" or "end" of a range.
	edge string

	// clock is 24 hours or more in the night that follows the day.
	clock time.Duration
	timed bool
	// bare marks an hour that can be in either half of the day.
	bare bool
	// half is "am" or "pm".
	half string
	part part
	// same is "at the same time".
	same bool
}

func (pt point) hasDay() bool {
	return !pt.exact.IsZero() || pt.within != dayRange{} || pt.month != 0 || pt.day != 0 || pt.weekdays != nil ||
		pt.weekend || pt.edge != ""
}

func (pt point) hasClock() bool { return !pt.exact.IsZero() || pt.timed || pt.part != part{} }

func (pt point) said() bool { return pt.hasDay() || pt.hasClock() || pt.same }

// matches reports whether a day fits. Beside a day of the month, a weekday is only checked afterwards.
func (pt point) matches(d time.Time) bool {
	left := period("month", d, 0).last().Day() - d.Day()
	switch {
	case pt.month != 0 && d.Month() != pt.month:
		return false
	case pt.day != 0:
		return d.Day() == pt.day || pt.day == final && left == 0
	case pt.weekend:
		return d.Weekday() == time.Saturday || d.Weekday() == time.Sunday
	case pt.nth > 0 && (d.Day()+6)/7 != pt.nth, pt.nth == final && left >= 7:
		return false
	}
	return pt.weekdays == nil || slices.Contains(pt.weekdays, d.Weekday())
}

// days returns the days that pt means. Unless it says where to look, they are the first that reach base.
// The range is zero if no day fits.
func (pt point) days(base time.Time) dayRange {
	search := pt.within
	if search == (dayRange{}) {
		search = dayRange{base, base.AddDate(8, 0, 1)} // Leap years are at most eight years apart.
	}
	d := search.from
	for !pt.matches(d) {
		d = d.Add(day)
		if !d.Before(search.to) {
			return dayRange{}
		}
	}
	found := period("day", d, 0)
	switch {
	case pt.day != 0 || pt.weekdays != nil:
	case pt.weekend:
		found.to = period("week", d, 0).to
		found.from = found.to.Add(-2 * day)
	case pt.month != 0:
		found = period("month", d, 0)
	case pt.within != dayRange{}:
		found = pt.within
	}
	switch pt.edge {
	case "start":
		return period("day", found.from, 0)
	case "middle":
		if found == period("month", found.from, 0) {
			return period("day", found.from, 14)
		}
		return period("day", found.from, int(found.to.Sub(found.from)/day)/2)
	case "end":
		return period("day", found.last(), 0)
	}
	return found
}
