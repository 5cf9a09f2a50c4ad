package reminders

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/internal/civil"
)

// phrase gathers what the words for a time have said. Only those at the start or the end of a
// request count, so that "May" or "10-15" inside its text is left alone.
type phrase struct {
	now time.Time // on the wall

	wait         time.Duration
	date         time.Time
	weekdays     []string // as cron numbers them
	hour, minute int
	timed        bool
	// every is a repeat: "day", or "N unit".
	every string
	bad   bool
}

// The words are English and Russian. Each list is in the order of its numbers.
var (
	weekdayWords = []string{
		`sun(?:days?)?|воскресень[ея]м?`, `mon(?:days?)?|понедельник(?:ам)?`, `tues?(?:days?)?|вторник(?:ам)?`, `wed(?:nesdays?)?|сред(?:у|ам)`,
		`thu(?:rs(?:days?)?)?|четверг(?:ам)?`, `fri(?:days?)?|пятниц(?:у|ам)`, `sat(?:urdays?)?|суббот(?:у|ам)`,
	}
	monthWords = []string{
		`jan(?:uary)?|января`, `feb(?:ruary)?|февраля`, `mar(?:ch)?|марта`, `apr(?:il)?|апреля`, `may|мая`, `june?|июня`,
		`july?|июля`, `aug(?:ust)?|августа`, `sep(?:t(?:ember)?)?|сентября`, `oct(?:ober)?|октября`, `nov(?:ember)?|ноября`, `dec(?:ember)?|декабря`,
	}
	unitWords = []string{`s|secs?|seconds?|секунд[уы]?`, `m|mins?|minutes?|минут[уы]?`, `h|hrs?|hours?|час(?:а|ов)?`, `d|days?|день|дня|дней`, `w|weeks?|недел[юиь]`}
	unitNames = []string{"second", "minute", "hour", "day", "week"}
)

func either(words []string) string { return "(" + strings.Join(words, "|") + ")" }

// numbering returns a function that tells which of the words it is given.
func numbering(words []string) func(string) int {
	groups := regexp.MustCompile("^(?:(" + strings.Join(words, ")|(") + "))$")
	return func(word string) int { return slices.Index(groups.FindStringSubmatch(word)[1:], word) }
}

func number(digits string) int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 1 // "an hour", "every week"
	}
	return n
}

type clause struct {
	pattern *regexp.Regexp
	apply   func(p *phrase, m []string)
}

var clauses = sync.OnceValue(func() (all []clause) {
	add := func(pattern string, apply func(p *phrase, m []string)) {
		all = append(all, clause{regexp.MustCompile(`^(?:` + pattern + `)[,:]?(?: |$)`), apply})
	}
	unit, weekday, month := either(unitWords), either(weekdayWords), either(monthWords)
	whichUnit, whichWeekday, whichMonth := numbering(unitWords), numbering(weekdayWords), numbering(monthWords)
	add(`in half an hour|через полчаса`, func(p *phrase, _ []string) { p.wait += 30 * time.Minute })
	add(`(?:in|через) (\d{1,4} ?|an? )?`+unit+`(?: ?(?:and )?(\d{1,2}) ?(?:`+unitWords[1]+`))?`, func(p *phrase, m []string) {
		minutes, _ := strconv.Atoi(m[3])
		if wait := time.Duration(number(strings.TrimSpace(m[1]))) * units[unitNames[whichUnit(m[2])]]; wait%day == 0 && whichUnit(m[2]) > 2 {
			p.date = p.now.Truncate(day).Add(wait)
		} else {
			p.wait += wait + time.Duration(minutes)*time.Minute
		}
	})
	add(`every ?day|daily|каждый день|ежедневно`, func(p *phrase, _ []string) { p.every = "day" })
	add(`every weekday|(?:on )?weekdays|по будням`, func(p *phrase, _ []string) { p.every, p.weekdays = "day", []string{"1-5"} })
	add(`(?:every|кажд(?:ые|ый|ую)) (?:(\d{1,4}) ?)?`+unit, func(p *phrase, m []string) {
		p.every = fmt.Sprint(number(m[1]), " ", unitNames[whichUnit(m[2])], "s")
	})
	add(`(?:(every|кажд(?:ый|ую|ое)|по)|on|next|and|во?|и)? ?`+weekday, func(p *phrase, m []string) {
		if p.weekdays = append(p.weekdays, strconv.Itoa(whichWeekday(m[2]))); m[1] != "" || strings.HasSuffix(m[2], "days") {
			p.every = "day"
		}
	})
	add(`(today|сегодня)|(tomorrow|завтра)|((?:the )?day after tomorrow|послезавтра)`, func(p *phrase, m []string) {
		p.date = p.now.Truncate(day).AddDate(0, 0, slices.IndexFunc(m[1:], func(s string) bool { return s != "" }))
	})
	add(`(?:on )?(\d{4})-(\d\d)-(\d\d)`, func(p *phrase, m []string) { p.setDate(m[1], number(m[2]), m[3]) })
	add(`(?:on )?(?:the )?(\d{1,2})(?:st|nd|rd|th)? (?:of )?`+month+`(?: (20\d\d))?`, func(p *phrase, m []string) { p.setDate(m[3], 1+whichMonth(m[2]), m[1]) })
	add(`(?:on )?`+month+` (\d{1,2})(?:st|nd|rd|th)?(?:,? (20\d\d))?`, func(p *phrase, m []string) { p.setDate(m[3], 1+whichMonth(m[1]), m[2]) })
	const half = `(am|pm|утра|дня|вечера)`
	add(`(?:at|в) (\d{1,2})(?:[:.](\d\d))? ?`+half+`?`, (*phrase).setTime)
	add(`(\d{1,2}):(\d\d) ?`+half+`?`, (*phrase).setTime)
	add(`(\d{1,2})() ?`+half, (*phrase).setTime)
	add(`at noon|в полдень`, func(p *phrase, _ []string) { p.hour, p.minute, p.timed = 12, 0, true })
	return all
})

func (p *phrase) setDate(year string, month int, dayOfMonth string) {
	p.date = time.Date(number(cmp.Or(year, strconv.Itoa(p.now.Year()))), time.Month(month), number(dayOfMonth), 0, 0, 0, 0, time.UTC)
	if year == "" && p.date.Before(p.now.Truncate(day)) {
		p.date = time.Date(p.now.Year()+1, time.Month(month), number(dayOfMonth), 0, 0, 0, 0, time.UTC)
	}
	p.bad = p.bad || int(p.date.Month()) != month
}

// setTime takes a bare "at 5" for the afternoon, since nobody says that of five in the morning.
func (p *phrase) setTime(m []string) {
	p.hour, p.minute, p.timed = number(m[1]), number(cmp.Or(m[2], "0")), true
	p.bad = p.bad || p.hour > 23 || p.minute > 59
	switch m[3] {
	case "am", "утра":
		p.hour %= 12
	case "pm", "дня", "вечера":
		p.hour = p.hour%12 + 12
	default:
		if m[2] == "" && p.hour >= 1 && p.hour <= 6 && m[1][0] != '0' {
			p.hour += 12
		}
	}
}

// consume reads clauses from the start of words, and returns how many words they took.
func (p *phrase) consume(words []string) (taken int) {
	for {
		rest := strings.ToLower(strings.Join(words[taken:min(taken+phraseWords, len(words))], " "))
		i := slices.IndexFunc(clauses(), func(c clause) bool { return c.pattern.MatchString(rest) })
		if i < 0 {
			return taken
		}
		match := clauses()[i].pattern.FindStringSubmatch(rest)
		was := *p
		clauses()[i].apply(p, match)
		// In "at 4 leave for the train at 5", only a reader knows which time is meant.
		p.bad = p.bad || was.timed && (p.hour != was.hour || p.minute != was.minute) ||
			restated(was.date, p.date) || restated(was.wait, p.wait) || restated(was.every, p.every)
		taken += len(strings.Fields(match[0]))
	}
}

func restated[T comparable](was, now T) bool {
	var unsaid T
	return was != unsaid && was != now
}

// phraseWords is the most words that a time takes.
const phraseWords = 12

// parse splits a request such as "call Ann tomorrow at 5pm" into its time and its text.
func parse(request string, now time.Time, zone *time.Location) (when When, text string, ok bool) {
	words := strings.Fields(strings.TrimRight(request, ".! "))
	if len(words) > 0 && slices.Contains([]string{"me", "мне"}, strings.ToLower(words[0])) {
		words = words[1:]
	}
	p := phrase{now: civil.Wall(now.In(zone))}
	words = words[p.consume(words):]
	for start := max(len(words)-phraseWords, 1); start < len(words); start++ {
		if tried := p; tried.consume(words[start:]) == len(words)-start {
			p, words = tried, words[:start]
		}
	}
	if len(words) > 1 && strings.EqualFold(words[0], "to") {
		words = words[1:]
	}
	when, ok = p.when()
	return when, strings.Join(words, " "), ok
}

// morning is the hour of a day that is given without a time.
const morning = 9

func (p phrase) when() (w When, ok bool) {
	dated := !p.date.IsZero() || len(p.weekdays) > 0
	switch {
	case p.bad || p.wait > 0 && (dated || p.timed || p.every != "") || len(p.weekdays) > 1 && p.every != "day":
		return w, false
	case !p.date.IsZero() && len(p.weekdays) > 0 && strconv.Itoa(int(p.date.Weekday())) != p.weekdays[0]:
		return w, false
	case p.wait > 0:
		return When{In: p.wait.String()}, true
	case !p.timed:
		p.hour = morning
	}
	if p.every == "day" {
		return When{Repeat: fmt.Sprintf("%d %d * * %s", p.minute, p.hour, cmp.Or(strings.Join(p.weekdays, ","), "*"))}, p.date.IsZero()
	} else if p.every != "" {
		w.Repeat = "every " + p.every
	}
	if !dated && !p.timed {
		return w, p.every != ""
	}
	at := cmp.Or(p.date, p.now.Truncate(day)).Add(time.Duration(p.hour)*time.Hour + time.Duration(p.minute)*time.Minute)
	for p.date.IsZero() && (!at.After(p.now) || len(p.weekdays) > 0 && strconv.Itoa(int(at.Weekday())) != p.weekdays[0][:1]) {
		at = at.Add(day)
	}
	w.At = at.Format("2006-01-02T15:04")
	return w, true
}
