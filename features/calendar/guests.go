package calendar

import (
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/features/calendar/ics"
	"bridge/internal/mailio"
	"bridge/internal/match"
	"bridge/internal/text"
)

// Mailbox is what invitations need of the owner's mail. It works with no mailbox connected too.
type Mailbox interface {
	// AddressOf returns the address that a name or an address means, and never guesses.
	AddressOf(ctx context.Context, env action.Env, written string) (string, error)
	// Sender returns the address from which the caller can send, or "".
	Sender(env action.Env) string
	SendInvitation(ctx context.Context, env action.Env, invitation mailio.Invitation) error
	// Invitations returns the received mails with calendar data that an id or some words name, newest first.
	Invitations(ctx context.Context, env action.Env, said string) ([]mailio.Invitation, error)
}

const maxGuests = 50

// identity is who the owner is in one calendar, and how messages can leave in their name.
type identity struct {
	scheduling
	// sender is the mailbox's address, if the caller may send from it.
	sender string
	// own has all the owner's addresses.
	own []string
}

func (s *Service) identityIn(ctx context.Context, env action.Env, cal namedCalendar) (id identity, err error) {
	if s.mailbox != nil {
		id.sender = s.mailbox.Sender(env)
	}
	id.scheduling, err = cal.source.remote.scheduling(ctx, cal.address)
	id.own = slices.Concat(id.addresses, s.ownIn(cal))
	return id, err
}

// ownIn returns the owner's addresses that are known without asking the server. A calendar's name is none, since
// a shared one may be named after someone else.
func (s *Service) ownIn(cal namedCalendar) []string {
	return slices.Concat(s.addresses, cal.user, []string{cal.source.key.Username})
}

// serves reports whether the server sends messages in a person's name.
func (id identity) serves(p ics.Person) bool {
	return id.always || id.automatic && p.Among(id.addresses...)
}

// reaches reports whether the server writes to one person in the name of another.
func (id identity) reaches(to, from ics.Person) bool {
	return id.always || to.Agent == ics.ByServer && id.serves(from)
}

// guestIn returns the owner as a guest of someone else's event.
func guestIn(event *ics.Series, own []string) (ics.Person, bool) {
	if organiser := event.Organiser(); organiser.Address != "" && !organiser.Among(own...) {
		for _, p := range event.Guests() {
			if p.Among(own...) {
				return p, true
			}
		}
	}
	return ics.Person{}, false
}

// inviting fills in who organises and who tells the new guests of an event.
func (id identity) inviting(a ics.Amendment, event *ics.Series) (ics.Amendment, error) {
	organiser := event.Organiser()
	switch {
	case organiser.Address != "" && !organiser.Among(id.own...):
		return a, errNotOrganiser(organiser)
	case id.automatic && organiser.Address == "", id.serves(organiser):
		a.Organiser, a.Agent = id.addresses[0], ics.ByServer
	case id.sender != "":
		// The mark also stops a server that schedules without saying so.
		a.Organiser, a.Agent = id.sender, ics.ByClient
	default:
		return a, text.Errorf("nobody can be invited: this calendar's server sends no invitations, and there is no mailbox that you may use")
	}
	a.Invite = slices.DeleteFunc(slices.Clone(a.Invite), func(address string) bool { return ics.Person{Address: address}.Among(id.own...) })
	return a, nil
}

func errNotOrganiser(organiser ics.Person) error {
	err := text.Errorf("only its organiser, %.100s, can change this event; you can accept or decline it", organiser.Address)
	return trust.Outside.Wrap(err)
}

// resolveGuests replaces names with addresses. A script invites only those that it names exactly.
func (s *Service) resolveGuests(ctx context.Context, env action.Env, written []string) (addresses []string, err error) {
	if len(written) > maxGuests {
		return nil, errTooManyGuests
	}
	for _, guest := range written {
		if guest = strings.TrimSpace(guest); guest == "" {
			continue
		}
		if env.Turn != nil && s.mailbox != nil {
			if guest, err = s.mailbox.AddressOf(ctx, env, guest); err != nil {
				return nil, err
			}
		}
		addresses = append(addresses, guest)
	}
	return addresses, nil
}

var errTooManyGuests = text.Errorf("at most %d guests can be invited at once", maxGuests)

// plainAddresses returns bare addresses, so that no name can disguise one on a card.
func plainAddresses(written []string) (addresses []string, _ error) {
	if len(written) > maxGuests {
		return nil, errTooManyGuests
	}
	for _, guest := range written {
		address, err := mailio.ParseAddress(strings.TrimSpace(guest))
		if err != nil {
			return nil, text.Errorf("a guest has no usable address; for each, %w", err)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// invitingWords are the stems by which a user asks for an invitation. They lack the first letter, which may be a capital.
var invitingWords = []string{"nvit", "uest", "ригла", "озови", "озвать", "邀", "@"}

// askedToInvite is false if a small model has taken the "Nina" of "coffee with Nina" for a guest.
func askedToInvite(ctx context.Context, env action.Env) (bool, error) {
	if !env.Small() {
		return true, nil
	}
	for _, word := range invitingWords {
		if typed, err := env.Typed(ctx, word); typed || err != nil {
			return typed, err
		}
	}
	return false, nil
}

// guestNamed returns the address of the one guest that some words name.
func guestNamed(said string, guests []ics.Person) (string, error) {
	words := match.WordsOf(said)
	fitting := slices.DeleteFunc(slices.Clone(guests), func(p ics.Person) bool {
		if strings.Contains(said, "@") {
			return !p.Among(said)
		}
		local, _, _ := strings.Cut(p.Address, "@")
		return len(words) == 0 || len(words.In(match.WordsOf(p.Name+" "+local))) < len(words)
	})
	if len(fitting) != 1 {
		return "", trust.Outside.Wrap(text.Errorf("no one guest fits %.80q; the guests are: %s", said, listed(guests)))
	}
	return fitting[0].Address, nil
}

func addressesOf(people []ics.Person) (addresses []string) {
	for _, p := range people {
		if address := text.Line(p.Address, 254); !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func listed(people []ics.Person) string { return strings.Join(addressesOf(people), ", ") }
