package agent

import (
	"context"
	"errors"
	"strings"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/questionstore"
	"bridge/internal/phrases"
	"bridge/work"
)

// control runs a chat's presses and quick commands, in order, beside whatever turn is running.
func (a *Agent) control(ctx context.Context, claim *work.Claim) error {
	for {
		id, err := a.DB.NextControl(ctx, claim.Key)
		if db.Missing(err) {
			return nil
		} else if err != nil {
			return err
		}
		row, err := a.DB.GetInbound(ctx, id)
		if err != nil {
			return err
		}
		from := db.Sender{Person: row.Person, Chat: row.Chat}
		err = action.Safely(func() error { return a.runCommand(ctx, claim, from, row.Inbound, row.Inbound.Message.Text) })
		if action.ShouldGiveUp(ctx, claim, err) {
			err = a.setAside(ctx, claim, from, row.Inbound)
		}
		if err != nil {
			return err
		}
	}
}

// commandIn returns the command that a waiting message is or completes, or nothing. Speech can answer a
// question or ask to undo, and is no other command.
func (a *Agent) commandIn(row db.ListWaitingRow) string {
	m, words := row.Inbound, row.Inbound.WordsAlone()
	switch asker, args, open := a.openQuestion(row); {
	case m.DialogID == nil && channels.IsCommand(m.Message.Text):
		return m.Message.Text
	case words == "" || row.Editing:
	case open && !action.IsCardTopic(m.Topic) && (asker.Takes(args, words) || !a.hasModel()):
		return row.Chat.Awaited + " " + words
	case phrases.IsUndo(words):
		return "/undo"
	}
	return ""
}

// commandRun is one command on its way from a stored message to a committed response.
type commandRun struct {
	agent *Agent
	command.Command
	request  command.Request
	response command.Response
	proposal *action.Proposal
}

// runCommand runs the command line that a stored message holds, and commits its response.
func (a *Agent) runCommand(ctx context.Context, claim *work.Claim, from db.Sender, m db.Inbound, line string) error {
	dialog, err := a.DB.GetDialog(ctx, from.Chat.DialogID)
	if err != nil {
		return err
	}
	env, err := a.envOf(ctx, a.DB.Queries, dialog, from)
	if err != nil {
		return err
	}
	run := commandRun{agent: a, request: command.Request{Env: env, Inbound: m}}
	run.Command, run.request.Args, _ = a.commands.Find(line)
	if run.Detached {
		stoppable, release := claim.Interruptible(ctx)
		err := run.execute(stoppable, line)
		stopped := stoppable.Err() != nil
		release()
		if stopped {
			return ctx.Err()
		} else if err != nil {
			return err
		}
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		// First, because a command may put its message back in line.
		if err := tx.TakeInbound(ctx, m.ID); err != nil {
			return err
		}
		run.request.Env = env.In(tx)
		if !run.Detached {
			if err := run.execute(ctx, line); err != nil {
				return err
			}
		}
		if err := run.await(ctx); err != nil {
			return err
		}
		if err := run.respond(ctx, tx); err != nil {
			return err
		}
		return a.wakeChat(ctx, tx, from.Chat.ID)
	})
}

func (r *commandRun) execute(ctx context.Context, line string) (err error) {
	env := r.request.Env
	r.response, err = r.Execute(ctx, r.request)
	if do := r.response.Do; err == nil && do != nil {
		r.proposal = new(r.agent.cards.Consider(ctx, env, do.Action, do.Input))
		if m := r.request.Inbound; !channels.IsCommand(m.Message.Text) && r.agent.hasModel() {
			r.proposal.Preview.Answer = m.WordsAlone()
		}
		if err = r.proposal.Err; err != nil && !errors.Is(err, action.ErrNoZone) {
			r.response.Markdown, r.proposal, err = env.Say.Sprintf("I cannot do that: %s.", markup.Escape(r.proposal.Result)), nil, nil
		}
	}
	if r.response.Ask != nil && r.agent.hasModel() {
		r.response.Reply = channels.Reply{}
	} else if r.response.Markdown != "" {
		r.response.Ask = nil
	}
	if errors.Is(err, action.ErrNoZone) {
		r.response, r.proposal, err = command.AskZone(env), nil, nil
		r.response.Then = line
	}
	return err
}

// await stores the answer that the command waits for. If the command was itself an awaited answer, it
// submits the commands that were put off.
func (r *commandRun) await(ctx context.Context) error {
	env := r.request.Env
	if r.response.Await != "" {
		return questionstore.Ask(ctx, env.Tx, env.Chat, env.Person.ID, r.response.Await, r.response.Then)
	}
	if awaited, _, _ := channels.ParseCommand(env.Chat.Awaited); awaited == r.Name || r.response.Answers {
		resumed, err := questionstore.Resume(ctx, env.Tx, env.Chat, env.Person.ID, r.agent.Submit)
		r.response.Interim = r.response.Interim || resumed
		return err
	}
	return nil
}

func (r *commandRun) respond(ctx context.Context, tx *db.Tx) error {
	m, env, response := r.request.Inbound, r.request.Env, r.response
	acknowledged := m.Lane == db.LaneControl && r.agent.Chats.Acknowledge(tx, m.Channel, m.Message.Ack, response.Note)
	if response.Note != "" && !acknowledged {
		response.Markdown = markup.Escape(response.Note)
	}
	if strings.TrimSpace(response.Markdown) != "" || len(response.Files) > 0 {
		response.Anchor, response.Interim = m.Message.Anchor, response.Interim || r.proposal != nil
		if err := r.agent.Chats.Post(ctx, tx, env.Chat.ID, response.Reply); err != nil {
			return err
		}
	}
	switch {
	case r.proposal != nil:
		r.agent.changed(ctx, tx, env.Dialog.ID)
		_, err := r.agent.cards.Propose(ctx, tx, action.Origin{Env: env, Anchor: m.Message.Anchor}, []action.Proposal{*r.proposal})
		return err
	case response.Ask != nil:
		m.Message.Text, m.Prepared.Only, m.Prepared.Heard = response.Ask.Text, response.Ask.Only, ""
		m.Message.Quotes = append(m.Message.Quotes, response.Ask.Quotes...)
		return tx.SendToDialog(ctx, db.SendToDialogParams{ID: m.ID, DialogID: &env.Dialog.ID, Message: m.Message, Prepared: m.Prepared})
	}
	return nil
}
