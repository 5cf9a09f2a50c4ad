package message

// Reply is something that Bridge says: an answer, a notice, a card or a receipt.
type Reply struct {
	Markdown string   `json:"markdown,omitempty"`
	Buttons  []Button `json:"buttons,omitempty"`
	Files    []File   `json:"files,omitempty"`
	// Anchor is the Anchor of the message being answered, if there is one.
	Anchor string `json:"anchor,omitempty"`
	// Dialog is the one that it belongs to, or zero for whichever its chat is on.
	Dialog int64 `json:"dialog,omitempty"`
	// Topic names a thing, such as a card, whose every copy can be revised later.
	Topic string `json:"topic,omitempty"`
	// Interim says that more of the same turn follows.
	Interim bool `json:"interim,omitempty"`
	// Progress marks a progress report, which is left out on a channel that sends one reply for each turn.
	Progress bool `json:"progress,omitempty"`
	// Streamed says that this reply takes the place of the chat's streamed preview.
	Streamed bool `json:"streamed,omitempty"`
}

// Button sends a command for whoever presses it.
type Button struct {
	Label string `json:"label"`
	// Command is "/name args", in at most 64 bytes.
	Command string `json:"command"`
	Style   Style  `json:"style,omitempty"`
	// Asks is a question whose answer belongs after Command. A platform that can ask as part
	// of the press does; on the others, the command asks for itself.
	Asks string `json:"asks,omitempty"`
	// Words press the button when one of them is typed, alone, as a reply to its message.
	// They are in lower case, and the first is the one to suggest.
	Words []string `json:"words,omitempty"`
}

// Style hints at a button's colour.
type Style string

// The styles of a Button, beside the plain zero value.
const (
	Positive Style = "positive"
	Negative Style = "negative"
)
