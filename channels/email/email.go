// Package email is the email channel: it watches one mailbox over IMAP and answers over SMTP.
//
// A mail passes through receive.go (the connection and the cursor), sender.go (who wrote it)
// and message.go (what it says). Replies leave through send.go.
package email

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/config"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

const channelName = "email"

// Options are what a Mailbox needs.
type Options struct {
	Settings         config.Email
	Limits           config.Limits
	SaveRefreshToken mailio.SaveToken
}

// Mailbox is the email channel.
type Mailbox struct {
	account            *mailio.Account
	receiver           receiver
	fileMiB, mimeDepth int
	// A connection is checked after idle, or after poll if the server cannot push.
	idle, poll time.Duration

	keys      keyCache
	loopGuard loopGuard
	sent      sentTexts
	// sendFault is why SMTP refuses the login, for as long as it does.
	sendFault atomic.Pointer[string]
	// wake makes Run check the mailbox and report its health again.
	wake chan struct{}
}

var _ channels.Channel = (*Mailbox)(nil)

// New checks the settings and fills them from the provider's preset. It uses no network.
func New(options Options) (*Mailbox, error) {
	account, err := mailio.NewAccount(channelName, mailio.Settings(options.Settings), options.SaveRefreshToken)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(options.Settings.Allow, func(a string) bool { return strings.EqualFold(a, account.Address) }) {
		return nil, text.Errorf("email.allow: it lists email.address, but Bridge never answers its own mail; give Bridge a mailbox of its own")
	}
	id := strings.ToLower(strings.TrimSpace(cmp.Or(options.Settings.AuthservID, account.Preset.Receiver)))
	if strings.ContainsAny(id, "; ") {
		return nil, text.Errorf("email.authserv_id: write only the name that begins " +
			"your server's Authentication-Results header, such as mx.example.com")
	}
	return &Mailbox{
		account:   account,
		receiver:  receiver{id: id, nameless: id == microsoft || account.Preset.Receiver == microsoft},
		fileMiB:   cmp.Or(options.Limits.FileMiB, 50),
		mimeDepth: cmp.Or(options.Limits.MIMEDepth, 32),
		idle:      2 * time.Minute,
		poll:      5 * time.Second,
		keys:      keyCache{lookup: net.DefaultResolver.LookupTXT, queries: map[string]*query{}},
		wake:      make(chan struct{}, 1),
	}, nil
}

// Name implements [channels.Channel].
func (*Mailbox) Name() string { return channelName }

// Limits implements [channels.Channel]. 18 MiB of files make a mail of 25 MB, which is what
// the large providers take.
func (*Mailbox) Limits() channels.Limits {
	return channels.Limits{Letters: true, Upload: 18 << 20}
}

// prefilled matches a mail link with a subject or body, which could pass for a button.
var prefilled = lazy.Regexp(`(<a href="mailto:[^"?]*)\?[^"]*`)

// Render implements [channels.Channel]. A mail is never split.
func (*Mailbox) Render(markdown string) []channels.Text {
	body := markup.HTML(markdown)
	if body.Plain == "" {
		return nil
	}
	body.Rich = prefilled().ReplaceAllString(body.Rich, "$1")
	return []channels.Text{body}
}

// Open implements [channels.Channel]. Attachments come with their content.
func (*Mailbox) Open(_ context.Context, file channels.File) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(file.Data)), nil
}
