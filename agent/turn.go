package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/choices"
	"bridge/llm"
	"bridge/work"
)

// advance is the turn loop. It reads a dialog, takes one step and commits it, until nothing is left to do.
func (a *Agent) advance(ctx context.Context, claim *work.Claim) error {
	hasShare, unfinished := false, &dialog.Entry{}
	for {
		s, err := a.readDialog(ctx, claim)
		if db.Missing(err) {
			return nil // The dialog has been erased.
		} else if err != nil {
			return err
		}
		s.unfinished = unfinished
		if s.isForServer() {
			return work.ErrNotMine
		}
		// One person's dialogs may not take every slot.
		if asker := s.asker(); asker != 0 && !hasShare {
			// An interrupted wait goes on without a share, so that it sees the /stop.
			release, waited, err := a.turnShares.Take(ctx, claim, asker)
			defer release()
			hasShare = err == nil
			if waited {
				continue
			}
		}
		var more bool
		err = action.Safely(func() (err error) {
			more, err = s.step(ctx)
			return err
		})
		if action.ShouldGiveUp(ctx, claim, err) {
			more, err = true, s.giveUp(ctx)
		}
		if err != nil || !more {
			return err
		}
	}
}

// step does the one thing that is due, and commits it. It reports whether there may be more to do.
func (s *dialogState) step(ctx context.Context) (more bool, err error) {
	if s.firstIsIn(db.LaneStop) {
		return true, s.stop(ctx)
	}
	if s.firstIsIn(db.LanePrepare) && !s.dialog.Acting {
		// Its preparation may have been waiting for a command ahead of it.
		if err := s.agent.Work.Ensure(ctx, prepareKind, s.waiting[0].Inbound.ID); err != nil {
			return false, err
		}
	}
	next := s.next()
	if s.turn != nil && next != nil && next.Inbound.Message.Text == "/"+beginCommand {
		// A quick message has begun the dialog already, and this must not count as one that ends its turn.
		return true, s.claim.Commit(ctx, func(tx *db.Tx) error { return tx.TakeInbound(ctx, next.Inbound.ID) })
	}
	if next != nil {
		if decided, err := s.decideByWord(ctx, *next); decided || err != nil {
			return true, err
		}
	}
	if next != nil && s.agent.mayCorrect(*next) {
		if corrected, err := s.correct(ctx, *next); corrected || err != nil {
			return true, err
		}
	}
	// Acting says that one of the dialog's cards is being applied or undone.
	switch {
	case s.dialog.Acting || s.turn == nil && next == nil:
		return false, nil
	case s.turn == nil && s.agent.isCommand(*next):
		return true, s.agent.runCommand(ctx, s.claim, sender(*next), next.Inbound, s.agent.commandIn(*next))
	case s.dialog.Paused:
		return false, nil
	case s.turn != nil && s.dialog.HeadCalls != nil:
		return s.continueTurn().resolveCalls(ctx, next != nil)
	}
	if waits, err := s.awaitsParts(ctx); waits || err != nil {
		return false, err
	}
	switch {
	case s.turn != nil:
		return s.continueTurn().ask(ctx)
	case next.Inbound.Edits != "":
		return s.edited(ctx, *next)
	}
	return s.beginTurn(*next).ask(ctx)
}

// ask is the step that calls the model, and commits its answer or its calls. On its way to the model the
// request passes completeDespiteRefusal, completeOrFallBack, complete, completeWithHistory and completeReviewed.
func (t *turnStep) ask(ctx context.Context) (more bool, err error) {
	defer t.recordUnsaved(ctx)
	obstacle, err := t.chooseAnswerer(ctx)
	if err != nil {
		return false, err
	}
	var req llm.Request
	if obstacle == nil {
		if req, err = t.beginRequest(ctx); err != nil {
			return false, err
		}
	}
	if err := t.takeNews(ctx); err != nil {
		return false, err
	}
	// Messages that came in a row join the turn, up to the size of two results.
	t.take(t.waiting, 2*prompt.Tokens(t.env.PageBytes))

	say := t.env.Say
	steps := min(t.agent.Limits.Steps, cmp.Or(t.Assistant.MaxSteps, t.agent.Limits.Steps))
	switch missing := t.Assistant.Missing(t.env.Variables()); {
	case obstacle != nil:
		return true, t.fail(ctx, setUpFailure(say, obstacle))
	case missing != nil:
		return true, t.askVariable(ctx, *missing)
	case int(t.turn.Steps) >= steps:
		return true, t.fail(ctx, say.Sprintf("I stopped at the limit of %d steps in one turn; Retry lets me go on.", steps))
	case len(t.firstCalls) > 0:
		t.add(dialog.Entry{Role: db.RoleAssistant, Calls: t.firstCalls})
		return true, t.commit(ctx, channels.Reply{})
	}

	if rested, err := t.rest(ctx, req); rested || err != nil {
		return true, err
	}
	t.noteRelated(ctx)
	response, err := t.completeDespiteRefusal(ctx, req)
	if errors.Is(err, errCompacted) || ctx.Err() == nil && errors.Is(err, context.Canceled) {
		return true, nil // The next step finds the summary, or the reason for the interruption.
	} else if err != nil {
		return true, t.failToAnswer(ctx, err)
	}
	// If the list of waiting messages was full, there may be more behind it.
	t.final = len(response.Message.Calls) == 0 && len(t.waiting) == len(t.taken) && len(t.waiting) < mostWaiting
	reply := t.answer(response)
	if slices.ContainsFunc(response.Message.Calls, func(call llm.Call) bool { return call.Name == choices.Action }) {
		reply.Markdown = "" // It goes with the choices.
	}
	return !t.final, t.commit(ctx, reply)
}

// resolveCalls is the step that follows the model's calls. It takes them through the gate, waits for
// their card, or adds their results to the turn.
func (t *turnStep) resolveCalls(ctx context.Context, messageWaits bool) (more bool, err error) {
	asked, rows, err := t.headCalls(ctx)
	if err != nil {
		return false, err
	}
	// A card never blocks the chat: a message that comes before the decision ends the turn.
	state := cardState(rows)
	if state == db.CardStateConfirmed || action.Waits(state) && !messageWaits {
		return false, nil
	}
	obstacle, err := t.chooseAnswerer(ctx)
	switch {
	case err != nil:
		return false, err
	case len(rows) == 0 && obstacle != nil:
		// Without the assistant's settings, nobody knows what the turn may do.
		return true, t.failWithCalls(ctx, "Not run: "+obstacle.Error(), setUpFailure(t.env.Say, obstacle))
	case len(rows) == 0:
		return true, t.propose(ctx, asked)
	case action.Waits(state) || state == db.CardStateReplaced:
		t.turn.State = db.TurnStateDone
	case state == db.CardStateRejected || state == db.CardStateExpired:
		t.turn.State = db.TurnStateStopped
	case slices.ContainsFunc(rows, offersChoices):
		return true, t.finishWithChoices(ctx, asked, rows)
	case t.endsWithReceipts(rows):
		t.finishWithReceipts(rows)
	}
	t.addResults(asked, rows)
	return true, t.commit(ctx, channels.Reply{})
}
