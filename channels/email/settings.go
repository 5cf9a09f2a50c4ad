package email

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/config"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

func (m *Mailbox) configure(s config.Email, save func(context.Context, string) error) (err error) {
	if m.account, err = mailio.NewAccount(mailio.Section{Name: "email", SignIn: "run `bridge setup`"}, s, save); err != nil {
		return err
	}
	m.address = m.account.Address
	if slices.ContainsFunc(s.Allow, func(a string) bool { return strings.EqualFold(a, m.address) }) {
		return text.Errorf("email.allow: it lists email.address, but Bridge never answers its own mail; give Bridge a mailbox of its own")
	}
	id := strings.ToLower(strings.TrimSpace(cmp.Or(s.AuthservID, m.account.Preset.Receiver)))
	if strings.ContainsAny(id, "; ") {
		return text.Errorf("email.authserv_id: write only the name that begins your server's Authentication-Results header, such as mx.example.com")
	}
	m.receiver = receiver{id: id, nameless: id == microsoft || m.account.Preset.Receiver == microsoft}
	return nil
}
