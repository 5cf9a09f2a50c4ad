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
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// key is the same for each copy of a mail, whichever way it came and whatever its UID. It leaves
// out what can be changed without breaking a signature: the amount of white space and, as many
// signatures do not cover it, the Message-ID. That stands in only for a missing Date.
func (l letter) key(body []byte) string {
	sum, h := sha256.New(), l.Header
	written := cmp.Or(h.Get("Date"), h.Get("Message-ID"), fmt.Sprint(l.UID))
	var parent string
	if parents := h.All(parentField); len(parents) > 0 && !l.parentUnsigned {
		parent = parents[len(parents)-1] // a signature covers the last
	}
	for _, field := range []string{l.from.ID, written, h.Get("Subject"), parent} {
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

// doubted is the message for a mail that must not be answered. It has no content.
func (l letter) doubted(reason string) channels.Message {
	from := cmp.Or(l.from.ID, "unknown sender")
	return channels.Message{Key: l.key(fmt.Append(nil, l.UID)), Address: channels.Address{Chat: from}, From: channels.Sender{ID: from, Doubt: reason}}
}

// refused is the message for an authentic mail that cannot be used.
func (l letter) refused(what string) channels.Message {
	message := l.envelope(lineageOf(l.Header), nil)
	message.Unusable = what
	return message
}

func (l letter) envelope(line lineage, body []byte) channels.Message {
	key := l.key(body)
	return channels.Message{
		Key: key, From: l.from, Anchor: line.anchor(),
		Address: channels.Address{Chat: l.from.ID, Thread: line.thread(key)},
	}
}

var linkCommand = pattern(`(?i)^/(link|start) +\S+$`)

// read is the message for an authentic mail.
func (l letter) read(raw []byte, maxDepth int) channels.Message {
	mail, err := mailio.Parse(raw, maxDepth)
	if errors.Is(err, mailio.ErrTooDeep) {
		return l.refused(fmt.Sprintf("mail nested over %d deep", maxDepth))
	} else if err != nil {
		return l.refused(fmt.Sprintf("mail of over %d parts", mailio.MaxParts))
	}
	line := lineageOf(l.Header)
	_, body := mailio.SplitHeader(raw)
	m := l.envelope(line, body)
	forwards := l.addContent(&m, mail, line)
	command, asked, pressed := line.pressed(m.Text)
	switch {
	case pressed && asked:
		m.Text, m.Pressed = command, true
	case pressed:
		m.Text, m.Pressed, m.Quotes, m.Files = command, true, nil, nil
		return m
	case linkCommand().MatchString(line.subject):
		m.Text = line.subject
	default:
		l.addSubject(&m, line)
		if !forwards {
			m.ReplyTo = line.answered()
		}
	}
	if !l.letIn {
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
func (l letter) addContent(m *channels.Message, mail *mailio.Mail, line lineage) (forwards bool) {
	inThread, answers := line.knownThread() != "", line.answered() != ""
	d := divider{
		from: l.from, bridge: l.bridge, sent: l.sent,
		forwards: forwardPrefix().MatchString(line.subject), followsUp: inThread && !answers,
		// A provider that replaces Bridge's ids leaves no sign of the thread but the ancestors.
		continues: inThread || l.alone && len(line.ancestors) > 0,
	}
	if prefix := anyPrefix().FindString(line.subject); prefix != "" {
		d.subject = line.subject[len(prefix):]
	}
	var own []channels.Quote
	m.Text, m.Quotes, own = d.divide(mail)
	if d.forwards && len(m.Quotes) == 0 && len(mail.Attached) == 0 && m.Text != "" {
		// With no sign of where the forward begins, none of it can count as the sender's.
		m.Text, m.Quotes, own = "", []channels.Quote{{Kind: channels.Forwarded, Text: mail.WholeText()}}, nil
	}
	// Nothing tells the files of a forwarded mail from any that the sender added. A reply brings none along.
	replies := inThread || replyPrefix().MatchString(line.subject) && !ambiguousPrefix().MatchString(line.subject)
	borrowed := d.forwards || !replies && len(m.Quotes) > 0 && (len(line.ancestors) > 0 || d.subject != "")
	onlyHistory := len(d.passages) > 0 && len(m.Quotes) == 0
	oneWord := false
	if answers && !d.forwards {
		m.Text = withoutName(m.Text, l.from.Name)
		oneWord = len(m.Quotes) == 0 && len(strings.Fields(m.Text)) == 1
	}
	for _, file := range mail.Files {
		// If only one word is left, a picture below the second line stood in the signature or the history.
		if cut := file.Quoted && onlyHistory || oneWord && file.LinesAbove > 1; !cut {
			m.Files = append(m.Files, incoming(file, borrowed || file.Quoted))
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
			m.Files = append(m.Files, incoming(file, true))
		}
		addAttached(m, mail.Attached)
	}
}

// addSubject passes on the subject, unless it repeats one that the dialog has had.
func (l letter) addSubject(m *channels.Message, line lineage) {
	quotesOthers := slices.ContainsFunc(m.Quotes, func(q channels.Quote) bool { return !q.Own })
	inherited := replyPrefix().MatchString(line.subject)
	subject := subjectTag().ReplaceAllString(line.subject, "")
	switch {
	case subject == "":
	case inherited && (line.knownThread() != "" || len(line.ancestors) > 0 && l.alone && !quotesOthers):
	case inherited || forwardPrefix().MatchString(subject) || anyPrefix().MatchString(subject) && quotesOthers:
		// Someone else may have written it.
		m.Quotes = slices.Insert(m.Quotes, 0, channels.Quote{Kind: channels.Subject, Text: subject})
	case m.Text == "" && !quotesOthers && len(line.ancestors) == 0:
		m.Text = subject
	default:
		m.Quotes = slices.Insert(m.Quotes, 0, channels.Quote{Kind: channels.Subject, Text: subject, Own: true})
	}
}

func incoming(file mailio.File, forwarded bool) channels.File {
	return channels.File{
		Name: file.Name, MIME: file.MIME, Size: int64(len(file.Data)), Data: file.Data,
		Speech: channels.IsAudio(file.Name, file.MIME), Forwarded: forwarded,
	}
}
