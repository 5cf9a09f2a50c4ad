package reminders

import (
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"bridge/agent/action"
	"bridge/internal/civil"
	"bridge/internal/text"
)

// interval reads a repeat such as "every 2 weeks". The step is zero for any other.
func interval(repeat string) (step time.Duration, inDays bool) {
	words := strings.Fields(repeat)
	if len(words) != 3 || words[0] != "every" {
		return 0, false
	}
	count, err := strconv.Atoi(words[1])
	unit := units[strings.TrimSuffix(words[2], "s")]
	if err != nil || count < 1 || count > 9999 || unit < time.Minute {
		return 0, false
	}
	return time.Duration(count) * unit, unit >= day
}

// next returns a repeat's first time after now. An interval always counts from start, so that it
// does not drift, and in days keeps that time of day.
func next(repeat string, start, now time.Time, zone *time.Location) (time.Time, error) {
	if step, inDays := interval(repeat); step > 0 {
		steps := max(now.Sub(start)/step, 0)
		if !inDays {
			return start.Add((steps + 1) * step), nil
		}
		for clock := civil.Wall(start.In(zone)).Add(steps * step); ; clock = clock.Add(step) {
			if at := civil.At(clock, zone); at.After(now) {
				return at, nil
			}
		}
	}
	if len(strings.Fields(repeat)) != 5 || strings.Contains(repeat, "=") {
		return time.Time{}, text.Errorf(`%q is no repeat; give five cron fields, as "30 8 * * 1-5", or an interval, as "every 2 weeks"`, repeat)
	}
	schedule, err := cron.ParseStandard(repeat)
	if err != nil {
		return time.Time{}, text.Errorf("%q is not a cron line: %w", repeat, err)
	}
	// Starting early finds a skipped time that has been moved past the change.
	for clock := civil.Wall(now.In(zone)).Add(-2 * time.Hour); ; {
		if clock = schedule.Next(clock); clock.IsZero() {
			return clock, text.Errorf("that repeat never comes")
		} else if at := civil.At(clock, zone); at.After(now) {
			return at, nil
		}
	}
}

const (
	day          = 24 * time.Hour
	minuteLayout = "2006-01-02 15:04"
)

var units = map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day}

// When is the part of an action's input that says when.
type When struct {
	At     string `json:"at,omitempty" jsonschema:"user's local time, 2006-01-02T15:04"`
	In     string `json:"in,omitempty" jsonschema:"or from now, as 1h30m"`
	Repeat string `json:"repeat,omitempty" jsonschema:"cron in local time, or every N minutes|hours|days|weeks"`
}

// first returns the first time.
func (w When) first(now time.Time, zone *time.Location) (at time.Time, err error) {
	if w.Repeat != "" {
		if at, err = next(w.Repeat, now.Truncate(time.Second), now, zone); err != nil {
			return at, err
		}
	}
	switch {
	case w.At != "" && w.In != "":
		return at, text.Errorf("give at or in, not both")
	case w.In != "":
		wait, err := time.ParseDuration(w.In)
		if err != nil || wait <= 0 {
			return at, text.Errorf("%q is not a time from now; write it as 45m or 1h30m", w.In)
		}
		return now.Add(wait), nil
	case w.At != "":
		at, isDate, err := civil.Parse(w.At, zone)
		if isDate {
			err = text.Errorf("%q has no time of day; write it as 2027-03-15T09:30", w.At)
		} else if err == nil && !at.After(now) {
			err = text.Errorf("%s has passed; it is now %s", at.Format(minuteLayout), now.In(zone).Format(minuteLayout))
		}
		return at, err
	case w.Repeat == "":
		return at, text.Errorf("say when: give at, in or repeat")
	}
	return at, nil
}

// stamp is a time as receipts state it.
func stamp(env action.Env, t time.Time) string {
	return env.Say.Time(t.In(env.Zone), "Mon 2 Jan 2006 15:04 MST")
}
