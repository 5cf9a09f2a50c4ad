// Package command is the one registry of chat commands. It also builds /help and the
// platforms' menus. A button press is a command too.
package command

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/internal/text"
)

// Command is one command. None needs a model.
type Command struct {
	// Name has no slash. Args and Summary are for /help, which leaves out a command that has
	// no summary.
	Name, Args, Summary string
	// Menu puts it in the platforms' menus, which hold about twelve.
	Menu bool
	// AtOnce runs it beside any turn, like a press. Others wait their turn among the dialog's
	// messages, as they must if they depend on which workspace the chat is in.
	AtOnce bool
	// Detached runs it outside any transaction, which a command needs if it uses the network or reads
	// much. It must then change nothing itself, and may run twice. Others commit with their response.
	Detached bool
	// Private keeps it out of groups, and Owners also from members.
	Private, Owners bool
	// Capability, if it has a name, must be permitted.
	Capability action.Capability
	// Answers has the tests for the answers to its questions. Patient keeps a question open behind other
	// messages and for a day, which suits one whose answer cannot be mistaken.
	Answers Answers
	Patient bool
	// Run's error is Bridge's own failure, and has it tried again. What a person has got wrong
	// belongs in the response.
	Run func(context.Context, Request) (Response, error)
}

// Answers says which messages can answer a command's questions. A key is the first word of the awaited
// arguments, and then " …" if there are more. The default test is [phrases.MayAnswer].
type Answers map[string]func(message string) bool

// Takes reports whether a message can complete the command after some arguments.
func (c Command) Takes(args, message string) bool {
	key, rest := FirstWord(args)
	if rest != "" {
		key += " …"
	}
	if fits := c.Answers[key]; fits != nil {
		return fits(message)
	}
	return phrases.MayAnswer(message)
}

// Request is one use of a command.
type Request struct {
	action.Env
	Inbound db.Inbound
	Args    string
}

// Response is what a command says and sets going. It may be empty.
type Response struct {
	channels.Reply
	// Note is a sentence in plain text. After a press only the presser sees it, if possible.
	Note string
	// Do is an action to take through the gate, which shows its card or its receipt.
	Do *db.PreparedCall
	// Ask hands Text to the model, as if it had been typed. The Reply is then only for when there
	// is no model.
	Ask *Ask
	// Await is the start of a command. The person's next message, within ten minutes, is its argument if it fits.
	// Then, if not empty, is a command to run after that one has its answer.
	Await, Then string
	// Answers has what was put off run now, even if the chat has been asked something else since.
	Answers bool
}

// Ask is a request for a turn.
type Ask struct {
	Text   string
	Quotes []channels.Quote
	// Only narrows the turn to these capabilities, and has them loaded.
	Only []string
}

// Markdown is a response that is a message.
func Markdown(markdown string, buttons ...channels.Button) (Response, error) {
	return Response{Reply: channels.Reply{Markdown: markdown, Buttons: buttons}}, nil
}

// Note is a response that is a note.
func Note(note string, err error) (Response, error) { return Response{Note: note}, err }

// Refuse is a response that says why the command cannot be carried out.
func (r Request) Refuse(why error) (Response, error) { return Response{Note: Cannot(r.Say, why)}, nil }

// Cannot is the sentence of [Request.Refuse], as plain text.
func Cannot(say *text.Printer, why error) string {
	return say.Sprintf("I cannot do that: %s.", strings.TrimSuffix(action.Explain(say, why), "."))
}

// Button is a button that runs a command line. Where there are no buttons, any of the words does.
func Button(label, line string, words ...string) channels.Button {
	return channels.Button{Label: label, Command: line, Words: words}
}

// OfferMore adds the command for a list's next page: as a button, or as a line if no button can hold it.
func (r *Response) OfferMore(say *text.Printer, line string) {
	const longestButton = 64
	if len(line) <= longestButton {
		r.Buttons = append(r.Buttons, Button(say.Sprintf("More"), line, "more"))
	} else {
		r.Markdown += "\n\n" + say.Sprintf("For more, send %s", markup.Escape(line))
	}
}

// Do is a response that is an action.
func Do[In any](id string, input In) (Response, error) {
	encoded, err := json.Marshal(input)
	return Response{Do: &db.PreparedCall{Action: id, Input: string(encoded)}}, err
}

// Await is a response that asks a question, whose answer completes a command.
func Await(question, command string, buttons ...channels.Button) (Response, error) {
	return Response{Reply: channels.Reply{Markdown: question, Buttons: buttons}, Await: command}, nil
}

// MaxButtons is the most that every platform shows under one message. A response loses any more.
const MaxButtons = 25

// FirstWord splits off the first word of a command's arguments.
func FirstWord(args string) (word, rest string) {
	if end := strings.IndexFunc(args, unicode.IsSpace); end >= 0 {
		return args[:end], strings.TrimSpace(args[end:])
	}
	return args, ""
}

// Number reads 12 or #12. Anything else is zero.
func Number(word string) int64 {
	n, _ := strconv.ParseInt(strings.TrimPrefix(word, "#"), 10, 64)
	return n
}

// Unavailable is a command that only says why it cannot be used.
func Unavailable(name string, why error) Command {
	return Command{Name: name, AtOnce: true, Run: func(_ context.Context, req Request) (Response, error) {
		return Note(req.Say.Sprintf("There is no command /%s: %s.", name, text.Explain(req.Say, why)), nil)
	}}
}

// Decider returns the request's sender, as someone who decides a card.
func (r Request) Decider() action.Decider { return action.DeciderOf(r.Person, r.Chat, r.Inbound) }
