package ics

import (
	"strings"
	"testing"
	"time"
)

// startsOf lists the first n starts of an event in New York, each in a layout.
func startsOf(t *testing.T, event, layout string, n int) string {
	t.Helper()
	newYork, _ := time.LoadLocation("America/New_York")
	c, err := Parse(wrap("DTSTART;TZID=America/New_York:" + event))
	if err != nil || len(c.Faults) > 0 {
		t.Fatal(err, c.Faults)
	}
	var got []string
	// Each month is asked for alone, as an agenda would.
	for from := time.Date(1996, 1, 1, 0, 0, 0, 0, newYork); from.Year() < 2008 && len(got) < n; from = from.AddDate(0, 1, 0) {
		for _, o := range c.Series[0].Between(from, from.AddDate(0, 1, 0)) {
			got = append(got, o.Start.Format(layout))
		}
	}
	return strings.Join(got[:min(len(got), n)], " ")
}

// Most of the rules are those that RFC 5545 gives as examples. A list that ends in "…" goes on.
func TestRulesGiveTheirDates(t *testing.T) {
	for event, want := range map[string]string{
		"19970902 DAILY;INTERVAL=10;COUNT=5":                        "970902 970912 970922 971002 971012",
		"19971222 DAILY;UNTIL=19971224T000000Z":                     "971222 971223",
		"19980130 YEARLY;BYMONTH=1;BYDAY=SU,MO,TU,WE,TH,FR,SA":      "980130 980131 990101 …",
		"19970902 WEEKLY;INTERVAL=2;WKST=SU":                        "970902 970916 970930 971014 971028 …",
		"19970902 WEEKLY;INTERVAL=2;COUNT=6;WKST=SU;BYDAY=TU,TH":    "970902 970904 970916 970918 970930 971002",
		"19970805 WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=MO":    "970805 970810 970819 970824",
		"19970805 WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU":    "970805 970817 970819 970831",
		"19970905 MONTHLY;UNTIL=19971224T000000Z;BYDAY=1FR":         "970905 971003 971107 971205",
		"19970907 MONTHLY;INTERVAL=2;COUNT=5;BYDAY=1SU,-1SU":        "970907 970928 971102 971130 980104",
		"19970922 MONTHLY;COUNT=4;BYDAY=-2MO":                       "970922 971020 971117 971222",
		"19970928 MONTHLY;BYMONTHDAY=-3":                            "970928 971029 971128 971229 980129 980226 …",
		"19970930 MONTHLY;COUNT=5;BYMONTHDAY=1,-1":                  "970930 971001 971031 971101 971130",
		"19970910 MONTHLY;INTERVAL=18;COUNT=4;BYMONTHDAY=10,11,12":  "970910 970911 970912 990310",
		"19970310 YEARLY;INTERVAL=2;COUNT=5;BYMONTH=1,2,3":          "970310 990110 990210 990310 010110",
		"19970101 YEARLY;INTERVAL=3;COUNT=5;BYYEARDAY=1,100,200":    "970101 970410 970719 000101 000409",
		"19970519 YEARLY;BYDAY=20MO":                                "970519 980518 990517 …",
		"19970512 YEARLY;BYWEEKNO=20;BYDAY=MO":                      "970512 980511 990517 …",
		"19970913 MONTHLY;BYDAY=SA;BYMONTHDAY=7,8,9,10,11,12,13":    "970913 971011 971108 971213 …",
		"19961105 YEARLY;INTERVAL=4;BYMONTH=11;BYDAY=TU;BYSETPOS=1": "961105 001107 041102",
		"19970904 MONTHLY;COUNT=3;BYDAY=TU,WE,TH;BYSETPOS=3":        "970904 971007 971106",
		"19970929 MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2":         "970929 971030 971127 971230 …",
		"20070115 MONTHLY;BYMONTHDAY=15,30;COUNT=5":                 "070115 070130 070215 070315 070330",
		"19960229 YEARLY":                                   "960229 000229 040229",
		"19970512 YEARLY;BYWEEKNO=20":                       "970512 980511 990517 …",
		"19971231 YEARLY;BYDAY=53WE":                        "971231 031231",
		"19970901 MONTHLY;BYDAY=MO,1FR;COUNT=7":             "970901 970905 970908 970915 970922 970929 971003",
		"19970903 WEEKLY;BYDAY=MO,WE,FR;BYSETPOS=2;COUNT=3": "970903 970910 970917",
		"19970902 WEEKLY;BYDAY=FR;COUNT=3":                  "970902 970905 970912",
		"19970902 WEEKLY;BYDAY=FR;COUNT=1":                  "970902",
		`19970902 WEEKLY;BYDAY=TU\,TH;COUNT=2;X-OWN=1`:      "970902 970904",

		"19970902 MONTHLY;BYDAY=FR;BYMONTHDAY=13 EXDATE:19970902T130000Z":                        "980213 980313 981113 990813 …",
		"19970901 WEEKLY;BYDAY=MO,TU;COUNT=3 RRULE:FREQ=WEEKLY;BYDAY=TU;COUNT=2":                 "970901 970902 970908 970909",
		"19970902 DAILY;COUNT=5 EXRULE:FREQ=WEEKLY;COUNT=4;INTERVAL=2;BYDAY=TU,TH":               "970903 970905 970906",
		"19970902 DAILY EXRULE:FREQ=WEEKLY;BYDAY=WE EXRULE:FREQ=WEEKLY;BYDAY=FR;COUNT=1":         "970902 970904 970906 …",
		"19970902 YEARLY;COUNT=1 RDATE;VALUE=DATE:19970906,19970908 EXRULE:FREQ=WEEKLY;BYDAY=SA": "970902 970908",
	} {
		t.Run(event, func(t *testing.T) {
			want, goesOn := strings.CutSuffix(want, " …")
			n := 100
			if goesOn {
				n = len(strings.Fields(want))
			}
			if got := startsOf(t, strings.Replace(event, " ", "T090000 RRULE:FREQ=", 1), "060102", n); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestRulesGiveTheirTimesOfDay(t *testing.T) {
	for event, want := range map[string]string{
		"19970902T090000 HOURLY;INTERVAL=3;UNTIL=19970902T210000Z":      "02.0900 02.1200 02.1500",
		"19970902T090000 MINUTELY;INTERVAL=15;COUNT=3":                  "02.0900 02.0915 02.0930",
		"19970902T090000 MINUTELY;INTERVAL=90;COUNT=4":                  "02.0900 02.1030 02.1200 02.1330",
		"19970902T090000 MINUTELY;INTERVAL=20;BYHOUR=9;COUNT=4":         "02.0900 02.0920 02.0940 03.0900",
		"19970902T090000 DAILY;BYHOUR=9;BYMINUTE=0,20,40;COUNT=4":       "02.0900 02.0920 02.0940 03.0900",
		"19970902T090000 SECONDLY;INTERVAL=60;UNTIL=19970902T130100Z":   "02.0900 02.0901",
		"19970902T090000 HOURLY;INTERVAL=2;BYHOUR=10":                   "02.0900",
		"19970902T090000 HOURLY;INTERVAL=8;COUNT=6 EXDATE:19970903":     "02.0900 02.1700 04.0100",
		"19970902T090000 HOURLY;COUNT=4 EXRULE:FREQ=DAILY;BYHOUR=10,11": "02.0900 02.1200",
		"19980405T013000 HOURLY;COUNT=3":                                "05.0130 05.0330 05.0430",
		"19980404T023000 DAILY;COUNT=3":                                 "04.0230 05.0330 06.0230",
		"19971025T090000 DAILY;UNTIL=19971027T135959Z":                  "25.0900 26.0900",
	} {
		if got := startsOf(t, strings.Replace(event, " ", " RRULE:FREQ=", 1), "02.1504", 100); got != want {
			t.Errorf("%s: got %s, want %s", event, got, want)
		}
	}
}

func TestPeriodsAndRanges(t *testing.T) {
	const daily = "UID:a DTSTART;TZID=Europe/Berlin:20261023T100000 DURATION:PT1H RRULE:FREQ=DAILY;COUNT=3"
	for name, c := range map[string]struct{ events, want []string }{
		"periods": {
			[]string{"DTSTART:20261001T100000 RDATE;VALUE=PERIOD:20261020T100000Z/20261023T100000Z,20261024T120000Z/PT2H30M"},
			[]string{"10-20 12:00-12:00", "10-24 14:00-16:30"},
		},
		"a period lengthens an occurrence": {
			[]string{daily + " RDATE;TZID=Europe/Berlin;VALUE=PERIOD:20261023T100000/20261023T150000"},
			[]string{"10-23 10:00-15:00", "10-24 10:00-11:00", "10-25 10:00-11:00"},
		},
		"a later change in UTC keeps its time of day": {
			[]string{daily, "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20261024T080000Z DTSTART:20261024T100000Z DURATION:PT2H"},
			[]string{"10-23 10:00-11:00", "10-24 12:00-14:00", "10-25 12:00-14:00"},
		},
		"this and prior": {
			[]string{daily, "UID:a RECURRENCE-ID;RANGE=THISANDPRIOR:20261024T080000Z DTSTART:20261024T100000Z DURATION:PT2H"},
			[]string{"10-23 12:00-14:00", "10-24 12:00-14:00", "10-25 10:00-11:00"},
		},
		"the rest is cancelled": {
			[]string{daily, "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20261024T080000Z STATUS:CANCELLED"}, []string{"10-23 10:00-11:00"},
		},
		"an all-day rule has no hours": {
			[]string{"DTSTART:20261023 RRULE:FREQ=DAILY;BYHOUR=9,17;COUNT=2"}, []string{"10-23..10-24 (free)", "10-24..10-25 (free)"},
		},
	} {
		t.Run(name, func(t *testing.T) { expect(t, wrap(c.events...), "2026-10-23", "2026-10-26", c.want...) })
	}
	c, err := Parse(wrap(daily, "UID:a RECURRENCE-ID;RANGE=THISANDFUTURE:20261024T080000Z RRULE:FREQ=WEEKLY"))
	if err != nil || len(c.Faults) != 1 || !strings.Contains(c.Faults[0].Error(), "FREQ=WEEKLY") {
		t.Errorf("a rule that is not followed is not named: %v, %v", c, err)
	}
}

func TestOneOccurrenceOfAnIntricateSeriesCanChangeButNotAll(t *testing.T) {
	for _, more := range []string{"RRULE:FREQ=WEEKLY;BYDAY=TH", "EXRULE:FREQ=MONTHLY;BYDAY=1MO", "RDATE;VALUE=PERIOD:20260319T090000/PT3H"} {
		data := wrap("UID:a DTSTART:20260316T090000 RRULE:FREQ=WEEKLY " + more)
		if _, err := open(t, data, "20260316T090000").MoveSeries(at("2026-03-16 12:00"), at("2026-03-16 13:00")); err == nil {
			t.Errorf("the series with %s was moved", more)
		}
		moved := open(t, data, "20260316T090000").Move(at("2026-03-17 12:00"), at("2026-03-17 13:00"))
		expect(t, moved, "2026-03-16", "2026-03-18", "03-17 12:00-13:00")
	}
}
