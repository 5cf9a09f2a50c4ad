package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
)

// draft gathers what one step adds to a turn. Nothing of it is stored until commit, so a step
// that is cut short is simply taken again.
type draft struct {
	*scene
	// env is the asker's. Until setUp it has only who and where they are.
	env action.Env
	answerer
	wording assistant.Wording

	current db.Turn // its ID is zero until the first commit
	entries []dialog.Entry
	// taken is the waiting messages that are now entries, and firstCalls are to be made for them.
	taken      []int64
	firstCalls []llm.Call
	// transcripts and notices go above the reply.
	transcripts, notices []string
	// latest is the end of the conversation, once a request has been made of it.
	latest dialog.Latest
	// answerMark is private if the request held private text, which its answer may repeat.
	answerMark trust.Mark
	// final says that nothing is left to do after this step.
	final bool
	// spent is the usage that has yet to be stored.
	spent []db.RecordUsageParams
	// writes commit with the turn, whose id they are given.
	writes []func(ctx context.Context, tx *db.Tx, turn int64) error
}

func (s *scene) newDraft(asker db.Sender, turn db.Turn) *draft {
	env := action.Env{Person: asker.Person, Chat: asker.Chat, Say: text.For(asker.Person.Language), Zone: s.Zone, PageBytes: s.Limits.ResultKiB << 10}
	return &draft{scene: s, env: env, current: turn}
}

func (s *scene) beginTurn(first db.ListWaitingRow) *draft {
	turn := db.Turn{
		DialogID: s.dialog.Dialog.ID, ChatID: first.Chat.ID, PersonID: first.Person.ID,
		State: db.TurnStateOpen, Position: s.dialog.Length, OnlyThese: first.Inbound.Prepared.Only,
	}
	if correction := first.Inbound.Prepared.Corrects; correction != nil {
		turn.Corrects, turn.OnlyThese = correction.Revision, correction.Capabilities
	}
	return s.newDraft(sender(first), turn)
}

func (s *scene) continueTurn() *draft {
	return s.newDraft(db.Sender{Person: s.turn.Person, Chat: s.turn.Chat}, s.turn.Turn)
}

// setUp reads who answers, and what they may do. trouble says why nobody can.
func (d *draft) setUp(ctx context.Context) (trouble, err error) {
	env, err := d.envOf(ctx, d.DB.Queries, d.dialog, db.Sender{Person: d.env.Person, Chat: d.env.Chat})
	if err != nil {
		return nil, err
	}
	d.answerer, trouble = d.answererOf(env)
	d.env = d.narrow(ctx, env, d.current.OnlyThese)
	d.env.Turn.ReadOutside, d.env.Turn.InView = d.current.ReadOutside, trust.OutsideIf(d.current.SawOutside)
	d.env.Turn.Withholds = d.dialog.HeadLocalOnly && slices.ContainsFunc(d.Models.All(), func(p *models.Profile) bool { return !d.mayReadFiles(p) })
	return cmp.Or(env.Permits(action.Basics), trouble), nil
}

// add appends an entry to the turn. One that has no mark is in the core's own words.
func (d *draft) add(entry dialog.Entry) {
	entry.Mark = entry.Mark.With(trust.Own)
	d.entries = append(d.entries, entry)
	d.current.ReadOutside = d.current.ReadOutside || entry.Mark.IsOutside()
}

func (d *draft) write(fn func(ctx context.Context, tx *db.Tx, turn int64) error) {
	d.writes = append(d.writes, fn)
}

// take joins the asker's messages at the front of a line to the turn: one at least, and more
// while they fit in budget tokens.
func (d *draft) take(line []db.ListWaitingRow, budget int64) {
	for i, row := range line {
		m := row.Inbound
		if m.Lane != db.LaneDialog || m.PersonID != d.env.Person.ID || m.ChatID != d.env.Chat.ID || isCommand(row) {
			return
		}
		startsTurn := m.Edits != "" || m.Prepared.Only != nil || m.Prepared.Corrects != nil
		if startsTurn && (i > 0 || d.current.ID != 0) || i > 0 && mayCorrect(row) {
			return
		}
		in := prompt.Receive(m, row.Person.Name, d.env.Zone)
		before, after := d.wording.Around(in.Time)
		entry := dialog.Entry{Role: db.RoleUser, Source: source(m), Preface: in.Preface + before, Text: in.Text, Postscript: after, Mark: in.Mark}
		if budget -= entry.Tokens(); budget < 0 && i > 0 {
			return
		}
		d.add(entry)
		d.taken, d.transcripts = append(d.taken, m.ID), append(d.transcripts, m.Prepared.Transcripts...)
		d.current.Anchor, d.current.ByVoice = cmp.Or(m.Message.Anchor, d.current.Anchor), m.Prepared.Heard != ""
		for n, call := range m.Prepared.Calls {
			d.firstCalls = append(d.firstCalls, llm.Call{ID: fmt.Sprintf("auto_%d_%d", m.ID, n), Name: call.Action, Input: call.Input})
		}
	}
}

// source is the same for every version of a message.
func source(m db.Inbound) string { return m.Channel + " " + cmp.Or(m.Edits, m.Key) }

func (d *draft) markTold(call db.Call) {
	if call.Told != call.State {
		d.write(func(ctx context.Context, tx *db.Tx, _ int64) error { return tx.MarkTold(ctx, call.ID, call.State) })
	}
}

// save stores the draft, and returns the turn's id and the dialog's new head.
func (d *draft) save(ctx context.Context, tx *db.Tx, entries []dialog.Entry) (turn int64, head *int64, err error) {
	// These two travel with the turn's query, so both have been read before anything follows it.
	if len(d.taken) > 0 {
		tx.Later(func(q *db.Queries) error { return finishWaiting(ctx, q, d.taken...) })
	}
	dialog.Number(ctx, tx, entries)
	if turn, err = saveTurn(ctx, tx, d.current); err != nil {
		return 0, nil, err
	}
	if head, err = dialog.Append(ctx, tx, d.dialog, turn, entries); err != nil {
		return 0, nil, err
	}
	d.saveUsage(ctx, tx, turn)
	for _, write := range d.writes {
		if err := write(ctx, tx, turn); err != nil {
			return 0, nil, err
		}
	}
	d.changed(ctx, tx, d.dialog.Dialog.ID)
	return turn, head, nil
}

var errTaken = errors.New("another dialog has taken the message")

// finishWaiting finishes messages, and fails if any no longer waits.
func finishWaiting(ctx context.Context, q *db.Queries, ids ...int64) error {
	if n, err := q.TakeInbound(ctx, ids); err != nil || int(n) == len(ids) {
		return err
	}
	return errTaken
}

func saveTurn(ctx context.Context, tx *db.Tx, t db.Turn) (int64, error) {
	if t.ID == 0 {
		return tx.CreateTurn(ctx, db.CreateTurnParams{
			DialogID: t.DialogID, ChatID: t.ChatID, PersonID: t.PersonID, Position: t.Position,
			Anchor: t.Anchor, State: t.State, Steps: t.Steps, Corrects: t.Corrects, OnlyThese: t.OnlyThese,
			ReadOutside: t.ReadOutside, SawOutside: t.SawOutside, ByVoice: t.ByVoice, ToSpeak: t.ToSpeak,
		})
	}
	return t.ID, tx.UpdateTurn(ctx, db.UpdateTurnParams{
		ID: t.ID, Anchor: t.Anchor, State: t.State, Steps: t.Steps, Corrects: t.Corrects, OnlyThese: t.OnlyThese,
		ReadOutside: t.ReadOutside, SawOutside: t.SawOutside, ByVoice: t.ByVoice, ToSpeak: t.ToSpeak,
	})
}
