package calendar

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"bridge/e2e/fake/radicale"
)

func TestAlertsAreReadAsPeopleSayThem(t *testing.T) {
	for words, want := range map[string][]time.Duration{
		"10": {10 * time.Minute}, "0": {0}, "none": nil, "15 min, 1 day": {15 * time.Minute, 24 * time.Hour},
		"an hour before": {time.Hour}, "a week and 2 hours before": {2 * time.Hour, 7 * 24 * time.Hour},
		"за полчаса": {30 * time.Minute}, "за 2 дня до начала": {48 * time.Hour}, "提前15分钟": {15 * time.Minute},
	} {
		if got, err := parseAlerts(words); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v", words, got, err)
		}
	}
	for _, words := range []string{"banana", "2 months", "1,2,3,4,5,6", "-5"} {
		if got, err := parseAlerts(words); err == nil {
			t.Errorf("%q gives %v", words, got)
		}
	}
}

func TestWithNoWayToSendNobodyIsInvitedAndTheCardSaysWhoIsNotTold(t *testing.T) {
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	server.Do(t, "PUT", "/ann/work/a.ics", file("UID:a SUMMARY:Lunch LOCATION:Canteen DTSTART:20270310T110000Z DURATION:PT1H "+
		"ORGANIZER:mailto:ann@example.com ATTENDEE:mailto:bob@example.com"))
	f := newFixture(t, login(server.WithAddress(t, "ann@example.com")))
	f.refuses("create", `{"title":"Tea","start":"2027-03-11T10:00","guests":["bob@example.com"]}`, "nobody can be invited")
	f.refuses("create", `{"title":"Tea","start":"2027-03-11T10:00","guests":["Bob"]}`, "no usable address")
	id := f.wantMarch("10 12:00")[0].ID
	f.refuses("edit", `{"id":"`+id+`","title":"Lunch"}`, "changes nothing")
	undo := f.do("edit", `{"id":"`+id+`","place":"-","notes":"Bring\nEND:VEVENT"}`, "Nothing can be sent to bob@example.com")
	if e := f.wantMarch("10 12:00")[0]; e.Title != "Lunch" || e.Place != "" || e.Notes != "Bring\nEND:VEVENT" {
		t.Errorf("got %+v", e)
	}
	must(t, undo())
	contains(t, f.wantMarch("10 12:00")[0].Place, "Canteen")
}

// BenchmarkInvite previews and makes an event with guests, with its check for clashes.
func BenchmarkInvite(b *testing.B) {
	for _, size := range []struct{ events, guests int }{{10, 1}, {2000, 50}} {
		b.Run(fmt.Sprint(size.events, " events ", size.guests, " guests"), func(b *testing.B) {
			server := radicale.Start(b)
			server.Do(b, "MKCALENDAR", "/ann/work/", "")
			for i := range size.events {
				start := march(1, 9, 0).Add(time.Duration(i) * time.Hour).Format("20060102T150405")
				server.Seed(b, fmt.Sprintf("/ann/work/%d.ics", i), file(fmt.Sprintf("UID:%d SUMMARY:Busy DTSTART:%s DURATION:PT1H", i, start)))
			}
			f := newFixture(b, login(server.Scheduling(b, "ann@example.com").URL))
			guests := `"guest0@example.com"`
			for i := 1; i < size.guests; i++ {
				guests += fmt.Sprintf(`,"guest%d@example.com"`, i)
			}
			f.do("sources", "{}")
			for b.Loop() {
				f.do("create", `{"title":"Lunch","start":"2027-03-01T13:00","guests":[`+guests+`]}`, "Invited guest0@", "Clashes with: Busy")
			}
		})
	}
}
