// Package setup asks the questions of the first run and of `bridge setup`. Each part is tested
// by the doctor's check before it is stored.
package setup

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bridge/config"
	"bridge/internal/text"
	"bridge/ops/doctor"
)

// Wizard asks for settings, and keeps them in the doctor's store.
type Wizard struct {
	*Terminal
	Doctor  doctor.Doctor
	Environ []string
	// Settings follow what is stored.
	Settings config.Config
}

// firstRunNote marks a home whose first questions have been asked.
const firstRunNote = "first-run"

// FirstRun asks, once, for what a first answer on the phone needs.
func (w *Wizard) FirstRun(ctx context.Context) error {
	if w.Doctor.Store.Note(firstRunNote) != "" {
		return nil
	}
	if !w.Settings.HasModel() {
		w.Printf("Welcome to Bridge. It needs a model and a way to reach you. `bridge setup` adds more later.\n")
		if err := w.mainModel(ctx); err != nil {
			return err
		}
	}
	if !w.Settings.Telegram.On() && !w.Settings.Discord.On() && !w.Settings.Email.On() {
		if err := w.telegram(ctx); err != nil {
			return err
		}
		if w.Settings.Telegram.On() {
			if err := w.voice(ctx); err != nil {
				return err
			}
		}
	}
	return w.Doctor.Store.SaveNote(ctx, firstRunNote, "done")
}

// Menu offers every part until the person has had enough.
func (w *Wizard) Menu(ctx context.Context) error {
	for {
		s := w.Settings
		parts := []struct {
			label string
			isSet bool
			setUp func(context.Context) error
		}{
			{"Nothing more", false, nil},
			{"The model", s.LLM.On(), w.mainModel},
			{"Telegram", s.Telegram.On(), w.telegram},
			{"Discord", s.Discord.On(), w.discord},
			{"Email, as a way to reach Bridge", s.Email.On(), w.email},
			{"Voice notes", false, w.voice},
			{"A further model", false, w.furtherModel},
			{"A role for a model", false, w.role},
			{"Your calendar", s.Modules.Calendar.URL != "", w.calendar},
			{"Your own mailbox", s.Modules.Mail.Email().On(), w.mailbox},
			{"YouTrack", s.Modules.Tasks.YouTrack.URL != "", w.youTrack},
			{"Bitrix24", s.Modules.Tasks.Bitrix24.WebhookURL != "", w.bitrix24},
		}
		var labels []string
		for _, part := range parts {
			if part.isSet {
				part.label = say.Sprintf("%s (set up)", text.Label(say, part.label))
			}
			labels = append(labels, part.label)
		}
		choice, err := w.Choose(ctx, "What would you like to set up?", labels...)
		if err != nil || choice == 0 {
			return err
		}
		if err := parts[choice].setUp(ctx); err != nil {
			return err
		}
	}
}

// answers are settings by dotted key.
type answers = map[string]string

// configure asks for a section until it passes its test, and stores it. ask returns nothing to skip.
func (w *Wizard) configure(ctx context.Context, section string, ask func() (answers, error)) error {
	for {
		given, err := ask()
		if err != nil || len(given) == 0 {
			return err
		}
		settings, ok := w.try(section, given)
		if !ok {
			continue
		}
		finding := w.Doctor.Test(ctx, settings, section)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case finding.Verdict != doctor.Failed:
			w.Printf("It works: %s\n", finding.Text)
			return w.save(ctx, section, given)
		}
		w.Printf("The test failed: %s\n", finding.Text)
		const _, saveAnyway, skip = 0, 1, 2
		switch next, err := w.Choose(ctx, "What now?", "Try again", "Save it anyway", "Skip for now"); {
		case err != nil || next == skip:
			return err
		case next == saveAnyway:
			return w.save(ctx, section, given)
		}
	}
}

// try returns the settings that the answers would give, or says why they cannot be stored.
func (w *Wizard) try(section string, given answers) (_ config.Config, ok bool) {
	settings, err := config.Replacing(w.Environ, w.Doctor.Store.Settings(), section, given)
	if err != nil {
		w.Printf("That cannot be saved: %s\n", err)
	}
	return settings, err == nil
}

// save stores the answers in place of their section.
func (w *Wizard) save(ctx context.Context, section string, given answers) error {
	if err := w.reread(ctx); err != nil {
		return err
	}
	settings, ok := w.try(section, given)
	if !ok {
		return nil
	}
	rows := w.kept(section, settings)
	maps.Copy(rows, given)
	if err := w.Doctor.Store.Replace(ctx, section, rows); err != nil {
		return err
	}
	w.Printf("Saved.\n")
	if slices.Contains(settings.KeepFixed(w.Settings), section+".enabled") {
		w.Printf("A Bridge that is running needs a restart for this module.\n")
	}
	return w.reread(ctx)
}

// reread takes up the store, which a card may have changed while a question was open.
func (w *Wizard) reread(ctx context.Context) error {
	store, err := w.Doctor.Store.Reread(ctx, w.Doctor.DB.Queries)
	if err == nil {
		w.Doctor.Store = store
		w.Settings, err = config.Load(w.Environ, store.Settings())
	}
	return err
}

// kept returns what is stored in a section, is asked for by no question, and still holds under
// the next settings: an allow list, a query, a fallback, a folder, and what is known of the same server or model.
func (w *Wizard) kept(section string, next config.Config) answers {
	before, after := w.Settings.Values(), next.Values()
	same := func(name string) bool { return before[section+name] == after[section+name] }
	names := []string{".allow", ".query", ".fallback", ".files_dir"}
	if same(".base_url") {
		names = append(names, ".local")
	}
	if same(".base_url") && same(".model") {
		names = append(names, ".context_tokens", ".input_price", ".cached_price", ".output_price")
	}
	rows := w.Doctor.Store.Settings()
	maps.DeleteFunc(rows, func(key, _ string) bool { return !slices.Contains(names, strings.TrimPrefix(key, section)) })
	return rows
}
