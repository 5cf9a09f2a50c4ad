package graph

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/features/calendar/ics"
)

func TestAnsweringAMailedUpdateOnlyAnswersOutlooksCopy(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var e Event
	must(json.Unmarshal([]byte(`{"id":"a","iCalUId":"a","subject":"Party","organizer":{"emailAddress":{"address":"cat@example.com"}},
		"start":{"dateTime":"2027-03-01T09:00:00.0000000"},"end":{"dateTime":"2027-03-01T10:00:00.0000000"}}`), &e))
	owner := []string{"ann@example.com"}
	stored, err := Present(e, owner, &Kept{})
	must(err)
	mail, err := ics.Parse(strings.ReplaceAll("BEGIN:VCALENDAR METHOD:REQUEST BEGIN:VEVENT UID:a SEQUENCE:3 DTSTART:20270301T090000Z "+
		"DESCRIPTION:Other ORGANIZER:mailto:cat@example.com ATTENDEE:mailto:ann@example.com ATTENDEE:mailto:bob@example.com "+
		"END:VEVENT END:VCALENDAR ", " ", "\r\n"))
	must(err)
	for _, have := range []string{stored, ""} {
		received, err := mail.Receive(have, owner, time.UTC)
		must(err)
		edit, err := ics.Open(received, "", time.UTC)
		must(err)
		answered, _ := edit.Answer(owner[0], ics.Tentative, true)
		steps, err := Plan(have, answered, owner)
		// A new event would be the user's own, and would invite its guests.
		if have == "" && err == nil || have != "" && !slices.Equal(steps, []Step{{Answer: "tentativelyAccept"}}) {
			t.Errorf("from %q: got %+v, %v", have, steps, err)
		}
	}
}
