package spoken_test

import (
	"strings"
	"testing"

	"bridge/voice/spoken"
)

var readings = [][3]string{
	{"en", "Tomorrow, 4 January at 19:00: call Dr. Lee", "Tomorrow, the 4th of January at 7 PM: call Doctor Lee"},
	{"en", "9:00, 07:30, 7:05 pm, 00:15, 12:00 p.m. and 8am", "9 o'clock, 7 30 AM, 7 oh 5 PM, 12 15 AM, 12 PM and 8 AM"},
	{"en", "Tue 5 Jan, 14:00–15:30", "Tuesday the 5th of January, 2 PM to 3 30 PM"},
	{"en", "On 2027-03-22, or May 3.", "On the 22nd of March 2027, or May 3rd."},
	{"en", "It took 1:02:03, in 16:9, and ended 3-1.", "It took 1:02:03, in 16:9, and ended 3-1."},
	{"en", "$4.50, €1, £1,200 or $2.5 million", "4 dollars 50, 1 euro, 1,200 pounds or 2.5 million dollars"},
	{"en", "20°C, 1 km, 2.5 GiB, 3-5 days, #12", "20 degrees Celsius, 1 kilometre, 2.5 gigabytes, 3 to 5 days, number 12"},
	{"en", "Call +44 20 7946 or 555-123-4567.", "Call + 4 4, 2 0, 7 9 4 6 or 5 5 5, 1 2 3, 4 5 6 7."},
	{"en", "See https://www.example.com/a?b=1. Or (http://me:pw@example.org:80/).", "See example.com. Or (example.org)."},
	{"en", "✅ Done 👍🏽 [[h@l'oU]]\x01", "Done h@l'oU"},
	{"en", "The Sun is 5 hours away, and Marchers march.", "The Sun is 5 hours away, and Marchers march."},
	{"en", "Mon 5 Jan 14:30 or 6 Jan 14:05", "Monday the 5th of January 2 30 PM or the 6th of January 2 oh 5 PM"},
	{"en", "10^6, 3 * 4 < 20, 25℃", "10 to the power of 6, 3 times 4 is less than 20, 25 degrees Celsius"},
	{"ru", "2027-01-05 в 19:00", "5 января 2027 в 19:00"},
	{"zh", "明天09:30或19:00", "明天9点30分或19点"},
	{"de", "Am 2027-01-05: https://example.de/x", "Am 2027-01-05: example.de"},
}

func TestTextIsReadAsAPersonWould(t *testing.T) {
	for _, c := range readings {
		if got := strings.Join(strings.Fields(spoken.Text(c[1], c[0])), " "); got != c[2] {
			t.Errorf("%q\n got %q\nwant %q", c[1], got, c[2])
		}
	}
}

func FuzzText(f *testing.F) {
	for _, c := range readings {
		f.Add(c[1], c[0])
	}
	f.Fuzz(func(t *testing.T, words, language string) {
		got := spoken.Text(words, language)
		if strings.ContainsAny(got, "[]\x00\x01") || strings.Count(got, "%!") > strings.Count(words, "%") {
			t.Errorf("%q became %q", words, got)
		}
	})
}
