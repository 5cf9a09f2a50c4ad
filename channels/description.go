package channels

import (
	"context"

	"bridge/internal/questions"
	"bridge/internal/text"
)

// Description is all that the rest of Bridge knows about a channel. Each adapter has a function
// Describe, which makes one from the channel's settings and uses no network. Keep and PairingLink are optional.
type Description struct {
	// Name is the same as [Channel.Name], and is also the channel's section of the settings.
	Name string
	// Title is the channel's entry in the menu of `bridge setup`.
	Title string
	// On says that the channel has its credentials.
	On bool
	// Allow has the ids of the senders whom the settings let in.
	Allow []string
	// Open checks the settings and returns the adapter. It uses no network.
	Open func() (Channel, error)
	// Check is run by `bridge doctor`, and on the answers to Form. It tries the credentials and says
	// what it found, but takes and sends no message. Its error may be a [*Warning].
	Check func(ctx context.Context, say *text.Printer) (found string, err error)

	// Form has the questions of `bridge setup`. A channel for which that is too rigid sets Interview instead.
	Form      questions.Form
	Interview questions.Interview
	// Keep names the settings, other than "allow", that no question asks for and that a new set-up leaves in place.
	Keep []string
	// PairingLink returns a link that sends a pairing code to Bridge, and the text that presents the link.
	// If it is nil or fails, the owner is told to send the code with /link.
	PairingLink func(ctx context.Context, say *text.Printer, code string) (link, instructions string, err error)
}

// Warning is a fault, found by a check, with which a channel still works.
type Warning struct{ Err error }

func (w *Warning) Error() string { return w.Err.Error() }
func (w *Warning) Unwrap() error { return w.Err }
