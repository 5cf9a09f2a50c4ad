package support

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/config"
	"bridge/db"
	"bridge/db/settingstore"
	"bridge/internal/redact"
	"bridge/internal/text"
)

var settingsCapability = action.Capability{
	Name: "settings", Summary: "read or change Bridge's settings", Owners: true, Foreground: true, From: trust.Own,
}

// Settings is where the settings come from. A change is stored, which has every process reload.
type Settings struct {
	// Running are the settings in effect.
	Running config.Config
	Environ []string
	Store   *settingstore.Store
	// Vet reports settings that load, but from which Bridge's parts cannot be made.
	Vet func(config.Config) error
}

// list shows the settings whose keys start with prefix, without secrets.
func (s Settings) list(prefix string) string {
	var lines strings.Builder
	values, hide := s.Running.Values(), redact.Strict(s.Running.Secrets())
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(key, strings.ToLower(prefix)) {
			fmt.Fprintf(&lines, "%s: %s\n", key, hide.Text(values[key]))
		}
	}
	return lines.String()
}

func (s Settings) read() *action.Action {
	return action.New(action.Spec[struct{}]{
		ID: "read_settings", Title: "Read the settings", Description: "Every setting in effect. The manual's page settings explains them.",
		Capability: settingsCapability, Risk: action.Read,
		Apply: func(context.Context, action.Env, struct{}) (action.Outcome, error) {
			return action.Outcome{Text: s.list("")}, nil
		},
	})
}

func (s Settings) command() command.Command {
	return command.Command{
		Name: "settings", Args: "[key [value]]", Summary: "Show or change a setting", Capability: settingsCapability,
		Run: func(_ context.Context, req command.Request) (command.Response, error) {
			key, value := command.FirstWord(req.Args)
			if value != "" {
				if config.IsSecret(strings.ToLower(key)) {
					value = "" // The call is refused, but stored.
				}
				return command.Do("change_setting", changeInput{key, strings.TrimSpace(strings.TrimPrefix(value, "="))})
			}
			if key != "" {
				if lines := s.list(key); lines != "" {
					return command.Markdown(markup.Block("", lines))
				}
			}
			var buttons []channels.Button
			for key := range strings.Lines(s.list("")) {
				name := key[:strings.IndexAny(key, ".:")]
				buttons = append(buttons, command.Button(name, "/settings "+name, name))
			}
			buttons = slices.CompactFunc(buttons, func(a, b channels.Button) bool { return a.Label == b.Label })
			prompt := req.Say.Sprintf("Choose a section. To change a setting, send its key and value: `/settings limits.steps 30`.")
			return command.Markdown(prompt, buttons...)
		},
	}
}

type changeInput struct {
	Key   string `json:"key" jsonschema:"as in limits.steps"`
	Value string `json:"value" jsonschema:"empty for the default"`
}

// plan is a change that has been checked.
type plan struct {
	changeInput
	store *settingstore.Store
	// was is the stored value that it replaces.
	was, summary, receipt string
}

func (p plan) put(ctx context.Context, env action.Env) error {
	return p.store.Put(ctx, env.Tx, p.Key, map[string]string{p.Key: p.Value})
}

func (s Settings) plan(ctx context.Context, env action.Env, in changeInput) (p plan, err error) {
	switch {
	case !env.Person.IsOwner:
		return p, text.Errorf("only the owner can change a setting")
	case redact.Marked(in.Value):
		return p, text.Errorf("that value held a secret, which must not pass through a chat; use `bridge secret set` on the server")
	}
	p.changeInput = changeInput{strings.ToLower(strings.TrimSpace(in.Key)), strings.TrimSpace(in.Value)}
	if p.store, err = s.Store.Reread(ctx, env.DB); err != nil {
		return p, err
	}
	change, err := config.Try(s.Environ, strings.Fields(p.store.Note(settingstore.ServerVariables)), p.store.Settings(), p.Key, p.Value)
	if err != nil {
		return p, err
	}
	when := env.Say.Sprintf("It takes effect within a few seconds.")
	if slices.Contains(new(change.After).KeepFixed(change.Before), p.Key) {
		when = env.Say.Sprintf("It takes effect when Bridge is restarted.")
	}
	p.was = p.store.Settings()[p.Key]
	old, empty := redact.Strict(change.Before.Secrets()).Text(change.Old), env.Say.Sprintf("(empty)")
	p.summary = fmt.Sprintf("%s: %s → %s\n%s", p.Key, old, change.New, when)
	p.receipt = env.Say.Sprintf("%s: %s, was %s.", p.Key, action.Stress(cmp.Or(change.New, empty)), cmp.Or(old, empty)) + " " + when
	return p, s.Vet(change.After)
}

func (s Settings) change() *action.Action {
	return action.New(action.Spec[changeInput]{
		ID: "change_setting", Title: "Change a setting", Description: "Change one setting that is not a secret.",
		Capability: settingsCapability, Risk: action.High, OwnRows: true,
		Why: "This changes how Bridge works for everyone.", Hazard: action.Instructs,
		Preview: func(ctx context.Context, env action.Env, in changeInput) (action.Preview, error) {
			p, err := s.plan(ctx, env, in)
			return action.Preview{
				Preview: db.Preview{Target: p.Key, Detail: p.summary, Undoable: true}, Stamp: p.summary, Before: s.Store.Box().Seal(undoName, p.was),
				Apply: func() (action.Outcome, error) {
					return action.Outcome{Text: p.summary, Receipt: p.receipt, Stamp: p.Value}, p.put(ctx, env)
				},
			}, err
		},
		Restore: func(ctx context.Context, env action.Env, in changeInput, saved action.Saved) (err error) {
			if in.Value, err = s.Store.Box().Unseal(undoName, saved.Before); err != nil {
				return err
			}
			p, err := s.plan(ctx, env, in)
			if err != nil {
				return err
			} else if p.was != saved.Stamp {
				return text.Errorf("%s has been changed again since", p.Key)
			}
			return p.put(ctx, env)
		},
	})
}

// undoName is what the old value is sealed under, since a URL may hold a password.
const undoName = "setting"
