// Package scrub takes a forgotten or erased text out of the records that Bridge has written:
// results, notes, summaries, receipts and lists. What people have typed stays.
package scrub

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridge/db"
	"bridge/internal/message"
)

// Job is one text to take out.
type Job struct {
	Text, Mark string
	// Dialogs are those that may quote it, in records made after Since.
	Dialogs []int64
	Since   time.Time
	// Capability is that of the calls whose own input has the text.
	Capability string
	// Answers has it taken out of the model's answers too, and drops the model's reasoning. Codes
	// does the same for its long numbers by themselves.
	Answers, Codes bool
}

type run struct {
	Job
	finder
	q *db.Queries
	// changed lists the dialogs whose messages or calls have changed.
	changed []int64
}

// Run does a job, and returns the dialogs whose history it has changed.
func Run(ctx context.Context, q *db.Queries, job Job) (changed []int64, err error) {
	if strings.Trim(job.Text, " ….!。") == "" || len(job.Dialogs) == 0 {
		return nil, nil
	}
	r := run{Job: job, finder: newFinder(job.Text, job.Mark), q: q}
	if !job.Codes {
		r.codes = nil
	}
	if job.Answers {
		if err := q.DropReasoning(ctx, job.Dialogs, job.Since); err != nil {
			return nil, err
		}
	}
	if err := q.DropQuotingAnswers(ctx, job.Dialogs, r.hint); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{r.messages, r.calls, r.notes, r.replies, r.buttons} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	slices.Sort(r.changed)
	return slices.Compact(r.changed), q.DropSentRequests(ctx, job.Dialogs)
}

func (r *run) messages(ctx context.Context) error {
	rows, err := r.q.FindQuotingMessages(ctx, r.Dialogs, r.Since, r.hint)
	if err != nil {
		return err
	}
	for _, row := range rows {
		clean := db.ScrubMessageParams{ID: row.ID, Preface: row.Preface, Text: row.Text, Postscript: r.without(row.Postscript)}
		switch {
		case row.Role == db.RoleAssistant && r.Answers:
			clean.Preface, clean.Text = r.withoutCodes(row.Preface), r.withoutCodes(row.Text)
		case row.Role == db.RoleResult || row.Role == db.RoleNote:
			clean.Text = r.without(row.Text)
		}
		var callsChanged bool
		if clean.Calls, callsChanged, err = r.inCalls(row.Calls); err != nil {
			return err
		}
		changed := callsChanged || clean.Preface != row.Preface || clean.Text != row.Text || clean.Postscript != row.Postscript
		if changed {
			if err := r.q.ScrubMessage(ctx, clean); err != nil {
				return err
			}
		}
		// A summary may tell of it in any words. It is written again when the dialog needs it.
		if changed || row.Summary != nil && r.withoutCodes(row.Summary.Text) != row.Summary.Text {
			r.changed = append(r.changed, row.DialogID)
			if err := r.q.DropSummariesFrom(ctx, row.DialogID, row.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// storedCall is one of a message's calls, as llm.Call encodes it.
type storedCall struct {
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input string          `json:"input"`
	Extra json.RawMessage `json:"extra,omitempty"`
}

func (r *run) inCalls(stored []byte) (clean []byte, changed bool, err error) {
	if stored == nil {
		return nil, false, nil
	}
	var calls []storedCall
	if err := json.Unmarshal(stored, &calls); err != nil {
		return nil, false, err
	}
	for i, call := range calls {
		calls[i].Input = r.inInput(call.Input)
		changed = changed || calls[i].Input != call.Input
	}
	if !changed {
		return stored, false, nil
	}
	clean, err = json.Marshal(calls)
	return clean, true, err
}

// inInput cleans each string among the fields of a call's input, however it is escaped.
func (r *run) inInput(input string) string {
	for _, field := range gjson.Parse(input).ForEach {
		if clean := r.withoutCodes(field.Str); clean != field.Str {
			quoted, _ := json.Marshal(clean) // a string always encodes
			input = strings.ReplaceAll(input, field.Raw, string(quoted))
		}
	}
	return input
}

func (r *run) calls(ctx context.Context) error {
	rows, err := r.q.FindQuotingCalls(ctx, r.Dialogs, r.Since, r.hint)
	if err != nil {
		return err
	}
	for _, call := range rows {
		clean := db.ScrubCallParams{ID: call.ID, Input: call.Input, Preview: call.Preview, Result: r.without(call.Result)}
		clean.Preview.Target, clean.Preview.Receipt = r.without(call.Preview.Target), r.without(call.Preview.Receipt)
		clean.Preview.Source, clean.Preview.Answer = r.without(call.Preview.Source), r.without(call.Preview.Answer)
		// Any other input may be needed for an Undo.
		if call.Preview.Capability == r.Capability || !call.Changes {
			clean.Input, clean.Preview.Detail = r.inInput(call.Input), r.without(call.Preview.Detail)
		}
		if clean.Input == call.Input && clean.Preview == call.Preview && clean.Result == call.Result {
			continue
		}
		r.changed = append(r.changed, call.DialogID)
		if err := r.q.ScrubCall(ctx, clean); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) notes(ctx context.Context) error {
	rows, err := r.q.FindQuotingNotes(ctx, r.Dialogs, r.hint)
	if err != nil {
		return err
	}
	for _, note := range rows {
		if err := r.q.ScrubNote(ctx, note.ID, r.without(note.Text)); err != nil {
			return err
		}
	}
	return nil
}

// replies cleans what is kept for the API and the console.
func (r *run) replies(ctx context.Context) error {
	rows, err := r.q.FindQuotingReplies(ctx, r.Dialogs, r.Since, r.hint)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := r.q.ScrubReply(ctx, row.ID, r.inReply(row.Reply)); err != nil {
			return err
		}
	}
	return nil
}

// buttons cleans what the outbox keeps of the replies that it is done with.
func (r *run) buttons(ctx context.Context) error {
	rows, err := r.q.FindQuotingOutbound(ctx, r.Dialogs, r.Since, r.hint)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := r.q.ScrubOutbound(ctx, row.ID, r.inReply(row.Reply)); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) inReply(reply message.Reply) message.Reply {
	reply.Markdown = r.withoutCodes(reply.Markdown)
	for i, button := range reply.Buttons {
		reply.Buttons[i].Label = r.without(button.Label)
	}
	return reply
}
