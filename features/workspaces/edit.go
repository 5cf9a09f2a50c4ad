package workspaces

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"bridge/agent/action"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
)

const (
	maxName     = 60
	maxIcon     = 12
	maxValue    = 4 << 10
	maxHomePage = 16 << 10
)

func isShortLine(s string, most int) bool {
	return utf8.RuneCountInString(s) <= most && !strings.ContainsFunc(s, unicode.IsControl)
}

func checkName(name string) error {
	name = strings.TrimSpace(name)
	if name == "" || name[0] == '#' || !isShortLine(name, maxName) {
		return text.Errorf("a name is one line of up to %d characters, and does not start with #", maxName)
	}
	return nil
}

// settings is what can be edited of a workspace.
type settings db.UpdateWorkspaceParams

func settingsOf(w db.Workspace) settings {
	s := settings{ID: w.ID, Name: w.Name, Icon: w.Icon, HomePage: w.HomePage, Variables: db.Variables{}, Assistant: w.Assistant}
	maps.Copy(s.Variables, w.Variables)
	return s
}

func (s settings) String() string {
	lines := []string{"name: " + s.Name, "icon: " + s.Icon, "assistant: " + s.Assistant}
	for _, name := range slices.Sorted(maps.Keys(s.Variables)) {
		lines = append(lines, fmt.Sprintf("{{%s}}: %q", name, s.Variables[name]))
	}
	return strings.TrimSpace(strings.Join(append(lines, "home page:", s.HomePage), "\n")) + "\n"
}

func (s settings) title() string { return strings.TrimSpace(s.Icon + " " + s.Name) }

// describeChanges says what differs from before.
func (s settings) describeChanges(say *text.Printer, before settings) string {
	var said []string
	if s.Name != before.Name || s.Icon != before.Icon {
		said = append(said, say.Sprintf("Saved: %s", s.title()))
	}
	if s.HomePage != before.HomePage {
		said = append(said, say.Sprintf("The home page is saved."))
	}
	if s.Assistant != before.Assistant {
		said = append(said, say.Sprintf("New dialogs start with the assistant %s.", s.Assistant))
	}
	all := db.Variables{}
	maps.Copy(all, before.Variables)
	maps.Copy(all, s.Variables)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if value := s.Variables[name]; value == "" {
			said = append(said, say.Sprintf("The variable %s is removed.", name))
		} else if value != before.Variables[name] {
			said = append(said, say.Sprintf("The variable %s is now %q.", name, text.Line(value, 100)))
		}
	}
	return strings.Join(said, " ")
}

// editing completes an action that changes a workspace's settings.
func editing[In interface{ target() string }](spec action.Spec[In], change func(In, entry, *settings) error) *action.Action {
	spec.Capability, spec.OwnRows = capability, true
	spec.Preview = func(ctx context.Context, env action.Env, in In) (action.Preview, error) {
		e, err := findOwn(ctx, env, in.target())
		if err != nil {
			return action.Preview{}, err
		}
		before, after := settingsOf(e.Workspace), settingsOf(e.Workspace)
		if err = change(in, e, &after); err == nil && after.String() == before.String() {
			err = text.Errorf("that would change nothing")
		}
		diff := textedit.Diff(e.Name, []byte(before.String()), []byte(after.String()))
		return action.Preview{
			Preview: db.Preview{Target: e.label, Detail: diff, Diff: true, Undoable: true, AlwaysAsks: spec.Risk > action.Low},
			Stamp:   diff, Before: action.Keep(before),
			Apply: func() (action.Outcome, error) {
				outcome := action.Outcome{Text: after.describeChanges(env.Say, before), Stamp: after.String()}
				outcome.Receipt = outcome.Text
				if was, now := before.title(), after.title(); was != now {
					outcome.Receipt = env.Say.Sprintf("Renamed the workspace %s to %s.", was, action.Stress(now))
				}
				return outcome, env.DB.UpdateWorkspace(ctx, db.UpdateWorkspaceParams(after))
			},
		}, err
	}
	spec.Restore = action.Restoring[In](func(ctx context.Context, env action.Env, before db.UpdateWorkspaceParams, stamp string) error {
		if now, err := env.DB.LockWorkspace(ctx, before.ID); err != nil || settingsOf(now).String() != stamp {
			return text.Errorf("the workspace has changed since")
		}
		return env.DB.UpdateWorkspace(ctx, before)
	})
	return action.New(spec)
}

func (r reference) target() string { return r.Workspace }

type renameInput struct {
	reference
	Name string  `json:"name,omitempty"`
	Icon *string `json:"icon,omitempty" jsonschema:"an emoji"`
}

func (service) renaming() *action.Action {
	return editing(action.Spec[renameInput]{
		ID: "rename_workspace", Title: "Rename workspace", Description: "Set a workspace's name or icon.", Risk: action.Low,
		Hazard: action.Lasts, // A name is read again as the user's own text.
	}, func(in renameInput, _ entry, w *settings) error {
		w.Name, w.Icon = cmp.Or(strings.TrimSpace(in.Name), w.Name), strings.TrimSpace(*cmp.Or(in.Icon, &w.Icon))
		if !isShortLine(w.Icon, maxIcon) {
			return text.Errorf("an icon is an emoji, or up to %d characters", maxIcon)
		}
		return checkName(w.Name)
	})
}

type configureInput struct {
	reference
	HomePage  *string      `json:"home_page,omitempty" jsonschema:"Markdown"`
	Variables db.Variables `json:"variables,omitempty" jsonschema:"an empty value removes one"`
	Assistant string       `json:"assistant,omitempty" jsonschema:"id; new dialogs start with it"`
}

func (s service) configuring() *action.Action {
	return editing(action.Spec[configureInput]{
		ID: "configure_workspace", Title: "Set up workspace", Description: "Set a workspace's home page, variables or default assistant.",
		Risk: action.Medium, Why: "This changes my instructions.", Hazard: action.Instructs,
	}, func(in configureInput, e entry, w *settings) error {
		w.HomePage = strings.TrimSpace(*cmp.Or(in.HomePage, &w.HomePage))
		if len(w.HomePage) > maxHomePage {
			return text.Errorf("a home page is up to %d KiB", maxHomePage>>10)
		}
		for name, value := range in.Variables {
			if !assistant.ValidName(name) || len(value) > maxValue {
				return text.Errorf("a variable's name is up to 20 letters, digits and _, and its value up to %d KiB", maxValue>>10)
			}
			w.Variables[name] = value
			if value == "" {
				delete(w.Variables, name)
			}
		}
		if in.Assistant == "" {
			return nil
		}
		known := assistant.ListIn(workdir.Folder{Dir: workdir.Path(s.Workspaces, e.Folder)})
		i := slices.IndexFunc(known, func(id string) bool { return strings.EqualFold(id, in.Assistant) })
		if i < 0 {
			return text.Errorf("there is no assistant %q there; it has %s", in.Assistant, strings.Join(known, ", "))
		}
		w.Assistant = known[i]
		return nil
	})
}
