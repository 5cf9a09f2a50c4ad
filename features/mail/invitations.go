package mail

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"bridge/agent/action"
	"bridge/internal/mailio"
	"bridge/internal/match"
)

const (
	// invitationMails is how many mails are opened in a search for an invitation.
	invitationMails  = 20
	maxCalendarBytes = 1 << 20
)

// Sender returns the address from which the caller can send, or "" if there is no mailbox that they may use.
func (m Mailbox) Sender(env action.Env) string {
	if !m.readable(env) {
		return ""
	}
	return m.service.account.Address
}

// SendInvitation makes one attempt, for a caller that has a Sender and has shown the recipients on a card.
func (m Mailbox) SendInvitation(ctx context.Context, env action.Env, invitation mailio.Invitation) error {
	invitation.From = m.Sender(env)
	if invitation.From == "" {
		return refuse("no mailbox is connected")
	}
	id := rand.Text() + "@" + mailio.DomainOf(invitation.From)
	raw, err := invitation.Bytes(id)
	if err != nil {
		return err
	}
	if err := m.service.account.Send(ctx, invitation.From, invitation.To, raw); err != nil {
		return err
	}
	// The mail has left, and the calendar has the event, so a missing copy loses nothing.
	_, _ = inSession(m.service, func(c session, ctx context.Context, raw []byte) (none struct{}, _ error) {
		return none, c.copyToSent(ctx, id, mailio.Raw(raw))
	})(ctx, env, raw)
	return nil
}

// Invitations returns the received mails with calendar data that an id or some words name, newest first.
func (m Mailbox) Invitations(ctx context.Context, env action.Env, said string) ([]mailio.Invitation, error) {
	if !m.readable(env) {
		return nil, nil
	}
	return inSession(m.service, session.invitations)(ctx, env, said)
}

func (c session) invitations(ctx context.Context, said string) (all []mailio.Invitation, err error) {
	var items, inbox []item
	if _, _, isID := parseID(said); isID {
		items, err = c.load(ctx, false, said)
	} else if items, inbox, err = c.nearest(ctx, said, anyMail); len(match.WordsOf(said, kindWords)) == 0 {
		items = inbox
	}
	if err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(m item) bool { return m.own })
	for _, m := range items[:min(len(items), invitationMails)] {
		parsed, err := c.parse(ctx, m)
		if _, unreadable := errors.AsType[refusal](err); unreadable {
			continue
		} else if err != nil {
			return nil, err
		}
		from := addressesIn(m.Header.Addresses("From"))
		if data := parsed.Calendar(); data != "" && len(data) <= maxCalendarBytes && len(from) > 0 {
			all = append(all, mailio.Invitation{ID: m.id, From: from[0], Calendar: data})
		}
	}
	return all, nil
}
