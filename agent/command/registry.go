package command

import (
	"context"
	"strings"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/channels/markup"
)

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
		c = Command{AtOnce: true, Run: func(_ context.Context, req Request) (Response, error) {
			return Note(req.Say.Sprintf("There is no command /%s. /help lists the commands.", name), nil)
		}}
	}
	return c, args, ok
}

// Execute runs the command if the sender may use it there.
func (c Command) Execute(ctx context.Context, req Request) (Response, error) {
	if refusal := c.refusal(req.Env); refusal != "" {
		return Note(refusal, nil)
	}
	response, err := c.Run(ctx, req)
	response.Buttons = response.Buttons[:min(len(response.Buttons), MaxButtons)]
	return response, err
}

func (c Command) refusal(env action.Env) string {
	switch {
	case c.Owners && !env.Person.IsOwner:
		return env.Say.Sprintf("Only the owner can use /%s.", c.Name)
	case (c.Owners || c.Private) && !env.Chat.Private():
		return env.Say.Sprintf("Use /%s in a private chat.", c.Name)
	case c.Capability.Name != "" && !env.May(c.Capability):
		return Cannot(env.Say, env.Permits(c.Capability))
	}
	return ""
}

// Menu lists the commands for a platform's menu. Their summaries are keys of the catalogue.
func (r *Registry) Menu() []channels.Command {
	var menu []channels.Command
	for _, c := range r.all {
		if c.Menu {
			menu = append(menu, channels.Command{Name: c.Name, Args: c.Args, Summary: c.Summary})
		}
	}
	return menu
}

// Help is the Run of /help.
func (r *Registry) Help(_ context.Context, req Request) (Response, error) {
	lines := []string{req.Say.Sprintf("Write to me, or send a voice note or a file. These commands need no model:") + "\n"}
	for _, c := range r.all {
		if c.Summary != "" && c.refusal(req.Env) == "" {
			lines = append(lines, markup.Escape(strings.TrimSpace("/"+c.Name+" "+c.Args)+" – "+req.Say.Sprintf(c.Summary)))
		}
	}
	return Markdown(strings.Join(lines, "\n"))
}
