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

// DeclinedBy reports whether the person with these addresses has declined. It is false if they still take part under another of
// the addresses, as a guest or as the organiser.
func (o Occurrence) DeclinedBy(addresses ...string) bool {
	if !o.Guests {
		return false
	}
	theirs := func(l line) bool {
		return slices.ContainsFunc(addresses, func(a string) bool { return sameAddress(a, l.value()) || sameAddress(a, l.param("EMAIL")) })
	}
	organiser := o.entry.get("ORGANIZER")
	declined, organises := false, theirs(organiser)
	for _, l := range o.entry.lines {
		if !l.is("ATTENDEE") || !theirs(l) {
			continue
		}
		if !strings.EqualFold(l.param("PARTSTAT"), "DECLINED") {
			return false
		}
		declined, organises = true, organises && !sameAddress(l.value(), organiser.value())
	}
	return declined && !organises
}

func sameAddress(a, b string) bool {
	bare := func(address string) string {
		return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(address)), "mailto:")
	}
	return a != "" && bare(a) == bare(b)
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
	return len(s.overrides) > 0 || len(s.master.rules)+len(s.master.exceptions) > 0 || len(s.master.added) > 0
}

// instance is an occurrence before its text is read.
type instance struct {
	*entry
	slot, at moment
	lasts    extent
}

// starts returns the entry's RDATEs, its own start, and what its rules give between two wall
// times. The RDATEs are first, so that a period decides how long its occurrence lasts.
func (e *entry) starts(from, to time.Time, viewer *time.Location) []period {
	all := append(slices.Clone(e.added), period{moment: e.start})
	for _, r := range e.rules {
		for m := range r.between(from, to, viewer) {
			all = append(all, period{moment: m})
		}
	}
	return all
}

// instances returns every occurrence that may overlap a span of wall times. Some of them may lie outside it.
func (s *Series) instances(from, to time.Time, viewer *time.Location) (all []instance) {
	// An EXDATE that is a date takes out all of that day's occurrences.
	taken, takenDays := map[time.Time]bool{}, map[time.Time]bool{}
	if s.master != nil {
		for _, p := range s.master.skipped {
			if p.date {
				takenDays[p.wall] = true
			} else {
				taken[s.slot(p.moment, viewer).wall] = true
			}
		}
	}
	add := func(i instance) {
		if !taken[i.slot.wall] && !takenDays[i.slot.wall.Truncate(day)] {
			all = append(all, i)
			taken[i.slot.wall] = true
		}
	}
	var ranges []instance
	for _, e := range s.overrides {
		i := instance{e, s.slot(*e.replaces, viewer), e.start, e.extent}
		add(i)
		if e.onward || e.backward {
			ranges = append(ranges, i)
		}
	}
	if s.master == nil {
		return all
	}
	reach := s.reach()
	from, to = from.Add(-reach), to.Add(reach)
	for _, r := range s.master.exceptions {
		for m := range r.between(from, to, viewer) {
			taken[m.wall] = true
		}
	}
	for _, p := range s.master.starts(from, to, viewer) {
		add(s.instanceAt(p, ranges, viewer))
	}
	return all
}

// reach is how far an occurrence may lie from the start that the master's rules give it.
func (s *Series) reach() time.Duration {
	longest := s.master.span()
	for _, p := range s.master.added {
		if p.lasts != nil {
			longest = max(longest, p.lasts.span())
		}
	}
	for _, e := range s.overrides {
		if e.onward || e.backward {
			longest = max(longest, e.start.wall.Sub(e.replaces.wall).Abs()+e.span()+day)
		}
	}
	return longest
}

// instanceAt returns the occurrence that the series starts at p, as the nearest of the overrides
// that cover a range has changed it.
func (s *Series) instanceAt(p period, ranges []instance, viewer *time.Location) instance {
	slot := s.slot(p.moment, viewer)
	var nearest *instance
	for n, o := range ranges {
		if o.onward && o.slot.wall.Before(slot.wall) || o.backward && o.slot.wall.After(slot.wall) && nearest == nil {
			nearest = &ranges[n]
		}
	}
	switch {
	case nearest != nil:
		at := nearest.at
		if at.zone == time.UTC && !slot.date {
			at = s.slot(at, viewer) // the series keeps its time of day in its own zone
		}
		at.wall = at.wall.Add(slot.wall.Sub(nearest.slot.wall))
		return instance{nearest.entry, slot, at, nearest.lasts}
	case p.lasts == nil:
		return instance{s.master, slot, slot, s.master.extent}
	case p.date:
		return instance{s.master, slot, p.moment, p.lasts.wholeDays()}
	}
	at := p.moment
	at.zone = cmp.Or(at.zone, slot.zone)
	return instance{s.master, slot, at, *p.lasts}
}

// Between returns the occurrences that overlap a span, in order, as seen from the zone of from.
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
	slices.SortStableFunc(all, func(a, b Occurrence) int { return a.Start.Compare(b.Start) })
	return all
}

func (s *Series) cancelled(i instance) bool {
	return i.hasValue("STATUS", "CANCELLED") || s.master != nil && s.master.hasValue("STATUS", "CANCELLED")
}

func (i instance) times(viewer *time.Location) (start, end time.Time) {
	last := i.at
	last.wall = last.wall.AddDate(0, 0, i.lasts.days)
	return i.at.in(viewer).In(viewer), last.in(viewer).Add(i.lasts.length).In(viewer)
}

func (s *Series) describe(i instance, viewer *time.Location) Occurrence {
	o := Occurrence{
		Title: i.get("SUMMARY").text(), Place: i.get("LOCATION").text(), Notes: i.get("DESCRIPTION").text(),
		AllDay: i.at.date, Guests: i.get("ATTENDEE") != "", entry: i.entry,
		// Apple marks neither kind, and takes all-day events as free.
		Busy: i.hasValue("TRANSP", "OPAQUE") || !i.at.date && !i.hasValue("TRANSP", "TRANSPARENT"),
	}
	o.Busy = o.Busy && !i.hasValue("X-MICROSOFT-CDO-BUSYSTATUS", "FREE")
	o.Start, o.End = i.times(viewer)
	if s.repeats() {
		o.Slot = i.slot.wall.Format(timeLayout)
	}
	return o
}
