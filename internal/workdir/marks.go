package workdir

import (
	"path"
	"strings"
)

// Marks has the paths whose text someone else may have written, in lower case. The value says whether they may
// have chosen the name too. A folder's mark holds for all below it. With nil Marks, every file counts as marked.
type Marks map[string]bool

// IsOutside reports whether someone else may have written a file's text.
func (m Marks) IsOutside(name string) bool {
	marked, _ := m.of(name)
	return marked
}

// NameIsOutside reports whether someone else may have chosen a file's name.
func (m Marks) NameIsOutside(name string) bool {
	_, named := m.of(name)
	return named
}

func (m Marks) of(name string) (marked, named bool) {
	if m == nil || InInbox(name) {
		return true, true
	}
	for name = strings.ToLower(name); name != "." && name != "/"; name = path.Dir(name) {
		isNamed, found := m[name]
		marked, named = marked || found, named || isNamed
	}
	return marked, named
}
