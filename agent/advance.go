package agent

import (
	"context"
	"slices"

	"bridge/agent/action"
	"bridge/db"
	"bridge/work"
)

// lineLength is how many waiting messages one step looks at.
const lineLength = 50

// scene is a dialog as one step finds it.
type scene struct {
	*Agent
	claim  *work.Claim
	dialog db.GetDialogRow
	// turn is the open turn, if there is one.
	turn *db.OpenTurnRow
	// line is the front of the waiting messages, with any /stop first.
	line []db.ListWaitingRow
}

// advance is the turn loop: it takes a dialog's next step for as long as there is one.
func (a *Agent) advance(ctx context.Context, claim *work.Claim) error {
	for admitted := false; ; {
		s, err := a.look(ctx, claim)
		if db.Missing(err) {
			return nil // the dialog has been erased
		} else if err != nil {
			return err
		}
		if s.foreign() {
			return work.ErrNotMine
		}
		if asker := s.asker(); asker != 0 && !admitted {
			release, waited, err := a.turnShares.Take(ctx, claim, asker)
			defer release()
			if admitted = err == nil; waited {
				continue
			}
		}
		var more bool
		err = action.Safely(func() (err error) {
			more, err = s.step(ctx)
			return err
		})
		if action.Hopeless(ctx, claim, err) {
			more, err = true, s.giveUp(ctx)
		}
		if err != nil || !more {
			return err
		}
	}
}

func (a *Agent) look(ctx context.Context, claim *work.Claim) (s *scene, err error) {
	s = &scene{Agent: a, claim: claim}
	err = a.DB.Together(ctx, func(q *db.Queries) (err error) {
		s.dialog, err = q.GetDialog(ctx, claim.Key)
		return err
	}, func(q *db.Queries) (err error) {
		s.line, err = q.ListWaiting(ctx, claim.Key, lineLength)
		return err
	})
	if err == nil && s.dialog.InTurn {
		s.turn = new(db.OpenTurnRow)
		*s.turn, err = a.DB.OpenTurn(ctx, claim.Key)
	}
	if claim.OnTrial() && len(s.line) > 1 {
		s.line = s.line[:1] // so that a message is not blamed for the one behind it
	}
	return s, err
}

// asker returns the person whose turn the next step belongs to, or zero for a stop or a command.
func (s *scene) asker() int64 {
	switch next := s.next(); {
	case len(s.line) > 0 && s.line[0].Inbound.Lane == db.LaneStop:
		return 0
	case s.turn != nil:
		return s.turn.Turn.PersonID
	case next != nil && !isCommand(*next):
		return next.Person.ID
	}
	return 0
}

// step does one thing and commits it. It reports whether there may be more to do.
func (s *scene) step(ctx context.Context) (more bool, err error) {
	if len(s.line) > 0 && s.line[0].Inbound.Lane == db.LaneStop {
		return true, s.stop(ctx)
	}
	if len(s.line) > 0 && s.line[0].Inbound.Lane == db.LanePrepare && !s.dialog.Acting {
		// Its preparation may have been waiting for a command ahead of it.
		if err := s.Work.Ensure(ctx, prepareKind, s.line[0].Inbound.ID); err != nil {
			return false, err
		}
	}
	next := s.next()
	if next != nil && mayCorrect(*next) {
		if corrected, err := s.correct(ctx, *next); corrected || err != nil {
			return true, err
		}
	}
	switch {
	case s.dialog.Acting || s.turn == nil && next == nil:
		return false, nil
	case s.turn == nil && isCommand(*next):
		line, _ := commandIn(*next)
		return true, s.runCommand(ctx, s.claim, sender(*next), next.Inbound, line)
	case s.dialog.Paused:
		return false, nil
	case s.turn != nil && s.dialog.HeadCalls != nil:
		return s.resolveCalls(ctx)
	case s.turn != nil:
		return s.continueTurn().ask(ctx)
	case next.Inbound.Edits != "":
		return s.edited(ctx, *next)
	}
	return s.beginTurn(*next).ask(ctx)
}

// foreign reports whether this is a command line, and all that waits is from other channels. A
// server has the settings for those.
func (s *scene) foreign() bool {
	own := func(row db.ListWaitingRow) bool { return s.Chats.Has(row.Chat.Channel) }
	if !s.Guest || slices.ContainsFunc(s.line, own) {
		return false
	}
	return len(s.line) > 0 || s.turn != nil && !s.Chats.Has(s.turn.Chat.Channel)
}

// next returns the first waiting message, if it is ready.
func (s *scene) next() *db.ListWaitingRow {
	if len(s.line) == 0 || s.line[0].Inbound.Lane != db.LaneDialog {
		return nil
	}
	return &s.line[0]
}

func sender(row db.ListWaitingRow) db.Sender { return db.Sender{Person: row.Person, Chat: row.Chat} }

func isCommand(row db.ListWaitingRow) bool {
	_, ok := commandIn(row)
	return ok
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
	return d.fail(ctx, internalFailure(d.env.Say))
}
