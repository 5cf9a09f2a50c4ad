package ics

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/teambition/rrule-go"
	"pgregory.net/rapid"
)

var berlin, _ = time.LoadLocation("Europe/Berlin")

func at(wall string) time.Time {
	t, err := time.ParseInLocation("2006-01-02 15:04", (wall + " 00:00")[:16], berlin)
	if err != nil {
		panic(err)
	}
	return t
}

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name + ".ics")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wrap makes a calendar of events whose lines are parted by spaces.
func wrap(events ...string) string {
	data := "BEGIN:VCALENDAR\n"
	for _, e := range events {
		data += "BEGIN:VEVENT\n" + strings.ReplaceAll(e, " ", "\n") + "\nEND:VEVENT\n"
	}
	return data + "END:VCALENDAR\n"
}

func expect(t *testing.T, data, from, to string, want ...string) {
	t.Helper()
	c, err := Parse(data)
	if err != nil || len(c.Faults) > 0 {
		t.Fatal(err, c)
	}
	var got []string
	for _, s := range c.Series {
		for _, o := range s.Between(at(from), at(to)) {
			when := o.Start.Format("01-02 15:04") + o.End.Format("-15:04")
			if o.AllDay {
				when = o.Start.Format("01-02") + o.End.Format("..01-02")
			}
			got = append(got, strings.TrimSpace(when+" "+o.Title)+map[bool]string{false: " (free)"}[o.Busy])
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// Berlin's clocks go forward on 29 March 2026, three weeks after America's.
var exports = map[string][]string{
	"google": {
		"03-23 09:00-09:15 Stand-up", "03-24 18:00-19:00 Choir", "03-26 14:00-14:30 Stand-up (early)",
		"03-27 12:30-13:30 Lunch, then a walk", "03-28..03-30 Trip to Köln (free)", "03-30 09:00-09:15 Stand-up",
		"03-31 19:00-20:00 Choir", "04-02 10:00-11:00 Guest at one review",
	},
	"outlook": {
		"03-23 11:00-12:00 Custom zone", "03-24 17:00-17:30 West coast sync", "03-25..03-26 Away", "03-30 11:00-12:00 Custom zone",
		"03-31 16:00-17:00 Month end", "04-01 17:00-17:30 West coast sync", "04-02 18:00-18:30 West coast sync",
		"04-03 11:00-12:00 London call", "04-03..04-04 Home office (free)",
	},
	"apple": {
		"03-24..03-25 Birthday (free)", "03-27 10:00-18:00 Flight", "03-28 07:30-07:45 Tablets", "03-29 03:30-04:30 Night shift",
		"03-29 07:30-07:45 Tablets", "04-02 22:00-23:00 Night shift",
	},
}

func TestExportsGiveTheRightAgendaHoweverTheyWereSaved(t *testing.T) {
	for name, want := range exports {
		for form, save := range map[string]*strings.Replacer{
			"as it is": strings.NewReplacer(), "LF": strings.NewReplacer("\r\n", "\n"), "CR": strings.NewReplacer("\r\n", "\r"),
			"CR CR LF":        strings.NewReplacer("\r\n", "\r\r\n"),
			"BOM":             strings.NewReplacer("BEGIN:VCALENDAR", "\ufeff\r\nBEGIN:VCALENDAR"),
			"trailing spaces": strings.NewReplacer("\r\n ", "\r\n ", "\r\n", " \t\r\n"),
			"lower case":      strings.NewReplacer("VEVENT", "vevent", "DTSTART", "dtstart", "TZID", "tzid", "FREQ=WEEKLY", "freq=weekly"),
		} {
			t.Run(name+" "+form, func(t *testing.T) { expect(t, save.Replace(sample(t, name)), "2026-03-23", "2026-04-07", want...) })
		}
	}
}

func TestRecurrence(t *testing.T) {
	const daily = "UID:a DTSTART;TZID=Europe/Berlin:20261023T100000 DURATION:PT1H RRULE:FREQ=DAILY;COUNT=3"
	for name, c := range map[string]struct{ events, want []string }{
		"an exception in UTC":    {[]string{daily + " EXDATE:20261024T080000Z,20261025T090000Z"}, []string{"10-23 10:00-11:00"}},
		"an exception as a date": {[]string{daily + " EXDATE;VALUE=DATE:20261023,20261024"}, []string{"10-25 10:00-11:00"}},
		"this and future": {
			[]string{daily, "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20261024T080000Z DTSTART;TZID=Europe/Berlin:20261024T120000"},
			[]string{"10-23 10:00-11:00", "10-24 12:00-12:00", "10-25 12:00-12:00"},
		},
		"the repeated hour is the first": {[]string{"DTSTART;TZID=Europe/Berlin:20261025T023000 DTEND:20261025T020000Z"}, []string{"10-25 02:30-03:00"}},
		"a day is not 24 hours":          {[]string{"DTSTART:20261024T100000 DURATION:P1D"}, []string{"10-24 10:00-10:00"}},
		"until a date takes that day":    {[]string{"DTSTART:20261023T100000 RRULE:FREQ=DAILY;UNTIL=20261024;"}, []string{"10-23 10:00-10:00", "10-24 10:00-10:00"}},
		"a start outside the rule":       {[]string{"DTSTART:20261023 RRULE:FREQ=WEEKLY;BYDAY=SU"}, []string{"10-23..10-24 (free)", "10-25..10-26 (free)"}},
		"a long event that began before": {[]string{"DTSTART:20200901 DTEND:20201101 RRULE:FREQ=YEARLY"}, []string{"09-01..11-01 (free)"}},
		"the newer revision":             {[]string{"UID:a SEQUENCE:2 DTSTART:20261024T100000", "UID:a DTSTART:20261023T100000"}, []string{"10-24 10:00-10:00"}},
		"one UID for all":                {[]string{"UID:a DTSTART:20261023T100000", "UID:a DTSTART:20261024T100000"}, []string{"10-23 10:00-10:00", "10-24 10:00-10:00"}},
		"the edges are outside":          {[]string{"DTSTART:20261022", "DTSTART:20261026T000000", "DTSTART:20261022T230000 DURATION:PT1H"}, nil},
	} {
		t.Run(name, func(t *testing.T) { expect(t, wrap(c.events...), "2026-10-23", "2026-10-26", c.want...) })
	}
}

func TestABrokenEventIsNamedAndHidesNoOther(t *testing.T) {
	for _, broken := range []string{
		"DTSTART:soon", "", "DTSTART;TZID=Atlantis:20260101T100000", "DTSTART:20260101 DURATION:long",
		"DTSTART:20260101 RRULE:FREQ=SECONDLY", "DTSTART:20260101 RRULE:FREQ=DAILY EXRULE:FREQ=SOMETIMES",
		"DTSTART:20260101 RRULE:FREQ=DAILY RRULE:FREQ=WEEKLY;BYMOON=1", "DTSTART:20260101 RDATE;VALUE=PERIOD:20260102T100000/later",
		"DTSTART:00000107 RRULE:FREQ=DAILY", "DTSTART:00010102 RRULE:FREQ=WEEKLY;WKST=SU",
		"DTSTART:18000101T000000 DURATION:P90000D RRULE:FREQ=MINUTELY;INTERVAL=5",
		"DTSTART:20260101 RRULE:FREQ=MONTHLY;BYDAY=53MO", "DTSTART:20260101 RRULE:RSCALE=HEBREW;FREQ=YEARLY",
	} {
		c, err := Parse(wrap("SUMMARY:Bad "+broken, "DTSTART:20260101"))
		if err != nil || len(c.Series) != 1 || len(c.Faults) != 1 || !strings.Contains(c.Faults[0].Error(), "Bad") {
			t.Errorf("%s: %v, %v", broken, c, err)
		}
	}
	for _, data := range []string{"", "<html>Sign in</html>", sample(t, "google")[:1500]} {
		if _, err := Parse(data); err == nil {
			t.Errorf("%.30q was read", data)
		}
	}
}

func TestEveryWindowsZoneLoads(t *testing.T) {
	for _, row := range strings.Split(strings.TrimSpace(windowsZones), "\n")[1:] {
		name, want, _ := strings.Cut(row, "=")
		if zone, err := (&block{}).zone(name); err != nil || zone.String() != want {
			t.Errorf("%s: %v, %v", name, zone, err)
		}
	}
}

func TestSkippingAheadChangesNoOccurrence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := rapid.SampledFrom([]string{
			"DAILY", "DAILY;BYDAY=MO,FR", "WEEKLY", "WEEKLY;BYDAY=SU,TU;WKST=SU", "WEEKLY;BYDAY=MO,TH,SU;BYSETPOS=2", "MONTHLY",
			"MONTHLY;BYDAY=-1FR", "MONTHLY;BYDAY=MO,TU;BYSETPOS=2", "YEARLY", "YEARLY;BYMONTH=1,7", "YEARLY;BYWEEKNO=1;BYDAY=MO",
		}).Draw(t, "rule")
		written = fmt.Sprintf("FREQ=%s;INTERVAL=%d", written, rapid.IntRange(1, 5).Draw(t, "interval"))
		start := time.Date(2016, 1, rapid.IntRange(1, 1500).Draw(t, "start"), 9, 0, 0, 0, time.UTC)
		from := start.AddDate(0, 0, rapid.IntRange(7, 4000).Draw(t, "from"))
		to := from.AddDate(0, 0, 400).Add(time.Hour)
		whole, _ := rrule.StrToRRule(written + ";DTSTART=" + start.Format(timeLayout) + "Z")
		c, _ := Parse(wrap("DTSTART:" + start.Format(timeLayout) + "Z RRULE:" + written))
		got, want := c.Series[0].Between(from, to), whole.Between(from, to, true)
		if !slices.EqualFunc(got, want, func(o Occurrence, t time.Time) bool { return o.Start.Equal(t) }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func open(t *testing.T, data, slot string) *Edit {
	t.Helper()
	d, err := Open(data, slot, berlin)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

const mondays = "UID:a DTSTART;TZID=Europe/Berlin:20260316T090000 DURATION:PT1H RRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20260413T070000Z EXDATE:20260323T080000Z"

func TestEditsOfASeries(t *testing.T) {
	data := open(t, wrap(mondays), "20260330T090000").Move(at("2026-04-01 15:00"), at("2026-04-01 15:30"))
	expect(t, data, "2026-03-01", "2026-05-01", "03-16 09:00-10:00", "04-01 15:00-15:30", "04-06 09:00-10:00", "04-13 09:00-10:00")
	expect(t, open(t, data, "20260330T090000").Cancel(), "2026-03-17", "2026-04-07", "04-06 09:00-10:00")

	data, err := open(t, data, "20260406T090000").MoveSeries(at("2026-04-07 11:00"), at("2026-04-07 11:45"))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, data, "2026-03-01", "2026-05-01", "03-17 11:00-11:45", "04-01 15:00-15:30", "04-07 11:00-11:45", "04-14 11:00-11:45")
	if _, err := Open(data, "20260324T110000", berlin); err == nil {
		t.Error("a cancelled occurrence was opened")
	}
}

func TestASeriesMovesOnlyIfItsPatternCanFollow(t *testing.T) {
	for rule, allowed := range map[string]bool{"WEEKLY": true, "DAILY": true, "MONTHLY": true, "WEEKLY;BYDAY=MO,WE": false, "MONTHLY;BYDAY=3MO": false} {
		data := wrap("UID:a DTSTART:20260316T090000 RRULE:FREQ=" + rule)
		if _, err := open(t, data, "20260316T090000").MoveSeries(at("2026-03-17 09:00"), at("2026-03-17 10:00")); (err == nil) != allowed {
			t.Errorf("%s: %v", rule, err)
		}
		if _, err := open(t, data, "20260316T090000").MoveSeries(at("2026-03-16 12:00"), at("2026-03-16 13:00")); err != nil {
			t.Errorf("%s within the day: %v", rule, err)
		}
	}
}

func TestAnEditKeepsEveryOtherLine(t *testing.T) {
	apple := strings.Split(sample(t, "apple"), "BEGIN:VEVENT")
	before := apple[0] + "BEGIN:VEVENT" + apple[2] + "END:VCALENDAR\r\n"
	after := open(t, before, "").Move(at("2026-03-28 10:00"), at("2026-03-28 18:00"))
	expect(t, after, "2026-03-01", "2026-04-01", "03-28 10:00-18:00 Flight")
	for l := range strings.Lines(unfold.Replace(before)) {
		if !strings.HasPrefix(l, "DT") && !strings.HasPrefix(l, "SEQUENCE") && !strings.Contains(unfold.Replace(after), l) {
			t.Errorf("lost %q", l)
		}
	}
}

func TestANewEventReadsBackAsGiven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		title := "a" + rapid.StringOf(rapid.RuneFrom([]rune("я;,:\\n\n\" 😀"))).Draw(t, "title") + "\nEND:VEVENT"
		start := at("2026-10-25").Add(time.Duration(rapid.IntRange(0, 9).Draw(t, "start")) * 30 * time.Minute)
		data, _ := New("a", Occurrence{Title: title, Start: start, End: start.Add(time.Hour)}, "")
		if d, err := Open(data, "", berlin); err != nil || d.Title != title || !d.Start.Equal(start) || d.End.Sub(start) != time.Hour {
			t.Fatalf("%v, %v", d, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(wrap(mondays))
	f.Add(wrap(mondays+" RRULE:FREQ=MINUTELY;INTERVAL=90;BYHOUR=9;COUNT=9 EXRULE:FREQ=MONTHLY;BYDAY=TU,-1FR RDATE:20260324T100000Z/PT2H",
		"UID:a RECURRENCE-ID;RANGE=THISANDPRIOR:20260330T070000Z DTSTART:20260331T070000Z"))
	for name := range exports {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, data string) {
		c, err := Parse(data)
		if err != nil {
			return
		}
		for _, s := range c.Series {
			for _, o := range s.Between(at("2026-03-23"), at("2026-04-07")) {
				if o.End.Before(o.Start) {
					t.Errorf("%v ends before it starts", o)
				}
				if d, err := Open(data, o.Slot, berlin); err == nil {
					if _, err := Parse(d.Move(o.Start, o.End)); err != nil {
						t.Errorf("a move spoils the data: %v", err)
					}
				}
			}
		}
	})
}

func TestANewSeriesCarriesItsZoneForProgramsThatDoNotKnowTheName(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "Australia/Lord_Howe", "Asia/Tokyo"} {
		zone, _ := time.LoadLocation(name)
		start := time.Date(2027, 3, 1, 9, 0, 0, 0, zone)
		data, _ := New("a", Occurrence{Start: start, End: start.Add(time.Hour)}, "FREQ=DAILY")
		c, err := Parse(strings.ReplaceAll(data, name, "Unknown"))
		if err != nil || len(c.Series) != 1 {
			t.Fatal(err, data)
		}
		all := c.Series[0].Between(start, start.AddDate(19, 0, 0))
		if i := slices.IndexFunc(all, func(o Occurrence) bool { return o.Start.Format("15:04") != "09:00" }); i >= 0 || len(all) < 19*365 {
			t.Errorf("%s: %d occurrences, of which number %d is at another time", name, len(all), i)
		}
	}
}
