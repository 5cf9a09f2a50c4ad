package email

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// key is the same for each copy of a mail, whichever way it came and whatever its UID. It leaves
// out what can be changed without breaking a signature: the amount of white space and, as many
// signatures do not cover it, the Message-ID. That stands in only for a missing Date.
func (in incomingMail) key(body []byte) string {
	sum, h := sha256.New(), in.Header
	written := cmp.Or(h.Get("Date"), h.Get("Message-ID"), fmt.Sprint(in.UID))
	var parent string
	if parents := h.All(parentField); len(parents) > 0 && !in.parentUnsigned {
		parent = parents[len(parents)-1] // a signature covers the last
	}
	for _, field := range []string{in.from.ID, written, h.Get("Subject"), parent} {
		fmt.Fprintf(sum, "%q", strings.Fields(field))
	}
	for line := range bytes.Lines(bytes.TrimRight(body, " \t\r\n")) {
		for word := range bytes.FieldsSeq(line) {
			sum.Write(word)
			sum.Write([]byte(" "))
		}
		sum.Write([]byte("\n"))
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// rejected is the message for a mail that must not be answered. It has no content.
func (in incomingMail) rejected(reason string) channels.Message {
	from := cmp.Or(in.from.ID, "unknown sender")
	key := in.key(fmt.Append(nil, in.UID))
	return channels.Message{Key: key, Address: channels.Address{Chat: from}, From: channels.Sender{ID: from, Doubt: reason}}
}

// unusable is the message for an authentic mail that cannot be used.
func (in incomingMail) unusable(what string) channels.Message {
	message := in.envelope(threadInfoOf(in.Header), nil)
	message.Unusable = what
	return message
}

func (in incomingMail) envelope(thread threadInfo, body []byte) channels.Message {
	key := in.key(body)
	return channels.Message{
		Key: key, From: in.from, Anchor: thread.anchor(),
		Address: channels.Address{Chat: in.from.ID, Thread: thread.threadID(key)},
	}
}

var linkCommand = lazy.Regexp(`(?i)^/(link|start) +\S+$`)

// read is the message for an authentic mail.
func (in incomingMail) read(raw []byte, maxDepth int) channels.Message {
	mail, err := mailio.Parse(raw, maxDepth)
	if errors.Is(err, mailio.ErrTooDeep) {
		return in.unusable(fmt.Sprintf("mail nested over %d deep", maxDepth))
	} else if err != nil {
		return in.unusable(fmt.Sprintf("mail of over %d parts", mailio.MaxParts))
	}
	thread := threadInfoOf(in.Header)
	_, body := mailio.SplitHeader(raw)
	m := in.envelope(thread, body)
	forwards := in.addContent(&m, mail, thread)
	command, asked, pressed := thread.pressed(m.Text)
	switch {
	case pressed && asked:
		m.Text, m.Pressed = command, true
	case pressed:
		m.Text, m.Pressed, m.Quotes, m.Files = command, true, nil, nil
		return m
	case linkCommand().MatchString(thread.subject):
		m.Text = thread.subject
	default:
		in.addSubject(&m, thread)
		if !forwards {
			m.ReplyTo = thread.answered()
		}
	}
	if !in.letIn {
		// All that a stranger can send is a code, and a greeting below must not spoil it.
		first, _, _ := strings.Cut(m.Text, "\n")
		m.Text, m.Quotes, m.Files = strings.TrimSpace(first), nil, nil
	}
	if mail.Damaged {
		m.Unusable = text.Key("damaged part of the mail")
	}
	return m
}

// addContent sorts a mail into what was typed, other people's words, and files. It reports
// whether the mail is a forward, which may name a parent but does not answer it.
func (in incomingMail) addContent(m *channels.Message, mail *mailio.Mail, thread threadInfo) (forwards bool) {
	inThread, answers := thread.knownThread() != "", thread.answered() != ""
	d := divider{
		from: in.from, bridge: in.bridge, sent: in.sent,
		forwards: forwardPrefix().MatchString(thread.subject), followsUp: inThread && !answers,
		// A provider that replaces Bridge's ids leaves no sign of the thread but the ancestors.
		continues: inThread || in.onlyToBridge && len(thread.ancestors) > 0,
	}
	if prefix := anyPrefix().FindString(thread.subject); prefix != "" {
		d.subject = thread.subject[len(prefix):]
	}
	var own []channels.Quote
	m.Text, m.Quotes, own = d.divide(mail)
	if d.forwards && len(m.Quotes) == 0 && len(mail.Attached) == 0 && m.Text != "" {
		// With no sign of where the forward begins, none of it can count as the sender's.
		m.Text, m.Quotes, own = "", []channels.Quote{{Kind: channels.Forwarded, Text: mail.WholeText()}}, nil
	}
	// Nothing tells the files of a forwarded mail from any that the sender added. A reply brings none along.
	replies := inThread || replyPrefix().MatchString(thread.subject) && !ambiguousPrefix().MatchString(thread.subject)
	othersFiles := d.forwards || !replies && len(m.Quotes) > 0 && (len(thread.ancestors) > 0 || d.subject != "")
	onlyHistory := len(d.passages) > 0 && len(m.Quotes) == 0
	oneWord := false
	if answers && !d.forwards {
		m.Text = withoutName(m.Text, in.from.Name)
		oneWord = len(m.Quotes) == 0 && len(strings.Fields(m.Text)) == 1
	}
	for _, file := range mail.Files {
		// If only one word is left, a picture below the second line stood in the signature or the history.
		if cut := file.Quoted && onlyHistory || oneWord && file.LinesAbove > 1; !cut {
			m.Files = append(m.Files, attachmentOf(file, othersFiles || file.Quoted))
		}
	}
	m.Quotes = append(own, m.Quotes...)
	addAttached(m, mail.Attached)
	return d.forwards
}

func addAttached(m *channels.Message, mails []*mailio.Mail) {
	for _, mail := range mails {
		var text strings.Builder
		for _, name := range []string{"From", "To", "Cc", "Date", "Subject"} {
			if value := mail.Header.Text(name); value != "" {
				text.WriteString(name + ": " + value + "\n")
			}
		}
		m.Quotes = append(m.Quotes, channels.Quote{
			Kind: channels.Forwarded, Author: markup.Clip(mail.Header.Text("From"), 200),
			Text: strings.TrimSpace(text.String() + "\n" + mail.WholeText()),
		})
		for _, file := range mail.Files {
			m.Files = append(m.Files, attachmentOf(file, true))
		}
		addAttached(m, mail.Attached)
	}
}

// addSubject passes on the subject, unless it repeats one that the dialog has had.
func (in incomingMail) addSubject(m *channels.Message, thread threadInfo) {
	quotesOthers := slices.ContainsFunc(m.Quotes, func(q channels.Quote) bool { return !q.Own })
	inherited := replyPrefix().MatchString(thread.subject)
	subject := subjectTag().ReplaceAllString(thread.subject, "")
	switch {
	case subject == "":
	case inherited && (thread.knownThread() != "" || len(thread.ancestors) > 0 && in.onlyToBridge && !quotesOthers):
	case inherited || forwardPrefix().MatchString(subject) || anyPrefix().MatchString(subject) && quotesOthers:
		// Someone else may have written it.
		m.Quotes = slices.Insert(m.Quotes, 0, channels.Quote{Kind: channels.Subject, Text: subject})
	case m.Text == "" && !quotesOthers && len(thread.ancestors) == 0:
		m.Text = subject
	default:
		m.Quotes = slices.Insert(m.Quotes, 0, channels.Quote{Kind: channels.Subject, Text: subject, Own: true})
	}
}

func attachmentOf(file mailio.File, forwarded bool) channels.File {
	return channels.File{
		Name: file.Name, MIME: file.MIME, Size: int64(len(file.Data)), Data: file.Data,
		Speech: channels.IsAudio(file.Name, file.MIME), Forwarded: forwarded,
	}
}
