package when

import (
	"cmp"
	"time"

	"bridge/internal/civil"
	"bridge/internal/text"
)

const (
	// defaultClock is the time of a day that is given without one.
	defaultClock = 9 * time.Hour
	// A bare hour before waking is taken for the afternoon.
	waking = 7 * time.Hour
	// recentDays is how far back Span looks for a date that has no year.
	recentDays = 60
)

// usualClock returns the time of day that pt means where nothing else decides.
func (pt point) usualClock(now time.Time) time.Duration {
	switch {
	case pt.bare && pt.clock <= waking-time.Hour: // "6:45" is a time to get up at
		return pt.clock + halfDay
	case pt.timed:
		return pt.clock
	case pt.part != part{}:
		return pt.part.usual * time.Hour
	case pt.same:
		return clockOf(now).Truncate(time.Minute)
	}
	return defaultClock
}

// clockZone returns the zone in which the phrase's times of day are read.
func (p Phrase) clockZone() *time.Location { return cmp.Or(p.zone, p.now.Location()) }

// at returns when the clock shows a time on a day.
func (p Phrase) at(d time.Time, clock time.Duration) time.Time {
	return civil.At(d.Add(clock), p.clockZone()).In(p.now.Location())
}

func (p Phrase) midnight(d time.Time) time.Time { return civil.At(d, p.now.Location()) }

// Moment returns the future instant that the phrase means, or the first one of a repeat.
// A range gives its first day that is still to come, or with "by" its last.
func (p Phrase) Moment() (time.Time, error) {
	p = p.fromNow()
	at := p.start.exact
	switch {
	case !at.IsZero():
		at = p.shift.after(at)
	case p.shift.clock != 0 && !p.start.hasClock():
		return time.Time{}, p.noAnchor()
	case !p.start.said() && p.firstDay.IsZero() && p.every != length{days: 1}:
		at = p.every.after(p.now.Truncate(time.Second))
	default:
		at = p.nextOccurrence()
	}
	if !at.After(p.now) {
		const layout = "2006-01-02 15:04"
		return time.Time{}, text.Errorf("%s has passed; it is now %s", at.Format(layout), p.now.Format(layout))
	}
	return at, nil
}

// nextOccurrence returns the first time that fits and is after now, or else the last one that it tried.
func (p Phrase) nextOccurrence() (at time.Time) {
	pt, base, tries := p.start, p.today(), 3
	switch {
	case p.firstDay.After(base):
		base = p.firstDay
	case !pt.hasDay() && (p.shift.days != 0 || p.shift.months != 0):
		tries = 1
	case !pt.hasDay():
		base = dayOf(p.now.In(p.clockZone()))
	case pt.day != 0 && pt.month != 0 && !p.repeats():
		tries = 1 // Today's date does not mean next year's.
	}
	for range tries {
		days := pt.days(base)
		d := days.from
		if p.bound == "by" || p.bound == "before" {
			d = days.last()
		} else if d.Before(base) && base.Before(days.to) {
			d = base
		}
		for _, clock := range p.clocks() {
			at = p.shift.after(p.at(d, clock))
			if at.After(p.now) {
				return at
			}
		}
		base = base.Add(day)
	}
	return at
}

// clocks returns the times of day that the start can mean, with the likeliest first.
func (p Phrase) clocks() []time.Duration {
	pt := p.start
	clock := pt.usualClock(p.now)
	today := pt.within == period("day", p.today(), 0)
	switch {
	case !today && pt.hasDay():
	case pt.timed && pt.part.isNight() && clock%day < waking: // "tonight at 1"
		return []time.Duration{clock % day, clock%day + day}
	case p.repeats():
	case pt.bare && clock < halfDay:
		return []time.Duration{clock, clock + halfDay}
	case today && !pt.timed && pt.part != part{}: // "This evening", said in the evening, is the next full hour.
		if soon := clockOf(p.now).Truncate(time.Hour) + time.Hour; soon <= pt.part.to*time.Hour {
			return []time.Duration{clock, soon}
		}
	}
	return []time.Duration{clock}
}

// Move returns the new time of something that is now at from. What the phrase leaves out stays as it
// was, and a length alone is a shift. The result can be in the past.
func (p Phrase) Move(from time.Time) (time.Time, error) {
	pt := p.start
	from = from.In(p.now.Location())
	switch {
	case p.repeats():
		return p.Moment()
	case !pt.exact.IsZero():
		return p.shift.after(pt.exact), nil
	case !pt.said():
		return cmp.Or(p.shift, p.lasts).after(from), nil
	}
	clock := clockOf(from)
	if pt.bare {
		clock = nearestHalf(pt.clock, clockOf(from.In(p.clockZone())))
	} else if pt.hasClock() {
		clock = pt.usualClock(p.now)
	}
	if !pt.hasDay() {
		return p.shift.after(p.at(dayOf(from.In(p.clockZone())), clock)), nil
	}
	days := pt.days(p.today())
	if pt.weekdays != nil && pt.day == 0 && !p.at(days.from, clock).After(p.now) {
		days = pt.days(p.today().Add(day))
	}
	return p.shift.after(p.at(samePlace(dayOf(from), days), clock)), nil
}

// nearestHalf returns the reading of a bare hour that is nearest to a time of day. It keeps out of
// the night, unless that time is itself early.
func nearestHalf(bare, near time.Duration) time.Duration {
	clock := bare % halfDay
	for (clock+halfDay-near).Abs() <= (clock-near).Abs() && clock < 13*time.Hour ||
		clock < waking-time.Hour && near > waking {
		clock += halfDay
	}
	return clock
}

// samePlace returns the day of a range that has d's weekday or, in a month or a year, d's date.
func samePlace(d time.Time, s dayRange) time.Time {
	switch size := s.to.Sub(s.from) / day; {
	case size == 7:
		return s.from.Add(d.Sub(period("week", d, 0).from))
	case size > 31:
		return civil.AddMonths(d, 12*(s.from.Year()-d.Year()))
	case size > 7:
		return civil.AddMonths(d, 12*(s.from.Year()-d.Year())+int(s.from.Month()-d.Month()))
	}
	return s.from
}

// Span returns the range of time that the phrase covers, which ends before to. A time with no end
// covers an hour. A date with no year is the coming one, unless it was in the last 60 days.
func (p Phrase) Span() (from, to time.Time, err error) {
	if p.repeats() {
		return from, to, text.Errorf("%.80q repeats; give one day or one stretch of days", p.said)
	}
	if !p.start.said() && p.lasts != (length{}) {
		p.bound = "by"
	}
	p = p.fromNow()
	from, to = p.extent(p.start, p.spanBase())
	from, to = p.shift.after(from), p.shift.after(to)
	switch {
	case p.HasEnd():
		to, _ = p.End(from)
	case p.bound == "since":
		to = p.now
	case p.bound == "after":
		to = civil.Midnight(from, 1)
	case p.bound == "before":
		from, to = civil.Midnight(from.Add(-time.Nanosecond), 0), from
	case p.bound == "by" && p.start.hasClock():
		from, to = p.now, from
	case p.bound == "by":
		from = p.now
	}
	if !to.After(from) {
		return time.Time{}, time.Time{}, text.Errorf("the end must be after the start")
	}
	return from, to, nil
}

// spanBase returns the day from which Span looks for the start.
func (p Phrase) spanBase() time.Time {
	pt, today := p.start, p.today()
	switch {
	case p.bound == "since" && pt.month != 0:
		return today.AddDate(-1, 0, 1)
	case p.bound == "since" && pt.day != 0:
		return civil.AddMonths(today, -1).Add(day)
	case p.bound == "since" && pt.hasDay():
		return today.AddDate(0, 0, -6)
	case p.bound != "by" && pt.month != 0 && pt.weekdays == nil:
		return today.AddDate(0, 0, -recentDays)
	}
	return today
}

// extent returns the time that one point covers.
func (p Phrase) extent(pt point, base time.Time) (from, to time.Time) {
	days := pt.days(base)
	switch {
	case !pt.exact.IsZero():
		from = pt.exact
	case pt.timed || pt.same:
		from = p.at(days.from, pt.usualClock(p.now))
	case pt.part != part{}:
		return p.at(days.from, pt.part.from*time.Hour), p.at(days.last(), pt.part.to*time.Hour)
	default:
		return p.midnight(days.from), p.midnight(days.to)
	}
	return from, from.Add(time.Hour)
}

// Day returns the start of the day on which something is due: the last one, if several were said.
// It can be in the past.
func (p Phrase) Day() (time.Time, error) {
	p = p.fromNow()
	if p.repeats() {
		return time.Time{}, text.Errorf("%.80q repeats; give one day or one stretch of days", p.said)
	}
	switch {
	case p.end.hasDay():
	case !p.start.exact.IsZero():
		return civil.Midnight(p.shift.after(p.start.exact), 0), nil
	case !p.start.hasDay():
		at, err := p.Moment()
		return civil.Midnight(at.Add(-time.Nanosecond), 0), err // "By midnight" is today.
	}
	days := p.start.days(p.today())
	if p.end.hasDay() {
		days = p.end.days(days.from)
	}
	d := days.last()
	if p.zone != nil {
		d = dayOf(p.at(d, p.start.usualClock(p.now)))
	}
	return civil.Midnight(p.shift.after(p.midnight(d)), 0), nil
}

// End returns the end of something that begins at start. The phrase may have both, as "3 to 4pm", or
// be only an end or a length. A last day ends at the midnight after it. An end that names its day
// can be before start. The result is false if the phrase says no more than start itself.
func (p Phrase) End(start time.Time) (time.Time, bool) {
	start = start.In(p.now.Location())
	pt := p.end
	switch {
	case p.lasts != length{}:
		return p.lasts.after(start), true
	case pt.said():
	case p.repeats() || p.shift != length{}:
		return time.Time{}, false
	default:
		pt = p.start
	}
	base := dayOf(start.In(p.clockZone()))
	from, to := p.extent(pt, base)
	switch {
	case !p.end.said() && p.begins(start, from, to):
		return time.Time{}, false
	case !pt.timed && pt.exact.IsZero():
		return to, true
	case pt.hasDay() && (!pt.bare || !dayOf(from).Equal(base)):
		return from, true
	}
	step := day
	if pt.bare {
		step = halfDay
	}
	clock := pt.clock % step
	for !p.at(base, clock).After(start) {
		clock += step
	}
	return p.at(base, clock), true
}

// begins reports whether start is what the phrase itself means, given the extent of its one point.
func (p Phrase) begins(start, from, to time.Time) bool {
	switch pt := p.start; {
	case pt.bare:
		return (clockOf(start)-clockOf(from))%halfDay == 0 && (!pt.hasDay() || dayOf(start).Equal(dayOf(from)))
	case pt.timed && !pt.hasDay():
		return start.Equal(from) || start.Equal(p.at(dayOf(start.In(p.clockZone())), pt.clock%day))
	case pt.timed || !pt.exact.IsZero():
		return start.Equal(from)
	}
	return !start.Before(from) && start.Before(to)
}
