package terminal

import (
	"slices"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
)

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
