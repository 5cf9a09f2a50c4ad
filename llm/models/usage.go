package models

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"bridge/config"
	"bridge/db"
	"bridge/llm"
)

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
