// Package support lets the assistant read Bridge's own manual, status and settings, and propose
// a change of one setting. It also greets a newcomer.
package support

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/docs"
	"bridge/internal/match"
	"bridge/internal/text"
)

var capability = action.Capability{Name: "support", Summary: "Bridge's own manual and status", From: trust.Own}

// New returns the feature.
func New(services feature.Services, settings Settings) feature.Feature {
	status := action.New(action.Spec[struct{}]{
		ID: "bridge_status", Title: "Read the status", Description: "Bridge's model, channels and waiting work.",
		Capability: capability, Risk: action.Read,
		Apply: func(ctx context.Context, env action.Env, _ struct{}) (action.Outcome, error) {
			text, err := services.Core.Status(ctx, env)
			// The owner's status names strangers, as they call themselves.
			return action.Outcome{Text: text, From: trust.OutsideIf(env.Person.IsOwner)}, err
		},
	})
	return feature.Feature{
		Actions:  []*action.Action{readManual(), status, settings.read(), settings.change(), settings.configureModel()},
		Commands: []command.Command{manualCommand(), settings.command()},
	}
}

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
			switch content := page(in.Page); {
			case content != "":
				return action.Outcome{Text: content}, nil
			case in.Page != "":
				return action.Outcome{}, text.Errorf("there is no page %q; the pages are: %s", in.Page, list)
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
			for _, name := range names {
				buttons = append(buttons, command.Button(name, "/manual "+name, name))
			}
			prompt := req.Say.Sprintf("Choose a page, or send /manual with some English words to search for.")
			if len(names) > command.MaxButtons {
				prompt += "\n\n" + req.Say.Sprintf("/manual also takes these names: %s", strings.Join(names[command.MaxButtons:], ", "))
			}
			return command.Markdown(prompt, buttons...)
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

// passagePattern matches a code block, a table's row or a paragraph.
const passagePattern = "(?m)^```(?s:.*?)^```|^\\|.*|(?:^.+\n?)+"

type passage struct {
	text string
	// words is the text as wordsOf gives it, each after a space.
	words string
	score float64
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(match.Fold(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// search returns the passages that hold the most, and the rarest, of the query's words.
func search(query string) string {
	const mostWords, mostPassages = 20, 8
	var all []*passage
	passages := regexp.MustCompile(passagePattern)
	for _, name := range pages() {
		heading := ""
		for _, text := range passages.FindAllString(page(name), -1) {
			if strings.HasPrefix(text, "#") {
				heading = strings.Trim(text, "# \n")
				continue
			}
			text = fmt.Sprintf("**%s: %s**\n%s", name, heading, strings.Trim(text, "| \n"))
			all = append(all, &passage{text: text, words: " " + strings.Join(wordsOf(text), " ")})
		}
	}
	words := wordsOf(query)
	for _, word := range words[:min(len(words), mostWords)] {
		stem := " " + strings.TrimSuffix(word, "s")
		found := slices.DeleteFunc(slices.Clone(all), func(p *passage) bool { return !strings.Contains(p.words, stem) })
		for _, p := range found {
			p.score += 1 / math.Sqrt(float64(len(found)))
		}
	}
	all = slices.DeleteFunc(all, func(p *passage) bool { return p.score == 0 })
	slices.SortStableFunc(all, func(a, b *passage) int { return cmp.Or(cmp.Compare(b.score, a.score), len(a.text)-len(b.text)) })
	var texts []string
	for _, p := range all[:min(len(all), mostPassages)] {
		texts = append(texts, p.text)
	}
	return strings.Join(texts, "\n\n")
}
