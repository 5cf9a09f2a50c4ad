package text

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"bridge/internal/lazy"
)

func englishForm(n int64) int {
	if n == 1 {
		return 0
	}
	return 1
}

func russianForm(n int64) int {
	switch last, teen := n%10, n%100/10 == 1; {
	case last == 1 && !teen:
		return 0
	case last >= 2 && last <= 4 && !teen:
		return 1
	}
	return 2
}

// piece matches a verb, with its argument's index and its letter, or a word's plural forms.
var piece = lazy.Regexp(`%[-+# 0-9.]*(?:\[(\d+)\])?([a-zA-Z%])|\{[^{}|]*\|[^{}]*\}`)

// verb is a place in a format that shows an argument.
type verb struct {
	at, arg int
	letter  byte
}

func verbs(format string) (found []verb) {
	next := 0
	for _, m := range piece().FindAllStringSubmatchIndex(format, -1) {
		if m[4] < 0 || format[m[4]] == '%' {
			continue
		}
		if m[2] >= 0 {
			next, _ = strconv.Atoi(format[m[2]:m[3]])
			next--
		}
		found = append(found, verb{m[0], next, format[m[4]]})
		next++
	}
	return found
}

// plurals replaces each {card|cards} in a format with the form that its count needs.
func (p *Printer) plurals(format string, args []any) string {
	if !strings.Contains(format, "|") {
		return format
	}
	var chosen strings.Builder
	done := 0
	for _, m := range piece().FindAllStringIndex(format, -1) {
		counted := -1
		for _, v := range verbs(format) {
			if v.letter == 'd' && v.arg < len(args) && (counted < 0 || v.at < m[0]) {
				counted = v.arg
			}
		}
		if format[m[0]] == '{' && counted >= 0 {
			forms := strings.Split(format[m[0]+1:m[1]-1], "|")
			chosen.WriteString(format[done:m[0]] + forms[min(p.form(magnitude(args[counted])), len(forms)-1)])
			done = m[1]
		}
	}
	return chosen.String() + format[done:]
}

func magnitude(count any) int64 {
	if grouped, ok := count.(Grouped); ok {
		count = grouped.n
	}
	switch v := reflect.ValueOf(count); {
	case v.CanInt():
		return max(v.Int(), -v.Int())
	case v.CanUint():
		return int64(v.Uint() % 1e18)
	}
	return 0
}

// Grouped is a number that %d shows with its thousands set apart. Other numbers are shown plain.
type Grouped struct {
	n         int64
	separator string
}

// Number groups a large count.
func (p *Printer) Number(n int64) Grouped { return Grouped{n, p.thousands} }

// Format implements [fmt.Formatter].
func (g Grouped) Format(f fmt.State, _ rune) {
	_, _ = fmt.Fprint(f, strings.ReplaceAll(humanize.Comma(g.n), ",", g.separator))
}
