package channels

// Reply is something that Bridge says: an answer, a notice, a card or a receipt.
type Reply struct {
	Markdown string   `json:"markdown,omitempty"`
	Buttons  []Button `json:"buttons,omitempty"`
	Files    []File   `json:"files,omitempty"`
	// Anchor is that of the message being answered, if there is one.
	Anchor string `json:"anchor,omitempty"`
	// Topic names a thing, such as a card, whose every copy can be revised later.
	Topic string `json:"topic,omitempty"`
	// Interim says that more of the same turn follows.
	Interim bool `json:"interim,omitempty"`
	// Progress marks news that is not worth a letter of its own, nor a place in one.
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

// Text is one message's worth of rendered Markdown.
type Text struct {
	// Rich is in the platform's own markup.
	Rich string
	// Plain says the same without markup.
	Plain string
}

// Part is one message on the platform. It has either text or one file, except that a
// letter (see [Limits.Letters]) has its text and all of its files.
type Part struct {
	Text    Text
	Buttons []Button
	Files   []File
	Anchor  string
	// Language is the reader's, as a BCP 47 tag, or empty.
	Language string
	// Nonce is unguessable, the same on every attempt at this part, and at most 25 letters
	// and digits.
	Nonce string
	// Repeat says that an earlier attempt may have arrived. If so, it came after the message
	// After, which is empty if Bridge had sent none in this conversation.
	Repeat bool
	After  MessageID
}
