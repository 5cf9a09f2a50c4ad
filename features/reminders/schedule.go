package reminders

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"bridge/internal/civil"
	"bridge/internal/text"
	"bridge/internal/when"
)

// When is the part of an action's input that says when. Each field takes all that when.Read does.
type When struct {
	// Phrase cannot be named When: the embedded struct would hide it from an input's schema.
	Phrase string `json:"when,omitempty" jsonschema:"in the user's words"`
	At     string `json:"at,omitempty" jsonschema:"user's local time, 2006-01-02T15:04"`
	In     string `json:"in,omitempty" jsonschema:"or from now, as 1h30m"`
	Repeat string `json:"repeat,omitempty" jsonschema:"cron in local time, or every N minutes|hours|days|weeks|months"`
}

// phrase reads the fields as one phrase, less a repeat that is in its stored form. The phrase is nil if
// that leaves nothing.
func (w When) phrase(now time.Time) (*when.Phrase, error) {
	if w.At != "" && w.In != "" {
		return nil, text.Errorf("give at or in, not both")
	}
	if wait, err := time.ParseDuration(w.In); err == nil && wait <= 0 {
		return nil, text.Errorf("%q is not a time from now; write it as 45m or 1h30m", w.In)
	} else if err == nil {
		w.In = now.Add(wait).Format(time.RFC3339Nano)
	}
	words := strings.Join([]string{w.Phrase, w.At, w.In}, " ")
	if !isStoredForm(w.Repeat) {
		words += " " + w.Repeat
	}
	if strings.TrimSpace(words) == "" {
		return nil, nil
	}
	p, err := when.Read(words, now)
	return &p, err
}

// needsZone reports whether the time depends on the person's zone.
func (w When) needsZone(now time.Time) bool {
	p, err := w.phrase(now)
	return err == nil && (isStoredForm(w.Repeat) || p != nil && p.NeedsZone())
}

// first returns the first time, and the repeat in its stored form.
func (w When) first(now time.Time, zone *time.Location) (at time.Time, repeat string, err error) {
	// A time that has been resolved can pass before it is stored, as when the database restarts.
	if resolved, err := time.Parse(time.RFC3339, w.At); err == nil && !resolved.After(now) && now.Sub(resolved) < lateAfter {
		now = resolved.Add(-time.Second)
	}
	if isStoredForm(w.Repeat) {
		repeat = w.Repeat
		if at, err = next(repeat, now.Truncate(time.Second), now, zone); err != nil {
			return at, "", err
		}
	}
	p, err := w.phrase(now.In(zone))
	switch {
	case err != nil:
		return at, "", err
	case p == nil && repeat == "":
		return at, "", text.Errorf("no time was given; ask the user when")
	case p == nil:
		return at, repeat, nil
	case p.HasEnd():
		return at, "", text.Errorf("%.80q has an end; a reminder takes only the time when it is due", p.String())
	}
	at, err = p.Moment()
	return at, cmp.Or(repeat, p.Repeat()), err
}

// changesRepeat reports whether any field gives a repeat other than the one that is stored.
func (w When) changesRepeat(stored string, zone *time.Location) bool {
	_, repeat, _ := w.first(time.Now(), zone)
	return repeat != "" && repeat != stored
}

const day = 24 * time.Hour

// interval is a repeat such as "every 2 weeks". One of its fields is set.
type interval struct {
	months, days int
	elapsed      time.Duration
}

// readInterval returns the zero interval for a repeat of any other form.
func readInterval(repeat string) interval {
	words := strings.Fields(repeat)
	if len(words) != 3 || words[0] != "every" {
		return interval{}
	}
	count, err := strconv.Atoi(words[1])
	if err != nil || count < 1 || count > 9999 {
		return interval{}
	}
	switch strings.TrimSuffix(words[2], "s") {
	case "minute":
		return interval{elapsed: time.Duration(count) * time.Minute}
	case "hour":
		return interval{elapsed: time.Duration(count) * time.Hour}
	case "day":
		return interval{days: count}
	case "week":
		return interval{days: 7 * count}
	case "month":
		return interval{months: count}
	case "year":
		return interval{months: 12 * count}
	}
	return interval{}
}

// next always counts from start, so that it does not drift. In days and months it keeps that time of day.
func (i interval) next(start, now time.Time, zone *time.Location) time.Time {
	if i.elapsed > 0 {
		return start.Add((max(now.Sub(start)/i.elapsed, 0) + 1) * i.elapsed)
	}
	first := civil.Wall(start.In(zone))
	for steps := max(int(now.Sub(start)/day)/(i.days+31*i.months), 0); ; steps++ {
		if at := civil.At(civil.AddMonths(first, steps*i.months).AddDate(0, 0, steps*i.days), zone); at.After(now) {
			return at
		}
	}
}

// isStoredForm tells an interval, or what is meant as a cron line, from a repeat in words.
func isStoredForm(repeat string) bool {
	fields := strings.Fields(repeat)
	isCron := len(fields) == 5 && strings.Trim(fields[0]+fields[1], "0123456789,-/?") == ""
	return isCron || strings.Contains(repeat, "*") || readInterval(repeat) != interval{}
}

// next returns a repeat's first time after now.
func next(repeat string, start, now time.Time, zone *time.Location) (time.Time, error) {
	if i := readInterval(repeat); i != (interval{}) {
		return i.next(start, now, zone), nil
	}
	fields := strings.Fields(repeat)
	if len(fields) != 5 || strings.Contains(repeat, "=") {
		return time.Time{}, text.Errorf(
			`%q is no repeat; give five cron fields, as "30 8 * * 1-5", or an interval, as "every 2 weeks"`, repeat)
	}
	line, keeps := standardCron(fields)
	schedule, err := cron.ParseStandard(line)
	if err != nil {
		return time.Time{}, text.Errorf("%q is not a cron line: %w", repeat, err)
	}
	// Starting early finds a skipped time that has been moved past the change.
	for clock := civil.Wall(now.In(zone)).Add(-2 * time.Hour); ; {
		clock = schedule.Next(clock)
		if clock.IsZero() {
			return clock, text.Errorf("that repeat never comes")
		} else if at := civil.At(clock, zone); at.After(now) && keeps(clock) {
			return at, nil
		}
	}
}

// standardCron rewrites what the cron library lacks: L for a month's last day, 5L for its last Friday,
// 1#2 for its second Monday, and 7 for Sunday. Of the days that the line gives, keeps picks the right ones.
func standardCron(fields []string) (line string, keeps func(time.Time) bool) {
	monthDays, weekdays := strings.ToUpper(fields[2]), strings.ToUpper(fields[4])
	keeps = func(time.Time) bool { return true }
	weekday, nth, _ := strings.Cut(weekdays, "#")
	switch {
	case monthDays == "L" && (weekdays == "*" || weekdays == "?"):
		monthDays, keeps = "28-31", func(t time.Time) bool { return t.AddDate(0, 0, 1).Day() == 1 }
	case monthDays != "*" && monthDays != "?" || strings.Contains(weekdays, ","):
	case strings.HasSuffix(weekdays, "L") && len(weekdays) > 1:
		weekdays = strings.TrimSuffix(weekdays, "L")
		keeps = func(t time.Time) bool { return t.AddDate(0, 0, 7).Day() <= 7 }
	case len(nth) == 1 && "1" <= nth && nth <= "5":
		weekdays, keeps = weekday, func(t time.Time) bool { return strconv.Itoa((t.Day()+6)/7) == nth }
	}
	list := strings.Split(weekdays, ",")
	for i, item := range list {
		if item == "7" || item == "7-7" {
			list[i] = "0"
		} else if from, ok := strings.CutSuffix(item, "-7"); ok {
			list[i] = from + "-6,0"
		}
	}
	return strings.Join([]string{fields[0], fields[1], monthDays, fields[3], strings.Join(list, ",")}, " "), keeps
}
