package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/paging"
	"bridge/llm"
)

const messagesShown = 40

type chatPage struct {
	Parts partsIn
	// Opening is what Bridge said before the first message.
	Opening  []*notice
	Messages []message
	// Earlier is the message before those shown, if there is one. Past says that later ones are not shown.
	Earlier *int64
	Past    bool
	// Waiting has what has been sent and is not in the history yet. It is empty for a file.
	Waiting []string
	Busy    bool
}

type message struct {
	db.Message
	Calls []llm.Call
	// Key is set if it was written here, and so can be edited here.
	Key    string
	IsHead bool
	// Place counts from 1 among its Siblings, of which Previous and Next are its neighbours.
	Place, Siblings int
	Previous, Next  int64
	After           []*notice
}

// notice is a reply that is not in the history: a card, a command's answer, a failure or a file.
type notice struct {
	channels.Reply
	ID   int64
	File string
	head int64
}

func (c *console) chat(ctx context.Context, env action.Env, query url.Values) (p chatPage, err error) {
	p = chatPage{Parts: c.partsOn(ctx, env, "/"), Past: query.Has("until")}
	if p.Busy, err = env.DB.ChatIsBusy(ctx, env.Chat.ID); err != nil {
		return p, err
	}
	waiting, err := env.DB.ListConsoleWaiting(ctx, env.Chat.ID)
	if err != nil {
		return p, err
	}
	for _, row := range waiting {
		m := db.Inbound{Prepared: row.Prepared}
		if err := json.Unmarshal(row.Message, &m.Message); err != nil {
			return p, err
		}
		if !m.Message.Pressed {
			p.Waiting = append(p.Waiting, m.Words())
		}
	}
	last := paging.Number(query, "until", *cmp.Or(env.Dialog.HeadID, new(int64)))
	if err := p.readHistory(ctx, env, last); err != nil {
		return p, err
	}
	return p, p.readNotices(ctx, env)
}

func (p *chatPage) readHistory(ctx context.Context, env action.Env, last int64) error {
	rows, err := env.DB.PageMessages(ctx, last, env.Dialog.ID, messagesShown)
	if err != nil || len(rows) == 0 {
		return err
	}
	p.Earlier = rows[0].ParentID
	var parents []int64
	for _, row := range rows {
		parents = append(parents, *cmp.Or(row.ParentID, new(int64)))
	}
	siblings, err := env.DB.ListSiblings(ctx, parents, env.Dialog.ID)
	children := map[int64][]int64{}
	for _, sibling := range siblings {
		children[sibling.Parent] = append(children[sibling.Parent], sibling.ID)
	}
	for i := 0; i < len(rows) && err == nil; i++ {
		m, ids := message{Message: rows[i], IsHead: !p.Past && i == len(rows)-1}, children[parents[i]]
		if at := slices.Index(ids, m.ID); len(ids) > 1 {
			m.Place, m.Siblings = at+1, len(ids)
			m.Previous, m.Next = ids[(at+len(ids)-1)%len(ids)], ids[(at+1)%len(ids)]
		}
		if key, here := strings.CutPrefix(m.Source, Channel+" "); here {
			m.Key = key
		}
		m.Calls, err = dialog.Calls(m.Message.Calls)
		p.Messages = append(p.Messages, m)
	}
	return err
}

// readNotices puts each reply after the message that was the head when it came, and so leaves
// out those of other branches.
func (p *chatPage) readNotices(ctx context.Context, env action.Env) error {
	rows, err := env.DB.ListConsoleReplies(ctx, env.Chat.ID, env.Dialog.ID)
	if err != nil {
		return err
	}
	var all []*notice
	placed := map[int64]*notice{}
	for _, row := range slices.Backward(rows) {
		n := placed[row.Place]
		if n == nil {
			n = &notice{ID: row.ID, File: row.File, head: row.HeadID}
			placed[row.Place] = n
			all = append(all, n)
		}
		n.Reply = channels.Reply{}
		if err := json.Unmarshal(row.Reply, &n.Reply); err != nil {
			return err
		}
	}
	for _, n := range all {
		at := slices.IndexFunc(p.Messages, func(m message) bool { return m.ID == n.head })
		n.Markdown = withoutHistory(n.Markdown, p.Messages[:at+1])
		switch {
		case n.Markdown == "" && n.File == "" && len(n.Buttons) == 0:
		case at >= 0:
			p.Messages[at].After = append(p.Messages[at].After, n)
		case n.head == 0 && p.Earlier == nil:
			p.Opening = append(p.Opening, n)
		}
	}
	return nil
}

// withoutHistory removes from a reply what the history already shows: the answer that it repeats,
// the line that introduces that answer, and the transcript that it quotes.
func withoutHistory(reply string, history []message) string {
	for _, m := range slices.Backward(history) {
		answer := strings.TrimSpace(m.Text)
		rest, repeats := strings.CutSuffix("\n\n"+reply, "\n\n"+answer)
		if m.Role == db.RoleAssistant && answer != "" && repeats {
			paragraphs := slices.DeleteFunc(strings.Split(rest, "\n\n"), func(s string) bool {
				return strings.HasSuffix(s, ":") || strings.HasSuffix(s, "：") || strings.HasPrefix(s, "> 🎤")
			})
			return strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
		}
	}
	return reply
}
