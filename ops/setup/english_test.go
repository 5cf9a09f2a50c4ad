package setup

import "bridge/internal/text"

// The tests read English, whatever the locale.
func init() { say = text.For("en") }
