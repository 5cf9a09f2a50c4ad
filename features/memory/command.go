package memory

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"bridge/agent/command"
	"bridge/channels/markup"
)

const pageFacts = 8

func memoryCommand(ctx context.Context, req command.Request) (command.Response, error) {
	verb, rest := command.FirstWord(req.Args)
	number, notNumber := strconv.ParseInt(strings.TrimPrefix(rest, "#"), 10, 64)
	verb = strings.ToLower(verb)
	switch verb {
	case "add", "everywhere", "shared":
		if rest == "" {
			return command.Await(req.Say.Sprintf("What shall I remember?"), "/memory "+verb)
		}
		return command.Do("remember", rememberInput{Text: rest, Scope: strings.TrimPrefix(verb, "add")})
	case "forget", "delete":
		if notNumber != nil {
			return found(ctx, req, rest)
		}
		return command.Do("forget", forgetInput{ID: number})
	case "search":
		if rest == "" {
			return command.Await(req.Say.Sprintf("What shall I look for?"), "/memory search")
		}
		return found(ctx, req, rest)
	case "":
		return page(ctx, req, math.MaxInt64)
	case "from":
		if notNumber == nil {
			return page(ctx, req, number)
		}
	}
	return found(ctx, req, req.Args)
}

func found(ctx context.Context, req command.Request, words string) (command.Response, error) {
	facts, err := search(ctx, req.Env, words, pageFacts+1)
	response := show(req, facts, req.Say.Sprintf("No fact has those words."))
	if len(facts) > pageFacts {
		response.Markdown += "\n\n" + req.Say.Sprintf("These are the best matches; there are more.")
	}
	return response, err
}

func page(ctx context.Context, req command.Request, from int64) (command.Response, error) {
	facts, err := list(ctx, req.Env, from, pageFacts+1)
	response := show(req, facts, req.Say.Sprintf("Nothing is remembered here."))
	if len(facts) > pageFacts {
		older := command.Button(req.Say.Sprintf("Older"), fmt.Sprint("/memory from ", facts[pageFacts].ID), "older")
		response.Buttons = append(response.Buttons, older)
	}
	return response, err
}

// origin is a fact's source without Bridge's own numbers: "#2 Ann via terminal-1" is "Ann, terminal".
func origin(f fact) string {
	at := strings.LastIndex(f.Source, " via ")
	if at < 0 {
		return f.Source
	}
	_, name, _ := strings.Cut(f.Source[:at], " ")
	channel, _, _ := strings.Cut(f.Source[at+len(" via "):], "-")
	return strings.TrimPrefix(name+", "+channel, ", ")
}

func show(req command.Request, facts []fact, ifNone string) (response command.Response) {
	var paragraphs []string
	for _, f := range facts[:min(len(facts), pageFacts)] {
		id := strconv.FormatInt(f.ID, 10)
		about := fmt.Sprintf("%s · %s · %s", date(req.Env, f), markup.Escape(origin(f)), audience(req.Say, f))
		paragraphs = append(paragraphs, fmt.Sprintf("**#%s** %s\n*%s*", id, markup.Escape(f.Text), about))
		response.Buttons = append(response.Buttons, command.Button(req.Say.Sprintf("Forget #%s", id), "/memory forget "+id, "forget "+id))
	}
	response.Markdown = cmp.Or(strings.Join(paragraphs, "\n\n"), ifNone)
	add := command.Button(req.Say.Sprintf("Add"), "/memory add", "add")
	find := command.Button(req.Say.Sprintf("Search"), "/memory search", "search")
	add.Asks, find.Asks = req.Say.Sprintf("What shall I remember?"), req.Say.Sprintf("What shall I look for?")
	response.Buttons = append(response.Buttons, add, find)
	return response
}
