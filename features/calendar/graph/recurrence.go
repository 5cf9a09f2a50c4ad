package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"bridge/features/calendar/ics"
	"bridge/internal/text"
)

type recurrence struct {
	Pattern struct {
		Type           string   `json:"type"`
		Interval       int      `json:"interval"`
		Month          int      `json:"month,omitempty"`
		DayOfMonth     int      `json:"dayOfMonth,omitempty"`
		DaysOfWeek     []string `json:"daysOfWeek,omitempty"`
		FirstDayOfWeek string   `json:"firstDayOfWeek,omitempty"`
		Index          string   `json:"index,omitempty"`
	} `json:"pattern"`
	Range struct {
		Type      string `json:"type"`
		StartDate string `json:"startDate"`
		EndDate   string `json:"endDate,omitempty"`
		Count     int    `json:"numberOfOccurrences,omitempty"`
		Zone      string `json:"recurrenceTimeZone,omitempty"`
	} `json:"range"`
}

var (
	// weekdays are in the order of rrule-go.
	weekdays = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	// indexes has the name of each BYSETPOS, from -1 on.
	indexes = []string{"last", "", "first", "second", "third", "fourth"}
)

// shortestMonth is the last day that every month has. For a later one that a month lacks, Outlook takes the month's last.
const shortestMonth = 28

func byDay(names ...string) string {
	var codes []string
	for _, name := range names {
		codes = append(codes, strings.ToUpper(text.Clip(name, 2)))
	}
	return strings.Join(codes, ",")
}

// rule returns the RRULE. It leaves out what the start implies, so that the series can move to another day.
func (r recurrence) rule(start time.Time) (string, error) {
	p := r.Pattern
	var rule string
	switch p.Type {
	case "daily":
		rule = "FREQ=DAILY"
	case "weekly":
		rule = "FREQ=WEEKLY;BYDAY=" + byDay(p.DaysOfWeek...) + ";WKST=" + byDay(cmp.Or(p.FirstDayOfWeek, "sunday"))
	case "absoluteMonthly", "relativeMonthly":
		rule = "FREQ=MONTHLY"
	case "absoluteYearly", "relativeYearly":
		rule = "FREQ=YEARLY"
	default:
		return "", text.Errorf("its pattern %.30q is unknown", p.Type)
	}
	var days string
	switch absolute := strings.HasPrefix(p.Type, "absolute"); {
	case strings.HasPrefix(p.Type, "relative"):
		days = fmt.Sprintf(";BYDAY=%s;BYSETPOS=%d", byDay(p.DaysOfWeek...), slices.Index(indexes, cmp.Or(p.Index, "first"))-1)
	case absolute && p.DayOfMonth > shortestMonth:
		days = ";BYSETPOS=-1;BYMONTHDAY=28"
		for day := shortestMonth + 1; day <= min(p.DayOfMonth, 31); day++ {
			days += "," + strconv.Itoa(day)
		}
	case absolute && p.DayOfMonth != start.Day():
		days = ";BYMONTHDAY=" + strconv.Itoa(p.DayOfMonth)
	}
	if rule == "FREQ=YEARLY" && (days != "" || p.Month != int(start.Month())) {
		days += ";BYMONTH=" + strconv.Itoa(p.Month)
	}
	rule += days + ";INTERVAL=" + strconv.Itoa(max(p.Interval, 1))
	switch r.Range.Type {
	case "endDate":
		rule += ";UNTIL=" + strings.ReplaceAll(r.Range.EndDate, "-", "")
	case "numbered":
		rule += ";COUNT=" + strconv.Itoa(r.Range.Count)
	}
	return rule, nil
}

// recurrenceOf refuses a rule for which Outlook has no pattern with the same days.
func recurrenceOf(series ics.Plain) (*recurrence, error) {
	start := series.Start
	o, err := rrule.StrToROptionInLocation(series.Rule, start.Location())
	r := &recurrence{}
	if err != nil || !r.setPattern(*o, start) {
		return nil, text.Errorf("Outlook has no pattern for the repeat %.80q", series.Rule)
	}
	r.Range.Type, r.Range.StartDate, r.Range.Zone = "noEnd", start.Format(time.DateOnly), cmp.Or(series.ZoneID, "UTC")
	if o.Count > 0 {
		r.Range.Type, r.Range.Count = "numbered", o.Count
	}
	if last := o.Until.In(start.Location()); !o.Until.IsZero() {
		// Outlook includes the whole last day, as an UNTIL that is a date does.
		if _, until, _ := strings.Cut(series.Rule, "UNTIL="); strings.Index(until, "T") == len("20060102") && clock(last) < clock(start) {
			last = last.AddDate(0, 0, -1)
		}
		r.Range.Type, r.Range.EndDate = "endDate", last.Format(time.DateOnly)
	}
	return r, nil
}

// setPattern reports whether there is one. A rule always gives its start.
func (r *recurrence) setPattern(o rrule.ROption, start time.Time) bool {
	p := &r.Pattern
	p.Interval = max(o.Interval, 1)
	positions := o.Bysetpos
	for _, day := range o.Byweekday {
		p.DaysOfWeek = append(p.DaysOfWeek, weekdays[day.Day()])
		if day.N() != 0 && len(o.Byweekday) > 1 {
			return false
		} else if day.N() != 0 {
			positions = append(positions, day.N())
		}
	}
	yearly := o.Freq == rrule.YEARLY
	if len(slices.Concat(o.Byyearday, o.Byweekno, o.Byhour, o.Byminute, o.Bysecond, o.Byeaster)) > 0 || len(positions) > 1 ||
		len(o.Bymonth) > 1 || len(o.Bymonth) == 1 && !yearly || yearly && len(o.Bymonth) == 0 && len(o.Byweekday)+len(o.Bymonthday) > 0 {
		return false
	}
	simple, period := len(positions)+len(o.Bymonthday) == 0, "Monthly"
	if yearly {
		p.Month, period = int(start.Month()), "Yearly"
	}
	switch {
	case o.Freq == rrule.DAILY && len(p.DaysOfWeek) == 0:
		p.Type = "daily"
		return simple
	case o.Freq == rrule.WEEKLY || o.Freq == rrule.DAILY && p.Interval == 1:
		p.Type, p.FirstDayOfWeek = "weekly", weekdays[o.Wkst.Day()]
		if len(p.DaysOfWeek) == 0 {
			p.DaysOfWeek = []string{strings.ToLower(start.Weekday().String())}
		}
		return simple
	case o.Freq != rrule.MONTHLY && !yearly:
		return false
	case len(p.DaysOfWeek) > 0:
		if len(positions) == 0 || positions[0] < -1 || positions[0] > 4 || len(o.Bymonthday) > 0 {
			return false
		}
		p.Type, p.Index = "relative"+period, indexes[positions[0]+1]
		return true
	}
	p.Type, p.DayOfMonth = "absolute"+period, dayOfMonth(o, start)
	return p.DayOfMonth > 0
}

// dayOfMonth returns 0 unless Outlook's one day of the month gives the rule's days.
func dayOfMonth(o rrule.ROption, start time.Time) int {
	days := o.Bymonthday
	switch {
	case slices.Equal(o.Bysetpos, []int{-1}) && len(days) > 0 && len(days) <= 4 && slices.Equal(days, []int{28, 29, 30, 31}[:len(days)]):
		return days[len(days)-1]
	case len(o.Bysetpos) > 0 || len(days) > 1:
		return 0
	case slices.Equal(days, []int{-1}):
		return 31
	case len(days) == 1 && days[0] < 0:
		return 0
	case start.Day() <= shortestMonth || o.Freq == rrule.YEARLY && start.Month() != time.February:
		return start.Day()
	}
	return 0
}
