// Package chat has the commands and actions that steer a dialog: its branch, model, variables, time
// zone and voice, its cards, and the pause.
package chat

import (
	"context"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/internal/choices"
)

// capability is the capability of changing how one dialog is answered.
var capability = action.Capability{
	Name: "chat", Summary: "undo the latest change; this dialog's model, variables, branch; time zone; usage and cost",
	Foreground: true, From: trust.Own,
}

type chat struct{ feature.Services }

// New returns the feature.
func New(services feature.Services) feature.Feature {
	c := chat{services}
	return feature.Feature{Commands: c.commands(), Actions: c.actions(), Pages: c.pages()}
}

func (c chat) commands() []command.Command {
	return []command.Command{
		{Name: "retry", Summary: "Answer the last message again", Menu: true, Run: retryCommand},
		{Name: "branch", Summary: "Move between a dialog's branches", Run: branchCommand},
		{Name: "pending", Summary: "Show the cards that are waiting", Menu: true, AtOnce: true, Run: c.pendingCommand},
		{Name: "undo", Summary: "Undo your last change", Menu: true, AtOnce: true, Run: c.undoCommand},
		{Name: "do", Args: "ACTION JSON", Summary: "Run an action without the model", Detached: true, Run: c.doCommand},
		{Name: "status", Summary: "Show the model, usage and channels", Menu: true, AtOnce: true, Run: c.statusCommand},
		{Name: "model", Args: "[PROFILE|clear]", Summary: "Choose this dialog's model", Run: c.modelCommand},
		{Name: "usage", Summary: "Show tokens, cache hits and cost", AtOnce: true, Run: c.usageCommand},
		{Name: "var", Args: "[NAME [VALUE]]", Summary: "Show or set this dialog's variables", Run: c.varCommand},
		{
			Name: "timezone", Args: "[ZONE]", Summary: "Set your time zone", Run: c.timezoneCommand,
			Answers: command.Answers{"": isZone}, Patient: true,
		},
		{Name: "voice", Args: "on|off|auto", Summary: "Choose when answers are also spoken", Run: c.voiceCommand},
		{Name: "pause", Summary: "Hold all turns and schedules", AtOnce: true, Run: c.pauseCommand},
		{Name: "resume", Summary: "End a pause", AtOnce: true, Run: c.resumeCommand},
		{Name: "begin", Run: c.beginCommand},
		{Name: "again", Run: againCommand},
		{Name: "mistaken", AtOnce: true, Run: c.mistakenCommand},
		{Name: "spoken", Run: c.spokenCommand},
		{Name: choices.Command, Run: chooseCommand},
	}
}

func (c chat) actions() []*action.Action {
	return []*action.Action{
		action.New(action.Spec[modelInput]{
			ID: "set_model", Title: "Set model", Description: "Choose this dialog's model profile.",
			Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true, Hazard: action.Lasts,
			Preview: action.Naming(func(in modelInput) string { return in.Profile }), Apply: c.setModel,
		}),
		action.New(action.Spec[variableInput]{
			ID: "set_variable", Title: "Set variable", Description: "Set a {{variable}} for this dialog.",
			Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true, Hazard: action.Instructs,
			Preview: action.Naming(func(in variableInput) string { return in.Name + " = " + in.Value }), Apply: setVariable,
		}),
		action.New(action.Spec[branchInput]{
			ID: "switch_branch", Title: "Switch branch", Description: "Move to the other answer at this dialog's latest fork.",
			Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true, Apply: c.switchBranch,
		}),
		action.New(action.Spec[zoneInput]{
			ID: "set_timezone", Title: "Set time zone", Description: "Set the user's time zone.", Everyday: &action.Form{Fields: "zone"},
			Capability: capability, Risk: action.Low, OwnRows: true, Navigates: true,
			Preview: action.Naming(func(in zoneInput) string { return in.Zone }), Apply: c.setZoneAndResume,
		}),
		action.New(action.Spec[struct{}]{
			ID: "undo_change", Title: "Undo", Description: "Undo the user's latest change, if they ask for that.",
			Capability: capability, Risk: action.Low, Navigates: true, Preview: c.previewUndo,
		}),
		action.New(action.Spec[choices.Offer]{
			ID: choices.Action, Title: "Offer choices", Description: "Ask with a few short buttons.",
			Everyday: &action.Form{Fields: "question choices"}, Capability: capability, Resolve: c.resolveChoices, Apply: offerChoices,
		}),
		action.New(action.Spec[struct{}]{
			ID: "usage", ToolName: "model_usage", Title: "Usage", Description: "Tokens and cost, today and over 30 days.",
			Capability: capability, Apply: c.usageAction,
		}),
	}
}

func (c chat) statusCommand(ctx context.Context, req command.Request) (command.Response, error) {
	status, err := c.Core.Status(ctx, req.Env)
	return command.Response{Reply: channels.Reply{Markdown: status}}, err
}

func (c chat) pauseCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if !req.Person.IsOwner {
		return command.Note(req.Say.Sprintf("Only the owner can use /%s.", "pause"), nil)
	}
	if err := req.DB.Pause(ctx); err != nil {
		return command.Response{}, err
	}
	response, _ := command.Markdown(req.Say.Sprintf("Paused: no turn or schedule runs, for anyone, until /resume. "+
		"Cards still work. Messages are kept, and so are the commands behind them."),
		command.Button(req.Say.Sprintf("Resume"), "/resume", "resume"))
	return response, c.Core.InterruptTurns(ctx, req.Tx)
}

func (c chat) resumeCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if !req.Person.IsOwner {
		return command.Note(req.Say.Sprintf("Only the owner can use /%s.", "resume"), nil)
	}
	err := req.DB.Unpause(ctx)
	for _, f := range c.Core.Features() {
		if err == nil && f.Resumed != nil {
			err = f.Resumed(ctx, req.Tx)
		}
	}
	if err != nil {
		return command.Response{}, err
	}
	return command.Response{Reply: channels.Reply{Markdown: req.Say.Sprintf("Resumed.")}}, c.Core.InterruptTurns(ctx, req.Tx)
}
