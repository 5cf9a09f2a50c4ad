package calendar

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/features/calendar/ics"
	"bridge/internal/text"
	"bridge/llm"
)

// remove stands for no text, since models send an empty field for one that they do not mean to change.
const remove = "-"

type editInput struct {
	cancelInput
	Title    string   `json:"title,omitempty"`
	Place    string   `json:"place,omitempty" jsonschema:"- removes it"`
	Notes    string   `json:"notes,omitempty" jsonschema:"replaces them; - removes them"`
	Alert    string   `json:"alert,omitempty" jsonschema:"time before, as: 15 min, 1 day; or none"`
	Invite   []string `json:"invite,omitempty" jsonschema:"names or addresses"`
	Uninvite []string `json:"uninvite,omitempty"`
}

func (s *Service) editAction() *action.Action {
	spec := action.Spec[editInput]{
		ID: "calendar_edit", Title: "Change event", Description: "Change an event's title, place, notes, alerts or guests.",
		Risk: action.Medium, Why: "This changes an event of yours.", Resolve: s.resolveEdit,
		Small: &action.Form{
			Name: "edit_event", Description: "Rename an event, set its place or alert, or invite people to it.",
			Fields:   "event title? place? alert? invite?",
			Examples: []llm.Example{{Says: "Invite Omar to the review", Input: `{"event":"review","invite":["Omar"]}`}},
		},
	}
	return changing(s, spec, s.planEdit)
}

func (s *Service) resolveEdit(ctx context.Context, env action.Env, in editInput) (_ editInput, err error) {
	if in.cancelInput, err = s.resolveCancel(ctx, env, in.cancelInput); err != nil {
		return in, err
	}
	if in.Invite, err = s.resolveGuests(ctx, env, in.Invite); err != nil || len(in.Uninvite) == 0 {
		return in, err
	}
	_, edit, err := s.open(ctx, env, in.ID)
	for i := 0; err == nil && i < len(in.Uninvite); i++ {
		in.Uninvite[i], err = guestNamed(in.Uninvite[i], edit.Series().Guests())
	}
	return in, err
}

func (s *Service) planEdit(ctx context.Context, env action.Env, in editInput) (change, error) {
	c, edit, err := s.open(ctx, env, in.ID)
	if err != nil {
		return c, err
	}
	say, a := env.Say, ics.Amendment{Uninvite: in.Uninvite}
	var done []string
	replacing := func(name, old, written string) *string {
		value := strings.TrimSpace(written)
		if value == "" || value == old {
			return nil
		}
		c.lines = append(c.lines, name+": "+cmp.Or(text.Line(old, 200), remove)+" → "+value)
		done = append(done, name+": "+action.Stress(value)+".")
		if value == remove {
			value = ""
		}
		return &value
	}
	a.Title = replacing(say.Sprintf("Title"), c.event.Title, in.Title)
	a.Place = replacing(say.Sprintf("Place"), c.event.Place, in.Place)
	a.Notes = replacing(say.Sprintf("Notes"), c.event.Notes, in.Notes)
	if strings.TrimSpace(in.Alert) != "" {
		alerts, err := parseAlerts(in.Alert)
		if err != nil {
			return c, err
		}
		a.Alerts = &alerts
		c.lines, done = append(c.lines, describeAlerts(say, alerts)), append(done, describeAlerts(say, alerts))
	}
	if a, err = s.withGuests(ctx, env, c, edit, a, in.Invite); err != nil {
		return c, err
	}
	guests := c.event.Invited()
	if in.Series {
		guests = edit.Series().Guests()
	}
	leaving := slices.DeleteFunc(guests, func(p ics.Person) bool { return !p.Among(in.Uninvite...) })
	if len(leaving) > 0 {
		line := say.Sprintf("No longer invited: %s.", listed(leaving))
		c.lines, done = append(c.lines, line), append(done, line)
	}
	isNew := func(address string) bool {
		return !ics.Person{Address: address}.Among(addressesOf(c.event.Invited())...)
	}
	onlyAlerts := a.Alerts != nil && len(done) == 1 && !slices.ContainsFunc(a.Invite, isNew)
	if onlyAlerts && c.event.Guests && !in.Series {
		// An alert on one occurrence would make an exception of it, which a server sends to the guests.
		a, in.Series = ics.Amendment{Alerts: a.Alerts}, true
	}
	c.data = edit.Amend(a, in.Series)
	if len(done) == 0 && len(ics.Notices(c.old.body, c.data, env.Zone)) == 0 {
		return c, text.Errorf("that changes nothing; give a new title, place, notes, alert or guest")
	}
	c.lines = slices.Insert(c.lines, 0, describeTimes(say, c.event), scope(env, c.event, in.Series))
	if c.event.Slot != "" {
		done = append(done, scope(env, c.event, in.Series))
	}
	changed := say.Sprintf("Changed %s, %s.", action.Stress(c.label(say)), wordTimes(say, c.event))
	c.receipt = strings.Join(append([]string{changed}, done...), " ")
	if len(a.Invite) > 0 && a.Notes == nil && c.event.Notes != "" { // The new guests will read them.
		c.lines = append(c.lines, say.Sprintf("Notes")+": "+c.event.Notes)
	}
	return c, s.tellGuests(ctx, env, &c)
}

// withGuests adds new guests to an amendment.
func (s *Service) withGuests(
	ctx context.Context, env action.Env, c change, edit *ics.Edit, a ics.Amendment, guests []string,
) (_ ics.Amendment, err error) {
	if a.Invite, err = plainAddresses(guests); err != nil || len(guests) == 0 {
		return a, err
	}
	id, err := s.identityIn(ctx, env, c.namedCalendar)
	if err != nil {
		return a, err
	}
	return id.inviting(a, edit.Series())
}

// furnish gives a new event its alerts and guests.
func (s *Service) furnish(ctx context.Context, env action.Env, c *change, in createInput) error {
	s.findClashes(c, c.event.Start, true)
	alerts, err := parseAlerts(in.Alert)
	if err != nil || len(alerts)+len(in.Guests) == 0 {
		return err
	}
	if len(alerts) > 0 {
		c.lines, c.receipt = append(c.lines, describeAlerts(env.Say, alerts)), c.receipt+" "+describeAlerts(env.Say, alerts)
	}
	edit, err := ics.OpenNext(c.data, c.event.Start)
	if err != nil {
		return err
	}
	a, err := s.withGuests(ctx, env, *c, edit, ics.Amendment{Alerts: &alerts}, in.Guests)
	if err != nil {
		return err
	}
	c.data = edit.Amend(a, true)
	return s.tellGuests(ctx, env, c)
}
