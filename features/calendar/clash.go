package calendar

import (
	"slices"
	"time"

	"bridge/features/calendar/ics"
	"bridge/internal/text"
)

const (
	// clashDays is how far a series is checked.
	clashDays    = 90
	namedClashes = 3
)

func blocks(o ics.Occurrence) bool { return o.Busy && !o.AllDay }

// findClashes notes the events that overlap a change's new time: the occurrence at start, or the series from there on.
func (s *Service) findClashes(c *change, start time.Time, series bool) {
	c.newStart = start
	made, err := ics.Parse(c.data)
	if err != nil || len(made.Series) == 0 {
		return
	}
	taken := slices.DeleteFunc(made.Series[0].Between(start, start.AddDate(0, 0, clashDays)), func(o ics.Occurrence) bool {
		return !blocks(o) || !series && !o.Start.Equal(start)
	})
	if len(taken) == 0 {
		return
	}
	for _, e := range s.agendaOf(c.calendars, start, taken[len(taken)-1].End.Add(time.Second)).Events {
		overlaps := func(o ics.Occurrence) bool { return o.Start.Before(e.End) && e.Start.Before(o.End) }
		if blocks(e.Occurrence) && e.uid != made.Series[0].UID && slices.ContainsFunc(taken, overlaps) {
			c.clashes = append(c.clashes, e)
		}
	}
	// A meeting may be in several calendars.
	c.clashes = slices.CompactFunc(c.clashes, func(a, b Event) bool { return a.occasion() == b.occasion() })
}

func describeClashes(say *text.Printer, clashes []Event) (lines []string) {
	for i, e := range clashes {
		if i == namedClashes {
			return append(lines, say.Sprintf("Further clashes: %d", len(clashes)-i))
		}
		lines = append(lines, say.Sprintf("Clashes with: %s, %s", e.label(say), describeTimes(say, e.Occurrence)))
	}
	return lines
}
