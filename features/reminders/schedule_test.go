package reminders

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/teambition/rrule-go"
	"pgregory.net/rapid"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/civil"
	"bridge/internal/when"
)

var _ = flag.Set("rapid.seed", "1")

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
		"me in 10 minutes to stretch":            "26 Mar 14:10 stretch",
		"tea in 1h30m":                           "26 Mar 15:30 tea",
		"in an hour call May":                    "26 Mar 15:00 call May",
		"in 2 days at 8:15 Renew it":             "28 Mar 08:15 Renew it",
		"Tomorrow call Ann at 5pm.":              "27 Mar 17:00 call Ann",
		"at 5 pages 10-15":                       "26 Mar 17:00 pages 10-15",
		"at 9 the bins":                          "26 Mar 21:00 the bins",
		"12am lock up":                           "27 Mar 00:00 lock up",
		"rent on Friday":                         "2 Apr 09:00 rent",
		"on March 3rd at noon cake":              "3 Mar 12:00 cake",
		"2027-03-28 02:30 test the skipped hour": "28 Mar 03:30 test the skipped hour",
		"every weekday at 8:30 stand-up":         "29 Mar 08:30 stand-up 30 8 * * 1-5",
		"gym every mon and thu at 7pm":           "29 Mar 19:00 gym 0 19 * * 1,4",
		"every 2 hours water":                    "26 Mar 16:00 water every 2 hours",
		"every 2 weeks on tuesday at 10 review":  "30 Mar 10:00 review every 2 weeks",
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
		if phrase, text, ok := when.Split(request, now); ok {
			at, repeat, err := When{Phrase: phrase.String()}.first(now, berlin)
			if got = strings.TrimSpace(at.In(berlin).Format("2 Jan 15:04 ") + text + " " + repeat); err != nil {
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
	for _, seed := range []string{"me to x in 5m", "every weekday on sat at 5", "on 30 feb", "через час", "every 0 days x", "0 0 30 2 *", "0 9 L * *", "0 9 * 2 7#5"} {
		f.Add(seed)
	}
	now, berlin := time.Date(2027, 10, 31, 0, 30, 0, 0, time.UTC), zone(f, "Europe/Berlin")
	f.Fuzz(func(t *testing.T, request string) {
		for _, w := range []When{{Phrase: request}, {Repeat: request}, {In: request}} {
			if at, _, err := w.first(now, berlin); err == nil && !at.After(now) {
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

// times returns the first three times of an input, or as many as it has.
func times(w When, now time.Time) ([]time.Time, error) {
	start, repeat, err := w.first(now, now.Location())
	all := []time.Time{start}
	for err == nil && repeat != "" && len(all) < 3 {
		var at time.Time
		at, err = next(repeat, start, all[len(all)-1], now.Location())
		all = append(all, at)
	}
	return all, err
}

func TestInputsGiveTheirTimes(t *testing.T) {
	now := time.Date(2027, 1, 2, 9, 20, 0, 0, time.UTC)
	for w, want := range map[When]string{
		{Repeat: "every 1 months"}:                  "2027-02-02 09:20, 2027-03-02 09:20, 2027-04-02 09:20",
		{At: "2027-01-31", Repeat: "every 1 month"}: "2027-01-31 09:00, 2027-02-28 09:00, 2027-03-31 09:00",
		{At: "2028-02-29", Repeat: "every 2 years"}: "2028-02-29 09:00, 2030-02-28 09:00, 2032-02-29 09:00",
		{Repeat: "0 9 L * *"}:                       "2027-01-31 09:00, 2027-02-28 09:00, 2027-03-31 09:00",
		{Repeat: "0 9 31 * *"}:                      "2027-01-31 09:00, 2027-03-31 09:00, 2027-05-31 09:00",
		{Repeat: "0 9 * * 7"}:                       "2027-01-03 09:00, 2027-01-10 09:00, 2027-01-17 09:00",
		{Repeat: "0 9 * * 6-7"}:                     "2027-01-03 09:00, 2027-01-09 09:00, 2027-01-10 09:00",
		{Repeat: "0 9 * * 5L"}:                      "2027-01-29 09:00, 2027-02-26 09:00, 2027-03-26 09:00",
		{Repeat: "0 9 * * mon#2"}:                   "2027-01-11 09:00, 2027-02-08 09:00, 2027-03-08 09:00",
		{At: "18:00", Repeat: "daily"}:              "2027-01-02 18:00, 2027-01-03 18:00, 2027-01-04 18:00",
		{Phrase: "every other friday at 10"}:        "2027-01-08 10:00, 2027-01-22 10:00, 2027-02-05 10:00",
		{Phrase: "monthly on the 30th"}:             "2027-01-30 09:00, 2027-02-28 09:00, 2027-03-30 09:00",
		{At: "2027-03-15T15:00 Europe/Berlin"}:      "2027-03-15 14:00",
		{At: "завтра в 8 вечера"}:                   "2027-01-03 20:00",
		{Phrase: "tomorrow", At: "15:00"}:           "2027-01-03 15:00",
		{In: "1h30m"}:                               "2027-01-02 10:50",
		{In: "twenty minutes"}:                      "2027-01-02 09:40",
		{In: "-5m"}:                                 "not a time from now",
		{At: "2027-03-15T15:00 Europe/Bonn"}:        `"Europe/Bonn" was not understood`,
		{At: "2027-01-01T10:00"}:                    "has passed",
		{At: "2027-01-02T09:19:30.5Z"}:              "2027-01-02 09:19",
		{At: "2027-01-02T09:18:30Z"}:                "has passed",
		{At: "tomorrow", In: "1h"}:                  "not both",
		{Phrase: "tomorrow 3 to 4pm"}:               "has an end",
		{Repeat: "0 9 L * 1"}:                       "not a cron line",
		{Repeat: "0 9 * *"}:                         "is no repeat",
		{}:                                          "ask the user when",
	} {
		all, err := times(w, now)
		var got []string
		for _, at := range all {
			got = append(got, at.Format("2006-01-02 15:04"))
		}
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && strings.Join(got, ", ") != want {
			t.Errorf("%+v: got %v, %v; want %s", w, got, err, want)
		}
	}
}

func TestARepeatFallsOnTheSameTimesAsItsRRule(t *testing.T) {
	berlin := zone(t, "Europe/Berlin")
	for _, phrase := range []string{
		"daily at 7pm", "weekdays at 8:30", "on weekends", "every Friday at midnight", "every other Friday",
		"every 3 days at 8", "monthly on the 1st", "monthly on the 30th", "every month on the 31st",
		"on the last day of every month", "every 3 months on the 15th", "every year on 5 May",
		"first Monday of every month", "last Friday of each month", "every year on the second Sunday of May",
	} {
		for days := 0; days < 400; days += 13 {
			now := time.Date(2027, 1, 2+days, 9, 20, 0, 0, berlin)
			got, err := times(When{Phrase: phrase}, now)
			if err != nil {
				t.Fatalf("%s: %v", phrase, err)
			}
			p, _ := when.Read(phrase, now)
			rule, err := rrule.StrToRRule(p.RRule() + ";COUNT=3")
			if err != nil {
				t.Fatalf("%s: %v", phrase, err)
			}
			rule.DTStart(got[0])
			if want := rule.All(); !slices.EqualFunc(got, want, time.Time.Equal) {
				t.Fatalf("%s: %s gives %v, but %s gives %v", phrase, p.Repeat(), got, p.RRule(), want)
			}
		}
	}
}

func TestAMoveInWordsCannotMakeAScheduleRunMoreOften(t *testing.T) {
	env := action.Env{Zone: time.UTC, ZoneKnown: true}
	for _, w := range []When{{Phrase: "every minute"}, {At: "every minute"}, {In: "every minute"}, {Repeat: "hourly"}} {
		r := db.Reminder{Kind: db.ReminderKindPrompt, Repeat: "0 8 * * *", DueAt: new(time.Now())}
		if err := move(env, moveInput{When: w}, &r); err == nil {
			t.Errorf("%+v gave %q", w, r.Repeat)
		}
	}
}
