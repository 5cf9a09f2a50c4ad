package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

func (a *Agent) newCommand(ctx context.Context, req command.Request) (command.Response, error) {
	id, err := req.Tx.CreateDialog(ctx, req.Dialog.Dialog.WorkspaceID, req.Chat.PersonID)
	if err != nil {
		return command.Response{}, err
	}
	return a.switchDialog(ctx, req, id, req.Say.Sprintf("This is a new dialog. /dialogs has the earlier ones."))
}

// switchDialog puts the chat on another dialog. The messages that wait in it follow.
func (a *Agent) switchDialog(ctx context.Context, req command.Request, id int64, notice string) (command.Response, error) {
	if err := req.Tx.SetChatDialog(ctx, req.Chat.ID, id); err != nil {
		return command.Response{}, err
	}
	a.WakeDialog(ctx, req.Tx, id)
	return command.Markdown(notice)
}

func (a *Agent) dialogsCommand(ctx context.Context, req command.Request) (command.Response, error) {
	dialogs, err := req.Tx.ListDialogs(ctx, req.Chat.PersonID, req.Dialog.Dialog.WorkspaceID)
	if err != nil {
		return command.Response{}, err
	} else if len(dialogs) == 0 {
		return command.Markdown(req.Say.Sprintf("There are no dialogs yet."))
	}
	title := func(d db.Dialog) string { return cmp.Or(d.Title, req.Say.Sprintf("Untitled")) }
	if i := slices.IndexFunc(dialogs, func(d db.Dialog) bool { return strconv.FormatInt(d.ID, 10) == req.Args }); i >= 0 {
		return a.switchDialog(ctx, req, dialogs[i].ID, req.Say.Sprintf("Continuing: %s", markup.Escape(title(dialogs[i]))))
	}
	lines := []string{req.Say.Sprintf("Which dialog shall we continue here?") + "\n"}
	var buttons []channels.Button
	for i, d := range dialogs {
		line := fmt.Sprintf("%d. %s · %s", i+1, markup.Escape(title(d)), d.UpdatedAt.In(a.Zone).Format("2 Jan 15:04"))
		if d.ID == req.Chat.DialogID {
			line += " " + req.Say.Sprintf("(this one)")
		}
		lines = append(lines, line)
		buttons = append(buttons, channels.Button{
			Label: fmt.Sprintf("%d. %s", i+1, text.Line(title(d), 24)), Command: fmt.Sprint("/dialogs ", d.ID), Words: []string{strconv.Itoa(i + 1)},
		})
	}
	return command.Markdown(strings.Join(lines, "\n"), buttons...)
}

// retryCommand opens a turn that goes on from the last one's completed steps. An answer that
// it had given stays in the tree, as the new one's sibling.
func (a *Agent) retryCommand(ctx context.Context, req command.Request) (command.Response, error) {
	last, err := req.Tx.LatestTurn(ctx, req.Dialog.Dialog.ID)
	switch {
	case db.Missing(err):
		return command.Note(req.Say.Sprintf("There is nothing to retry in this dialog."), nil)
	case err != nil:
		return command.Response{}, err
	case req.Args != "" && req.Args != strconv.FormatInt(last.Turn.ID, 10):
		return command.Note(req.Say.Sprintf("The dialog has moved on since then. /retry answers its last message again."), nil)
	case last.Turn.PersonID != req.Person.ID && !req.Person.IsOwner:
		return command.Note(req.Say.Sprintf("Only the person who asked, or the owner, can retry this."), nil)
	}
	head, err := req.Tx.GetMessage(ctx, *req.Dialog.Dialog.HeadID)
	if err != nil {
		return command.Response{}, err
	}
	if head.Role == db.RoleAssistant || last.Turn.State == db.TurnStateStopped {
		if err := req.Tx.MoveHead(ctx, head.ParentID, "", head.DialogID); err != nil {
			return command.Response{}, err
		}
	}
	_, err = saveTurn(ctx, req.Tx, db.Turn{
		DialogID: head.DialogID, ChatID: req.Chat.ID, PersonID: req.Person.ID, State: db.TurnStateOpen,
		Anchor:   cmp.Or(req.Inbound.Message.Anchor, req.Chat.Anchor),
		Position: last.Turn.Position, Corrects: last.Turn.Corrects, ReadOutside: last.Turn.ReadOutside, ByVoice: last.Turn.ByVoice,
	})
	return command.Response{}, err
}
