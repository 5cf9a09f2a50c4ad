package ics

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bridge/internal/civil"
	"bridge/internal/text"
)

const (
	day        = 24 * time.Hour
	dateLayout = "20060102"
	timeLayout = "20060102T150405"
)

// moment is a date or a time as written. Without a zone it floats: it is read in the viewer's.
type moment struct {
	wall time.Time
	zone *time.Location
	date bool
}

func (m moment) in(viewer *time.Location) time.Time { return civil.At(m.wall, cmp.Or(m.zone, viewer)) }

func parseMoment(value string, zone *time.Location) (moment, error) {
	value = strings.ToUpper(strings.TrimSpace(value))
	if wall, err := time.Parse(dateLayout, value); err == nil {
		return moment{wall: wall, date: true}, nil
	}
	if strings.HasSuffix(value, "Z") {
		zone = time.UTC
	}
	wall, err := time.Parse(timeLayout, strings.TrimSuffix(value, "Z"))
	if err != nil {
		return moment{}, text.Errorf("%.30q is not a date or a time", value)
	}
	return moment{wall: wall, zone: zone}, nil
}

// moments reads all the values of a property. Of a period it takes the start.
func moments(calendar, b *block, name string) (all []moment, err error) {
	for _, l := range b.lines {
		if !l.is(name) {
			continue
		}
		var zone *time.Location
		if id := l.param("TZID"); id != "" && len(l.value()) > len(dateLayout) {
			if zone, err = calendar.zone(id); err != nil {
				return nil, err
			}
		}
		for value := range strings.FieldsFuncSeq(l.value(), func(c rune) bool { return c == ',' }) {
			value, _, _ = strings.Cut(value, "/")
			m, err := parseMoment(value, zone)
			if err != nil {
				return nil, err
			}
			all = append(all, m)
		}
	}
	return all, nil
}

// entry is one VEVENT.
type entry struct {
	*block
	start moment
	// An event lasts some calendar days, and then an exact time.
	days   int
	length time.Duration
	// replaces is the RECURRENCE-ID, and onward says that it also covers all later occurrences.
	replaces       *moment
	onward         bool
	rule           *rule
	added, skipped []moment
}

func readEntry(calendar, b *block) (*entry, error) {
	var failure error
	read := func(name string) []moment {
		all, err := moments(calendar, b, name)
		failure = cmp.Or(failure, err)
		return all
	}
	e := &entry{block: b, added: read("RDATE"), skipped: read("EXDATE")}
	starts, ends, replaces := read("DTSTART"), read("DTEND"), read("RECURRENCE-ID")
	if starts = append(starts, replaces...); failure != nil || len(starts) == 0 {
		return nil, cmp.Or(failure, text.Errorf("it has no start"))
	}
	if e.start = starts[0]; len(replaces) > 0 {
		e.replaces, e.onward = &replaces[0], strings.EqualFold(b.get("RECURRENCE-ID").param("RANGE"), "THISANDFUTURE")
	}
	// Outlook writes some all-day events as running from midnight to midnight.
	if b.says("X-MICROSOFT-CDO-ALLDAYEVENT", "TRUE") && e.start.wall.Truncate(day).Equal(e.start.wall) {
		e.start.date, e.start.zone = true, nil
	}
	switch zone := cmp.Or(e.start.zone, time.UTC); {
	case len(ends) == 0:
		failure = e.readDuration(b.get("DURATION").value())
	case e.start.date:
		e.days = int(ends[0].wall.Sub(e.start.wall) / day)
	default:
		e.length = max(ends[0].in(zone).Sub(e.start.in(zone)), 0)
	}
	if e.start.date {
		e.days, e.length = max(e.days+int(e.length/day), 1), 0
	}
	if written := b.get("RRULE").value(); written != "" && failure == nil {
		e.rule, failure = parseRule(written, e.start)
	}
	return e, failure
}

var duration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:-.*|\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?)?$`)
})

func (e *entry) readDuration(value string) error {
	match := duration().FindStringSubmatch(value)
	if match == nil {
		return text.Errorf("%.30q is not a duration", value)
	}
	part := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // a missing part is 0
		return n
	}
	e.days, e.length = 7*part(1)+part(2), time.Duration(3600*part(3)+60*part(4)+part(5))*time.Second
	return nil
}

// Series is an event with all its occurrences, of which there may be just one.
type Series struct {
	UID string
	// master is nil for someone who was invited to single occurrences only.
	master    *entry
	overrides []*entry
}

// Calendar is the events of one file.
type Calendar struct {
	// Name is its owner's address in an export of Google's.
	Name   string
	Series []*Series
	// Faults names each event that could not be read, and says why.
	Faults []error
	root   *block
}

// Parse reads a file, which may hold several calendars. It fails only if all of it is in doubt.
func Parse(data string) (*Calendar, error) {
	calendars, err := parseBlocks(data)
	if err != nil {
		return nil, err
	}
	c := &Calendar{root: calendars[0], Name: calendars[0].get("X-WR-CALNAME").text()}
	byUID := map[string]*Series{}
	for _, calendar := range calendars {
		zones := &block{children: calendar.named("VTIMEZONE")}
		for _, b := range calendar.named("VEVENT") {
			e, err := readEntry(zones, b)
			if err != nil {
				c.Faults = append(c.Faults, fmt.Errorf("%.60q: %w", b.get("SUMMARY").text(), err))
				continue
			}
			uid := b.get("UID").value()
			// Some feeds give all their events one UID, or none. Only a new revision replaces.
			s := byUID[uid]
			if s == nil || e.replaces == nil && s.master != nil && (uid == "" || e.distinctFrom(s.master)) {
				s = &Series{UID: uid}
				c.Series, byUID[uid] = append(c.Series, s), s
			}
			s.add(e)
		}
	}
	return c, nil
}

func (e *entry) revision() int {
	n, _ := strconv.Atoi(e.get("SEQUENCE").value()) // none is 0
	return n
}

func (e *entry) distinctFrom(other *entry) bool {
	return e.revision() == other.revision() && (e.start != other.start || e.get("SUMMARY") != other.get("SUMMARY"))
}

// add keeps the newer of two revisions.
func (s *Series) add(e *entry) {
	place := &s.master
	if e.replaces != nil {
		i, found := slices.BinarySearchFunc(s.overrides, e, func(a, b *entry) int {
			return a.replaces.in(time.UTC).Compare(b.replaces.in(time.UTC))
		})
		if !found {
			s.overrides = slices.Insert(s.overrides, i, nil)
		}
		place = &s.overrides[i]
	}
	if *place == nil || e.revision() >= (*place).revision() {
		*place = e
	}
}
