package action

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridge/db"
	"bridge/internal/text"
)

// Hazard is what outside text could achieve through a call, if the model obeyed it. While such text is in
// view, a hazard needs a card, whatever the grants. So does a change that states none, or that cannot be undone.
type Hazard string

const (
	// Harmless keeps [Env.InView] with all that it writes, in a place that only the asker reads.
	Harmless Hazard = "none"
	// InWorkspace is Harmless, unless other people can read the workspace.
	InWorkspace Hazard = "workspace"
	// Instructs leaves something that the assistant will follow later.
	Instructs Hazard = "instructs"
	// Lasts changes what the assistant works with later, such as its workspace, and is no instruction.
	Lasts Hazard = "lasts"
	// Publishes writes to a place that other people can read.
	Publishes Hazard = "publishes"
	// CarriesOut sends words that the model has composed off this machine.
	CarriesOut Hazard = "carries"
	// FollowsLink opens an address that stands on a page. One card allows all those of a turn.
	FollowsLink Hazard = "link"

	// The gate's own causes for a card.
	unstated    Hazard = "unstated"
	everyChange Hazard = "setting"
)

// asks is the policy: whether a call needs a card.
func asks(env Env, call db.Call) bool {
	return neverGranted(call) || Risk(call.Preview.Risk) == Medium && !slices.Contains(env.Policy.Grants, call.Action)
}

// neverGranted reports whether a call needs a card, whatever the standing grants.
func neverGranted(call db.Call) bool {
	p := call.Preview
	return Risk(p.Risk) > Medium || p.AlwaysAsks || p.SavesPrivate || p.Cause != ""
}

// findCause notes in a call's preview what has it ask, where its risk alone would not.
func (c *Cards) findCause(ctx context.Context, env Env, call *db.Call, hazard Hazard) (err error) {
	p := &call.Preview
	if p.Cause, p.Source = "", ""; neverGranted(*call) {
		return nil
	}
	cause := causeOf(env, *call, hazard)
	if cause == FollowsLink {
		if allowed, err := env.DB.TurnAllows(ctx, env.Dialog.ID, string(cause)); allowed || err != nil {
			return err
		}
	}
	if cause != "" && env.InView().IsOutside() {
		p.Source, err = outsideSource(ctx, env)
		p.Source = c.Redactor.Text(p.Source)
	} else if cause == "" && c.AskEveryChange && call.Changes {
		cause = everyChange
	}
	p.Cause = string(cause)
	return err
}

func causeOf(env Env, call db.Call, hazard Hazard) Hazard {
	if !env.InView().IsOutside() {
		// Whoever shares a workspace can write its instructions.
		if env.Turn != nil && env.Policy.Shared && slices.Contains([]Hazard{Instructs, Lasts, CarriesOut, FollowsLink}, hazard) {
			return hazard
		}
		return ""
	}
	switch {
	case hazard == InWorkspace && (env.Policy.Shared || env.Dialog.GroupID != nil):
		return Publishes
	case hazard == "" && Risk(call.Preview.Risk) > Read:
		return unstated
	case hazard != Harmless && hazard != InWorkspace:
		return hazard
	case call.Changes && !call.Preview.Undoable:
		return unstated
	}
	return ""
}

// outsideSource names the latest outside text that a dialog has read.
func outsideSource(ctx context.Context, env Env) (string, error) {
	reads, err := env.DB.ListOutsideReads(ctx, env.Dialog.ID)
	var sources []string
	for _, read := range reads {
		target := read.Preview.Target
		if target == "" {
			target = gjson.Get(read.Input, "path").Str
		}
		sources = append(sources, strings.TrimSpace(text.Label(env.Say, read.Preview.Title)+" "+text.Line(target, 60)))
	}
	if len(sources) == 0 {
		return env.Say.Sprintf("someone else's words in this dialog"), err
	}
	return strings.Join(slices.Compact(sources), "; "), err
}

// onlyConsent reports whether all that a card asks is to show files to a remote model.
func onlyConsent(card db.Card, calls []db.Call) bool {
	return card.Reason == db.CardReasonRisk && !slices.ContainsFunc(calls, func(call db.Call) bool {
		return Risk(call.Preview.Risk) > Read || call.Preview.Discloses == "" || call.Preview.Cause != ""
	})
}

// grantable lists the standing grants that a card offers.
func grantable(card db.Card, calls []db.Call) (ids []string) {
	if onlyConsent(card, calls) {
		return []string{ConsentGrant}
	}
	if slices.ContainsFunc(calls, neverGranted) {
		return nil
	}
	for _, call := range calls {
		if Risk(call.Preview.Risk) == Medium {
			ids = append(ids, call.Action)
		}
	}
	return ids
}
