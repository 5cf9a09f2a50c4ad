package command

import (
	"cmp"
	"fmt"

	"bridge/agent/action"
	"bridge/channels/markup"
	"bridge/internal/assistant"
	"bridge/internal/text"
)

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
