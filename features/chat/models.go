package chat

import (
	"cmp"
	"context"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

type modelInput struct {
	Profile string `json:"profile" jsonschema:"empty for the assistant's own"`
}

func (c chat) setModel(ctx context.Context, env action.Env, in modelInput) (action.Outcome, error) {
	env.Dialog.Profile = in.Profile
	who, err := c.Core.AnswererOf(env)
	if err != nil {
		var names []string
		for _, profile := range c.Models.All() {
			names = append(names, profile.Name)
		}
		return action.Outcome{}, text.Errorf("%w (the profiles: %s)", err, strings.Join(names, ", "))
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("This dialog now uses %s (%s).", who.Profile.Name, who.Profile.Model)}
	return outcome, env.DB.SetDialogProfile(ctx, env.Dialog.ID, in.Profile)
}

func (c chat) modelCommand(_ context.Context, req command.Request) (command.Response, error) {
	switch name := strings.ToLower(req.Args); {
	case len(c.Models.All()) == 0:
		return command.Markdown(command.NoModel(req.Say))
	case name == "clear":
		return command.Do("set_model", modelInput{})
	case name != "":
		return command.Do("set_model", modelInput{name})
	}
	lines := []string{req.Say.Sprintf("Which model shall answer in this dialog?") + "\n"}
	var buttons []channels.Button
	who, _ := c.Core.AnswererOf(req.Env)
	for _, profile := range c.Models.All() {
		line := "**" + markup.Escape(profile.Name) + "** " + markup.Code(profile.Model)
		if profile == who.Profile {
			line += " " + req.Say.Sprintf("(this one)")
		}
		lines = append(lines, line)
		buttons = append(buttons, command.Button(profile.Name, "/model "+profile.Name, profile.Name))
	}
	buttons = buttons[:min(len(buttons), command.MaxButtons-1)]
	if req.Dialog.Profile != "" {
		buttons = append(buttons, command.Button(req.Say.Sprintf("The assistant's own"), "/model clear", "clear"))
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

func (c chat) usageCommand(ctx context.Context, req command.Request) (command.Response, error) {
	outcome, err := c.usageAction(ctx, req.Env, struct{}{})
	return command.Response{Reply: channels.Reply{Markdown: outcome.Text}}, err
}

func (c chat) usageAction(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
	today := c.Models.Today()
	var sections []string
	for _, period := range []struct {
		heading  string
		since    time.Time
		everyone bool
	}{
		{env.Say.Sprintf("Today"), today, false},
		{env.Say.Sprintf("The last 30 days"), today.AddDate(0, 0, -29), false},
		{env.Say.Sprintf("Everyone, today"), today, true},
	} {
		if period.everyone && (!env.Person.IsOwner || !env.Chat.Private()) {
			continue
		}
		lines, err := command.UsageLines(ctx, env, period.since, period.everyone)
		if err != nil {
			return action.Outcome{}, err
		}
		sections = append(sections, "**"+period.heading+"**\n"+cmp.Or(strings.Join(lines, "\n"), env.Say.Sprintf("Nothing.")))
	}
	return action.Outcome{Text: strings.Join(sections, "\n\n")}, nil
}
