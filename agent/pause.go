package agent

import (
	"context"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/db"
)

func (a *Agent) pauseCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if !req.Person.IsOwner {
		return command.Note(req.Say.Sprintf("Only the owner can use /%s.", "pause"), nil)
	}
	response, _ := command.Markdown(req.Say.Sprintf("Paused: no turn or schedule runs, for anyone, until /resume. Cards still work. Messages are kept, and so are the commands behind them."),
		channels.Button{Label: req.Say.Sprintf("Resume"), Command: "/resume", Words: []string{"resume"}})
	if err := req.DB.Pause(ctx); err != nil {
		return response, err
	}
	return response, a.interruptAll(ctx, req.Tx)
}

func (a *Agent) resumeCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if !req.Person.IsOwner {
		return command.Note(req.Say.Sprintf("Only the owner can use /%s.", "resume"), nil)
	}
	err := req.DB.Unpause(ctx)
	for _, f := range a.features {
		if err == nil && f.Resumed != nil {
			err = f.Resumed(ctx, req.Tx)
		}
	}
	if err != nil {
		return command.Response{}, err
	}
	return command.Response{Reply: channels.Reply{Markdown: req.Say.Sprintf("Resumed.")}}, a.interruptAll(ctx, req.Tx)
}

// interruptAll has every dialog with work to do look again at whether it may.
func (a *Agent) interruptAll(ctx context.Context, tx *db.Tx) error {
	dialogs, err := tx.ListUnfinishedDialogs(ctx)
	for _, dialog := range dialogs {
		if err == nil {
			err = a.Work.Interrupt(ctx, tx, dialogKind, dialog)
		}
	}
	return err
}
