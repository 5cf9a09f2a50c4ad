package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// worded is an error that remembers its wording, so that it can be said in another language.
type worded struct {
	english error
	format  string
	args    []any
}

// Errorf is [fmt.Errorf] for an error that a person may read. Its format is a key of the catalogue.
func Errorf(format string, args ...any) error {
	return &worded{fmt.Errorf(format, args...), format, args}
}

func (e *worded) Error() string { return e.english.Error() }

func (e *worded) Unwrap() error { return e.english }

// Explain words an error for a person. What came from a library or a server stays as it is.
func Explain(say *Printer, err error) string {
	if e, ok := err.(*worded); ok { //nolint:errorlint // Each link of the chain is worded by itself.
		args := slices.Clone(e.args)
		for i, arg := range args {
			if cause, ok := arg.(error); ok {
				args[i] = Explain(say, cause)
			}
		}
		return say.Sprintf(strings.ReplaceAll(e.format, "%w", "%v"), args...)
	}
	causes := []error{errors.Unwrap(err)}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		causes = joined.Unwrap()
	}
	message := err.Error()
	for _, cause := range causes {
		if cause != nil {
			message = strings.Replace(message, cause.Error(), Explain(say, cause), 1)
		}
	}
	return message
}
