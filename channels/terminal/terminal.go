// Package terminal is the channel for whoever sits at this machine.
package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"sync"

	"bridge/channels"
	"bridge/channels/markup"
)

// Options describes a terminal session.
type Options struct {
	// Name is the channel's name, "terminal" when empty.
	Name    string
	In, Out *os.File
	// Question, if there is one, is the only message.
	Question string
	// Settled returns once Bridge has nothing left to do or to print, or when ctx ends.
	Settled func(ctx context.Context) error
}

// Terminal is one session.
type Terminal struct {
	options  Options
	attended bool // In is a terminal
	screen   *screen

	mu            sync.Mutex
	activeMessage activeMessage
}

var _ interface {
	channels.Channel
	channels.Drafter
} = (*Terminal)(nil)

// New returns a terminal. It neither reads In nor writes Out.
func New(options Options) *Terminal {
	return &Terminal{options: options, attended: isTerminal(options.In), screen: newScreen(options.Out)}
}

// Name is the name in the options.
func (t *Terminal) Name() string { return cmp.Or(t.options.Name, "terminal") }

// Limits only says that a terminal plays no voice notes.
func (*Terminal) Limits() channels.Limits { return channels.Limits{Mute: true} }

// Render returns one text, however long.
func (*Terminal) Render(markdown string) []channels.Text {
	if text := markup.Terminal(markdown); text.Plain != "" {
		return []channels.Text{text}
	}
	return nil
}

// Open is refused, since no message from a terminal has a file.
func (*Terminal) Open(context.Context, channels.File) (io.ReadCloser, error) {
	return nil, &channels.Refused{Reason: "the terminal takes no files"}
}

// Send prints a part, whose buttons replace the earlier ones. A file belongs to the message
// before it, so those buttons can still be pressed and are shown again.
func (t *Terminal) Send(_ context.Context, _ channels.Address, part channels.Part) (channels.MessageID, error) {
	id := channels.MessageID(rand.Text())
	shown := t.screen.format(part.Text, part.Files)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(part.Files) == 0 || len(part.Buttons) > 0 {
		t.activeMessage = activeMessage{message: id, buttons: part.Buttons}
	}
	shown += t.activeMessage.menu(t.attended)
	t.activeMessage.shown += shown
	if err := t.screen.print(shown); err != nil {
		return "", &channels.Refused{Reason: "cannot write to the terminal: " + err.Error()}
	}
	return id, nil
}

// Draft shows the end of a growing answer above the prompt, until the next Send.
func (t *Terminal) Draft(_ context.Context, _ channels.Address, _ int32, text channels.Text) error {
	if !t.screen.redraws {
		return &channels.Refused{Reason: "the output is not a terminal"}
	}
	return t.screen.preview(t.screen.pick(text))
}

// Logs returns a writer of whole lines to a file, usually standard error. If that is a
// terminal, they appear above the prompt.
func (t *Terminal) Logs(to *os.File) io.Writer {
	if t.screen.redraws && isTerminal(to) {
		return t.screen
	}
	return to
}

// Print shows a reply and its text files, without its buttons.
func Print(out *os.File, reply channels.Reply) error {
	s := newScreen(out)
	return s.print(s.format(markup.Terminal(reply.Markdown), reply.Files))
}
