package secrets

import (
	"net/url"
	"strings"
)

const mark = "[secret]"

// Scrub replaces each of the non-empty values in text by a mark, also where a URL has escaped it.
// Values that overlap or touch share one mark, so no part of either is left.
func Scrub(text string, values ...string) string {
	var hidden []bool
	for _, value := range values {
		for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value)} {
			for from := 0; form != ""; from++ {
				offset := strings.Index(text[from:], form)
				if offset < 0 {
					break
				}
				if hidden == nil {
					hidden = make([]bool, len(text))
				}
				from += offset
				for i := range len(form) {
					hidden[from+i] = true
				}
			}
		}
	}
	if hidden == nil {
		return text
	}
	var clean strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			clean.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			clean.WriteString(mark)
		}
	}
	return clean.String()
}
