package calendar

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/features/calendar/ics"
	"bridge/internal/civil"
	"bridge/internal/text"
)

type freeInput struct {
	span
	Minutes uint16 `json:"minutes,omitempty" jsonschema:"least length, default 30"`
	Hours   string `json:"hours,omitempty" jsonschema:"of each day, e.g. 09:00-18:00"`
}

func (s *Service) freeAction() *action.Action {
	return action.New(action.Spec[freeInput]{
		ID: "calendar_free", Title: "Free time", Description: "Find free time.", Capability: Capability,
		Resolve: func(ctx context.Context, env action.Env, in freeInput) (_ freeInput, err error) {
			in.span, err = resolveSpan(ctx, env, in.span)
			return in, err
		},
		Apply: func(ctx context.Context, env action.Env, in freeInput) (action.Outcome, error) {
			from, to, err := in.parse(env.Zone)
			if err != nil {
				return action.Outcome{}, err
			}
			// Someone who gives times has chosen the hours.
			hours := "09:00-18:00"
			if _, isDate, _ := civil.Parse(in.From, env.Zone); !isDate && in.To != "" && !to.After(civil.Midnight(from, 1)) {
				hours = "00:00-24:00"
			}
			var h1, m1, h2, m2 time.Duration
			_, err = fmt.Sscanf(cmp.Or(in.Hours, hours), "%d:%d-%d:%d", &h1, &m1, &h2, &m2)
			opens, closes := h1*time.Hour+m1*time.Minute, h2*time.Hour+m2*time.Minute
			if err != nil || opens < 0 || closes <= opens || closes > 24*time.Hour {
				return action.Outcome{}, text.Errorf("write the hours as 09:00-18:00, within one day")
			}
			agenda, err := s.Agenda(ctx, from, to)
			var lines []string
			for _, gap := range agenda.gaps(from, to) {
				for day := civil.Midnight(gap.Start, 0); day.Before(gap.End); day = civil.Midnight(day, 1) {
					free := ics.Occurrence{Start: later(gap.Start, civil.OnDay(day, opens)), End: earlier(gap.End, civil.OnDay(day, closes))}
					if free.End.Sub(free.Start) >= time.Duration(cmp.Or(in.Minutes, 30))*time.Minute {
						lines = append(lines, env.Say.Sprintf("Free: %s", describeTimes(env.Say, free)))
					}
				}
			}
			return agenda.report(env, from, lines, env.Say.Sprintf("No free time.")), err
		},
	})
}

// gaps returns the times between two others at which no event is busy. Some may be empty.
func (a Agenda) gaps(from, to time.Time) (gaps []ics.Occurrence) {
	for _, e := range a.Events {
		if e.Busy && e.End.After(later(from, e.Start)) && e.Start.Before(to) {
			gaps = append(gaps, ics.Occurrence{Start: from, End: e.Start})
			from = e.End
		}
	}
	return append(gaps, ics.Occurrence{Start: from, End: to})
}

func earlier(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
func later(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
