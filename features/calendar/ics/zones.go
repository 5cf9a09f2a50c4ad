package ics

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/internal/civil"
	"bridge/internal/text"
)

//go:embed windows_zones.txt
var windowsZones string

// knownZones holds each *time.Location under its name or its definition.
var knownZones sync.Map

// zone resolves a TZID. A known name wins over the calendar's own definition, which is often
// out of date; the definition serves names such as Outlook's "Customized Time Zone".
func (b *block) zone(id string) (*time.Location, error) {
	if zone, ok := knownZones.Load(id); ok {
		return zone.(*time.Location), nil
	}
	name := id
	if _, rest, ok := strings.Cut(windowsZones, "\n"+id+"="); ok {
		name, _, _ = strings.Cut(rest, "\n")
	}
	if zone, err := time.LoadLocation(name); err == nil && zone != time.Local {
		knownZones.Store(id, zone)
		return zone, nil
	}
	for _, definition := range b.children {
		if definition.name != "VTIMEZONE" || definition.get("TZID").text() != id {
			continue
		}
		key := definition.String()
		if zone, ok := knownZones.Load(key); ok {
			return zone.(*time.Location), nil
		}
		if zone, err := definedZone(definition); err == nil {
			knownZones.Store(key, zone)
			return zone, nil
		}
	}
	return nil, text.Errorf("the time zone %q is unknown", id)
}

// definedZone turns a VTIMEZONE into TZif data (RFC 8536), the only form that Go loads.
func definedZone(definition *block) (*time.Location, error) {
	type change struct {
		at   int64
		kind byte
	}
	var changes []change
	var kinds []byte
	for i, part := range definition.children {
		from, err := utcOffset(part.get("TZOFFSETFROM"))
		if err != nil {
			return nil, err
		}
		to, err := utcOffset(part.get("TZOFFSETTO"))
		if err != nil {
			return nil, err
		}
		e, err := readEntry(&block{}, part)
		if err != nil {
			return nil, err
		}
		if e.perDay() > 1 {
			return nil, errTooOften
		}
		kinds = append(binary.BigEndian.AppendUint32(kinds, uint32(to)), 0, 0)
		for _, m := range e.starts(time.Unix(0, 0).UTC(), time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC), time.FixedZone("", from)) {
			changes = append(changes, change{m.wall.Unix() - int64(from), byte(i)})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	// An empty version 1 part comes first.
	header := append([]byte("TZif2"), make([]byte, 39)...)
	data := slices.Concat(header, header[:32])
	for _, count := range []int{len(changes), len(definition.children), 1} {
		data = binary.BigEndian.AppendUint32(data, uint32(count))
	}
	var order []byte
	for _, c := range changes {
		data = binary.BigEndian.AppendUint64(data, uint64(c.at))
		order = append(order, c.kind)
	}
	return time.LoadLocationFromTZData(definition.get("TZID").text(), slices.Concat(data, order, kinds, []byte{0}))
}

// zoneDefinition returns the VTIMEZONE of a time's zone, for twenty years from it. Programs that know the
// zone's name do not need it.
func zoneDefinition(t time.Time) *block {
	definition := &block{name: "VTIMEZONE", lines: []line{line("TZID:" + t.Location().String())}}
	add := func(at time.Time) {
		_, offset := at.Add(-time.Second).Zone()
		before := at.In(time.FixedZone("", offset))
		part := &block{name: "STANDARD", lines: []line{
			line("DTSTART:" + before.Format(timeLayout)), line(before.Format("TZOFFSETFROM:-0700")), line(at.Format("TZOFFSETTO:-0700")),
		}}
		if at.IsDST() {
			part.name = "DAYLIGHT"
		}
		definition.children = append(definition.children, part)
	}
	add(civil.Midnight(t, -1))
	// ZoneBounds alone cannot lead from one change to the next: it sticks at the end of a leap year.
	for at, end := t.Add(-day), t.AddDate(20, 0, 0); at.Before(end); at = at.Add(day) {
		if following := at.Add(day); civil.Wall(following).Sub(civil.Wall(at)) != day {
			change, _ := following.ZoneBounds()
			add(change)
		}
	}
	return definition
}

func utcOffset(l line) (int, error) {
	t, err := time.Parse("-070000", (l.value() + "0000000")[:7])
	_, seconds := t.Zone()
	return seconds, err
}
