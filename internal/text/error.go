package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// translatable is an error that remembers its wording, so that it can be said in another language.
type translatable struct {
	plain  error
	format string
	args   []any
}

// Errorf is [fmt.Errorf] for an error that a person may read. Its format is a key of the catalogue.
func Errorf(format string, args ...any) error {
	if false {
		_ = fmt.Errorf(format, args...) // This makes go vet check the callers' formats.
	}
	return &translatable{fmt.Errorf(english.plurals(format, args), args...), format, args}
}

func (e *translatable) Error() string { return e.plain.Error() }

func (e *translatable) Unwrap() error { return e.plain }

// Explain translates an error for a person. What came from a library or a server stays as it is.
func Explain(say *Printer, err error) string {
	if e, ok := err.(*translatable); ok { //nolint:errorlint // Each link of the chain is translated by itself.
		args := slices.Clone(e.args)
		for i, arg := range args {
			if cause, ok := arg.(error); ok {
				args[i] = Explain(say, cause)
			}
		}
		format := piece().ReplaceAllStringFunc(say.plurals(Label(say, e.format), args), func(verb string) string {
			return strings.Replace(verb, "w", "v", 1)
		})
		return fmt.Sprintf(format, args...)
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
