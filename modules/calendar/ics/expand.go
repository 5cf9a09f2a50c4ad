package ics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"bridge/internal/civil"
)

// Occurrence is one time at which an event takes place, in the viewer's zone.
type Occurrence struct {
	Title string    `json:"title"`
	Place string    `json:"place,omitempty"`
	Notes string    `json:"notes,omitempty"`
	Start time.Time `json:"start"`
	// End is exclusive: an all-day event ends at the midnight after its last day.
	End    time.Time `json:"end"`
	AllDay bool      `json:"all_day"`
	Busy   bool      `json:"busy"`
	// Guests says that others are invited.
	Guests bool `json:"guests"`
	// Slot tells the occurrences of a series apart, and stays the same when one is moved. It is
	// empty if the event does not repeat.
	Slot string `json:"-"`

	entry *entry
}

// DeclinedBy reports whether a guest with one of the addresses has declined.
func (o Occurrence) DeclinedBy(addresses ...string) bool {
	return o.Guests && slices.ContainsFunc(o.entry.lines, func(l line) bool {
		return l.is("ATTENDEE") && strings.EqualFold(l.param("PARTSTAT"), "DECLINED") &&
			slices.ContainsFunc(addresses, func(a string) bool { return strings.EqualFold(l.value(), "mailto:"+a) })
	})
}

// slot returns the start that the series gives to the occurrence that m means, in the series'
// own zone. Exports name occurrences in other zones, and all-day ones by a time.
func (s *Series) slot(m moment, viewer *time.Location) moment {
	if s.master == nil {
		return m
	}
	slot := s.master.start
	switch {
	case slot.date && m.zone == time.UTC && !m.wall.Truncate(day).Equal(m.wall):
		slot.wall = civil.Wall(m.in(viewer).In(viewer)).Truncate(day)
	case slot.date:
		slot.wall = m.wall.Truncate(day)
	case m.date:
		slot.wall = m.wall.Add(slot.wall.Sub(slot.wall.Truncate(day)))
	case m.zone == nil || m.zone == slot.zone:
		slot.wall = m.wall
	default:
		slot.wall = civil.Wall(m.in(viewer).In(cmp.Or(slot.zone, viewer)))
	}
	return slot
}

func (s *Series) repeats() bool {
	return len(s.overrides) > 0 || s.master.rule != nil || len(s.master.added) > 0
}

// instance is an occurrence before its text is read.
type instance struct {
	*entry
	slot, at moment
}

// instances returns all that may touch a span of wall times, and some more.
func (s *Series) instances(from, to time.Time, viewer *time.Location) (all []instance) {
	taken := map[time.Time]bool{}
	if s.master != nil {
		for _, m := range s.master.skipped {
			taken[s.slot(m, viewer).wall] = true
		}
	}
	var onward []instance
	var reach time.Duration
	for _, e := range s.overrides {
		i := instance{e, s.slot(*e.replaces, viewer), e.start}
		if !taken[i.slot.wall] {
			all, taken[i.slot.wall] = append(all, i), true
		}
		if e.onward {
			onward, reach = append(onward, i), max(reach, i.at.wall.Sub(i.slot.wall).Abs()+e.span())
		}
	}
	if s.master == nil {
		return all
	}
	for _, m := range s.master.starts(from.Add(-reach-s.master.span()), to.Add(reach), viewer) {
		slot := s.slot(m, viewer)
		i := instance{s.master, slot, slot}
		for _, o := range onward {
			if o.slot.wall.Before(slot.wall) {
				i.entry, i.at = o.entry, moment{o.at.wall.Add(slot.wall.Sub(o.slot.wall)), o.at.zone, o.at.date}
			}
		}
		if !taken[slot.wall] {
			all, taken[slot.wall] = append(all, i), true
		}
	}
	return all
}

func (e *entry) span() time.Duration { return time.Duration(e.days)*day + e.length }

// Between returns the occurrences that overlap a span, as seen from the zone of from.
func (s *Series) Between(from, to time.Time) (all []Occurrence) {
	// No zone is a day away from UTC.
	early, late := from.UTC().Add(-day), to.UTC().Add(day)
	if !s.repeats() && (s.master.start.wall.After(late) || s.master.start.wall.Add(s.master.span()).Before(early)) {
		return nil
	}
	for _, i := range s.instances(early, late, from.Location()) {
		start, end := i.times(from.Location())
		if start.Before(to) && (end.After(from) || start.Equal(from)) && !s.cancelled(i) {
			all = append(all, s.describe(i, from.Location()))
		}
	}
	return all
}

func (s *Series) cancelled(i instance) bool {
	return i.says("STATUS", "CANCELLED") || s.master != nil && s.master.says("STATUS", "CANCELLED")
}

func (i instance) times(viewer *time.Location) (start, end time.Time) {
	last := i.at
	last.wall = last.wall.AddDate(0, 0, i.days)
	return i.at.in(viewer).In(viewer), last.in(viewer).Add(i.length).In(viewer)
}

func (s *Series) describe(i instance, viewer *time.Location) Occurrence {
	o := Occurrence{
		Title: i.get("SUMMARY").text(), Place: i.get("LOCATION").text(), Notes: i.get("DESCRIPTION").text(),
		AllDay: i.at.date, Guests: i.get("ATTENDEE") != "", entry: i.entry,
		// Apple marks neither kind, and takes all-day events as free.
		Busy: i.says("TRANSP", "OPAQUE") || !i.at.date && !i.says("TRANSP", "TRANSPARENT"),
	}
	o.Busy = o.Busy && !i.says("X-MICROSOFT-CDO-BUSYSTATUS", "FREE")
	if o.Start, o.End = i.times(viewer); s.repeats() {
		o.Slot = i.slot.wall.Format(timeLayout)
	}
	return o
}
