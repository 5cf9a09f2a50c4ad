package agent

import (
	"bridge/agent/command"
	"bridge/db"
)

// addCommands registers the core's commands, in the order of /help.
func (a *Agent) addCommands() {
	const inOrder, atOnce = db.LaneDialog, db.LaneControl
	a.commands.Add([]command.Command{
		{Name: "start", Summary: "Say hello", Menu: true, Lane: atOnce, Run: a.startCommand},
		{Name: "new", Summary: "Start a new dialog", Menu: true, Lane: inOrder, Run: a.newCommand},
		// The turn loop runs /stop itself, as a step.
		{Name: "stop", Summary: "Stop the answer under way", Menu: true, Lane: db.LaneStop},
		{Name: "retry", Summary: "Answer the last message again", Menu: true, Lane: inOrder, Run: a.retryCommand},
		{Name: "dialogs", Summary: "Continue an earlier dialog, from any channel", Menu: true, Lane: inOrder, Run: a.dialogsCommand},
		{Name: "pending", Summary: "Show the cards that are waiting", Menu: true, Lane: atOnce, Run: a.pendingCommand},
		{Name: "undo", Summary: "Undo your last change", Menu: true, Lane: atOnce, Run: a.undoCommand},
		{Name: "do", Args: "ACTION JSON", Summary: "Run an action without the model", Menu: true, Lane: inOrder, Run: a.doCommand},
		{Name: "voice", Args: "on|off|auto", Summary: "Choose when answers are also spoken", Menu: true, Lane: inOrder, Run: a.voiceCommand},
		{Name: "language", Args: "CODE|auto", Summary: "Pin the language of your voice notes", Lane: atOnce, Run: languageCommand},
		{Name: "link", Args: "[CODE]", Summary: "Join your accounts on other channels", Menu: true, Lane: atOnce, Private: true, Run: linkCommand},
		{Name: "invite", Summary: "Let someone in as a member", Lane: atOnce, Owners: true, Run: inviteCommand},
		{Name: "people", Summary: "List and remove members", Lane: atOnce, Owners: true, Run: peopleCommand},
		{Name: "status", Summary: "Show the model, usage and channels", Menu: true, Lane: atOnce, Run: a.statusCommand},
		{Name: "help", Summary: "List the commands", Menu: true, Lane: atOnce, Run: a.commands.Help},

		// A card's buttons.
		{Name: "confirm", Lane: atOnce, Run: a.deciding(a.cards.Confirm)},
		{Name: "edit", Lane: atOnce, Run: a.editCommand},
		{Name: "cancel", Lane: atOnce, Run: a.deciding(a.cards.CancelEdit)},
		{Name: "reject", Lane: atOnce, Run: a.deciding(a.cards.Reject)},
	}...)
}
