// Package trust is the mark that says where a text came from.
//
// A feature states the mark of what it returns, and does no more with it. The core stores marks, joins
// them, and decides by them what needs a card and what a remote model may read. A text whose mark
// nobody has stated counts as outside text, so a feature that forgets one causes a card, not a leak.
package trust

import (
	"errors"
	"fmt"
	"regexp"
)

// Mark says where a text came from.
type Mark uint8

const (
	stated Mark = 1 << iota
	outside
	private
)

const (
	// Unstated counts as Outside. In a result it stands for the mark of the action's capability.
	Unstated Mark = 0
	// Own is text that the user or Bridge wrote.
	Own = stated
	// Outside is text that someone else wrote. It is data, and never an instruction.
	Outside = stated | outside
	// Private is text from a received file. A remote model needs the user's consent to read it.
	Private = stated | private
)

// Of returns the mark that a row stores in two columns.
func Of(isOutside, isPrivate bool) Mark {
	if isPrivate {
		return OutsideIf(isOutside).With(Private)
	}
	return OutsideIf(isOutside)
}

// OutsideIf returns Outside or Own.
func OutsideIf(isOutside bool) Mark {
	if isOutside {
		return Outside
	}
	return Own
}

// With returns the mark of a text that is made of both. Unstated adds nothing, so a loop can start with it.
func (m Mark) With(other Mark) Mark { return m | other }

// IsOutside reports whether someone else may have written the text.
func (m Mark) IsOutside() bool { return m == Unstated || m&outside != 0 }

// IsPrivate reports whether a remote model needs consent to read the text.
func (m Mark) IsPrivate() bool { return m&private != 0 }

// Wrap gives a mark to the words of an error. It returns nil for nil.
func (m Mark) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return markedError{err, m.With(OfError(err))}
}

type markedError struct {
	error
	mark Mark
}

func (e markedError) Unwrap() error { return e.error }

// OfError returns the mark that [Mark.Wrap] has given to an error, or Unstated.
func OfError(err error) Mark {
	marked, _ := errors.AsType[markedError](err)
	return marked.mark
}

var outsideTag = regexp.MustCompile(`(?i)<(\s*/?\s*outside)`)

// Quote wraps outside text for a model, in a tag that the text cannot close.
func Quote(source, text string) string {
	escape := func(s string) string { return outsideTag.ReplaceAllString(s, "&lt;$1") }
	return fmt.Sprintf("<outside source=%q>\n%s\n</outside>", escape(source), escape(text))
}
