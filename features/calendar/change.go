package calendar

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/features/calendar/ics"
	"bridge/internal/civil"
	"bridge/internal/text"
	"bridge/llm"
)

// change is one object of a CalDAV calendar, before and after. Empty data is no object.
type change struct {
	namedCalendar
	address *url.URL
	old     answer
	data    string
	// event is as it was, or as it will be made.
	event ics.Occurrence
	// newStart is set if the change gives the event a time.
	newStart time.Time
	// lines say what changes.
	lines   []string
	receipt string
	// calendars are all of the user's, as they were read for the change.
	calendars []namedCalendar
	clashes   []Event
	delivery  delivery
	// answer is set for an answer to an invitation, and mailed if that was taken from a mail.
	answer ics.Answer
	mailed bool
	// once says that the mail is about single occurrences of a series.
	once bool
}

func (c change) start() time.Time { return cmp.Or(c.newStart, c.event.Start) }

// why returns the reason for a card that no grant can replace, or "".
func (c change) why() string {
	switch {
	case c.answer != "" && c.delivery.sends():
		return "This answers the organiser in your name."
	case c.delivery.sends():
		return "This tells the guests in your name."
	case c.event.Guests:
		return "This event has guests."
	case len(c.clashes) > 0:
		return "This clashes with another event."
	}
	return ""
}

func (c change) label(say *text.Printer) string { return Event{Occurrence: c.event}.label(say) }

// written is the state in which a change left its object.
type written struct{ Source, Address, ETag string }

// changing makes an action of a function that plans a change.
func changing[In any](s *Service, spec action.Spec[In], plan func(context.Context, action.Env, In) (change, error)) *action.Action {
	spec.Capability, spec.Hazard = Capability, action.Publishes
	spec.Preview = func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
		if err := env.NeedZone(); err != nil {
			return action.Preview{}, err
		}
		c, err := plan(ctx, env, in)
		if err != nil {
			return action.Preview{}, err
		}
		return s.preview(ctx, env, c)
	}
	spec.Restore = func(ctx context.Context, env action.Env, _ In, saved action.Saved) error {
		return s.restore(ctx, saved, env.Resumed)
	}
	return action.New(spec)
}

// preview offers no Undo for a change that tells anyone. What is sent cannot be called back, and
// a second message needs a card of its own.
func (s *Service) preview(ctx context.Context, env action.Env, c change) (action.Preview, error) {
	if err := c.source.remote.vet(c.old.body, c.data); err != nil {
		return action.Preview{}, trust.OutsideIf(c.old.body != "" || c.mailed).Wrap(err)
	}
	undoable := !c.delivery.sends() && c.source.remote.vet(c.data, c.old.body) == nil
	place := []string{env.Say.Sprintf("Zone: %s", zoneName(c.event.Start)), env.Say.Sprintf("Calendar: %s", c.title)}
	// The addresses come first, where no long text can push them off the card.
	lines := slices.Concat(c.delivery.shown(env.Say), c.lines, place)
	if c.old.body == "" && !c.mailed && c.event.Notes != "" {
		lines = append(lines, c.event.Notes)
	}
	// The clashes are not stamped, since an earlier call of the same card may end one.
	stamp := digest(c.old.etag + strings.Join(lines, "\n"))
	lines = slices.Insert(lines, len(c.delivery.shown(env.Say)), describeClashes(env.Say, c.clashes)...)
	quotes := trust.OutsideIf(c.old.body != "" || c.mailed)
	return action.Preview{
		Preview: db.Preview{
			Target: c.label(env.Say), Detail: strings.Join(lines, "\n"), Undoable: undoable, AlwaysAsks: c.why() != "", Why: c.why(),
		},
		Stamp: stamp, Before: []byte(c.old.body), From: quotes.With(trust.OutsideIf(len(c.clashes) > 0)),
		Apply: func() (action.Outcome, error) {
			etag, err := c.source.write(ctx, c.address, c.old.etag, c.data)
			if err != nil {
				return action.Outcome{}, err
			}
			said, err := s.deliver(ctx, env, c, etag)
			return action.Outcome{
				Text: strings.Join(slices.Concat(c.lines, said), "\n"), Receipt: strings.Join(append([]string{c.receipt}, said...), " "),
				Stamp: string(action.Keep(written{c.source.name, c.address.String(), etag})), From: quotes,
			}, err
		},
	}, nil
}

func (s *Service) restore(ctx context.Context, saved action.Saved, resumed bool) error {
	var w written
	if err := json.Unmarshal([]byte(saved.Stamp), &w); err != nil {
		return err
	}
	address, err := url.Parse(w.Address)
	if err != nil {
		return err
	}
	sources, _, err := s.sources(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(sources, func(src *source) bool { return src.name == w.Source && src.remote != nil })
	if i < 0 {
		return text.Errorf("the source %s has been removed", w.Source)
	}
	if resumed {
		now, err := sources[i].remote.get(ctx, address)
		gone := errors.Is(err, status(http.StatusNotFound))
		if gone && len(saved.Before) == 0 || err == nil && now.body == string(saved.Before) {
			return nil // the attempt that was cut short has got through
		}
	}
	_, err = sources[i].write(ctx, address, w.ETag, string(saved.Before))
	return err
}

// open reads an event afresh from its server.
func (s *Service) open(ctx context.Context, env action.Env, id string) (change, *ics.Edit, error) {
	name, slot, _ := strings.Cut(strings.TrimSpace(id), "-")
	calendars, problems, err := s.read(ctx)
	if err != nil {
		return change{}, nil, err
	}
	for _, cal := range calendars {
		for _, o := range cal.objects {
			if !cal.writable || cal.id(o) != strings.ToLower(name) {
				continue
			}
			old, err := cal.source.remote.get(ctx, o.address)
			if err != nil {
				return change{}, nil, err
			}
			edit, err := ics.Open(old.body, strings.ToUpper(slot), env.Zone)
			if err != nil {
				return change{}, nil, trust.Outside.Wrap(err)
			}
			return change{namedCalendar: cal, address: o.address, old: old, event: edit.Occurrence, calendars: calendars}, edit, nil
		}
	}
	return change{}, nil, withProblems(env, problems, ics.ErrGone)
}

// withProblems adds to err the problems that may be the reason why something was not found. The result
// is outside text, since those problems and the calendars' names come from servers.
func withProblems(env action.Env, problems []SourceProblem, err error) error {
	lines := append([]string{text.Explain(env.Say, err)}, Agenda{Problems: problems}.problems(env.Say)...)
	return trust.Outside.Wrap(errors.New(strings.Join(lines, "\n")))
}

func scope(env action.Env, o ics.Occurrence, series bool) string {
	switch {
	case o.Slot == "":
		return env.Say.Sprintf("This event does not repeat.")
	case series:
		return env.Say.Sprintf("The whole series, past occurrences included.")
	}
	return env.Say.Sprintf("Only this occurrence of the series.")
}

type createInput struct {
	Title    string   `json:"title"`
	When     string   `json:"when,omitempty" jsonschema:"in the user's words"`
	Start    string   `json:"start,omitempty" jsonschema:"a date makes it all-day"`
	End      string   `json:"end,omitempty" jsonschema:"default 1h; a date is included"`
	Place    string   `json:"place,omitempty"`
	Notes    string   `json:"notes,omitempty"`
	Calendar string   `json:"calendar,omitempty"`
	Repeat   string   `json:"repeat,omitempty" jsonschema:"an RRULE, as FREQ=WEEKLY;BYDAY=MO,TH;COUNT=10"`
	Guests   []string `json:"guests,omitempty" jsonschema:"names or addresses, only if asked to invite"`
	Alert    string   `json:"alert,omitempty" jsonschema:"time before, as: 15 min, 1 day"`
}

func (s *Service) createAction() *action.Action {
	spec := action.Spec[createInput]{
		ID: "calendar_create", Title: "Create event", Description: "Create an event or a series.", Risk: action.Low,
	}
	spec.Resolve = func(ctx context.Context, env action.Env, in createInput) (_ createInput, err error) {
		if in, err = s.resolveCreate(ctx, env, in); err != nil || len(in.Guests) == 0 {
			return in, err
		}
		if asked, err := askedToInvite(ctx, env); !asked {
			in.Guests = nil
			return in, err
		}
		in.Guests, err = s.resolveGuests(ctx, env, in.Guests)
		return in, err
	}
	spec.Everyday = &action.Form{Description: "Add an event. Guests get invited.", Fields: "title when place? guests?"}
	spec.Small = &action.Form{
		Name: "add_event", Description: "Put an appointment, meeting or event in the calendar.",
		Fields: "title when guests?", Time: "when", Text: "title",
		Examples: []llm.Example{
			{Says: "周五下午两点见律师，加到日历", Input: `{"title":"见律师","when":"周五下午两点"}`},
			{Says: "coffee with Nina on Sunday at 10, put it in my calendar", Input: `{"title":"Coffee with Nina","when":"on Sunday at 10"}`},
			{Says: "Ужин завтра в 7, пригласи Олега", Input: `{"title":"Ужин","when":"завтра в 7","guests":["Олег"]}`},
		},
	}
	return changing(s, spec, func(ctx context.Context, env action.Env, in createInput) (c change, err error) {
		if strings.TrimSpace(in.Title) == "" {
			return c, text.Errorf("the event needs a title")
		}
		c.event = ics.Occurrence{Title: in.Title, Place: in.Place, Notes: in.Notes, End: time.Time{}.Add(time.Hour)}
		_, c.event.AllDay, _ = civil.Parse(in.Start, env.Zone)
		if c.event.AllDay {
			c.event.End = time.Time{}.AddDate(0, 0, 1)
		}
		if c.event, err = reschedule(c.event, in.Start, in.End, env.Zone); err != nil {
			return c, err
		}
		var problems []SourceProblem
		if c.calendars, problems, err = s.read(ctx); err != nil {
			return c, err
		}
		if c.namedCalendar, err = choose(env, c.calendars, problems, strings.TrimSpace(in.Calendar)); err != nil {
			return c, err
		}
		uid := rand.Text()
		c.address, c.lines = c.namedCalendar.address.JoinPath(uid+".ics"), []string{describeTimes(env.Say, c.event)}
		c.receipt = env.Say.Sprintf("Added %s to the calendar: %s.", action.Stress(c.label(env.Say)), wordTimes(env.Say, c.event))
		if c.data, err = ics.New(uid, c.event, in.Repeat); err != nil {
			return c, err
		}
		if err := s.furnish(ctx, env, &c, in); err != nil || in.Repeat == "" {
			return c, err
		}
		following, err := nextOccurrences(c.data, c.event.Start)
		var days []string
		for _, o := range following {
			c.lines, days = append(c.lines, env.Say.Sprintf("Then: %s", describeTimes(env.Say, o))), append(days, env.Say.Day(o.Start, time.Now()))
		}
		if len(days) > 0 {
			c.receipt += " " + env.Say.Sprintf("It repeats, next on %s.", strings.Join(days, ", "))
		}
		c.lines = append(c.lines, env.Say.Sprintf("Repeats: %s", in.Repeat))
		return c, err
	})
}

// nextOccurrences returns the next few occurrences of a new series as they will be read back, since few
// people can tell what a rule means.
func nextOccurrences(data string, start time.Time) ([]ics.Occurrence, error) {
	made, err := ics.Parse(data)
	if err != nil {
		return nil, err
	}
	if len(made.Faults) > 0 {
		return nil, made.Faults[0]
	}
	all := made.Series[0].Between(start, start.AddDate(4, 0, 1))
	return all[1:min(len(all), 4)], nil
}

// choose returns the writable calendar of a name, or else the first. It does not pass over a
// source that is down, which may be the one that is meant.
func choose(env action.Env, calendars []namedCalendar, problems []SourceProblem, name string) (namedCalendar, error) {
	var titles []string
	for _, cal := range calendars {
		if !cal.writable {
			continue
		}
		named := slices.ContainsFunc([]string{cal.title, cal.name, cal.source.name}, func(n string) bool { return strings.EqualFold(n, name) })
		titles = append(titles, cal.title)
		if name != "" && named || name == "" && len(problems) == 0 {
			return cal, nil
		}
	}
	if len(titles) == 0 {
		return namedCalendar{}, withProblems(env, problems, text.Errorf("no calendar can be written to; that takes a CalDAV source"))
	}
	return namedCalendar{}, withProblems(env, problems, text.Errorf("name one of these calendars: %s", strings.Join(titles, ", ")))
}

type cancelInput struct {
	ID string `json:"id,omitempty"`
	// Name is replaced by ID before anything is done.
	Name   string `json:"event,omitempty" jsonschema:"its words, or id"`
	Series bool   `json:"series,omitempty" jsonschema:"all occurrences"`
}

func (s *Service) cancelAction() *action.Action {
	spec := action.Spec[cancelInput]{ID: "calendar_cancel", Title: "Cancel event", Description: "Delete an event.", Risk: action.Destructive}
	spec.Why, spec.Resolve = "This deletes an event.", s.resolveCancel
	spec.Everyday = &action.Form{Description: "Cancel an event.", Fields: "event"}
	spec.Small = &action.Form{Name: "cancel_event", Description: "Cancel an appointment or event.", Fields: "event"}
	return changing(s, spec, func(ctx context.Context, env action.Env, in cancelInput) (change, error) {
		c, edit, err := s.open(ctx, env, in.ID)
		if err != nil {
			return c, err
		}
		if c.event.Guests {
			id, err := s.identityIn(ctx, env, c.namedCalendar)
			if err != nil {
				return c, err
			}
			if _, invited := guestIn(edit.Series(), id.own); invited { // Someone else's event is declined.
				return s.planAnswer(env, c, edit, id, ics.Declined, in.Series)
			}
		}
		if !in.Series {
			c.data = edit.Cancel()
		}
		c.lines = []string{describeTimes(env.Say, c.event), scope(env, c.event, in.Series)}
		c.receipt = env.Say.Sprintf("Cancelled %s, %s.", action.Stress(c.label(env.Say)), wordTimes(env.Say, c.event))
		if c.event.Slot != "" {
			c.receipt += " " + scope(env, c.event, in.Series)
		}
		return c, s.tellGuests(ctx, env, &c)
	})
}

type moveInput struct {
	cancelInput
	When  string `json:"when,omitempty" jsonschema:"in the user's words"`
	Start string `json:"start,omitempty" jsonschema:"a date keeps the time of day"`
	End   string `json:"end,omitempty" jsonschema:"default: same length"`
}

func (s *Service) moveAction() *action.Action {
	spec := action.Spec[moveInput]{ID: "calendar_move", Title: "Move event", Description: "Give an event a new time.", Risk: action.Medium}
	spec.Why, spec.Resolve = "This moves an event of yours.", s.resolveMove
	spec.Everyday = &action.Form{Description: "Reschedule an event.", Fields: "event when"}
	spec.Small = &action.Form{
		Name: "move_event", Description: "Change the time of an appointment or event.", Fields: "event when", Time: "when",
		Examples: []llm.Example{
			{Says: "Перенеси стрижку на завтра на 11", Input: `{"event":"стрижка","when":"завтра на 11"}`},
			{Says: "把体检改到周四\n[The user has a calendar event \"体检\" on Mon 09:00.]", Input: `{"event":"体检","when":"改到周四"}`},
		},
	}
	return changing(s, spec, func(ctx context.Context, env action.Env, in moveInput) (change, error) {
		c, edit, err := s.open(ctx, env, in.ID)
		if err != nil {
			return c, err
		}
		moved, err := reschedule(c.event, in.Start, in.End, env.Zone)
		if err == nil && in.Series && moved.Slot != "" {
			c.data, err = edit.MoveSeries(moved.Start, moved.End)
		} else if err == nil {
			c.data = edit.Move(moved.Start, moved.End)
		}
		c.lines = []string{
			env.Say.Sprintf("Old: %s", describeTimes(env.Say, c.event)), env.Say.Sprintf("New: %s", describeTimes(env.Say, moved)),
			scope(env, moved, in.Series),
		}
		c.receipt = env.Say.Sprintf("Moved %s to %s, was %s.",
			action.Stress(c.label(env.Say)), wordTimes(env.Say, moved), wordTimes(env.Say, c.event))
		if moved.Slot != "" {
			c.receipt += " " + scope(env, moved, in.Series)
		}
		if err != nil {
			return c, err
		}
		s.findClashes(&c, moved.Start, in.Series)
		return c, s.tellGuests(ctx, env, &c)
	})
}
