// Package calendar is the module for CalDAV and ICS calendars: the agenda, free time, and
// events with their guests and invitations.
package calendar

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/config"
	"bridge/db"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

// Capability is what a person needs to see or change the calendar.
var Capability = action.Capability{
	Name: "calendar", From: trust.Own, Rank: 2, Summary: "free time; edit events, alerts; answer invitations",
	Owners: true, Mentions: `calendar|календар|日历|日程`,
}

// Service reads and changes the calendars. It is safe for concurrent use.
type Service struct {
	services feature.Services
	settings config.Calendar
	// addresses are the owner's own.
	addresses []string
	// mailbox is nil where nothing is changed, as in the doctor.
	mailbox Mailbox
	// signedIn is the source that came with the mailbox, if one did.
	signedIn *source

	mu    sync.Mutex
	known map[string]*source
}

// New returns the feature. ownAddress is the owner's mail address, if that is known. login may be nil.
func New(
	services feature.Services, settings config.Calendar, ownAddress string, mailbox Mailbox, login *mailio.CalendarLogin,
) feature.Feature {
	if settings.Enabled {
		s := NewService(services, settings, ownAddress).With(login)
		s.mailbox = mailbox
		return s.feature()
	}
	why := config.SwitchedOff("modules.calendar.enabled")
	if settings.URL == "" && login == nil {
		why = text.Errorf("no calendar is connected; run `bridge setup` on the server, and restart Bridge")
	}
	return feature.Feature{Off: []feature.Off{
		{Capability: Capability.Name, Command: "calendar", Why: why}, {Capability: "calendar_sources", Why: why},
	}}
}

// NewService contacts no source. An invitation that one of the owner's addresses has declined is left out.
func NewService(services feature.Services, settings config.Calendar, addresses ...string) *Service {
	return &Service{services: services, settings: settings, addresses: addresses}
}

func (s *Service) feature() feature.Feature {
	return feature.Feature{
		Module: "calendar", Routes: s.routes, Pages: s.pages(), Today: s.today, Hints: s.hints,
		Actions: []*action.Action{
			s.createAction(), s.moveAction(), s.cancelAction(), s.agendaAction(), s.freeAction(), s.editAction(), s.answerAction(),
			s.sourcesAction(), s.addSourceAction(), s.removeSourceAction(),
		},
		Finders: []action.Finder{{Capability: Capability, Find: s.find}},
		Commands: []command.Command{{
			Name: "calendar", Args: "[day]", Summary: "Show or change your calendar",
			Detached: true, Capability: Capability, Run: s.command,
		}},
	}
}

type agendaRequest struct {
	From string `query:"from" required:"true" doc:"A date or a date-time, in the caller's zone."`
	To   string `query:"to" doc:"The same; a date is included. By default, the end of the first day."`
}

type agendaResponse struct{ Body Agenda }

func (s *Service) routes(api feature.API) {
	huma.Get(api.API, "/api/calendar/agenda", func(ctx context.Context, req *agendaRequest) (*agendaResponse, error) {
		env, err := api.Permitted(ctx, Capability)
		if err != nil {
			return nil, err
		}
		from, to, err := span{From: req.From, To: req.To}.parse(env.Zone)
		if err != nil {
			return nil, huma.Error422UnprocessableEntity(err.Error())
		}
		agenda, err := s.Agenda(ctx, from, to)
		return &agendaResponse{agenda}, err
	})
}

func (s *Service) today(ctx context.Context, env action.Env, day time.Time) (string, error) {
	if !env.May(Capability) {
		return "", nil
	}
	agenda, err := s.Agenda(ctx, day, day.AddDate(0, 0, 1))
	return agenda.markdown(env, day, env.Say.Sprintf("Calendar"), false), err
}

const soon = 15 * time.Minute

func (s *Service) hints(ctx context.Context, env action.Env, now time.Time) (hints []feature.Hint, err error) {
	if !env.May(Capability) {
		return nil, nil
	}
	calendars, problems, err := s.read(ctx)
	for _, p := range problems {
		if !errors.Is(p.cause, errNoSource) {
			err = errors.Join(err, p.cause)
		}
	}
	now = now.In(env.Zone)
	agenda := s.agendaOf(calendars, now, now.AddDate(0, 0, 1))
	// latest is the busy event that ends last of those so far.
	var latest Event
	for _, e := range agenda.Events {
		if e.AllDay {
			continue
		}
		if e.Start.After(now) && e.Start.Sub(now) <= soon {
			hints = append(hints, feature.Hint{
				Key: "calendar start " + e.occasion(), Priority: feature.Urgent, From: trust.Outside,
				Text: env.Say.Sprintf("%s starts at %s.", e.label(env.Say), e.Start.Format(clockLayout)),
			})
		}
		if e.Busy && e.Start.After(now) && e.Start.Before(latest.End) && e.occasion() != latest.occasion() {
			hints = append(hints, feature.Hint{
				Key: "calendar clash " + latest.occasion() + e.occasion(), Priority: feature.Normal, From: trust.Outside,
				Text:   env.Say.Sprintf("%s clashes with %s on %s.", e.label(env.Say), latest.label(env.Say), describeTimes(env.Say, e.Occurrence)),
				Accept: &db.PreparedCall{Action: "calendar_free", Input: `{"from":"` + e.Start.Format(time.DateOnly) + `"}`},
				Offer:  env.Say.Sprintf("Find free time"),
			})
		}
		if e.Busy && e.End.After(latest.End) {
			latest = e
		}
	}
	return hints, err
}

// occasion is the same for copies of a meeting in several calendars, and changes if it is moved.
func (e Event) occasion() string { return digest(e.Title + e.Start.UTC().String())[:16] }
