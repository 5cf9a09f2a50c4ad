package permissions

import (
	"context"
	"fmt"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

// command takes "[person N | group] [CAPABILITY on|off]", or "revoke ACTION".
func (p service) command(ctx context.Context, req command.Request) (command.Response, error) {
	words := strings.Fields(req.Args)
	var in switchInput
	prefix := "/permissions "
	switch first, _ := command.FirstWord(strings.ToLower(req.Args)); {
	case first == "revoke" && len(words) == 2:
		return command.Do("revoke_grant", revokeInput{words[1]})
	case first == "group":
		in.Group, words, prefix = true, words[1:], prefix+"group "
	case first == "person" && len(words) > 1:
		in.Person = command.Number(words[1])
		if in.Person <= 0 {
			return command.Markdown(req.Say.Sprintf("Give the person's number, which /people shows."))
		}
		words, prefix = words[2:], fmt.Sprint(prefix, "person ", in.Person, " ")
	}
	if len(words) == 2 {
		in.Capability = strings.ToLower(words[0])
		switch strings.ToLower(words[1]) {
		case "on":
			return command.Do("allow_capability", in)
		case "off":
			return command.Do("deny_capability", in)
		}
	}
	return p.list(ctx, req, in, prefix)
}

func (p service) list(ctx context.Context, req command.Request, in switchInput, prefix string) (command.Response, error) {
	s, refusal := subjectFor(ctx, req.Env, in)
	here := in.Person == 0 && !in.Group
	if refusal != nil && !here {
		return req.Refuse(refusal)
	}
	lines := []string{req.Say.Sprintf("**What I may do for you here**")}
	if !here {
		lines[0] = req.Say.Sprintf("**Capabilities for %s**", markup.Escape(s.label))
	}
	var buttons []channels.Button
	for _, c := range p.registry.Capabilities() {
		if c.Fixed {
			continue
		}
		on, err := p.isOn(ctx, req.Env, s, c, refusal == nil)
		if err != nil {
			return command.Response{}, err
		}
		mark, flip, label := "🚫", "on", req.Say.Sprintf("%s on", c.Name)
		if on {
			mark, flip, label = "✅", "off", req.Say.Sprintf("%s off", c.Name)
		}
		line := mark + " " + markup.Escape(c.Name)
		if why := req.Permits(c); here && on && why != nil {
			line = "🚫 " + markup.Escape(text.Explain(req.Say, why))
		} else if refusal == nil {
			buttons = append(buttons, command.Button(label, text.Clip(prefix+c.Name+" "+flip, 64), c.Name+" "+flip))
		}
		lines = append(lines, line)
	}
	if here {
		lines, buttons = footer(req, lines, buttons)
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

// isOn says how a subject's own switch stands. A workspace can only take away.
func (service) isOn(ctx context.Context, env action.Env, s subject, c action.Capability, known bool) (bool, error) {
	if !known {
		return true, nil
	}
	s.Capability = c.Name
	setting, err := s.setting(ctx, env.DB)
	if setting != nil {
		return *setting, err
	}
	return !c.Owners || s.WorkspaceID != nil || s.PersonID != nil && *s.PersonID == env.Person.ID, err
}

// footer adds the standing grants, whose buttons go first, and the way to other subjects.
func footer(req command.Request, lines []string, buttons []channels.Button) ([]string, []channels.Button) {
	var first []channels.Button
	if len(buttons) > 0 {
		lines = append(lines, "\n"+req.Say.Sprintf("A button switches one for everyone in this workspace."))
	}
	if req.Person.IsOwner && req.Chat.Private() {
		lines = append(lines, req.Say.Sprintf("`/permissions person N` does so for one of /people."))
	} else if req.Person.IsOwner {
		first = append(first, command.Button(req.Say.Sprintf("For this group"), "/permissions group"))
	}
	for i, id := range req.Policy.Grants {
		if i == 0 {
			lines = append(lines, "\n"+req.Say.Sprintf("**Without asking, in this workspace**"))
		}
		lines = append(lines, markup.Code(id))
		if id == action.ConsentGrant {
			lines[len(lines)-1] += " " + req.Say.Sprintf("(received files and images go to remote models)")
		}
		first = append(first, command.Button(req.Say.Sprintf("Revoke %s", id), text.Clip("/permissions revoke "+id, 64), "revoke "+id))
	}
	return lines, append(first, buttons...)
}
