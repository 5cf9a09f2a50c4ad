// Package questions has the types with which a part of Bridge asks for its settings during set-up.
// Every text in them is a key of the text catalogue.
package questions

import "context"

// Form is a fixed list of questions about one section of the settings.
type Form struct {
	// Help is shown first, and says where to find the answers.
	Help string
	// Fields are asked in order. An empty answer to the first skips the form.
	Fields []Field
}

// Field is the question for one setting.
type Field struct {
	// Key is the setting's name within its section, such as "token".
	Key      string
	Question string
	// Hidden keeps the answer off the screen.
	Hidden bool
}

// Interview asks questions that depend on earlier answers, and tests the result itself. It returns
// a whole section of the settings by dotted key, or nothing if the person gives up.
type Interview func(context.Context, Prompter) (map[string]string, error)

// Prompter asks a person questions. An error means that they cannot or will not answer.
type Prompter interface {
	Ask(ctx context.Context, question, fallback string) (string, error)
	AskSecret(ctx context.Context, question string) (string, error)
	Confirm(ctx context.Context, question string, fallback bool) (bool, error)
	Choose(ctx context.Context, question string, options ...string) (int, error)
	Printf(format string, args ...any)
}
