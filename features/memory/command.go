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
	"bridge/search"
)

const pageFacts = 8

func (s service) command(ctx context.Context, req command.Request) (command.Response, error) {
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
			return s.found(ctx, req, rest, 1)
		}
		return command.Do("forget", forgetInput{ID: number})
	case "search":
		if rest == "" {
			return command.Await(req.Say.Sprintf("What shall I look for?"), "/memory search")
		}
		return s.found(ctx, req, rest, 1)
	case "":
		return page(ctx, req, math.MaxInt64)
	case "page":
		digits, words := command.FirstWord(rest)
		if n, err := strconv.ParseUint(digits, 10, 15); err == nil && n > 0 && words != "" {
			return s.found(ctx, req, words, int(n))
		}
	case "from":
		if notNumber == nil {
			return page(ctx, req, number)
		}
	}
	return s.found(ctx, req, req.Args, 1)
}

func (s service) found(ctx context.Context, req command.Request, words string, number int) (command.Response, error) {
	facts, more, err := s.searchFacts(ctx, req.Env, words, number, search.PageSize)
	response := show(req, facts, req.Say.Sprintf("No fact has those words."))
	if more {
		response.OfferMore(req.Say, fmt.Sprintf("/memory page %d %s", number+1, words))
	}
	return response, err
}

func page(ctx context.Context, req command.Request, from int64) (command.Response, error) {
	facts, err := list(ctx, req.Env, from, pageFacts+1)
	response := show(req, facts[:min(len(facts), pageFacts)], req.Say.Sprintf("Nothing is remembered here."))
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
	for _, f := range facts {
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
