package chat

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
)

// beginCommand asks for the first required variable of a dialog that has not begun.
func (c chat) beginCommand(_ context.Context, req command.Request) (command.Response, error) {
	who, _ := c.Core.AnswererOf(req.Env) // the first turn reports it
	if missing := who.Assistant.Missing(req.Variables()); missing != nil && req.Dialog.HeadID == nil {
		return command.AskVariable(req.Env, *missing), nil
	}
	return command.Response{}, nil
}

// varCommand takes "NAME VALUE", or "#N NAME" for a variable's Nth choice.
func (c chat) varCommand(ctx context.Context, req command.Request) (command.Response, error) {
	who, _ := c.Core.AnswererOf(req.Env)
	name, value := command.FirstWord(req.Args)
	choice := 0
	if number, ok := strings.CutPrefix(name, "#"); ok {
		choice, _ = strconv.Atoi(number)
		name, value = value, ""
	}
	v := assistant.Variable{Name: strings.TrimSuffix(name, "=")}
	isNamed := func(known assistant.Variable) bool { return text.Clip(known.Name, 50) == v.Name }
	if i := slices.IndexFunc(who.Assistant.Variables, isNamed); i >= 0 {
		v = who.Assistant.Variables[i]
	}
	value = strings.TrimPrefix(value, "= ")
	if i := slices.IndexFunc(v.Choices, func(c string) bool { return strings.EqualFold(c, strings.TrimRight(value, ".!")) }); i >= 0 {
		choice = i + 1
	}
	switch {
	case name == "":
		return listVariables(req, who.Assistant)
	case choice >= 1 && choice <= len(v.Choices):
		value = v.Choices[choice-1]
	case len(v.Choices) > 0 && !channels.IsCommand(req.Inbound.Message.Text):
		// The message is none of the choices, so it is for the model.
		response := command.AskVariable(req.Env, v)
		response.Ask = &command.Ask{Text: req.Inbound.Words()}
		return response, nil
	case value == "" || len(v.Choices) > 0:
		return command.AskVariable(req.Env, v), nil
	}
	outcome, err := setVariable(ctx, req.Env, variableInput{v.Name, value})
	if errors.Is(err, errBadVariable) {
		return req.Refuse(err)
	}
	scope := req.Variables()
	scope.Dialog = db.Variables{}
	maps.Copy(scope.Dialog, req.Dialog.Variables)
	scope.Dialog[v.Name] = value
	if missing := who.Assistant.Missing(scope); missing != nil {
		return command.AskVariable(req.Env, *missing), err
	}
	return command.Note(outcome.Text, err)
}

func listVariables(req command.Request, a assistant.Assistant) (command.Response, error) {
	scope := req.Variables()
	names := slices.Concat(slices.Collect(maps.Keys(scope.Dialog)), slices.Collect(maps.Keys(scope.Workspace)))
	for _, v := range a.Variables {
		names = append(names, v.Name)
	}
	slices.Sort(names)
	lines := []string{req.Say.Sprintf("`/var NAME VALUE` sets a variable for this dialog.") + "\n"}
	var buttons []channels.Button
	for _, name := range slices.Compact(names) {
		value, _ := a.Value(scope, name)
		lines = append(lines, markup.Code(name)+" "+markup.Escape(text.Line(value, 200)))
		if len(buttons) < command.MaxButtons && len(name) <= 50 {
			buttons = append(buttons, channels.Button{Label: name, Command: "/var " + name, Asks: req.Say.Sprintf("What is the new value?")})
		}
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

type variableInput struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var errBadVariable = text.Errorf("a variable's name is up to 20 letters, digits and _, and its value up to 4 KiB")

func setVariable(ctx context.Context, env action.Env, in variableInput) (action.Outcome, error) {
	if !assistant.ValidName(in.Name) || len(in.Value) > 4<<10 {
		return action.Outcome{}, errBadVariable
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("In this dialog, %s is now %q.", in.Name, text.Line(in.Value, 100))}
	if in.Value == "" {
		outcome.Text = env.Say.Sprintf("The variable %s is removed.", in.Name)
	}
	return outcome, env.DB.SetDialogVariable(ctx, in.Name, in.Value, env.Dialog.ID)
}
