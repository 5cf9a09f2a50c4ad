package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-msgauth/dkim"

	"bridge/channels"
	"bridge/config"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

func TestWhichAuthenticationResultsAreBelieved(t *testing.T) {
	const (
		ar       = "Authentication-Results: "
		pass     = "dmarc=pass header.from=people.example\n"
		spf      = "spf=pass smtp.mailfrom=ann@people.example"
		received = "Received: from somewhere\n"
		// Microsoft's signatures leave out To.
		withoutTo = "DKIM-Signature: v=1; d=people.example; s=a; h=From:Date:Subject\n"
		withTo    = "DKIM-Signature: v=1; d=people.example; s=a; h=From:\n To:Subject:Date\n"
		fastmail  = ar + "phl-mx-01.messagingengine.com; x-csa=none; x-ptr=pass smtp.helo=a\n" +
			ar + "phl-mx-01.messagingengine.com; bimi=none (No BIMI records found)\n" +
			ar + "phl-mx-01.messagingengine.com; arc=none (no signatures found)\n" +
			ar + "phl-mx-01.messagingengine.com; iprev=pass; "
		apple = ar + "bimi.icloud.com; bimi=skipped reason=\"insufficient dmarc\"\nX-ARC-Info: none\n" + ar + "arc.icloud.com; arc=none\n"
	)
	for _, c := range []struct {
		name, preset, header string
		believed             bool
	}{
		{"the receiver's pass", "", passed, true},
		{"in any case, with a version and comments", "", ar + "MX.Provider.Example 1; dkim=pass (2048-bit key; unprotected);\n DMARC=Pass (p=none (a; b)) header.from=People.Example\n", true},
		{"the receiver's fail", "", ar + mail.Receiver + "; dmarc=fail header.from=people.example\n", false},
		{"an unknown receiver", "", ar + "mx.evil.example; " + pass, false},
		{"a look-alike receiver", "", ar + "evil" + mail.Receiver + "; " + pass, false},
		{"a pass for another domain", "", ar + mail.Receiver + "; dmarc=pass header.from=evil.example\n", false},
		{"SPF alone", "", ar + mail.Receiver + "; " + spf + "\n", false},
		{"a pass below the receiver's fail", "", ar + mail.Receiver + "; dmarc=fail\n" + passed, false},
		{"a pass below the receiver's none", "", ar + mail.Receiver + "; none\n" + passed, false},
		{"a pass below another's header", "", ar + "mx.other.example; arc=none\n" + passed, false},
		{"a pass below a Received", "", ar + mail.Receiver + "; arc=none\n" + received + passed, false},
		{"a pass in a comment", "", ar + mail.Receiver + "; spf=none (a; " + strings.TrimSpace(pass) + ")\n", false},
		{"a pass in the envelope sender", "", ar + mail.Receiver + "; spf=none smtp.mailfrom=\"a; dmarc=pass \"@evil.example\n", false},
		{"a pass that breaks out of a comment", "", ar + mail.Receiver + "; spf=none (of \"a); dmarc=pass (\"@evil.example)\n", false},
		{"two verdicts in one header", "", ar + mail.Receiver + "; dmarc=pass; dmarc=fail\n", false},
		{"an ARC header", "", "ARC-" + passed, false},
		{"no name, at another provider", "", ar + spf + "; " + pass, false},

		{"a signature that covers To", "", passed + withTo, true},
		{"an unsigned Date, which could disguise a replay", "", passed + strings.Replace(withTo, ":Date", "", 1), false},
		{"an unsigned To that may be a replay", "", passed + withoutTo, false},
		{"a replay with a made-up signature", "", passed + withTo + withoutTo, false},
		{"a signature that lets text be added", "", passed + strings.Replace(withTo, "s=a;", "s=a; l=4;", 1), false},
		{"an unsigned To, straight from the sender", "", ar + mail.Receiver + "; " + spf + "; " + pass + withoutTo, true},
		{"an unsigned To, from another's server", "", ar + mail.Receiver + "; spf=pass smtp.mailfrom=evil.example; " + pass + withoutTo, false},

		{"Gmail", "gmail", received + ar + "mx.google.com;\n dkim=pass header.i=@people.example;\n " + pass, true},
		{"Gmail, for a domain with no DMARC", "gmail", ar + "mx.google.com; spf=neutral\n" + ar + "mx.google.com; " + pass, false},
		{"Microsoft, with no name", "outlook", ar + "spf=pass (sender IP is 192.0.2.1)\n smtp.mailfrom=people.example; dkim=none (message not signed)\n header.d=none;dmarc=pass action=none header.from=people.example;compauth=pass reason=100\n" + withoutTo, true},
		{"Microsoft, with its name", "outlook", ar + "mx.microsoft.com 1; " + pass, true},
		{"Microsoft's guess", "outlook", ar + spf + "; dmarc=bestguesspass header.from=people.example\n" + ar + pass, false},
		{"Fastmail's fourth header", "fastmail", fastmail + pass, true},
		{"a fifth header at Fastmail", "fastmail", fastmail + "dmarc=none\n" + ar + "mx.messagingengine.com; " + pass, false},
		{"iCloud", "icloud", apple + ar + "dmarc.icloud.com; " + pass + ar + "dkim-verifier.icloud.com; dkim=pass\n" + ar + "spf.icloud.com; " + spf + "\n" + withoutTo, true},
		{"a second verdict at iCloud", "icloud", apple + ar + "dmarc.icloud.com; dmarc=none\n" + ar + "spf.icloud.com; spf=none\n" + ar + "dmarc.icloud.com; " + pass, false},
		{"Yandex, which records no DMARC", "yandex", ar + "mail.yandex.net; " + pass, false},
	} {
		settings := offline
		if c.preset != "" {
			settings = config.Email{Address: mail.Bot, Password: "x", Preset: c.preset}
		}
		l := examined(t, settings, crlf(c.header+fromAnn+dated+"Subject: Hi\n\n"))
		equal(t, c.name+": believed", l.serverVerified && l.from.Doubt == "", c.believed)
	}
}

func TestADisplayNameIsNotTheSender(t *testing.T) {
	equal(t, "sender", examined(t, offline, crlf("From: \""+ann+"\" <x@evil.example>\n\n")).from.ID, "x@evil.example")
}

func TestHeadersThatRuleAMailOut(t *testing.T) {
	const to = "To: " + mail.Bot + "\n"
	for header, doubt := range map[string]string{
		"From: ANN <USER1@People.Example>\nTo: x@y.example\nCc: \"B\" <BRIDGE@provider.example>\n": "",
		"From: =?x-unknown?q?Ann?= <" + ann + ">\n" + to:                                           "",
		fromAnn + "Auto-Submitted: no\nX-Auto-Response-Suppress: All\n":                            "",
		fromAnn + "Subject: Out of office plans\n":                                                 "",

		"From: " + ann + "\nTo: other@people.example\nBcc: " + mail.Bot + "\n": "not in To or Cc",
		"From: " + ann + "\nTo: \"" + mail.Bot + "\" <x@evil.example>\n":       "not in To or Cc",
		fromAnn + "to : other@people.example\n":                                "more than one To",
		fromAnn + dated + dated:                                                "more than one To",
		fromAnn + "Subject: =?gb2312?b?19S2r7vYuLSjug==?=\n":                   "automatic",
		fromAnn + "From: x@evil.example\n":                                     "more than one From",
		"From: " + ann + ", x@evil.example\n" + to:                             "more than one From",
		"From: \"" + ann + "\" <x@evil.example>\n" + to:                        "no DKIM signature",
		"From: \"" + ann + "\"@evil.example\n" + to:                            "cannot be read",
		"From: \u212aim@people.example\n" + to:                                 "cannot be read",
		fromAnn + "Message-ID: <n.0123456789abcdef.bridge@other.example>\n":    "own mail",
		fromAnn + "Auto-Submitted: no\nAuto-Submitted: auto-replied\n":         "automatic",
		fromAnn + "Return-Path: <>\n":                                          "automatic",
		fromAnn + "Subject: Automatic reply: yes\n":                            "automatic",
		fromAnn + "List-Id: <news.people.example>\n":                           "list",
		fromAnn + "Precedence: Bulk\n":                                         "list",
		fromAnn + "Content-Type: Multipart/Report; boundary=x\n":               "report",
	} {
		got := examined(t, offline, crlf(passed+header+"\n")).from.Doubt
		if !strings.Contains(got, doubt) || doubt == "" && got != "" {
			t.Errorf("%q: doubt is %q, want %q", header, got, doubt)
		}
	}
}

// signer holds a DKIM key that DNS gives for every domain.
type signer struct {
	t      *testing.T
	key    crypto.Signer
	record string
}

func newSigner(t *testing.T) signer {
	public, private, _ := ed25519.GenerateKey(nil)
	return signer{t, private, "v=DKIM1; k=ed25519; p=" + base64.StdEncoding.EncodeToString(public)}
}

func (s signer) lookup(_ context.Context, name string) ([]string, error) {
	if !strings.HasPrefix(name, "key._domainkey.") {
		return nil, &net.DNSError{IsNotFound: true}
	}
	return []string{s.record}, nil
}

func (s signer) sign(options dkim.SignOptions, text string) []byte {
	s.t.Helper()
	options.Domain, options.Selector, options.Signer = cmp.Or(options.Domain, "people.example"), cmp.Or(options.Selector, "key"), s.key
	if !strings.Contains(text, "Date:") {
		text = dated + text
	}
	var signed bytes.Buffer
	if err := dkim.Sign(&signed, bytes.NewReader(crlf(text)), &options); err != nil {
		s.t.Fatal(err)
	}
	return signed.Bytes()
}

func TestOnlyAnAlignedSignatureOverTheRecipientCounts(t *testing.T) {
	r := newRig(t)
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	public, _ := x509.MarshalPKIXPublicKey(&key.PublicKey)
	s := signer{t, key, "v=DKIM1; p=" + base64.StdEncoding.EncodeToString(public)}
	r.box.keys.lookup = s.lookup
	const hello = fromAnn + "Subject: Hi\n\nhello\n"
	toOther := s.sign(dkim.SignOptions{}, "From: "+ann+"\nTo: other@evil.example\nSubject: Hi\n\nyes\n")
	old := s.sign(dkim.SignOptions{HeaderCanonicalization: dkim.CanonicalizationRelaxed}, "Date: "+time.Now().AddDate(0, 0, -15).Format(time.RFC1123Z)+"\n"+hello)
	cases := []struct {
		raw   []byte
		doubt string
	}{
		{s.sign(dkim.SignOptions{}, hello), ""},
		{s.sign(dkim.SignOptions{Domain: "Mail.People.Example"}, strings.Replace(hello, "Hi", "Hi again", 1)), ""},
		{s.sign(dkim.SignOptions{Domain: "evil.example"}, hello), "no DKIM signature"},
		{s.sign(dkim.SignOptions{Domain: "example"}, hello), "no DKIM signature"},
		{s.sign(dkim.SignOptions{Selector: "retired"}, hello), "not published"},
		{s.sign(dkim.SignOptions{HeaderKeys: []string{"From", "Subject", "Date"}}, hello), "replay"},
		{s.sign(dkim.SignOptions{HeaderKeys: []string{"From", "To", "Date"}}, hello), "replay"},
		{s.sign(dkim.SignOptions{HeaderKeys: []string{"From", "To", "Subject"}}, hello), "replay"},
		{old, "two weeks"},
		{bytes.Replace(old, []byte(", "), []byte(",\t"), 1), "two weeks"}, // The signature still holds.
		{append(s.sign(dkim.SignOptions{}, hello), "and more\r\n"...), "does not verify"},
		{toOther, "not in To or Cc"},
		{append(crlf("To: "+mail.Bot+"\n"), toOther...), "more than one To"},
		{append(crlf("Cc: "+mail.Bot+"\n"), toOther...), "replay"},
		{append(crlf("DKIM-Signature: v=1; d=people.example; s=key; h=From:Cc:Subject:Date\nCc: "+mail.Bot+"\n"), toOther...), "does not verify"},
		{s.sign(dkim.SignOptions{Domain: "evil.example"}, "DKIM-Signature: v=1; d=people.example; s=key; h=From:To:Subject:Date\n"+hello), "does not verify"},
	}
	r.whileDown(func() {
		for _, c := range cases {
			r.Deliver(t, c.raw)
		}
	})
	for _, c := range cases {
		if c.doubt == "" {
			r.expect("hello")
		} else {
			r.expectDoubt(c.doubt)
		}
	}
}

func TestASignedMailSentAgainUnderANewMessageIDIsARepeat(t *testing.T) {
	r, s := newRig(t), newSigner(t)
	r.box.keys.lookup = s.lookup
	signed := s.sign(dkim.SignOptions{}, fromAnn+"\npay Bob\n")
	r.whileDown(func() {
		for _, id := range []string{"Message-ID: <a@x>\n", "Message-ID: <b@x>\n", ""} {
			r.Deliver(t, append(crlf(id), signed...))
		}
		r.Say(t, 1, "next")
	})
	r.expect("pay Bob", "next")
	equal(t, "repeats", r.inbox.State().Repeats, 2)
}

func TestAnOversizedMailIsRefusedOnlyIfItsSignatureHolds(t *testing.T) {
	r, s := newRig(t), newSigner(t)
	r.box.keys.lookup, r.box.fileMiB = s.lookup, 1
	signed := s.sign(dkim.SignOptions{}, fromAnn+"\n"+strings.Repeat(strings.Repeat("x", 900)+"\n", 3000))
	r.whileDown(func() {
		r.Deliver(t, signed)
		r.Deliver(t, append(signed, "forged\r\n"...))
	})
	m := r.next()
	equal(t, "refusal", m.Unusable+m.From.Doubt, "mail over 1 MiB")
	r.expectDoubt("does not verify")
}

func TestADNSFailureIsRetriedAcrossRestartsAndHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(context.Context) error{
		"refused": func(context.Context) error { return &net.DNSError{IsTemporary: true} },
		"silent":  func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		t.Run(name, func(t *testing.T) {
			r, s := newRig(t), newSigner(t)
			r.box.keys.lookup = func(ctx context.Context, _ string) ([]string, error) { return nil, fail(ctx) }
			stop := r.whileDown(func() {
				r.Deliver(t, s.sign(dkim.SignOptions{}, fromAnn+"\nfirst\n"))
				r.Deliver(t, s.sign(dkim.SignOptions{}, fromAnn+"\nsecond\n"))
				r.Say(t, 2, "from someone else")
			})
			r.expect("from someone else")
			r.waitHealth(channels.Retrying, "DNS")
			equal(t, "bodies fetched", r.bodiesFetched(), 1)
			stop()

			var back atomic.Bool
			r.box = newBox(t, Options{Settings: r.Settings()})
			r.box.keys.lookup = func(ctx context.Context, name string) ([]string, error) {
				if !back.Load() {
					return nil, &net.DNSError{IsTimeout: true}
				}
				return s.lookup(ctx, name)
			}
			r.start()
			back.Store(true)
			r.expect("first", "second")
		})
	}
}

func TestAKeyThatNeverComesEndsInADoubt(t *testing.T) {
	r, s := newRig(t), newSigner(t)
	r.box.keys.lookup = func(context.Context, string) ([]string, error) { return nil, &net.DNSError{IsTemporary: true} }
	r.whileDown(func() { r.Deliver(t, s.sign(dkim.SignOptions{}, fromAnn+"\nhello\n")) })()
	r.changeCursor(func(c *cursor) { c.Held = map[mailio.UID]time.Time{1: time.Now().Add(-2 * maxKeyHold)} })
	r.start()
	r.expectDoubt("DNS")
}

func TestStrangersCannotFillTheHeldList(t *testing.T) {
	r, s := newRig(t), newSigner(t)
	r.box.keys.lookup = func(context.Context, string) ([]string, error) { return nil, &net.DNSError{IsTemporary: true} }
	r.whileDown(func() {
		for range maxStrangersHeld + 1 {
			r.Deliver(t, s.sign(dkim.SignOptions{}, "From: x@people.example\nTo: "+mail.Bot+"\n\nspam\n"))
		}
	})
	r.expectDoubt("DNS")
	equal(t, "health", r.inbox.State().Health.State, channels.Connected)
}

func FuzzASendersHeadersCannotOverturnTheReceiver(f *testing.F) {
	f.Add("dmarc=pass header.from=people.example")
	f.Add("a=b (c \\) d); e=\"f;\"\r\n" + passed)
	f.Fuzz(func(t *testing.T, written string) {
		for _, top := range []string{"dmarc=fail", "spf=neutral"} {
			raw := "Authentication-Results: " + mail.Receiver + "; " + top + "\n" + fromAnn + "Authentication-Results: " + mail.Receiver + "; " + written
			if examined(t, offline, []byte(raw)).serverVerified {
				t.Errorf("%q is believed", raw)
			}
		}
		parseResults(written)
	})
}
