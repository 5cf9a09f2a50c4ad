package agent

import (
	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
)

const (
	// stopCommand has no Run: the turn loop takes it as a step.
	stopCommand = "stop"
	// beginCommand follows a move to another dialog.
	beginCommand = "begin"
)

// coreCommands are those that need the agent's insides, in the order of /help.
func (a *Agent) coreCommands() []command.Command {
	return []command.Command{
		{Name: "help", Summary: "List the commands", Menu: true, AtOnce: true, Run: a.commands.Help},
		{Name: stopCommand, Summary: "Stop the answer under way", Menu: true},
		{Name: "retry", Summary: "Answer the last message again", Menu: true, Run: retryCommand},
		{Name: "branch", Summary: "Move between a dialog's branches", Run: branchCommand},
		{Name: "pending", Summary: "Show the cards that are waiting", Menu: true, AtOnce: true, Run: a.pendingCommand},
		{Name: "undo", Summary: "Undo your last change", Menu: true, AtOnce: true, Run: a.undoCommand},
		{Name: "do", Args: "ACTION JSON", Summary: "Run an action without the model", Detached: true, Run: a.doCommand},
		{Name: "status", Summary: "Show the model, usage and channels", Menu: true, AtOnce: true, Run: a.statusCommand},
		{Name: "model", Args: "[PROFILE|clear]", Summary: "Choose this dialog's model", Run: a.modelCommand},
		{Name: "usage", Summary: "Show tokens, cache hits and cost", AtOnce: true, Run: a.usageCommand},
		{Name: "var", Args: "[NAME [VALUE]]", Summary: "Show or set this dialog's variables", Run: a.varCommand},
		{Name: "timezone", Args: "[ZONE]", Summary: "Set your time zone", Run: a.timezoneCommand},
		{Name: "voice", Args: "on|off|auto", Summary: "Choose when answers are also spoken", Run: a.voiceCommand},
		{Name: "pause", Summary: "Hold all turns and schedules", AtOnce: true, Run: a.pauseCommand},
		{Name: "resume", Summary: "End a pause", AtOnce: true, Run: a.resumeCommand},
		{Name: beginCommand, Run: a.beginCommand},

		// A card's buttons.
		{Name: "confirm", AtOnce: true, Run: a.deciding(a.cards.Confirm)},
		{Name: "always", AtOnce: true, Run: a.deciding(a.cards.ConfirmAlways)},
		{Name: "edit", AtOnce: true, Run: a.editCommand},
		{Name: "cancel", AtOnce: true, Run: a.deciding(a.cards.CancelEdit)},
		{Name: "reject", AtOnce: true, Run: a.deciding(a.cards.Reject)},
	}
}

// chatSettings is the capability of changing how one dialog is answered.
var chatSettings = action.Capability{Name: "chat", Summary: "this dialog's model, variables, branch; time zone; usage and cost", Foreground: true, From: trust.Own}

func (a *Agent) coreActions() []*action.Action {
	return []*action.Action{
		action.New(action.Spec[loadInput]{
			ID: "load", ToolName: action.LoadTool, Title: "Load", Description: "Get more tools, or a skill, by name.",
			Everyday: &action.Form{Fields: "name"}, Capability: action.Basics, Apply: a.load,
		}),
		action.ReadMore(), action.CallByName(),
		action.New(action.Spec[modelInput]{
			ID: "set_model", Title: "Set model", Description: "Choose this dialog's model profile.",
			Capability: chatSettings, Risk: action.Low, OwnRows: true, Navigates: true, Wary: action.Always[modelInput],
			Preview: action.Naming(func(in modelInput) string { return in.Profile }), Apply: a.setModel,
		}),
		action.New(action.Spec[variableInput]{
			ID: "set_variable", Title: "Set variable", Description: "Set a {{variable}} for this dialog.",
			Capability: chatSettings, Risk: action.Low, OwnRows: true, Navigates: true, Wary: action.Always[variableInput],
			Preview: action.Naming(func(in variableInput) string { return in.Name + " = " + in.Value }), Apply: setVariable,
		}),
		action.New(action.Spec[branchInput]{
			ID: "switch_branch", Title: "Switch branch", Description: "Move to the other answer at this dialog's latest fork.",
			Capability: chatSettings, Risk: action.Low, OwnRows: true, Navigates: true, Apply: a.switchBranch,
		}),
		action.New(action.Spec[zoneInput]{
			ID: "set_timezone", Title: "Set time zone", Description: "Set the user's time zone.", Everyday: &action.Form{Fields: "zone"},
			Capability: chatSettings, Risk: action.Low, OwnRows: true, Navigates: true,
			Preview: action.Naming(func(in zoneInput) string { return in.Zone }), Apply: a.setZone,
		}),
		action.New(action.Spec[struct{}]{
			ID: "usage", ToolName: "model_usage", Title: "Usage", Description: "Tokens and cost, today and over 30 days.", Capability: chatSettings, Apply: a.usageAction,
		}),
	}
}
