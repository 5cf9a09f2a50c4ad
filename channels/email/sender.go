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
	"bridge/internal/lazy"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// incomingMail is a mail, with what its header says of its sender.
type incomingMail struct {
	mailio.Summary
	// from has a Doubt if the header alone rules the mail out.
	from  channels.Sender
	letIn bool
	// bridge is the address of the mailbox.
	bridge string
	sent   *sentTexts
	// bridgeFields lists which of To and Cc name Bridge, and onlyToBridge says that they name nobody else.
	bridgeFields []string
	onlyToBridge bool
	// serverVerified says that the receiving server has authenticated the mail. If it has not, one
	// of the signatures has to verify.
	serverVerified bool
	signatures     []signature
	// parentUnsigned says that a signature leaves In-Reply-To open, so that a replay could change it.
	parentUnsigned bool
}

// examine finds out from the header who sent a mail, and whether that can be believed.
func (m *Mailbox) examine(summary mailio.Summary, letIn []string) incomingMail {
	in := incomingMail{Summary: summary, bridge: m.account.Address, sent: &m.sent, onlyToBridge: true}
	header := summary.Header
	authors := header.Addresses("From")
	if len(authors) > 0 && mailio.IsPlainAddress(authors[0].Address) {
		in.from = channels.Sender{ID: strings.ToLower(authors[0].Address), Name: markup.Clip(authors[0].Name, 100)}
		in.letIn = slices.Contains(letIn, in.from.ID)
	}
	for _, field := range []string{"To", "Cc"} {
		recipients := header.Addresses(field)
		isBridge := func(a *mail.Address) bool { return strings.ToLower(a.Address) == m.account.Address }
		if slices.ContainsFunc(recipients, isBridge) {
			in.bridgeFields = append(in.bridgeFields, field)
		}
		in.onlyToBridge = in.onlyToBridge && len(slices.DeleteFunc(recipients, isBridge)) == 0
	}
	// A signature covers the last of two fields, and a reader may look at the first.
	repeated := slices.ContainsFunc([]string{"To", "Cc", "Subject", "Date"}, func(name string) bool { return len(header.All(name)) > 1 })
	written, dated := header.Date()
	in.from.Doubt = automatic(header, in.from.ID)
	switch {
	case in.from.Doubt != "":
	case in.from.ID == "":
		in.from.Doubt = text.Key("its From address cannot be read")
	case len(authors) > 1 || len(header.All("From")) > 1:
		in.from.Doubt = text.Key("it has more than one From address")
	case in.from.ID == m.account.Address || ourID().MatchString(strings.Trim(header.Get("Message-ID"), "<>")):
		in.from.Doubt = text.Key("it is Bridge's own mail")
	case repeated:
		in.from.Doubt = text.Key("it has more than one To, Cc, Subject or Date")
	case len(in.bridgeFields) == 0:
		in.from.Doubt = text.Key("Bridge's address is not in To or Cc")
	case dated && in.Arrived.Sub(written) > maxAge:
		in.from.Doubt = text.Key("its Date is over two weeks before its arrival, so it could be a replay")
	default:
		in.findProof(m.receiver)
	}
	return in
}

// maxAge is well inside the 30 days for which the inbox knows a repeat by its key.
const maxAge = 14 * 24 * time.Hour

// findProof finds the signatures or the server's verdict that could show that the sender wrote this mail, and wrote it to Bridge.
func (in *incomingMail) findProof(r receiver) {
	domain := mailio.DomainOf(in.from.ID)
	verdict, signatures := r.verdict(in.Header, domain), alignedSignatures(in.Header, domain)
	var parentSigned bool
	for _, s := range signatures {
		signs := lists(s.fields, parentField)
		parentSigned, in.parentUnsigned = parentSigned || signs, in.parentUnsigned || !signs
		if in.isCoveredBy(s.fields) && !s.partial {
			in.signatures = append(in.signatures, s)
		}
	}
	// DMARC also passes for a signed mail that its recipient sends on with a new, unsigned To.
	// The verdict does not say which signature held, so all must cover the recipients, unless
	// SPF shows that the mail came straight from the sender's server.
	in.serverVerified = verdict.dmarc && (verdict.spf || len(in.signatures) == len(signatures) && (!parentSigned || !in.parentUnsigned))
	switch {
	case in.serverVerified || len(in.signatures) > 0:
	case len(signatures) > 0:
		in.from.Doubt = text.Key("its signature does not cover its recipients, subject, date and whole text, so it could be a replay")
	case r.id == "":
		in.from.Doubt = text.Key("it has no DKIM signature of the sender's domain, and email.authserv_id is not set")
	default:
		in.from.Doubt = text.Key("it has no DKIM signature of the sender's domain, and no DMARC pass from the server in email.authserv_id")
	}
}

// isCoveredBy reports whether signing these fields ties the mail to Bridge, and covers what its Key is made of.
func (in incomingMail) isCoveredBy(signed []string) bool {
	isSigned := func(name string) bool { return lists(signed, name) }
	return slices.ContainsFunc(in.bridgeFields, isSigned) && isSigned("Date") && in.Header.Get("Date") != "" &&
		(in.Header.Get("Subject") == "" || isSigned("Subject"))
}

const parentField = "In-Reply-To"

func lists(fields []string, name string) bool {
	return slices.ContainsFunc(fields, func(s string) bool { return strings.EqualFold(strings.TrimSpace(s), name) })
}

var (
	robotAddress = lazy.Regexp(`^(mailer-daemon|no-?reply|do-?not-?reply)@`)
	robotSubject = lazy.Regexp(`(?i)^(auto(matic)?[ -]?(reply|response)|out of office( autoreply)?|автоответ|автоматический ответ|` +
		`automatische antwort|réponse automatique|respuesta automática|自动回复|自动答复|自動回覆) ?[:：]`)
	notAutomatic = lazy.Regexp(`(?i)^(no\b|$)`)
	bulk         = lazy.Regexp(`(?i)^(bulk|list|junk|auto_reply)`)
	noReturnPath = lazy.Regexp(`(?i)^<\s*(>|mailer-daemon)`)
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

// toMessage returns the message for a mail, fetching its body only if that can matter. An error
// means that the mail cannot be checked for now.
func (s *session) toMessage(ctx context.Context, in incomingMail) (channels.Message, error) {
	// Encoding makes a file 37% larger, and the text comes on top.
	limit := int64(s.fileMiB)<<20*137/100 + 1<<20
	tooLarge := in.unusable(fmt.Sprintf("mail over %d MiB", s.fileMiB))
	if !in.letIn {
		limit = strangerBytes
		tooLarge = in.rejected(text.Key("its sender is not let in, and it is too large to search for a link code"))
	}
	switch {
	case in.from.Doubt != "":
		return in.rejected(in.from.Doubt), nil
	case in.Size > limit && (in.serverVerified || !in.letIn):
		return tooLarge, nil
	}
	var keys keySet
	if !in.serverVerified {
		keys = s.keys.fetch(ctx, in)
		if len(keys.records) == 0 {
			return in.unverified(keys, text.Key("its DKIM key is not published"))
		}
	}
	var raw bytes.Buffer
	verified := in.serverVerified
	err := s.folder.Read(ctx, in.Summary, func(r io.Reader) error {
		if in.Size <= limit {
			raw.Grow(int(in.Size) + bytes.MinRead)
			if _, err := raw.ReadFrom(io.LimitReader(r, limit+1)); err != nil {
				return err
			}
		}
		// Even a refusal needs an authentic sender, so an oversized mail is verified as a stream.
		verified = verified || in.verify(io.MultiReader(bytes.NewReader(raw.Bytes()), r), keys)
		return nil
	})
	switch {
	case err != nil:
		return channels.Message{}, err
	case !verified:
		return in.unverified(keys, text.Key("its DKIM signature does not verify"))
	case max(in.Size, int64(raw.Len())) > limit:
		return tooLarge, nil
	}
	return in.read(raw.Bytes(), s.mimeDepth), nil
}

var errKeyUnavailable = text.Errorf("DNS does not answer for the sender's DKIM key")

// unverified rejects a mail, or returns an error if a key that DNS has not given yet might still verify it.
func (in incomingMail) unverified(keys keySet, reason string) (channels.Message, error) {
	if keys.incomplete {
		return channels.Message{}, errKeyUnavailable
	}
	return in.rejected(reason), nil
}
