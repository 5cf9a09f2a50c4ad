package when

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/internal/text"
)

// finishRepeat works out the step of "every Friday", and refuses a repeat that cannot be stored.
func (r *reader) finishRepeat() {
	pt := &r.start
	if pt.weekend {
		pt.weekend = false
		r.point = pt
		r.addWeekdays(time.Saturday, time.Sunday)
	}
	if pt.nth > 1 && !r.has("month|"+months) { // "every second Friday"
		r.other, pt.nth = pt.nth, 0
	}
	if pt.edge != "" && r.has("month") {
		set(r, &pt.day, map[string]int{"start": 1, "middle": 15, "end": final}[pt.edge])
		pt.edge = ""
	}
	if pt.within != (dayRange{}) && !pt.within.long() {
		set(r, &r.firstDay, pt.within.from)
		pt.within = dayRange{}
	}
	switch {
	case r.every.days == 1 && len(pt.weekdays) > 1:
		r.every.days = 7
	case r.repeats():
	case pt.month != 0:
		r.every.months = 12
	case pt.day != 0 || pt.nth != 0:
		r.every.months = 1
	case pt.weekdays != nil:
		r.every.days = 7
	case pt.part != part{}:
		r.every.days = 1
	}
	times := max(r.other, 1)
	r.every = length{r.every.months * times, r.every.days * times, r.every.clock * time.Duration(times)}
	if r.zone != nil && r.every.clock == 0 && !sameClocks(r.zone, r.now.Location(), r.now) {
		r.refuse(text.Errorf("a repeat follows your own time zone; give %.80q in that zone", r.said))
	} else if !r.storable() {
		r.refuse(text.Errorf(`%.80q is not a repeat that can be kept; write it with no end, as "every 2 hours", `+
			`"every Monday at 9" or "monthly on the 1st"`, r.said))
	}
}

// storable reports whether Repeat and RRule can each say all of the repeat.
func (p Phrase) storable() bool {
	pt, every := p.start, p.every
	count, _ := p.step()
	dated := pt.day != 0 && pt.month != 0
	switch {
	case count < 1 || count > mostUnits || p.bound != "" || p.shift != length{} || pt.edge != "",
		p.end.hasDay() || p.lasts.days != 0 || p.lasts.months != 0,
		pt.within.long() && !dated, pt.month != 0 && !dated && pt.nth == 0:
		return false
	case pt.nth != 0 || pt.day == final:
		return count == 1 && every.months > 0 && (every.months == 1) == (pt.month == 0) && len(pt.weekdays) <= 1 &&
			pt.clock < day
	case every.clock != 0:
		return !p.HasEnd() && (pt.weekdays == nil || dated)
	case pt.weekdays != nil && !dated:
		return pt.day == 0 && every.days%7 == 0 && every.months == 0 && (every.days == 7 || len(pt.weekdays) == 1)
	}
	return true
}

// step returns a repeat's step in its largest whole unit. The count is zero if no one unit fits.
func (p Phrase) step() (count int, unit string) {
	switch e := p.every; {
	case e == length{months: e.months} && e.months%12 == 0:
		return e.months / 12, "year"
	case e == length{months: e.months}:
		return e.months, "month"
	case e == length{days: e.days} && e.days%7 == 0:
		return e.days / 7, "week"
	case e == length{days: e.days}:
		return e.days, "day"
	case e == length{clock: e.clock} && e.clock%time.Hour == 0:
		return int(e.clock / time.Hour), "hour"
	case e == length{clock: e.clock} && e.clock%time.Minute == 0:
		return int(e.clock / time.Minute), "minute"
	}
	return 0, ""
}

// repeatDays returns the weekdays on which a repeat's time falls, with Sunday first.
func (p Phrase) repeatDays() (days []int) {
	for _, d := range p.start.weekdays {
		days = append(days, (int(d)+int(p.start.clock/day))%7)
	}
	slices.Sort(days)
	return days
}

// monthDay returns the day of the month on which a repeat falls, or zero if it names none.
// Every month's 31st is its last day.
func (p Phrase) monthDay() int {
	switch pt := p.start; {
	case p.every.months == 0 || pt.clock >= day:
		return 0
	case pt.day == 31 && p.every.months%12 != 0:
		return final
	}
	return p.start.day
}

// Repeat returns the repeat as five cron fields in the person's zone, or as "every N UNITs", which
// counts from Moment. In cron, L is a month's last day, 1#2 its second Monday and 5L its last Friday.
// It is empty if the phrase does not repeat.
func (p Phrase) Repeat() string {
	if !p.repeats() {
		return ""
	}
	pt, monthDay := p.start, p.monthDay()
	count, unit := p.step()
	var names []string
	for _, d := range p.repeatDays() {
		names = append(names, strconv.Itoa(d))
	}
	onDays := strings.Replace(strings.Join(names, ","), "1,2,3,4,5", "1-5", 1)
	month := "*"
	if unit == "year" {
		month = strconv.Itoa(int(pt.month))
	}
	var fields string
	switch {
	case count > 1 || !pt.exact.IsZero():
	case unit == "day":
		fields = "* * *"
	case unit == "week" && onDays != "":
		fields = "* * " + onDays
	case pt.nth == final:
		fields = fmt.Sprintf("* %s %sL", month, onDays)
	case pt.nth != 0:
		fields = fmt.Sprintf("* %s %s#%d", month, onDays, pt.nth)
	case monthDay == final:
		fields = fmt.Sprintf("L %s *", month)
	case monthDay > 0 && (unit == "month" && monthDay <= 28 || unit == "year" && pt.month != 0):
		fields = fmt.Sprintf("%d %s *", monthDay, month)
	}
	if fields == "" {
		return fmt.Sprintf("every %d %ss", count, unit)
	}
	clock := pt.usualClock(p.now) % day
	return fmt.Sprintf("%d %d %s", clock%time.Hour/time.Minute, clock/time.Hour, fields)
}

// RRule returns the repeat as the value of an RRULE for an event that starts at Moment, or "".
func (p Phrase) RRule() string {
	if !p.repeats() {
		return ""
	}
	count, unit := p.step()
	rule := "FREQ=" + strings.ToUpper(strings.Replace(unit, "day", "dai", 1)) + "LY"
	if count > 1 {
		rule += fmt.Sprintf(";INTERVAL=%d", count)
	}
	var names []string
	for _, d := range p.repeatDays() {
		names = append(names, strings.ToUpper(time.Weekday(d).String()[:2]))
	}
	if unit == "year" && p.start.nth != 0 {
		rule += fmt.Sprintf(";BYMONTH=%d", p.start.month)
	}
	switch {
	case p.start.nth != 0:
		rule += fmt.Sprintf(";BYDAY=%d%s", p.start.nth, names[0])
	case unit == "week" && names != nil:
		rule += ";BYDAY=" + strings.Join(names, ",")
	case unit == "month" && p.monthDay() > 28: // A month that lacks the day has its last one instead.
		rule += ";BYMONTHDAY=" + "28,29,30"[:3*(p.monthDay()-28)+2] + ";BYSETPOS=-1"
	case unit == "month" && p.monthDay() != 0:
		rule += fmt.Sprintf(";BYMONTHDAY=%d", p.monthDay())
	}
	return rule
}
