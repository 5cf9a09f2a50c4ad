package calendar

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"bridge/config"
	"bridge/e2e/fake/radicale"
)

// invitations has Ann decline the first two. The others concern her still.
var invitations = []string{
	"UID:1 DTSTART:20270315T090000 DURATION:PT1H ATTENDEE;PARTSTAT=DECLINED:MAILTO:Ann@example.com ATTENDEE:mailto:bob@example.com",
	`UID:2 DTSTART:20270315T100000 DURATION:PT1H ATTENDEE;EMAIL=ann@example.com;PARTSTAT=DECLINED:urn:uuid:7`,
	"UID:3 DTSTART:20270315T110000 DURATION:PT1H ATTENDEE;PARTSTAT=DECLINED:mailto:bob@example.com ATTENDEE:mailto:ann@example.com",
	"UID:4 DTSTART:20270315T120000 DURATION:PT1H ATTENDEE;PARTSTAT=DECLINED:mailto:bob@example.com ORGANIZER:mailto:ann@example.com",
}

func TestAnInvitationThatTheOwnerHasDeclinedIsLeftOut(t *testing.T) {
	data := file(invitations...)
	feed := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, data) })
	named := func(name string) string {
		return saved(t, strings.Replace(data, "PRODID", "X-WR-CALNAME:"+name+"\r\nPRODID", 1))
	}
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	for i, event := range invitations {
		server.Do(t, "PUT", fmt.Sprintf("/ann/work/%d.ics", i), file(event))
	}
	account := server.WithAddress(t, "ann@example.com")
	f := newFixture(t, config.Calendar{})
	for name, s := range map[string]*Service{
		"the login":           NewService(f.services, config.Calendar{URL: saved(t, data), Username: "ann@example.com"}),
		"the calendar's name": NewService(f.services, config.Calendar{URL: named("ann@example.com")}),
		"Google's address":    NewService(f.services, config.Calendar{URL: feed + "/calendar/ical/ann%40example.com/private-1/basic.ics"}),
		"the mailbox":         NewService(f.services, config.Calendar{URL: named("Work")}, "ann@example.com"),
		"the principal":       NewService(f.services, login(account)),
		"a calendar's user":   NewService(f.services, login(account+"/ann/work/")),
	} {
		t.Run(name, func(t *testing.T) {
			f := &fixture{s, t, f.env}
			f.wantMarch("15 11:00", "15 12:00")
			f.do("free", `{"from":"2027-03-15"}`, "09:00–11:00", "13:00–18:00")
		})
	}
	// In Bob's calendar, his refusals do not hide what Ann takes part in.
	f.Service = NewService(f.services, config.Calendar{URL: named("bob@example.com")}, "ann@example.com")
	f.wantMarch("15 09:00", "15 11:00", "15 12:00")
}

func TestOneDeclinedOccurrenceLeavesTheRestOfItsSeries(t *testing.T) {
	data := file(standUp+" ATTENDEE;PARTSTAT=ACCEPTED:mailto:ann@example.com",
		"UID:s RECURRENCE-ID:20270322T080000Z ATTENDEE;PARTSTAT=DECLINED:mailto:ann@example.com")
	newFixture(t, config.Calendar{URL: saved(t, data), Username: "ann@example.com"}).wantMarch("15 09:00", "29 09:00")
}

func TestAFileInAnotherEncodingIsReadAndAGuessIsNamed(t *testing.T) {
	f := newFixture(t, config.Calendar{})
	for _, c := range []struct {
		title   string
		as      encoding.Encoding
		guessed bool
	}{
		{"Müllabfuhr", charmap.Windows1252, true},
		{"Réunion à l'école", charmap.Windows1252, true},
		{"Родительское собрание", charmap.Windows1251, true},
		{"下午的部门会议和项目讨论", simplifiedchinese.GBK, true},
		{"Müll 不上班", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), false},
		{"Müll 不上班", unicode.UTF16(unicode.BigEndian, unicode.UseBOM), false},
		{"Müllabfuhr", unicode.UTF8BOM, false},
	} {
		data, err := c.as.NewEncoder().String(strings.Replace(file("SUMMARY:? DTSTART:20270315T070000Z"), "?", c.title, 1))
		must(t, err)
		f.settings.URL = saved(t, data)
		said, _, err := f.try("agenda", `{"from":"2027-03-15"}`)
		if err != nil || !strings.Contains(said, c.title) || strings.Contains(said, "is a guess") != c.guessed {
			t.Errorf("%s as %s: %s, %v", c.title, c.as, said, err)
		}
	}
	f.settings.URL = saved(t, strings.Replace(file("SUMMARY:Müll DTSTART:20270315T070000Z"), "ü", "\xc3\r\n \xbc", 1))
	f.do("agenda", `{"from":"2027-03-15"}`, "Berlin.\nMon 2027-03-15 08:00 Müll")
}

func TestEachUnreadableRuleIsNamed(t *testing.T) {
	var events []string
	for i := range 7 {
		events = append(events, fmt.Sprintf("SUMMARY:Feast%d DTSTART:20270315 RRULE:RSCALE=HEBREW;FREQ=YEARLY", i))
	}
	newFixture(t, config.Calendar{URL: saved(t, file(events...))}).do("agenda", `{"from":"2027-03-15"}`,
		`"Feast0": the repeat rule "RSCALE=HEBREW`, "Feast3", `3 left out as unreadable, such as "Feast4"`)
}

func TestOutlooksPublishedCalendarIsAskedForAsABrowserWould(t *testing.T) {
	outlook := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if agent := r.UserAgent(); !strings.HasPrefix(agent, "Mozilla/5.0 (") || !strings.Contains(agent, "Chrome/") {
			http.Error(w, "Outlook is not supported on this browser.", http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, file(standUp))
	})
	newFixture(t, config.Calendar{URL: outlook + "/owa/calendar/1@example.com/2/calendar.ics"}).wantMarch("15 09:00", "22 09:00", "29 09:00")
}
