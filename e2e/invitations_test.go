package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gomail "github.com/emersion/go-message/mail"

	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/radicale"
	"bridge/e2e/fake/telegram"
)

// diary is an owner with a mailbox and a calendar, whose server may schedule.
type diary struct {
	*user
	t         *testing.T
	bridge    *bridge
	box       *mail.Server
	server    *radicale.Server
	scheduler *radicale.Scheduler
}

func newDiary(t *testing.T, schedules bool) *diary {
	t.Helper()
	b, tg := newBridge(t), telegram.New(t)
	d := &diary{t: t, bridge: b, box: mail.New(t), server: radicale.Start(t)}
	d.server.Do(t, "MKCALENDAR", "/ann/work/", "")
	d.box.Create(t, "Sent")
	s, address := d.box.Settings(), d.server.URL
	if schedules {
		d.scheduler = d.server.Scheduling(t, mail.Bot)
		address = d.scheduler.URL
	}
	b.connect(tg, 1, 2)
	b.set("BRIDGE_MODULES_MAIL_ADDRESS="+s.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+s.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+s.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+s.SMTPURL, "BRIDGE_TIMEZONE=UTC",
		"BRIDGE_MODULES_CALENDAR_URL="+address, "BRIDGE_MODULES_CALENDAR_USERNAME=ann", "BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password)
	b.start()
	d.user = newUser(t, tg, 1)
	return d
}

// inFiveDays returns a day to come, as the actions take it and as iCalendar writes it.
func inFiveDays() (date, compact string) {
	day := time.Now().UTC().AddDate(0, 0, 5)
	return day.Format(time.DateOnly), day.Format("20060102")
}

func icalendar(method string, lines ...string) string {
	if method != "" {
		method = "METHOD:" + method + "\r\n"
	}
	return "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\n" + method + "BEGIN:VEVENT\r\nDTSTAMP:20260101T000000Z\r\n" +
		strings.Join(lines, "\r\n") + "\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
}

func unfolded(data string) string { return strings.ReplaceAll(data, "\r\n ", "") }

func (d *diary) stored() string { return unfolded(d.server.Do(d.t, "GET", "/ann/work/", "")) }

func (d *diary) wroteTo(name string, user int) {
	raw := fmt.Sprintf("From: %s\r\nTo: %s <%s>\r\nSubject: Hello\r\nMessage-ID: <to-%d@example.com>\r\n\r\nHello.\r\n",
		mail.Bot, name, d.box.Address(user), user)
	d.box.Put(d.t, "Sent", []byte(raw), time.Now())
}

// receives delivers an invitation as Outlook writes one: in an alternative that has no file name.
func (d *diary) receives(user int, subject, data string) {
	d.box.Deliver(d.t, fmt.Appendf(nil, "From: %s\r\nTo: %s\r\nSubject: %s\r\nMessage-ID: <%d@people.example>\r\nMIME-Version: 1.0\r\n"+
		"Content-Type: multipart/alternative; boundary=b\r\n\r\n--b\r\nContent-Type: text/plain\r\n\r\nPlease come.\r\n--b\r\n"+
		"Content-Type: text/calendar; charset=utf-8; method=REQUEST\r\n\r\n%s--b--\r\n",
		d.box.Address(user), mail.Bot, subject, time.Now().UnixNano(), data))
}

// mailed returns the calendar data of a user's nth and last mail, which must be a message that RFC 6047 allows.
func (d *diary) mailed(user, n int, method string) string {
	d.t.Helper()
	all := d.box.Raw(user)
	if len(all) != n {
		d.t.Fatalf("user %d has %d mails, want %d", user, len(all), n)
	}
	reader, err := gomail.CreateReader(bytes.NewReader(all[n-1]))
	for err == nil {
		var part *gomail.Part
		if part, err = reader.NextPart(); err == nil && strings.HasPrefix(part.Header.Get("Content-Type"), "text/calendar") {
			raw, _ := io.ReadAll(part.Body)
			data := unfolded(string(raw))
			want(d.t, "the part's type", part.Header.Get("Content-Type"), "method="+method, "charset=utf-8")
			want(d.t, "the mail", string(all[n-1]), "multipart/alternative", "-Version: 1.0", "From: <"+mail.Bot+">")
			want(d.t, "the message", data, "\r\nMETHOD:"+method+"\r\n", "\nUID:", "\nDTSTAMP:", "\nORGANIZER", "\nATTENDEE", "\nSEQUENCE:")
			wantNot(d.t, "the message", data, "VALARM", "SCHEDULE-")
			return data
		}
	}
	d.t.Fatal(errors.Join(errors.New("the mail has no calendar part"), err))
	return ""
}

func (d *diary) serverSent(messages ...string) {
	d.t.Helper()
	if sent := d.scheduler.Sent(); !slices.Equal(sent, messages) {
		d.t.Fatalf("the server sent %q, want %q", sent, messages)
	}
}

// agrees confirms a card, and waits for a receipt that has no Undo.
func (d *diary) agrees(call string, card []string, receipt ...string) {
	d.t.Helper()
	d.press(d.propose("call "+call, append(card, "It cannot be undone.")...), "Confirm")
	if got := d.sees(append(receipt, "✅")...); slices.Contains(labels(got), "Undo") {
		d.t.Errorf("%q offers Undo", got.Text)
	}
	d.sync()
}

func TestInvitationsGoByMailWhereTheServerSendsNone(t *testing.T) {
	d := newDiary(t, false)
	date, compact := inFiveDays()
	d.wroteTo("Nina Holm", 7)
	d.wroteTo("Omar Said", 8)
	d.wroteTo("Omar Khan", 9)
	lunch := `calendar_create {"title":"Обед","start":"` + date + `T13:00","notes":"Bring cake","alert":"15 minutes before","guests":["%s"]}`
	d.ask("call "+fmt.Sprintf(lunch, "Omar"), "user8@people.example", "user9@people.example", "ask the user which")
	d.ask("call "+fmt.Sprintf(lunch, "Zoe"), "has not written to")

	d.box.FailSends(1)
	d.press(d.propose("call "+fmt.Sprintf(lunch, "Nina"), "Invitation to: user7@people.example"), "Confirm")
	d.sees("nothing was sent, and the calendar is as it was")
	d.sync()
	wantNot(t, "the calendar", d.stored(), "Обед")

	d.agrees(fmt.Sprintf(lunch, "Nina"), []string{"Invitation to: user7@people.example", "by mail from " + mail.Bot}, "Invited user7@")
	first := d.mailed(7, 1, "REQUEST")
	want(t, "the invitation", first, "SUMMARY:Обед", "DTSTART:"+compact+"T130000Z", "ORGANIZER:mailto:"+mail.Bot, "RSVP=TRUE:mailto:user7@")
	want(t, "the calendar", d.stored(), "TRIGGER:-PT15M", "SCHEDULE-AGENT=CLIENT")
	uid := regexp.MustCompile(`UID:\w+`).FindString(first)

	d.agrees(`calendar_edit {"event":"Обед","title":"Lunch","place":"Café, 2nd floor","invite":["Omar Said"]}`,
		[]string{"Update to: user7@", "Invitation to: user8@", "Обед → Lunch", "Notes: Bring cake"}, "Invited user8@", "Told user7@")
	want(t, "the update", d.mailed(7, 2, "REQUEST"), uid, "SUMMARY:Lunch", `LOCATION:Café\, 2nd floor`, "SEQUENCE:3")
	d.mailed(8, 1, "REQUEST")

	d.press(d.propose(`call calendar_edit {"event":"Lunch","alert":"1 day"}`, "It can be undone."), "Confirm")
	d.press(d.seesButton("Undo", "Alert: 1 d before."), "Undo")
	d.sees("Undone")

	d.agrees(`calendar_edit {"event":"Lunch","uninvite":["user8"]}`, []string{"Cancellation to: user8@"}, "No longer invited: user8@")
	wantNot(t, "the withdrawal", d.mailed(8, 2, "CANCEL"), "user7@", "STATUS:")
	d.agrees(`calendar_move {"event":"Lunch","when":"at 14:00"}`, []string{"Update to: user7@"}, "Moved")
	want(t, "the move", d.mailed(7, 4, "REQUEST"), uid, "DTSTART:"+compact+"T140000Z", "SEQUENCE:5")
	d.agrees(`calendar_cancel {"event":"Lunch"}`, []string{"Cancellation to: user7@"}, "Cancelled", "Told user7@")
	want(t, "the cancellation", d.mailed(7, 5, "CANCEL"), uid, "STATUS:CANCELLED", "SEQUENCE:6")
	d.mailed(8, 2, "CANCEL")
	wantNot(t, "the calendar", d.stored(), "Lunch")
}

func TestInvitationsGoOnlyByTheServerWhereItSchedules(t *testing.T) {
	d := newDiary(t, true)
	date, compact := inFiveDays()
	d.wroteTo("Nina Holm", 7)
	d.agrees(`calendar_create {"title":"Lunch","start":"`+date+`T13:00","guests":["Nina"]}`,
		[]string{"Invitation to: user7@people.example", "server sends this"}, "Invited user7@")
	d.serverSent("REQUEST user7@people.example")
	d.agrees(`calendar_move {"event":"Lunch","when":"at 14:00"}`, []string{"Update to: user7@"}, "Moved")
	d.serverSent("REQUEST user7@people.example")
	d.agrees(`calendar_cancel {"event":"Lunch"}`, []string{"Cancellation to: user7@"}, "Cancelled")
	d.serverSent("CANCEL user7@people.example")

	// The server has put this one on the calendar, and its mail has come too.
	review := []string{
		"UID:review", "SEQUENCE:0", "SUMMARY:Review", "DTSTART:" + compact + "T090000Z", "DURATION:PT1H",
		"ORGANIZER:mailto:user7@people.example", "ATTENDEE;RSVP=TRUE:mailto:" + mail.Bot, "ATTENDEE:mailto:user8@people.example",
	}
	d.server.Do(t, "PUT", "/ann/work/review.ics", icalendar("", review...))
	d.ask(`call calendar_agenda {"from":"`+date+`"}`, "Review (invitation, not answered)")
	d.ask(`call calendar_move {"event":"Review","when":"at 11:00"}`, "only its organiser")
	d.agrees(`calendar_answer {"event":"Review","answer":"decline"}`, []string{"Reply to: user7@", "server sends this"}, "Declined")
	d.serverSent("REPLY user7@people.example DECLINED")
	d.receives(7, "Review", icalendar("REQUEST", review...))
	d.agrees(`calendar_answer {"event":"Review","answer":"accept"}`, []string{"Reply to: user7@", "server sends this"}, "Accepted")
	d.serverSent("REPLY user7@people.example ACCEPTED")
	if mails := d.box.Raw(7); len(mails) > 0 {
		t.Fatalf("mail has left too: %s", mails)
	}

	// The server knows nothing of this one.
	review[0], review[2] = "UID:party", "SUMMARY:Party"
	d.receives(7, "Party", icalendar("REQUEST", review...))
	d.agrees(`calendar_answer {"event":"Party","answer":"accept"}`, []string{"by mail from", "Clashes with: Review"}, "Accepted")
	d.mailed(7, 1, "REPLY")
	d.serverSent()
}

func TestInvitationInAMailIsAnsweredOnce(t *testing.T) {
	d := newDiary(t, false)
	_, compact := inFiveDays()
	review := []string{
		"UID:review", "SEQUENCE:4", "DTSTART:" + compact + "T090000Z", "ORGANIZER;CN=\"Holm: Nina\":mailto:user7@people.example",
		"DURATION:PT1H", "SUMMARY:Budget review", "ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:MAILTO:" + strings.ToUpper(mail.Bot),
		"ATTENDEE:mailto:user8@people.example", "BEGIN:VALARM", "ACTION:AUDIO", "TRIGGER:-PT9H", "END:VALARM",
	}
	const accept = `calendar_answer {"event":"the budget invitation","answer":"accept"}`
	d.receives(7, "Budget review", icalendar("REQUEST", review...))
	d.agrees(accept, []string{"Budget review", "Reply to: user7@people.example", "Your answer: Accepted"}, "Accepted", "Told user7@")
	reply := d.mailed(7, 1, "REPLY")
	want(t, "the reply", reply, "UID:review", "SEQUENCE:4", "ATTENDEE;PARTSTAT=ACCEPTED:MAILTO:")
	wantNot(t, "the reply", reply, "user8@")
	want(t, "the calendar", d.stored(), "Budget review", "PARTSTAT=ACCEPTED")
	wantNot(t, "the calendar", d.stored(), "VALARM")
	d.ask("call "+accept, "that answer already")

	review[1], review[2] = "SEQUENCE:5", "DTSTART:"+compact+"T150000Z"
	d.receives(7, "Budget review", icalendar("REQUEST", review...))
	d.agrees(accept, []string{"15:00–16:00"}, "Accepted", "15:00")
	want(t, "the reply", d.mailed(7, 2, "REPLY"), "SEQUENCE:5")
	wantNot(t, "the calendar", d.stored(), compact+"T090000Z")

	review[1], review[3] = "SEQUENCE:6", "ORGANIZER:mailto:user9@people.example"
	d.receives(9, "Budget review", icalendar("REQUEST", review...))
	d.ask("call "+accept, "another organiser")

	d.agrees(`calendar_cancel {"event":"Budget review"}`, []string{"Reply to: user7@", "Your answer: Declined"}, "Declined")
	want(t, "the reply", d.mailed(7, 3, "REPLY"), "PARTSTAT=DECLINED")
	if len(d.box.Raw(8))+len(d.box.Raw(9)) > 0 {
		t.Error("someone other than the organiser has mail")
	}
}

func TestEventWithoutGuestsAsksOnlyIfItClashes(t *testing.T) {
	d := newDiary(t, false)
	date, compact := inFiveDays()
	start := "DTSTART:" + compact + "T100000Z"
	for name, lines := range map[string][]string{
		"Dentist":  {"DTSTART:" + compact + "T110000Z", "DURATION:PT1H"},
		"Optional": {start, "DURATION:PT4H", "TRANSP:TRANSPARENT"},
		"Refused":  {start, "DURATION:PT4H", "ORGANIZER:mailto:user7@people.example", "ATTENDEE;PARTSTAT=DECLINED:mailto:" + mail.Bot},
		"Holiday":  {"DTSTART;VALUE=DATE:" + compact, "TRANSP:OPAQUE"},
	} {
		d.server.Do(t, "PUT", "/ann/work/"+name+".ics", icalendar("", append(lines, "UID:"+name, "SUMMARY:"+name)...))
	}
	d.say(`call calendar_create {"title":"Tea","start":"` + date + `T10:00"}`)
	d.seesButton("Undo", "Added Tea")
	card := d.propose(`call calendar_create {"title":"Gym","start":"`+date+`T11:30"}`, "Clashes with: Dentist", "clashes with another event")
	wantNot(t, "the card", card.Text, "Optional", "Refused", "Holiday", "Tea")
	wantNot(t, "the calendar", d.stored(), "Gym")
	d.press(card, "Confirm")
	d.seesButton("Undo", "Added Gym")
}

func TestInvitationIsProposedForASmallModelOnlyIfTheUserAsksForOne(t *testing.T) {
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	b, owner := withProvider(t, model.SmallOllama, "BRIDGE_TIMEZONE=UTC", "BRIDGE_MODULES_CALENDAR_URL="+server.Scheduling(t, mail.Bot).URL,
		"BRIDGE_MODULES_CALENDAR_USERNAME=ann", "BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password)
	b.model.Script(stepping(`add_event {"title":"Coffee with Nina","when":"tomorrow at 10","guests":["Nina"]}`))
	owner.say("Put coffee with Nina in my calendar tomorrow at 10")
	owner.seesButton("Undo", "Added Coffee with Nina")
	b.model.Script(stepping(`add_event {"title":"Lunch","when":"tomorrow at 13:00","guests":["nina@people.example"]}`))
	owner.propose("Put lunch in my calendar tomorrow at 13:00, and invite nina@people.example", "Invitation to: nina@people.example")
}
