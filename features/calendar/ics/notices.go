package ics

import (
	"fmt"
	"slices"
	"time"
)

// Kind is what a notice tells.
type Kind int

// The kinds of notice.
const (
	Invitation Kind = iota
	Update
	Cancellation
	Reply
)

// Method returns the kind's name in iTIP.
func (k Kind) Method() string { return [...]string{"REQUEST", "REQUEST", "CANCEL", "REPLY"}[k] }

// Notice is one scheduling message (iTIP, RFC 5546).
type Notice struct {
	Kind Kind
	To   []Person
	Data string
}

func (e *entry) copy() *entry {
	own := *e
	own.block = &block{e.name, slices.Clone(e.lines), e.children}
	return &own
}

// at returns an override for one occurrence of a master, which changes nothing yet.
func (e *entry) at(slot moment, viewer *time.Location) *entry {
	one := &entry{block: e.copy().block, start: e.start}
	for _, name := range []string{"RRULE", "RDATE", "EXDATE", "EXRULE"} {
		one.replace(name)
	}
	one.replace("RECURRENCE-ID", one.line("RECURRENCE-ID", slot))
	one.schedule(instance{at: slot, lasts: e.extent}.times(viewer))
	return one
}

// message returns entries as they are sent: without the user's alerts, and without the notes for the server.
func message(kind Kind, zones []*block, entries []*entry, now time.Time) string {
	root := &block{name: "VCALENDAR", lines: []line{"VERSION:2.0", product, line("METHOD:" + kind.Method())}, children: slices.Clone(zones)}
	for _, e := range entries {
		e = e.copy()
		e.children = nil
		e.replace("DTSTAMP", moment{wall: now.UTC(), zone: time.UTC}.line("DTSTAMP", ""))
		if e.get("SUMMARY") == "" {
			e.replace("SUMMARY", "SUMMARY:")
		}
		for i, l := range e.lines {
			if l.is("ATTENDEE") || l.is("ORGANIZER") {
				e.lines[i] = l.with("SCHEDULE-AGENT", "").with("SCHEDULE-STATUS", "").with("SCHEDULE-FORCE-SEND", "")
			}
		}
		root.children = append(root.children, e.block)
	}
	return root.String()
}

// revision is an event before or after a change. One that does not exist, or has no organiser, has no entries.
type revision struct {
	Series
	zones []*block
}

func readRevision(data string) revision {
	c, err := Parse(data)
	if err != nil || len(c.Series) != 1 || c.Series[0].Organiser().Address == "" {
		return revision{}
	}
	return revision{*c.Series[0], c.root.named("VTIMEZONE")}
}

// override returns the entry that replaces the occurrence that m means, or nil.
func (s *Series) override(m moment, viewer *time.Location) *entry {
	for _, e := range s.overrides {
		if s.slot(*e.replaces, viewer).wall.Equal(s.slot(m, viewer).wall) {
			return e
		}
	}
	return nil
}

func invites(e *entry, guest string) bool { return e != nil && e.lists(guest) }

// Notices returns what an organiser's guests are to be told of a change. Empty data is no event. Each guest
// learns only of the occurrences that they are invited to, and those who get the same message share a notice.
func Notices(before, after string, viewer *time.Location) (all []Notice) {
	was, now, sent := readRevision(before), readRevision(after), time.Now()
	zones := now.zones
	if len(zones) == 0 {
		zones = was.zones
	}
	add := func(kind Kind, to Person, entries []*entry) {
		if len(entries) == 0 {
			return
		}
		data := message(kind, zones, entries, sent)
		at := slices.IndexFunc(all, func(n Notice) bool { return n.Kind == kind && n.Data == data && n.To[0].Agent == to.Agent })
		if at < 0 {
			at, all = len(all), append(all, Notice{Kind: kind, Data: data})
		}
		all[at].To = append(all[at].To, to)
	}
	known, seen := was.Guests(), map[string]bool{}
	for _, guest := range slices.Concat(now.Guests(), known) {
		if seen[guest.Address] {
			continue
		}
		seen[guest.Address] = true
		kind := Invitation
		if slices.ContainsFunc(known, func(p Person) bool { return p.Among(guest.Address) }) {
			kind = Update
		}
		requested, cancelled := was.changesFor(guest.Address, now, viewer)
		add(Cancellation, guest, cancelled)
		add(kind, guest, requested)
	}
	return all
}

// changesFor returns the entries that a guest needs anew, and those that end for them.
func (r revision) changesFor(guest string, now revision, viewer *time.Location) (requested, cancelled []*entry) {
	wasInSeries, inSeries := invites(r.master, guest), invites(now.master, guest)
	switch {
	case wasInSeries && !inSeries:
		return nil, []*entry{r.master.ending(guest, now.master, 0)}
	case wasInSeries && len(now.master.skipped) > len(r.master.skipped):
		slot := now.master.skipped[len(now.master.skipped)-1].moment
		if r.override(slot, viewer) == nil {
			return nil, []*entry{r.master.at(slot, viewer).ending(guest, nil, 0)}
		}
	case inSeries && (!wasInSeries || now.master.revision() != r.master.revision()):
		return slices.DeleteFunc(now.entries(), func(e *entry) bool { return !e.lists(guest) }), nil
	}
	for _, e := range now.overrides {
		old := r.override(*e.replaces, viewer)
		if old == nil && r.master != nil {
			old = r.master.at(*e.replaces, viewer)
		}
		if e.lists(guest) && (!invites(old, guest) || old.revision() != e.revision()) {
			requested = append(requested, e)
		} else if !e.lists(guest) && invites(old, guest) {
			cancelled = append(cancelled, old.ending(guest, e, 0))
		}
	}
	// Occurrences that have moved with their series are under new names, and have not ended.
	if len(now.overrides) == len(r.overrides) {
		return requested, cancelled
	}
	for _, old := range r.overrides {
		if old.lists(guest) && now.override(*old.replaces, viewer) == nil {
			cancelled = append(cancelled, old.ending(guest, nil, now.latest()))
		}
	}
	return requested, cancelled
}

func (s *Series) latest() (revision int) {
	for _, e := range s.entries() {
		revision = max(revision, e.revision())
	}
	return revision
}

// ending returns the entry that cancels e for a guest, in at least a given revision. If the event goes on
// without them, it names only them and has no status, as RFC 5546 requires.
func (e *entry) ending(guest string, goesOn *entry, least int) *entry {
	e = e.copy()
	e.replace("SEQUENCE", line(fmt.Sprint("SEQUENCE:", max(e.revision()+1, least))))
	e.replace("STATUS", "STATUS:CANCELLED")
	if goesOn != nil {
		e.replace("STATUS")
		e.keepGuests(func(p Person) bool { return p.Among(guest) })
	}
	return e
}
