package agent

import (
	"context"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/trust"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/llm"
)

// commit stores the step, and sends the reply if it says anything.
func (t *turnStep) commit(ctx context.Context, reply channels.Reply) error {
	t.holdTranscripts(reply)
	commit := t.claim.Commit
	if t.final {
		commit = t.claim.Finish
	}
	return commit(ctx, func(tx *db.Tx) error {
		reply, entries := reply, slices.Clone(t.entries)
		if last := len(entries) - 1; t.turn.State == db.TurnStateDone && last >= 0 && entries[last].Role == db.RoleAssistant {
			if err := t.rewriteAnswer(ctx, tx, &reply); err != nil {
				return err
			}
			if entries[last].Text != reply.Markdown {
				// What the provider wants back describes the text as it was.
				entries[last].Text, entries[last].Extra = reply.Markdown, nil
			}
			if err := t.dropEcho(ctx, tx, &entries[last], &reply); err != nil {
				return err
			}
		}
		saved, err := t.save(ctx, tx, entries)
		if err != nil {
			return err
		}
		if t.dialog.JobID != nil {
			if t.turn.State != db.TurnStateOpen {
				if err := t.postHeld(ctx, tx); err != nil {
					return err
				}
			}
			return t.reportJob(ctx, tx, reply)
		}
		return t.post(ctx, tx, saved, reply)
	})
}

func (t *turnStep) rewriteAnswer(ctx context.Context, tx *db.Tx, reply *channels.Reply) error {
	for _, f := range t.agent.features {
		if f.Answer != nil {
			if err := f.Answer(ctx, t.env.In(tx), reply); err != nil {
				return err
			}
		}
	}
	return nil
}

// fail ends the turn with one sentence and a Retry button. Its completed steps are kept, and so is an
// answer that it was to replace.
func (t *turnStep) fail(ctx context.Context, sentence string) error {
	t.turn.State = db.TurnStateFailed
	t.atCommit(func(ctx context.Context, tx *db.Tx) error { return tx.ReturnToAnswer(ctx, t.turn.DialogID) })
	return t.commit(ctx, channels.Reply{Markdown: sentence})
}

// preview shows the chat that the turn is at work. A job works unseen.
func (t *turnStep) preview(ctx context.Context, answer *draft) (stop func()) {
	if t.dialog.JobID != nil {
		return func() {}
	}
	chat := t.env.Chat
	chat.DialogID = t.turn.DialogID // The chat may have moved on.
	return t.agent.Chats.Preview(ctx, chat, t.turn.Anchor, answer.showable)
}

// answer adds the model's response to the turn, and returns what the chat is told of it.
func (t *turnStep) answer(response llm.Response) channels.Reply {
	m, turn := response.Message, &t.turn
	m.Text = t.agent.Redactor.Known(m.Text)
	t.add(dialog.Entry{Role: db.RoleAssistant, Text: m.Text, Calls: m.Calls, Extra: m.Extra, Mark: t.answerMark})
	turn.Steps++
	if response.Truncated {
		t.notices = append(t.notices, t.env.Say.Sprintf("This answer was cut off at the model's length limit."))
	}
	if len(m.Calls) == 0 {
		t.finish(markup.Speech(m.Text), t.answerMark)
	}
	for _, call := range m.Calls {
		if t.agent.cards.Changes(call.Name) {
			m.Text = phrases.Beyond(m.Text, call.Input) // Its card or its receipt will say that.
		}
	}
	return channels.Reply{Markdown: m.Text}
}

// finish ends the turn. speech is what is read aloud, if the asker wants that. mark is its mark.
func (t *turnStep) finish(speech string, mark trust.Mark) {
	t.turn.State = db.TurnStateDone
	switch {
	case !t.speaks():
	case mark.IsPrivate() && !t.agent.SpeakerIsLocal && !slices.Contains(t.env.Policy.Grants, action.ConsentGrant):
		t.notices = append(t.notices, t.env.Say.Sprintf("This draws on a received file, so it is not sent to the speech server."))
	default:
		t.turn.ToSpeak = speech
	}
	t.hasSequel = t.turn.ToSpeak != "" || t.agent.needsTitle(t.dialog, t.Profile)
}
