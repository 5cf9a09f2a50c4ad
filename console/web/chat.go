package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/lazy"
	"bridge/internal/paging"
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
	Calls []call
	Files []attachment
	// Key is set if it was written here, and so can be edited here.
	Key string
	// IsLast says that nothing follows it but notes for the model.
	IsLast bool
	// Place counts from 1 among its Siblings, of which Previous and Next are its neighbours.
	Place, Siblings int
	Previous, Next  int64
	After           []*notice
}

// attachment is a file of a message, with what is left of it if it is a received image.
type attachment struct {
	prompt.Attachment
	db.GetImageRemainsRow
}

// call is one of the model's, under the title of its action.
type call struct{ Title, Input string }

// notice is a reply that is not in the history: a card, a command's answer, a failure or a file.
type notice struct {
	channels.Reply
	ID   int64
	File string
	// Sound says that the file can be played, and Unheard that it is a recording which has come back.
	Sound, Unheard bool
	// More is the long previews of a card that waits.
	More []extra
	head int64
}

func (c *console) chat(ctx context.Context, env action.Env, query url.Values) (p chatPage, err error) {
	p = chatPage{Parts: c.partsOn(ctx, env, "/"), Past: query.Has("until")}
	if p.Busy, err = env.DB.ChatIsBusy(ctx, env.Chat.ID); err != nil {
		return p, err
	}
	waiting, err := env.DB.ListConsoleWaiting(ctx, env.Chat.ID, env.Dialog.ID)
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
	if p.Busy && len(waiting) == 0 {
		elsewhere, err := env.DB.WorksOnlyElsewhere(ctx, env.Dialog.ID, env.Chat.ID)
		if err != nil {
			return p, err
		}
		p.Busy = !elsewhere
	}
	last := paging.Number(query, "until", *cmp.Or(env.Dialog.HeadID, new(int64)))
	if err := p.readHistory(ctx, env, c.Core.Cards(), last); err != nil {
		return p, err
	}
	return p, c.readNotices(ctx, env, &p)
}

func (p *chatPage) readHistory(ctx context.Context, env action.Env, cards *action.Cards, last int64) error {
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
		m, ids := message{Message: rows[i]}, children[parents[i]]
		m.IsLast = !p.Past && !slices.ContainsFunc(rows[i+1:], func(later db.Message) bool { return later.Role != db.RoleNote })
		if at := slices.Index(ids, m.ID); len(ids) > 1 {
			m.Place, m.Siblings = at+1, len(ids)
			m.Previous, m.Next = ids[(at+len(ids)-1)%len(ids)], ids[(at+1)%len(ids)]
		}
		if key, here := strings.CutPrefix(m.Source, Channel+" "); here {
			m.Key = key
		}
		if m.Role == db.RoleUser {
			m.Files, err = attachmentsOf(ctx, env, m.Preface)
		} else {
			m.Calls, err = titled(cards, m.Message.Calls)
		}
		p.Messages = append(p.Messages, m)
	}
	return err
}

func attachmentsOf(ctx context.Context, env action.Env, preface string) (all []attachment, err error) {
	for _, named := range prompt.Attachments(preface) {
		file, id := attachment{Attachment: named}, int64(0)
		if _, notReceived := fmt.Sscanf(named.Path, "image:%d", &id); notReceived == nil {
			if file.GetImageRemainsRow, err = env.DB.GetImageRemains(ctx, id); db.Missing(err) {
				file.Erased = true
			} else if err != nil {
				return nil, err
			}
		}
		all = append(all, file)
	}
	return all, nil
}

func titled(cards *action.Cards, stored []byte) (all []call, _ error) {
	calls, err := dialog.Calls(stored)
	for _, made := range calls {
		if known := cards.Action(made.Name); known != nil {
			made.Name = known.Title
		}
		all = append(all, call{made.Name, made.Input})
	}
	return all, err
}

// previewFile matches the name under which a card attaches a long preview. The console shows that on the card.
var previewFile = lazy.Regexp(`^preview-\d+\.(diff|txt)$`)

// readNotices puts each reply after the message that was the head when it came, and so leaves
// out those of other branches.
func (c *console) readNotices(ctx context.Context, env action.Env, p *chatPage) error {
	rows, err := env.DB.ListConsoleReplies(ctx, env.Chat.ID, env.Dialog.ID)
	if err != nil {
		return err
	}
	var all []*notice
	placed := map[int64]*notice{}
	for _, row := range slices.Backward(rows) {
		n := placed[row.Place]
		if n == nil {
			n = &notice{ID: row.ID, File: row.File, Sound: channels.IsAudio(row.File, ""), head: row.HeadID}
			n.Unheard = n.Sound && !row.Spoken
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
		if n.More, err = c.previewsOf(ctx, env, n.Buttons); err != nil {
			return err
		}
		switch {
		case n.Markdown == "" && n.File == "" && len(n.Buttons) == 0, previewFile().MatchString(n.File):
		case at >= 0:
			p.Messages[at].After = append(p.Messages[at].After, n)
		case n.head == 0 && p.Earlier == nil:
			p.Opening = append(p.Opening, n)
		}
	}
	return nil
}

// previewsOf returns the long previews of the card that the buttons would confirm.
func (c *console) previewsOf(ctx context.Context, env action.Env, buttons []channels.Button) ([]extra, error) {
	for _, button := range buttons {
		if ref, confirms := strings.CutPrefix(button.Command, "/confirm "); confirms {
			shown, err := c.ownCard(ctx, env, action.ParseRef(ref).ID)
			if shown == nil || !shown.Waits {
				return nil, err
			}
			return shown.More, err
		}
	}
	return nil, nil
}

// withoutHistory removes from a reply what the history already shows: the answer that it repeats,
// the line that introduces that answer, and the transcript that it quotes.
func withoutHistory(reply string, history []message) string {
	for _, m := range slices.Backward(history) {
		answer := strings.TrimSpace(m.Text)
		if m.Role != db.RoleAssistant || answer == "" {
			continue
		}
		if rest, stopped := strings.CutPrefix(reply, answer+"\n\n"); stopped && history[len(history)-1].Text == dialog.StoppedNote {
			return rest
		}
		if rest, repeats := strings.CutSuffix("\n\n"+reply, "\n\n"+answer); repeats {
			paragraphs := slices.DeleteFunc(strings.Split(rest, "\n\n"), func(s string) bool {
				return strings.HasSuffix(s, ":") || strings.HasSuffix(s, "：") || strings.HasPrefix(s, "> 🎤")
			})
			return strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
		}
	}
	return reply
}
