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

// Turns that belong to no dialog, and of which only the usage is stored.

// unstoredDraft is the draft of an owner who has no records, in a folder.
func (a *Agent) unstoredDraft(ctx context.Context, folder string) (*draft, llm.Request, error) {
	s := &scene{Agent: a}
	s.dialog.Dialog = db.Dialog{PersonID: new(int64), Assistant: assistant.Main}
	d := s.newDraft(db.Sender{Person: db.Person{IsOwner: true}, Chat: db.Chat{PersonID: new(int64)}}, db.Turn{})
	env := d.env
	env.DB, env.Dialog, env.Policy.LetIn, env.ZoneKnown = a.DB.Queries, s.dialog.Dialog, true, true
	env.Folder = workdir.Folder{Dir: folder, MaxFile: int64(a.Limits.FileMiB) << 20}
	var err error
	if d.answerer, err = a.answererOf(env); err != nil {
		return nil, llm.Request{}, err
	}
	d.env = d.narrow(ctx, env, nil)
	req, err := d.instruct(ctx)
	return d, req, err
}

// Warm has a local server load the model and read the start of the prompt, which can take a
// processor a minute, before anyone is waiting for it.
func (a *Agent) Warm(ctx context.Context, folder string) {
	if profile, err := a.Models.Find(""); err != nil || !profile.IsCold(ctx) {
		return
	}
	d, req, err := a.unstoredDraft(ctx, folder)
	if err == nil {
		req.Messages, req.MaxTokens = append(req.Messages, llm.Message{Role: llm.User, Text: "Hello"}), new(1)
		_, _, _ = d.callModel(ctx, req, nil) // the first message reports any fault
		d.recordUnsaved(ctx)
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
	d, req, err := a.unstoredDraft(ctx, folder)
	if err != nil {
		return r, err
	}
	defer d.recordUnsaved(ctx)
	d.env.Turn.Only = capabilities
	in := prompt.Receive(db.Inbound{ReceivedAt: time.Now(), Message: channels.Message{Text: message}}, "", d.env.Zone)
	d.add(dialog.Entry{Role: db.RoleUser, Preface: in.Preface, Text: in.Text})
	d.noteRelated(ctx)
	for range rehearsalSteps {
		response, err := d.completeUnseen(ctx, req, nil)
		if err != nil || len(response.Message.Calls) == 0 {
			return Rehearsal{Answer: response.Message.Text}, err
		}
		d.add(dialog.Entry{Role: db.RoleAssistant, Calls: response.Message.Calls, Extra: response.Message.Extra})
		var stored []db.ListMessageCallsRow
		for _, call := range response.Message.Calls {
			proposal := a.cards.Consider(ctx, d.env, call.Name, call.Input)
			if stored = append(stored, db.ListMessageCallsRow{Call: proposal.Call}); proposal.Changes && proposal.Err == nil {
				r.Changes = append(r.Changes, proposal.Preview)
			}
		}
		if len(r.Changes) > 0 {
			return r, nil
		}
		d.addResults(response.Message.Calls, stored)
	}
	return r, nil
}
