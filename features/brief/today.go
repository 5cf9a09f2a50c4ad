// Package brief is what the modules tell a person together: the day's brief, and hints. It knows
// them only through their contract, and calls no model.
package brief

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/internal/civil"
	"bridge/work"
)

var capability = action.Capability{Name: "brief", Summary: "today's overview; hint settings", From: trust.Own}

type service struct{ feature.Services }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	s := service{services}
	if !s.Guest {
		s.Work.Handle(hintsKind, work.Options{Every: watchEvery}, s.offerHints)
	}
	return feature.Feature{
		Pages: s.pages(),
		Actions: []*action.Action{
			action.New(action.Spec[struct{}]{
				ID: "today", ToolName: "daily_brief", Title: "Today", Description: "Today's events, tasks, reminders and mail.", Capability: capability,
				Apply: func(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
					brief, _, err := s.today(ctx, env)
					return action.Outcome{Text: brief, From: trust.Outside}, err
				},
			}),
			s.setHints(),
		},
		Commands: []command.Command{
			{Name: "today", Summary: "Show the day at a glance", Menu: true, Detached: true, Capability: capability, Run: s.todayCommand},
			{
				Name: "hints", Args: "[on|off]", Summary: "Have me point things out, or not",
				Private: true, Capability: capability, Run: s.hintsCommand,
			},
			{Name: "hint", AtOnce: true, Private: true, Run: s.hintCommand},
		},
		Resumed: s.reconsiderHints,
	}
}

// moduleTimeout keeps one slow source from holding up the others' parts.
const moduleTimeout = 30 * time.Second

// sources lists the features that have something for the brief or for hints.
func (s service) sources() []feature.Feature {
	return slices.DeleteFunc(slices.Clone(s.Core.Features()), func(f feature.Feature) bool { return f.Today == nil && f.Hints == nil })
}

// askAll calls fn for every source at once, and waits. One that fails or panics stops no other.
func askAll(ctx context.Context, sources []feature.Feature, fn func(ctx context.Context, i int, m feature.Feature) error) {
	limited, cancel := context.WithTimeout(ctx, moduleTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for i, m := range sources {
		asking.Go(func() {
			if err := action.Safely(func() error { return fn(limited, i, m) }); err != nil && ctx.Err() == nil {
				slog.Warn("a module did not answer", "module", m.Module, "error", err)
			}
		})
	}
	asking.Wait()
}

// today returns the brief, and how many cards wait.
func (s service) today(ctx context.Context, env action.Env) (string, int, error) {
	now := time.Now().In(env.Zone)
	start := civil.Midnight(now, 0)
	sources := s.sources()
	parts := make([]string, len(sources))
	askAll(ctx, sources, func(ctx context.Context, i int, m feature.Feature) error {
		if m.Today == nil {
			return nil
		}
		parts[i] = "⚠️ " + env.Say.Sprintf("The %s module did not answer.", m.Module)
		part, err := m.Today(ctx, env, start)
		if err == nil {
			parts[i] = part
		}
		return err
	})
	cards, err := env.DB.ListPendingCards(ctx, env.Chat.PersonID, env.Chat.GroupID)
	if len(cards) > 0 {
		parts = append(parts, env.Say.Sprintf("%d {card is|cards are} waiting.", len(cards)))
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	body := cmp.Or(strings.Join(parts, "\n\n"), env.Say.Sprintf("Nothing is planned or waiting."))
	brief := "**" + env.Say.Time(now, "Monday 2 January") + "**\n\n" + body
	return s.Redactor.Text(brief), len(cards), err
}

func (s service) todayCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if err := req.NeedZone(); err != nil {
		return command.Response{}, err
	}
	brief, cards, err := s.today(ctx, req.Env)
	response := command.Response{Reply: channels.Reply{Markdown: brief}}
	if cards > 0 {
		response.Buttons = append(response.Buttons, command.Button(req.Say.Sprintf("Show the cards"), "/pending", "cards"))
	}
	// One that Bridge has put in line itself is the scheduled one.
	if req.Inbound.Channel != "" && s.Core.Cards().Has("schedule_brief") {
		response.Buttons = append(response.Buttons, command.Button(req.Say.Sprintf("Every morning at 8"), "/remind every day at 8:00 /today"))
	}
	return response, err
}
