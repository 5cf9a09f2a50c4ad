package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"bridge/agent/trust"
	"bridge/db"
	"bridge/llm"
)

// Proposal is a call that has been to the gate. It has failed, has run, or waits for its card.
type Proposal struct {
	db.Call
	// Err is why it has failed.
	Err     error
	asks    bool
	outcome Outcome
}

// Consider takes a call through the gate, and previews it. A model's call that only reads, and
// needs no card, is run too. Nothing is changed.
func (c *Cards) Consider(ctx context.Context, env Env, id, input string) Proposal {
	p := Proposal{Call: db.Call{Action: id, Input: db.Clean(input), State: db.CallStateWaiting}}
	env = env.forCall(false)
	err := c.consider(ctx, env, &p)
	if consent, ok := errors.AsType[*needsConsent](err); ok {
		p.Preview.Discloses, p.asks, p.LocalOnly = strings.Join(consent.names, ", "), true, false
		if err = c.consider(ctx, env.forCall(true), &p); err != nil {
			err = c.askBeforeFailing(ctx, env, &p.Call, err)
		}
		// The model must not learn before the decision whether the call would work.
		if Risk(p.Preview.Risk) > Read {
			p.Outside, p.Changes = true, true
		}
	}
	p.Err = err
	if err != nil {
		c.fail(env, &p.Call, err)
	}
	return p
}

// askBeforeFailing gives a card to a call that would fail with consent, since its error may tell
// what the file holds. The card says that it fails, and confirming has the model told why.
func (c *Cards) askBeforeFailing(ctx context.Context, env Env, call *db.Call, cause error) error {
	a, err := c.find(ctx, env, call.Action)
	if err != nil {
		return err
	}
	detail := env.Say.Sprintf("This will fail, and the model will be told why: %s.", Explain(env.Say, cause))
	preview := Preview{Preview: db.Preview{Target: call.Preview.Discloses, Detail: detail}, Stamp: "fails"}
	c.setPreview(call, checked{action: a, preview: preview})
	return nil
}

// resolve replaces a call's action and input with exactly what it means.
func (c *Cards) resolve(ctx context.Context, env Env, call *db.Call) error {
	a, err := c.find(ctx, env, call.Action)
	if err != nil {
		return err
	}
	call.Action = a.ID
	if env.Turn != nil {
		call.Input = llm.MendInput(call.Input, a.schema())
	}
	if a.Resolve == nil {
		return nil
	}
	if _, err := c.gate(ctx, env, call.Action, call.Input); err != nil {
		return err
	}
	resolved, err := a.Resolve(ctx, env, call.Input)
	if other, ok := errors.AsType[*passedOn](err); ok {
		call.Action, call.Input = other.id, other.input
		return c.resolve(ctx, env, call)
	}
	if err != nil {
		return markError(err, trust.Unstated, a.Capability)
	}
	call.Input = resolved
	return nil
}

func (c *Cards) consider(ctx context.Context, env Env, p *Proposal) error {
	if err := c.resolve(ctx, env, &p.Call); err != nil {
		return err
	}
	now, err := c.check(ctx, env, p.Call)
	if err != nil {
		return err
	}
	a := now.action
	c.setPreview(&p.Call, now)
	addMark(&p.Call, now.preview.From.With(env.call.mark))
	p.Changes = a.Risk > Read && !a.Navigates
	p.Preview.SavesPrivate = a.Risk > Read && env.Turn != nil && env.Turn.HoldsPrivate
	if err := c.findCause(ctx, env, &p.Call, cmp.Or(now.preview.Hazard, a.Hazard)); err != nil {
		return err
	}
	p.asks = p.asks || asks(env, p.Call)
	if p.asks || a.Risk > Read || env.Turn == nil {
		return nil
	}
	outcome, err := now.apply(ctx, env, p.Input)
	if err != nil {
		return err
	}
	// The files are stored now, so that those of all the step's calls are not in memory at once.
	if outcome.Files, err = c.DB.StoreFiles(ctx, outcome.Files); err != nil {
		return err
	}
	p.outcome, p.Preview.Sends = outcome, len(outcome.Files) > 0
	c.conclude(env, &p.Call, outcome)
	return nil
}

// checked is a call that has passed the gate as things stand now, with its preview.
type checked struct {
	env     Env
	action  *Action
	preview Preview
}

func (c *Cards) check(ctx context.Context, env Env, call db.Call) (now checked, err error) {
	now.env = env
	if now.action, err = c.gate(ctx, env, call.Action, call.Input); err != nil {
		return now, err
	}
	if now.preview, err = now.action.Preview(ctx, env, call.Input); err != nil {
		return now, markError(err, now.preview.From, now.action.Capability)
	}
	if now.preview.Target != "" || now.preview.Detail != "" {
		now.preview.From, err = env.accept(now.preview.From, now.action.Capability)
	}
	return now, err
}

// risk follows from what the call would really do.
func (now checked) risk() Risk {
	if now.action.Risk == Medium && now.preview.OnlyAdds && now.preview.Undoable && !now.preview.AlwaysAsks {
		return Low
	}
	return now.action.Risk
}

// apply runs the call, and gives its outcome or its error a mark.
func (now checked) apply(ctx context.Context, env Env, input string) (Outcome, error) {
	outcome, err := now.applyUnmarked(ctx, env, input)
	if err != nil {
		return Outcome{}, markError(err, trust.Unstated, now.action.Capability)
	}
	outcome.From, err = env.accept(outcome.From, now.action.Capability)
	return outcome, err
}

// applyUnmarked previews once more if the apply is the preview's, since that is bound to the context and
// the queries of its preview. The target must still be as it was checked.
func (now checked) applyUnmarked(ctx context.Context, env Env, input string) (outcome Outcome, err error) {
	if now.action.Apply != nil {
		env.checked = now.preview.Stamp
		return now.action.Apply(ctx, env, input)
	}
	preview, err := now.action.Preview(ctx, env, input)
	if err != nil {
		return Outcome{}, err
	}
	if preview.Stamp != now.preview.Stamp {
		return Outcome{}, errChanged
	}
	err = Safely(func() (err error) {
		outcome, err = preview.Apply()
		return err
	})
	return outcome, err
}

// setPreview gives a call what its card shows.
func (c *Cards) setPreview(call *db.Call, now checked) {
	p, a := now.preview.Preview, now.action
	p.Target, p.Detail = c.redactAround(p.Target, call.Input), c.redactAround(p.Detail, call.Input)
	p.Title, p.Capability, p.Risk, p.Why = a.Title, a.Capability.Name, int(now.risk()), cmp.Or(p.Why, a.Why)
	p.Cause, p.Source, p.Answer = call.Preview.Cause, call.Preview.Source, call.Preview.Answer
	p.Discloses, p.SavesPrivate = call.Preview.Discloses, call.Preview.SavesPrivate
	call.Preview, call.Stamp = p, now.preview.Stamp
}

// redactAround redacts a preview, except for the lines that the input itself supplies. Whoever
// confirms must see those whole, even if they are made to look like a secret.
func (c *Cards) redactAround(preview, input string) string {
	if c.Redactor.Text(preview) == preview {
		return preview
	}
	bare := func(line string) string { return strings.TrimLeft(strings.TrimSpace(line), "+ ") }
	supplied := map[string]bool{}
	tokens := json.NewDecoder(strings.NewReader(input))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		text, _ := token.(string)
		for line := range strings.Lines(text) {
			supplied[bare(line)] = bare(line) != ""
		}
	}
	var shown, other strings.Builder
	for line := range strings.Lines(preview) {
		if !supplied[bare(line)] {
			other.WriteString(line)
			continue
		}
		shown.WriteString(c.Redactor.Text(other.String()) + c.Redactor.Known(line))
		other.Reset()
	}
	return shown.String() + c.Redactor.Text(other.String())
}

func (c *Cards) conclude(env Env, call *db.Call, outcome Outcome) {
	call.State, call.Stamp = db.CallStateDone, outcome.Stamp
	call.Result, call.Preview.Receipt = c.Redactor.Text(db.Clean(outcome.Text)), c.Redactor.Text(db.Clean(outcome.Receipt))
	addMark(call, outcome.From.With(env.call.mark))
}

func (c *Cards) fail(env Env, call *db.Call, err error) {
	call.State, call.Result = db.CallStateFailed, c.Redactor.Text(db.Clean(Explain(env.Say, err)))
	addMark(call, trust.OfError(err))
	if env.call != nil {
		addMark(call, env.call.mark)
	}
}
