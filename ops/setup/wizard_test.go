package setup_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"bridge/channels"
	"bridge/channels/discord"
	telegramchannel "bridge/channels/telegram"
	"bridge/config"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/db/settingstore"
	"bridge/e2e/fake/telegram"
	"bridge/internal/text"
	"bridge/llm/anthropic"
	"bridge/llm/openai"
	"bridge/ops/doctor"
	"bridge/ops/setup"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

// wizard has an empty home and store.
func (u *user) wizard(environ ...string) *setup.Wizard {
	must := func(err error) {
		if err != nil {
			u.t.Fatal(err)
		}
	}
	environ = append(environ, "BRIDGE_HOME="+u.t.TempDir())
	settings, err := config.Load(environ, nil)
	must(err)
	database, err := db.Open(u.t.Context(), dbtest.Migrated(u.t))
	must(err)
	u.t.Cleanup(database.Close)
	store, err := settingstore.Open(u.t.Context(), database, settings.Home)
	must(err)
	describe := func(settings config.Config) []channels.Description {
		return []channels.Description{telegramchannel.Describe(settings.Telegram), discord.Describe(settings.Discord)}
	}
	return &setup.Wizard{
		Terminal: u.Terminal, Environ: environ, Settings: settings, ListModels: listModels,
		Doctor: doctor.Doctor{Say: text.For("en"), DB: database, Store: store, Channels: describe},
	}
}

func listModels(ctx context.Context, settings config.LLM) ([]string, error) {
	if settings.Provider == "anthropic" {
		return anthropic.Models(ctx, settings)
	}
	return openai.Models(ctx, settings)
}

func TestAnAllowListThatAVariableHidesIsKeptAndStopsNoToken(t *testing.T) {
	u, tg := newUser(t), telegram.New(t)
	w := u.wizard("BRIDGE_TELEGRAM_API_URL="+tg.URL, "BRIDGE_TELEGRAM_ALLOW=1,2")
	if err := w.Doctor.Store.Replace(t.Context(), "telegram", map[string]string{"telegram.allow": "1"}); err != nil {
		t.Fatal(err)
	}
	outcome := start(func() (map[string]string, error) {
		err := w.Menu(t.Context())
		return w.Doctor.Store.Settings(), err
	})
	u.answer("[1]: ", "3")
	u.answer("(hidden): ", tg.Config().Token)
	u.answer("[1]: ", "")
	if got, err := outcome(); err != nil || got["telegram.allow"] != "1" || got["telegram.token"] != tg.Config().Token {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAToken(t *testing.T) {
	tg := telegram.New(t)
	good, bad := tg.Config().Token, "1:bad-token"
	for name, c := range map[string]struct {
		answers []string // to the prompt for a token and to the menu, in turn
		want    string
	}{
		"that works":        {[]string{" " + good + " "}, good},
		"skipped":           {[]string{""}, ""},
		"tried again":       {[]string{bad, "", good}, good},
		"saved anyway":      {[]string{bad, "2"}, bad},
		"given up when bad": {[]string{bad, "3"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			w := u.wizard("BRIDGE_TELEGRAM_API_URL=" + tg.URL)
			outcome := start(func() (string, error) {
				err := w.Menu(t.Context())
				return w.Doctor.Store.Settings()["telegram.token"], err
			})
			u.answer("[1]: ", "3")
			for i, answer := range c.answers {
				u.answer([]string{"(hidden): ", "[1]: "}[i%2], answer)
			}
			screen := u.see("What would you like")
			u.answer("[1]: ", "")
			if got, err := outcome(); got != c.want || w.Settings.Telegram.Token != c.want || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
			if strings.Contains(screen, good) || strings.Contains(screen, bad) {
				t.Errorf("the token was shown:\n%s", screen)
			}
		})
	}
}
