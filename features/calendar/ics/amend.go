package ics

import (
	"fmt"
	"slices"
	"time"
)

// Amendment is a change to anything but an event's times. What is nil or empty stays as it is.
type Amendment struct {
	Title, Place, Notes *string
	// Alerts say how long before the start to ring. They replace the event's own.
	Alerts *[]time.Duration
	// Invite and Uninvite are plain mail addresses.
	Invite, Uninvite []string
	// Organiser is the address for an event that has none yet, and Agent is who tells those invited.
	Organiser string
	Agent     Agent
}

// Amend returns the data with this occurrence changed, or with the whole series. An occurrence that has a
// title, place or note of its own keeps it when the series gets another.
func (d *Edit) Amend(a Amendment, series bool) string {
	entries := d.scope(series)
	first := entries[0].copy()
	for _, e := range entries {
		before := slices.Clone(e.lines)
		for _, field := range []struct {
			name, twin string
			value      *string
		}{{"SUMMARY", "", a.Title}, {"LOCATION", "X-APPLE-STRUCTURED-LOCATION", a.Place}, {"DESCRIPTION", "X-ALT-DESC", a.Notes}} {
			old := e.get(field.name).text()
			if field.value != nil && *field.value != old && (e == d.target.entry || old == first.get(field.name).text()) {
				e.setText(field.name, *field.value)
				e.replace(field.twin) // it would show the old value
			}
		}
		e.invite(a)
		if a.Alerts != nil {
			e.setAlerts(*a.Alerts)
		}
		if !slices.Equal(before, e.lines) { // Alerts are the user's own, and make no new revision.
			e.markRevised()
		}
	}
	return d.root.String()
}

// scope returns the entries of the whole series, or one that stands for this occurrence alone.
func (d *Edit) scope(series bool) []*entry {
	if series {
		return d.series.entries()
	}
	return []*entry{d.single()}
}

func (b *block) setText(name, value string) {
	b.replace(name)
	if value != "" {
		b.replace(name, line(name+":"+escape.Replace(value)))
	}
}

func (e *entry) invite(a Amendment) {
	e.keepGuests(func(p Person) bool { return !p.Among(a.Uninvite...) })
	if len(a.Invite) > 0 && e.get("ORGANIZER") == "" {
		e.replace("ORGANIZER", line("ORGANIZER:mailto:"+a.Organiser))
		if !e.lists(a.Organiser) {
			e.lines = append(e.lines, line("ATTENDEE;ROLE=CHAIR;PARTSTAT=ACCEPTED:mailto:"+a.Organiser))
		}
	}
	for _, address := range a.Invite {
		if !e.lists(address) {
			e.lines = append(e.lines, line("ATTENDEE;ROLE=REQ-PARTICIPANT;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:"+address).sentBy(a.Agent))
		}
	}
}

func (b *block) setAlerts(alerts []time.Duration) {
	b.children = slices.DeleteFunc(slices.Clone(b.children), func(c *block) bool { return c.name == "VALARM" })
	for _, before := range alerts {
		trigger := fmt.Sprintf("TRIGGER:-PT%dM", before/time.Minute)
		if before > 0 && before%day == 0 {
			trigger = fmt.Sprintf("TRIGGER:-P%dD", before/day)
		}
		b.children = append(b.children, &block{name: "VALARM", lines: []line{"ACTION:DISPLAY", "DESCRIPTION:Reminder", line(trigger)}})
	}
}
