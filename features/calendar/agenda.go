package calendar

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/features/calendar/ics"
	"bridge/internal/text"
	"bridge/llm"
)

// Agenda is the events of a span, in order.
type Agenda struct {
	Events []Event `json:"events"`
	// Problems names each calendar of which events may be missing or out of date.
	Problems []SourceProblem `json:"problems"`
	// Guesses names each calendar of these events whose encoding had to be guessed.
	Guesses []EncodingGuess `json:"guessed_encodings,omitempty"`
}

// EncodingGuess is the encoding in which a calendar was read.
type EncodingGuess struct {
	Calendar string `json:"calendar"`
	Encoding string `json:"encoding"`
}

func (g EncodingGuess) explain(say *text.Printer) string {
	return say.Sprintf("The calendar %s was read as %s, which is a guess. If letters are wrong, save it as UTF-8.", g.Calendar, g.Encoding)
}

// Event is an occurrence in a calendar. Its text is someone else's.
type Event struct {
	ics.Occurrence
	// ID is set if the event can be changed.
	ID       string `json:"id,omitempty"`
	Calendar string `json:"calendar"`
	Repeats  bool   `json:"repeats"`

	uid string
	// unanswered marks an invitation that the owner has yet to answer.
	unanswered bool
}

// SourceProblem is why a calendar was not read in full.
type SourceProblem struct {
	Calendar string `json:"calendar"`
	Reason   string `json:"reason"`
	cause    error
}

func problem(calendar string, cause error) SourceProblem {
	return SourceProblem{calendar, cause.Error(), cause}
}

// Err returns the problem as an error. It leaves out the name of the configured source, which nobody has chosen.
func (p SourceProblem) Err() error {
	if p.Calendar == "" || p.Calendar == configured {
		return p.cause
	}
	return text.Errorf("%s: %w", strings.TrimPrefix(p.Calendar, configured+"/"), p.cause)
}

func (p SourceProblem) explain(say *text.Printer) string {
	if errors.Is(p.cause, errNoSource) {
		return say.Sprintf("No calendar is connected. Set modules.calendar.url, or use /calendar connect.")
	}
	return say.Sprintf("Events of %s may be missing or out of date: %s.", p.Calendar, text.Explain(say, p.cause))
}

// namedCalendar is a collection with its source, under the name that people know it by.
type namedCalendar struct {
	*collection
	source *source
	title  string
}

func (cal namedCalendar) id(o *object) string { return digest(cal.source.name + o.address.Path)[:8] }

// owner returns what may be an address of the calendar's owner. Google has one in the path of a
// calendar's ICS address, and names an exported file after it.
func (cal namedCalendar) owner() []string {
	key := cal.source.key
	addresses := append([]string{key.Username, cal.name}, cal.user...)
	place := key.Address
	if remote := cal.source.remote; remote != nil {
		place = remote.address.Path
		addresses = append(addresses, remote.login.Username())
	}
	for part := range strings.SplitSeq(place, "/") {
		if strings.Contains(part, "@") {
			addresses = append(addresses, strings.TrimSuffix(part, ".ics"))
		}
	}
	return addresses
}

// read checks all sources side by side.
func (s *Service) read(ctx context.Context) (calendars []namedCalendar, problems []SourceProblem, err error) {
	sources, problems, err := s.sources(ctx)
	snapshots := make([]snapshot, len(sources))
	var reading sync.WaitGroup
	for i, src := range sources {
		reading.Go(func() { snapshots[i] = src.read(ctx) })
	}
	reading.Wait()
	report := func(name string, failure error) {
		if failure != nil {
			problems = append(problems, problem(name, failure))
		}
	}
	for i, src := range sources {
		report(src.name, snapshots[i].failure)
		for _, c := range snapshots[i].collections {
			cal := namedCalendar{c, src, strings.TrimSuffix(src.name+"/"+text.Line(c.name, 40), "/")}
			calendars = append(calendars, cal)
			report(cal.title, c.failure)
		}
	}
	return calendars, problems, err
}

// namedFaults is how many unreadable events of one calendar are named.
const namedFaults = 5

func unreadable(calendar string, faults []error) (problems []SourceProblem) {
	slices.SortFunc(faults, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	for i, fault := range faults {
		if i == namedFaults-1 && len(faults) > namedFaults {
			return append(problems, problem(calendar, text.Errorf("%d left out as unreadable, such as %w", len(faults)-i, fault)))
		}
		problems = append(problems, problem(calendar, fault))
	}
	return problems
}

// Agenda returns what overlaps a span, in the zone of from. The caller checks [Capability].
func (s *Service) Agenda(ctx context.Context, from, to time.Time) (Agenda, error) {
	calendars, problems, err := s.read(ctx)
	a := s.agendaOf(calendars, from, to)
	a.Problems = append(append([]SourceProblem{}, problems...), a.Problems...)
	return a, err
}

func (s *Service) agendaOf(calendars []namedCalendar, from, to time.Time) Agenda {
	a := Agenda{Events: []Event{}}
	for _, cal := range calendars {
		var faults []error
		owner, before := slices.Concat(s.addresses, cal.owner()), len(a.Events)
		for _, o := range cal.objects {
			faults = append(faults, o.Faults...)
			addresses := append(slices.Clip(owner), o.Name)
			for _, series := range o.Series {
				for _, occurrence := range series.Between(from, to) {
					if occurrence.DeclinedBy(addresses...) {
						continue
					}
					e := Event{Occurrence: occurrence, Calendar: cal.title, Repeats: occurrence.Slot != "", uid: series.UID}
					if cal.writable {
						e.ID = strings.TrimSuffix(cal.id(o)+"-"+e.Slot, "-")
						e.unanswered = awaitsAnswer(occurrence, owner)
					}
					a.Events = append(a.Events, e)
				}
			}
		}
		a.Problems = append(a.Problems, unreadable(cal.title, faults)...)
		if cal.guessed != "" && len(a.Events) > before {
			a.Guesses = append(a.Guesses, EncodingGuess{cal.title, cal.guessed})
		}
	}
	slices.SortFunc(a.Events, func(a, b Event) int {
		return cmp.Or(a.Start.Compare(b.Start), b.End.Compare(a.End), strings.Compare(a.Title, b.Title), strings.Compare(a.Calendar, b.Calendar))
	})
	return a
}

func (a Agenda) problems(say *text.Printer) (lines []string) {
	for _, p := range a.Problems {
		lines = append(lines, p.explain(say))
	}
	for _, g := range a.Guesses {
		lines = append(lines, g.explain(say))
	}
	return lines
}

func (e Event) label(say *text.Printer) string {
	title := cmp.Or(text.Line(e.Title, 200), say.Sprintf("(no title)"))
	if e.Place == "" {
		return title
	}
	return title + " @ " + text.Line(e.Place, 120)
}

// line describes an event in full. A small model names one by its title, and needs no more.
func (e Event) line(env action.Env) string {
	line := describeTimes(env.Say, e.Occurrence) + " " + e.label(env.Say)
	if e.unanswered {
		line += " " + env.Say.Sprintf("(invitation, not answered)")
	}
	if env.Small() {
		return line
	}
	line += " [" + e.Calendar
	if e.Repeats {
		line += ", repeats"
	}
	if guests := addressesOf(e.Invited()); len(guests) > 0 {
		line += ", guests " + text.Line(strings.Join(guests, " "), 200)
	}
	if e.ID != "" {
		line += ", id " + e.ID
	}
	return strings.TrimSpace(line + "] " + text.Line(e.Notes, 200))
}

// report puts the zone and the problems before lines, where paging cannot hide them.
func (a Agenda) report(env action.Env, from time.Time, lines []string, none string) action.Outcome {
	zone := env.Say.Sprintf("Times are in %s.", zoneName(from))
	if !env.ZoneKnown {
		zone += " " + env.Say.Sprintf("That is a guess; /timezone sets it.")
	}
	if len(lines) == 0 {
		lines = []string{none}
	}
	return action.Outcome{
		Text: strings.Join(slices.Concat([]string{zone}, a.problems(env.Say), lines), "\n"), From: trust.OutsideIf(len(a.Problems) > 0),
	}
}

func (s *Service) agendaAction() *action.Action {
	return action.New(action.Spec[span]{
		ID: "calendar_agenda", Title: "Agenda", Description: "List events. Those with an id can be changed.", Capability: Capability,
		Everyday: &action.Form{Description: "Show a day's or week's meetings and plans.", Fields: "when"},
		Small: &action.Form{
			Name: "list_events", Description: "Show the calendar: appointments, meetings and plans.", Fields: "when?", Time: "when",
			Examples: []llm.Example{
				{Says: "这周末我有什么事？", Input: `{"when":"这周末"}`},
			},
		},
		Resolve: resolveSpan,
		Apply: func(ctx context.Context, env action.Env, in span) (action.Outcome, error) {
			from, to, err := in.parse(env.Zone)
			if err != nil {
				return action.Outcome{}, err
			}
			agenda, err := s.Agenda(ctx, from, to)
			var lines []string
			for _, e := range agenda.Events {
				lines = append(lines, e.line(env))
			}
			outcome := agenda.report(env, from, lines, env.Say.Sprintf("No events."))
			outcome.From = outcome.From.With(trust.OutsideIf(len(lines) > 0))
			return outcome, err
		},
	})
}
