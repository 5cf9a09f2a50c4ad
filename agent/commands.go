package agent

import (
	"bridge/agent/action"
	"bridge/agent/command"
)

const (
	// stopCommand has no Run: the turn loop takes it as a step.
	stopCommand = "stop"
	// beginCommand follows a move to another dialog.
	beginCommand = "begin"
)

// coreCommands are those that the turn and the cards need.
func (a *Agent) coreCommands() []command.Command {
	return []command.Command{
		{Name: "help", Summary: "List the commands", Menu: true, AtOnce: true, Run: a.commands.Help},
		{Name: stopCommand, Summary: "Stop the answer under way", Menu: true},

		// A card's buttons.
		{Name: "confirm", AtOnce: true, Run: a.deciding(a.cards.Confirm)},
		{Name: "always", AtOnce: true, Run: a.deciding(a.cards.ConfirmAlways)},
		{Name: "edit", AtOnce: true, Run: a.editCommand},
		{Name: "cancel", AtOnce: true, Run: a.deciding(a.cards.CancelEdit)},
		{Name: "reject", AtOnce: true, Run: a.deciding(a.cards.Reject)},
	}
}

func (a *Agent) coreActions() []*action.Action {
	return []*action.Action{
		action.New(action.Spec[loadInput]{
			ID: "load", ToolName: action.LoadTool, Title: "Load", Description: "Get more tools, or a skill, by name.",
			Everyday: &action.Form{Fields: "name"}, Capability: action.Basics, Apply: a.load,
		}),
		action.ReadMore(), action.CallByName(),
	}
}
