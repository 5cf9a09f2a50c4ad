package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCalendarFileFromWindowsGivesItsOccurrencesWithoutWhatWasDeclined(t *testing.T) {
	data := "BEGIN:VCALENDAR\r\nX-WR-CALNAME:ann@example.com\r\n"
	for _, event := range []string{
		"SUMMARY:M\xfcllabfuhr DTSTART:20270301T070000Z RRULE:FREQ=WEEKLY;BYDAY=MO RRULE:FREQ=DAILY;INTERVAL=3 EXRULE:FREQ=WEEKLY;BYDAY=SU",
		"SUMMARY:Course DTSTART:20270201T100000Z RDATE;VALUE=PERIOD:20270302T130000Z/PT4H",
		"SUMMARY:Pitch DTSTART:20270302T090000Z DURATION:PT1H ATTENDEE;PARTSTAT=DECLINED:mailto:ann@example.com",
	} {
		data += "BEGIN:VEVENT\r\n" + strings.ReplaceAll(event, " ", "\r\n") + "\r\nEND:VEVENT\r\n"
	}
	b, file := newBridge(t), filepath.Join(t.TempDir(), "saved.ics")
	if err := os.WriteFile(file, []byte(data+"END:VCALENDAR\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.set("BRIDGE_TIMEZONE=UTC", "BRIDGE_MODULES_CALENDAR_URL="+file)
	agenda := b.run("", "do", "calendar_agenda", `{"from":"2027-03-01","to":"2027-03-07"}`).stdout
	want(t, "the agenda", agenda, "which is a guess", "03-01 07:00 Müllabfuhr", "03-02 13:00–17:00 Course", "03-04 07:00 Müllabfuhr")
	wantNot(t, "the agenda", agenda, "Pitch", "03-07")
	want(t, "the free time", b.run("", "do", "calendar_free", `{"from":"2027-03-02"}`).stdout, "09:00–13:00", "17:00–18:00")
}
