package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"

	"bridge/internal/text"
)

const maxID = 64

// safe replaces each character that a provider refuses in a tool's name with _.
func safe(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r <= unicode.MaxASCII && unicode.In(r, unicode.Letter, unicode.Digit) {
			return r
		}
		return '_'
	}, name)
}

// prefix starts the ids of one server's tools, and of no other's: its only double underscore
// is at its end.
func prefix(server string) string {
	plain := strings.Join(strings.FieldsFunc(safe(server), func(r rune) bool { return r == '_' }), "_")
	return "mcp_" + fit(server, plain, 24) + "__"
}

// actionID depends on nothing but the two names, so that a waiting card cannot come to mean
// another tool when the server's list changes.
func actionID(server, tool string) string {
	start := prefix(server)
	return start + fit(tool, safe(tool), maxID-len(start))
}

// fit returns a name as it is if it is plain and short, and otherwise the start of its plain
// form with a hash.
func fit(name, plain string, size int) string {
	if name == plain && len(name) <= size {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", text.Clip(plain, size-9), sum[:4])
}
