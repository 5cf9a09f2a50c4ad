package agent

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

// Status implements [feature.Core].
func (a *Agent) Status(ctx context.Context, env action.Env) (string, error) {
	lines := []string{env.Say.Sprintf("Workspace: %s. Assistant: %s.", markup.Escape(env.Workspace.Name), markup.Escape(env.Dialog.Assistant))}
	if who, trouble := a.AnswererOf(env); trouble != nil {
		lines = append(lines, setUpFailure(env.Say, trouble))
	} else {
		lines = append(lines, env.Say.Sprintf("Model: %s", markup.Code(who.Profile.Model)))
	}
	usage, err := command.UsageLines(ctx, env, a.Models.Today(), false)
	if err != nil {
		return "", err
	}
	for _, line := range usage {
		lines = append(lines, env.Say.Sprintf("Today, %s", line))
	}
	if paused, err := env.DB.IsPaused(ctx); err != nil {
		return "", err
	} else if paused {
		lines = append(lines, env.Say.Sprintf("Paused until /resume."))
	}
	cards, err := env.DB.ListPendingCards(ctx, env.Chat.PersonID, env.Chat.GroupID)
	if err != nil {
		return "", err
	}
	lines = append(lines, env.Say.Sprintf("%d {card is|cards are} waiting.", len(cards)))
	if !env.Person.IsOwner || !env.Chat.Private() {
		return strings.Join(lines, "\n"), nil
	}
	more, err := a.ownersStatus(ctx, env)
	return strings.Join(append(lines, more...), "\n"), err
}

// ownersStatus reports on the channels, undelivered replies, and who was not let in.
func (a *Agent) ownersStatus(ctx context.Context, env action.Env) (lines []string, err error) {
	healths, err := a.Chats.Health(ctx, env.DB)
	if err != nil {
		return nil, err
	}
	for _, health := range healths {
		state := env.Say.Sprintf(string(health.State))
		if !health.Running && health.State != channels.Stopped {
			state = env.Say.Sprintf("not running")
		} else if health.Detail != "" {
			state += " (" + markup.Escape(text.Label(env.Say, health.Detail)) + ")"
		}
		lines = append(lines, fmt.Sprintf("**%s**: %s", health.Channel, state))
	}
	refusals, err := env.DB.ListRefusals(ctx)
	if err != nil {
		return nil, err
	}
	for _, refused := range refusals {
		why := refused.Channel + ": " + text.Label(env.Say, refused.Refusal)
		lines = append(lines, env.Say.Sprintf("%d {reply|replies} could not be delivered: %s", refused.Count, markup.Escape(why)))
	}
	strangers, err := env.DB.ListStrangers(ctx)
	if len(strangers) > 0 {
		lines = append(lines, "\n"+env.Say.Sprintf("Not let in lately:"))
	}
	for _, s := range strangers {
		why := cmp.Or(markup.Escape(text.Label(env.Say, s.Doubt)), env.Say.Sprintf("not on the allow list"))
		lines = append(lines, fmt.Sprintf("%s %s: %s", s.Channel, markup.Code(s.Sender), why))
	}
	return lines, err
}
