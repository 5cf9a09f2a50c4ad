package calendar

import (
	"cmp"
	"time"

	"bridge/features/calendar/ics"
	"bridge/internal/civil"
	"bridge/internal/text"
)

const (
	dayLayout   = "Mon 2006-01-02"
	clockLayout = "15:04"
	maxSpanDays = 366
)

type span struct {
	When string `json:"when,omitempty" jsonschema:"in the user's words"`
	From string `json:"from,omitempty" jsonschema:"YYYY-MM-DD or YYYY-MM-DDTHH:MM, user's zone"`
	To   string `json:"to,omitempty" jsonschema:"a date is included"`
}

func (s span) parse(zone *time.Location) (from, to time.Time, err error) {
	from, _, err = civil.Parse(s.From, zone)
	if err != nil {
		return from, to, err
	}
	to, isDate, err := civil.Parse(cmp.Or(s.To, from.Format(time.DateOnly)), zone)
	if isDate {
		to = civil.Midnight(to, 1)
	}
	if err == nil && (!to.After(from) || to.After(from.AddDate(0, 0, maxSpanDays))) {
		err = text.Errorf("the end must be after the start, by %d days at most", maxSpanDays)
	}
	return from, to, err
}

// reschedule gives an event a new start. It keeps its length unless end is given, and its time
// of day if start is a date.
func reschedule(o ics.Occurrence, start, end string, zone *time.Location) (ics.Occurrence, error) {
	first, isDate, err := civil.Parse(start, zone)
	if err != nil {
		return o, err
	}
	if isDate && !o.AllDay {
		first = civil.OnDay(first, civil.Wall(o.Start).Sub(civil.Wall(o.Start).Truncate(24*time.Hour)))
	}
	last, endIsDate := first.Add(o.End.Sub(o.Start)), o.AllDay
	if o.AllDay {
		last = civil.Midnight(first, int(o.End.Sub(o.Start).Round(24*time.Hour).Hours()/24))
	}
	if end != "" {
		if last, endIsDate, err = civil.Parse(end, zone); endIsDate {
			last = civil.Midnight(last, 1)
		}
	}
	o.Start, o.End = first, last
	switch {
	case err != nil:
		return o, err
	case o.AllDay && !isDate || endIsDate != o.AllDay:
		return o, text.Errorf("an all-day event takes dates, and any other takes times")
	case end != "" && !last.After(first):
		return o, text.Errorf("the end must be after the start")
	}
	return o, nil
}

// describeTimes describes an event's times in full.
func describeTimes(say *text.Printer, o ics.Occurrence) string {
	return timesWith(say, o, func(say *text.Printer, t time.Time) string { return say.Time(t, dayLayout) })
}

// wordTimes is describeTimes for a receipt.
func wordTimes(say *text.Printer, o ics.Occurrence) string {
	return timesWith(say, o, func(say *text.Printer, t time.Time) string { return say.Day(t, time.Now()) })
}

func timesWith(say *text.Printer, o ics.Occurrence, dayOf func(*text.Printer, time.Time) string) string {
	day := dayOf(say, o.Start)
	start := day + " " + o.Start.Format(clockLayout)
	switch lastDay := dayOf(say, o.End.Add(-time.Second)); {
	case o.AllDay && lastDay == day:
		return say.Sprintf("%s all day", day)
	case o.AllDay:
		return say.Sprintf("%s all day (to %s)", day, lastDay)
	case o.End.Equal(o.Start):
		return start
	case lastDay == day:
		return start + "–" + o.End.Format(clockLayout)
	}
	return start + " – " + dayOf(say, o.End) + " " + o.End.Format(clockLayout)
}

func zoneName(t time.Time) string {
	if t.Location() == time.Local {
		return t.Format("MST")
	}
	return t.Location().String()
}
