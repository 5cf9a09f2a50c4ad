// Package command is the one registry of chat commands. It also builds /help and the
// platforms' menus. A button press is a command too.
package command

import (
	"context"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// Command is one command. None needs a model.
type Command struct {
	// Name has no slash. Args and Summary are for /help, which leaves out a command that has
	// no summary.
	Name, Args, Summary string
	// Menu puts it in the platforms' menus.
	Menu bool
	// Lane says when it runs: in order with the dialog's messages, or at once.
	Lane db.Lane
	// Private keeps it out of groups, and Owners also from members.
	Private, Owners bool
	// Run commits with the response, exactly once.
	Run func(context.Context, Request) (Response, error)
}

// Request is one use of a command.
type Request struct {
	db.Sender
	Tx      *db.Tx
	Inbound db.Inbound
	// Dialog is the one that the chat is on.
	Dialog db.GetDialogRow
	Args   string
	Say    *text.Printer
}

// Response is what a command says. It may be empty.
type Response struct {
	channels.Reply
	// Note is a sentence in plain text. After a press only the presser sees it, if possible.
	Note string
}

// Markdown is a response that is a message.
func Markdown(markdown string, buttons ...channels.Button) (Response, error) {
	return Response{Reply: channels.Reply{Markdown: markdown, Buttons: buttons}}, nil
}

// Note is a response that is a note.
func Note(note string, err error) (Response, error) { return Response{Note: note}, err }

// Registry holds the commands, in the order in which they are listed.
type Registry struct {
	all    []Command
	byName map[string]Command
}

// Add registers commands. It panics if a name is taken.
func (r *Registry) Add(commands ...Command) {
	if r.byName == nil {
		r.byName = map[string]Command{}
	}
	for _, c := range commands {
		if _, taken := r.byName[c.Name]; taken {
			panic("command /" + c.Name + " is registered twice")
		}
		r.all, r.byName[c.Name] = append(r.all, c), c
	}
}

// Find returns the command that a text invokes, and its arguments. For an unknown name, it is
// one that says so.
func (r *Registry) Find(typed string) (c Command, args string, ok bool) {
	name, args, ok := channels.ParseCommand(typed)
	c, known := r.byName[name]
	if !known {
		c = Command{Lane: db.LaneControl, Run: func(_ context.Context, req Request) (Response, error) {
			return Note(req.Say.Sprintf("There is no command /%s. /help lists the commands.", name), nil)
		}}
	}
	return c, args, ok
}

// Execute runs the command if the sender may use it there.
func (c Command) Execute(ctx context.Context, req Request) (Response, error) {
	switch {
	case c.Owners && !req.Person.IsOwner:
		return Note(req.Say.Sprintf("Only the owner can use /%s.", c.Name), nil)
	case !c.permits(req.Sender):
		return Note(req.Say.Sprintf("Use /%s in a private chat.", c.Name), nil)
	}
	return c.Run(ctx, req)
}

func (c Command) permits(from db.Sender) bool {
	return (!c.Owners || from.Person.IsOwner) && (!c.Owners && !c.Private || from.Chat.Private())
}

// Menu lists the commands for a platform's menu.
func (r *Registry) Menu() []channels.Command {
	var menu []channels.Command
	for _, c := range r.all {
		if c.Menu {
			menu = append(menu, channels.Command{Name: c.Name, Args: c.Args, Summary: text.For("").Sprintf(c.Summary)})
		}
	}
	return menu
}

// Help is the Run of /help.
func (r *Registry) Help(_ context.Context, req Request) (Response, error) {
	lines := []string{req.Say.Sprintf("Write to me, or send a voice note or a file. These commands need no model:") + "\n"}
	for _, c := range r.all {
		if c.Summary != "" && c.permits(req.Sender) {
			lines = append(lines, markup.Escape(strings.TrimSpace("/"+c.Name+" "+c.Args)+" – "+req.Say.Sprintf(c.Summary)))
		}
	}
	return Markdown(strings.Join(lines, "\n"))
}
