// Package message defines what people and Bridge send each other, in the form in which it is stored.
// Most code uses these types through their aliases in package channels.
package message

import "time"

// Address names a conversation on one channel.
type Address struct {
	Chat string `json:"chat"`
	// Thread is a topic or mail thread inside the chat. Each has its own dialog.
	Thread string `json:"thread,omitempty"`
}

// ID names a message that Bridge sent, within its channel and chat.
type ID string

// Message is something that a person addressed to Bridge: text, files or a button press.
// Group chatter that neither mentions Bridge nor replies to it is not a Message.
type Message struct {
	// Key is the platform's own id, unique in the channel. A repeat has the same Key.
	Key     string  `json:"key"`
	Address Address `json:"address"`
	// Group marks a chat that more than one person can read.
	Group bool   `json:"group,omitempty"`
	From  Sender `json:"from"`

	// Text is what the sender typed, without the mention of Bridge. A command is "/name
	// args". A button press is the button's Command, then a space and any text it asked for.
	Text string `json:"text,omitempty"`
	// Pressed marks a button press.
	Pressed bool    `json:"pressed,omitempty"`
	Quotes  []Quote `json:"quotes,omitempty"`
	Files   []File  `json:"files,omitempty"`
	// Part marks a message that may be one of several sent together, such as a forward, whose comment is
	// another message. It is not held back, but it joins a neighbour that has not been answered yet.
	Part bool `json:"part,omitempty"`
	// More marks a Part that is likely to have another behind it, as in an album. It waits a moment for that.
	More bool `json:"more,omitempty"`
	// Worded marks a press that was made by typing one of the button's Words. The relay sets it.
	Worded bool `json:"worded,omitempty"`
	// Unusable names, in a word or two, content that Bridge cannot use, such as "sticker".
	Unusable string `json:"unusable,omitempty"`
	// Notice is something that the adapter has to tell the chat, in English. Such a message has no
	// content: if its sender is let in, the relay posts the notice in their language.
	Notice string `json:"notice,omitempty"`
	// Edits is the Key of an earlier message that this one is a new version of.
	Edits string `json:"edits,omitempty"`
	// Written is when the first version of an edited message was sent.
	Written time.Time `json:"written,omitzero"`
	// ReplyTo is the message of Bridge's that this one answers.
	ReplyTo ID `json:"reply_to,omitempty"`

	// The remaining fields are the adapter's own, and are only handed back to it.

	// Anchor comes back in each Part that answers this message.
	Anchor string `json:"anchor,omitempty"`
	// Ack comes back to channels.Acknowledger.Acknowledge.
	Ack string `json:"ack,omitempty"`
	// History comes back to channels.Historian.History, once the sender has been let in.
	History string `json:"history,omitempty"`
}

// Sender is who wrote a message.
type Sender struct {
	// ID is spelled as in the channel's allow list.
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
	// Language is the BCP 47 tag of the sender's client, if the platform tells.
	Language string `json:"language,omitempty"`
	// Doubt says why ID cannot be believed or the message must not be answered. Such a
	// message is treated as a stranger's, and /status shows the reason.
	Doubt string `json:"-"`
	// Local marks someone whom Bridge itself has let in, as at its terminal. That is the owner,
	// unless Person has the number of someone else who has signed in.
	Local  bool  `json:"local,omitempty"`
	Person int64 `json:"person,omitempty"`
}

// Quote is text that came with a message but that its sender did not just type.
type Quote struct {
	Kind   QuoteKind `json:"kind"`
	Author string    `json:"author,omitempty"`
	Text   string    `json:"text"`
	// Written is when a forwarded text was first sent, if the platform tells.
	Written time.Time `json:"written,omitzero"`
	// Own marks the words of the sender or of Bridge. All others are outside text.
	Own bool `json:"own,omitempty"`
}

// QuoteKind says how a Quote came with its message.
type QuoteKind string

// The kinds of Quote.
const (
	Quoted    QuoteKind = "quoted"
	Forwarded QuoteKind = "forwarded"
	Earlier   QuoteKind = "earlier"
	Subject   QuoteKind = "subject"
	Shared    QuoteKind = "shared" // a place or a contact
)

// File is an attachment, in either direction.
type File struct {
	// Name is as the sender gave it, and may be empty or hostile.
	Name string `json:"name,omitempty"`
	MIME string `json:"mime,omitempty"`
	// Size is what the platform claims, or zero.
	Size int64 `json:"size,omitempty"`
	// Speech marks audio: transcribed when it comes in, a voice note when it goes out.
	// Outgoing speech is Ogg/Opus.
	Speech bool `json:"speech,omitempty"`
	// Unheard marks a recording that goes back to its sender, because it could not be transcribed.
	Unheard bool `json:"unheard,omitempty"`
	// Forwarded marks a file from another message. Its transcript is a Quote, and is outside text unless
	// Own says that the sender made the file.
	Forwarded bool `json:"forwarded,omitempty"`
	Own       bool `json:"own,omitempty"`
	// Written is when a forwarded file was first sent, if the platform tells.
	Written time.Time `json:"written,omitzero"`
	// Ref lets channels.Channel.Open fetch an incoming file, also after a restart.
	Ref string `json:"ref,omitempty"`
	// Data is the content of an outgoing file, or of an incoming one that has no Ref.
	Data []byte `json:"data,omitempty"`
	// Blob stands for a large Data while the file is stored. An adapter sees it only if its
	// channels.Limits.Stored is set.
	Blob string `json:"blob,omitempty"`
}

// Bytes is the size of a file that has no Ref.
func (f File) Bytes() int64 {
	if f.Blob != "" {
		return f.Size
	}
	return int64(len(f.Data))
}
