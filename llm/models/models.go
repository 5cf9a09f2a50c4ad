// Package models holds the model profiles and their roles. Every model call goes through it, so
// that secrets are redacted, the budget is kept and usage is counted in one place.
package models

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"bridge/config"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/llm"
)

// Role is a job that a profile is assigned to.
type Role string

// The roles. One that is not assigned uses Assistant's profile.
const (
	Assistant Role = "assistant"
	Vision    Role = "vision"
	Code      Role = "code"
	Utility   Role = "utility"
)

// localTemperature replaces the 0.8 to 1 of local servers, at which a small model garbles its calls.
const localTemperature = 0.2

// Profile is a named model.
type Profile struct {
	Name string
	config.LLM
	model  llm.Model
	set    *Set
	health health
}

// Set is all the profiles.
type Set struct {
	profiles map[string]*Profile
	roles    map[Role]string
	budget   config.Budget
	zone     *time.Location
	redactor *redact.Redactor
}

// New opens each profile that chats.
func New(settings config.Config, open func(config.LLM) llm.Model, redactor *redact.Redactor) *Set {
	r := settings.Roles
	s := &Set{
		profiles: map[string]*Profile{}, budget: settings.Budget, zone: settings.Location(), redactor: redactor,
		roles: map[Role]string{Assistant: cmp.Or(r.Assistant, "default"), Vision: r.Vision, Code: r.Code, Utility: r.Utility},
	}
	for name, profile := range settings.ChatProfiles() {
		s.profiles[name] = &Profile{Name: name, LLM: profile, model: open(profile), set: s}
	}
	return s
}

// All lists the profiles by name.
func (s *Set) All() []*Profile {
	return slices.SortedFunc(maps.Values(s.profiles), func(a, b *Profile) int { return cmp.Compare(a.Name, b.Name) })
}

// Assigned reports whether a role has a profile of its own.
func (s *Set) Assigned(role Role) bool { return s.roles[role] != "" }

// ErrNone says that no model is set up.
var ErrNone = text.Errorf("no model is set up")

// Find takes the name of a profile or of a role, and returns the profile. The empty name means the role Assistant. An unknown
// name is an error, and never another profile.
func (s *Set) Find(name string) (*Profile, error) {
	if assigned, isRole := s.roles[Role(name)]; isRole || name == "" {
		name = cmp.Or(assigned, s.roles[Assistant])
	}
	switch p := s.profiles[name]; {
	case p != nil:
		return p, nil
	case name == "default":
		return nil, ErrNone
	}
	return nil, text.Errorf("there is no model profile %q; /model lists them", name)
}

// Today is the start of the day that the budget counts.
func (s *Set) Today() time.Time {
	year, month, day := time.Now().In(s.zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, s.zone)
}

// ErrBudget says that no more calls are made today.
var ErrBudget = text.Errorf("today's budget for models is used up")

func (s *Set) checkBudget(ctx context.Context, q *db.Queries) error {
	if s.budget == (config.Budget{}) {
		return nil
	}
	rows, err := q.SumUsage(ctx, db.SumUsageParams{Since: s.Today(), Everyone: true})
	var tokens int64
	var cost float64
	for _, row := range rows {
		tokens += row.Input + row.Output
		cost += row.Cost
	}
	if s.budget.DailyTokens > 0 && tokens >= int64(s.budget.DailyTokens) || s.budget.DailyCost > 0 && cost >= s.budget.DailyCost {
		return ErrBudget
	}
	return err
}

// Context is the size of the model's context, in tokens.
func (p *Profile) Context(ctx context.Context) int { return p.model.ContextTokens(ctx) }

// IsSmall reports whether the model is known to be a [llm.Small] one.
func (p *Profile) IsSmall(ctx context.Context) bool {
	small, tells := p.model.(llm.Small)
	return tells && small.IsSmall(ctx)
}

// IsCold reports whether the model is on the user's own machines, and known not to be loaded.
func (p *Profile) IsCold(ctx context.Context) bool {
	loader, tells := p.model.(llm.Loader)
	return p.Local && tells && loader.IsCold(ctx)
}

// SharesCacheWith reports whether two profiles are at one local server, which holds one prompt at a
// time. other may be nil.
func (p *Profile) SharesCacheWith(other *Profile) bool {
	return other != nil && p.Local && p.BaseURL == other.BaseURL
}

// Complete is [llm.Model.Complete], and may also fail with [ErrBudget]. It also returns the request as it was sent.
func (p *Profile) Complete(ctx context.Context, q *db.Queries, req llm.Request, progress func(string)) (llm.Request, llm.Response, error) {
	if err := p.set.checkBudget(ctx, q); err != nil {
		return llm.Request{}, llm.Response{}, err
	}
	sent := p.redact(req)
	if p.Local && sent.Temperature == nil {
		sent.Temperature = new(localTemperature)
	}
	response, err := p.model.Complete(ctx, sent, progress)
	return sent, response, err
}

// redact returns a request as it may be sent. Messages were redacted when they were stored, so
// here they lose only what has become a known secret since.
func (p *Profile) redact(req llm.Request) llm.Request {
	redactor := p.set.redactor
	req.System, req.Messages = redactor.Text(req.System), slices.Clone(req.Messages)
	for i := range req.Messages {
		req.Messages[i].Text = redactor.Known(req.Messages[i].Text)
	}
	return req
}

// recordTimeout bounds the storing of a call's usage after its context has ended.
const recordTimeout = time.Second

// Usage prices a call, for whoever records it. The person is zero if nobody has asked.
func (p *Profile) Usage(u llm.Usage, dialog db.Dialog, person int64) db.RecordUsageParams {
	cost := float64(u.Input-u.Cached)*p.InputPrice + float64(u.Cached)*cmp.Or(p.CachedPrice, p.InputPrice) +
		float64(u.Output)*p.OutputPrice
	usage := db.RecordUsageParams{
		GroupID: dialog.GroupID, Profile: p.Name,
		InputTokens: u.Input, CachedTokens: u.Cached, OutputTokens: u.Output, Cost: cost / 1e6,
	}
	if person != 0 {
		usage.PersonID = &person
	}
	return usage
}

// Record stores a call's usage, also if the call has been stopped.
func Record(ctx context.Context, q *db.Queries, usage db.RecordUsageParams) {
	if usage.InputTokens+usage.OutputTokens == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if err := q.RecordUsage(ctx, usage); err != nil {
		slog.Warn("a model call was not counted", "error", err)
	}
}

// Counted returns a model whose calls count against the budget. It is for trying a model that has no profile yet.
func Counted(model llm.Model, settings config.LLM, q *db.Queries) llm.Model {
	return counted{model, &Profile{Name: settings.Model, LLM: settings}, q}
}

type counted struct {
	llm.Model
	priced *Profile
	q      *db.Queries
}

func (c counted) Complete(ctx context.Context, req llm.Request, progress func(string)) (llm.Response, error) {
	response, err := c.Model.Complete(ctx, req, progress)
	Record(ctx, c.q, c.priced.Usage(response.Usage, db.Dialog{}, 0))
	return response, err
}
