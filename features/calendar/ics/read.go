package ics

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/internal/civil"
	"bridge/internal/lazy"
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

// extent is how long something lasts: some calendar days, and then an exact time.
type extent struct {
	days   int
	length time.Duration
}

func (x extent) span() time.Duration { return time.Duration(x.days)*day + x.length }

func (m moment) extentTo(end moment) extent {
	if m.date {
		return extent{days: int(end.wall.Sub(m.wall) / day)}
	}
	zone := cmp.Or(m.zone, time.UTC)
	return extent{length: max(end.in(zone).Sub(m.in(zone)), 0)}
}

var duration = lazy.Regexp(`(?i)^(?:-.*|\+?P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?)?$`)

func parseDuration(value string) (extent, error) {
	match := duration().FindStringSubmatch(value)
	if match == nil {
		return extent{}, text.Errorf("%.30q is not a duration", value)
	}
	part := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // a missing part is 0
		return n
	}
	return extent{7*part(1) + part(2), time.Duration(3600*part(3)+60*part(4)+part(5)) * time.Second}, nil
}

// period is a moment, with an extent if one is written after it.
type period struct {
	moment
	lasts *extent
}

func parsePeriod(value string, zone *time.Location) (period, error) {
	first, rest, hasEnd := strings.Cut(value, "/")
	start, err := parseMoment(first, zone)
	if err != nil || !hasEnd {
		return period{moment: start}, err
	}
	if strings.ContainsAny(rest, "Pp") {
		lasts, err := parseDuration(strings.TrimSpace(rest))
		return period{start, &lasts}, err
	}
	end, err := parseMoment(rest, zone)
	return period{start, new(start.extentTo(end))}, err
}

// periods reads all the values of a property.
func periods(calendar, b *block, name string) (all []period, err error) {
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
			p, err := parsePeriod(value, zone)
			if err != nil {
				return nil, err
			}
			all = append(all, p)
		}
	}
	return all, nil
}

// entry is one VEVENT.
type entry struct {
	*block
	start moment
	extent
	// replaces is the RECURRENCE-ID. It may also cover all later occurrences, or all earlier ones.
	replaces         *moment
	onward, backward bool
	// These are the RRULEs and EXRULEs, and the RDATEs and EXDATEs.
	rules, exceptions []*rule
	added, skipped    []period
}

func readEntry(calendar, b *block) (_ *entry, err error) {
	e := &entry{block: b}
	var starts, ends, replaces []period
	for _, property := range []struct {
		name string
		into *[]period
	}{{"DTSTART", &starts}, {"DTEND", &ends}, {"RECURRENCE-ID", &replaces}, {"RDATE", &e.added}, {"EXDATE", &e.skipped}} {
		if *property.into, err = periods(calendar, b, property.name); err != nil {
			return nil, err
		}
	}
	starts = append(starts, replaces...)
	if len(starts) == 0 {
		return nil, text.Errorf("it has no start")
	}
	e.start = starts[0].moment
	if len(replaces) > 0 {
		covers := strings.ToUpper(b.get("RECURRENCE-ID").param("RANGE"))
		e.replaces, e.onward, e.backward = &replaces[0].moment, covers == "THISANDFUTURE", covers == "THISANDPRIOR"
	}
	// Outlook writes some all-day events as running from midnight to midnight.
	if b.hasValue("X-MICROSOFT-CDO-ALLDAYEVENT", "TRUE") && e.start.wall.Truncate(day).Equal(e.start.wall) {
		e.start.date, e.start.zone = true, nil
	}
	if len(ends) > 0 {
		e.extent = e.start.extentTo(ends[0].moment)
	} else if e.extent, err = parseDuration(b.get("DURATION").value()); err != nil {
		return nil, err
	}
	if e.start.date {
		e.extent = e.wholeDays()
	}
	if e.rules, err = e.readRules("RRULE"); err != nil {
		return nil, err
	}
	e.countStart()
	e.exceptions, err = e.readRules("EXRULE")
	return e, err
}

func (x extent) wholeDays() extent { return extent{days: max(x.days+int(x.length/day), 1)} }

// maxRules is more than any program writes for one event.
const maxRules = 32

func (e *entry) readRules(name string) (all []*rule, _ error) {
	read := 0
	for _, l := range e.lines {
		if !l.is(name) || l.value() == "" {
			continue
		}
		read++
		if read > maxRules {
			return nil, text.Errorf("it has more than %d repeat rules", maxRules)
		}
		r, err := parseRule(l.value(), e.start)
		if err != nil {
			return nil, err
		}
		if r != nil {
			all = append(all, r)
		}
	}
	return all, nil
}

// countStart counts a start that no rule produces as the first occurrence of each COUNT, as RFC 5545 requires.
func (e *entry) countStart() {
	counted := slices.ContainsFunc(e.rules, func(r *rule) bool { return r.count > 0 })
	if !counted || slices.ContainsFunc(e.rules, func(r *rule) bool { return r.givesStart(time.UTC) }) {
		return
	}
	e.rules = slices.DeleteFunc(e.rules, func(r *rule) bool { return r.count == 1 })
	for _, r := range e.rules {
		r.count = max(r.count-1, 0)
	}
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
	// Name is the calendar's name. In an export from Google it is the owner's address.
	Name   string
	Series []*Series
	// Faults names each event that could not be read, and says why.
	Faults []error
	root   *block
}

// Parse reads a file, which may hold several calendars. An event that cannot be read is listed in Faults, and is no error.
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
				c.addFault(b, err)
				continue
			}
			uid := b.get("UID").value()
			// Some feeds give all their events one UID, or none. Only a new revision replaces.
			s := byUID[uid]
			if s == nil || e.replaces == nil && s.master != nil && (uid == "" || e.distinctFrom(s.master)) {
				s = &Series{UID: uid}
				c.Series = append(c.Series, s)
				byUID[uid] = s
			}
			s.add(e)
		}
	}
	c.Series = slices.DeleteFunc(c.Series, func(s *Series) bool { return !c.check(s) })
	return c, nil
}

// maxSteps bounds the work that a year's agenda of one series takes.
const maxSteps = 250_000

// check names what is wrong with a series as a whole, and reports whether it can still be shown.
func (c *Calendar) check(s *Series) bool {
	for _, e := range s.overrides {
		if own := e.get("RRULE").value(); e.onward && own != "" && (s.master == nil || own != s.master.get("RRULE").value()) {
			c.addFault(e.block, text.Errorf("its repeat rule changes to %.80q within the series, which is not supported", own))
		}
	}
	if s.master != nil && s.master.perDay()*(366+2*int(s.reach()/day)) > maxSteps {
		c.addFault(s.master.block, errTooOften)
		return false
	}
	return true
}

// perDay is the most times that the entry's rules may give in a day.
func (e *entry) perDay() (n int) {
	for _, r := range slices.Concat(e.rules, e.exceptions) {
		n += r.perDay
	}
	return n
}

func (c *Calendar) addFault(event *block, err error) {
	c.Faults = append(c.Faults, fmt.Errorf("%.60q: %w", event.get("SUMMARY").text(), err))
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
