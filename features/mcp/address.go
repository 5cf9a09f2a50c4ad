package mcp

import (
	"bytes"
	"encoding/json"
	"slices"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"bridge/internal/lazy"
)

// plainAddress matches a URL, a network path or an IP address.
var plainAddress = lazy.Regexp(`(?i)[/\\]{2}|\b(https?|ftp|wss?):|\d+(\.\d+){3}|::[\da-f]|([\da-f]+:){7}`)

// dottedName captures the last part of a name that does not follow a slash, as a file's would.
var dottedName = lazy.Regexp(`(?:^|[^\pL\d_./-])(?:[\pL\d_-]+[.。．｡])+([\pL\d-]+)`)

// holdsAddress reports whether a string in the input could name another machine. A bare file
// name such as notes.md could.
func holdsAddress(input json.RawMessage) bool {
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		value, _ := token.(string)
		if plainAddress().MatchString(value) || slices.ContainsFunc(dottedName().FindAllStringSubmatch(value, -1), func(name []string) bool {
			top, _ := idna.Lookup.ToASCII(name[1])
			_, isDomain := publicsuffix.PublicSuffix("a." + top)
			return isDomain
		}) {
			return true
		}
	}
	return false
}
