package calendar

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"bridge/agent/action"
	"bridge/e2e/fake/cloud"
	"bridge/e2e/fake/mail"
	"bridge/features/calendar/ics"
	"bridge/internal/mailio"
)

// oneMail is a mailbox with one invitation, from which nothing may be sent.
type oneMail struct {
	Mailbox
	t        *testing.T
	calendar string
}

const answerMail = `{"mail":"0123456789ab-1","answer":"accept"}`

func (oneMail) Sender(action.Env) string { return mail.Bot }

func (m oneMail) SendInvitation(_ context.Context, _ action.Env, i mailio.Invitation) error {
	m.t.Errorf("a mail went to %s as well", i.To)
	return nil
}

func (m oneMail) Invitations(context.Context, action.Env, string) ([]mailio.Invitation, error) {
	return []mailio.Invitation{{From: "cat@example.com", Calendar: strings.Replace(m.calendar, "PRODID", "METHOD:REQUEST\r\nPRODID", 1)}}, nil
}

// newGoogle has one event with the UID "a", and returns a way to read it.
func newGoogle(t *testing.T, events ...string) (*fixture, func() string) {
	g := cloud.NewGoogle(t)
	f := signedInFixture(t, "gmail", g.Issuer, g.CalendarURL, cloud.GoogleMail, cloud.GoogleCalendar)
	f.mailbox = oneMail{t: t}
	address, err := url.Parse(strings.TrimSuffix(g.CalendarURL, "user") + "events/a.ics")
	must(t, err)
	_, err = f.signedIn.write(t.Context(), address, "", file(events...))
	must(t, err)
	return f, func() string {
		got, err := f.signedIn.remote.get(t.Context(), address)
		must(t, err)
		return strings.ReplaceAll(got.body, "\r\n ", "")
	}
}

func TestGoogleTellsEveryGuestWhateverTheirMark(t *testing.T) {
	const people = " DURATION:PT1H ORGANIZER:mailto:" + mail.Bot + " ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:bob@example.com " +
		"ATTENDEE;SCHEDULE-AGENT=NONE:mailto:cat@example.com"
	f, stored := newGoogle(t, "UID:a SUMMARY:Weekly DTSTART:20270301T080000Z RRULE:FREQ=WEEKLY;COUNT=2"+people,
		"UID:a SUMMARY:Weekly RECURRENCE-ID:20270308T080000Z DTSTART:20270308T080000Z"+people+" ATTENDEE:mailto:dan@example.com")
	events := f.wantMarch("1 09:00", "8 09:00")
	first, second := `{"id":"`+events[0].ID+`"`, `{"id":"`+events[1].ID+`"`

	f.refuses("edit", first+`,"invite":["Bob@example.com"]}`, "changes nothing")
	undo := f.do("edit", first+`,"title":"Weekly","invite":["bob@example.com"],"alert":"5 min"}`, "The whole series")
	if strings.Count(stored(), "RECURRENCE-ID") != 1 {
		t.Errorf("an alert made an exception, which the guests get: %s", stored())
	}
	must(t, undo())

	f.do("move", first+`,"start":"2027-03-01T11:00"}`,
		"Update to: bob@example.com, cat@example.com\nThe calendar's server sends this.", "may tell: dan@example.com")
	f.do("edit", second+`,"invite":["dan@example.com"],"series":true}`, "Told ")
	f.do("cancel", first+`,"series":true}`, "Cancellation to: bob@example.com, cat@example.com, dan@example.com")
	f.do("create", `{"title":"Lunch","start":"2027-03-19T13:00","guests":["bob@example.com"]}`,
		"Invitation to: bob@example.com\nThe calendar's server sends this.")
}

func TestGoogleAndOutlookAnswerOnlyTheirOwnCopyOfAnInvitation(t *testing.T) {
	const people = " DURATION:PT1H ORGANIZER;SCHEDULE-AGENT=CLIENT:mailto:cat@example.com ATTENDEE:mailto:" + mail.Bot
	year := fmt.Sprint(time.Now().Year() + 1)
	google, stored := newGoogle(t, "UID:a SUMMARY:Party DTSTART:"+year+"0320T080000Z"+people)
	microsoft, g := newOutlook(t)
	g.Put(t, "p", strings.ReplaceAll(outlookEvent(20, `"subject":"Party","isOrganizer":false,"iCalUId":"a",`+
		`"organizer":{"emailAddress":{"address":"cat@example.com"}}`), "2027", year))
	for _, f := range []*fixture{google, microsoft} {
		mailed := func(uid string) Mailbox {
			return oneMail{t: t, calendar: file("UID:" + uid + " SEQUENCE:99999999 SUMMARY:Other DTSTART:" + year + "0320T150000Z" + people)}
		}
		f.mailbox = mailed("unknown")
		f.refuses("answer", answerMail, "has not put this invitation on the calendar")
		f.mailbox = mailed("a")
		f.do("answer", answerMail, "Reply to: cat@example.com\nThe calendar's server sends this.", "Party", "09:00")
		f.refuses("answer", answerMail, "that answer already")
	}
	contains(t, stored(), "SUMMARY:Party", "PARTSTAT=ACCEPTED")
	wantWrites(t, g, `POST p accept {"sendResponse":true}`)
}

func TestTheOwnerOrganisesWhatAFurtherGoogleCalendarDoes(t *testing.T) {
	const club = "club@group.calendar.google.com"
	f, _ := newGoogle(t, "UID:a DTSTART:20270301T080000Z")
	made, err := ics.Parse(file("UID:b DTSTART:20270301T080000Z ORGANIZER:mailto:" + club + " ATTENDEE:mailto:" + mail.Bot))
	must(t, err)
	calendars, _, err := f.read(t.Context())
	must(t, err)
	// Seen from the main calendar, which comes first, it is an invitation.
	for i, want := range []bool{true, false} {
		id, err := f.identityIn(t.Context(), f.env, calendars[i])
		must(t, err)
		if _, invited := guestIn(made.Series[0], id.own); invited != want {
			t.Errorf("in %s, invited is %v", calendars[i].name, invited)
		}
	}
}
