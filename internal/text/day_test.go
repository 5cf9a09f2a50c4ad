package text

import (
	"testing"
	"time"
)

func TestMomentIsWrittenAsAPersonWouldInItsOwnZone(t *testing.T) {
	zone := time.FixedZone("", 3*3600)
	now := time.Date(2027, 1, 2, 22, 0, 0, 0, time.UTC) // Sunday the 3rd in that zone
	for at, want := range map[string][3]string{
		"2027-01-02 23:00": {"yesterday, 2 January at 23:00", "вчера, 2 января в 23:00", "昨天（1月2日） 23:00"},
		"2027-01-03 05:30": {"today, 3 January at 05:30", "сегодня, 3 января в 05:30", "今天（1月3日） 05:30"},
		"2027-01-04 09:00": {"tomorrow, 4 January at 9:00", "завтра, 4 января в 9:00", "明天（1月4日） 9:00"},
		"2027-01-08 18:00": {"Friday, 8 January at 18:00", "пятница, 8 января в 18:00", "1月8日 星期五 18:00"},
		"2027-05-15 10:00": {"15 May at 10:00", "15 мая в 10:00", "5月15日 10:00"},
		"2028-03-15 10:00": {"15 March 2028 at 10:00", "15 марта 2028 в 10:00", "2028年3月15日 10:00"},
	} {
		moment, _ := time.ParseInLocation("2006-01-02 15:04", at, zone)
		for i, p := range Languages() {
			if got := p.Moment(moment, now); got != want[i] {
				t.Errorf("%s is %q, want %q", at, got, want[i])
			}
		}
	}
}
