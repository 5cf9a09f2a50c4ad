package agent

import (
	"context"
	"slices"

	"bridge/agent/dialog"
	"bridge/db"
	"bridge/work"
)

// mostWaiting is how many waiting messages one step looks at.
const mostWaiting = 50

// dialogState is a dialog as one step finds it.
type dialogState struct {
	agent  *Agent
	claim  *work.Claim
	dialog db.GetDialogRow
	// turn is the open turn, if there is one.
	turn *db.OpenTurnRow
	// waiting is the first of the waiting messages, with any /stop in front.
	waiting []db.ListWaitingRow
	// ownPolicy is that of a private dialog's person.
	ownPolicy db.GetPolicyRow
	// unfinished is what had been shown of an answer when the step before was interrupted. A stop keeps it.
	unfinished *dialog.Entry
}

func (a *Agent) readDialog(ctx context.Context, claim *work.Claim) (s *dialogState, err error) {
	s = &dialogState{agent: a, claim: claim}
	err = a.DB.Together(ctx, func(q *db.Queries) (err error) {
		s.dialog, err = q.GetDialog(ctx, claim.Key)
		return err
	}, func(q *db.Queries) (err error) {
		s.waiting, err = q.ListWaiting(ctx, claim.Key, mostWaiting)
		return err
	}, func(q *db.Queries) (err error) {
		if s.ownPolicy, err = q.GetPolicy(ctx, 0, claim.Key); db.Missing(err) {
			return nil // It is a group's.
		}
		return err
	})
	if err == nil && s.dialog.InTurn {
		s.turn = new(db.OpenTurnRow)
		*s.turn, err = a.DB.OpenTurn(ctx, claim.Key)
	}
	if claim.Suspected() && len(s.waiting) > 1 {
		s.waiting = s.waiting[:1] // so that a message is not blamed for the one behind it
	}
	return s, err
}

// asker returns the person whose turn the next step belongs to, or zero for a stop or a command.
func (s *dialogState) asker() int64 {
	switch next := s.next(); {
	case s.firstIsIn(db.LaneStop):
		return 0
	case s.turn != nil:
		return s.turn.Turn.PersonID
	case next != nil && !s.agent.isCommand(*next):
		return next.Person.ID
	}
	return 0
}

// isForServer reports whether this process is a command line, and all that waits is from channels
// that only the server has.
func (s *dialogState) isForServer() bool {
	own := func(row db.ListWaitingRow) bool { return s.agent.Chats.Has(row.Chat.Channel) }
	if !s.agent.Guest || slices.ContainsFunc(s.waiting, own) {
		return false
	}
	return len(s.waiting) > 0 || s.turn != nil && !s.agent.Chats.Has(s.turn.Chat.Channel)
}

// next returns the first waiting message, if it is ready.
func (s *dialogState) next() *db.ListWaitingRow {
	if !s.firstIsIn(db.LaneDialog) {
		return nil
	}
	return &s.waiting[0]
}

func sender(row db.ListWaitingRow) db.Sender { return db.Sender{Person: row.Person, Chat: row.Chat} }

func (a *Agent) isCommand(row db.ListWaitingRow) bool { return a.commandIn(row) != "" }

// giveUp ends the turn, or drops the message, whose step keeps failing.
func (s *dialogState) giveUp(ctx context.Context) error {
	if s.turn == nil {
		return s.agent.setAside(ctx, s.claim, sender(s.waiting[0]), s.waiting[0].Inbound)
	}
	t := s.continueTurn()
	return t.failWithCalls(ctx, "Not run: an internal error.", internalFailure(t.env.Say))
}

// firstIsIn reports whether the first waiting message is in a lane.
func (s *dialogState) firstIsIn(lane db.Lane) bool {
	return len(s.waiting) > 0 && s.waiting[0].Inbound.Lane == lane
}
