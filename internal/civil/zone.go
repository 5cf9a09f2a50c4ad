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
