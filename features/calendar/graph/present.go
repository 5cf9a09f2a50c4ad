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

var statuses = map[string]string{
	"accepted": "ACCEPTED", "organizer": "ACCEPTED", "tentativelyAccepted": "TENTATIVE", "declined": "DECLINED",
}

const unanswered = "NEEDS-ACTION"

// newerThanAnyMail is the revision of someone else's meeting. Graph tells none, and Outlook applies each update as it arrives.
const newerThanAnyMail = 1 << 20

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
		p.Parties = append(p.Parties, ics.Party{
			Address: strings.ToLower(a.Mailbox.Address), Name: a.Mailbox.Name,
			Role: cmp.Or(roles[a.Type], roles["required"]), Status: cmp.Or(statuses[a.Status.Response], unanswered),
		})
	}
	switch {
	case !e.IsOrganizer:
		// The list does not have the user's own answer, nor someone who was invited through a group.
		if !slices.ContainsFunc(p.Parties, among(owner)) {
			p.Parties = append(p.Parties, ics.Party{Address: owner[0], Role: roles["required"]})
		}
		p.Parties[slices.IndexFunc(p.Parties, among(owner))].Status = cmp.Or(statuses[e.ResponseStatus.Response], unanswered)
		p.Organiser = ics.Party{Address: e.Organizer.Mailbox.Address, Name: e.Organizer.Mailbox.Name}
		p.Revision = newerThanAnyMail
	case len(p.Parties) > 0:
		// A personal account may be named by an internal address here.
		p.Organiser = ics.Party{Address: owner[0], Name: e.Organizer.Mailbox.Name}
	}
	return p, cmp.Or(early, late)
}

func among(addresses []string) func(ics.Party) bool {
	return func(p ics.Party) bool { return slices.Contains(addresses, p.Address) }
}

// uid returns the UID by which invitations name the event. Exchange wraps that of another program in its own.
func (e Event) uid() string {
	wrapped, _ := hex.DecodeString(e.ICalUID)
	if _, foreign, ok := strings.Cut(string(wrapped), "vCal-Uid\x01\x00\x00\x00"); ok {
		return strings.TrimRight(foreign, "\x00")
	}
	return cmp.Or(e.ICalUID, e.ID)
}
