package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/feature"
	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/llm"
	"bridge/llm/models"
	"bridge/work"
)

// turnStep gathers what one step adds to a turn. Nothing of it is stored until commit, so a step
// that is cut short is simply taken again.
type turnStep struct {
	agent *Agent
	claim *work.Claim
	// dialog, ownPolicy and waiting are as the step found them.
	ownPolicy db.GetPolicyRow
	dialog    db.GetDialogRow
	waiting   []db.ListWaitingRow
	// env is the asker's. Until chooseAnswerer it has only who and where they are.
	env action.Env
	feature.Answerer
	// fellBack says that Profile is the fallback of the dialog's own model.
	fellBack bool
	wording  assistant.Wording

	turn    db.Turn // Its ID is zero until the first commit.
	entries []dialog.Entry
	// taken is the waiting messages that are now entries. firstCalls are the calls that their
	// preparation has asked for, which are made before the model is called.
	taken      []int64
	firstCalls []llm.Call
	// transcripts and notices go above the reply.
	transcripts, notices []string
	// latest is the end of the conversation, once a request has been made of it.
	latest dialog.Latest
	// answerMark is private if the request held private text, which its answer may repeat.
	answerMark trust.Mark
	// unfinished is the dialog state's.
	unfinished *dialog.Entry
	// recalled says that the features have been asked what bears on the message.
	recalled bool
	// final says that nothing is left to do after this step.
	final bool
	// spent is the usage that has yet to be stored.
	spent []db.RecordUsageParams
	// hasSequel says that the answer is to be spoken, or the dialog to be named.
	hasSequel bool
	// writes commit with the turn.
	writes []func(context.Context, *db.Tx) error
}

func (s *dialogState) newStep(asker db.Sender, turn db.Turn) *turnStep {
	env := s.agent.baseEnv(asker)
	env.Job = s.dialog.JobID
	return &turnStep{
		agent: s.agent, claim: s.claim,
		dialog: s.dialog, ownPolicy: s.ownPolicy, waiting: s.waiting, env: env, turn: turn, unfinished: s.unfinished,
	}
}

func (s *dialogState) beginTurn(first db.ListWaitingRow) *turnStep {
	turn := db.Turn{
		DialogID: s.dialog.Dialog.ID, ChatID: first.Chat.ID, PersonID: first.Person.ID,
		State: db.TurnStateOpen, Position: s.dialog.Length, OnlyThese: first.Inbound.Prepared.Only,
	}
	if correction := first.Inbound.Prepared.Corrects; correction != nil {
		turn.Corrects = correction.Revision
	}
	return s.newStep(sender(first), turn)
}

func (s *dialogState) continueTurn() *turnStep {
	return s.newStep(db.Sender{Person: s.turn.Person, Chat: s.turn.Chat}, s.turn.Turn)
}

// chooseAnswerer reads who answers, and what they may do. obstacle says why nobody can.
func (t *turnStep) chooseAnswerer(ctx context.Context) (obstacle, err error) {
	env := t.agent.envWithoutPolicy(t.agent.DB.Queries, t.dialog, db.Sender{Person: t.env.Person, Chat: t.env.Chat})
	if own := t.dialog.Dialog.PersonID; own != nil && *own == env.Person.ID {
		env.Policy = t.ownPolicy
	} else if env.Policy, err = env.DB.GetPolicy(ctx, env.Person.ID, env.Dialog.ID); err != nil {
		return nil, err
	}
	t.Answerer, obstacle = t.agent.AnswererOf(env)
	t.env = forAnswerer(ctx, t.Answerer, env, t.turn.OnlyThese)
	t.env.Turn.InView = trust.OutsideIf(t.turn.SawOutside)
	needsConsent := func(p *models.Profile) bool { return !t.mayReadFiles(p) }
	t.env.Turn.HoldsPrivate = t.dialog.HeadLocalOnly && slices.ContainsFunc(t.agent.Models.All(), needsConsent)
	if refusal := env.Permits(action.Basics); refusal != nil {
		return refusal, nil
	}
	return obstacle, nil
}

// add appends an entry to the turn. One that has no mark is in the core's own words.
func (t *turnStep) add(entry dialog.Entry) {
	entry.Mark = entry.Mark.With(trust.Own)
	t.entries = append(t.entries, entry)
	t.turn.ReadOutside = t.turn.ReadOutside || entry.Mark.IsOutside()
}

func (t *turnStep) atCommit(fn func(context.Context, *db.Tx) error) {
	t.writes = append(t.writes, fn)
}

// take adds the asker's first waiting messages to the turn: one at least, and more while they fit in
// budget tokens.
func (t *turnStep) take(waiting []db.ListWaitingRow, budget int64) {
	for i, row := range waiting {
		m := row.Inbound
		if m.Lane != db.LaneDialog || m.PersonID != t.env.Person.ID || m.ChatID != t.env.Chat.ID || t.agent.isCommand(row) {
			return
		}
		startsTurn := m.Edits != "" || m.Prepared.Only != nil || m.Prepared.Corrects != nil
		if startsTurn && (i > 0 || t.turn.ID != 0) || i > 0 && t.agent.mayCorrect(row) {
			return
		}
		in := prompt.Receive(m, row.Person.Name, t.env.Zone)
		before, after := t.wording.Around(in.Time)
		entry := dialog.Entry{Role: db.RoleUser, Source: source(m), Preface: in.Preface + before, Text: in.Text, Postscript: after, Mark: in.Mark}
		if budget -= entry.Tokens(); budget < 0 && i > 0 {
			return
		}
		t.add(entry)
		t.closeQuestion(row)
		t.taken, t.transcripts = append(t.taken, m.ID), append(t.transcripts, m.Prepared.Transcripts...)
		t.turn.Anchor, t.turn.ByVoice = cmp.Or(m.Message.Anchor, t.turn.Anchor), m.Prepared.Heard != ""
		for n, call := range m.Prepared.Calls {
			t.firstCalls = append(t.firstCalls, llm.Call{ID: fmt.Sprintf("auto_%d_%d", m.ID, n), Name: call.Action, Input: call.Input})
		}
	}
}

// source is the same for every version of a message.
func source(m db.Inbound) string { return m.Channel + " " + cmp.Or(m.Edits, m.Key) }

func (t *turnStep) markTold(call db.Call) {
	if call.Told != call.State {
		t.atCommit(func(ctx context.Context, tx *db.Tx) error { return tx.MarkTold(ctx, call.ID, call.State) })
	}
}

// savedStep is what storing a step has given. Its fields are set once the transaction has been flushed.
type savedStep struct {
	turn db.Turn
	head *int64
}

// save stores the step. A plain answer needs nothing back, and so goes out with the commit.
func (t *turnStep) save(ctx context.Context, tx *db.Tx, entries []dialog.Entry) (*savedStep, error) {
	for _, id := range t.taken {
		tx.Next.TakeInbound(id)
	}
	saved := &savedStep{turn: t.turn} // The step keeps no id from a transaction that may fail.
	dialog.SaveTurn(&tx.Next, &saved.turn)
	if err := dialog.Append(&tx.Next, t.dialog, t.turn.ID, entries, &saved.head); err != nil {
		return nil, err
	}
	t.saveUsage(tx)
	for _, write := range t.writes {
		if err := write(ctx, tx); err != nil {
			return nil, err
		}
	}
	if t.hasSequel {
		if err := tx.Flush(ctx); err != nil {
			return nil, err
		}
		t.agent.Work.Wake(ctx, tx, followKind, saved.turn.ID)
	}
	t.agent.changed(ctx, tx, t.dialog.Dialog.ID)
	return saved, nil
}
