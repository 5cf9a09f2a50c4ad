package reminders

import (
	"cmp"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/internal/text"
	"bridge/internal/when"
)

// When is the part of an action's input that says when. Each field takes all that when.Read does.
type When struct {
	// Phrase cannot be named When: the embedded struct would hide it from an input's schema.
	Phrase string `json:"when,omitempty" jsonschema:"in the user's words"`
	At     string `json:"at,omitempty" jsonschema:"user's local time, 2006-01-02T15:04"`
	In     string `json:"in,omitempty" jsonschema:"or from now, as 1h30m"`
	Repeat string `json:"repeat,omitempty" jsonschema:"cron in local time, or every N minutes|hours|days|weeks|months"`
}

// phrase reads the fields as one phrase, less a repeat that is in its stored form. The phrase is nil if
// that leaves nothing.
func (w When) phrase(now time.Time) (*when.Phrase, error) {
	if w.At != "" && w.In != "" {
		return nil, text.Errorf("give at or in, not both")
	}
	if wait, err := time.ParseDuration(w.In); err == nil && wait <= 0 {
		return nil, text.Errorf("%q is not a time from now; write it as 45m or 1h30m", w.In)
	} else if err == nil {
		w.In = now.Add(wait).Format(time.RFC3339Nano)
	}
	words := strings.Join([]string{w.Phrase, w.At, w.In}, " ")
	if !isStoredForm(w.Repeat) {
		words += " " + w.Repeat
	}
	if strings.TrimSpace(words) == "" {
		return nil, nil
	}
	p, err := when.Read(words, now)
	return &p, err
}

// needsZone reports whether the time depends on the person's zone.
func (w When) needsZone(now time.Time) bool {
	p, err := w.phrase(now)
	return err == nil && (isStoredForm(w.Repeat) || p != nil && p.NeedsZone())
}

// first returns the first time, and the repeat in its stored form.
func (w When) first(now time.Time, zone *time.Location) (at time.Time, repeat string, err error) {
	if isStoredForm(w.Repeat) {
		repeat = w.Repeat
		if at, err = next(repeat, now.Truncate(time.Second), now, zone); err != nil {
			return at, "", err
		}
	}
	p, err := w.phrase(now.In(zone))
	switch {
	case err != nil:
		return at, "", err
	case p == nil && repeat == "":
		return at, "", text.Errorf("no time was given; ask the user when")
	case p == nil:
		return at, repeat, nil
	case p.HasEnd():
		return at, "", text.Errorf("%.80q has an end; a reminder takes only the time when it is due", p.String())
	}
	at, err = p.Moment()
	return at, cmp.Or(repeat, p.Repeat()), err
}

// changesRepeat reports whether any field gives a repeat other than the one that is stored.
func (w When) changesRepeat(stored string, zone *time.Location) bool {
	_, repeat, _ := w.first(time.Now(), zone)
	return repeat != "" && repeat != stored
}

// formatTime formats a time for a receipt.
func formatTime(env action.Env, t time.Time) string {
	return env.Say.Time(t.In(env.Zone), "Mon 2 Jan 2006 15:04 MST")
}
