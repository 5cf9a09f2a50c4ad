// Package setup asks the questions of the first run and of `bridge setup`. Each part is tested
// by the doctor's check before it is stored.
package setup

import (
	"context"
	"maps"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/config"
	"bridge/internal/text"
	"bridge/ops/doctor"
)

// Wizard asks for settings, and keeps them in the doctor's store.
type Wizard struct {
	*Terminal
	Doctor doctor.Doctor
	// ListModels asks a provider for the names of its models.
	ListModels func(context.Context, config.LLM) ([]string, error)
	Environ    []string
	// Memory is how many bytes the machine has.
	Memory uint64
	// Settings are read again after each change to the store.
	Settings config.Config
}

// firstRunNote marks a home whose first questions have been asked.
const firstRunNote = "first-run"

// FirstRun asks for a model and for the first channel in the list, if they are missing. It does so once for each home.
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
	if all := w.Doctor.Channels(w.Settings); !slices.ContainsFunc(all, func(c channels.Description) bool { return c.On }) {
		if err := w.channel(all[0])(ctx); err != nil {
			return err
		}
		if w.channelNamed(all[0].Name).On {
			if err := w.voice(ctx); err != nil {
				return err
			}
		}
	}
	return w.Doctor.Store.SaveNote(ctx, firstRunNote, "done")
}

type menuEntry struct {
	label string
	isSet bool
	run   step
}

func (w *Wizard) menu() []menuEntry {
	entries := []menuEntry{{"Nothing more", false, nil}, {"The model", w.Settings.LLM.On(), w.mainModel}}
	for _, channel := range w.Doctor.Channels(w.Settings) {
		entries = append(entries, menuEntry{channel.Title, channel.On, w.channel(channel)})
	}
	modules := w.Settings.Modules
	return append(entries, []menuEntry{
		{"Voice notes", false, w.voice},
		{"A further model", false, w.furtherModel},
		{"A role for a model", false, w.role},
		{"Your calendar", modules.Calendar.URL != "" || modules.Mail.CalendarURL != "", w.form("modules.calendar", calendarForm)},
		{"Your own mailbox", modules.Mail.Email().On(), w.mailbox},
		{"YouTrack", modules.Tasks.YouTrack.URL != "", w.form("modules.tasks.youtrack", youTrackForm)},
		{"Bitrix24", modules.Tasks.Bitrix24.WebhookURL != "", w.form("modules.tasks.bitrix24", bitrix24Form)},
	}...)
}

// Menu offers the parts, and then says whether a restart is needed. It may be, even if the person has broken off.
func (w *Wizard) Menu(ctx context.Context) error {
	before := w.Settings
	err := w.offerParts(ctx)
	if after := w.Settings; len(after.KeepFixed(before)) > 0 {
		w.Printf("Restart Bridge if it is running. If it is not, start it with `bridge`.\n")
	} else if err == nil {
		w.Printf("A Bridge that is running takes the settings up by itself. If none is, start one with `bridge`.\n")
	}
	return err
}

// offerParts offers every part until the person chooses "Nothing more".
func (w *Wizard) offerParts(ctx context.Context) error {
	for {
		parts := w.menu()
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
		if err := parts[choice].run(ctx); err != nil {
			return err
		}
	}
}

// answers are settings by dotted key.
type answers = map[string]string

// configure asks for a section until it passes its test, and stores it. If ask returns nothing, the section is skipped.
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
	return w.reread(ctx)
}

// reread reads the store again, which a card may have changed while a question was open.
func (w *Wizard) reread(ctx context.Context) error {
	store, err := w.Doctor.Store.Reread(ctx, w.Doctor.DB.Queries)
	if err == nil {
		w.Doctor.Store = store
		w.Settings, err = config.Load(w.Environ, store.Settings())
	}
	return err
}

// kept returns the stored settings of a section that no question asks for and that a new set-up leaves in place.
// Facts about a model or its server are kept only if next has the same model or server.
func (w *Wizard) kept(section string, next config.Config) answers {
	before, after := w.Settings.Values(), next.Values()
	same := func(name string) bool { return before[section+"."+name] == after[section+"."+name] }
	names := append([]string{"allow", "query", "fallback"}, w.channelNamed(section).Keep...)
	if same("base_url") {
		names = append(names, "local")
	}
	if same("base_url") && same("model") {
		names = append(names, "context_tokens", "input_price", "cached_price", "output_price")
	}
	rows := w.Doctor.Store.Settings()
	maps.DeleteFunc(rows, func(key, _ string) bool { return !slices.Contains(names, strings.TrimPrefix(key, section+".")) })
	return rows
}
