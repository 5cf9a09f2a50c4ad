package ics

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"bridge/internal/civil"
	"bridge/internal/text"
)

const (
	// maxCount bounds the one kind of rule that must be followed from its start.
	maxCount = 100_000
	// maxPerDay is every five minutes. A rule that is more frequent must end within maxCount steps.
	maxPerDay = 288
)

var errTooOften = text.Errorf("it repeats too often")

// rule is an RRULE or an EXRULE. It runs on wall times, so that it knows nothing of daylight saving.
type rule struct {
	options rrule.ROption
	start   moment
	// perDay is the most times that it may give in a day, up to maxPerDay.
	perDay int
	// These limits are applied here and not by rrule-go, which knows nothing of zones or of a start outside the rule, and loops for
	// ever if no step meets a rule's hours, minutes and seconds.
	until                   *moment
	count                   int
	hours, minutes, seconds []int
}

// stepSeconds has the frequencies whose steps are all equally long.
var stepSeconds = map[rrule.Frequency]int{
	rrule.SECONDLY: 1, rrule.MINUTELY: 60, rrule.HOURLY: 3600, rrule.DAILY: 86400, rrule.WEEKLY: 604800,
}

// endOfTime replaces rrule-go's own limit of 290 years: Apple starts birthdays in 1604.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// parseRule returns nil for a rule that never occurs.
func parseRule(written string, start moment) (r *rule, err error) {
	defer func() {
		if err != nil {
			r, err = nil, text.Errorf("the repeat rule %.80q is not supported: %w", written, err)
		}
	}()
	r = &rule{start: start}
	var parts []string
	for _, part := range ruleParts(written) {
		name, value, _ := strings.Cut(part, "=")
		switch {
		case strings.HasPrefix(name, "X-") || part == "RSCALE=GREGORIAN" || part == "SKIP=OMIT":
		case start.date && (name == "BYHOUR" || name == "BYMINUTE" || name == "BYSECOND"): // RFC 5545 has these ignored
		case name == "UNTIL":
			until, err := parseMoment(value, start.zone)
			if err != nil {
				return nil, err
			}
			r.until = &until
		default:
			parts = append(parts, part)
		}
	}
	o, err := rrule.StrToROption(strings.Join(parts, ";"))
	if err != nil {
		return nil, err
	}
	o.Dtstart, o.Until = start.wall, endOfTime
	if err := completeWeekdays(o); err != nil {
		return nil, err
	}
	if err := r.setOptions(*o); err != nil {
		return nil, err
	}
	if _, occurs := r.steps(start.wall)(); !occurs {
		return nil, nil
	}
	return r, nil
}

func ruleParts(written string) []string {
	compact := strings.ToUpper(strings.Join(strings.Fields(unescape.Replace(written)), ""))
	return strings.FieldsFunc(compact, func(c rune) bool { return c == ';' })
}

// weekdays are in the order of [time.Weekday].
var weekdays = []rrule.Weekday{rrule.SU, rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA}

// completeWeekdays spells out the weekdays that rrule-go would get wrong. It takes a week's number
// alone for all of its days, and "MO,1FR" for the days that are both.
func completeWeekdays(o *rrule.ROption) error {
	if len(o.Byweekno) > 0 && len(o.Byweekday)+len(o.Bymonthday)+len(o.Byyearday) == 0 {
		o.Byweekday = []rrule.Weekday{weekdays[o.Dtstart.Weekday()]}
	}
	if !slices.ContainsFunc(o.Byweekday, func(w rrule.Weekday) bool { return w.N() != 0 }) {
		return nil
	}
	weeks := 5
	if o.Freq == rrule.YEARLY && len(o.Bymonth) == 0 {
		weeks = 53
	}
	var numbered []rrule.Weekday
	for _, weekday := range o.Byweekday {
		switch n := weekday.N(); {
		case n > weeks || n < -weeks:
			return text.Errorf("it counts more weeks than there are")
		case n != 0:
			numbered = append(numbered, weekday)
		default:
			for week := range weeks {
				numbered = append(numbered, weekday.Nth(week+1))
			}
		}
	}
	o.Byweekday = numbered
	return nil
}

// setOptions sets the options, unless following them would take too long.
func (r *rule) setOptions(o rrule.ROption) error {
	if o.Count > maxCount || o.Interval > 100_000 || len(o.Byeaster) > 0 || o.Freq > rrule.DAILY && len(o.Bysetpos) > 0 {
		return text.Errorf("it is too unusual")
	}
	// rrule-go takes the zero time for now, and panics in the year before, into which a first week may reach.
	if !o.Dtstart.After(time.Time{}) || o.Freq == rrule.WEEKLY && o.Dtstart.Year() == 1 {
		return text.Errorf("it is too unusual")
	}
	r.perDay = max(len(o.Byhour), 1) * max(len(o.Byminute), 1) * max(len(o.Bysecond), 1)
	if r.perDay > maxPerDay {
		return errTooOften
	}
	built, err := rrule.NewRRule(o)
	if err != nil {
		return err
	}
	o = built.Options
	r.count, o.Count = o.Count, 0
	if o.Freq >= rrule.HOURLY {
		r.hours, o.Byhour = o.Byhour, nil
	}
	if o.Freq >= rrule.MINUTELY {
		r.minutes, o.Byminute = o.Byminute, nil
	}
	if o.Freq == rrule.SECONDLY {
		r.seconds, o.Bysecond = o.Bysecond, nil
	}
	r.options = o
	if o.Freq <= rrule.DAILY {
		return nil
	}
	perDay := 86400 * max(len(o.Byminute), 1) * max(len(o.Bysecond), 1) / (o.Interval * stepSeconds[o.Freq])
	counted := r.count > 0 && len(r.hours)+len(r.minutes)+len(r.seconds) == 0
	endsSoon := r.until != nil && int(r.until.wall.Sub(r.start.wall)/day+1)*perDay <= maxCount
	if perDay > maxPerDay && !counted && !endsSoon {
		return errTooOften
	}
	r.perDay = min(perDay+1, maxPerDay)
	return nil
}

// steps returns rrule-go's times from shortly before a wall time. It skips whole periods, so that
// an old series costs no more than a new one. The first few may lie before the rule's start.
func (r *rule) steps(from time.Time) rrule.Next {
	o, start := r.options, r.start.wall
	if period := int64(o.Interval * stepSeconds[o.Freq]); period > 0 {
		o.Dtstart = time.Unix(start.Unix()+max((from.Unix()-start.Unix())/period-1, 0)*period, 0).UTC()
	} else {
		months := o.Interval
		if o.Freq == rrule.YEARLY {
			months *= 12
		}
		if periods := (12*(from.Year()-start.Year())+int(from.Month()-start.Month()))/months - 1; periods > 0 {
			o.Dtstart = start.AddDate(0, periods*months, 1-start.Day())
		}
	}
	if o.Freq == rrule.WEEKLY {
		// rrule-go would count BYSETPOS from the start, and not from the first day of its week.
		o.Dtstart = o.Dtstart.AddDate(0, 0, -(int(o.Dtstart.Weekday())+6-o.Wkst.Day())%7)
	}
	built, _ := rrule.NewRRule(o) // setOptions has built it before
	return built.Iterator()
}

// between yields what the rule gives between two wall times, both included.
func (r *rule) between(from, to time.Time, viewer *time.Location) iter.Seq[moment] {
	return func(yield func(moment) bool) {
		if r.start.wall.After(to) || r.until != nil && r.until.wall.Add(2*day).Before(from) {
			return
		}
		first, counted := from, 0
		if r.count > 0 {
			first = r.start.wall
		}
		next := r.steps(first)
		for wall, ok := next(); ok && !wall.After(to); wall, ok = next() {
			m := moment{wall, r.start.zone, r.start.date}
			if wall.Before(r.start.wall) || !r.allows(m) {
				continue
			}
			if !wall.Before(from) && (r.endedBy(m, viewer) || !yield(m)) {
				return
			}
			counted++
			if counted == r.count {
				return
			}
		}
	}
}

// allows applies the limits of a rule whose steps are shorter than a day. Such a rule also leaves
// out the hour that the clocks skip, which would double the next one.
func (r *rule) allows(m moment) bool {
	if r.options.Freq <= rrule.DAILY {
		return true
	}
	among := func(values []int, n int) bool { return len(values) == 0 || slices.Contains(values, n) }
	return among(r.hours, m.wall.Hour()) && among(r.minutes, m.wall.Minute()) && among(r.seconds, m.wall.Second()) &&
		civil.Wall(m.in(time.UTC)).Equal(m.wall)
}

// givesStart reports whether the event's start is one of the rule's own times.
func (r *rule) givesStart(viewer *time.Location) bool {
	return len(slices.Collect(r.between(r.start.wall, r.start.wall, viewer))) > 0
}

func (r *rule) endedBy(m moment, viewer *time.Location) bool {
	switch {
	case r.until == nil:
		return false
	case r.until.date:
		return m.wall.Truncate(day).After(r.until.wall)
	case m.date:
		// Outlook gives the last day's local midnight in UTC; others give a UTC time on that day.
		return m.wall.After(r.until.wall) && m.in(viewer).After(r.until.in(viewer))
	}
	return m.in(viewer).After(r.until.in(viewer))
}
