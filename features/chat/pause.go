package chat

import (
	"context"

	"bridge/agent/command"
	"bridge/channels"
)

func (c chat) pauseCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if !req.Person.IsOwner {
		return command.Note(req.Say.Sprintf("Only the owner can use /%s.", "pause"), nil)
	}
	response, _ := command.Markdown(req.Say.Sprintf("Paused: no turn or schedule runs, for anyone, until /resume. "+
		"Cards still work. Messages are kept, and so are the commands behind them."),
		command.Button(req.Say.Sprintf("Resume"), "/resume", "resume"))
	if err := req.DB.Pause(ctx); err != nil {
		return response, err
	}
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
