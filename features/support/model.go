package support

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/config"
	"bridge/db"
	"bridge/db/settingstore"
	"bridge/internal/redact"
	"bridge/internal/text"
)

type modelInput struct {
	Name     string `json:"name" jsonschema:"of the profile; default for the main one"`
	Provider string `json:"provider,omitempty" jsonschema:"openai|anthropic"`
	BaseURL  string `json:"base_url,omitempty"`
	Model    string `json:"model"`
}

func (in modelInput) name() string { return strings.ToLower(strings.TrimSpace(in.Name)) }

func (in modelInput) section() string { return config.SectionOf(in.name()) }

// modelChange is a profile's stored rows, before and after.
type modelChange struct{ Before, After map[string]string }

func (s Settings) configureModel() *action.Action {
	return action.New(action.Spec[modelInput]{
		ID: "configure_model", Title: "Set up a model", Description: "Add a model profile, or change its server and model. It takes no key.",
		Capability: settingsCapability, Risk: action.High, OwnRows: true,
		Why: "Dialogs that use this profile will go to this server.", Hazard: action.Instructs,
		Preview: s.previewModel, Restore: s.restoreModel,
	})
}

func (s Settings) previewModel(ctx context.Context, env action.Env, in modelInput) (p action.Preview, _ error) {
	if !env.Person.IsOwner {
		return p, text.Errorf("only the owner can change a setting")
	}
	store, err := s.Store.Reread(ctx, env.DB)
	if err != nil {
		return p, err
	}
	model := config.LLM{Provider: cmp.Or(in.Provider, "openai"), BaseURL: strings.TrimSpace(in.BaseURL), Model: strings.TrimSpace(in.Model)}
	stored, section := store.Settings(), in.section()
	change := modelChange{Before: config.Section(stored, section)}
	change.After, err = config.WithModel(s.Environ, strings.Fields(store.Note(settingstore.ServerVariables)), stored, section, model)
	if err != nil {
		return p, err
	}
	maps.DeleteFunc(change.After, func(key, value string) bool { return value == "" && !strings.Contains(key, config.TiedTo) })
	switch {
	case maps.Equal(change.Before, change.After):
		return p, text.Errorf("that would change nothing")
	case len(config.Config{LLM: model}.Secrets()) > len(config.Config{}.Secrets()):
		return p, text.Errorf("that address holds a secret; set it in bridge.toml")
	}
	if err := s.vetSection(stored, section, change.After); err != nil {
		return p, err
	}
	detail := fmt.Sprintf("%s\n%s (%s)", model.Model, cmp.Or(model.BaseURL, model.Provider), model.Provider)
	for _, key := range slices.Sorted(maps.Keys(change.Before)) {
		if _, kept := change.After[key]; !kept && !strings.Contains(key, config.TiedTo) {
			detail += "\n" + env.Say.Sprintf("%s is removed.", key)
		}
	}
	detail = redact.Strict(s.Running.Secrets()).Text(detail)
	return action.Preview{
		Preview: db.Preview{Target: in.name(), Detail: detail, Undoable: true},
		Stamp:   detail, Before: s.Store.Box().Seal(undoName, string(action.Keep(change))),
		Apply: func() (action.Outcome, error) {
			said := env.Say.Sprintf("The profile %s now uses %s.", in.name(), model.Model)
			return action.Outcome{Text: said, Receipt: said}, store.Put(ctx, env.Tx, section, change.After)
		},
	}, nil
}

func (s Settings) vetSection(stored map[string]string, section string, rows map[string]string) error {
	after, err := config.WithSection(s.Environ, stored, section, rows)
	if err != nil {
		return err
	}
	return s.Vet(after)
}

func (s Settings) restoreModel(ctx context.Context, env action.Env, in modelInput, saved action.Saved) error {
	kept, err := s.Store.Box().Unseal(undoName, saved.Before)
	var change modelChange
	if err == nil {
		err = json.Unmarshal([]byte(kept), &change)
	}
	if err != nil {
		return err
	}
	store, err := s.Store.Reread(ctx, env.DB)
	if err != nil {
		return err
	} else if !maps.Equal(config.Section(store.Settings(), in.section()), change.After) {
		return text.Errorf("%s has been changed again since", in.section())
	}
	if err := s.vetSection(store.Settings(), in.section(), change.Before); err != nil {
		return err
	}
	return store.Put(ctx, env.Tx, in.section(), change.Before)
}
