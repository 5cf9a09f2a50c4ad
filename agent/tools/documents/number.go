package documents

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// numberFormat is what a cell's format adds to the meaning of its number. It never rounds, and
// spells a date in the one way that cannot be mistaken.
type numberFormat struct {
	date, clock, duration, percent bool
	// whole and decimals are the fewest digits on each side of the point.
	whole, decimals int
	// before and after hold a currency or a unit.
	before, after string
}

// cellFormats returns the format of each style.
func cellFormats(styles node) (formats []cellFormat) {
	own := styles.child("numFmts").index("numFmtId")
	for _, style := range styles.child("cellXfs").children {
		id, _ := strconv.Atoi(style.attr("numFmtId"))
		formats = append(formats, parseFormat(cmp.Or(own[strconv.Itoa(id)].attr("formatCode"), builtIn(id))))
	}
	return formats
}

// builtIn returns a code with the sense of one that files name only by its number.
func builtIn(id int) string {
	switch id {
	case 2, 4, 7, 8, 39, 40, 43, 44:
		return "0.00"
	case 9:
		return "0%"
	case 10:
		return "0.00%"
	case 14, 15, 16, 17, 22, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58:
		return "d"
	case 18, 19, 20, 21, 32, 33, 34, 35, 45, 47, 52, 53, 55, 56:
		return "h"
	case 46:
		return "[h]"
	}
	return ""
}

// formatToken matches quoted text, brackets, an escape or padding, a number's pattern, or a character.
var formatToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)"[^"]*"|\[[^]]*]|[\\_*].|general|[0#?][0#?,.]*(?:e[+-][0#]+)?|.`)
})

// cellFormat has a format for the numbers from zero up, and one for those below.
type cellFormat struct{ positive, negative numberFormat }

func parseFormat(code string) cellFormat {
	sections := [][]string{nil}
	for _, token := range formatToken().FindAllString(code, -1) {
		if last := len(sections) - 1; token == ";" {
			sections = append(sections, nil)
		} else if token[0] == '[' && strings.ContainsAny(token, "<=>") {
			return cellFormat{} // a condition chooses the section
		} else {
			sections[last] = append(sections[last], token)
		}
	}
	f := cellFormat{parseSection(sections[0]), parseSection(sections[min(len(sections), 2)-1])}
	// The sign is always a minus.
	unsigned := strings.NewReplacer("-", "", "−", "", "(", "", ")", "")
	f.negative.before, f.negative.after = unsigned.Replace(f.negative.before), unsigned.Replace(f.negative.after)
	return f
}

// parseSection leaves a number bare if its format scales it or breaks it into pieces.
func parseSection(tokens []string) (f numberFormat) {
	var patterns []string
	side := &f.before
	for _, token := range tokens {
		lower := strings.ToLower(token)
		switch kind := lower[0]; {
		case strings.IndexByte("0#?", kind) >= 0 || lower == "general":
			patterns, side = append(patterns, lower), &f.after
		case strings.HasPrefix(token, "[$"):
			currency, _, _ := strings.Cut(strings.TrimSuffix(token[2:], "]"), "-")
			*side += currency
		case kind == '[':
			f.duration = f.duration || strings.Trim(lower, "[hms]") == ""
		case kind == '"' || kind == '\\':
			*side += strings.Trim(token, `"\`)
		case strings.IndexByte("ydmhs", kind) >= 0:
			f.date, f.clock = true, f.clock || kind == 'h' || kind == 's'
		case kind != '_' && kind != '*' && kind != '@':
			*side, f.percent = *side+token, f.percent || kind == '%'
		}
	}
	if f.date || f.duration {
		return f
	} else if len(patterns) != 1 || strings.HasSuffix(patterns[0], ",") || strings.Contains(patterns[0], ",.") {
		return numberFormat{}
	}
	if whole, decimals, _ := strings.Cut(patterns[0], "."); !strings.Contains(patterns[0], "e") {
		f.whole, f.decimals = strings.Count(whole, "0"), strings.Count(decimals, "0")
	}
	return f
}

// lastDay is the number of the last date that a spreadsheet can show, in the year 9999.
const lastDay = 2958465

func (c cellFormat) apply(stored string, from1904 bool) string {
	number, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	f, sign := c.positive, ""
	if number < 0 {
		f, sign = c.negative, "-"
	}
	switch timed := f.date || f.duration; {
	case err != nil || timed && !(0 <= number && number <= lastDay):
		return stored
	case timed:
		return f.moment(number, from1904)
	case f.percent:
		number *= 100
	}
	// A spreadsheet keeps 15 digits; the rest is noise.
	size, _ := strconv.ParseFloat(strconv.FormatFloat(math.Abs(number), 'e', 14, 64), 64)
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(size, 'f', -1, 64), ".")
	zeros := func(n int) string { return strings.Repeat("0", max(n, 0)) }
	digits := strings.TrimSuffix(zeros(f.whole-len(whole))+whole+"."+decimals+zeros(f.decimals-len(decimals)), ".")
	return sign + strings.TrimSpace(f.before+digits+f.after)
}

// moment spells a number of days.
func (f numberFormat) moment(days float64, from1904 bool) string {
	whole, fraction := math.Modf(days)
	clock := time.Duration(fraction * float64(24*time.Hour)).Round(time.Millisecond)
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case f.duration && days < 100_000: // a Duration holds no more
		return (time.Duration(whole)*24*time.Hour + clock).String()
	case from1904:
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 60: // spreadsheets take 1900 for a leap year
		whole++
	}
	layout := "2006-01-02 15:04:05.999"
	if f.clock && days < 1 {
		layout = "15:04:05.999"
	} else if clock == 0 && !f.clock {
		layout = time.DateOnly
	}
	return strings.TrimSuffix(start.AddDate(0, 0, int(whole)).Add(clock).Format(layout), ":00")
}
