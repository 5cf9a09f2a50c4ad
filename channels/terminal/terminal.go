// Package terminal is the channel for whoever sits at this machine.
package terminal

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"slices"
	"strings"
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
func (t *Terminal) Draft(_ context.Context, _ channels.Address, _ int32, part channels.Part) error {
	text := part.Text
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

// activeMessage is the newest message, whose buttons are the only ones that can be pressed.
type activeMessage struct {
	message channels.MessageID
	buttons []channels.Button
	shown   string
}

// isCard reports whether the message waits for a decision, unlike one that only offers Undo or Retry.
func (o activeMessage) isCard() bool {
	return len(o.buttons) > 1 && slices.ContainsFunc(o.buttons, func(b channels.Button) bool { return b.Style == channels.Positive })
}

// key returns the shortest thing to type for a button.
func (o activeMessage) key(i int) string {
	key := initial(o.buttons[i])
	if key == "" || slices.ContainsFunc(o.buttons[:i], func(b channels.Button) bool { return initial(b) == key }) {
		return strings.ToLower(o.buttons[i].Label)
	}
	return key
}

func initial(b channels.Button) string {
	for _, r := range strings.Join(b.Words, "") {
		return string(r)
	}
	return ""
}

// pressed returns the button that a line stands for.
func (o activeMessage) pressed(line string) (channels.Button, bool) {
	line = strings.ToLower(line)
	for i, b := range o.buttons {
		if line == o.key(i) {
			return b, true
		}
	}
	for _, b := range o.buttons {
		if line == strings.ToLower(b.Label) || slices.Contains(b.Words, line) {
			return b, true
		}
	}
	return channels.Button{}, false
}

// menu shows the buttons' keys to a person who can type now, and otherwise their commands.
func (o activeMessage) menu(attended bool) string {
	if len(o.buttons) == 0 {
		return ""
	}
	entries, between := make([]string, len(o.buttons)), "\n"
	for i, b := range o.buttons {
		entry := b.Label + ": " + b.Command
		if attended {
			entry, between = "["+o.key(i)+"] "+b.Label, "  "
		}
		entries[i] = printable(entry)
	}
	return strings.Join(entries, between) + "\n\n"
}

// printable makes a line safe to print.
func printable(line string) string { return markup.Terminal(markup.Escape(line)).Plain }
