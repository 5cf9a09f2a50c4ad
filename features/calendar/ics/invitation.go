package ics

import (
	"slices"
	"strings"
	"time"

	"bridge/internal/text"
)

// Method returns what a scheduling message asks for, such as REQUEST or CANCEL.
func (c *Calendar) Method() string { return strings.ToUpper(c.root.get("METHOD").value()) }

// Whole is false for single occurrences that have come without their series.
func (s *Series) Whole() bool { return s.master != nil }

// Next returns the first occurrence that has not ended by a time, within five years of it.
func (s *Series) Next(from time.Time) (Occurrence, bool) {
	for year := range 5 {
		if all := s.Between(from.AddDate(year, 0, 0), from.AddDate(year+1, 0, 0)); len(all) > 0 {
			return all[0], true
		}
	}
	return Occurrence{}, false
}

// Receive returns the data to store for a mailed invitation to a guest. The sender's alerts are left out. With no stored
// copy, the event is marked so that the server sends no reply. With one, only newer revisions replace what that has.
// Every occurrence gets the one organiser that a card shows, as the stored copy names them if there is one.
func (c *Calendar) Receive(stored string, guest []string, viewer *time.Location) (string, error) {
	sent := c.Series[0]
	root := &block{name: "VCALENDAR", lines: []line{"VERSION:2.0", product}}
	have, organiser := &Series{}, sent.organiserLine().sentBy(ByClient)
	if stored != "" {
		old, err := Parse(stored)
		if err != nil || len(old.Series) != 1 || old.Series[0].Organiser().Address != sent.Organiser().Address {
			return "", text.Errorf("the calendar has this event with another organiser, so the mail may be forged")
		}
		root, have, organiser = old.root, old.Series[0], old.Series[0].organiserLine()
	}
	for _, zone := range c.root.named("VTIMEZONE") {
		if !slices.ContainsFunc(root.named("VTIMEZONE"), func(b *block) bool { return b.get("TZID").value() == zone.get("TZID").value() }) {
			root.children = slices.Insert(root.children, 0, zone)
		}
	}
	for _, e := range sent.entries() {
		old := have.master
		if e.replaces != nil {
			old = have.override(*e.replaces, viewer)
		}
		if old != nil && old.revision() >= e.revision() {
			continue
		}
		if old != nil && old == have.master && !old.start.in(viewer).Equal(e.start.in(viewer)) {
			// The series has moved, so its exceptions are for times that it no longer has.
			root.children = slices.DeleteFunc(root.children, func(b *block) bool { return b.get("RECURRENCE-ID") != "" })
			have.overrides = nil
		}
		e = e.copy()
		e.children = nil
		if old != nil {
			e.children = old.children
			root.children = slices.DeleteFunc(root.children, func(b *block) bool { return b == old.block })
		}
		e.replace("ORGANIZER", organiser)
		if !slices.ContainsFunc(guest, e.lists) { // It came through a mailing list, or was forwarded.
			e.lines = append(e.lines, line("ATTENDEE:mailto:"+guest[0]))
		}
		// Whatever the sender says, the user has not answered this revision.
		for i, l := range e.lines {
			if l.is("ATTENDEE") && l.person().Among(guest...) {
				e.lines[i] = l.with("PARTSTAT", string(Unanswered))
			}
		}
		root.children = append(root.children, e.block)
	}
	return root.String(), nil
}

// Answer returns the data with a guest's answer to this occurrence or to the whole series, and the reply for
// the organiser. That has nobody to go to if the guest has given this answer already.
func (d *Edit) Answer(guest string, answer Answer, series bool) (data string, reply Notice) {
	var answered []*entry
	for _, e := range d.scope(series) {
		at := slices.IndexFunc(e.lines, func(l line) bool { return l.is("ATTENDEE") && l.person().Among(guest) })
		if at < 0 || e.lines[at].person().Answer == answer {
			continue
		}
		e.lines[at] = e.lines[at].with("PARTSTAT", string(answer)).with("RSVP", "")
		short := e.copy()
		short.lines = slices.DeleteFunc(short.lines, func(l line) bool { return !slices.ContainsFunc(inReplies, l.is) })
		short.lines = append(short.lines, e.lines[at])
		answered = append(answered, short)
	}
	if len(answered) > 0 {
		reply = Notice{Reply, []Person{d.series.Organiser()}, message(Reply, d.root.named("VTIMEZONE"), answered, time.Now())}
	}
	return d.root.String(), reply
}

// inReplies are the properties by which an organiser's program finds and shows what is answered.
var inReplies = []string{"UID", "SEQUENCE", "RECURRENCE-ID", "ORGANIZER", "DTSTART", "DTEND", "DURATION", "SUMMARY"}

// KeepOnly drops all guests but one, before the change is made.
func (d *Edit) KeepOnly(guest string) {
	for _, e := range d.series.entries() {
		e.keepGuests(func(p Person) bool { return p.Among(guest) })
	}
}

// OpenNext opens the first occurrence that has not ended by a time.
func OpenNext(data string, from time.Time) (*Edit, error) {
	c, err := Parse(data)
	if err != nil {
		return nil, err
	}
	if len(c.Series) > 0 {
		if next, ok := c.Series[0].Next(from); ok {
			return Open(data, next.Slot, from.Location())
		}
	}
	return nil, text.Errorf("this event is over, or has been cancelled")
}
