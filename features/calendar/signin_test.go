package calendar

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"bridge/config"
	"bridge/e2e/fake/cloud"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

func signedInFixture(t testing.TB, preset string, issuer *cloud.Issuer, address string, scopes ...string) *fixture {
	login, err := mailio.NewCalendarLogin("modules.mail", mailio.Settings{
		Address: mail.Bot, Preset: preset, OAuthClientID: cloud.ClientID, OAuthTokenURL: issuer.URL, OAuthRefreshToken: issuer.Grant(scopes...),
	}, address, nil)
	must(t, err)
	f := newFixture(t, config.Calendar{})
	f.With(login)
	return f
}

func newOutlook(t testing.TB) (*fixture, *cloud.Graph) {
	g := cloud.NewGraph(t)
	return signedInFixture(t, "outlook", g.Issuer, g.CalendarURL, cloud.OutlookMail, cloud.GraphCalendar), g
}

// outlookEvent is on a day of March, from nine to ten in Berlin.
func outlookEvent(day int, more string) string {
	const at = `{"dateTime":"2027-03-%02dT%s:00:00","timeZone":"W. Europe Standard Time"}`
	return fmt.Sprintf(`{"start":`+at+`,"end":`+at+`,%s}`, day, "09", day, "10", more)
}

// wantWrites checks that there has been one write for each text, and that it has that text.
func wantWrites(t *testing.T, g *cloud.Graph, texts ...string) string {
	t.Helper()
	got := slices.DeleteFunc(g.Requests(), func(r string) bool { return strings.HasPrefix(r, "GET") })
	if !slices.EqualFunc(got, texts, strings.Contains) {
		t.Fatalf("got %s, want %s", got, texts)
	}
	return strings.Join(got, "\n")
}

func TestGoogleAndOutlookEventsAreMadeMovedCancelledAndUndone(t *testing.T) {
	google := cloud.NewGoogle(t)
	microsoft, _ := newOutlook(t)
	for title, f := range map[string]*fixture{
		mail.Bot + "/" + mail.Bot: signedInFixture(t, "gmail", google.Issuer, google.CalendarURL, cloud.GoogleMail, cloud.GoogleCalendar),
		mail.Bot + "/Calendar":    microsoft,
	} {
		must(t, f.do("create", `{"title":"Holiday","start":"2027-03-02"}`, "Calendar: "+title)())
		f.do("create", `{"title":"Зубной; 牙医","start":"2027-03-15T09:30","place":"Room 1, left","notes":"One\nTwo"}`)
		e := f.wantMarch("15 09:30")[0]
		contains(t, e.Title+e.Place+e.Notes, "Зубной; 牙医Room 1, leftOne\nTwo")
		undo := f.do("move", `{"id":"`+e.ID+`","start":"2027-03-29T11:00"}`)
		f.wantMarch("29 11:00")
		must(t, undo())
		undo = f.do("cancel", `{"id":"`+e.ID+`"}`)
		f.wantMarch()
		must(t, undo())
		f.do("create", `{"title":"Holiday","start":"2027-03-02"}`)
		f.wantMarch("2 00:00", "15 09:30")
	}
}

func TestOutlookGetsOnlyWhatChangedAndUndoBringsBackTheRest(t *testing.T) {
	f, g := newOutlook(t)
	g.Put(t, "a", outlookEvent(15, `"subject":"Review","categories":["Red"],"sensitivity":"private","showAs":"oof",`+
		`"body":{"contentType":"html","content":"<b>Bring</b> it"}`))
	id := `{"id":"` + f.wantMarch("15 09:00")[0].ID + `"`
	must(t, f.do("edit", id+`,"notes":"Leave it"}`)())
	wantWrites(t, g, `PATCH a {"body":{"contentType":"text","content":"Leave it"}}`, `PATCH a {"body":{"contentType":"html"`)
	undo := f.do("move", id+`,"start":"2027-03-16T11:00"}`)
	wantWrites(t, g, `PATCH a {"start":{"dateTime":"2027-03-16T11:00:00","timeZone":"W. Europe Standard Time"},`+
		`"end":{"dateTime":"2027-03-16T12:00:00","timeZone":"W. Europe Standard Time"}}`)
	g.Put(t, "a", `{"importance":"high"}`)
	contains(t, fmt.Sprint(undo()), "edited since")

	must(t, f.do("cancel", id+"}")())
	contains(t, wantWrites(t, g, "DELETE a", "POST"), `["Red"]`, `"private"`, `"oof"`, `"high"`, `"html"`, `"reminderMinutesBeforeStart":15`)
	f.wantMarch("16 11:00")

	g.Put(t, "b", outlookEvent(1, `"subject":"Papers","isOnlineMeeting":true`))
	id = `{"id":"` + f.wantMarch("1 09:00", "16 11:00")[0].ID + `"`
	f.refuses("edit", id+`,"notes":"New"}`, "holds its link")
	contains(t, fmt.Sprint(f.do("cancel", id+"}")()), "Deleted Items")
}

func TestAnOutlookSeriesKeepsItsZoneAndItsOccurrences(t *testing.T) {
	f, g := newOutlook(t)
	f.do("create", `{"title":"Yoga","start":"2027-03-15T09:00","repeat":"FREQ=WEEKLY;UNTIL=20270330"}`)
	id := func(e Event) string { return `{"id":"` + e.ID + `"` }
	f.do("move", id(f.wantMarch("15 09:00", "22 09:00", "29 09:00")[0])+`,"start":"2027-03-16T10:00","series":true}`)
	events := f.wantMarch("16 10:00", "23 10:00", "30 10:00")
	g.Requests()

	undo := f.do("move", id(events[2])+`,"start":"2027-03-31T08:00"}`)
	f.wantMarch("16 10:00", "23 10:00", "31 08:00")
	must(t, undo())
	wantWrites(t, g, `.2027-03-30 {"start":{"dateTime":"2027-03-31T08`, `.2027-03-30 {"start":{"dateTime":"2027-03-30T10`)
	f.do("move", id(events[2])+`,"start":"2027-03-30T12:00"}`)
	contains(t, fmt.Sprint(f.do("cancel", id(events[1])+"}")()), "cannot bring back a cancelled occurrence")
	f.refuses("move", id(events[0])+`,"start":"2027-03-16T11:00","series":true}`, "would forget")
	f.wantMarch("16 10:00", "30 12:00")

	undo = f.do("cancel", id(events[0])+`,"series":true}`)
	f.wantMarch()
	must(t, undo())
	f.wantMarch("16 10:00", "30 12:00")
}

func TestOutlookIsReadInPagesThroughThrottlingAndOnlyWhereItChanged(t *testing.T) {
	f, g := newOutlook(t)
	for day := 1; day <= 3; day++ {
		g.Put(t, fmt.Sprint("e", day), outlookEvent(day, `"subject":"A"`))
	}
	g.Put(t, "off", outlookEvent(4, `"isCancelled":true`))
	g.Throttle(throttledTries - 1)
	f.wantMarch("1 09:00", "2 09:00", "3 09:00")
	g.Requests()
	g.Revoke()
	g.Put(t, "e2", outlookEvent(9, `"subject":"B"`))
	f.wantMarch("1 09:00", "3 09:00", "9 09:00")
	if got := g.Requests(); !slices.Equal(got, []string{"GET ", "GET ", "GET /e2"}) {
		t.Errorf("the second reading took %q", got)
	}
	g.Throttle(throttledTries)
	f.do("agenda", `{"from":"2027-03-09"}`, `429 Too Many Requests ("ApplicationThrottled")`, "09:00")

	g.Put(t, "odd", outlookEvent(9, `"subject":"Odd","originalStartTimeZone":"tzone://Microsoft/Custom",`+
		`"recurrence":{"pattern":{"type":"daily","interval":1},"range":{"type":"noEnd","startDate":"2027-03-09"}}`))
	f.do("agenda", `{"from":"2027-03-09"}`, `"Odd" cannot be read`, "09:00")
}

func TestASignInGoesOnlyToItsOwnHostAndSaysWhatItLacks(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer other.Close()
	f, g := newOutlook(t)
	g.NextHost, g.PageSize = other.URL, 1
	g.Put(t, "a", outlookEvent(1, `"subject":"A"`))
	g.Put(t, "b", outlookEvent(2, `"subject":"B"`))
	f.do("agenda", `{"from":"2027-03-01"}`, "another host")

	google := cloud.NewGoogle(t)
	for reason, f := range map[string]*fixture{
		"invalid_grant":         signedInFixture(t, "outlook", g.Issuer, g.CalendarURL, cloud.OutlookMail),
		"enable the CalDAV API": signedInFixture(t, "gmail", google.Issuer, google.CalendarURL, cloud.GoogleMail),
	} {
		said, _, err := f.try("agenda", `{"from":"2027-03-01"}`)
		must(t, err)
		contains(t, said, reason, "bridge setup")
		if strings.Contains(said, "refresh-") {
			t.Errorf("a token is in %s", said)
		}
	}
}

func TestOutlookInvitesAndAnswersByItself(t *testing.T) {
	f, g := newOutlook(t)
	f.do("create", `{"title":"Lunch","start":"2027-03-19T13:00","guests":["bob@example.com"],"alert":"30 min"}`, "bob@example.com")
	contains(t, wantWrites(t, g, "POST"), `"attendees":[{"emailAddress":{"address":"bob@example.com"},"type":"required"}]`, `BeforeStart":30`)
	id := `{"id":"` + f.wantMarch("19 13:00")[0].ID + `"`
	f.do("edit", id+`,"title":"Brunch"}`)
	wantWrites(t, g, `= {"subject":"Brunch"}`)
	f.refuses("edit", id+`,"alert":"1 hour, 1 day"}`, "only one alert")
	f.do("edit", id+`,"uninvite":["bob@example.com"],"alert":"none"}`)
	wantWrites(t, g, `= {"attendees":[],"isReminderOn":false}`)

	uid := hex.EncodeToString([]byte("\x04\x00vCal-Uid\x01\x00\x00\x00party@example.com\x00"))
	g.Put(t, "p", outlookEvent(20, `"subject":"Party","isOrganizer":false,"iCalUId":"`+uid+`",`+
		`"organizer":{"emailAddress":{"address":"cat@example.com"}},"attendees":[{"emailAddress":{"address":"all@example.com"}}]`))
	id = `{"id":"` + f.wantMarch("19 13:00", "20 09:00")[1].ID + `"`
	if got := f.signedIn.snapshot().collections[0].objects["p"].Series[0].UID; got != "party@example.com" {
		t.Errorf("the invitation's UID is %s", got)
	}
	f.do("answer", id+`,"answer":"accept"}`, "cat@example.com")
	f.do("answer", id+`,"answer":"decline"}`)
	wantWrites(t, g, `POST p accept {"sendResponse":true}`, `POST p decline {"sendResponse":true}`)
	f.wantMarch("19 13:00")
}

func BenchmarkOutlookAgenda(b *testing.B) {
	for _, events := range []int{10, 5000} {
		f, g := newOutlook(b)
		g.PageSize = 1000
		for i := range events {
			g.Put(b, fmt.Sprint("e", i), outlookEvent(1+i%28, `"subject":"A meeting"`))
		}
		for _, reading := range []string{"first", "again"} {
			b.Run(fmt.Sprint(events, "/", reading), func(b *testing.B) {
				for b.Loop() {
					if f.forget(); reading == "first" {
						f.With(f.signedIn.remote.signIn)
					}
					if agenda, err := f.Agenda(b.Context(), march(1, 0, 0), march(2, 0, 0)); err != nil || len(agenda.Events) == 0 {
						b.Fatal(agenda.Problems, err)
					}
				}
			})
		}
	}
}
