package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/dialog"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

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
	failed, err := strconv.ParseInt(req.Args, 10, 64)
	if err == nil && (failed < head.TurnID || failed == head.TurnID && head.Role == db.RoleAssistant) {
		return command.Note(req.Say.Sprintf("The dialog has moved on since then. /retry answers its last message again."), nil)
	}
	return answerAgain(ctx, req, head)
}

// againCommand takes up a turn that Bridge has stopped for a question. If the dialog has moved on without
// the time zone, the message is asked anew. It cannot move on without a variable, so such a message has had its answer.
func againCommand(ctx context.Context, req command.Request) (command.Response, error) {
	id, awaited := command.FirstWord(req.Args)
	head, err := req.DB.GetMessage(ctx, command.Number(id))
	switch {
	case db.Missing(err) || err == nil && (head.DialogID != req.Dialog.ID || req.Inbound.Channel != ""):
		return command.Note(req.Say.Sprintf("There is nothing to retry in this dialog."), nil)
	case err != nil:
		return command.Response{}, err
	case req.Dialog.HeadID != nil && *req.Dialog.HeadID == head.ID:
		return answerAgain(ctx, req, head)
	case awaited != command.AskZone(req.Env).Await:
		return command.Response{}, nil
	}
	written, err := req.DB.LastWritten(ctx, head.ID)
	return command.Response{Ask: &command.Ask{Text: written.Text}}, err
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
	if head.Role == db.RoleNote && head.Text == dialog.StoppedNote && head.ParentID != nil {
		// What was written before the stop goes too.
		from = head.ParentID
		if head, err = req.DB.GetMessage(ctx, *from); err != nil {
			return command.Response{}, err
		}
	}
	if head.Role == db.RoleAssistant && head.TurnID == turn.ID {
		from = head.ParentID
	}
	turn.ID, turn.State, turn.Steps, turn.ToSpeak = 0, db.TurnStateOpen, 0, ""
	turn.ChatID, turn.PersonID, turn.Anchor = req.Chat.ID, req.Person.ID, cmp.Or(req.Inbound.Message.Anchor, req.Chat.Anchor)
	dialog.SaveTurn(&req.Tx.Next, &turn)
	return command.Response{}, req.Tx.MoveHead(ctx, from, head.DialogID)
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
	return command.Response{Reply: channels.Reply{Markdown: shown}}, req.DB.MoveHead(ctx, &leaf.ID, leaf.DialogID)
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
			buttons = append(buttons, command.Button(number, fmt.Sprint("/branch ", m.ID), number))
		}
		lines = append(lines, line)
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

type branchInput struct {
	Next bool `json:"next,omitempty" jsonschema:"else the previous one"`
}

// switchBranch leaves the move to the dialog's holder, once the turn is over.
func (c chat) switchBranch(ctx context.Context, env action.Env, in branchInput) (action.Outcome, error) {
	line := "/branch previous"
	if in.Next {
		line = "/branch next"
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("Switching the branch after this answer.")}
	return outcome, c.Core.Submit(ctx, env.Tx, env.Chat.ID, env.Person.ID, line)
}
