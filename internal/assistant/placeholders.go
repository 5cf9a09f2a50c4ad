package assistant

import (
	"slices"
	"strings"

	"bridge/internal/lazy"
)

const (
	// namePattern matches a variable's name, and spacePattern any of Unicode's white space.
	namePattern  = `[\pL_][\pL\pN_]*`
	spacePattern = `[\s\v\x85\pZ]*`
)

// placeholder matches a {{name}}, and captures the name.
var placeholder = lazy.Regexp(`\{\{` + spacePattern + `(` + namePattern + `)` + spacePattern + `\}\}`)

// splitAt returns the parts of a text between its placeholders of one name.
func splitAt(text, name string) (parts []string) {
	at := 0
	for _, found := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		if text[found[2]:found[3]] == name {
			parts = append(parts, text[at:found[0]])
			at = found[1]
		}
	}
	return append(parts, text[at:])
}

// expand fills each placeholder once, so that no value is expanded again. An unknown name is left as it
// is, and added to unknown.
func expand(text string, value func(name string) (string, bool), unknown *[]string) string {
	return placeholder().ReplaceAllStringFunc(text, func(written string) string {
		name := strings.TrimSpace(strings.Trim(written, "{}"))
		if filled, known := value(name); known {
			return filled
		}
		if !slices.Contains(*unknown, name) {
			*unknown = append(*unknown, name)
		}
		return written
	})
}
