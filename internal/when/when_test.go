package when

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bridge/internal/civil"
)

var _ = flag.Set("rapid.seed", "1")

var (
	saturday  = time.Date(2027, 1, 2, 9, 20, 0, 0, time.UTC)
	wednesday = time.Date(2027, 1, 6, 14, 10, 0, 0, time.UTC)
)

func show(t time.Time) string { return strings.TrimPrefix(t.Format("2006-01-02 15:04"), "2027-") }

func zone(t testing.TB, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// eachCase visits the phrases of a file in testdata.
func eachCase(t testing.TB, name string, visit func(phrase, want string)) {
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if want, phrases, ok := strings.Cut(line, " = "); ok {
			for phrase := range strings.SplitSeq(phrases, " | ") {
				visit(strings.TrimSpace(phrase), want)
			}
		}
	}
}

// check reads each phrase of a file, and compares what use makes of it.
func check(t *testing.T, name string, now time.Time, use func(Phrase) (string, error)) {
	eachCase(t, name, func(phrase, want string) {
		var got string
		p, err := Read(phrase, now)
		if err == nil {
			got, err = use(p)
		}
		words, refused := strings.CutPrefix(want, "! ")
		if err == nil && got != want || err != nil && (!refused || !strings.Contains(err.Error(), words)) {
			t.Errorf("%s: got %s, %v; want %s", phrase, got, err, want)
		}
	})
}

func shown(t time.Time, err error) (string, error) { return show(t), err }

func shownEnd(p Phrase, start time.Time) string {
	if end, ok := p.End(start); ok {
		return show(end)
	}
	return "none"
}

func TestMoment(t *testing.T) {
	check(t, "moment", saturday, func(p Phrase) (string, error) { return shown(p.Moment()) })
}

func TestDay(t *testing.T) {
	check(t, "day", wednesday, func(p Phrase) (string, error) { return shown(p.Day()) })
}

func TestMove(t *testing.T) {
	from := time.Date(2027, 1, 12, 18, 30, 0, 0, time.UTC)
	check(t, "move", wednesday, func(p Phrase) (string, error) { return shown(p.Move(from)) })
}

func TestSpan(t *testing.T) {
	check(t, "span", wednesday, func(p Phrase) (string, error) {
		from, to, err := p.Span()
		return show(from) + ", " + show(to), err
	})
}

func TestEnd(t *testing.T) {
	now := wednesday.Add(-6 * time.Hour)
	check(t, "end", now, func(p Phrase) (string, error) {
		start, err := p.Moment()
		if _, ok := p.End(start); ok != p.HasEnd() {
			t.Errorf("%s: HasEnd is %t", p, p.HasEnd())
		}
		return show(start) + ", " + shownEnd(p, start), err
	})
	check(t, "only-end", now, func(p Phrase) (string, error) {
		return shownEnd(p, time.Date(2027, 1, 8, 14, 0, 0, 0, time.UTC)), nil
	})
}

func TestRepeat(t *testing.T) {
	check(t, "repeat", saturday, func(p Phrase) (string, error) {
		first, err := p.Moment()
		return show(first) + ", " + p.Repeat() + ", " + p.RRule(), err
	})
}

func TestSplit(t *testing.T) {
	eachCase(t, "split", func(request, want string) {
		got := "none"
		if p, rest, ok := Split(request, saturday); ok {
			first, _ := p.Moment()
			got = strings.TrimSuffix(show(first)+", "+rest+", "+p.Repeat(), ", ")
		}
		if got != want {
			t.Errorf("%s: got %s; want %s", request, got, want)
		}
	})
}

func TestWhatWasSaid(t *testing.T) {
	for phrase, want := range map[string][3]bool{ // HasDay, HasClock, NeedsZone
		"tomorrow": {true, false, true}, "at 5": {false, true, true}, "tomorrow evening": {true, true, true},
		"in 20 minutes": {true, true, false}, "20 minutes": {true, true, false}, "in 2 days": {true, false, true},
		"3pm EST": {false, true, false}, "2027-03-15T09:30Z": {true, true, false}, "2027-03-15": {true, false, true},
		"every 2 hours": {false, false, false}, "every day at 8": {false, true, true},
	} {
		p, err := Read(phrase, saturday)
		if got := [3]bool{p.HasDay(), p.HasClock(), p.NeedsZone()}; err != nil || got != want {
			t.Errorf("%s: got %v, %v; want %v", phrase, got, err, want)
		}
	}
}

func TestTheTimeOfAskingAndClockChanges(t *testing.T) {
	for _, c := range []struct{ zone, now, phrase, want string }{
		{"Europe/Berlin", "2027-03-27 12:00", "tomorrow at 9", "03-28 09:00 CEST"},
		{"Europe/Berlin", "2027-03-27 12:00", "tomorrow 02:30", "03-28 03:30 CEST"},
		{"Europe/Berlin", "2027-03-27 12:00", "in 24 hours", "03-28 13:00 CEST"},
		{"Europe/Berlin", "2027-03-27 12:00", "same time tomorrow", "03-28 12:00 CEST"},
		{"Europe/Berlin", "2027-03-20 12:00", "3pm New York time", "03-20 20:00 CET"},
		{"Europe/Berlin", "2027-10-30 12:00", "tomorrow 02:30", "10-31 02:30 CEST"},
		{"America/Santiago", "2027-09-04 12:00", "at midnight", "09-05 01:00 -03"},
		{"Asia/Shanghai", "2027-01-02 12:00", "3pm CST", "01-02 15:00 CST"},
		{"Asia/Tokyo", "2027-01-02 01:00", "3pm PST", "01-02 08:00 JST"},
		{"UTC", "2027-01-02 00:30", "tonight at 2", "01-02 02:00 UTC"},
		{"UTC", "2027-01-02 21:30", "tonight", "01-02 22:00 UTC"},
		{"UTC", "2027-01-02 21:30", "at 8", "01-03 08:00 UTC"},
		{"UTC", "2027-01-02 14:00", "10:00", "01-03 10:00 UTC"},
		{"UTC", "2027-01-31 14:00", "in a month", "02-28 09:00 UTC"},
		{"UTC", "2027-01-08 14:00", "Friday at 6", "01-08 18:00 UTC"},
		{"UTC", "2027-01-08 14:00", "Friday at 9", "01-15 09:00 UTC"},
	} {
		now, _, _ := civil.Parse(c.now, zone(t, c.zone))
		p, err := Read(c.phrase, now)
		if err != nil {
			t.Fatal(err)
		}
		if at, err := p.Moment(); err != nil || at.Format("01-02 15:04 MST") != c.want {
			t.Errorf("%+v: got %s, %v", c, at, err)
		}
	}
}

func TestMovesAndSpansAcrossAClockChange(t *testing.T) {
	from := time.Date(2027, 3, 27, 9, 0, 0, 0, zone(t, "Europe/Berlin"))
	for phrase, want := range map[string]string{
		"a day later": "03-28 09:00", "24 hours later": "03-28 10:00", "tomorrow": "03-28 09:00", "at 4": "03-27 16:00",
	} {
		p, _ := Read(phrase, from.Add(-time.Hour))
		if at, err := p.Move(from.UTC()); err != nil || show(at) != want {
			t.Errorf("%s: got %s, %v; want %s", phrase, at, err, want)
		}
	}
	p, _ := Read("tomorrow", from)
	if start, end, err := p.Span(); err != nil || end.Sub(start) != 23*time.Hour {
		t.Errorf("the short day is %s to %s, %v", start, end, err)
	}
}

func TestAWrittenTimeIsReadBack(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		zones := rapid.SampledFrom([]string{"UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe"})
		now := saturday.In(zone(t, zones.Draw(r, "zone")))
		wall := civil.Wall(now).Add(time.Duration(rapid.IntRange(1, 2_000_000).Draw(r, "minutes")) * time.Minute)
		want := civil.At(wall, now.Location())
		written := wall.Format(rapid.SampledFrom([]string{
			"Monday, 2 January 2006 at 3:04 PM", "Jan 2, 2006 3:04pm", "02.01.2006 в 15:04", "2006年1月2日 15:04",
			"15:04 Mon 2 Jan 2006", "2006-01-02 15:04", "2006-01-02T15:04:05",
		}).Draw(r, "layout"))
		if rapid.Bool().Draw(r, "with an offset") {
			layout := rapid.SampledFrom([]string{time.RFC3339Nano, "2006-01-02T15:04Z07:00"}).Draw(r, "layout")
			offset := time.FixedZone("", 1800*rapid.IntRange(-24, 28).Draw(r, "offset"))
			extra := time.Duration(rapid.IntRange(0, 59_000).Draw(r, "ms")) * time.Millisecond
			written = want.Add(extra).In(offset).Format(layout)
			want, _, _ = civil.Parse(written, now.Location())
		}
		p, err := Read(written, now)
		if err != nil {
			r.Fatal(err)
		}
		if got, err := p.Moment(); err != nil || !got.Equal(want) {
			r.Fatalf("%s: got %s, %v; want %s", written, got, err, want)
		}
	})
}

func TestAnUnknownWordAnywhereRefusesThePhrase(t *testing.T) {
	for _, name := range []string{"moment", "span", "day", "move", "end", "repeat"} {
		eachCase(t, name, func(phrase, _ string) {
			words := strings.Fields(phrase)
			for i := range len(words) + 1 {
				spoiled := strings.Join(words[:i], " ") + " blorp " + strings.Join(words[i:], " ")
				if _, err := Read(spoiled, saturday); err == nil {
					t.Errorf("%q was read", spoiled)
				}
			}
		})
	}
}

func TestNoFormHasTwoMeanings(t *testing.T) {
	seen := map[string]bool{}
	eachForm(func(form string, _ entry) {
		if seen[form] || form == "" || len(strings.Fields(form)) > longestForm {
			t.Errorf("%q is empty, too long or listed twice", form)
		}
		seen[form] = true
	})
	if len([]rune(variants)) != len([]rune(plainForms)) {
		t.Error("each variant of a character needs its plain form")
	}
}

// checkPromises fails if a method breaks its contract for a text, whatever that is.
func checkPromises(t rapid.TB, source string, now time.Time) {
	if _, rest, ok := Split(source, now); ok && !strings.Contains(source, rest) {
		t.Fatalf("%q leaves %q", source, rest)
	}
	p, err := Read(source, now)
	if err != nil {
		return
	}
	if at, err := p.Moment(); err == nil && (!at.After(now) || at.Location() != now.Location()) {
		t.Fatalf("%q is at %s", source, at)
	}
	if from, to, err := p.Span(); err == nil && (!to.After(from) || from.Year() < 2) {
		t.Fatalf("%q spans %s to %s", source, from, to)
	}
	if d, err := p.Day(); err == nil && (clockOf(d) != 0 || d.IsZero()) {
		t.Fatalf("%q is due on %s", source, d)
	}
	if at, err := p.Move(now); err == nil && at.IsZero() {
		t.Fatalf("%q moves to no time", source)
	}
	if _, ok := p.End(now); p.HasEnd() && !ok || (p.Repeat() == "") != (p.RRule() == "") {
		t.Fatalf("%q: End %t, Repeat %q, RRule %q", source, ok, p.Repeat(), p.RRule())
	}
}

func TestAnyMixOfKnownWordsKeepsThePromises(t *testing.T) {
	var words []string
	for _, name := range []string{"moment", "span", "move", "end", "repeat"} {
		eachCase(t, name, func(phrase, _ string) { words = append(words, strings.Fields(phrase)...) })
	}
	now := saturday.In(zone(t, "Europe/Berlin"))
	rapid.Check(t, func(r *rapid.T) {
		for range 50 {
			checkPromises(r, strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 5).Draw(r, "words"), " "), now)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"end", "repeat"} {
		eachCase(f, name, func(phrase, _ string) { f.Add(phrase) })
	}
	now := time.Date(2027, 10, 31, 0, 30, 0, 0, time.UTC).In(zone(f, "Europe/Berlin"))
	f.Fuzz(func(t *testing.T, source string) { checkPromises(t, source, now) })
}

func BenchmarkRead(b *testing.B) {
	for b.Loop() {
		if _, err := Read("tomorrow at 8 in the evening", saturday); err != nil {
			b.Fatal(err)
		}
	}
}
