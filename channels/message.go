package channels

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bridge/internal/message"
)

// These types are defined in package message, because package db stores them and may not import this one.
type (
	// Message is something that a person addressed to Bridge.
	Message = message.Message
	// Address names a conversation on one channel.
	Address = message.Address
	// MessageID names a message that Bridge sent.
	MessageID = message.ID
	// Sender is who wrote a message.
	Sender = message.Sender
	// Quote is text that came with a message but that its sender did not just type.
	Quote = message.Quote
	// QuoteKind says how a Quote came with its message.
	QuoteKind = message.QuoteKind
	// File is an attachment, in either direction.
	File = message.File
	// Reply is something that Bridge says.
	Reply = message.Reply
	// Button sends a command for whoever presses it.
	Button = message.Button
	// Style hints at a button's colour.
	Style = message.Style
	// State is the state of a connection.
	State = message.State
)

// The kinds of Quote, the styles of a Button, and the states of a connection.
const (
	Quoted    = message.Quoted
	Forwarded = message.Forwarded
	Earlier   = message.Earlier
	Subject   = message.Subject
	Shared    = message.Shared

	Positive = message.Positive
	Negative = message.Negative

	Connecting = message.Connecting
	Connected  = message.Connected
	Retrying   = message.Retrying
	Stopped    = message.Stopped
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
	// Dialog is that of the reply, for a channel that shows one dialog at a time.
	Dialog int64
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

var commandName = regexp.MustCompile(`^/([A-Za-z][A-Za-z0-9_]{0,31})(?:[\s\p{Z}]|$)`)

// ParseCommand splits "/Name args" into the name, in lower case, and the arguments. Other text
// that starts with a slash, such as a path, is no command.
func ParseCommand(text string) (name, args string, ok bool) {
	text = strings.TrimSpace(text)
	match := commandName.FindStringSubmatch(text)
	if match == nil {
		return "", "", false
	}
	return strings.ToLower(match[1]), strings.TrimSpace(text[len(match[0]):]), true
}

// IsCommand reports whether text is a command.
func IsCommand(text string) bool { return commandName.MatchString(strings.TrimSpace(text)) }

var audioExtensions = []string{".aac", ".amr", ".flac", ".m4a", ".mp3", ".oga", ".ogg", ".opus", ".wav"}

// IsAudio reports whether a file is to be transcribed. Its name counts too, since senders and
// platforms often leave out the type.
func IsAudio(name, mime string) bool {
	return strings.HasPrefix(mime, "audio/") || mime == "application/ogg" ||
		slices.Contains(audioExtensions, strings.ToLower(path.Ext(name)))
}
