package agent

import (
	"context"

	"bridge/channels"
	"bridge/db"
	"bridge/db/work"
)

// scene is a dialog as one step finds it.
type scene struct {
	*Agent
	claim  *work.Claim
	dialog db.GetDialogRow
	// turn is the open turn, if there is one.
	turn *db.LatestTurnRow
	// line is the front of the waiting messages, with any /stop first.
	line []db.ListWaitingRow
}

// advance is the turn loop: it takes a dialog's next step for as long as there is one.
func (a *Agent) advance(ctx context.Context, claim *work.Claim) error {
	for {
		s, err := a.look(ctx, claim)
		if err != nil {
			return err
		}
		more, err := s.step(ctx)
		if hopeless(ctx, claim, err) {
			more, err = true, s.giveUp(ctx)
		}
		if err != nil || !more {
			return err
		}
	}
}

func (a *Agent) look(ctx context.Context, claim *work.Claim) (s *scene, err error) {
	s = &scene{Agent: a, claim: claim}
	if s.dialog, err = a.DB.GetDialog(ctx, claim.Key); err != nil {
		return nil, err
	}
	if s.dialog.InTurn {
		turn, err := a.DB.LatestTurn(ctx, claim.Key)
		if err != nil {
			return nil, err
		}
		s.turn = &turn
	}
	s.line, err = a.DB.ListWaiting(ctx, claim.Key)
	return s, err
}

// step does one thing and commits it. It reports whether there may be more to do.
func (s *scene) step(ctx context.Context) (more bool, err error) {
	if len(s.line) > 0 && s.line[0].Inbound.Lane == db.LaneStop {
		return true, s.stop(ctx)
	}
	next := s.next()
	if next != nil && mayCorrect(*next) {
		if corrected, err := s.correct(ctx, *next); corrected || err != nil {
			return true, err
		}
	}
	switch {
	case s.dialog.HeadCalls != nil:
		return s.resolveCalls(ctx)
	case s.turn != nil:
		return s.ask(ctx, s.continueTurn())
	case next == nil:
		return false, nil
	case isCommand(*next):
		return true, s.claim.Commit(ctx, func(tx *db.Tx) error { return s.runCommand(ctx, tx, sender(*next), next.Inbound) })
	}
	return s.ask(ctx, s.beginTurn(*next))
}

// next returns the first waiting message, if it is ready.
func (s *scene) next() *db.ListWaitingRow {
	if len(s.line) == 0 || s.line[0].Inbound.Lane != db.LaneDialog {
		return nil
	}
	return &s.line[0]
}

func sender(row db.ListWaitingRow) db.Sender { return db.Sender{Person: row.Person, Chat: row.Chat} }

// isCommand looks only at what was typed: speech and quotes are never commands.
func isCommand(row db.ListWaitingRow) bool {
	_, _, ok := channels.ParseCommand(row.Inbound.Message.Text)
	return ok && row.Inbound.Prepared.Corrects == nil
}

// giveUp ends the turn, or drops the message, whose step keeps failing.
func (s *scene) giveUp(ctx context.Context) error {
	if s.turn == nil {
		return s.setAside(ctx, s.claim, sender(s.line[0]), s.line[0].Inbound)
	}
	d := s.continueTurn()
	if err := d.abandonCalls(ctx, "Not run: an internal error."); err != nil {
		return err
	}
	return d.fail(ctx, internalFailure(d.say))
}
