package ics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"bridge/internal/civil"
	"bridge/internal/text"
)

// Plain is one VEVENT as fields, for a service that does not speak iCalendar.
type Plain struct {
	UID, Title, Place, Notes string
	// The times are in the zone that ZoneID names, or in UTC without one. Dates are midnights in UTC.
	Start, End              time.Time
	ZoneID                  string
	AllDay, Free, Cancelled bool
	// Rule is the RRULE, and Skipped are the EXDATEs. Replaces is set for one occurrence of a series.
	Rule     string
	Skipped  []time.Time
	Replaces time.Time

	Organiser Person
	Attendees []Person
	// Alerts say how long before the start to ring.
	Alerts []time.Duration
	// Kept is one line for the service's own use, which edits leave alone.
	Kept string
}

const keptName = "X-BRIDGE-KEPT"

// NamedZone returns the zone of an IANA name or a Windows name.
func NamedZone(id string) (*time.Location, error) { return new(block).zone(id) }

// WritePlain returns the data of one event. The series comes before its changed occurrences.
func WritePlain(all []Plain) string {
	root := &block{name: "VCALENDAR", lines: []line{"VERSION:2.0", product}}
	for _, p := range all {
		b := &block{name: "VEVENT", lines: []line{p.timeLine("DTSTART", p.Start), p.timeLine("DTEND", p.End)}}
		add := func(name, value string) {
			if value != "" {
				b.lines = append(b.lines, line(name+":"+value))
			}
		}
		for _, field := range [][2]string{{"UID", p.UID}, {"SUMMARY", p.Title}, {"LOCATION", p.Place}, {"DESCRIPTION", p.Notes}} {
			b.setText(field[0], field[1])
		}
		add("RRULE", p.Rule)
		add(keptName, p.Kept)
		add("TRANSP", map[bool]string{true: "TRANSPARENT", false: "OPAQUE"}[p.Free])
		if p.Cancelled {
			add("STATUS", "CANCELLED")
		}
		for _, t := range p.Skipped {
			b.lines = append(b.lines, p.timeLine("EXDATE", t))
		}
		if !p.Replaces.IsZero() {
			b.lines = append(b.lines, all[0].timeLine("RECURRENCE-ID", p.Replaces))
		}
		if p.Organiser.Address != "" {
			b.lines = append(b.lines, p.Organiser.line("ORGANIZER"))
		}
		for _, attendee := range p.Attendees {
			b.lines = append(b.lines, attendee.line("ATTENDEE"))
		}
		b.setAlerts(p.Alerts)
		root.children = append(root.children, b)
	}
	return root.String()
}

// timeLine writes a time in the hour that the clocks repeat in UTC, since it is ambiguous.
func (p Plain) timeLine(name string, t time.Time) line {
	m := moment{civil.Wall(t), t.Location(), p.AllDay}
	if !m.in(time.UTC).Equal(t) {
		m = moment{t.UTC(), time.UTC, p.AllDay}
	}
	return m.line(name, p.ZoneID)
}

// inParameter removes what would end a parameter or a line.
var inParameter = strings.NewReplacer(`"`, "'", `\`, " ", "\r", " ", "\n", " ")

func (p Person) line(name string) line {
	if p.Name != "" {
		name += `;CN="` + inParameter.Replace(p.Name) + `"`
	}
	if p.Answer != "" {
		name += ";ROLE=" + p.Role + ";PARTSTAT=" + string(p.Answer)
	}
	return line(name + ":mailto:" + strings.NewReplacer("\r", "", "\n", "").Replace(p.Address))
}

// ReadPlain is the reverse of [WritePlain]. It names what has no place in a [Plain].
func ReadPlain(data string) (all []Plain, _ error) {
	c, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if len(c.Faults) > 0 {
		return nil, c.Faults[0]
	}
	if len(c.Series) != 1 || c.Series[0].master == nil {
		return nil, text.Errorf("it is not one whole event")
	}
	s := c.Series[0]
	slot := func(m moment) time.Time {
		return s.slot(m, time.UTC).in(time.UTC).In(cmp.Or(s.master.start.zone, time.UTC))
	}
	for _, e := range slices.Concat([]*entry{s.master}, s.overrides) {
		p, err := e.plain()
		if err != nil {
			return nil, err
		}
		for _, skipped := range e.skipped {
			p.Skipped = append(p.Skipped, slot(skipped.moment))
		}
		if e.replaces != nil {
			p.Replaces = slot(*e.replaces)
		}
		all = append(all, p)
	}
	return all, nil
}

func (e *entry) plain() (Plain, error) {
	p := Plain{
		UID: e.get("UID").text(), Title: e.get("SUMMARY").text(), Place: e.get("LOCATION").text(), Notes: e.get("DESCRIPTION").text(),
		ZoneID: e.get("DTSTART").param("TZID"), AllDay: e.start.date, Rule: strings.Join(ruleParts(e.get("RRULE").value()), ";"),
		Free:      e.hasValue("TRANSP", "TRANSPARENT") || e.start.date && !e.hasValue("TRANSP", "OPAQUE"),
		Cancelled: e.hasValue("STATUS", "CANCELLED"), Organiser: e.get("ORGANIZER").person(), Kept: e.get(keptName).value(),
	}
	if len(e.rules) > 1 || len(e.exceptions)+len(e.added) > 0 || e.onward || e.backward {
		return p, text.Errorf("it has several rules, an EXRULE, an RDATE or a RANGE")
	}
	p.Start, p.End = instance{at: e.start, lasts: e.extent}.times(cmp.Or(e.start.zone, time.UTC))
	for _, l := range e.lines {
		if l.is("ATTENDEE") {
			p.Attendees = append(p.Attendees, l.person())
		}
	}
	for _, alarm := range e.named("VALARM") {
		trigger := alarm.get("TRIGGER")
		written, early := strings.CutPrefix(trigger.value(), "-")
		before, err := parseDuration(written)
		if err != nil || !early && before.span() > 0 || strings.EqualFold(trigger.param("RELATED"), "END") {
			return p, text.Errorf("it has an alert that is not some time before its start")
		}
		p.Alerts = append(p.Alerts, before.span())
	}
	return p, nil
}
