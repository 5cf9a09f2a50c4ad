// Package choices is a question that a model asks with buttons.
package choices

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"bridge/internal/message"
)

const (
	// Action is the id of the action that asks.
	Action = "offer_choices"
	// Command is the name of the command that its buttons send.
	Command = "choose"

	most = 8
	// longest is in characters. Discord allows 80 in a label, and counts an emoji as two.
	longest = 40
)

// Offer is the action's input.
type Offer struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
}

// Parse reads an input that the gate has accepted.
func Parse(input string) (offer Offer) {
	_ = json.Unmarshal([]byte(input), &offer)
	return offer
}

// Check says why the offer cannot be shown. A label is never cut, since a press stands for all of it.
func (o Offer) Check() error {
	unfit := func(label string) bool {
		return strings.TrimSpace(label) == "" || utf8.RuneCountInString(label) > longest || strings.ContainsAny(label, "\r\n")
	}
	if strings.TrimSpace(o.Question) == "" || len(o.Choices) < 2 || len(o.Choices) > most || slices.ContainsFunc(o.Choices, unfit) {
		return fmt.Errorf("give a question, and 2 to %d choices of up to %d characters each; details go in the question", most, longest)
	}
	return nil
}

// Reply returns the question below a lead, with its buttons. They name the call and a number, and
// never hold a label, so that no label can act as a command.
func (o Offer) Reply(call int64, lead string) message.Reply {
	reply := message.Reply{Markdown: lead}
	if !strings.Contains(lead, o.Question) {
		reply.Markdown = strings.TrimSpace(lead + "\n\n" + o.Question)
	}
	// Where there are no buttons, a choice is typed as its label or, unless that could be confused, its number.
	numbered := !slices.ContainsFunc(o.Choices, func(label string) bool { return strings.Trim(label, "0123456789") == "" })
	for i, label := range o.Choices {
		word := strings.ToLower(label)
		if numbered {
			word = strconv.Itoa(i + 1)
		}
		reply.Buttons = append(reply.Buttons, message.Button{
			Label: label, Command: fmt.Sprintf("/%s %d %d", Command, call, i+1), Words: []string{word},
		})
	}
	return reply
}
