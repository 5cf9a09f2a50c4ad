package ics

import (
	"cmp"
	"slices"
	"strings"
)

// Answer is a guest's PARTSTAT.
type Answer string

// The answers that Bridge writes.
const (
	Unanswered Answer = "NEEDS-ACTION"
	Accepted   Answer = "ACCEPTED"
	Tentative  Answer = "TENTATIVE"
	Declined   Answer = "DECLINED"
)

// Agent is who sends a person the messages about an event (RFC 6638, section 7.1).
type Agent string

// Any other agent means that nobody does.
const (
	ByServer Agent = "SERVER"
	ByClient Agent = "CLIENT"
)

// Person is an event's organiser, or one of its guests.
type Person struct {
	// Address is in lower case. It is a URI for someone who has no mail address.
	Address, Name string
	// Role is the ROLE, such as OPT-PARTICIPANT.
	Role   string
	Answer Answer
	Agent  Agent
}

// Among reports whether the person has one of the addresses.
func (p Person) Among(addresses ...string) bool {
	return slices.ContainsFunc(addresses, func(a string) bool { return sameAddress(a, p.Address) })
}

func (l line) person() Person {
	address, isMail := strings.CutPrefix(strings.ToLower(l.value()), "mailto:")
	if !isMail {
		address = cmp.Or(strings.ToLower(l.param("EMAIL")), address)
	}
	return Person{
		Address: address, Name: l.param("CN"), Role: strings.ToUpper(l.param("ROLE")),
		Answer: cmp.Or(Answer(strings.ToUpper(l.param("PARTSTAT"))), Unanswered),
		Agent:  cmp.Or(Agent(strings.ToUpper(l.param("SCHEDULE-AGENT"))), ByServer),
	}
}

// with sets a parameter. An empty value removes it.
func (l line) with(name, value string) line {
	head, rest := l.split()
	head = params().ReplaceAllStringFunc(head, func(param string) string {
		if own, _, _ := strings.Cut(param[1:], "="); strings.EqualFold(own, name) {
			return ""
		}
		return param
	})
	if value != "" {
		head += ";" + name + "=" + value
	}
	return line(head + ":" + rest)
}

// sentBy marks a person's line. The server is the default, and needs no mark.
func (l line) sentBy(agent Agent) line {
	if agent == ByServer {
		return l
	}
	return l.with("SCHEDULE-AGENT", string(agent))
}

func (b *block) organiser() Person { return b.get("ORGANIZER").person() }

// guests leaves out the organiser, who is often listed too.
func (b *block) guests() (all []Person) {
	organiser := b.organiser()
	for _, l := range b.lines {
		if l.is("ATTENDEE") {
			if p := l.person(); p.Address != "" && p.Address != organiser.Address {
				all = append(all, p)
			}
		}
	}
	return all
}

func (b *block) lists(address string) bool {
	return slices.ContainsFunc(b.lines, func(l line) bool { return l.is("ATTENDEE") && l.person().Among(address) })
}

// keepGuests drops the attendees that keep refuses.
func (b *block) keepGuests(keep func(Person) bool) {
	b.lines = slices.DeleteFunc(b.lines, func(l line) bool { return l.is("ATTENDEE") && !keep(l.person()) })
}

// askAgain forgets the guests' answers, which were for another time.
func (b *block) askAgain() {
	organiser := b.organiser()
	for i, l := range b.lines {
		if organiser.Address != "" && l.is("ATTENDEE") && l.person().Address != organiser.Address {
			b.lines[i] = l.with("PARTSTAT", string(Unanswered)).with("RSVP", "TRUE")
		}
	}
}

func (s *Series) entries() []*entry {
	if s.master == nil {
		return s.overrides
	}
	return append([]*entry{s.master}, s.overrides...)
}

// Organiser has no address if the event has no organiser.
func (s *Series) Organiser() Person { return s.organiserLine().person() }

func (s *Series) organiserLine() line {
	for _, e := range s.entries() {
		if e.organiser().Address != "" {
			return e.get("ORGANIZER")
		}
	}
	return ""
}

// Guests returns the guests of all occurrences, each once.
func (s *Series) Guests() (all []Person) {
	seen := map[string]bool{}
	for _, e := range s.entries() {
		for _, p := range e.guests() {
			if !seen[p.Address] {
				all, seen[p.Address] = append(all, p), true
			}
		}
	}
	return all
}

// Invited returns the occurrence's guests.
func (o Occurrence) Invited() []Person {
	if !o.Guests {
		return nil
	}
	return o.entry.guests()
}

// Series returns the whole event as it was opened.
func (d *Edit) Series() *Series { return d.series }
