package documents

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// chartText gives the values that a chart was last drawn with, a row for each series.
func chartText(chart node) string {
	var title []string
	for _, words := range chart.child("chart").child("title").descendants("t") {
		title = append(title, words.text)
	}
	rows := []string{notation.Field("chart", cmp.Or(strings.Join(title, ""), "untitled")) + "\n"}
	var header string
	for _, series := range chart.descendants("ser") {
		points := func(name string) []string { return chartPoints(series.child(name), isOn(chart.child("date1904"))) }
		if labels := slices.Concat(points("cat"), points("xVal")); labels != nil {
			if row := notation.TableRow(slices.Concat([]string{""}, labels)); row != header {
				header = row
				rows = append(rows, row)
			}
		}
		name := []string{series.child("tx").descendant("v").text}
		rows = append(rows, notation.TableRow(slices.Concat(name, points("val"), points("yVal"))))
	}
	return strings.Join(rows, "")
}

// chartPoints returns a series' values. A point that has no value is an empty string.
func chartPoints(n node, from1904 bool) (values []string) {
	layout := timeLayout(n.descendant("formatCode").text)
	for _, point := range n.descendants("pt") {
		if at, err := strconv.ParseUint(point.attr("idx"), 10, 16); err == nil {
			values = append(values, make([]string, max(int(at)+1-len(values), 0))...)
			values[at] = strings.TrimSpace(values[at] + " " + chartValue(point.child("v").text, layout, from1904))
		}
	}
	return values
}

var (
	// formatLiterals matches what a number format does not fill in: quoted text, [Red] and escaped characters.
	formatLiterals = lazy.Regexp(`"[^"]*"|\[[^]]*\]|\\.`)
	dateCodes      = lazy.Regexp(`yy|mmm|\bd+\b`)
)

// timeLayout returns Go's layout for a number format that shows a date or a time of day, and "" for any other.
func timeLayout(format string) string {
	format = formatLiterals().ReplaceAllString(strings.ToLower(format), " ")
	var parts []string
	if dateCodes().MatchString(format) {
		parts = append(parts, time.DateOnly)
	}
	if strings.Contains(format, "h:mm") {
		parts = append(parts, time.TimeOnly)
	}
	return strings.Join(parts, " ")
}

// chartValue spells out a date, which a chart stores as a count of days.
func chartValue(value, layout string, from1904 bool) string {
	days, err := strconv.ParseFloat(value, 64)
	if err != nil || layout == "" {
		return value
	}
	date, err := excelize.ExcelDateToTime(days, from1904)
	if err != nil {
		return value
	}
	return date.Round(time.Second).Format(layout)
}
