package graph

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"bridge/features/calendar/ics"
	"bridge/internal/civil"
	"bridge/internal/text"
)

// Present returns an event as iCalendar data. owner has the addresses of the calendar's user, and kept may be nil.
func Present(e Event, owner []string, kept *Kept) (string, error) {
	all, err := e.series(owner)
	if err != nil {
		return "", text.Errorf("the event %.60q cannot be read: %w", valueOf(e.Subject), err)
	}
	if kept != nil {
		encoded, err := json.Marshal(kept)
		if err != nil {
			return "", err
		}
		for i := range all { // The occurrences of an online meeting are online too.
			all[i].Kept = base64.StdEncoding.EncodeToString(encoded)
		}
	}
	return ics.WritePlain(all), nil
}

func (e Event) series(owner []string) ([]ics.Plain, error) {
	id, zone, unknown := e.zone()
	master, err := e.plain(owner, id, zone)
	if err != nil || e.Recurrence == nil {
		return []ics.Plain{master}, err
	}
	if unknown != nil && !master.AllDay { // In UTC, the series would be an hour off for half of the year.
		return nil, unknown
	}
	if master.Rule, err = e.Recurrence.rule(master.Start); err != nil {
		return nil, err
	}
	slot := func(day string) time.Time {
		date, malformed := time.Parse(time.DateOnly, day)
		err = errors.Join(err, malformed)
		return civil.At(date.Add(clock(master.Start)), master.Start.Location())
	}
	for _, occurrence := range e.Cancelled {
		master.Skipped = append(master.Skipped, slot(dayIn(occurrence)))
	}
	all := []ics.Plain{master}
	for _, exception := range e.Exceptions {
		p, err := exception.plain(owner, id, zone)
		if err != nil {
			return nil, err
		}
		p.UID, p.Replaces = master.UID, slot(e.DayOf(exception))
		all = append(all, p)
	}
	return all, err
}

// clock returns the time of day that a clock shows.
func clock(t time.Time) time.Duration {
	wall := civil.Wall(t)
	return wall.Sub(wall.Truncate(24 * time.Hour))
}

var statuses = map[string]ics.Answer{
	"accepted": ics.Accepted, "organizer": ics.Accepted, "tentativelyAccepted": ics.Tentative, "declined": ics.Declined,
}

func (e Event) plain(owner []string, zoneID string, zone *time.Location) (ics.Plain, error) {
	p := ics.Plain{
		UID: e.uid(), Title: valueOf(e.Subject), Place: valueOf(e.Location).DisplayName, Notes: strings.TrimSpace(valueOf(e.Body).Content),
		ZoneID: zoneID, AllDay: valueOf(e.IsAllDay), Free: e.ShowAs == "free", Cancelled: e.IsCancelled,
	}
	if p.AllDay {
		zone = time.UTC
	}
	start, early := time.Parse(dateTimeLayout, valueOf(e.Start).DateTime)
	end, late := time.Parse(dateTimeLayout, valueOf(e.End).DateTime)
	p.Start, p.End = start.In(zone), end.In(zone)
	if valueOf(e.IsReminderOn) && valueOf(e.Reminder) >= 0 {
		p.Alerts = []time.Duration{time.Duration(valueOf(e.Reminder)) * time.Minute}
	}
	for _, a := range e.Attendees {
		p.Attendees = append(p.Attendees, ics.Person{
			Address: strings.ToLower(a.Mailbox.Address), Name: a.Mailbox.Name,
			Role: cmp.Or(roles[a.Type], roles["required"]), Answer: cmp.Or(statuses[a.Status.Response], ics.Unanswered),
		})
	}
	switch {
	case !e.IsOrganizer:
		// The list does not have the user's own answer, nor someone who was invited through a group.
		if !slices.ContainsFunc(p.Attendees, among(owner)) {
			p.Attendees = append(p.Attendees, ics.Person{Address: owner[0], Role: roles["required"]})
		}
		p.Attendees[slices.IndexFunc(p.Attendees, among(owner))].Answer = cmp.Or(statuses[e.ResponseStatus.Response], ics.Unanswered)
		p.Organiser = ics.Person{Address: e.Organizer.Mailbox.Address, Name: e.Organizer.Mailbox.Name}
	case len(p.Attendees) > 0:
		// A personal account may be named by an internal address here.
		p.Organiser = ics.Person{Address: owner[0], Name: e.Organizer.Mailbox.Name}
	}
	return p, cmp.Or(early, late)
}

func among(addresses []string) func(ics.Person) bool {
	return func(p ics.Person) bool { return p.Among(addresses...) }
}

// uid returns the UID by which invitations name the event. Exchange wraps that of another program in its own.
func (e Event) uid() string {
	wrapped, _ := hex.DecodeString(e.ICalUID)
	if _, foreign, ok := strings.Cut(string(wrapped), "vCal-Uid\x01\x00\x00\x00"); ok {
		return strings.TrimRight(foreign, "\x00")
	}
	return cmp.Or(e.ICalUID, e.ID)
}
