package reminders

import (
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"bridge/internal/civil"
	"bridge/internal/text"
)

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
