package search

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/internal/match"
)

// period is the time that a query names. The zero value is none.
type period struct{ from, to time.Time }

// monthNames are folded. "May" counts only beside a number or after "in".
var monthNames = []string{
	`january|январ[ьяе]`, `february|феврал[ьяе]`, `march|март[ае]?`, `april|апрел[ьяе]`, `may|ма[ияе]`, `june|июн[ьяе]`, `july|июл[ьяе]`,
	`august|август[ае]?`, `september|сентябр[ьяе]`, `october|октябр[ьяе]`, `november|ноябр[ьяе]`, `december|декабр[ьяе]`,
}

type datePatterns struct{ named, numbered, year, yesterday, lastWeek, lastMonth *regexp.Regexp }

var dates = sync.OnceValue(func() datePatterns {
	const day = `(?:(\d\d?)(?:st|nd|rd|th)? )?`
	return datePatterns{
		named:     regexp.MustCompile(` (in )?` + day + `(?:of )?(?:(` + strings.Join(monthNames, ")|(") + `)) ` + day + `(?:(\d{4}) )?`),
		numbered:  regexp.MustCompile(`(?:(\d{4}) ?年 ?)?(\d\d?) ?月(?: ?(\d\d?) ?[日号])?| (\d{4}) (\d\d) (\d\d) `),
		year:      regexp.MustCompile(`\b(20\d\d)\b`),
		yesterday: regexp.MustCompile(` yesterday | вчера |昨天`),
		lastWeek:  regexp.MustCompile(` last week | прошлои неделе |上周|上个?星期`),
		lastMonth: regexp.MustCompile(` last month | прошлом месяце |上个?月`),
	}
})

// periodOf reads a day, a month or a year from a query. One with no year is the latest that has begun.
func periodOf(query string, now time.Time) period {
	words := " " + strings.Join(strings.FieldsFunc(match.Fold(query), isSeparator), " ") + " "
	for _, m := range dates().named.FindAllStringSubmatch(words, -1) {
		names, day, year := m[3:15], m[2]+m[15], m[16]
		for i, name := range names {
			if name != "" && (name != "may" || m[1]+day+year != "") {
				return dated(year, strconv.Itoa(i+1), day, now)
			}
		}
	}
	if m := dates().numbered.FindStringSubmatch(words); m != nil {
		return dated(m[1]+m[4], m[2]+m[5], m[3]+m[6], now)
	}
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	switch year := dates().year.FindString(words); {
	case dates().yesterday.MatchString(words):
		return period{today.AddDate(0, 0, -1), today}
	case dates().lastWeek.MatchString(words):
		monday := today.AddDate(0, 0, -(int(today.Weekday())+6)%7)
		return period{monday.AddDate(0, 0, -7), monday}
	case dates().lastMonth.MatchString(words):
		first := today.AddDate(0, 0, 1-today.Day())
		return period{first.AddDate(0, -1, 0), first}
	case year != "":
		from := dated(year, "1", "", now).from
		return period{from, from.AddDate(1, 0, 0)}
	}
	return period{}
}

func dated(year, month, day string, now time.Time) period {
	number := func(digits string, otherwise int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return otherwise
	}
	from := time.Date(number(year, now.Year()), time.Month(number(month, 1)), number(day, 1), 0, 0, 0, 0, now.Location())
	if year == "" && from.After(now) {
		from = from.AddDate(-1, 0, 0)
	}
	if day == "" {
		return period{from, from.AddDate(0, 1, 0)}
	}
	return period{from, from.AddDate(0, 0, 1)}
}

// fit is 1 within the period. It falls over the days after, since people tell of things later.
func (p period) fit(at int64) float32 {
	const halving = 4 * 24 * 3600
	if p.from.IsZero() || at < p.from.Unix() {
		return 0
	}
	late := float32(max(at-p.to.Unix(), 0)) / halving
	return 1 / (1 + late*late)
}
