// Package fake holds, in its subfolders, the far ends that tests talk to. Each speaks its
// service's wire protocol on loopback, limits and errors included.
package fake

import (
	"testing"
	"time"
)

// Patience is how long a test waits for an event before it fails.
const Patience = 60 * time.Second

// Platform is a chat platform as its users see it. One contract suite drives them all. Users
// are numbered from 1, and each has one private conversation with the bot. What a user sends
// while the bot is down waits for it, as on the real platform.
type Platform interface {
	// Channel is the adapter's name.
	Channel() string
	// Env returns the BRIDGE_* variables that connect Bridge and allow the given users.
	Env(allowed ...int) []string
	// WaitConnected returns once a bot that was started after the previous call is listening.
	WaitConnected(t testing.TB)

	Say(t testing.TB, user int, text string)
	// Speak sends Ogg/Opus as a voice note.
	Speak(t testing.TB, user int, audio []byte)
	Attach(t testing.TB, user int, name string, data []byte, caption string)
	// Redeliver has the platform hand the bot the user's latest message again.
	Redeliver(t testing.TB, user int)
	// Press presses a button as it stood in the message, which may be old or someone else's.
	Press(t testing.TB, user int, m Message, label string)
	// Correct presses a button that asks for text, and gives it as that platform's users do.
	Correct(t testing.TB, user int, m Message, label, text string)

	// Messages returns the bot's messages to a user as they stand now, oldest first.
	Messages(user int) []Message
	// Wait returns the latest message to the user that matches, waiting for one if need be.
	Wait(t testing.TB, user int, match func(Message) bool) Message
	// FailSends makes the next n sends fail with a passing error, such as 502 or 451.
	FailSends(n int)
}

// Message is one message from the bot.
type Message struct {
	ID string
	// User is the one whose conversation it is in.
	User int
	// Text is what a reader sees.
	Text    string
	Buttons []Button
	Files   []File
}

// Button is a button under a Message.
type Button struct {
	Label string
	// Data is what the platform sends back.
	Data string
}

// File is a file in a Message.
type File struct {
	Name string
	Data []byte
	// Voice says that it plays as a voice note.
	Voice bool
}
