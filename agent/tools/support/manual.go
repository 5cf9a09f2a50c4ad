package support

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/docs"
)

type manualInput struct {
	Page   string `json:"page,omitempty"`
	Search string `json:"search,omitempty" jsonschema:"English words"`
}

func readManual() *action.Action {
	return action.New(action.Spec[manualInput]{
		ID: "read_manual", Title: "Read the manual", Description: "Read a page of Bridge's manual, search it, or list its pages.",
		Capability: capability, Risk: action.Read,
		Apply: func(_ context.Context, _ action.Env, in manualInput) (action.Outcome, error) {
			list := strings.Join(pages(), ", ")
			switch text := page(in.Page); {
			case text != "":
				return action.Outcome{Text: text}, nil
			case in.Page != "":
				return action.Outcome{}, fmt.Errorf("there is no page %q; the pages are: %s", in.Page, list)
			}
			return action.Outcome{Text: cmp.Or(search(in.Search), "The pages are: "+list)}, nil
		},
	})
}

func manualCommand() command.Command {
	return command.Command{
		Name: "manual", Args: "[page or words]", Summary: "Read or search the manual", AtOnce: true, Capability: capability,
		Run: func(_ context.Context, req command.Request) (command.Response, error) {
			if text := cmp.Or(page(req.Args), search(req.Args)); text != "" {
				return command.Markdown(text)
			}
			var buttons []channels.Button
			names := pages()
			for _, name := range names[:min(len(names), command.MaxButtons)] {
				buttons = append(buttons, channels.Button{Label: name, Command: "/manual " + name, Words: []string{name}})
			}
			return command.Markdown(req.Say.Sprintf("Choose a page, or send /manual with some English words to search for."), buttons...)
		},
	}
}

func pages() []string {
	names, _ := fs.Glob(docs.Pages, "*.md") // the pattern is valid
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".md")
	}
	return names
}

// page is empty for an unknown name.
func page(name string) string {
	text, _ := docs.Pages.ReadFile(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".md") + ".md")
	return string(text)
}

// passages matches a code block, a table's row or a paragraph.
var passages = regexp.MustCompile("(?m)^```(?s:.*?)^```|^\\|.*|(?:^.+\n?)+")

// search returns the passages that hold the most of the query's words.
func search(query string) string {
	const most = 8
	type hit struct {
		text  string
		score int
	}
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var hits []hit
	for _, name := range pages() {
		heading := ""
		for _, passage := range passages.FindAllString(page(name), -1) {
			if strings.HasPrefix(passage, "#") {
				heading = strings.Trim(passage, "# \n")
				continue
			}
			h := hit{text: fmt.Sprintf("**%s: %s**\n%s", name, heading, strings.Trim(passage, "| \n"))}
			lower := strings.ToLower(h.text)
			for _, word := range words[:min(len(words), 20)] {
				if strings.Contains(lower, strings.TrimSuffix(word, "s")) {
					h.score += len(word) // longer words are rarer
				}
			}
			if h.score > 0 {
				hits = append(hits, h)
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Or(b.score-a.score, len(a.text)-len(b.text)) })
	var texts []string
	for _, h := range hits[:min(len(hits), most)] {
		texts = append(texts, h.text)
	}
	return strings.Join(texts, "\n\n")
}
