package web

import (
	"context"
	"maps"
	"net/url"
	"time"

	"bridge/agent/action"
	"bridge/config"
	"bridge/db"
	"bridge/llm/models"
)

type settingsPage struct {
	// Language is the tag of the one that the person has chosen, if any.
	Language    string
	Usage       chart
	Undelivered []db.ListUndeliveredRow
	Parts       partsIn
	Profiles    []*models.Profile
	// The rest is for the owner.
	Health  []db.ListHealthRow
	Secrets map[string]string
}

func (c *console) settings(ctx context.Context, env action.Env, _ url.Values) (p settingsPage, err error) {
	p = settingsPage{Profiles: c.Models.All(), Parts: c.partsOn(ctx, env, "/settings")}
	if env.Person.LanguageChosen {
		p.Language = env.Person.Language
	}
	p.Usage, err = c.usage(ctx, env)
	if err != nil {
		return p, err
	}
	p.Undelivered, err = c.DB.ListUndelivered(ctx, env.Person.ID, env.Person.IsOwner)
	if err != nil || !env.Person.IsOwner {
		return p, err
	}
	p.Secrets = c.Settings.Values()
	maps.DeleteFunc(p.Secrets, func(key, _ string) bool { return !config.IsSecret(key) })
	p.Health, err = c.Health(ctx, env.DB)
	return p, err
}

const chartDays = 30

// chart has a bar for each day, in a picture that is 100 high and 10 wide for each.
type chart struct {
	Bars         [chartDays]bar
	Tokens, Peak int64
	Cost         float64
}

type bar struct {
	Day                  time.Time
	X, Y, Height, Tokens int64
}

func (c *console) usage(ctx context.Context, env action.Env) (u chart, err error) {
	since := c.Models.Today().AddDate(0, 0, 1-chartDays)
	var starts []time.Time
	for i := range u.Bars {
		starts = append(starts, since.AddDate(0, 0, i))
		u.Bars[i] = bar{Day: starts[i], X: int64(10*i + 1)}
	}
	rows, err := c.DB.SumUsageByDay(ctx, db.SumUsageByDayParams{
		Starts: starts, Since: since, Everyone: env.Person.IsOwner, PersonID: env.Person.ID,
	})
	for _, row := range rows {
		u.Bars[row.Day-1].Tokens = row.Tokens
		u.Tokens += row.Tokens
		u.Cost += row.Cost
		u.Peak = max(u.Peak, row.Tokens)
	}
	for i, b := range u.Bars {
		height := 1 + 99*b.Tokens/max(u.Peak, 1)
		u.Bars[i].Y, u.Bars[i].Height = 100-height, height
	}
	return u, err
}
