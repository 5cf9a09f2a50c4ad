package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/work"
)

// preparation is the work on one message's attachments.
type preparation struct {
	agent *Agent
	db.GetInboundRow
	env action.Env
	say *text.Printer
	// show tells the chat how far the work has come.
	show func(markdown string)
	// problems are told to the sender at once.
	problems []string
	// unheard are recordings that go back with the problems.
	unheard []channels.File
}

// prepare transcribes a message's speech and saves its files. The message keeps its place in
// line, and starts no turn if nothing of it could be used.
func (a *Agent) prepare(ctx context.Context, claim *work.Claim) error {
	row, err := a.DB.GetInbound(ctx, claim.Key)
	if db.Missing(err) || err == nil && row.Inbound.Lane != db.LanePrepare {
		return nil
	} else if err != nil {
		return err
	}
	if a.Guest && !a.Chats.Has(row.Chat.Channel) {
		return work.ErrNotMine
	}
	releaseShare, waited, err := a.prepareShares.Take(ctx, claim, row.Person.ID)
	defer releaseShare()
	if waited && err == nil {
		row, err = a.DB.GetInbound(ctx, claim.Key)
	}
	if err != nil || row.Inbound.Lane != db.LanePrepare {
		return a.Work.Ensure(ctx, prepareKind, claim.Key) // to begin again
	}
	// A command ahead of it may move the chat to another workspace, where its files then belong, unless it has its own dialog.
	if behind, err := a.DB.BehindCommand(ctx, row.Chat.ID, row.Inbound.ID); err != nil {
		return err
	} else if behind && row.Inbound.DialogID == nil {
		return nil // the dialog wakes it when it is first in line
	}
	env, err := a.Env(ctx, a.DB.Queries, *cmp.Or(row.Inbound.DialogID, new(int64)), row.Chat.ID, row.Person.ID)
	if err != nil {
		return err
	}
	stoppable, release := claim.Interruptible(ctx)
	var progress draft
	stopPreview := a.Chats.Preview(ctx, row.Chat, row.Inbound.Message.Anchor, progress.showable)
	p := preparation{agent: a, GetInboundRow: row, env: env, say: env.Say, show: progress.set}
	if err = action.Safely(func() error { return p.gather(stoppable) }); err == nil {
		err = stoppable.Err()
	}
	stopPreview()
	release()
	if err == nil {
		err = claim.Commit(ctx, func(tx *db.Tx) error { return p.store(ctx, tx) })
	}
	if action.ShouldGiveUp(ctx, claim, err) {
		return a.setAside(ctx, claim, db.Sender{Person: row.Person, Chat: row.Chat}, row.Inbound)
	}
	if ctx.Err() == nil && errors.Is(err, context.Canceled) {
		return nil // dropped by /stop
	}
	return err
}

func (p *preparation) gather(ctx context.Context) error {
	m := &p.Inbound.Message
	if m.Unusable != "" {
		p.report(p.say.Sprintf("I cannot use this: %s. I can take text, voice and files.", markup.Escape(text.Label(p.say, m.Unusable))))
	}
	if m.History != "" {
		earlier, err := p.agent.Chats.History(ctx, p.Chat.Channel, m.History)
		if err != nil {
			p.report(p.say.Sprintf("I could not read the earlier messages here: %s.", p.reason(err)))
		}
		m.Quotes = append(p.agent.redactQuotes(earlier), m.Quotes...)
	}
	for i, file := range m.Files {
		if err := p.receive(ctx, file, fmt.Sprintf("%d.%d", p.Inbound.ID, i)); err != nil {
			return err
		}
	}
	m.Files = nil
	return nil
}

func (p *preparation) report(problem string) {
	p.problems = append(p.problems, problem)
	p.Inbound.Prepared.Missing = p.problems
}

// reason words a channel's error, which is fit to show only if it is a refusal.
func (p *preparation) reason(err error) string {
	if refused, ok := errors.AsType[*channels.Refused](err); ok {
		return markup.Escape(text.Label(p.say, refused.Reason))
	}
	return p.say.Sprintf("the download kept failing, so please send it again")
}

func (p *preparation) receive(ctx context.Context, file channels.File, key string) error {
	name := markup.Code(text.Line(cmp.Or(file.Name, p.say.Sprintf("the attachment")), 100))
	limit := int64(p.agent.Limits.FileMiB) << 20
	if platform := p.agent.Chats.Limits(p.Chat.Channel).Download; platform > 0 {
		limit = min(limit, platform)
	}
	spool, err := os.CreateTemp("", "bridge-")
	if err != nil {
		return err
	}
	defer spool.Close()
	if err := os.Remove(spool.Name()); err != nil {
		return err
	}
	size := file.Size
	if size <= limit {
		if file.Speech {
			p.agent.Transcriber.Warm()
		}
		size, err = p.agent.Chats.Fetch(ctx, p.Chat.Channel, file, spool, limit)
	}
	switch content := io.NewSectionReader(spool, 0, size); {
	case err != nil:
		p.report(p.say.Sprintf("I could not fetch %s: %s.", name, p.reason(err)))
	case size > limit:
		p.report(p.say.Sprintf("I did not take %s, because it is larger than the limit of %d MiB.", name, limit>>20))
	default:
		caption, err := p.caption(ctx)
		if err != nil {
			return err
		}
		return p.use(ctx, feature.Attachment{File: file, Content: content, Key: key, Text: caption}, name)
	}
	return nil
}

// use hears a recording, offers it or an image to the features, and saves any other file.
func (p *preparation) use(ctx context.Context, file feature.Attachment, name string) error {
	prepared, taken := &p.Inbound.Prepared, file.Speech
	failed := file.Speech && p.hear(ctx, file.File, file.Content)
	for _, f := range p.agent.features {
		if f.Receive == nil || !file.Speech && !strings.HasPrefix(file.MIME, "image/") {
			continue
		}
		received, err := f.Receive(ctx, p.env, file)
		if err != nil {
			return err
		}
		if failed && received.MayKeep {
			p.giveBack(file.File, file.Content)
		}
		if received.Note != "" {
			prepared.Notes, taken = append(prepared.Notes, received.Note), true
		}
		if received.Call != nil {
			prepared.Calls = append(prepared.Calls, *received.Call)
		}
	}
	if taken {
		return nil
	}
	if saved, err := p.env.Folder.Receive(file.Name, file.MIME, file.Content); err != nil {
		p.report(p.say.Sprintf("I could not save %s: %s.", name, markup.Escape(text.Explain(p.say, err))))
	} else {
		prepared.Saved = append(prepared.Saved, saved)
	}
	return nil
}

func (p *preparation) store(ctx context.Context, tx *db.Tx) error {
	m, prepared := p.Inbound.Message, p.Inbound.Prepared
	pinned, err := tx.MarkPrepared(ctx, p.Inbound.ID, m, prepared)
	if db.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	usable := len(p.problems) == 0 || m.Text != "" || len(prepared.Transcripts)+len(prepared.Saved)+len(prepared.Calls) > 0
	if !usable {
		if err := tx.FinishInbound(ctx, []int64{p.Inbound.ID}); err != nil {
			return err
		}
	}
	if len(p.problems) > 0 {
		reply := channels.Reply{Markdown: strings.Join(p.problems, "\n"), Anchor: m.Anchor, Interim: usable, Streamed: true}
		reply.Files, reply.Dialog = p.unheard, *cmp.Or(pinned, new(int64))
		if err := p.agent.Chats.Post(ctx, tx, p.Chat.ID, reply); err != nil {
			return err
		}
	}
	if pinned != nil {
		p.agent.Work.Wake(ctx, tx, dialogKind, *pinned)
	}
	return p.agent.wakeChat(ctx, tx, p.Chat.ID)
}
