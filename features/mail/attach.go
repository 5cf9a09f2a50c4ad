package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/mailio"
	"bridge/internal/sendable"
	"bridge/internal/text"
)

const maxAttachments = 50

type forwardInput struct {
	Subject string `json:"subject" jsonschema:"words of the mail's subject or sender, or its id"`
	To      string `json:"to" jsonschema:"a name or an address"`
	Text    string `json:"text,omitempty"`
	File    string `json:"file,omitempty" jsonschema:"a further file or photo to attach"`
}

func (s *service) resolveForward(ctx context.Context, env action.Env, in forwardInput) (forwardInput, error) {
	if strings.TrimSpace(in.Subject) == "" {
		return in, refuse("name the mail to forward")
	}
	if env.Small() && in.File != "" {
		// A small model makes up a name for the mail's own attachment, which goes with it anyway.
		typed, err := env.Typed(ctx, in.File)
		if err != nil {
			return in, err
		}
		if _, err := s.Files.Meant(ctx, env, in.File); action.NoSuchFile(err) && !typed {
			in.File = ""
		}
	}
	return in, action.Instead("mail_send", message{Forwards: in.Subject, To: []string{in.To}, Text: in.Text, Attachments: []string{in.File}})
}

// resolveMessage makes the recipients, the forwarded mail and the files exact.
func (s *service) resolveMessage(ctx context.Context, env action.Env, in message) (_ message, err error) {
	if in, err = s.resolveRecipients(ctx, env, in); err != nil {
		return in, err
	}
	if in.Forwards != "" {
		if in.Forwards, err = s.idOf(ctx, env, in.Forwards); err != nil {
			return in, err
		}
	}
	var exact []string
	for _, written := range in.Attachments {
		if strings.TrimSpace(written) == "" {
			continue
		}
		meant, err := s.Files.Meant(ctx, env, written)
		if err != nil {
			return in, err
		} else if !slices.Contains(exact, meant) {
			exact = append(exact, meant)
		}
	}
	in.Attachments = exact
	return in, nil
}

// forwarding adds the forwarded mail to a message, as a mail program does, and returns that mail's files.
func (c session) forwarding(ctx context.Context, in message) (message, []mailio.File, error) {
	m, parsed, err := c.whole(ctx, in.Forwards)
	if err != nil {
		return in, nil, err
	} else if parsed.Damaged {
		return in, nil, refuse("a part of that mail is damaged, and would be missing; forward it from a mail program")
	}
	subject := text.Line(m.Header.Text("Subject"), maxSubjectBytes/2)
	if !strings.HasPrefix(strings.ToLower(subject), "fwd:") {
		subject = "Fwd: " + subject
	}
	quoted := "---------- Forwarded message ----------\n" + c.heading(m) + "\n" + parsed.WholeText()
	in.Subject, in.Text = cmp.Or(in.Subject, c.Redactor.Text(subject)), in.Text+"\n\n"+c.Redactor.Text(quoted)
	return in, parsed.Files, nil
}

// attach adds the files at some paths to a mail, and takes the secrets out of all its files.
func (c session) attach(ctx context.Context, l *outgoing, paths []string) error {
	if len(paths) > maxAttachments {
		return refuse("a mail has at most %d attachments", maxAttachments)
	}
	folder, err := c.env.MarkedFolder(ctx)
	if err != nil {
		return err
	}
	room := c.Limits.FileMiB << 20
	for _, path := range paths {
		file, err := c.Files.Read(ctx, c.env, path)
		if err != nil {
			return err
		} else if room -= len(file.Data); room < 0 {
			return refuse("the files are over the limit of %d MiB together (limits.file_mib)", c.Limits.FileMiB)
		}
		makeRoomFor(int64(len(file.Data)))
		l.from = l.from.With(trust.OutsideIf(file.Name != path || folder.Marks.NameIsOutside(path)))
		l.Files = append(l.Files, mailio.File{Name: file.Name, Data: file.Data})
	}
	for i, file := range l.Files {
		clean, _, err := sendable.File(c.Redactor, file.Name, file.Data)
		if err != nil {
			return err
		}
		l.Files[i] = mailio.File{Name: c.Redactor.Text(clean.Name), MIME: cmp.Or(file.MIME, clean.MIME), Data: clean.Data}
	}
	return nil
}

func describeFile(say *text.Printer, file mailio.File) string {
	return say.Sprintf("Attachment: %s (%s)", text.Line(file.Name, 200), sizeOf(say, int64(len(file.Data))))
}

// sizeOf words a size, in the decimal units in which providers give their limits.
func sizeOf(say *text.Printer, bytes int64) string {
	switch {
	case bytes < 1e3:
		return say.Sprintf("%d {byte|bytes}", bytes)
	case bytes < 1e6:
		return say.Sprintf("%s kB", fmt.Sprintf("%.0f", float64(bytes)/1e3))
	}
	return say.Sprintf("%s MB", fmt.Sprintf("%.1f", float64(bytes)/1e6))
}
