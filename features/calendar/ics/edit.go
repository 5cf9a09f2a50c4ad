package ics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"bridge/internal/civil"
	"bridge/internal/text"
)

// line writes the moment, with a TZID unless it floats or is in UTC.
func (m moment) line(name, zoneID string) line {
	switch {
	case m.date:
		return line(name + ";VALUE=DATE:" + m.wall.Format(dateLayout))
	case m.zone == nil:
		return line(name + ":" + m.wall.Format(timeLayout))
	case m.zone == time.UTC:
		return line(name + ":" + m.wall.Format(timeLayout) + "Z")
	case strings.ContainsAny(zoneID, ":;,"):
		zoneID = `"` + zoneID + `"`
	}
	return line(name + ";TZID=" + zoneID + ":" + m.wall.Format(timeLayout))
}

// line writes a moment that is in the entry's zone, under the name that the entry uses for it.
func (e *entry) line(name string, m moment) line {
	return m.line(name, cmp.Or(e.get("DTSTART"), e.get("RECURRENCE-ID")).param("TZID"))
}

// own returns t in the form of the entry's start.
func (e *entry) own(t time.Time) moment {
	return moment{civil.Wall(t.In(cmp.Or(e.start.zone, t.Location()))), e.start.zone, e.start.date}
}

// schedule sets the start and the end. A time in the hour that the clocks repeat is ambiguous, so it is written in UTC.
func (e *entry) schedule(start, end time.Time) {
	write := func(name string, t time.Time) line {
		if m := e.own(t); m.in(t.Location()).Equal(t) {
			return e.line(name, m)
		}
		return moment{wall: t.UTC(), zone: time.UTC}.line(name, "")
	}
	first, last := write("DTSTART", start), write("DTEND", end)
	e.replace("DURATION")
	e.replace("DTSTART", first)
	e.replace("DTEND")
	if end.After(start) {
		e.replace("DTEND", last)
	}
}

// markRevised updates the sequence number and the timestamps, by which other programs recognise a new revision.
func (e *entry) markRevised() {
	now := moment{wall: time.Now().UTC(), zone: time.UTC}
	e.replace("SEQUENCE", line(fmt.Sprint("SEQUENCE:", e.revision()+1)))
	e.replace("DTSTAMP", now.line("DTSTAMP", ""))
	e.replace("LAST-MODIFIED", now.line("LAST-MODIFIED", ""))
}

const product = "PRODID:-//Bridge//Calendar//EN"

// New returns the data of a new event. With an RRULE it is a series, which keeps its time of day
// in the zone of its start.
func New(uid string, o Occurrence, repeat string) (string, error) {
	root := &block{name: "VCALENDAR", lines: []line{"VERSION:2.0", product}}
	e := &entry{block: &block{name: "VEVENT", lines: []line{line("UID:" + uid)}}, start: moment{wall: civil.Wall(o.Start), date: o.AllDay}}
	switch zone := o.Start.Location(); {
	case o.AllDay:
	case repeat == "" || zone == time.UTC:
		e.start.zone = time.UTC
	default:
		e.start.zone = zone
		root.children = []*block{zoneDefinition(o.Start)}
		e.replace("DTSTART", e.start.line("DTSTART", zone.String()))
	}
	e.schedule(o.Start, o.End)
	if repeat != "" {
		if err := e.repeat(strings.TrimPrefix(strings.ToUpper(repeat), "RRULE:"), o.Start.Location()); err != nil {
			return "", err
		}
	}
	for _, field := range [][2]string{{"SUMMARY", o.Title}, {"LOCATION", o.Place}, {"DESCRIPTION", o.Notes}} {
		e.setText(field[0], field[1])
	}
	e.markRevised()
	root.children = append(root.children, e.block)
	return root.String(), nil
}

// repeat gives a new entry its rule. It refuses those that RFC 5545 forbids or leaves undefined,
// since programs disagree on their dates.
func (e *entry) repeat(written string, viewer *time.Location) error {
	r, err := parseRule(written, e.start)
	switch {
	case err != nil:
		return err
	case r == nil:
		return text.Errorf("that repeat never comes")
	case r.until != nil && r.count > 0:
		return text.Errorf("give the repeat COUNT or UNTIL, not both")
	case !r.givesStart(viewer):
		return text.Errorf("the repeat does not include the start; give its first occurrence as the start")
	}
	e.rules = []*rule{r}
	e.writeRule(ruleParts(written), 0, viewer)
	return nil
}

// Edit is one occurrence in the data of one event. It can be used for only one change.
type Edit struct {
	Occurrence
	root   *block
	series *Series
	target instance
}

// ErrGone is returned for an occurrence that does not exist.
var ErrGone = text.Errorf("there is no such event now; look at the agenda again")

// Open finds the occurrence in a slot.
func Open(data, slot string, viewer *time.Location) (*Edit, error) {
	c, err := Parse(data)
	if err != nil {
		return nil, err
	}
	coversRange := func(e *entry) bool { return e.onward || e.backward }
	if len(c.Series) != 1 || len(c.Faults) > 0 || slices.ContainsFunc(c.Series[0].overrides, coversRange) {
		return nil, text.Errorf("this event is stored in a form that Bridge cannot change safely; use your calendar app")
	}
	s := c.Series[0]
	wall, _ := time.Parse(timeLayout, slot) // a malformed slot matches nothing
	for _, i := range s.instances(wall, wall, viewer) {
		if o := s.describe(i, viewer); o.Slot == slot && !s.cancelled(i) {
			return &Edit{o, c.root, s, i}, nil
		}
	}
	return nil, ErrGone
}

// single returns the entry of this occurrence alone, which it adds to a series that has none.
func (d *Edit) single() *entry {
	e := d.target.entry
	if e.replaces == nil && d.Slot != "" {
		e = e.at(d.target.slot, d.Start.Location())
		e.schedule(d.Start, d.End)
		d.root.children = append(d.root.children, e.block)
	}
	return e
}

// Move returns the data with this occurrence at another time.
func (d *Edit) Move(start, end time.Time) string {
	e := d.single()
	e.schedule(start, end)
	e.askAgain()
	e.markRevised()
	return d.root.String()
}

// Cancel returns the data without this occurrence, or "" if nothing is left.
func (d *Edit) Cancel() string {
	if master := d.series.master; master != nil && d.Slot != "" {
		master.lines = append(master.lines, master.line("EXDATE", d.target.slot))
		master.markRevised()
	}
	if d.target.replaces != nil || d.Slot == "" {
		d.root.children = slices.DeleteFunc(d.root.children, func(b *block) bool { return b == d.target.block })
	}
	if len(d.root.named("VEVENT")) == 0 {
		return ""
	}
	return d.root.String()
}

// MoveSeries returns the data with all occurrences shifted so that this one has the given times.
// Cancelled occurrences stay cancelled, and others that were moved on their own stay where they are.
func (d *Edit) MoveSeries(start, end time.Time) (string, error) {
	s, master, viewer := d.series, d.series.master, start.Location()
	if master == nil || master.start.date != d.AllDay || !master.movesAsOne() {
		return "", text.Errorf("only this occurrence can be moved from here")
	}
	by := master.own(start).wall.Sub(d.target.slot.wall)
	shifted := func(m moment) moment {
		m = s.slot(m, viewer)
		m.wall = m.wall.Add(by)
		return m
	}
	if err := master.shiftRule(by, viewer); err != nil {
		return "", err
	}
	reschedule := func(e *entry, slot moment) {
		e.start = shifted(slot)
		e.replace("DTSTART", master.line("DTSTART", e.start))
		e.askAgain()
		from := e.start.in(viewer)
		if d.AllDay {
			e.schedule(from, civil.At(e.start.wall.Add(civil.Wall(end).Sub(civil.Wall(start))), viewer))
		} else {
			e.schedule(from, from.Add(end.Sub(start)))
		}
	}
	for _, e := range s.overrides {
		e.replace("RECURRENCE-ID", master.line("RECURRENCE-ID", shifted(*e.replaces)))
		if e == d.target.entry || e.start.in(viewer).Equal(s.slot(*e.replaces, viewer).in(viewer)) && e.span() == master.span() {
			reschedule(e, *e.replaces)
		}
		e.markRevised()
	}
	relist := func(name string, all []period) {
		master.replace(name)
		for _, p := range all {
			master.lines = append(master.lines, master.line(name, shifted(p.moment)))
		}
	}
	relist("EXDATE", master.skipped)
	relist("RDATE", master.added)
	reschedule(master, master.start)
	master.markRevised()
	return d.root.String(), nil
}

// movesAsOne reports whether the series has at most one rule, with one time of day, and no periods.
// That is all that MoveSeries rewrites.
func (e *entry) movesAsOne() bool {
	return e.perDay() <= 1 && len(e.exceptions) == 0 && !slices.ContainsFunc(e.added, func(p period) bool { return p.lasts != nil })
}

// shiftRule moves the rule's weekday and end with the start. It refuses a pattern that cannot follow.
func (e *entry) shiftRule(by time.Duration, viewer *time.Location) error {
	if len(e.rules) == 0 {
		return nil
	}
	o, old, first := e.rules[0].options, e.start.wall, e.start.wall.Add(by)
	parts := ruleParts(e.get("RRULE").value())
	patterns := strings.Count(strings.Join(parts, ";"), "BY")
	byDay := func(t time.Time) string { return "BYDAY=" + strings.ToUpper(t.Weekday().String()[:2]) }
	follows := first.Truncate(day).Equal(old.Truncate(day))
	if i := slices.Index(parts, byDay(old)); i >= 0 && patterns == 1 && o.Freq == rrule.WEEKLY {
		parts[i], follows = byDay(first), true
	} else if patterns == 0 {
		// Every month has its first 28 days.
		follows = follows || o.Freq > rrule.MONTHLY || first.Format("200601") == old.Format("200601") && max(first.Day(), old.Day()) <= 28
	}
	fixesClock := func(part string) bool {
		return strings.HasPrefix(part, "BYHOUR") || strings.HasPrefix(part, "BYMINUTE")
	}
	if !follows || slices.ContainsFunc(parts, fixesClock) {
		return text.Errorf("the pattern of this series cannot follow that move; move one occurrence, or use your calendar app")
	}
	e.writeRule(parts, by, viewer)
	return nil
}

// writeRule sets the RRULE, with its end shifted, and in the form that the entry's start demands.
func (e *entry) writeRule(parts []string, by time.Duration, viewer *time.Location) {
	if until := e.rules[0].until; until != nil {
		last := e.own(until.in(viewer).In(viewer))
		if until.date {
			last.wall = until.wall.Add(day - time.Second)
		}
		last.wall = last.wall.Add(by)
		if last.zone != nil {
			last = moment{wall: last.in(viewer).UTC(), zone: time.UTC}
		}
		parts[slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "UNTIL=") })] = "UNTIL=" + last.line("", "").value()
	}
	e.replace("RRULE", line("RRULE:"+strings.Join(parts, ";")))
}
