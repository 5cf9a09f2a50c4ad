package mail

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

const chatPage, chatMailBytes, maxButtonBytes = 10, 6000, 64

func (s *service) command(ctx context.Context, req command.Request) (command.Response, error) {
	response, err := s.respond(ctx, req.Env, req.Args)
	if err != nil && ctx.Err() == nil { // a mail server's failure is not ours to try again
		return req.Refuse(err)
	}
	return response, err
}

func (s *service) respond(ctx context.Context, env action.Env, args string) (command.Response, error) {
	verb, rest := command.FirstWord(args)
	id, more := command.FirstWord(rest)
	_, _, isID := parseID(id)
	verb = strings.ToLower(verb)
	switch {
	case verb == "search" && rest == "":
		return command.Await(env.Say.Sprintf("What should I look for?"), "/mail search")
	case verb == "search":
		return s.list(ctx, env, session.search, "", rest)
	case verb == "triage":
		if !isID {
			id, more = "", rest
		}
		return s.list(ctx, env, session.triage, id, more)
	case verb == "send" && rest == "":
		return command.Markdown(env.Say.Sprintf("Write `/mail send ADDRESS SUBJECT`, with the text on the lines below."))
	case verb == "send" && strings.Contains(id, "@"):
		head, body, _ := strings.Cut(rest, "\n")
		_, subject := command.FirstWord(head)
		return command.Do("mail_send", message{To: strings.Split(id, ","), Subject: subject, Text: body})
	case !isID: // a search for a word that may also be a verb
	case verb == "from":
		return s.list(ctx, env, session.search, id, more)
	case verb == "read":
		return s.open(ctx, env, id)
	case verb == "reply" && more == "":
		return command.Await(env.Say.Sprintf("What is your reply?"), "/mail reply "+id)
	case verb == "reply":
		return command.Do("mail_send", message{Answers: id, Text: more})
	case verb == "move" && more == "":
		return command.Await(env.Say.Sprintf("To which folder?"), "/mail move "+id)
	case verb == "move":
		return command.Do("mail_move", move{[]string{id}, more})
	case verb == "archive":
		return command.Do("mail_archive", idsInput{[]string{id}})
	case verb == "mark":
		return command.Do("mail_flag", flagInput{[]string{id}, more})
	}
	return s.list(ctx, env, session.search, "", args)
}

// parseQuery reads words and the filters among them. A folder's name, which may have spaces, is last.
func parseQuery(typed string) (q query) {
	for word, rest := command.FirstWord(typed); word != ""; word, rest = command.FirstWord(rest) {
		switch name, value, filter := strings.Cut(word, ":"); {
		case strings.EqualFold(word, "unread"):
			q.Unread = true
		case strings.EqualFold(word, "flagged"):
			q.Flagged = true
		case filter && strings.EqualFold(name, "from"):
			q.From = value
		case filter && strings.EqualFold(name, "since"):
			q.Since = value
		case filter && strings.EqualFold(name, "before"):
			q.Before = value
		case filter && strings.EqualFold(name, "in"):
			q.Folder, rest = value+" "+rest, ""
		default:
			q.Words += " " + word
		}
	}
	return q
}

func button(env action.Env, label, args, asks string) channels.Button {
	return channels.Button{
		Label: env.Say.Sprintf(label), Command: strings.TrimSpace("/mail " + args),
		Asks: env.Say.Sprintf(asks), Words: []string{strings.ToLower(label)},
	}
}

// finder is session.search or session.triage.
type finder = func(session, context.Context, query) (page, error)

func (s *service) list(ctx context.Context, env action.Env, find finder, cursor, typed string) (command.Response, error) {
	q := parseQuery(typed)
	q.Cursor, q.size = cursor, chatPage
	p, err := inSession(s, find)(ctx, env, q)
	if err != nil {
		return command.Response{}, err
	}
	lines := []string{"**" + markup.Escape(p.where()) + "**"}
	if len(p.items) == 0 {
		lines[0] = env.Say.Sprintf("No mail found in %s.", markup.Escape(p.where()))
	}
	var buttons []channels.Button
	for i, m := range p.items {
		lines = append(lines, fmt.Sprintf("**%d.** %s", i+1, markup.Escape(p.line(env, m))))
		buttons = append(buttons, command.Button(strconv.Itoa(i+1), "/mail read "+m.id, strconv.Itoa(i+1)))
	}
	if p.warning != "" {
		lines = append(lines, "⚠️ "+markup.Escape(p.warning))
	}
	if next := button(env, "Next", "from "+p.next+" "+typed, ""); p.next != "" && len(next.Command) <= maxButtonBytes {
		buttons = append(buttons, next)
	} else if p.next != "" {
		lines = append(lines, env.Say.Sprintf("For more, send %s", markup.Code(next.Command)))
	}
	triage := button(env, "Triage", "triage "+strings.TrimSpace(cursor+" "+typed), "")
	if len(untriaged(p.items)) > 0 && len(triage.Command) <= maxButtonBytes {
		buttons = append(buttons, triage)
	}
	return command.Markdown(strings.Join(lines, "\n\n"), append(buttons, button(env, "Search", "search", "What should I look for?"))...)
}

func (s *service) open(ctx context.Context, env action.Env, id string) (command.Response, error) {
	t, err := inSession(s, session.thread)(ctx, env, id)
	if err != nil {
		return command.Response{}, err
	}
	flag, seen := button(env, "Flag", "mark "+id+" flagged", ""), button(env, "Mark read", "mark "+id+" read", "")
	if t.asked.Has(imap.FlagFlagged) {
		flag = button(env, "Unflag", "mark "+id+" unflagged", "")
	}
	if t.asked.Has(imap.FlagSeen) {
		seen = button(env, "Mark unread", "mark "+id+" unread", "")
	}
	whole := strings.Join(t.texts, separator)
	response, err := command.Markdown(markup.Block("", whole), button(env, "Reply", "reply "+id, "What is your reply?"),
		button(env, "Archive", "archive "+id, ""), button(env, "Move", "move "+id, "To which folder?"), flag, seen)
	if len(whole) > chatMailBytes {
		note := env.Say.Sprintf("The whole thread is in %s.", markup.Code("thread.txt"))
		response.Markdown = markup.Block("", text.Clip(t.askedText, chatMailBytes)) + "\n\n" + note
		response.Files = []channels.File{{Name: "thread.txt", MIME: "text/plain; charset=utf-8", Data: []byte(whole)}}
	}
	return response, err
}
