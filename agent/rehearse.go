package agent

import (
	"context"
	"time"

	"bridge/agent/dialog"
	"bridge/agent/prompt"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/workdir"
	"bridge/llm"
)

// The turns here belong to no dialog. Only their usage is stored.

// unstoredStep is a step for an owner who has no records, in a folder.
func (a *Agent) unstoredStep(ctx context.Context, folder string) (*turnStep, llm.Request, error) {
	s := &dialogState{agent: a}
	s.dialog.Dialog = db.Dialog{PersonID: new(int64), Assistant: assistant.Main}
	t := s.newStep(db.Sender{Person: db.Person{IsOwner: true}, Chat: db.Chat{PersonID: new(int64)}}, db.Turn{})
	env := t.env
	env.DB, env.Dialog, env.Policy.LetIn, env.ZoneKnown = a.DB.Queries, s.dialog.Dialog, true, true
	env.Folder = workdir.Folder{Dir: folder, MaxFile: int64(a.Limits.FileMiB) << 20}
	var err error
	if t.Answerer, err = a.AnswererOf(env); err != nil {
		return nil, llm.Request{}, err
	}
	t.env = forAnswerer(ctx, t.Answerer, env, nil)
	req, err := t.beginRequest(ctx)
	return t, req, err
}

// Warm has a local server load the model and read the start of the prompt, which can take a
// processor a minute, before anyone is waiting for it.
func (a *Agent) Warm(ctx context.Context, folder string) {
	if profile, err := a.Models.Find(""); err != nil || !profile.IsCold(ctx) {
		return
	}
	t, req, err := a.unstoredStep(ctx, folder)
	if err == nil {
		req.Messages, req.MaxTokens = append(req.Messages, llm.Message{Role: llm.User, Text: "Hello"}), new(1)
		_, _, _ = t.callModel(ctx, req, nil) // the first message reports any fault
		t.recordUnsaved(ctx)
	}
}

// Rehearsal is what a model would do about a message.
type Rehearsal struct {
	Answer string
	// Changes are the previews of the calls that would change something.
	Changes []db.Preview
}

// rehearsalSteps lets a model read, be corrected once, and act.
const rehearsalSteps = 4

// Rehearse has the model answer a message in a folder, up to its first change, which is not made.
// It is offered its usual tools, but can use only those of some capabilities.
func (a *Agent) Rehearse(ctx context.Context, folder, message string, capabilities []string) (r Rehearsal, _ error) {
	t, req, err := a.unstoredStep(ctx, folder)
	if err != nil {
		return r, err
	}
	defer t.recordUnsaved(ctx)
	t.env.Turn.Only = capabilities
	in := prompt.Receive(db.Inbound{ReceivedAt: time.Now(), Message: channels.Message{Text: message}}, "", t.env.Zone)
	t.add(dialog.Entry{Role: db.RoleUser, Preface: in.Preface, Text: in.Text})
	t.noteRelated(ctx)
	for range rehearsalSteps {
		response, err := t.completeWithHistory(ctx, req, nil)
		if err != nil || len(response.Message.Calls) == 0 {
			return Rehearsal{Answer: response.Message.Text}, err
		}
		t.add(dialog.Entry{Role: db.RoleAssistant, Calls: response.Message.Calls, Extra: response.Message.Extra})
		var rows []db.ListMessageCallsRow
		for _, call := range response.Message.Calls {
			proposal := a.cards.Consider(ctx, t.env, call.Name, call.Input)
			rows = append(rows, db.ListMessageCallsRow{Call: proposal.Call})
			if proposal.Changes && proposal.Err == nil {
				r.Changes = append(r.Changes, proposal.Preview)
			}
		}
		if len(r.Changes) > 0 {
			return r, nil
		}
		t.addResults(response.Message.Calls, rows)
	}
	return r, nil
}
