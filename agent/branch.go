package agent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// All that moves a dialog's head within its tree. It is done by the dialog's holder, overwrites
// nothing, and neither repeats nor undoes an action.

// edited is the step for a new version of a message. It becomes the original's sibling, and is
// answered at once if that was the latest.
func (s *scene) edited(ctx context.Context, row db.ListWaitingRow) (more bool, err error) {
	original, err := s.DB.FindWritten(ctx, s.dialog.Dialog.ID, source(row.Inbound))
	if db.Missing(err) {
		return s.editedElsewhere(ctx, row)
	} else if err != nil {
		return false, err
	}
	head := s.dialog.Dialog.HeadID
	latest, err := s.DB.LastWritten(ctx, *head)
	if err != nil && !db.Missing(err) {
		return false, err
	}
	// The new branch has no trace of what was done on the old one.
	done, err := s.DB.ListChangesSince(ctx, s.dialog.Dialog.ID, original.ID)
	if err != nil {
		return false, err
	}
	for _, call := range done {
		prepared := &s.line[0].Inbound.Prepared
		note := fmt.Sprintf("This edits a message that has led to %s %.200s (%s). That stands: adjust it if need be, and do not repeat it", call.Action, call.Input, call.State)
		prepared.Notes, prepared.Tainted = append(prepared.Notes, note), prepared.Tainted || call.Tainted
	}
	s.dialog.Dialog.HeadID, s.dialog.Length = original.ParentID, original.Position
	d := s.beginTurn(row)
	if latest.Source == original.Source {
		return d.ask(ctx)
	}
	d.take(s.line[:1], math.MaxInt64)
	d.current.State = db.TurnStateDone
	return true, s.claim.Commit(ctx, func(tx *db.Tx) error {
		turn, sibling, err := d.save(ctx, tx, d.entries)
		if err := cmp.Or(err, tx.MoveHead(ctx, head, "", s.dialog.Dialog.ID)); err != nil {
			return err
		}
		return d.post(ctx, tx, turn, channels.Reply{
			Markdown: d.env.Say.Sprintf("You have edited an earlier message. I can go on from there, and keep this branch too."),
			Buttons:  []channels.Button{{Label: d.env.Say.Sprintf("Branch from there"), Command: fmt.Sprint("/branch ", *sibling), Words: []string{"branch"}}},
		})
	})
}

// editedElsewhere answers an edit as a new message only if the original never reached Bridge,
// as when it lacked a mention. Of an old one that is no longer known, so it is left.
func (s *scene) editedElsewhere(ctx context.Context, row db.ListWaitingRow) (more bool, err error) {
	m := row.Inbound
	if seen, err := s.DB.WasStored(ctx, m.Channel, m.Edits); err != nil {
		return false, err
	} else if !seen && time.Since(m.Message.Written) < keyLife {
		return s.beginTurn(row).ask(ctx)
	}
	notice := text.For(row.Person.Language).Sprintf("The message that you edited is not part of this dialog, so I have left it. Send it anew if you want an answer.")
	return true, s.claim.Commit(ctx, func(tx *db.Tx) error {
		return cmp.Or(finishWaiting(ctx, tx.Queries, m.ID), s.Chats.Post(ctx, tx, m.ChatID, channels.Reply{Markdown: notice, Anchor: m.Message.Anchor}))
	})
}

// retryCommand opens a turn that goes on from the last one's completed steps. An answer that
// it had given stays in the tree, as the new one's sibling.
func retryCommand(ctx context.Context, req command.Request) (command.Response, error) {
	if req.Dialog.HeadID == nil {
		return command.Note(req.Say.Sprintf("There is nothing to retry in this dialog."), nil)
	}
	head, err := req.DB.GetMessage(ctx, *req.Dialog.HeadID)
	if err != nil {
		return command.Response{}, err
	}
	// A turn that failed before it added anything is newer than the head's.
	if failed, err := strconv.ParseInt(req.Args, 10, 64); err == nil && (failed < head.TurnID || head.Role == db.RoleAssistant) {
		return command.Note(req.Say.Sprintf("The dialog has moved on since then. /retry answers its last message again."), nil)
	}
	return answerAgain(ctx, req, head)
}

func answerAgain(ctx context.Context, req command.Request, head db.Message) (command.Response, error) {
	row, err := req.DB.GetTurn(ctx, head.TurnID)
	if err != nil {
		return command.Response{}, err
	}
	turn := row.Turn
	if turn.PersonID != req.Person.ID && !req.Person.IsOwner {
		return command.Note(req.Say.Sprintf("Only the person who asked, or the owner, can retry this."), nil)
	}
	from := &head.ID
	if head.Role == db.RoleAssistant || head.Role == db.RoleNote && head.Text == stoppedNote {
		from = head.ParentID
	}
	turn.ID, turn.State, turn.Steps, turn.ToSpeak = 0, db.TurnStateOpen, 0, ""
	turn.ChatID, turn.PersonID, turn.Anchor = req.Chat.ID, req.Person.ID, cmp.Or(req.Inbound.Message.Anchor, req.Chat.Anchor)
	_, err = saveTurn(ctx, req.Tx, turn)
	return command.Response{}, cmp.Or(err, req.DB.MoveHead(ctx, from, "", head.DialogID))
}

func branchCommand(ctx context.Context, req command.Request) (command.Response, error) {
	forks, err := req.DB.ListForks(ctx, req.Dialog.ID, *cmp.Or(req.Dialog.HeadID, new(int64)))
	if err != nil {
		return command.Response{}, err
	}
	target, _ := strconv.ParseInt(req.Args, 10, 64)
	if step, relative := map[string]int{"previous": -1, "prev": -1, "next": 1}[strings.ToLower(req.Args)]; relative && len(forks) > 0 {
		siblings := slices.DeleteFunc(slices.Clone(forks), func(m db.ListForksRow) bool { return m.Fork != forks[0].Fork })
		here := slices.IndexFunc(siblings, func(m db.ListForksRow) bool { return m.Current })
		target = siblings[(here+step+len(siblings))%len(siblings)].ID
	}
	leaf, err := req.DB.NewestBelow(ctx, target, req.Dialog.ID)
	switch {
	case db.Missing(err):
		return listBranches(req, forks)
	case err != nil:
		return command.Response{}, err
	case leaf.Role == db.RoleUser:
		return answerAgain(ctx, req, leaf)
	}
	shown := req.Say.Sprintf("We are now on that branch.")
	if leaf.Role == db.RoleAssistant {
		shown = req.Say.Sprintf("We are now on the branch that ends like this:") + "\n\n" + leaf.Text
	}
	return command.Response{Reply: channels.Reply{Markdown: shown}}, req.DB.MoveHead(ctx, &leaf.ID, "", leaf.DialogID)
}

func listBranches(req command.Request, forks []db.ListForksRow) (command.Response, error) {
	if len(forks) == 0 {
		return command.Markdown(req.Say.Sprintf("This dialog has one branch. /retry, or editing a message, makes another."))
	}
	lines := []string{req.Say.Sprintf("Where this dialog forks, latest first:")}
	var buttons []channels.Button
	for i, m := range forks[:min(len(forks), command.MaxButtons)] {
		if i == 0 || m.Fork != forks[i-1].Fork {
			lines = append(lines, "")
		}
		number := strconv.Itoa(i + 1)
		line := "**" + number + "** " + markup.Escape(text.Line(cmp.Or(m.Text, req.Say.Sprintf("(an action)")), 80))
		if m.Current {
			line += " " + req.Say.Sprintf("(this one)")
		} else {
			buttons = append(buttons, channels.Button{Label: number, Command: fmt.Sprint("/branch ", m.ID), Words: []string{number}})
		}
		lines = append(lines, line)
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

type branchInput struct {
	Next bool `json:"next,omitempty" jsonschema:"else the previous one"`
}

// switchBranch leaves the move to the dialog's holder, once the turn is over.
func (a *Agent) switchBranch(ctx context.Context, env action.Env, in branchInput) (action.Outcome, error) {
	line := "/branch previous"
	if in.Next {
		line = "/branch next"
	}
	return action.Outcome{Text: env.Say.Sprintf("Switching the branch after this answer.")}, a.Submit(ctx, env.Tx, env.Chat.ID, env.Person.ID, line)
}
