package e2e

import (
	"regexp"
	"strings"
	"testing"

	"bridge/e2e/fake/radicale"
)

const calendarSeries = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:s\r\nDTSTAMP:20260101T000000Z\r\n" +
	"SUMMARY:Stand-up\r\nDTSTART:20270301T080000Z\r\nDURATION:PT15M\r\nRRULE:FREQ=WEEKLY\r\nX-COLOUR:teal\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"

func TestCalendarEventIsMovedOnACardAndSomeonesEditIsKept(t *testing.T) {
	server := radicale.Start(t)
	const path = "/ann/work/s.ics"
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	server.Do(t, "PUT", path, calendarSeries)
	_, tg, u := onTelegram(t, "BRIDGE_TIMEZONE=Europe/Berlin", "BRIDGE_MODULES_CALENDAR_URL="+server.URL,
		"BRIDGE_MODULES_CALENDAR_USERNAME=ann", "BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password)
	newUser(t, tg, 2).ask("/calendar", "owner")

	id := regexp.MustCompile(`\w{8}-\d{8}T\d{6}`).FindString(u.ask("/calendar 2027-03-08", "09:00–09:15 Stand-up").Text)
	card := u.propose(`call calendar_move {"id":"`+id+`","start":"2027-03-09T14:00"}`,
		"Old: Mon 2027-03-08 09:00–09:15", "New: Tue 2027-03-09 14:00–14:15", "Only this occurrence", "This moves an event of yours.")
	server.Do(t, "PUT", path, strings.Replace(calendarSeries, "PT15M", "PT30M", 1))
	u.press(card, "Confirm")
	u.press(u.seesButton("Confirm", "14:00–14:30"), "Confirm")
	receipt := u.seesButton("Undo", "Moved Stand-up to", "9 March", "14:00–14:30, was", "8 March")
	moved := server.Do(t, "GET", path, "")
	want(t, "the event", moved, "RECURRENCE-ID:20270308T080000Z", "DTSTART:20270309T130000Z", "X-COLOUR:teal")

	server.Do(t, "PUT", path, strings.ReplaceAll(moved, "teal", "red"))
	u.press(receipt, "Undo")
	u.sees("edited since")

	u.propose(`call calendar_create {"title":"Planted","start":"2027-03-11T10:00"}`, "text from outside", "Other people can read this.")
	u.say("/calendar add 2027-03-10 9:30-10:00 Dentist")
	u.press(u.seesButton("Undo", "Added Dentist to the calendar:", "10 March", "09:30–10:00"), "Undo")
	u.sees("Undone")
	wantNot(t, "the calendar", server.Do(t, "GET", "/ann/work/", ""), "Dentist", "Planted", "teal")
}

func TestCalendarSourceWithAPasswordIsAddedOnTheCommandLineAndSealed(t *testing.T) {
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/bob/work/", "")
	server.Do(t, "PUT", "/bob/work/s.ics", calendarSeries)
	b := newBridge(t)
	b.set("BRIDGE_TIMEZONE=Asia/Tokyo", "BRIDGE_MODULES_CALENDAR_URL="+b.path("missing.ics"),
		"CALENDAR_URL="+server.URL, "CALENDAR_USERNAME=bob", "CALENDAR_PASSWORD="+radicale.Password)
	added := b.run("", "do", "calendar_add_source", `{"name":"work"}`, "--yes")
	want(t, "the result", added.stdout+added.stderr, "Connected.")
	b.unset("CALENDAR_")
	agenda := b.run("", "do", "calendar_agenda", `{"from":"2027-03-08","to":"2027-03-14"}`)
	want(t, "the agenda", agenda.stdout, "Mon 2027-03-08 17:00–17:15 Stand-up", "Events of main may be missing")
	wantNot(t, "the database", b.dump(), radicale.Password, server.URL)
}
