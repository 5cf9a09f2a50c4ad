package dialogstore

import (
	"cmp"
	"encoding/json"
	"strings"

	"bridge/db"
	"bridge/internal/text"
)

// Describe returns one line that describes an entry of a timeline.
func Describe(say *text.Printer, entry db.Timeline) string {
	var call db.Preview
	_ = json.Unmarshal(entry.Preview, &call) // a call that failed at the gate has none
	subject := strings.TrimSpace(text.Label(say, call.Title) + " " + text.Line(call.Target, 100))
	if detail := text.Line(entry.Text, 160); subject != "" && detail != "" {
		subject += " – " + detail
	} else {
		subject += detail
	}
	switch {
	case entry.Kind == "event":
		return "💡 " + subject
	case entry.Kind == "turn" && entry.State == "failed":
		return "💬 " + say.Sprintf("%s (failed)", subject)
	case entry.Kind == "turn" && entry.State == "stopped":
		return "💬 " + say.Sprintf("%s (stopped)", subject)
	case entry.Kind == "turn":
		return "💬 " + subject
	case entry.Kind == "decision":
		return "👆 " + inState(say, entry.State, subject)
	}
	return "⚙️ " + inState(say, entry.State, subject)
}

// inState describes the state of a decision or of a call.
func inState(say *text.Printer, state, subject string) string {
	formats := map[string]string{
		"confirmed": "confirmed: %s", "rejected": "rejected: %s", "undo": "undo: %s",
		"waiting": "waiting: %s", "done": "done: %s", "failed": "failed: %s", "declined": "declined: %s", "undone": "undone: %s",
	}
	return say.Sprintf(cmp.Or(formats[state], "unknown: %s"), subject)
}
