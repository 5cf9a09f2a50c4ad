package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

const chatPage = 10

func (s *Service) command(ctx context.Context, req command.Request) (command.Response, error) {
	response, err := s.respond(ctx, req.Env, req.Args)
	if _, refused := errors.AsType[Refusal](err); refused {
		return req.Refuse(err)
	}
	return response, err
}

func (s *Service) respond(ctx context.Context, env action.Env, args string) (command.Response, error) {
	verb, rest := command.FirstWord(args)
	verb = strings.ToLower(verb)
	isStatus := slices.Contains(task.Statuses, task.Status(verb))
	switch {
	case verb == "add" && rest == "":
		return command.Await(env.Say.Sprintf("What is the task?"), "/tasks add")
	case verb == "add":
		title, note, _ := strings.Cut(rest, "\n")
		return command.Do("add_task", task.Change{Title: &title, Note: note})
	case verb == "page":
		return s.listReply(ctx, env, Query{Cursor: rest})
	case rest == "" && (isStatus || verb == "all"):
		return s.listReply(ctx, env, Query{Status: strings.TrimPrefix(verb, "all")})
	case rest == "": // a search for a word that is also a verb
	case isStatus:
		u := Update{ID: rest, Change: task.Change{Status: &verb}}
		if strings.HasPrefix(rest, "~") {
			u.ID, u.Version, _ = strings.Cut(rest, ".")
		}
		return command.Do("update_task", u)
	case verb == "show":
		return s.showReply(ctx, env, rest)
	case verb == "delegate":
		return command.Do("delegate_task", Delegation{ID: rest})
	case verb == "complete":
		return command.Do("complete_tracker_task", Ref{rest})
	case verb == "back":
		if id, note := command.FirstWord(rest); note != "" {
			return command.Do("delegate_task", Delegation{id, note})
		}
		return command.Await(env.Say.Sprintf("What should change?"), "/tasks back "+rest)
	}
	return s.listReply(ctx, env, Query{Status: "open", Text: args})
}

func button(label, args, word string) channels.Button {
	return command.Button(label, "/tasks "+args, word)
}

func shortID(env action.Env, t *task.Task) string {
	if t.Source == task.Local {
		return handle(env, t.ID)
	}
	return t.ID
}

func (s *Service) listReply(ctx context.Context, env action.Env, q Query) (command.Response, error) {
	q.Limit = chatPage
	page, err := s.List(ctx, env, q)
	if err != nil {
		return command.Response{}, err
	}
	lines := []string{env.Say.Sprintf("**Tasks** %d–%d of %d", page.Offset+1, page.Offset+len(page.Tasks), page.Total) + "\n"}
	if page.Total == 0 {
		lines[0] = env.Say.Sprintf("No tasks found.")
	}
	var buttons []channels.Button
	for i, t := range page.Tasks {
		number := strconv.Itoa(page.Offset + i + 1)
		lines = append(lines, fmt.Sprintf("**%s.** %s", number, line(env, t)))
		buttons = append(buttons, button(number, "show "+shortID(env, t), number))
	}
	if page.Next != "" {
		buttons = append(buttons, button(env.Say.Sprintf("Next"), "page "+page.Next, "next"))
	}
	add := button(env.Say.Sprintf("Add"), "add", "add")
	add.Asks = env.Say.Sprintf("What is the task?")
	return command.Markdown(withWarnings(env, lines, page), append(buttons, add)...)
}

func (s *Service) showReply(ctx context.Context, env action.Env, id string) (command.Response, error) {
	t, sources, err := s.Get(ctx, env, id)
	if err != nil {
		return command.Response{}, err
	}
	lines := []string{"**" + markup.Escape(t.Title) + "**", markup.Code(t.ID) + " · " + markup.Escape(details(env, &t))}
	if t.Link != nil {
		lines = append(lines, markup.Escape(t.Link.URL))
	}
	if shown := text.Clip(t.Body, 6000); shown != t.Body {
		lines = append(lines, "", markup.Block("", shown+"…"))
	} else if shown != "" {
		lines = append(lines, "", markup.Block("", shown))
	}
	return command.Markdown(withWarnings(env, lines, TaskPage{Sources: sources}), s.buttons(env, t)...)
}

// buttons are what can be done with a task as it stands.
func (s *Service) buttons(env action.Env, t task.Task) (all []channels.Button) {
	id := shortID(env, &t)
	move := func(label string, to task.Status, word string) channels.Button {
		return button(env.Say.Sprintf(label), fmt.Sprintf("%s %s.%s", to, id, t.Version), word)
	}
	delegate := button(env.Say.Sprintf("Delegate"), "delegate "+id, "delegate")
	switch {
	case t.Source != task.Local:
		all = append(all, delegate)
	case t.Status == task.Review:
		back := button(env.Say.Sprintf("Send back"), "back "+id, "back")
		back.Asks = env.Say.Sprintf("What should change?")
		all = append(all, move("Accept", task.Done, "accept"), back)
	case !t.Status.Open():
		all = append(all, move("Reopen", task.Todo, "reopen"))
	case t.Status != task.InProgress:
		all = append(all, move("Start", task.InProgress, "start"))
		fallthrough
	default:
		all = append(all, move("Done", task.Done, "done"), delegate, move("Cancel task", task.Cancelled, "cancel"))
	}
	if t.Link != nil && s.trackerOf(t.Link.ID()) != nil && env.May(trackers) && len(t.Link.ID()) <= 48 {
		all = append(all, button(env.Say.Sprintf("Complete in the tracker"), "complete "+t.Link.ID(), "complete"))
	}
	return all
}
