package terminal

import (
	"slices"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
)

// offer is the newest message, whose buttons are the live ones.
type offer struct {
	message channels.MessageID
	buttons []channels.Button
	shown   string
}

// isCard tells a card, which waits for a decision, from a message that offers Undo or Retry.
func (o offer) isCard() bool {
	return len(o.buttons) > 1 && slices.ContainsFunc(o.buttons, func(b channels.Button) bool { return b.Style == channels.Positive })
}

// key returns the shortest thing to type for a button.
func (o offer) key(i int) string {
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
func (o offer) pressed(line string) (channels.Button, bool) {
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
func (o offer) menu(attended bool) string {
	if len(o.buttons) == 0 {
		return ""
	}
	entries, between := make([]string, len(o.buttons)), "\n"
	for i, b := range o.buttons {
		entry := b.Label + ": " + b.Command
		if attended {
			entry, between = "["+o.key(i)+"] "+b.Label, "  "
		}
		entries[i] = harmless(entry)
	}
	return strings.Join(entries, between) + "\n\n"
}

// harmless makes a line safe to print.
func harmless(line string) string { return markup.Terminal(markup.Escape(line)).Plain }
