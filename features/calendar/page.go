package calendar

import (
	"cmp"
	"context"
	_ "embed"
	"net/url"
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
}

type dayPlan struct {
	Date, End time.Time
	Today     bool
	Events    []Event
}

func (s *Service) pages() []feature.Page {
	return []feature.Page{{
		Path: "/agenda", Title: text.Key("Agenda"), Order: 40, Capability: Capability.Name,
		Template: agendaTemplate, Show: feature.Showing(s.week),
	}}
}

func (s *Service) week(ctx context.Context, env action.Env, query url.Values) (w week, err error) {
	today := civil.Midnight(time.Now().In(env.Zone), 0)
	from, _, err := civil.Parse(cmp.Or(query.Get("from"), today.Format(time.DateOnly)), env.Zone)
	if err != nil {
		return w, action.Refusal(text.Explain(env.Say, err))
	}
	agenda, err := s.Agenda(ctx, civil.Midnight(from, 0), civil.Midnight(from, len(w.Days)))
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
