package notation

import (
	"strconv"
	"strings"
)

// Numeral spells the number of a list's item. The format has Word's name, such as lowerLetter or upperRoman.
func Numeral(n int, format string) string {
	spelled := strconv.Itoa(n)
	switch {
	case n < 1 || n > 39:
	case strings.HasSuffix(format, "Letter") && n <= 26:
		spelled = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman"):
		spelled = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(spelled)
	}
	return spelled
}
