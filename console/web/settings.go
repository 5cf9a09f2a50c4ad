package web

import (
	"context"
	"io"
	"maps"
	"net/url"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/config"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm/models"
)

type settingsPage struct {
	// Language is the tag of the one that the person has chosen, if any.
	Language    string
	Usage       chart
	Undelivered []db.ListUndeliveredRow
	Parts       partsIn
	Profiles    []profile
	// The rest is for the owner.
	Health  []db.ListHealthRow
	Secrets map[string]string
}

// profile is what is shown of a model.
type profile struct {
	Name, Provider, Address, Model string
	Local, HasKey                  bool
}

func (c *console) settings(ctx context.Context, env action.Env, _ url.Values) (p settingsPage, err error) {
	p = settingsPage{Parts: c.partsOn(ctx, env, "/settings")}
	for _, m := range c.Models.All() {
		p.Profiles = append(p.Profiles, profile{m.Name, m.Provider, c.Redactor.Known(m.BaseURL), m.Model, m.Local, m.APIKey != ""})
	}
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

func (c *console) ownersProfile(v *visit) (*models.Profile, error) {
	found, err := c.Models.Find(v.FormValue("profile"))
	if err != nil || !v.env.Person.IsOwner {
		return nil, db.ErrMissing
	}
	return found, nil
}

func (c *console) testModel(v *visit) error {
	profile, err := c.ownersProfile(v)
	if err != nil {
		return err
	}
	finding, passed := c.TestModel(v.Context(), v.env.Say, profile.LLM)
	finding = profile.Name + ": " + finding
	if !passed {
		return action.Refusal(finding)
	}
	return tell(v, finding)
}

// setKey stores a model's key. It is no action, since the input of an action is kept and shown.
func (c *console) setKey(v *visit, form url.Values) error {
	profile, err := c.ownersProfile(v)
	if err != nil {
		return err
	}
	if err := c.SetSecret(v.Context(), config.SectionOf(profile.Name)+".api_key", strings.TrimSpace(form.Get("key"))); err != nil {
		return refusal(v, text.Explain(v.env.Say, err))
	}
	return tell(v, v.env.Say.Sprintf("The key is saved. It takes effect within a few seconds."))
}

// tell answers a form with a sentence for the script to show.
func tell(v *visit, sentence string) error {
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err := io.WriteString(v.w, sentence)
	return err
}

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
