package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
)

func (a *Agent) statusCommand(ctx context.Context, req command.Request) (command.Response, error) {
	lines := []string{noModel(req.Say)}
	if a.Model != nil {
		lines[0] = req.Say.Sprintf("Model: %s", markup.Code(a.Model.Name()))
	}
	var dialog *int64
	if !req.Chat.Private() {
		dialog = &req.Chat.DialogID
	}
	year, month, day := time.Now().In(a.Zone).Date()
	usage, err := req.Tx.SumUsage(ctx, time.Date(year, month, day, 0, 0, 0, 0, a.Zone), req.Chat.PersonID, dialog)
	if err != nil {
		return command.Response{}, err
	}
	lines = append(lines, req.Say.Sprintf("Tokens today: %d in (%d cached), %d out.", usage.Input, usage.Cached, usage.Output))
	cards, err := req.Tx.ListPendingCards(ctx, req.Chat.PersonID, req.Dialog.Dialog.WorkspaceID)
	if err != nil {
		return command.Response{}, err
	}
	lines = append(lines, req.Say.Sprintf("%d cards are waiting.", len(cards)))
	if req.Person.IsOwner && req.Chat.Private() {
		more, err := a.ownersStatus(ctx, req)
		if err != nil {
			return command.Response{}, err
		}
		lines = append(lines, more...)
	}
	return command.Markdown(strings.Join(lines, "\n"))
}

// ownersStatus reports on the channels, undelivered replies, and who was not let in.
func (a *Agent) ownersStatus(ctx context.Context, req command.Request) (lines []string, err error) {
	healths, err := a.Chats.Health(ctx, req.Tx.Queries)
	if err != nil {
		return nil, err
	}
	for _, health := range healths {
		state := req.Say.Sprintf(string(health.State))
		if !health.Running && health.State != channels.Stopped {
			state = req.Say.Sprintf("not running")
		} else if health.Detail != "" {
			state += " (" + markup.Escape(health.Detail) + ")"
		}
		lines = append(lines, fmt.Sprintf("**%s**: %s", health.Channel, state))
	}
	refusals, err := req.Tx.ListRefusals(ctx)
	if err != nil {
		return nil, err
	}
	for _, refused := range refusals {
		lines = append(lines, req.Say.Sprintf("%d replies could not be delivered: %s", refused.Count, markup.Escape(refused.Refusal)))
	}
	strangers, err := req.Tx.ListStrangers(ctx)
	if len(strangers) > 0 {
		lines = append(lines, "\n"+req.Say.Sprintf("Not let in lately:"))
	}
	for _, s := range strangers {
		why := cmp.Or(markup.Escape(s.Doubt), req.Say.Sprintf("not on the allow list"))
		lines = append(lines, fmt.Sprintf("%s %s: %s", s.Channel, markup.Code(s.Sender), why))
	}
	return lines, err
}
