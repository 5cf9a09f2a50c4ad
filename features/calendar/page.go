package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"net/url"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/internal/civil"
	"bridge/internal/text"
)

//go:embed page.html
var agendaTemplate string

type week struct {
	Days           [7]dayPlan
	Previous, Next string
	Problems       []string
	// Zone names the time zone. Incomplete says that events may be missing, and Writable that one can be added.
	Zone                 string
	Incomplete, Writable bool
}

type dayPlan struct {
	Date, End time.Time
	Today     bool
	Events    []Event
}

func (s *Service) pages() []feature.Page {
	return []feature.Page{{
		Path: "/agenda", Title: text.Key("Agenda"), Icon: "M4 6h16v14H4zm0 5h16M8 3v5m8-5v5", Order: 40, Capability: Capability.Name,
		Template: agendaTemplate, Show: feature.Showing(s.week),
	}}
}

func (s *Service) week(ctx context.Context, env action.Env, query url.Values) (w week, err error) {
	today := civil.Midnight(time.Now().In(env.Zone), 0)
	from, _, err := civil.Parse(cmp.Or(query.Get("from"), today.Format(time.DateOnly)), env.Zone)
	if err != nil {
		return w, action.Refusal(text.Explain(env.Say, err))
	}
	calendars, problems, err := s.read(ctx)
	agenda := s.agendaOf(calendars, civil.Midnight(from, 0), civil.Midnight(from, len(w.Days)))
	agenda.Problems = slices.Concat(problems, agenda.Problems)
	w.Zone, w.Incomplete = from.Format("UTC-07:00"), len(agenda.Problems) > 0
	if name := env.Zone.String(); name != "Local" && name != "UTC" {
		w.Zone = name + " (" + w.Zone + ")"
	}
	w.Writable = slices.ContainsFunc(calendars, func(c namedCalendar) bool { return c.writable })
	w.Previous, w.Next = civil.Midnight(from, -len(w.Days)).Format(time.DateOnly), civil.Midnight(from, len(w.Days)).Format(time.DateOnly)
	w.Problems = agenda.problems(env.Say)
	for i := range w.Days {
		d := dayPlan{Date: civil.Midnight(from, i), End: civil.Midnight(from, i+1), Today: civil.Midnight(from, i).Equal(today)}
		for _, e := range agenda.Events {
			if e.Start.Before(d.End) && (e.End.After(d.Date) || e.Start.Equal(d.Date)) {
				d.Events = append(d.Events, e)
			}
		}
		w.Days[i] = d
	}
	return w, err
}
