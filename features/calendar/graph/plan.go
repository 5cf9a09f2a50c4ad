package graph

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"bridge/features/calendar/ics"
	"bridge/internal/text"
)

// Step is a change to an event, or to the occurrence that its series has on Day.
type Step struct {
	Day string
	// Write has only what changes, or all of a new event. It may be nil.
	Write *Fields
	// Answer is the action that replies to the organiser, such as "accept".
	Answer string
	Delete bool
}

// Plan returns the steps from one state of an event to another. Empty data is no event. It refuses
// by name what Outlook cannot do, so that nothing is done by half.
func Plan(before, after string, owner []string) ([]Step, error) {
	if after == "" {
		return []Step{{Delete: true}}, nil
	}
	want, err := ics.ReadPlain(after)
	if err != nil {
		return nil, text.Errorf("Outlook cannot store this event: %w", err)
	}
	var first Step
	have := []ics.Plain{{}}
	if before == "" {
		first, err = creation(want[0], owner)
	} else if have, err = ics.ReadPlain(before); err == nil {
		first, err = difference(have[0], want[0], owner)
	}
	if err != nil {
		return nil, err
	}
	if first.Write != nil && first.Write.Recurrence != nil && len(have)+len(have[0].Skipped) > 1 {
		return nil, text.Errorf("Outlook would forget the changed and cancelled occurrences if this series moved; move one occurrence at a time")
	}
	rest, err := occurrenceSteps(have, want, first.Answer, owner)
	return slices.DeleteFunc(append([]Step{first}, rest...), func(s Step) bool { return s == Step{Day: s.Day} }), err
}

// occurrenceSteps follow the step for the series, whose answer covers every occurrence.
func occurrenceSteps(have, want []ics.Plain, answered string, owner []string) (steps []Step, _ error) {
	day := func(slot time.Time) string { return slot.Format(time.DateOnly) }
	for _, slot := range have[0].Skipped {
		if !slices.ContainsFunc(want[0].Skipped, slot.Equal) {
			return nil, text.Errorf("Outlook cannot bring back a cancelled occurrence; add it as a new event")
		}
	}
	slots := map[string]time.Time{}
	for _, p := range slices.Concat(have[1:], want[1:]) {
		slots[day(p.Replaces)] = p.Replaces
	}
	for _, slot := range want[0].Skipped {
		delete(slots, day(slot))
		if !slices.ContainsFunc(have[0].Skipped, slot.Equal) {
			steps = append(steps, Step{Day: day(slot), Delete: true})
		}
	}
	for _, date := range slices.Sorted(maps.Keys(slots)) {
		step, err := difference(occurrence(have[1:], want[0], slots[date]), occurrence(want[1:], want[0], slots[date]), owner)
		if err != nil {
			return nil, err
		}
		if step.Day = date; step.Answer == answered {
			step.Answer = ""
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// occurrence returns the changed one of a slot, or else the one that the series gives.
func occurrence(changed []ics.Plain, series ics.Plain, slot time.Time) ics.Plain {
	if i := slices.IndexFunc(changed, func(p ics.Plain) bool { return p.Replaces.Equal(slot) }); i >= 0 {
		return changed[i]
	}
	series.Start, series.End, series.Rule = slot, slot.Add(series.End.Sub(series.Start)), ""
	return series
}

func invited(p ics.Plain, owner []string) bool {
	return p.Organiser.Address != "" && !p.Organiser.Among(owner...)
}

func keptOf(p ics.Plain) (kept Kept) {
	// An event that was not read for a change has none.
	if encoded, err := base64.StdEncoding.DecodeString(p.Kept); err == nil {
		_ = json.Unmarshal(encoded, &kept)
	}
	return kept
}

func creation(p ics.Plain, owner []string) (Step, error) {
	kept := keptOf(p)
	switch {
	case invited(p, owner):
		return Step{}, text.Errorf("Outlook does not let Bridge add someone else's meeting; open the invitation in Outlook")
	case kept.HasAttachments || kept.IsOnlineMeeting:
		return Step{}, text.Errorf("the event had attachments or an online meeting, so restore it from Deleted Items in Outlook")
	}
	step, err := difference(ics.Plain{}, p, owner)
	if err != nil {
		return step, err
	}
	f := step.Write
	f.options, f.Body, f.ShowAs = kept.options, cmp.Or(kept.Body, f.Body), cmp.Or(kept.ShowAs, f.ShowAs)
	f.IsReminderOn = new(len(p.Alerts) > 0)
	return step, nil
}

var answers = map[ics.Answer]string{ics.Accepted: "accept", ics.Tentative: "tentativelyAccept", ics.Declined: "decline"}

func difference(have, want ics.Plain, owner []string) (step Step, err error) {
	if invited(have, owner) && status(have, owner) != status(want, owner) {
		if step.Answer = answers[status(want, owner)]; step.Answer == "" {
			err = text.Errorf("Outlook cannot take an answer back; give another answer instead")
		}
		return step, err
	}
	var f Fields
	if have.Title != want.Title {
		f.Subject = &want.Title
	}
	// An edit carries along what was kept. If that differs, want is an earlier state, which it belongs to.
	var earlier Kept
	if have.Kept != want.Kept && want.Replaces.IsZero() && have.Replaces.IsZero() {
		earlier = keptOf(want)
	}
	if have.Place != want.Place {
		if f.Locations = earlier.Locations; len(f.Locations) == 0 {
			f.Location = &location{want.Place}
		}
	}
	if have.Notes != want.Notes {
		if keptOf(have).IsOnlineMeeting {
			return step, text.Errorf("the note of an online meeting holds its link, so change it in Outlook")
		}
		f.Body = cmp.Or(earlier.Body, &body{"text", want.Notes})
	}
	if have.Free != want.Free {
		f.ShowAs = map[bool]string{true: "free", false: "busy"}[want.Free]
	}
	if err := cmp.Or(f.setTimes(have, want), f.setAlert(have.Alerts, want.Alerts)); err != nil {
		return step, err
	}
	if now := guests(want, owner); !slices.Equal(guests(have, owner), now) {
		if invited(want, owner) {
			return step, text.Errorf("in Outlook, only the organiser changes the guests")
		}
		f.Attendees = now
	}
	if !reflect.ValueOf(f).IsZero() {
		step.Write = &f
	}
	return step, nil
}

func (f *Fields) setTimes(have, want ics.Plain) (err error) {
	if have.Start.Equal(want.Start) && have.End.Equal(want.End) && have.AllDay == want.AllDay && have.Rule == want.Rule {
		return nil
	}
	zone := cmp.Or(want.ZoneID, "UTC")
	f.Start, f.End = &dateTime{want.Start.Format(dateTimeLayout), zone}, &dateTime{want.End.Format(dateTimeLayout), zone}
	if have.AllDay != want.AllDay {
		f.IsAllDay = &want.AllDay
	}
	if want.Rule != "" {
		f.Recurrence, err = recurrenceOf(want)
	}
	return err
}

func (f *Fields) setAlert(have, want []time.Duration) error {
	switch {
	case slices.Equal(have, want):
	case len(want) > 1:
		return text.Errorf("Outlook has only one alert for an event")
	case len(want) == 1:
		f.IsReminderOn, f.Reminder = new(true), new(int(want[0]/time.Minute))
	default:
		f.IsReminderOn = new(false)
	}
	return nil
}

// guests leaves out the organiser and the answers, which Outlook keeps itself. It is never nil.
func guests(p ics.Plain, owner []string) []attendee {
	all := []attendee{}
	for _, person := range slices.DeleteFunc(slices.Clone(p.Attendees), among(owner)) {
		guest := attendee{Mailbox: Mailbox{person.Name, person.Address}, Type: "required"}
		for kind, role := range roles {
			if role == person.Role {
				guest.Type = kind
			}
		}
		all = append(all, guest)
	}
	return all
}

// status returns the user's PARTSTAT.
func status(p ics.Plain, owner []string) ics.Answer {
	if i := slices.IndexFunc(p.Attendees, among(owner)); i >= 0 {
		return p.Attendees[i].Answer
	}
	return ""
}
