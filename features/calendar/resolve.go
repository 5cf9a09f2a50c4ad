package calendar

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/internal/civil"
	"bridge/internal/match"
	"bridge/internal/text"
	"bridge/internal/when"
)

const kindWords = "appointment event calendar запись событие календарь 日程 预约"

// inWords returns the words for a time: those of the field for them, or what is in place of a date.
func inWords(words, exact string, zone *time.Location) string {
	if _, _, err := civil.Parse(exact, zone); err != nil {
		return cmp.Or(exact, words)
	}
	return ""
}

func resolveSpan(_ context.Context, env action.Env, in span) (span, error) {
	now := time.Now().In(env.Zone)
	if in == (span{}) {
		return span{From: now.Format(time.DateOnly), To: now.AddDate(0, 0, 6).Format(time.DateOnly)}, nil
	}
	words := inWords(in.When, in.From, env.Zone)
	if words == "" {
		return in, nil
	}
	phrase, err := when.Read(words, now)
	if err != nil {
		return in, err
	}
	from, to, err := phrase.Span()
	if phrase.HasClock() {
		return span{From: from.Format(time.RFC3339), To: cmp.Or(in.To, to.Format(time.RFC3339))}, err
	}
	return span{From: from.Format(time.DateOnly), To: cmp.Or(in.To, to.Add(-time.Second).Format(time.DateOnly))}, err
}

// formatRange writes the start and the end that a phrase gives. With no time of day they are dates.
func formatRange(phrase when.Phrase, start time.Time, timed bool) (from, to string) {
	end, hasEnd := phrase.End(start)
	layout := time.RFC3339
	if !timed {
		layout, end = time.DateOnly, end.Add(-time.Second)
	}
	if hasEnd && phrase.HasEnd() {
		to = end.Format(layout)
	}
	return start.Format(layout), to
}

func (s *Service) resolveCreate(ctx context.Context, env action.Env, in createInput) (createInput, error) {
	words := inWords(in.When, in.Start, env.Zone)
	if in.Repeat != "" && !strings.Contains(in.Repeat, "=") { // It is in words, not an RRULE.
		words, in.Repeat = cmp.Or(words, in.Start)+" "+in.Repeat, ""
	}
	if end := inWords("", in.End, env.Zone); end != "" {
		words, in.End = cmp.Or(words, in.Start)+" until "+end, ""
	}
	if words == "" {
		return in, nil
	}
	phrase, err := when.Read(words, time.Now().In(env.Zone))
	if err != nil {
		return in, err
	}
	start, err := phrase.Moment()
	if !phrase.HasClock() && !phrase.HasEnd() && phrase.RRule() == "" {
		start, err = phrase.Day() // today counts, though its morning has passed
	}
	if err == nil && env.Small() {
		err = s.checkNew(ctx, env, in.Title, start, phrase.HasDay())
	}
	from, to := formatRange(phrase, start, phrase.HasClock())
	in.When, in.Start, in.End, in.Repeat = "", from, cmp.Or(in.End, to), cmp.Or(in.Repeat, phrase.RRule())
	return in, err
}

// checkNew refuses a second copy of an event, which a small model makes when it should move the first.
func (s *Service) checkNew(ctx context.Context, env action.Env, title string, start time.Time, daySaid bool) error {
	agenda, err := s.upcoming(ctx, env)
	for _, e := range agenda.Events {
		sameDay := civil.Midnight(e.Start, 0).Equal(civil.Midnight(start, 0))
		if match.Fold(e.Title) == match.Fold(title) && (sameDay || !daySaid) {
			return errors.New("that event exists already; call calendar_move to change its time")
		}
	}
	return err
}

// upcoming returns the events from today on. Of a series it has only the next occurrence.
func (s *Service) upcoming(ctx context.Context, env action.Env) (Agenda, error) {
	now := time.Now().In(env.Zone)
	agenda, err := s.Agenda(ctx, civil.Midnight(now, 0), civil.Midnight(now, maxSpanDays))
	seen := map[string]bool{}
	agenda.Events = slices.DeleteFunc(agenda.Events, func(e Event) bool {
		key := e.Calendar + "\n" + e.Title
		later := e.Repeats && (seen[key] || e.End.Before(now))
		seen[key] = seen[key] || e.Repeats && !later
		return later
	})
	return agenda, err
}

// named returns the event that words name. They may begin or end with its day.
func (s *Service) named(ctx context.Context, env action.Env, name string) (Event, error) {
	agenda, err := s.upcoming(ctx, env)
	title := func(e Event) string { return e.Title }
	if phrase, rest, ok := when.Split(name, time.Now().In(env.Zone)); ok && err == nil {
		if from, to, unclear := phrase.Span(); unclear == nil {
			agenda, err = s.Agenda(ctx, from, to)
			name = rest
		}
	}
	if err != nil {
		return Event{}, err
	}
	picked, choices := match.Pick(name, agenda.Events, title, kindWords)
	if name == "" && len(agenda.Events) == 1 {
		picked = &agenda.Events[0]
	}
	switch {
	case picked == nil:
		nearest := match.Quoted(choices, func(e Event) string {
			return strings.TrimSpace(e.ID + " " + text.Line(e.Title, 80) + ", " + describeTimes(env.Say, e.Occurrence))
		})
		return Event{}, withProblems(env, agenda.Problems, text.Errorf("no one event fits %.80q; the nearest are %s", name, nearest))
	case picked.ID == "":
		return Event{}, text.Errorf("that event is in a calendar that cannot be written to")
	}
	return *picked, nil
}

func (s *Service) resolveCancel(ctx context.Context, env action.Env, in cancelInput) (cancelInput, error) {
	name := in.Name
	in.Name = ""
	if in.ID != "" || name == "" {
		return in, nil
	}
	if first, _, _ := strings.Cut(name, " "); isID(first) {
		in.ID = first
		return in, nil
	}
	event, err := s.named(ctx, env, name)
	in.ID = event.ID
	return in, err
}

func isID(word string) bool {
	digest, _, _ := strings.Cut(word, "-")
	return len(digest) == 8 && strings.Trim(digest, "0123456789abcdef") == ""
}

// resolveMove keeps what the words leave out: "at 4" keeps the day, and "on Friday" the hour.
func (s *Service) resolveMove(ctx context.Context, env action.Env, in moveInput) (_ moveInput, err error) {
	in.cancelInput, err = s.resolveCancel(ctx, env, in.cancelInput)
	words := inWords(in.When, in.Start, env.Zone)
	if err != nil || words == "" {
		return in, err
	}
	phrase, err := when.Read(words, time.Now().In(env.Zone))
	if err != nil {
		return in, err
	}
	c, _, err := s.open(ctx, env, in.ID)
	if err != nil {
		return in, err
	}
	start, err := phrase.Move(c.event.Start)
	from, to := formatRange(phrase, start, !c.event.AllDay || phrase.HasClock())
	in.When, in.Start, in.End = "", from, cmp.Or(in.End, to)
	return in, err
}

func (s *Service) find(ctx context.Context, env action.Env, search *action.Search) error {
	agenda, err := s.upcoming(ctx, env)
	for _, e := range agenda.Events {
		search.Add(action.Found{
			Kind: "a calendar event", Place: "on " + describeTimes(env.Say, e.Occurrence), Text: e.label(env.Say), From: trust.Outside,
		})
	}
	return err
}
