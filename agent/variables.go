package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// question asks for a variable, with a button for each of its choices.
func question(say *text.Printer, v assistant.Variable) command.Response {
	response := command.Response{Await: "/var " + v.Name}
	response.Markdown = cmp.Or(markup.Escape(v.Question), say.Sprintf("What is %s?", markup.Code(v.Name)))
	for i, choice := range v.Choices[:min(len(v.Choices), command.MaxButtons)] {
		response.Buttons = append(response.Buttons, channels.Button{Label: text.Line(choice, 40), Command: fmt.Sprintf("/var #%d %s", i+1, text.Clip(v.Name, 50))})
	}
	return response
}

// askVariable ends the turn with a question, and has it taken up again after the answer.
func (d *draft) askVariable(ctx context.Context, v assistant.Variable) error {
	if d.dialog.JobID != nil {
		return d.fail(ctx, d.env.Say.Sprintf("The assistant needs a value for %s.", markup.Code(v.Name)))
	}
	return d.stopToAsk(ctx, question(d.env.Say, v))
}

// stopToAsk ends the turn with a question of Bridge's own. It is taken up again after the answer.
func (d *draft) stopToAsk(ctx context.Context, response command.Response) error {
	d.current.State = db.TurnStateStopped
	d.write(func(ctx context.Context, tx *db.Tx, _ int64) error {
		return tx.Await(ctx, db.AwaitParams{ID: d.env.Chat.ID, Awaited: response.Await, Deferred: "/retry", AwaitedFrom: &d.env.Person.ID})
	})
	return d.commit(ctx, response.Reply)
}

// beginCommand asks for the first required variable of a dialog that has not begun.
func (a *Agent) beginCommand(_ context.Context, req command.Request) (command.Response, error) {
	who, _ := a.answererOf(req.Env) // the first turn reports it
	if missing := who.assistant.Missing(scopeOf(req.Env)); missing != nil && req.Dialog.HeadID == nil {
		return question(req.Say, *missing), nil
	}
	return command.Response{}, nil
}

// varCommand takes "NAME VALUE", or "#N NAME" for a variable's Nth choice.
func (a *Agent) varCommand(ctx context.Context, req command.Request) (command.Response, error) {
	who, _ := a.answererOf(req.Env)
	name, value := command.FirstWord(req.Args)
	choice := 0
	if number, ok := strings.CutPrefix(name, "#"); ok {
		choice, _ = strconv.Atoi(number)
		name, value = value, ""
	}
	v := assistant.Variable{Name: strings.TrimSuffix(name, "=")}
	if i := slices.IndexFunc(who.assistant.Variables, func(known assistant.Variable) bool { return text.Clip(known.Name, 50) == v.Name }); i >= 0 {
		v = who.assistant.Variables[i]
	}
	value = strings.TrimPrefix(value, "= ")
	if i := slices.IndexFunc(v.Choices, func(c string) bool { return strings.EqualFold(c, strings.TrimRight(value, ".!")) }); i >= 0 {
		choice = i + 1
	}
	switch {
	case name == "":
		return listVariables(req, who.assistant)
	case choice >= 1 && choice <= len(v.Choices):
		value = v.Choices[choice-1]
	case value == "" || len(v.Choices) > 0:
		return question(req.Say, v), nil
	}
	outcome, err := setVariable(ctx, req.Env, variableInput{v.Name, value})
	if errors.Is(err, errBadVariable) {
		return command.Note(command.Cannot(req.Say, err), nil)
	}
	scope := scopeOf(req.Env)
	scope.Dialog = with(scope.Dialog, v.Name, value)
	if missing := who.assistant.Missing(scope); missing != nil {
		return question(req.Say, *missing), err
	}
	return command.Note(outcome.Text, err)
}

func listVariables(req command.Request, a assistant.Assistant) (command.Response, error) {
	scope := scopeOf(req.Env)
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
	return outcome, env.DB.SetDialogVariable(ctx, in.Name, in.Value, env.Dialog.ID)
}

func with(values db.Variables, name, value string) db.Variables {
	changed := db.Variables{}
	maps.Copy(changed, values)
	changed[name] = value
	return changed
}
