package web

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"bridge/agent/action"
	"bridge/config"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/llm/models"
)

type settingsPage struct {
	// Language is the tag of the one that the person has chosen, if any.
	Language     string
	Usage        chart
	Undelivered  []db.ListUndeliveredRow
	Capabilities []capability
	Assistants   []assistantFile
	Profiles     []*models.Profile
	// The rest is for the owner.
	Health  []db.ListHealthRow
	People  []member
	Secrets map[string]string
}

type capability struct {
	action.Capability
	// Why says why it is off.
	Why error
}

// assistantFile is an assistant with its file, or with what is wrong with that.
type assistantFile struct {
	assistant.Assistant
	File, Text string
	Problem    error
}

type member struct {
	db.Person
	Accounts []string
}

func (c *console) settings(ctx context.Context, env action.Env, _ url.Values) (p settingsPage, err error) {
	p = settingsPage{Profiles: c.Models.All(), Assistants: c.assistantFiles(env)}
	if env.Person.LanguageChosen {
		p.Language = env.Person.Language
	}
	for _, known := range c.Core.Cards().Capabilities() {
		if !known.Fixed {
			known.Summary = text.Label(env.Say, known.Summary)
			p.Capabilities = append(p.Capabilities, capability{known, env.Permits(known)})
		}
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
	if err != nil {
		return p, err
	}
	p.People, err = members(ctx, env)
	return p, err
}

func (c *console) assistantFiles(env action.Env) (all []assistantFile) {
	root, err := env.Folder.Open()
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, id := range assistant.List(root) {
		s := assistantFile{File: assistant.File(id)}
		s.Text, s.Problem = assistant.OptionalText(root, s.File)
		if s.Problem == nil {
			s.Text = c.Redactor.Text(s.Text)
			s.Assistant, s.Problem = assistant.Parse(id, s.Text)
		}
		s.ID = id
		all = append(all, s)
	}
	return all
}

func members(ctx context.Context, env action.Env) ([]member, error) {
	all := []member{{Person: env.Person}}
	rows, err := env.DB.ListIdentities(ctx)
	for _, row := range rows {
		if row.Identity.State != db.IdentityStateActive {
			continue
		}
		at := slices.IndexFunc(all, func(m member) bool { return m.ID == row.Person.ID })
		if at < 0 {
			at = len(all)
			all = append(all, member{Person: row.Person})
		}
		all[at].Accounts = append(all[at].Accounts, row.Identity.Channel+" "+row.Identity.Sender)
	}
	return all, err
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
