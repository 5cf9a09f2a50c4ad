// Package spoken rewrites a text as a person would read it aloud. Plain numbers are left to the phonemiser.
package spoken

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

// rule rewrites what a pattern matches. Its function is given the match, and then the groups.
type rule struct {
	pattern func() *regexp.Regexp
	rewrite func(match []string) string
}

func (r rule) apply(words string) string {
	var b strings.Builder
	end := 0
	for _, at := range r.pattern().FindAllStringSubmatchIndex(words, -1) {
		match := make([]string, len(at)/2)
		for i := range match {
			if at[2*i] >= 0 {
				match[i] = words[at[2*i]:at[2*i+1]]
			}
		}
		b.WriteString(words[end:at[0]])
		b.WriteString(r.rewrite(match))
		end = at[1]
	}
	return b.String() + words[end:]
}

// Text returns the words to say in a language, which is an ISO 639-1 code. Lines are kept.
func Text(words, language string) string {
	rules := []rule{webAddress, isoDate(language), phoneNumber}
	switch language {
	case "en":
		rules = append(rules, english...)
	case "zh":
		rules = append(rules, chineseClock)
	}
	words = degrees.Replace(words)
	for _, r := range rules {
		words = r.apply(words)
	}
	return strings.Map(sayable, words)
}

var degrees = strings.NewReplacer("℃", "°C", "℉", "°F")

// sayable turns separators into a pause, and drops pictures and whatever espeak-ng would take for a command.
func sayable(r rune) rune {
	switch {
	case r == '\n' || r == '°':
		return r
	case strings.ContainsRune("·•|→", r):
		return ','
	case strings.ContainsRune("[]<>*_`~^", r), unicode.IsControl(r):
		return ' '
	case unicode.In(r, unicode.So, unicode.Sk, unicode.Me, unicode.Cf, unicode.Co, unicode.Variation_Selector):
		return -1
	}
	return r
}

// webAddress is read as the name of its site.
var webAddress = rule{
	lazy.Regexp(`(?i)\b(?:https?://(?:[^\s/@]*@)?(?:www\.)?|www\.)([\pL\d-]+(?:\.[\pL\d-]+)*)(?:[:/?#]\S*[^\s.,;:!?)]|/)?`),
	func(m []string) string { return m[1] },
}

func isoDate(language string) rule {
	return rule{isoDatePattern, func(m []string) string {
		day, err := time.Parse(time.DateOnly, m[1])
		if say := text.For(language); err == nil && say.Tag == language {
			return say.Time(day, "2 January 2006") + strings.Replace(m[2], "T", " ", 1)
		}
		return m[0]
	}}
}

var isoDatePattern = lazy.Regexp(`\b(\d{4}-\d\d-\d\d)(T|\b)`)

// phoneNumber is read digit by digit, with a pause after each group.
var phoneNumber = rule{
	lazy.Regexp(`\+\d[\d ()-]{6,}\d|(?:\(\d{3}\) ?|\b\d{3}-)\d{3}-\d{4}\b`),
	func(m []string) string {
		groups := strings.FieldsFunc(m[0], func(r rune) bool { return strings.ContainsRune(" ()-", r) })
		for i, group := range groups {
			groups[i] = strings.Join(strings.Split(group, ""), " ")
		}
		return strings.Join(groups, ", ")
	},
}

var chineseClock = rule{
	lazy.Regexp(`\b0?(\d|1\d|2[0-3]):([0-5]\d)\b`),
	func(m []string) string {
		if m[2] == "00" {
			return m[1] + "点"
		}
		return m[1] + "点" + m[2] + "分"
	},
}
