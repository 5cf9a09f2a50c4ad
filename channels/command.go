package channels

import (
	"regexp"
	"strings"
)

var commandName = regexp.MustCompile(`^/([A-Za-z][A-Za-z0-9_]{0,31})(?:[\s\p{Z}]|$)`)

// ParseCommand splits "/Name args" into the name, in lower case, and the arguments. Other text
// that starts with a slash, such as a path, is no command.
func ParseCommand(text string) (name, args string, ok bool) {
	text = strings.TrimSpace(text)
	match := commandName.FindStringSubmatch(text)
	if match == nil {
		return "", "", false
	}
	return strings.ToLower(match[1]), strings.TrimSpace(text[len(match[0]):]), true
}

// IsCommand reports whether text is a command.
func IsCommand(text string) bool { return commandName.MatchString(strings.TrimSpace(text)) }
