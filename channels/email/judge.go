package email

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/mail"
	"slices"
	"strings"
	"time"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// letter is a mail, with what its header says of its sender.
type letter struct {
	mailio.Summary
	// from has a Doubt if the header alone rules the mail out.
	from  channels.Sender
	letIn bool
	// bridge is the address of the mailbox.
	bridge string
	sent   *sentTexts
	// naming lists which of To and Cc name Bridge, and alone says that they name nobody else.
	naming []string
	alone  bool
	// vouched says that the receiving server has authenticated the mail. If it has not, one
	// of the signatures has to verify.
	vouched    bool
	signatures []signature
	// parentUnsigned says that a signature leaves In-Reply-To open, so that a replay could change it.
	parentUnsigned bool
}

// examine judges a mail by its header.
func (m *Mailbox) examine(summary mailio.Summary, letIn []string) letter {
	l, header := letter{Summary: summary, bridge: m.account.Address, sent: &m.sent, alone: true}, summary.Header
	authors := header.Addresses("From")
	if len(authors) > 0 && mailio.IsPlainAddress(authors[0].Address) {
		l.from = channels.Sender{ID: strings.ToLower(authors[0].Address), Name: markup.Clip(authors[0].Name, 100)}
		l.letIn = slices.Contains(letIn, l.from.ID)
	}
	for _, field := range []string{"To", "Cc"} {
		recipients := header.Addresses(field)
		isBridge := func(a *mail.Address) bool { return strings.ToLower(a.Address) == m.account.Address }
		if slices.ContainsFunc(recipients, isBridge) {
			l.naming = append(l.naming, field)
		}
		l.alone = l.alone && len(slices.DeleteFunc(recipients, isBridge)) == 0
	}
	// A signature covers the last of two fields, and a reader may look at the first.
	repeated := slices.ContainsFunc([]string{"To", "Cc", "Subject", "Date"}, func(name string) bool { return len(header.All(name)) > 1 })
	written, dated := header.Date()
	switch l.from.Doubt = automatic(header, l.from.ID); {
	case l.from.Doubt != "":
	case l.from.ID == "":
		l.from.Doubt = text.Key("its From address cannot be read")
	case len(authors) > 1 || len(header.All("From")) > 1:
		l.from.Doubt = text.Key("it has more than one From address")
	case l.from.ID == m.account.Address || ourID().MatchString(strings.Trim(header.Get("Message-ID"), "<>")):
		l.from.Doubt = text.Key("it is Bridge's own mail")
	case repeated:
		l.from.Doubt = text.Key("it has more than one To, Cc, Subject or Date")
	case len(l.naming) == 0:
		l.from.Doubt = text.Key("Bridge's address is not in To or Cc")
	case dated && l.Arrived.Sub(written) > maxAge:
		l.from.Doubt = text.Key("its Date is over two weeks before its arrival, so it could be a replay")
	default:
		l.weighProof(m.receiver)
	}
	return l
}

// maxAge is well inside the 30 days for which the inbox knows a repeat by its key.
const maxAge = 14 * 24 * time.Hour

// weighProof finds what could show that the sender wrote this mail, and wrote it to Bridge.
func (l *letter) weighProof(r receiver) {
	domain := mailio.DomainOf(l.from.ID)
	verdict, signatures := r.verdict(l.Header, domain), alignedSignatures(l.Header, domain)
	var parentSigned bool
	for _, s := range signatures {
		signs := lists(s.fields, parentField)
		parentSigned, l.parentUnsigned = parentSigned || signs, l.parentUnsigned || !signs
		if l.isCoveredBy(s.fields) && !s.partial {
			l.signatures = append(l.signatures, s)
		}
	}
	// DMARC also passes for a signed mail that its recipient sends on with a new, unsigned To.
	// The verdict does not say which signature held, so all must cover the recipients, unless
	// SPF shows that the mail came straight from the sender's server.
	l.vouched = verdict.dmarc && (verdict.spf || len(l.signatures) == len(signatures) && (!parentSigned || !l.parentUnsigned))
	switch {
	case l.vouched || len(l.signatures) > 0:
	case len(signatures) > 0:
		l.from.Doubt = text.Key("its signature does not cover its recipients, subject, date and whole text, so it could be a replay")
	case r.id == "":
		l.from.Doubt = text.Key("it has no DKIM signature of the sender's domain, and email.authserv_id is not set")
	default:
		l.from.Doubt = text.Key("it has no DKIM signature of the sender's domain, and no DMARC pass from the server in email.authserv_id")
	}
}

// isCoveredBy reports whether signing these fields ties the mail to Bridge, and fixes its key.
func (l letter) isCoveredBy(signed []string) bool {
	isSigned := func(name string) bool { return lists(signed, name) }
	return slices.ContainsFunc(l.naming, isSigned) && isSigned("Date") && l.Header.Get("Date") != "" &&
		(l.Header.Get("Subject") == "" || isSigned("Subject"))
}

const parentField = "In-Reply-To"

func lists(fields []string, name string) bool {
	return slices.ContainsFunc(fields, func(s string) bool { return strings.EqualFold(strings.TrimSpace(s), name) })
}

var (
	robotAddress = pattern(`^(mailer-daemon|no-?reply|do-?not-?reply)@`)
	robotSubject = pattern(`(?i)^(auto(matic)?[ -]?(reply|response)|out of office( autoreply)?|автоответ|автоматический ответ|automatische antwort|réponse automatique|respuesta automática|自动回复|自动答复|自動回覆) ?[:：]`)
	notAutomatic = pattern(`(?i)^(no\b|$)`)
	bulk         = pattern(`(?i)^(bulk|list|junk|auto_reply)`)
	noReturnPath = pattern(`(?i)^<\s*(>|mailer-daemon)`)
)

// automatic returns the doubt about a mail that no person wrote to Bridge, or "".
func automatic(h mailio.Header, from string) string {
	switch {
	case h.Has("X-Failed-Recipients") || strings.HasPrefix(strings.ToLower(h.Get("Content-Type")), "multipart/report"):
		return text.Key("it is a delivery report")
	case h.Has("List-Id", "List-Post", "List-Unsubscribe") || bulk().MatchString(h.Get("Precedence")):
		return text.Key("it is list or bulk mail")
	case slices.ContainsFunc(h.All("Auto-Submitted"), func(v string) bool { return !notAutomatic().MatchString(v) }),
		h.Has("X-Autoreply", "X-Autorespond", "X-MS-Exchange-Inbox-Rules-Loop"), strings.EqualFold(h.Get("X-Apple-Action"), "vacation"),
		noReturnPath().MatchString(h.Get("Return-Path")), robotAddress().MatchString(from), robotSubject().MatchString(h.Text("Subject")):
		return text.Key("it is automatic mail")
	}
	return ""
}

// strangerBytes is the most that is fetched from someone who is not let in: enough for a
// link code, with a signature and its logo.
const strangerBytes = 256 << 10

// judge returns the message for a mail, fetching its body only if that can matter. An error
// means that the mail cannot be judged for now.
func (s *session) judge(ctx context.Context, l letter) (channels.Message, error) {
	// Encoding makes a file 37% larger, and the text comes on top.
	limit := int64(s.fileMiB)<<20*137/100 + 1<<20
	tooLarge := l.refused(fmt.Sprintf("mail over %d MiB", s.fileMiB))
	if !l.letIn {
		limit, tooLarge = strangerBytes, l.doubted(text.Key("its sender is not let in, and it is too large to search for a link code"))
	}
	switch {
	case l.from.Doubt != "":
		return l.doubted(l.from.Doubt), nil
	case l.Size > limit && (l.vouched || !l.letIn):
		return tooLarge, nil
	}
	var keys keySet
	if !l.vouched {
		if keys = s.keys.fetch(ctx, l); len(keys.records) == 0 {
			return l.unverified(keys, text.Key("its DKIM key is not published"))
		}
	}
	var raw bytes.Buffer
	verified := l.vouched
	err := s.folder.Read(ctx, l.Summary, func(r io.Reader) error {
		if l.Size <= limit {
			raw.Grow(int(l.Size) + bytes.MinRead)
			if _, err := raw.ReadFrom(io.LimitReader(r, limit+1)); err != nil {
				return err
			}
		}
		// Even a refusal needs an authentic sender, so an oversized mail is verified as a stream.
		verified = verified || l.verify(io.MultiReader(bytes.NewReader(raw.Bytes()), r), keys)
		return nil
	})
	switch {
	case err != nil:
		return channels.Message{}, err
	case !verified:
		return l.unverified(keys, text.Key("its DKIM signature does not verify"))
	case max(l.Size, int64(raw.Len())) > limit:
		return tooLarge, nil
	}
	return l.read(raw.Bytes(), s.mimeDepth), nil
}

var errKeyUnavailable = text.Errorf("DNS does not answer for the sender's DKIM key")

// unverified doubts a mail, unless a key that is missing for now might still verify it.
func (l letter) unverified(keys keySet, reason string) (channels.Message, error) {
	if keys.incomplete {
		return channels.Message{}, errKeyUnavailable
	}
	return l.doubted(reason), nil
}
