package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

type modelInput struct {
	Profile string `json:"profile" jsonschema:"empty for the assistant's own"`
}

func (a *Agent) setModel(ctx context.Context, env action.Env, in modelInput) (action.Outcome, error) {
	env.Dialog.Profile = in.Profile
	who, err := a.answererOf(env)
	if err != nil {
		var names []string
		for _, profile := range a.Models.All() {
			names = append(names, profile.Name)
		}
		return action.Outcome{}, text.Errorf("%w (the profiles: %s)", err, strings.Join(names, ", "))
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("This dialog now uses %s (%s).", who.profile.Name, who.profile.Model)}
	return outcome, env.DB.SetDialogProfile(ctx, env.Dialog.ID, in.Profile)
}

func (a *Agent) modelCommand(_ context.Context, req command.Request) (command.Response, error) {
	switch name := strings.ToLower(req.Args); {
	case !a.hasModel():
		return command.Markdown(noModel(req.Say))
	case name == "clear":
		return command.Do("set_model", modelInput{})
	case name != "":
		return command.Do("set_model", modelInput{name})
	}
	lines := []string{req.Say.Sprintf("Which model shall answer in this dialog?") + "\n"}
	var buttons []channels.Button
	who, _ := a.answererOf(req.Env)
	for _, profile := range a.Models.All() {
		line := "**" + markup.Escape(profile.Name) + "** " + markup.Code(profile.Model)
		if profile == who.profile {
			line += " " + req.Say.Sprintf("(this one)")
		}
		lines = append(lines, line)
		buttons = append(buttons, channels.Button{Label: profile.Name, Command: "/model " + profile.Name, Words: []string{profile.Name}})
	}
	buttons = buttons[:min(len(buttons), command.MaxButtons-1)]
	if req.Dialog.Profile != "" {
		buttons = append(buttons, channels.Button{Label: req.Say.Sprintf("The assistant's own"), Command: "/model clear", Words: []string{"clear"}})
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

func (a *Agent) usageCommand(ctx context.Context, req command.Request) (command.Response, error) {
	outcome, err := a.usageAction(ctx, req.Env, struct{}{})
	return command.Response{Reply: channels.Reply{Markdown: outcome.Text}}, err
}

func (a *Agent) usageAction(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
	today := a.Models.Today()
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
		lines, err := usageLines(ctx, env, period.since, period.everyone)
		if err != nil {
			return action.Outcome{}, err
		}
		sections = append(sections, "**"+period.heading+"**\n"+cmp.Or(strings.Join(lines, "\n"), env.Say.Sprintf("Nothing.")))
	}
	return action.Outcome{Text: strings.Join(sections, "\n\n")}, nil
}

// usageLines has a line for each profile that env's person, or group, has used.
func usageLines(ctx context.Context, env action.Env, since time.Time, everyone bool) (lines []string, err error) {
	rows, err := env.DB.SumUsage(ctx, db.SumUsageParams{Since: since, Everyone: everyone, PersonID: env.Chat.PersonID, GroupID: env.Chat.GroupID})
	for _, row := range rows {
		line := env.Say.Sprintf("%s: %d {token|tokens} in (%d%% from cache), %d out",
			markup.Escape(row.Profile), env.Say.Number(row.Input), 100*row.Cached/max(row.Input, 1), env.Say.Number(row.Output))
		if row.Cost > 0 {
			line += env.Say.Sprintf(", cost %.4f", row.Cost)
		}
		lines = append(lines, line)
	}
	return lines, err
}
