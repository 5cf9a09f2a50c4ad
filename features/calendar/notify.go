package calendar

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/features/calendar/ics"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// delivery is who learns of a change, and how. Nobody is reached in two ways.
type delivery struct {
	byServer, byMail []ics.Notice
	// perhaps are those whom the server may tell as well: the guests of a series' other occurrences, or of
	// an event that it may send in someone else's name, as in a shared calendar.
	perhaps []ics.Person
	untold  []ics.Person
	sender  string
}

func (d delivery) sends() bool { return len(d.byServer)+len(d.byMail)+len(d.perhaps) > 0 }

// add routes a notice that goes out in the name of from.
func (d *delivery) add(n ics.Notice, from ics.Person, id identity) {
	server, mail := n, n
	server.To, mail.To, d.sender = nil, nil, id.sender
	for _, to := range n.To {
		switch {
		case to.Among(id.own...):
		case id.reaches(to, from):
			server.To = append(server.To, to)
		case (to.Agent == ics.ByServer || to.Agent == ics.ByClient) && id.sender != "" && mailio.IsPlainAddress(to.Address):
			mail.To = append(mail.To, to)
		default:
			d.untold = append(d.untold, to)
		}
	}
	if len(server.To) > 0 {
		d.byServer = append(d.byServer, server)
	}
	if len(mail.To) > 0 {
		d.byMail = append(d.byMail, mail)
	}
}

// tellGuests works out who learns of a change that is not an answer. It refuses one that only someone else may make.
func (s *Service) tellGuests(ctx context.Context, env action.Env, c *change) error {
	notices := ics.Notices(c.old.body, c.data, env.Zone)
	if len(notices) == 0 {
		return nil
	}
	id, err := s.identityIn(ctx, env, c.namedCalendar)
	if err != nil {
		return err
	}
	parsed, err := ics.Parse(notices[0].Data)
	if err != nil || len(parsed.Series) == 0 {
		return errors.Join(ics.ErrGone, err)
	}
	organiser := parsed.Series[0].Organiser()
	for _, n := range notices {
		switch {
		case organiser.Among(id.own...):
			c.delivery.add(n, organiser, id)
		case slices.ContainsFunc(n.To, func(p ics.Person) bool { return p.Among(id.own...) }):
			return errNotOrganiser(organiser)
		case id.automatic:
			c.delivery.perhaps = append(c.delivery.perhaps, n.To...)
		default:
			c.delivery.untold = append(c.delivery.untold, n.To...)
		}
	}
	if old, err := ics.Parse(c.old.body); err == nil && len(old.Series) == 1 && id.serves(organiser) {
		named := slices.Concat(id.own, addressesOf(recipients(notices)), addressesOf(c.delivery.perhaps))
		for _, guest := range old.Series[0].Guests() {
			if id.reaches(guest, organiser) && !guest.Among(named...) {
				c.delivery.perhaps = append(c.delivery.perhaps, guest)
			}
		}
	}
	return nil
}

func recipients(notices []ics.Notice, kinds ...ics.Kind) (all []ics.Person) {
	for _, n := range notices {
		if len(kinds) == 0 || slices.Contains(kinds, n.Kind) {
			all = append(all, n.To...)
		}
	}
	return all
}

// addressed has a line for each kind of notice, with every address.
func addressed(say *text.Printer, notices []ics.Notice) (lines []string) {
	if to := listed(recipients(notices, ics.Invitation)); to != "" {
		lines = append(lines, say.Sprintf("Invitation to: %s", to))
	}
	if to := listed(recipients(notices, ics.Update)); to != "" {
		lines = append(lines, say.Sprintf("Update to: %s", to))
	}
	if to := listed(recipients(notices, ics.Cancellation)); to != "" {
		lines = append(lines, say.Sprintf("Cancellation to: %s", to))
	}
	if to := listed(recipients(notices, ics.Reply)); to != "" {
		lines = append(lines, say.Sprintf("Reply to: %s", to))
	}
	return lines
}

// shown returns the card's lines.
func (d delivery) shown(say *text.Printer) (lines []string) {
	if len(d.byServer) > 0 {
		lines = append(addressed(say, d.byServer), say.Sprintf("The calendar's server sends this."))
	}
	if len(d.byMail) > 0 {
		lines = append(append(lines, addressed(say, d.byMail)...), say.Sprintf("This goes by mail from %s.", d.sender))
	}
	if len(d.perhaps) > 0 {
		lines = append(lines, say.Sprintf("The calendar's server may tell: %s", listed(d.perhaps)))
	}
	if len(d.untold) > 0 {
		lines = append(lines, say.Sprintf("Nothing can be sent to %s, so tell them yourself.", listed(d.untold)))
	}
	return lines
}

// invitation words a notice as a mail, from only what the notice itself holds.
func invitation(env action.Env, n ics.Notice, c change) mailio.Invitation {
	event, say := c.event, env.Say
	if parsed, err := ics.Parse(strings.ReplaceAll(n.Data, "\nSTATUS:CANCELLED", "")); err == nil && len(parsed.Series) == 1 {
		if next, ok := parsed.Series[0].Next(earlier(c.event.Start, c.start())); ok {
			event = next
		}
	}
	title := Event{Occurrence: ics.Occurrence{Title: event.Title}}.label(say)
	subject := say.Sprintf("Invitation: %s", title)
	switch n.Kind {
	case ics.Invitation:
	case ics.Update:
		subject = say.Sprintf("Updated invitation: %s", title)
	case ics.Cancellation:
		subject = say.Sprintf("Cancelled: %s", title)
	case ics.Reply:
		subject = wordAnswer(say, c.answer) + ": " + title
	}
	body := strings.Join([]string{subject, describeTimes(say, event) + " (" + zoneName(event.Start) + ")", event.Place, "", event.Notes}, "\n")
	return mailio.Invitation{
		To: addressesOf(n.To), Subject: subject, Text: strings.TrimSpace(body) + "\n", Method: n.Kind.Method(), Calendar: n.Data,
	}
}

// deliver sends the mails of a change that has been written, each once, and returns what there is to say of it. If
// nobody has learnt of the change, it is taken back, so that asking again does the whole of it.
func (s *Service) deliver(ctx context.Context, env action.Env, c change, etag string) (said []string, _ error) {
	d, say := c.delivery, env.Say
	told, reached := slices.Clone(d.byServer), len(d.byServer)+len(d.perhaps) > 0
	for _, n := range d.byMail {
		err := s.mailbox.SendInvitation(ctx, env, invitation(env, n, c))
		switch {
		case err == nil:
			told = append(told, n)
		case errors.Is(err, mailio.ErrUnconfirmed):
			said = append(said, say.Sprintf("The mail to %s may or may not have left, and was not sent again.", listed(n.To)))
		default:
			if !reached {
				if _, kept := c.source.write(ctx, c.address, etag, c.old.body); kept == nil {
					return nil, trust.Outside.Wrap(text.Errorf("nothing was sent, and the calendar is as it was: %w", err))
				}
			}
			said = append(said, say.Sprintf("The mail to %s was not sent: %s.", listed(n.To), text.Explain(say, err)))
		}
		reached = true
	}
	if len(d.untold) > 0 {
		said = append(said, say.Sprintf("Nothing can be sent to %s, so tell them yourself.", listed(d.untold)))
	}
	if to := listed(recipients(told, ics.Update, ics.Cancellation, ics.Reply)); to != "" {
		said = slices.Insert(said, 0, say.Sprintf("Told %s.", to))
	}
	if to := listed(recipients(told, ics.Invitation)); to != "" {
		said = slices.Insert(said, 0, say.Sprintf("Invited %s.", to))
	}
	return said, nil
}
