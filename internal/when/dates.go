package when

import (
	"slices"
	"strings"
	"time"

	"bridge/internal/text"
)

const (
	monthNames = "monthmark|" + months
	dayNumber  = "number|ordinal"
)

// date reads a day of the month, a month or a year.
func (r *reader) date() bool {
	pt := r.point
	switch {
	case r.take("date"):
		f := r.got[0].figures()
		r.setYear(f[0])
		r.setMonth(f[1])
		if len(r.got[0].written) > len("2027-03") {
			r.setDay(f[2])
		}
	case r.take("slashed"):
		r.slashedDate(r.got[0])
	case r.seesDottedDate() && r.take("dotted", "year?"):
		r.setDate(r.got[0].figures())
	case r.year():
	case r.take("number", "monthmark"):
		r.setMonth(r.got[0].n)
		r.dayAfterMonth()
	case r.lead.is("at") && r.sees("number", months, dayNumber): // "at 5 March 3"
		return false
	case r.take(dayNumber, "of|dash?", months):
		r.setDay(r.got[0].n)
		r.setMonth(1 + r.got[2].index(months))
		if r.sees("dash", "number") && r.tokens[r.next+1].n >= firstYear {
			r.take("dash")
		}
	case r.take("next|this|last|previous?", months):
		r.setMonth(1 + r.got[1].index(months))
		if r.got[0].is("next") {
			set(r, &pt.within, dayRange{period("month", r.today(), 1).from, period("month", r.today(), 12).to})
		} else if r.got[0].is("last|previous") {
			set(r, &pt.within, dayRange{period("month", r.today(), -12).from, period("month", r.today(), -1).to})
		}
		r.dayAfterMonth()
		r.loose = r.loose || pt.day == 0 && pt.edge == "" && !r.lead.is("in|at|of")
	case r.sees("ordinal", weekdays):
		return false
	case r.seesDayAlone() && r.take(dayNumber):
		r.setDay(r.got[0].n)
		r.loose = r.loose || !r.lead.is("on") && !r.got[0].is("daymark") && !r.has("every|month|daymark")
		r.take("daymark")
		if r.sees("day", "of") {
			r.take("day")
		}
	default:
		return false
	}
	return true
}

func (r *reader) dayAfterMonth() {
	if r.point.day == 0 && !r.sees("number", "am|pm|oclock") && r.sees("the?", dayNumber) && r.peek().n <= 99 &&
		!r.sees("ordinal", weekdays, "of") && r.take("the?", dayNumber) {
		r.setDay(r.got[1].n)
	}
}

// seesDayAlone reports whether a day of the month comes next, with no month right beside it.
func (r *reader) seesDayAlone() bool {
	if r.sees("ordinal") || r.sees("number", rangeWords, dayNumber, "of?", "daymark|"+months) ||
		r.sees("number", rangeWords, "ordinal") {
		return true
	}
	endsRange := r.point == &r.end && !r.end.said() && r.start.day != 0 && !r.start.hasClock()
	return (r.lead.is("on|the") || endsRange) && !r.sees("number", "am|pm|oclock|"+units)
}

// seesDottedDate tells the date 15.03 from the time 7.30 and the amount 1.5.
func (r *reader) seesDottedDate() bool {
	t := r.peek()
	if strings.Count(t.written, ".") != 1 {
		return strings.Count(t.written, ".") == 2
	}
	isDate := func(t token) bool { return 1 <= t.figures()[1] && t.figures()[1] <= 12 && t.n >= 1 }
	switch {
	case !isDate(t), r.lead.is("at"), r.sees("dotted", "am|pm|oclock|"+units+"|"+nearDays),
		r.sees("dotted", "in", "the"), r.point.day != 0, r.point.within != dayRange{},
		r.point == &r.end && r.start.timed:
		return false
	case r.sees("dotted", rangeWords, "dotted"):
		return isDate(r.tokens[r.next+2])
	}
	return true
}

func (r *reader) slashedDate(t token) {
	f := t.figures()
	if f[0] != f[1] && min(f[0], f[1]) >= 1 && max(f[0], f[1]) <= 12 {
		r.refuse(text.Errorf("%.20q can be day %d of month %d, or day %d of month %d; name the month, "+
			"or write it as 2027-03-15", t.written, f[0], f[1], f[1], f[0]))
	} else if f[1] > 12 {
		f[0], f[1] = f[1], f[0]
	}
	r.setDate(f)
}

// firstYear is the least number that is taken for a year by itself.
const firstYear = 1970

func (r *reader) year() bool {
	was, n := r.next, 0
	switch {
	case r.take("number", "number", "number", "number", "year"): // 二〇二七年
		n = 1000*r.got[0].n + 100*r.got[1].n + 10*r.got[2].n + r.got[3].n
	case r.point.month != 0 && r.peek().spelled && r.peek().n == 20 && r.take("number", "number"):
		n = 2000 + r.got[1].n
	case r.take("number", "year?"):
		n = r.got[0].n
	}
	if n < firstYear || n > 2200 || r.lead.is("at") && !r.tokens[r.next-1].is("year") {
		r.next = was
		return false
	}
	r.setYear(n)
	r.loose = r.loose || r.point.month == 0 && !r.has(monthNames)
	return true
}

// setDate takes a day, a month and a year that may be zero or have two digits.
func (r *reader) setDate(f [3]int) {
	r.setDay(f[0])
	r.setMonth(f[1])
	if f[2] >= 100 {
		r.setYear(f[2])
	} else if f[2] > 0 {
		r.setYear(2000 + f[2])
	}
}

func (r *reader) setYear(n int) {
	if n < 1000 || n > 9999 {
		r.refuse(r.noSuchDay())
	}
	set(r, &r.point.within, period("year", r.today(), n-r.today().Year()))
}

func (r *reader) setMonth(n int) {
	if n < 1 || n > 12 {
		r.refuse(r.noSuchDay())
	}
	set(r, &r.point.month, time.Month(n))
}

func (r *reader) setDay(n int) {
	if n < 1 || n > 31 {
		r.refuse(r.noSuchDay())
	}
	set(r, &r.point.day, n)
}

func (p Phrase) noSuchDay() error {
	return text.Errorf("%.80q names a day that the calendar does not have; check the date and the weekday", p.said)
}

// relativeDay reads the days that depend on today, such as "tomorrow", "next week" and "Friday".
func (r *reader) relativeDay() bool {
	pt, today := r.point, r.today()
	switch {
	case r.take("now"):
		set(r, &pt.exact, r.now)
		r.loose = true
	case r.take(nearDays):
		set(r, &pt.within, period("day", today, r.got[0].index(nearDays)-2))
	case r.sees("this", parts) && r.take("this"):
		set(r, &pt.within, period("day", today, 0))
	case r.take(edges, "dash?"):
		set(r, &pt.edge, wordOf(r.got[0], edges))
		r.loose = r.loose || !r.has("week|month|year|"+months)
	case r.sees("ordinal", weekdays), r.sees("final", weekdays) && r.has("every|month|"+months):
		r.take("ordinal|final")
		pt.nth = r.got[0].n
		if r.got[0].is("final") {
			pt.nth = final
		}
	case r.take("workday"):
		r.addWeekdays(time.Monday, time.Friday)
	default:
		return r.weekOrLonger()
	}
	return true
}

// weekOrLonger reads a weekday, a weekend, a week, a month or a year, with any "next" or "last" before it.
func (r *reader) weekOrLonger() bool {
	pt, was, offset := r.point, r.next, 0
	for r.take("next|previous|last") {
		offset++
		if !r.got[0].is("next") {
			offset -= 2
		}
	}
	placed := r.take("current") || r.next > was
	coming := r.take("this")
	switch {
	case r.sees(weekdays) && offset == -1 && r.tokens[was].is("last"):
		set(r, &pt.within, dayRange{r.today().AddDate(0, 0, -7), r.today()})
		r.weekdayList()
	case r.sees("weekend|" + weekdays):
		if placed {
			set(r, &pt.within, period("week", r.today(), offset))
		}
		if r.take("weekend") {
			pt.weekend = true
			r.loose = r.loose || !placed && !coming && r.lead.is("the") && !r.lead.is("at|on")
		} else {
			r.weekdayList()
		}
	case r.sees("month") && !placed && !coming && (pt.day != 0 || pt.nth != 0):
		r.take("month") // "the 5th of the month" is any month's.
	case r.sees("week|month|year") && (placed || coming || pt.edge != "" || r.lead.is("the") ||
		r.sees("week|month|year", edges)):
		r.take("week|month|year")
		if !r.has("every") || placed || coming {
			set(r, &pt.within, period(wordOf(r.got[0], "week|month|year"), r.today(), offset))
		}
		r.loose = r.loose || !placed && !coming && !r.has(edges)
	default:
		r.next = was
		return false
	}
	r.loose = r.loose || offset < 0
	r.lead = token{senses: slices.DeleteFunc(r.lead.senses, func(s string) bool { return s == "of" })}
	return true
}

// weekdayList reads a weekday. In a repeat it also reads "Monday to Friday", and the numbers of 周一三五.
func (r *reader) weekdayList() {
	r.take(weekdays)
	first := time.Weekday(r.got[0].index(weekdays))
	r.addWeekdays(first, first)
	for r.has("every") {
		was := r.next
		r.take("and|" + rangeWords + "?")
		joint, t := r.got[0], r.peek()
		last := time.Weekday(t.index(weekdays))
		if t.chinese() && t.is("number") && t.n <= 6 && !r.sees("number", "oclock") {
			last = time.Weekday(t.n)
		}
		if last < 0 {
			r.next = was
			return
		}
		r.next++
		if !joint.is(rangeWords) {
			first = last
		}
		r.addWeekdays(first, last)
		first = last
	}
}

func (r *reader) addWeekdays(first, last time.Weekday) {
	for d := first; ; d = (d + 1) % 7 {
		if !slices.Contains(r.point.weekdays, d) {
			r.point.weekdays = append(r.point.weekdays, d)
		}
		if d == last {
			return
		}
	}
}

// checkDays completes what was said of a day, and refuses it if there is no such day from base on.
func (r *reader) checkDays(pt *point, base time.Time) {
	switch {
	case pt.counted.days != 0 && pt.counted.days%7 == 0 && pt.weekdays != nil: // "in two weeks on Friday"
		pt.within = period("week", pt.within.from, 0)
	case pt.counted.months != 0 && pt.day != 0:
		pt.within = period("month", pt.within.from, 0)
	}
	whole := *pt
	whole.exact, whole.edge = time.Time{}, ""
	switch found := whole.days(base); {
	case r.err != nil:
	case !pt.exact.IsZero() && whole.said(), len(pt.weekdays) > 1 && !r.repeats(), pt.weekend && pt.day != 0,
		pt.weekend && pt.weekdays != nil, pt.edge != "" && !found.long():
		r.refuse(r.twoTimes())
	case found == dayRange{}:
		r.refuse(r.noSuchDay())
	case pt.day != 0 && pt.weekdays != nil && !slices.Contains(pt.weekdays, found.from.Weekday()):
		r.refuse(text.Errorf("the weekday in %.80q is not that of %s; give only the date or only the weekday",
			r.said, found.from.Format(time.DateOnly)))
	}
}
