package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/mail"
	"slices"
	"strings"

	"bridge/internal/mailio"
)

type message struct {
	Answers string   `json:"answers,omitempty" jsonschema:"id of the mail replied to; fills in to and subject"`
	All     bool     `json:"all,omitempty" jsonschema:"reply to all"`
	To      []string `json:"to,omitempty"`
	Cc      []string `json:"cc,omitempty"`
	Bcc     []string `json:"bcc,omitempty"`
	Subject string   `json:"subject,omitempty"`
	Text    string   `json:"text"`
}

// outgoing is a mail that is ready to send. Its recipients are bare addresses, so no name can disguise one.
type outgoing struct {
	mailio.Draft
	bcc []*mail.Address
}

const maxRecipients, maxSubjectBytes, maxReferences = 50, 900, 20

func (c session) compose(ctx context.Context, in message) (l outgoing, err error) {
	own := c.account.Address
	l.From, l.ID = []*mail.Address{{Address: own}}, rand.Text()+"@"+mailio.DomainOf(own)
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
	case l.Text == "\n" || len(l.Text) > c.Limits.MessageKiB<<10:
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
	return l, nil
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
func (l outgoing) shown() string {
	var out strings.Builder
	for i, list := range [][]*mail.Address{l.From, l.To, l.Cc, l.bcc} {
		if len(list) > 0 {
			out.WriteString([]string{"From: ", "To: ", "Cc: ", "Bcc: "}[i] + strings.Join(addressesIn(list), ", ") + "\n")
		}
	}
	return out.String() + "Subject: " + l.Subject + "\n\n" + l.Text
}

// encode returns the mail as it is sent, and as its author keeps it, with the Bcc field.
func (l outgoing) encode() (sent, kept []byte, err error) {
	if sent, err = l.Bytes(); len(l.bcc) == 0 {
		return sent, sent, err
	}
	return sent, append([]byte("Bcc: "+strings.Join(addressesIn(l.bcc), ",\r\n ")+"\r\n"), sent...), err
}
