// Package assistants lets people list, choose, create, rename and delete a workspace's
// assistants and skills. Package assistant reads them.
package assistants

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/internal/assistant"
	"bridge/internal/phrases"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

var capability = action.Capability{
	Name: "assistants", Summary: "switch, create, rename, delete assistants and skills", Foreground: true, From: trust.Own,
}

// New returns the feature.
func New(services feature.Services) feature.Feature {
	return feature.Feature{
		Actions: append([]*action.Action{
			action.New(action.Spec[struct{}]{
				ID: "list_assistants", Title: "List assistants",
				Description: "List the assistants, and the active one's skills.", Capability: capability, Apply: list,
			}),
			action.New(action.Spec[showInput]{
				ID: "show_instructions", Title: "Instructions",
				Description: "Read the file of an assistant, or of one of its skills.", Capability: capability, Apply: show,
			}),
			action.New(action.Spec[idInput]{
				ID: "switch_assistant", Title: "Switch assistant", Description: "Have another assistant answer in this dialog.",
				Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true, Hazard: action.Instructs,
				Preview: action.Naming(func(in idInput) string { return in.ID }), Apply: switcher{services.Core}.apply,
			}),
		}, changes(services.Core)...),
		Pages: pages(services.Redactor),
		Commands: []command.Command{
			{
				Name: "assistant", Args: "[NAME|new|show|rename|delete]", Summary: "Choose and manage assistants",
				Answers:    command.Answers{"new": phrases.IsOneWord, "new …": phrases.MayInstruct, "rename …": phrases.IsOneWord},
				Capability: capability, Run: assistantCommand,
			},
			{
				Name: "skills", Args: "[NAME|new|delete]", Summary: "List and manage skills", Capability: capability, Run: skillsCommand,
				Answers: command.Answers{"new": phrases.IsOneWord, "new …": phrases.MayInstruct},
			},
		},
	}
}

func mustExist(env action.Env, id string) error {
	if all := assistant.ListIn(env.Folder); !slices.Contains(all, id) {
		return text.Errorf("there is no assistant %.40q; there are: %s", id, strings.Join(all, ", "))
	}
	return nil
}

// active is the assistant that answers in env's dialog.
func active(env action.Env) string {
	if mustExist(env, env.Dialog.Assistant) != nil {
		return assistant.Main
	}
	return env.Dialog.Assistant
}

// describe says in a line what an assistant is, or what is wrong with its file.
func describe(env action.Env, id string) string {
	a, err := assistant.Load(env.Folder, id)
	switch {
	case err != nil:
		return "⚠️ " + text.Explain(env.Say, err)
	case a.Name != id && a.Description != "":
		return text.Line(a.Name+": "+a.Description, 160)
	case a.Name != id:
		return text.Line(a.Name, 160)
	}
	return text.Line(a.Description, 160)
}

func list(_ context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
	var b strings.Builder
	for _, id := range assistant.ListIn(env.Folder) {
		fmt.Fprintf(&b, "%s (%s) %s\n", id, assistant.File(id), describe(env, id))
	}
	a, _ := assistant.Load(env.Folder, active(env)) // its line says what is wrong
	fmt.Fprintf(&b, "Active: %s\n", active(env))
	for _, skill := range a.Skills {
		fmt.Fprintf(&b, "Skill: %s/\n", skill.Folder)
	}
	for _, problem := range a.Problems {
		fmt.Fprintln(&b, problem)
	}
	return action.Outcome{Text: b.String()}, nil
}

type showInput struct {
	Assistant string `json:"assistant,omitempty" jsonschema:"the active one if omitted"`
	Skill     string `json:"skill,omitempty"`
}

func show(_ context.Context, env action.Env, in showInput) (action.Outcome, error) {
	id := cmp.Or(in.Assistant, active(env))
	if err := mustExist(env, id); err != nil {
		return action.Outcome{}, err
	}
	name := assistant.File(id)
	if in.Skill != "" {
		a, err := assistant.Load(env.Folder, id)
		skill, found := a.Skill(in.Skill)
		if !found && err != nil {
			return action.Outcome{}, err
		} else if !found {
			return action.Outcome{}, text.Errorf("%s has no skill %.64q; /skills lists them", id, in.Skill)
		}
		name = path.Join(skill.Folder, "SKILL.md")
	}
	content, err := readText(env, name)
	return action.Outcome{Text: name + "\n\n" + cmp.Or(content, env.Say.Sprintf("(nothing yet)"))}, err
}

// readText is empty for a file that is not there.
func readText(env action.Env, name string) (string, error) {
	return workdir.With(env.Folder, func(root workdir.Root) (string, error) { return assistant.OptionalText(root, name) })
}

type idInput struct {
	ID string `json:"id"`
}

type switcher struct{ core feature.Core }

func (s switcher) apply(ctx context.Context, env action.Env, in idInput) (action.Outcome, error) {
	if err := mustExist(env, in.ID); err != nil {
		return action.Outcome{}, err
	}
	a, err := assistant.Load(env.Folder, in.ID)
	if err != nil {
		return action.Outcome{}, err
	}
	// In a turn, the next step asks for a missing variable by itself.
	missing := a.Missing(env.Variables())
	if missing != nil && env.Turn == nil {
		if err := s.core.Submit(ctx, env.Tx, env.Chat.ID, env.Person.ID, "/var "+missing.Name); err != nil {
			return action.Outcome{}, err
		}
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("%s now answers in this dialog.", a.Name)}
	return outcome, env.DB.SetDialogAssistant(ctx, env.Dialog.ID, in.ID)
}
