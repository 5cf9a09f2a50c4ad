package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/lazy"
	"bridge/internal/phrases"
	"bridge/internal/text"
	"bridge/internal/when"
	"bridge/llm"
)

// How the turn of a small model differs. It does well when asked one simple thing at a time, and
// badly when it has to decide that it is finished.

const (
	// smallSteps is how many steps with calls it may take in a turn.
	smallSteps = 3
	// relatedPatience is how long a calendar's server may hold up a turn.
	relatedPatience = time.Second
	mostRelated     = 2
	// relatedBytes is how much of a message is searched for.
	relatedBytes = 400
)

// noteRelated tells a small model which of the user's things have words of the newest message. It
// could not otherwise tell whether "cancel yoga" means a reminder, an event or a line of a list.
func (t *turnStep) noteRelated(ctx context.Context) {
	at := len(t.entries) - 1
	if !t.env.Small() || at < 0 || t.entries[at].Role != db.RoleUser {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, relatedPatience)
	defer cancel()
	var notes []string
	words := text.Clip(t.entries[at].Text, relatedBytes)
	for _, time := range when.Mentions(words, time.Now().In(t.env.Zone)) {
		words = strings.Replace(words, time, " ", 1)
	}
	all := t.agent.cards.Find(ctx, t.env, words, false)
	for _, found := range all {
		note := describeRelated(found)
		if len(notes) < mostRelated && found.Shared.Weight() == all[0].Shared.Weight() && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if len(notes) > 0 {
		t.entries[at].Postscript += "\n[The user has " + t.agent.Redactor.Text(strings.Join(notes, " and ")) + ".]"
	}
}

// describeRelated quotes no outside text, only those of the user's own words that it has.
func describeRelated(found action.Found) string {
	if found.From.IsOutside() {
		found.Text = found.Shared.String()
	}
	return found.Describe()
}

// nextStep follows the result of a call that has worked.
func nextStep(tool string) string {
	if tool == action.LoadTool {
		return "\n[Now call the tool that does what the user asked.]"
	}
	return "\n[Now answer the user's message, in its language.]"
}

// progress is how far a turn has come.
type progress struct {
	steps int
	// worked says that some call has succeeded, and changed that one has changed something.
	// failed says that a call of the last step has failed.
	worked, changed, failed bool
	// results is Bridge's own words in the results.
	results string
}

func (t *turnStep) progress(history []llm.Message) (p progress) {
	names := map[string]string{}
	for _, m := range inTurn(history) {
		for _, call := range m.Calls {
			names[call.ID] = call.Name
		}
		switch {
		case m.Role == llm.Assistant:
			p.steps, p.failed = p.steps+1, false
		case m.Failed:
			p.failed, p.results = true, p.results+m.Text[strings.Index(m.Text, "Error")+1:]
		default:
			p.worked, p.changed = true, p.changed || t.agent.cards.Changes(names[m.CallID])
			_, wayOn, _ := strings.Cut(m.Text[max(len(m.Text)-2*action.PageSlack, 0):], ": call ")
			p.results += wayOn
		}
	}
	return p
}

// narrowStep leaves a step only what fits the turn so far. A question leads to no change. Unless a
// call has failed, the model reads once and changes once. A result may name a further tool.
func (t *turnStep) narrowStep(req llm.Request) llm.Request {
	p := t.progress(req.Messages)
	if strings.Contains(req.System, action.LoadTool) {
		p.results += action.LoadTool
	}
	named := t.agent.cards.Named(t.env, p.results)
	req.Tools = slices.Clone(req.Tools)
	for _, tool := range named {
		if tool.Unlisted = true; !hasTool(req.Tools, tool.Name) {
			req.Tools = append(req.Tools, tool)
		}
	}
	onlyAsks := phrases.OnlyAsks(t.latest.Asked)
	req.Tools = barring(req.Tools, func(name string) bool {
		switch {
		case p.steps >= smallSteps:
			return true
		case t.agent.cards.Changes(name):
			return onlyAsks || p.changed && !p.failed
		}
		return p.steps > 0 && !p.failed && t.agent.cards.Has(name) && !hasTool(named, name)
	})
	if !p.worked && len(t.latest.Asked) <= relatedBytes {
		req.Said = t.said()
	}
	return req
}

// copied matches a word as it can be copied: a Chinese character, a run of other letters, or a sign.
var copied = lazy.Regexp(`\p{Han}|[^\p{Han}\PL]+|[^\s"\\]`)

// said returns the words and times that the model may copy. The times of the exchange before count if
// the message answers a question or refers back.
func (t *turnStep) said() *llm.Said {
	now, words := time.Now().In(t.env.Zone), t.latest.Asked
	said := &llm.Said{Times: when.Mentions(words, now)}
	before := text.Clip(t.latest.AskedBefore, relatedBytes) + "\n" + text.Clip(t.latest.AnsweredBefore, relatedBytes)
	said.Words = copied().FindAllString(words+" "+before, -1)
	if phrases.PointsBack(words) || strings.ContainsAny(t.latest.AnsweredBefore, "?？") {
		said.EarlierTimes = when.Mentions(before, now)
	}
	return said
}

func hasTool(tools []llm.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t llm.Tool) bool { return t.Name == name })
}

func barring(tools []llm.Tool, barred func(name string) bool) []llm.Tool {
	tools = slices.Clone(tools)
	for i := range tools {
		tools[i].Barred = barred(tools[i].Name)
	}
	return tools
}

// inTurn returns the messages after the latest one that the user or Bridge has written.
func inTurn(history []llm.Message) []llm.Message {
	for i, m := range slices.Backward(history) {
		if m.Role == llm.User {
			return history[i+1:]
		}
	}
	return history
}

// repeatsACall reports whether a step only does again what the turn has done, or failed to do.
func repeatsACall(history []llm.Message, step llm.Message) bool {
	var made []llm.Call
	for _, m := range inTurn(history) {
		made = append(made, m.Calls...)
	}
	isNew := func(call llm.Call) bool { return !slices.ContainsFunc(made, call.Same) }
	return len(step.Calls) > 0 && !slices.ContainsFunc(step.Calls, isNew)
}

// endsWithReceipts reports whether a step's calls have all made changes, so that their receipts
// say all that a small model could.
func (t *turnStep) endsWithReceipts(calls []db.ListMessageCallsRow) bool {
	return t.env.Small() && t.dialog.JobID == nil &&
		!slices.ContainsFunc(calls, func(row db.ListMessageCallsRow) bool {
			return row.Call.State != db.CallStateDone || !row.Call.Changes && !row.Call.Preview.Sends
		})
}

// finishWithReceipts ends the turn without an answer.
func (t *turnStep) finishWithReceipts(calls []db.ListMessageCallsRow) {
	var said []string
	var mark trust.Mark
	for _, row := range calls {
		mark = mark.With(action.MarkOf(row.Call))
		said = append(said, action.Said(row.Call))
	}
	t.finish(strings.Join(said, "\n"), mark)
}
