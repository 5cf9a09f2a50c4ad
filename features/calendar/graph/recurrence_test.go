package graph

import (
	"strings"
	"testing"
	"time"

	"bridge/features/calendar/ics"
)

func days(t *testing.T, data string, from time.Time) (all string) {
	t.Helper()
	c, err := ics.Parse(data)
	if err != nil || len(c.Faults) > 0 {
		t.Fatal(err, data)
	}
	for _, o := range c.Series[0].Between(from, from.AddDate(5, 0, 0)) {
		all += o.Start.Format(" 2006-01-02T15")
	}
	return all
}

func TestARepeatKeepsItsDaysInOutlookOrIsRefused(t *testing.T) {
	zone, _ := time.LoadLocation("America/Los_Angeles")
	for _, c := range []struct{ start, rule, pattern string }{
		{"2027-03-01", "FREQ=DAILY;INTERVAL=3;COUNT=9", "daily"},
		{"2027-03-01", "FREQ=DAILY;UNTIL=20270320", "daily"},
		{"2027-03-01", "FREQ=DAILY;UNTIL=20270320T170000Z", "daily"},
		{"2027-03-01", "FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR", "weekly"},
		{"2027-03-01", "FREQ=WEEKLY", "weekly"},
		{"2027-03-01", "FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,MO", "weekly"},
		{"2027-03-01", "FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,MO;WKST=SU", "weekly"},
		{"2027-03-15", "FREQ=MONTHLY", "absoluteMonthly"},
		{"2027-04-30", "FREQ=MONTHLY;BYMONTHDAY=-1", "absoluteMonthly"},
		{"2027-03-30", "FREQ=MONTHLY;BYMONTHDAY=28,29,30;BYSETPOS=-1", "absoluteMonthly"},
		{"2027-03-19", "FREQ=MONTHLY;BYDAY=3FR", "relativeMonthly"},
		{"2027-03-31", "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1", "relativeMonthly"},
		{"2027-03-31", "FREQ=YEARLY", "absoluteYearly"},
		{"2027-03-28", "FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU", "relativeYearly"},
		{"2027-03-31", "FREQ=MONTHLY", ""},
		{"2028-02-29", "FREQ=YEARLY", ""},
		{"2027-03-01", "FREQ=HOURLY;COUNT=3", ""},
		{"2027-03-01", "FREQ=MONTHLY;BYMONTHDAY=1,15", ""},
		{"2027-03-01", "FREQ=MONTHLY;BYDAY=1MO,3MO", ""},
		{"2027-03-01", "FREQ=MONTHLY;BYDAY=MO", ""},
		{"2027-03-01", "FREQ=WEEKLY;BYMONTH=3", ""},
	} {
		start, _ := time.ParseInLocation(time.DateTime, c.start+" 18:00:00", zone)
		data, err := ics.New("a", ics.Occurrence{Title: "A", Start: start, End: start.Add(time.Hour)}, c.rule)
		if err != nil {
			t.Fatal(c.rule, err)
		}
		steps, err := Plan("", data, nil)
		if c.pattern == "" && err != nil && strings.Contains(err.Error(), c.rule) {
			continue
		}
		if err != nil || steps[0].Write.Recurrence.Pattern.Type != c.pattern {
			t.Errorf("%s gives %+v, %v", c.rule, steps, err)
			continue
		}
		e := Event{Fields: *steps[0].Write, ID: "a", IsOrganizer: true}
		e.Start.DateTime, e.End.DateTime = start.UTC().Format(dateTimeLayout), start.Add(time.Hour).UTC().Format(dateTimeLayout)
		back, err := Present(e, nil, nil)
		if got, want := days(t, back, start), days(t, data, start); err != nil || got != want {
			t.Errorf("%s came back as%.200s, want%.200s: %v", c.rule, got, want, err)
		}
	}
}
