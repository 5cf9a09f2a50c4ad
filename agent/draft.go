package agent

import (
	"context"
	"strconv"
	"strings"

	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// draft gathers what one step adds to a turn. Nothing of it is stored until commit, so a step
// that is cut short is simply taken again.
type draft struct {
	*scene
	db.Sender
	say *text.Printer

	current     db.Turn // its ID is zero until the first commit
	entries     []dialog.Entry
	taken       []int64 // the waiting messages that are now entries
	told        []db.Call
	transcripts []string
}

func (s *scene) newDraft(asker db.Sender, turn db.Turn) *draft {
	return &draft{scene: s, Sender: asker, say: text.For(asker.Person.Language), current: turn}
}

func (s *scene) beginTurn(first db.ListWaitingRow) *draft {
	return s.newDraft(sender(first), db.Turn{
		DialogID: s.dialog.Dialog.ID, ChatID: first.Chat.ID, PersonID: first.Person.ID,
		State: db.TurnStateOpen, Position: s.dialog.Length,
	})
}

func (s *scene) continueTurn() *draft {
	return s.newDraft(db.Sender{Person: s.turn.Person, Chat: s.turn.Chat}, s.turn.Turn)
}

func (d *draft) add(entry dialog.Entry) {
	d.entries = append(d.entries, entry)
	d.current.ReadOutside = d.current.ReadOutside || entry.Outside
}

// take joins the asker's messages at the front of a line to the turn: one at least, and more
// while they fit in budget tokens.
func (d *draft) take(line []db.ListWaitingRow, budget int64) {
	for i, row := range line {
		m := row.Inbound
		if m.Lane != db.LaneDialog || m.PersonID != d.Person.ID || m.ChatID != d.Chat.ID || isCommand(row) || i > 0 && mayCorrect(row) {
			return
		}
		in := prompt.Receive(m, row.Person.Name, d.Zone)
		entry := dialog.Entry{Role: db.RoleUser, Preface: in.Preface, Text: in.Text, Outside: in.Outside}
		if budget -= entry.Tokens(); budget < 0 && i > 0 {
			return
		}
		d.add(entry)
		d.taken, d.transcripts = append(d.taken, m.ID), append(d.transcripts, m.Prepared.Transcripts...)
		d.current.Anchor, d.current.ByVoice = m.Message.Anchor, m.Prepared.Heard != ""
		if m.Prepared.Corrects != nil {
			d.current.Corrects = m.Prepared.Corrects.Revision
		}
	}
}

// takeNews adds the outcomes that came after their calls had been answered.
func (d *draft) takeNews(ctx context.Context, pageBytes int) error {
	if !d.dialog.HasNews {
		return nil
	}
	calls, err := d.DB.ListNews(ctx, d.dialog.Dialog.ID)
	for _, call := range calls {
		if news := d.Actions.News(call, pageBytes); news != "" {
			d.add(dialog.Entry{Role: db.RoleNote, Text: news, Outside: call.Outside})
		}
	}
	d.told = append(d.told, calls...)
	return err
}

// commit stores the draft, and sends the reply if it says anything.
func (d *draft) commit(ctx context.Context, reply channels.Reply) error {
	return d.claim.Commit(ctx, func(tx *db.Tx) error {
		turn, err := d.save(ctx, tx)
		if err != nil {
			return err
		}
		return d.post(ctx, tx, turn, reply)
	})
}

// fail ends the turn with one sentence and a Retry button. Its completed steps are kept.
func (d *draft) fail(ctx context.Context, sentence string) error {
	d.current.State = db.TurnStateFailed
	return d.commit(ctx, channels.Reply{Markdown: sentence})
}

func (d *draft) post(ctx context.Context, tx *db.Tx, turn int64, reply channels.Reply) error {
	if d.current.State == db.TurnStateFailed {
		reply.Buttons = []channels.Button{{Label: d.say.Sprintf("Retry"), Command: "/retry " + strconv.FormatInt(turn, 10), Words: []string{"retry"}}}
	}
	d.quoteTranscripts(&reply)
	if strings.TrimSpace(reply.Markdown) == "" {
		return nil
	}
	reply.Anchor, reply.Streamed = d.current.Anchor, true
	return d.Chats.Post(ctx, tx, d.Chat.ID, reply)
}

// transcriptBytes is how much of what was heard is quoted. A longer transcript is attached.
const transcriptBytes = 1500

func (d *draft) quoteTranscripts(reply *channels.Reply) {
	if len(d.transcripts) == 0 {
		return
	}
	whole := strings.Join(d.transcripts, "\n\n")
	reply.Markdown = "> 🎤 " + markup.Escape(text.Line(whole, transcriptBytes)) + "\n\n" + reply.Markdown
	if len(whole) > transcriptBytes {
		reply.Files = append(reply.Files, channels.File{Name: "transcript.txt", MIME: "text/plain; charset=utf-8", Data: []byte(whole)})
	}
}

// save returns the turn's id.
func (d *draft) save(ctx context.Context, tx *db.Tx) (int64, error) {
	turn, err := saveTurn(ctx, tx, d.current)
	if err != nil {
		return 0, err
	}
	if err := dialog.Append(ctx, tx, d.dialog, turn, d.entries); err != nil {
		return 0, err
	}
	for _, call := range d.told {
		if err := tx.MarkTold(ctx, call.ID, call.State); err != nil {
			return 0, err
		}
	}
	if d.current.ToSpeak != "" {
		d.Work.Wake(ctx, tx, speakKind, turn)
	}
	if len(d.taken) == 0 {
		return turn, nil
	}
	return turn, tx.FinishInbound(ctx, d.taken)
}

func saveTurn(ctx context.Context, tx *db.Tx, t db.Turn) (int64, error) {
	if t.ID == 0 {
		return tx.CreateTurn(ctx, db.CreateTurnParams{
			DialogID: t.DialogID, ChatID: t.ChatID, PersonID: t.PersonID, Position: t.Position,
			Anchor: t.Anchor, State: t.State, Steps: t.Steps, Corrects: t.Corrects, ReadOutside: t.ReadOutside, ByVoice: t.ByVoice,
			ToSpeak: t.ToSpeak, Model: t.Model, InputTokens: t.InputTokens, CachedTokens: t.CachedTokens, OutputTokens: t.OutputTokens,
		})
	}
	return t.ID, tx.UpdateTurn(ctx, db.UpdateTurnParams{
		ID: t.ID, Anchor: t.Anchor, State: t.State, Steps: t.Steps, Corrects: t.Corrects, ReadOutside: t.ReadOutside, ByVoice: t.ByVoice,
		ToSpeak: t.ToSpeak, Model: t.Model, InputTokens: t.InputTokens, CachedTokens: t.CachedTokens, OutputTokens: t.OutputTokens,
	})
}
