package text

import "time"

// daysAfter counts the calendar days from now to t, in t's zone.
func daysAfter(t, now time.Time) int {
	date := func(at time.Time) time.Time {
		year, month, day := at.In(t.Location()).Date()
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	return int(date(t).Sub(date(now)) / (24 * time.Hour))
}

// Day writes t's day as a person would: "tomorrow, 4 January", "Friday, 8 January" within a week,
// else "15 March", with the year if it is another. It always has the date, since it is read again later.
func (p *Printer) Day(t, now time.Time) string {
	date := p.Time(t, "2 January")
	switch days := daysAfter(t, now); {
	case days == -1:
		return p.Sprintf("yesterday, %s", date)
	case days == 0:
		return p.Sprintf("today, %s", date)
	case days == 1:
		return p.Sprintf("tomorrow, %s", date)
	case days > 1 && days < 7:
		return p.Time(t, "Monday, 2 January")
	case t.Year() != now.In(t.Location()).Year():
		return p.Time(t, "2 January 2006")
	}
	return date
}

// Moment is Day with the time: "tomorrow, 4 January at 9:00".
func (p *Printer) Moment(t, now time.Time) string {
	return p.Sprintf("%[1]s at %[2]s", p.Day(t, now), Clock(t))
}

// Clock writes a time of day. An hour before 6 keeps its zero, since "5:30" is read as the afternoon.
func Clock(t time.Time) string {
	clock := t.Format("15:04")
	if t.Hour() >= 6 && t.Hour() < 10 {
		return clock[1:]
	}
	return clock
}
