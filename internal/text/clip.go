package text

import (
	"strings"
	"unicode/utf8"

	"bridge/internal/lazy"
)

// Clip returns the longest start of s that has at most n bytes and splits no character.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 0; back < utf8.UTFMax-1 && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:max(n, 0)]
}

// Line returns s on one line of about n bytes at most, with an ellipsis if it was cut.
func Line(s string, n int) string {
	s = strings.Join(strings.Fields(Clip(s, 8*n)), " ")
	if clipped := Clip(s, n); clipped != s {
		return clipped + "…"
	}
	return s
}

// Name returns a test for names that match a pattern and have at most n characters. The length is
// kept out of the pattern, since counted Unicode classes take megabytes to compile.
func Name(pattern string, n int) func(string) bool {
	compiled := lazy.Regexp("^(?:" + pattern + ")$")
	return func(s string) bool { return utf8.RuneCountInString(s) <= n && compiled().MatchString(s) }
}
