package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/mail"
	"slices"
	"strings"
	"time"

	"bridge/agent/trust"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

type message struct {
	Answers string   `json:"answers,omitempty" jsonschema:"id of the mail replied to; fills in to and subject"`
	All     bool     `json:"all,omitempty" jsonschema:"reply to all"`
	To      []string `json:"to,omitempty"`
	Cc      []string `json:"cc,omitempty"`
	Bcc     []string `json:"bcc,omitempty"`
	Subject string   `json:"subject,omitempty"`
	Text    string   `json:"text,omitempty"`

	Attachments []string `json:"attachments,omitempty" jsonschema:"paths of files or attached images"`
	Forwards    string   `json:"forwards,omitempty" jsonschema:"id of a mail to forward with its attachments"`
}

// outgoing is a mail that is ready to send. Its recipients are bare addresses, so no name can disguise one.
type outgoing struct {
	mailio.Draft
	bcc []*mail.Address
	// from says where its subject, its text and the names of its files came from.
	from trust.Mark
}

const maxRecipients, maxSubjectBytes, maxReferences = 50, 900, 20

func (c session) compose(ctx context.Context, in message) (l outgoing, err error) {
	own := c.account.Address
	l.From, l.ID = []*mail.Address{{Address: own}}, rand.Text()+"@"+mailio.DomainOf(own)
	l.Date, l.from = time.Now(), trust.OutsideIf(in.Forwards != "")
	if in.Answers != "" && in.Forwards != "" {
		return l, refuse("a mail either answers another or forwards it; give only one of the two")
	}
	if in.Forwards != "" {
		if in, l.Files, err = c.forwarding(ctx, in); err != nil {
			return l, err
		}
	}
	if in.Answers != "" {
		parent, err := c.load(ctx, false, in.Answers)
		if err != nil {
			return l, err
		}
		in, l.References = answering(in, parent[0], own), parent[0].lineage()
		if extra := len(l.References) - maxReferences; extra > 0 {
			l.References = slices.Delete(l.References, 1, 1+extra)
		}
	}
	l.Subject, l.Text = strings.Join(strings.Fields(in.Subject), " "), strings.TrimSpace(in.Text)+"\n"
	switch {
	case len(in.To)+len(in.Cc)+len(in.Bcc) > maxRecipients:
		return l, refuse("a mail has at most %d recipients", maxRecipients)
	case len(l.Subject) > maxSubjectBytes:
		return l, refuse("a subject has at most %d bytes; give a shorter one", maxSubjectBytes)
	case l.Text == "\n" && len(in.Attachments) == 0 || len(l.Text) > c.Limits.MessageKiB<<10:
		return l, refuse("a mail needs a text, of at most %d KiB", c.Limits.MessageKiB)
	}
	into := []*[]*mail.Address{&l.To, &l.Cc, &l.bcc}
	for i, list := range [][]string{in.To, in.Cc, in.Bcc} {
		for _, written := range list {
			address, err := mailio.ParseAddress(strings.TrimSpace(written))
			if err != nil {
				return l, refuse("a recipient is no usable address; for each, %w", err)
			} else if !slices.Contains(l.recipients(), address) {
				*into[i] = append(*into[i], &mail.Address{Address: address})
			}
		}
	}
	err = c.attach(ctx, &l, in.Attachments)
	return l, err
}

// answering fills in what a reply leaves open, as a mail program does.
func answering(in message, parent item, own string) message {
	h := parent.Header
	if len(in.To) == 0 {
		in.To = addressesIn(h.Addresses("Reply-To"))
		switch {
		case parent.own:
			in.To = addressesIn(h.Addresses("To"))
		case len(in.To) == 0:
			in.To = addressesIn(h.Addresses("From"))
		}
	}
	if in.All {
		others := addressesIn(h.Addresses("To"), h.Addresses("Cc"))
		in.Cc = append(in.Cc, slices.DeleteFunc(others, func(a string) bool { return strings.EqualFold(a, own) })...)
	}
	subject := h.Text("Subject")
	if !strings.HasPrefix(strings.ToLower(subject), "re:") {
		subject = "Re: " + subject
	}
	in.Subject = cmp.Or(in.Subject, subject)
	return in
}

func addressesIn(lists ...[]*mail.Address) (addresses []string) {
	for _, a := range slices.Concat(lists...) {
		addresses = append(addresses, a.Address)
	}
	return addresses
}

func (l outgoing) recipients() []string { return addressesIn(l.To, l.Cc, l.bcc) }

// shown returns the mail as its card shows it.
func (l outgoing) shown(say *text.Printer) string {
	var out strings.Builder
	for i, list := range [][]*mail.Address{l.From, l.To, l.Cc, l.bcc} {
		if len(list) > 0 {
			out.WriteString([]string{"From: ", "To: ", "Cc: ", "Bcc: "}[i] + strings.Join(addressesIn(list), ", ") + "\n")
		}
	}
	out.WriteString("Subject: " + l.Subject + "\n")
	for _, file := range l.Files {
		out.WriteString(describeFile(say, file) + "\n")
	}
	return out.String() + "\n" + l.Text
}

// stamp differs if anything that leaves does, down to a file's bytes.
func (l outgoing) stamp() string {
	parts := []string{l.shown(text.For(""))}
	for _, file := range l.Files {
		parts = append(parts, hashOf(file.Data))
	}
	return digest(parts...)
}

// kept returns the mail as its author keeps it, with the Bcc field.
func (l outgoing) kept() mailio.Draft {
	if len(l.bcc) > 0 {
		l.Extra = append(slices.Clone(l.Extra), mailio.Field{Name: "Bcc", Value: strings.Join(addressesIn(l.bcc), ", ")})
	}
	return l.Draft
}
