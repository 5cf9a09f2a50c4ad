package spoken

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"bridge/internal/lazy"
)

const (
	clock  = `([01]?\d|2[0-3]):([0-5]\d)`
	months = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`
)

// english holds the rules in their order.
var english = []rule{
	{lazy.Regexp(`(\d) ?– ?(\d)|(:\d\d)-(\d)`), func(m []string) string { return m[1] + m[3] + " to " + m[2] + m[4] }},
	{lazy.Regexp(`(?i)(^|[^\d:])` + clock + `(?::00)?(?: ?([ap])(?:m\b|\.m\.)|\b)(:\d)?`), sayClock},
	{lazy.Regexp(`(?i)\b(\d\d?) ?([ap])(?:m\b|\.m\.)`), func(m []string) string { return m[1] + " " + halfOfDay(m[2]) }},
	{lazy.Regexp(`\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\.?(,? (?:\d|` + months + `\b))`), sayWeekday},
	{lazy.Regexp(`(\bthe )?\b([1-9]|[12]\d|3[01]) ` + months + `\b`), func(m []string) string {
		return "the " + ordinal(m[2]) + " of " + month(m[3])
	}},
	{lazy.Regexp(`\b` + months + ` ([1-9]|[12]\d|3[01])\b([,.]\d| [AP]M| o'clock| oh \d| \d\d\b)?`), func(m []string) string {
		if m[3] != "" {
			return m[0]
		}
		return month(m[1]) + " " + ordinal(m[2])
	}},
	{lazy.Regexp(`([$€£])(\d+(?:,\d{3})*)(?:\.(\d+))?( (?:thousand|million|billion))?`), sayMoney},
	{lazy.Regexp(`\b(\d+(?:[.,]\d+)*) ?(km/h|km|cm|mm|kg|mg|ml|min|h|[kKMGT]B|[KMG]iB|mph|°C|°F)\b`), sayMeasure},
	{lazy.Regexp(`(^|\s)(\d{1,4})-(\d{1,4})([\s.,;!?]|$)`), sayRange},
	{lazy.Regexp(`(\d) ?\^ ?(\d)`), func(m []string) string { return m[1] + " to the power of " + m[2] }},
	{lazy.Regexp(` ([*<>]) `), func(m []string) string { return " " + operators[m[1]] + " " }},
	{lazy.Regexp(`#(\d)`), func(m []string) string { return "number " + m[1] }},
	{lazy.Regexp(`\b(?:Mrs?|Ms|Dr|e\.g|i\.e|vs|approx)\.`), func(m []string) string { return abbreviations[m[0]] }},
}

// abbreviations would otherwise end a sentence.
var abbreviations = map[string]string{
	"Mr.": "Mister", "Mrs.": "Mrs", "Ms.": "Ms", "Dr.": "Doctor", "e.g.": "for example", "i.e.": "that is", "vs.": "versus",
	"approx.": "about",
}

var operators = map[string]string{"*": "times", "<": "is less than", ">": "is greater than"}

func halfOfDay(letter string) string { return strings.ToUpper(letter) + "M" }

// sayClock names the half of the day wherever the text tells it.
func sayClock(m []string) string {
	before, written, minutes, half := m[1], m[2], m[3], m[4]
	if m[5] != "" {
		return m[0] // It has seconds, so it is a length of time.
	}
	hour, _ := strconv.Atoi(written)
	switch {
	case hour > 12:
		hour, half = hour-12, "p"
	case hour == 0:
		hour, half = 12, "a"
	case half == "" && written[0] == '0':
		half = "a"
	}
	said := strconv.Itoa(hour)
	switch {
	case minutes == "00" && half == "":
		said += " o'clock"
	case minutes[0] != '0':
		said += " " + minutes
	case minutes != "00":
		said += " oh " + minutes[1:]
	}
	if half != "" {
		said += " " + halfOfDay(half)
	}
	return before + said
}

func ordinal(digits string) string {
	n, _ := strconv.Atoi(digits)
	return humanize.Ordinal(n)
}

func month(short string) string {
	parsed, _ := time.Parse("Jan", short)
	return parsed.Month().String()
}

func sayWeekday(m []string) string {
	day := time.Sunday
	for !strings.HasPrefix(day.String(), m[1]) {
		day++
	}
	return day.String() + m[2]
}

func counted(number, unit string) string {
	if number == "1" {
		return number + " " + fmt.Sprintf(unit, "")
	}
	return number + " " + fmt.Sprintf(unit, "s")
}

// In the names of currencies and units, %s is where the plural's ending goes.
var (
	currencies = map[string]string{"$": "dollar%s", "€": "euro%s", "£": "pound%s"}
	units      = map[string]string{
		"km/h": "kilometre%s an hour", "km": "kilometre%s", "cm": "centimetre%s", "mm": "millimetre%s", "mph": "mile%s an hour",
		"kg": "kilogram%s", "mg": "milligram%s", "ml": "millilitre%s", "min": "minute%s", "h": "hour%s",
		"kB": "kilobyte%s", "KB": "kilobyte%s", "MB": "megabyte%s", "GB": "gigabyte%s", "TB": "terabyte%s",
		"°C": "degree%s Celsius", "°F": "degree%s Fahrenheit",
	}
)

func sayMoney(m []string) string {
	currency, whole, fraction, scale := currencies[m[1]], m[2], m[3], m[4]
	switch {
	case fraction == "" || fraction == "00":
		return counted(whole+scale, currency)
	case len(fraction) == 2 && scale == "" && whole != "0":
		return counted(whole, currency) + " " + strings.TrimPrefix(fraction, "0")
	}
	return counted(whole+"."+fraction+scale, currency)
}

func sayMeasure(m []string) string { return counted(m[1], units[strings.Replace(m[2], "iB", "B", 1)]) }

// sayRange leaves a score or a code, such as 3-1 or 555-1234, as it is.
func sayRange(m []string) string {
	from, _ := strconv.Atoi(m[2])
	to, _ := strconv.Atoi(m[3])
	if from >= to || len(m[2]) == 3 && len(m[3]) == 4 {
		return m[0]
	}
	return m[1] + m[2] + " to " + m[3] + m[4]
}
