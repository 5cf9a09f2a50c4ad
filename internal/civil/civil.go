// Package civil turns instants into what a zone's clocks show, and back. Arithmetic on days is
// done on such wall times, which are labelled as UTC, where every day has 24 hours.
package civil

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"bridge/internal/text"
)

const day = 24 * time.Hour

// Wall returns what the clock shows at t.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// At returns when the clocks of a zone show wall. A time that they show twice means the first,
// and one that they skip is read with the offset from before. time.Date promises neither.
func At(wall time.Time, zone *time.Location) time.Time {
	with := func(near time.Time) time.Time { return wall.Add(near.Sub(Wall(near.In(zone)))).In(zone) }
	early, late := with(wall.Add(-day)), with(wall.Add(day))
	if !Wall(early).Equal(wall) && Wall(late).Equal(wall) {
		return late
	}
	return early
}

// OnDay returns when the clock shows a time on the day of t.
func OnDay(t time.Time, clock time.Duration) time.Time {
	return At(Wall(t).Truncate(day).Add(clock), t.Location())
}

// Midnight returns the start of the day that is some days after that of t.
func Midnight(t time.Time, days int) time.Time { return OnDay(t, time.Duration(days)*day) }

// AddMonths returns the wall time that is some months later. A day that the month lacks becomes its last.
func AddMonths(wall time.Time, months int) time.Time {
	later := wall.AddDate(0, months, 0)
	if later.Day() != wall.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

// Parse reads a date, or a time that is in zone unless it has an offset.
func Parse(written string, zone *time.Location) (t time.Time, isDate bool, err error) {
	iso := strings.Replace(strings.ToUpper(strings.TrimSpace(written)), " ", "T", 1)
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
		parsed, err := time.Parse(layout, iso)
		if err != nil {
			continue
		}
		if strings.Contains(layout, "Z") {
			return parsed.In(zone), false, nil
		}
		return At(parsed, zone), layout == time.DateOnly, nil
	}
	return t, false, text.Errorf("%.40q is not a date or a time; write it as 2027-03-15 or 2027-03-15T09:30", written)
}

// FindZone takes an IANA name in any case, its city alone, or whole hours from UTC.
func FindZone(typed string) (*time.Location, error) {
	name := strings.Join(strings.Fields(strings.TrimRight(typed, ".!")), "_")
	titled := strings.ReplaceAll(cases.Title(language.English).String(strings.ReplaceAll(name, "_", " ")), " ", "_")
	candidates := []string{name, titled, strings.ToUpper(name)}
	const regions = "Europe America Asia Africa Australia Pacific Atlantic Indian America/Argentina"
	for region := range strings.FieldsSeq(regions) {
		candidates = append(candidates, region+"/"+titled)
	}
	offset := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(name), "UTC"), "GMT"), ":00")
	if hours, err := strconv.Atoi(offset); err == nil && strings.ContainsAny(offset, "+-") {
		// In these names the sign is reversed: Etc/GMT-3 is three hours ahead of UTC.
		candidates = []string{fmt.Sprintf("Etc/GMT%+d", -hours)}
	}
	for _, candidate := range candidates {
		// An abbreviation such as EST is a zone with no daylight saving, which nobody means.
		zone, err := time.LoadLocation(candidate)
		if err == nil && (strings.Contains(candidate, "/") || candidate == "UTC") {
			return zone, nil
		}
	}
	return nil, text.Errorf("%q is not a time zone; give one such as Europe/Berlin", typed)
}
