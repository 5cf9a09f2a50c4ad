package calendar

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/internal/lazy"
	"bridge/internal/text"
	"bridge/internal/when"
)

// Google's calendar takes no more than these.
const maxAlerts, earliestAlert = 5, 28 * 24 * time.Hour

var (
	betweenAlerts = lazy.Regexp(`[,;，、和]| and | и `)
	aroundAlert   = lazy.Regexp(`\b(before(hand)?|earlier|ahead|in advance)\b|^за | до( начала)?$|提前|之?前`)
)

// parseAlerts reads words such as "15 minutes, a day before". A bare number is minutes, and "none" is no alert.
func parseAlerts(words string) (alerts []time.Duration, _ error) {
	words = strings.ToLower(strings.TrimSpace(words))
	if slices.Contains([]string{"", "none", remove}, words) {
		return nil, nil
	}
	// A number of days keeps this time of day, whether it is taken from the clock or is the usual one.
	from := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	for _, part := range betweenAlerts().Split(words, -1) {
		part = strings.TrimSpace(aroundAlert().ReplaceAllString(strings.TrimSpace(part), ""))
		minutes, err := strconv.ParseUint(part, 10, 16)
		before := time.Duration(minutes) * time.Minute
		if err != nil {
			var phrase when.Phrase
			var at time.Time
			if phrase, err = when.Read("in "+part, from); err == nil {
				at, err = phrase.Moment()
			}
			before = at.Sub(from)
		}
		if err != nil || before > earliestAlert || len(alerts) == maxAlerts {
			return nil, text.Errorf("give up to %d alerts as times before the start, such as 15 minutes, 1 day; four weeks at most", maxAlerts)
		}
		alerts = append(alerts, before.Truncate(time.Minute))
	}
	slices.Sort(alerts)
	return slices.Compact(alerts), nil
}

func describeAlerts(say *text.Printer, alerts []time.Duration) string {
	var all []string
	for _, before := range alerts {
		switch minutes := int(before.Minutes()); {
		case minutes == 0 || minutes%60 != 0:
			all = append(all, say.Sprintf("%d min", minutes))
		case minutes%(24*60) != 0:
			all = append(all, say.Sprintf("%d h", minutes/60))
		default:
			all = append(all, say.Sprintf("%d d", minutes/(24*60)))
		}
	}
	if len(all) == 0 {
		return say.Sprintf("No alert.")
	}
	return say.Sprintf("Alert: %s before.", strings.Join(all, ", "))
}
