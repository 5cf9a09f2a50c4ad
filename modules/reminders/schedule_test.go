package reminders

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/civil"
)

func zone(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestCommonPhrasesAreUnderstood(t *testing.T) {
	berlin := zone(t, "Europe/Berlin")
	now := time.Date(2027, 3, 26, 14, 0, 0, 0, berlin) // the Friday before the clocks change
	for request, want := range map[string]string{
		"me in 10 minutes to stretch":           "26 Mar 14:10 stretch",
		"tea in 1h30m":                          "26 Mar 15:30 tea",
		"in an hour call May":                   "26 Mar 15:00 call May",
		"in 2 days at 8:15 Renew it":            "28 Mar 08:15 Renew it",
		"Tomorrow call Ann at 5pm.":             "27 Mar 17:00 call Ann",
		"at 5 pages 10-15":                      "26 Mar 17:00 pages 10-15",
		"at 9 the bins":                         "27 Mar 09:00 the bins",
		"12am lock up":                          "27 Mar 00:00 lock up",
		"rent on Friday":                        "2 Apr 09:00 rent",
		"on March 3rd at noon cake":             "3 Mar 12:00 cake",
		"2027-03-28 02:30 in the skipped hour":  "28 Mar 03:30 in the skipped hour",
		"every weekday at 8:30 stand-up":        "29 Mar 08:30 stand-up 30 8 * * 1-5",
		"gym every mon and thu at 7pm":          "29 Mar 19:00 gym 0 19 * * 1,4",
		"every 2 hours water":                   "26 Mar 16:00 water every 2 hours",
		"every 2 weeks on tuesday at 10 review": "30 Mar 10:00 review every 2 weeks",
		"мне завтра в 7 вечера позвонить маме":   "27 Mar 19:00 позвонить маме",
		"через 5 минут чай":                      "26 Mar 14:05 чай",
		"каждую среду в 9:00 отчёт":              "31 Mar 09:00 отчёт 0 9 * * 3",
		"Friday 2 April at 8 rent":               "2 Apr 08:00 rent",
		"at 4 leave for the train at 5":          "",
		"today book the trip on 5 May":           "",
		"tomorrow prepare the talk on Monday":    "",
		"in 10 minutes say I come in 1 hour":     "",
		"every 2 hours on weekdays water":        "",
		"every 2 weeks on mon and thu bins":      "",
		"buy 2 lamps":                            "",
		"on 31 April fool":                       "",
		"at 25:00 nothing":                       "",
		"01/02/2027 it could be either month ok": "",
	} {
		var got string
		if when, text, ok := parse(request, now, berlin); ok {
			at, err := when.first(now, berlin)
			if got = strings.TrimSpace(at.In(berlin).Format("2 Jan 15:04 ") + text + " " + when.Repeat); err != nil {
				got = err.Error()
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

func TestDailyRepeatComesOnceEachDayAcrossEveryClockChange(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		z := zone(t, rapid.SampledFrom([]string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Shanghai"}).Draw(r, "zone"))
		clock := time.Date(2027, 1, 1, rapid.IntRange(0, 4).Draw(r, "hour"), rapid.SampledFrom([]int{0, 15, 30}).Draw(r, "minute"), 0, 0, time.UTC)
		repeat, start := rapid.SampledFrom([]string{clock.Format("4 15 * * *"), "every 1 day"}).Draw(r, "repeat"), civil.At(clock, z)
		at := start
		for range 365 {
			following, err := next(repeat, start, at.Add(time.Second), z)
			clock = clock.Add(day)
			shift := civil.Wall(following.In(z)).Sub(clock)
			skipped := !civil.Wall(civil.At(clock, z)).Equal(clock)
			if err != nil || shift != 0 && (!skipped || shift < 0 || shift > time.Hour) {
				r.Fatalf("after %s comes %s, not %s: %v", at.In(z), following.In(z), clock, err)
			}
			at = following
		}
	})
}

func TestIntervalKeepsItsBeatAndMakesUpNothing(t *testing.T) {
	berlin := zone(t, "Europe/Berlin")
	last := time.Date(2027, 3, 20, 9, 0, 0, 0, berlin)
	for repeat, want := range map[string]string{"every 2 weeks": "3 Apr 09:00", "every 1 day": "30 Mar 09:00", "every 12 hours": "29 Mar 22:00"} {
		if at, err := next(repeat, last, time.Date(2027, 3, 29, 12, 0, 0, 0, berlin), berlin); err != nil || at.In(berlin).Format("2 Jan 15:04") != want {
			t.Errorf("%s: %s, %v", repeat, at.In(berlin), err)
		}
	}
}

func FuzzPhrase(f *testing.F) {
	for _, seed := range []string{"me to x in 5m", "every weekday on sat at 5", "on 30 feb", "через час", "every 0 days x", "0 0 30 2 *"} {
		f.Add(seed)
	}
	now, berlin := time.Date(2027, 10, 31, 0, 30, 0, 0, time.UTC), zone(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, request string) {
		when, _, _ := parse(request, now, berlin)
		for _, w := range []When{when, {Repeat: request}, {At: request}} {
			if at, err := w.first(now, berlin); err == nil && !at.After(now) {
				t.Fatalf("%+v is due at %s, which has passed", w, at)
			}
		}
	})
}

func TestAMoveMayChangeOnlyTheText(t *testing.T) {
	due := time.Now().Add(time.Hour)
	r := db.Reminder{Text: "call Ann", DueAt: &due}
	if err := move(action.Env{}, moveInput{Text: "call Bea"}, &r); err != nil || r.Text != "call Bea" || !r.DueAt.Equal(due) {
		t.Fatalf("%+v, %v", r, err)
	}
}
