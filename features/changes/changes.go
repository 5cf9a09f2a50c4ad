// Package changes answers "what did you change, and what did it cost?" from the records of the
// gate and of the models' usage, so that the answer does not depend on what a model remembers.
package changes

import (
	"context"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/civil"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "changes", Summary: "what you changed on a day, and the cost", From: trust.Own}

// maxListed is how many changes are listed: the latest.
const maxListed = 100

type input struct {
	Day string `json:"day,omitempty" jsonschema:"YYYY-MM-DD; default today"`
}

// New returns the feature.
func New() feature.Feature {
	return feature.Feature{
		Actions: []*action.Action{action.New(action.Spec[input]{
			ID: "list_changes", Title: "List changes", Capability: capability, Apply: list,
			Description: "List what was changed on a day, on every channel, and what the models cost.",
		})},
		Commands: []command.Command{{
			Name: "changes", Args: "[yesterday|DATE]", Summary: "Show what I changed today, and the cost",
			Detached: true, Capability: capability, Run: show,
		}},
	}
}

// report is one day, as plain text.
type report struct {
	heading        string
	changes, notes []string
	from           trust.Mark
}

func list(ctx context.Context, env action.Env, in input) (_ action.Outcome, err error) {
	day := time.Now().In(env.Zone)
	if in.Day != "" {
		if day, _, err = civil.Parse(in.Day, env.Zone); err != nil {
			return action.Outcome{}, err
		}
	}
	r, err := reportOn(ctx, env, day)
	return action.Outcome{Text: strings.Join(slices.Concat([]string{r.heading}, r.changes, r.notes), "\n"), From: r.from}, err
}

func show(ctx context.Context, req command.Request) (_ command.Response, err error) {
	day := time.Now().In(req.Zone)
	switch strings.ToLower(req.Args) {
	case "", "today", "сегодня", "今天":
	case "yesterday", "вчера", "昨天":
		day = civil.Midnight(day, -1)
	default:
		if day, _, err = civil.Parse(req.Args, req.Zone); err != nil {
			return req.Refuse(err)
		}
	}
	r, err := reportOn(ctx, req.Env, day)
	if err != nil {
		return command.Response{}, err
	}
	lines := []string{"**" + markup.Escape(r.heading) + "**"}
	for _, change := range r.changes {
		lines = append(lines, "- "+markup.Escape(change))
	}
	lines = append(lines, "")
	for _, note := range r.notes {
		lines = append(lines, markup.Escape(note))
	}
	before := command.Button(req.Say.Sprintf("The day before"), "/changes "+civil.Midnight(day, -1).Format(time.DateOnly), "before")
	return command.Markdown(strings.Join(lines, "\n"), before)
}

func reportOn(ctx context.Context, env action.Env, day time.Time) (r report, _ error) {
	period := db.ListChangesParams{
		PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID, Since: civil.Midnight(day, 0), Until: civil.Midnight(day, 1),
	}
	all, err := env.DB.ListChanges(ctx, period)
	if err != nil {
		return r, err
	}
	spent, err := env.DB.SumSpending(ctx, db.SumSpendingParams{
		Since: period.Since, Until: period.Until, PersonID: period.PersonID, GroupID: period.GroupID,
	})
	var shown []db.ListChangesRow
	var closed, elsewhere int
	for _, c := range all {
		switch {
		case c.Closed:
			closed++
		// Nothing crosses from one workspace to the model of another.
		case env.Turn != nil && c.WorkspaceID != env.Workspace.ID:
			elsewhere++
		default:
			shown = append(shown, c)
		}
	}
	if closed > 0 {
		r.notes = append(r.notes, env.Say.Sprintf("Not listed: %d in deleted dialogs, or in workspaces that are no longer open here.", closed))
	}
	if elsewhere > 0 {
		r.notes = append(r.notes, env.Say.Sprintf("%d more {was|were} made in other workspaces; /changes lists all.", elsewhere))
	}
	if len(shown) > maxListed {
		shown = shown[:maxListed]
		r.notes = append(r.notes, env.Say.Sprintf("Only the latest %d are listed; /timeline has the others.", maxListed))
	}
	for _, c := range slices.Backward(shown) {
		r.changes = append(r.changes, describe(env, c))
		r.from = r.from.With(trust.Of(c.Outside, c.LocalOnly))
	}
	r.heading = env.Say.Sprintf("%s: %d {change|changes}", env.Say.Time(day, "Monday 2 January"), len(all))
	r.notes = append(r.notes, describeCosts(env.Say, spent)...)
	return r, err
}

func describe(env action.Env, c db.ListChangesRow) string {
	parts := []string{strings.TrimSpace(text.Label(env.Say, c.Preview.Title) + " " + text.Line(c.Preview.Target, 100))}
	switch c.State {
	case db.CallStateUndone:
		parts = append(parts, env.Say.Sprintf("undone"))
	case db.CallStateUnknown:
		parts = append(parts, env.Say.Sprintf("outcome unknown"))
	default:
		// The model needs the result, which has the ids.
		if env.Turn == nil && c.Preview.Receipt != "" {
			parts = []string{text.Line(action.Said(db.Call{Preview: c.Preview}), 300)}
		} else {
			parts = append(parts, text.Line(c.Result, 160))
		}
	}
	if c.WorkspaceID != env.Workspace.ID {
		parts = append(parts, env.Say.Sprintf("in the workspace %s", c.Workspace))
	}
	return c.AppliedAt.In(env.Zone).Format("15:04 ") + strings.Join(parts, " · ")
}

// describeCosts has a line for each model, since one with no price would make a bare total look smaller.
func describeCosts(say *text.Printer, spent []db.SumSpendingRow) (lines []string) {
	var total float64
	for _, s := range spent {
		total += s.Cost
		if s.Cost > 0 {
			cost := text.Cost(s.Cost, 4)
			lines = append(lines, say.Sprintf("The model %s took %d tokens, which cost %s.", s.Profile, say.Number(s.Tokens), cost))
		} else {
			lines = append(lines, say.Sprintf("The model %s took %d tokens; no price is set for it.", s.Profile, say.Number(s.Tokens)))
		}
	}
	switch {
	case len(spent) == 0:
		return []string{say.Sprintf("No model was used.")}
	case len(spent) > 1 && total > 0:
		return append(lines, say.Sprintf("The cost in all is %.4f.", total))
	}
	return lines
}
