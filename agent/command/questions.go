package command

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
)

// WaitsFor reports whether a chat's question, and what was put off for it, are a person's.
func WaitsFor(chat db.Chat, person db.Person) bool {
	return chat.AwaitedFrom != nil && *chat.AwaitedFrom == person.ID
}

// separator stands between the commands that a chat has put off.
const separator = "\x1e"

func deferred(env action.Env) []string {
	if env.Chat.Deferred == "" || !WaitsFor(env.Chat, env.Person) {
		return nil
	}
	return strings.Split(env.Chat.Deferred, separator)
}

// Defer has a chat wait for the rest of a command, and puts another off until then. It replaces the same
// command, and a turn replaces an earlier turn, which its history holds.
func Defer(ctx context.Context, env action.Env, awaited, then string) error {
	isTurn := func(line string) bool { return strings.HasPrefix(line, Again) }
	lines := slices.DeleteFunc(deferred(env), func(line string) bool { return line == then || isTurn(line) && isTurn(then) })
	all := strings.Trim(strings.Join(append(lines, strings.ReplaceAll(then, separator, " ")), separator), separator)
	return env.DB.Await(ctx, db.AwaitParams{ID: env.Chat.ID, Awaited: awaited, Deferred: all, AwaitedFrom: &env.Person.ID})
}

// Again starts the command that takes a stopped turn up again. Its last message and the awaited command follow.
const Again = "/again "

// Resume ends the question to env's person, and submits what was put off. It reports whether there was any.
func Resume(ctx context.Context, env action.Env, submit func(context.Context, *db.Tx, int64, int64, string) error) (bool, error) {
	if !WaitsFor(env.Chat, env.Person) {
		return false, nil
	}
	for _, line := range deferred(env) {
		if err := submit(ctx, env.Tx, env.Chat.ID, env.Person.ID, line); err != nil {
			return false, err
		}
	}
	return env.Chat.Deferred != "", env.DB.Await(ctx, db.AwaitParams{ID: env.Chat.ID})
}

// Cities are offered as buttons, and may also be typed in the person's language.
var Cities = []struct{ Name, Zone string }{
	{"London", "Europe/London"}, {"Berlin", "Europe/Berlin"}, {"Moscow", "Europe/Moscow"},
	{"Shanghai", "Asia/Shanghai"}, {"New York", "America/New_York"}, {"Los Angeles", "America/Los_Angeles"},
}

// AskZone asks for the time zone.
func AskZone(env action.Env) Response {
	response := Response{Await: "/timezone"}
	response.Markdown = env.Say.Sprintf("Which time zone are you in? Name it, or its main city, as in Europe/Berlin or New York.")
	for _, city := range Cities {
		response.Buttons = append(response.Buttons, Button(env.Say.Sprintf(city.Name), "/timezone "+city.Zone))
	}
	return response
}

// AskVariable asks for a variable, with a button for each of its choices.
func AskVariable(env action.Env, v assistant.Variable) Response {
	response := Response{Await: "/var " + v.Name}
	response.Markdown = cmp.Or(markup.Escape(v.Question), env.Say.Sprintf("What is %s?", markup.Code(v.Name)))
	if env.Chat.Awaited == response.Await && len(v.Choices) == 0 {
		response.Markdown += "\n" + env.Say.Sprintf("If that was your answer, send it after %s.", markup.Code(response.Await))
	}
	for i, choice := range v.Choices[:min(len(v.Choices), MaxButtons)] {
		line := fmt.Sprintf("/var #%d %s", i+1, text.Clip(v.Name, 50))
		response.Buttons = append(response.Buttons, Button(text.Line(choice, 40), line))
	}
	return response
}

// NoModel says how to add a model.
func NoModel(say *text.Printer) string {
	return say.Sprintf("No model is set up, so only commands work (see /help). " +
		"To add one, run `bridge setup` on the server, or set `llm.base_url` and `llm.model`.")
}

// NoSpeaker says how to get spoken replies.
func NoSpeaker(say *text.Printer) string {
	return say.Sprintf("Spoken replies need a speech server. Set `speech.base_url`.")
}
