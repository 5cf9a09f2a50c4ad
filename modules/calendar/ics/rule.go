package ics

import (
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"bridge/internal/text"
)

// maxCount bounds the one kind of rule that must be followed from its start.
const maxCount = 100_000

// rule is an RRULE. It runs on wall times, so that it knows nothing of daylight saving.
type rule struct {
	options rrule.ROption
	until   *moment
}

// parseRule also keeps from rrule-go the rules on which it would loop for ever, or panic. A rule
// that never occurs is nil.
func parseRule(written string, start moment) (r *rule, err error) {
	defer func() {
		if err != nil {
			r, err = nil, text.Errorf("the repeat rule %.80q is not supported: %w", written, err)
		}
	}()
	r = &rule{}
	var parts []string
	for _, part := range ruleParts(written) {
		if value, ok := strings.CutPrefix(part, "UNTIL="); ok {
			until, err := parseMoment(value, start.zone)
			if r.until = &until; err != nil {
				return nil, err
			}
		} else if part != "RSCALE=GREGORIAN" {
			parts = append(parts, part)
		}
	}
	o, err := rrule.StrToROption(strings.Join(parts, ";"))
	if err != nil {
		return nil, err
	}
	switch {
	case o.Freq > rrule.HOURLY || len(o.Byminute) > 4 || len(o.Bysecond) > 1 || len(o.Byhour) > 24:
		return nil, text.Errorf("it repeats too often")
	case o.Count > maxCount || o.Interval > 10_000 || len(o.Byeaster) > 0 || o.Freq == rrule.HOURLY && len(o.Byhour)+len(o.Bysetpos) > 0:
		return nil, text.Errorf("it is too unusual")
	}
	for _, weekday := range o.Byweekday {
		if (o.Freq != rrule.YEARLY || len(o.Bymonth) > 0) && max(weekday.N(), -weekday.N()) > 5 || max(weekday.N(), -weekday.N()) > 52 {
			return nil, text.Errorf("it counts more weeks than there are")
		}
	}
	o.Dtstart, o.Until = start.wall, endOfTime
	built, err := rrule.NewRRule(*o)
	if err != nil {
		return nil, err
	}
	if _, occurs := built.Iterator()(); !occurs {
		return nil, nil
	}
	r.options = built.Options
	return r, nil
}

// endOfTime replaces rrule-go's own limit of 290 years: Apple starts birthdays in 1604.
var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func ruleParts(written string) []string {
	return strings.FieldsFunc(strings.ToUpper(strings.Join(strings.Fields(written), "")), func(c rune) bool { return c == ';' })
}

// near returns the rule with its start moved on by whole periods to shortly before a wall time,
// so that an old series costs no more than a new one.
func (r *rule) near(wall time.Time) rrule.ROption {
	o := r.options
	start := o.Dtstart
	if o.Count > 0 {
		return o
	}
	if o.Freq > rrule.MONTHLY {
		period := int64(o.Interval) * 3600 * map[rrule.Frequency]int64{rrule.HOURLY: 1, rrule.DAILY: 24, rrule.WEEKLY: 168}[o.Freq]
		o.Dtstart = time.Unix(start.Unix()+max((wall.Unix()-start.Unix())/period-1, 0)*period, 0).UTC()
		return o
	}
	period := o.Interval
	if o.Freq == rrule.YEARLY {
		period *= 12
	}
	if periods := (12*(wall.Year()-start.Year())+int(wall.Month()-start.Month()))/period - 1; periods > 0 {
		o.Dtstart = start.AddDate(0, periods*period, 1-start.Day())
	}
	return o
}

// starts returns the entry's own start, its RDATEs, and what its rule gives between two wall times.
func (e *entry) starts(from, to time.Time, viewer *time.Location) []moment {
	all := append([]moment{e.start}, e.added...)
	r := e.rule
	if r == nil || e.start.wall.After(to) || r.until != nil && r.until.wall.Add(2*day).Before(from) {
		return all
	}
	built, _ := rrule.NewRRule(r.near(from)) // parseRule has built it before
	next := built.Iterator()
	for wall, ok := next(); ok && !wall.After(to); wall, ok = next() {
		if m := (moment{wall, e.start.zone, e.start.date}); !wall.Before(from) && !r.endedBy(m, viewer) {
			all = append(all, m)
		}
	}
	return all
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
