package setup

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bridge/config"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/ops/doctor"
)

const listedModels = 8

func (w *Wizard) mainModel(ctx context.Context) error { return w.model(ctx, "llm") }

func (w *Wizard) furtherModel(ctx context.Context) error {
	name, err := w.Ask(ctx, "A short name for it, such as small, or Enter to skip", "")
	name = strings.ToLower(name)
	if err != nil || name == "" {
		return err
	}
	section := "profiles." + name
	if _, ok := w.try(section, answers{section + ".model": "any", section + ".api_key": "any"}); !ok {
		return nil
	}
	if err := w.model(ctx, section); err != nil || !w.Settings.Profiles[name].On() {
		return err
	}
	return w.roleOf(ctx, name)
}

func (w *Wizard) role(ctx context.Context) error {
	names := slices.Sorted(maps.Keys(w.Settings.Profiles))
	if len(names) == 0 {
		w.Printf("One model has every role. Add a further model first.\n")
		return nil
	} else if w.Settings.LLM.On() {
		names = append(names, "default")
	}
	at, err := w.Choose(ctx, "Which model?", names...)
	if err != nil {
		return err
	}
	return w.roleOf(ctx, names[at])
}

// roleOf gives a profile a role, and tests it in that.
func (w *Wizard) roleOf(ctx context.Context, profile string) error {
	at, err := w.Choose(ctx, say.Sprintf("Which role should %s have?", profile),
		"None: /model chooses it for a dialog", "assistant: it answers", "vision: it looks at images",
		"code: it answers once the shell is loaded", "utility: it writes titles, summaries and triage")
	if err != nil || at == 0 {
		return err
	}
	key := "roles." + []string{"assistant", "vision", "code", "utility"}[at-1]
	section := config.SectionOf(profile)
	given := answers{key: profile}
	settings, ok := w.try(key, given)
	if !ok {
		return nil
	}
	if finding := w.Doctor.Test(ctx, settings, section); finding.Verdict == doctor.Failed {
		w.Printf("The test failed: %s\n", finding.Text)
		if anyway, err := w.Confirm(ctx, "Save it anyway?", false); err != nil || !anyway {
			return err
		}
	}
	return w.save(ctx, key, given)
}

// model asks for the model of a profile's section. A key goes only to the provider that the person has chosen.
func (w *Wizard) model(ctx context.Context, section string) error {
	var downloaded string
	err := w.configure(ctx, section, func() (given answers, err error) {
		for given == nil && err == nil {
			var chosen *source
			chosen, err = w.chooseSource(ctx, append(keysIn(w.Environ), w.runningServers(ctx)...))
			switch {
			case err != nil || chosen == nil:
				return nil, err
			case chosen == toDownload:
				given, err = w.downloadModel(ctx, section)
				downloaded = given["llm.model"]
			case chosen.BaseURL != "":
				given, err = w.modelAt(ctx, section, *chosen)
			}
		}
		return given, err
	})
	if err != nil || downloaded == "" || w.Settings.LLM.Model != downloaded {
		return err
	}
	return w.tryErrands(ctx)
}

// modelAt asks which of a source's models to use. It returns no answers if the person goes back.
func (w *Wizard) modelAt(ctx context.Context, section string, s source) (answers, error) {
	name, err := w.chooseModel(ctx, s)
	if err != nil || name == "" {
		return nil, err
	}
	return answers{
		section + ".provider": s.Provider, section + ".base_url": s.BaseURL, section + ".api_key": s.APIKey, section + ".model": name,
	}, nil
}

// toDownload stands for a model that Ollama has yet to fetch.
var toDownload = &source{label: "On this machine: Ollama downloads a free model, with no account"}

// chooseSource returns nil if the person skips the model, and a source with no address if they go back.
func (t *Terminal) chooseSource(ctx context.Context, found []source) (*source, error) {
	var options []string
	for _, s := range found {
		options = append(options, s.label)
	}
	options = append(options, toDownload.label,
		"A provider, with an API key that I type", "A server at an address that I type", "Skip for now")
	at, err := t.Choose(ctx, "Where is the model that Bridge should use?", options...)
	switch {
	case err != nil:
		return nil, err
	case at < len(found):
		return &found[at], nil
	case at == len(found):
		return toDownload, nil
	case at == len(found)+1:
		return t.askService(ctx)
	case at == len(found)+2:
		return t.askServer(ctx)
	}
	return nil, nil
}

func (t *Terminal) askService(ctx context.Context) (*source, error) {
	var names []string
	for _, s := range services {
		names = append(names, s.name)
	}
	at, err := t.Choose(ctx, "Which provider?", names...)
	if err != nil {
		return nil, err
	}
	key, err := t.AskSecret(ctx, say.Sprintf("%s API key, or Enter to go back", names[at]))
	if key == "" {
		return &source{}, err
	}
	return new(services[at].source(key)), nil
}

func (t *Terminal) askServer(ctx context.Context) (*source, error) {
	typed, err := t.Ask(ctx, "Address, such as http://localhost:8000/v1", "")
	if err != nil {
		return nil, err
	}
	address, ok := parseAddress(typed)
	if !ok {
		t.Printf("An address begins with http:// or https://.\n")
		return &source{}, nil
	}
	api, err := t.Choose(ctx, "Which API does it speak?", "OpenAI's, as most servers do", "Anthropic's")
	if err != nil {
		return nil, err
	}
	provider := []string{"openai", "anthropic"}[api]
	if provider == "openai" && address.Path == "" {
		address.Path = "/v1"
	}
	key, err := t.AskSecret(ctx, "API key, or Enter for none")
	return &source{LLM: config.LLM{Provider: provider, BaseURL: address.String(), APIKey: key}}, err
}

// chooseModel returns an empty name if the person goes back.
func (w *Wizard) chooseModel(ctx context.Context, s source) (string, error) {
	names, err := w.models(ctx, s)
	s.workingFirst(names, func(settings config.LLM) bool {
		return doctor.TestModel(ctx, say, w.Doctor.NewModel(settings)).Verdict != doctor.Failed
	})
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		redactor := redact.Strict(config.Config{LLM: s.LLM}.Secrets())
		w.Printf("The models cannot be listed: %s\n", redactor.Known(text.Explain(say, doctor.ModelFault(err))))
	case len(names) == 1:
		return names[0], nil
	case len(names) > 1:
		names = slices.Clip(names[:min(len(names), listedModels)])
		at, err := w.Choose(ctx, "Which model?", append(names, "Another, by name")...)
		if err != nil || at < len(names) {
			return names[at], err
		}
	}
	return w.Ask(ctx, "The model's name, or Enter to go back", "")
}
