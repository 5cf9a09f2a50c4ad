package brief

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/work"
)

const (
	hintsKind work.Kind = "hints"
	// watchEvery is how often the modules are asked.
	watchEvery = 2 * time.Minute
)

// offerHints is the handler for hintsKind. It withdraws outdated hints, and gives each person who wants hints at most one.
func (s service) offerHints(ctx context.Context, claim *work.Claim) error {
	people, err := s.DB.ListHintable(ctx)
	if err != nil {
		return err
	}
	hinted, err := s.DB.ListHinted(ctx)
	failures := []error{err}
	for _, settings := range hinted {
		failures = append(failures, s.withdraw(ctx, claim, settings))
	}
	for _, settings := range people {
		failures = append(failures, s.hint(ctx, claim, settings)) // One person's failure holds up no other.
	}
	return errors.Join(failures...)
}

// reconsiderHints has hints offered again once tx commits, without waiting for the next round.
func (s service) reconsiderHints(ctx context.Context, tx *db.Tx) error {
	s.Work.Wake(ctx, tx, hintsKind, 0)
	return nil
}

func quiet(settings db.HintSetting, hour int) bool {
	return (hour-int(settings.QuietFrom)+24)%24 < int(settings.QuietTo-settings.QuietFrom+24)%24
}

// hint shows the candidate with the highest priority that has not been shown before.
func (s service) hint(ctx context.Context, claim *work.Claim, settings db.HintSetting) error {
	env, err := s.Core.EnvIn(ctx, s.DB.Queries, settings.ChatID, settings.PersonID)
	now := time.Now()
	if err != nil || !env.May(capability) || quiet(settings, now.In(env.Zone).Hour()) {
		return err
	}
	sources := s.sources()
	offered := make([][]feature.Hint, len(sources))
	askAll(ctx, sources, func(ctx context.Context, i int, m feature.Feature) (err error) {
		if m.Hints != nil {
			offered[i], err = m.Hints(ctx, env, now)
		}
		for j := range offered[i] {
			offered[i][j].Key = m.Module + " " + offered[i][j].Key
		}
		return err
	})
	candidates := slices.DeleteFunc(slices.Concat(offered...), func(h feature.Hint) bool {
		return h.Spare || int32(h.Priority) < settings.Threshold
	})
	slices.SortStableFunc(candidates, func(a, b feature.Hint) int { return cmp.Compare(b.Priority, a.Priority) })
	if len(candidates) == 0 {
		return nil
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		for _, h := range candidates {
			accept := cmp.Or(h.Accept, &db.PreparedCall{})
			added, err := tx.AddHint(ctx, db.AddHintParams{
				PersonID: env.Person.ID, WorkspaceID: env.Workspace.ID, Key: h.Key, Text: s.Redactor.Text(h.Text), Outside: h.From.IsOutside(),
				Action: accept.Action, Input: accept.Input, Offer: h.Offer,
			})
			if db.Missing(err) {
				continue
			} else if err != nil {
				return err
			}
			return s.show(ctx, env.In(tx), added)
		}
		return nil
	})
}

func topic(h db.Hint) string { return fmt.Sprint("hint:", h.ID) }

func (s service) show(ctx context.Context, env action.Env, h db.Hint) error {
	reply := channels.Reply{Markdown: "💡 " + markup.Escape(h.Text), Topic: topic(h)}
	add := func(label, decision string) {
		reply.Buttons = append(reply.Buttons, command.Button(label, fmt.Sprintf("/hint %s %d", decision, h.ID), decision))
	}
	if h.Action != "" {
		add(cmp.Or(h.Offer, env.Say.Sprintf("Accept")), "accept")
	}
	add(env.Say.Sprintf("Move into chat"), "chat")
	add(env.Say.Sprintf("Dismiss"), "dismiss")
	if err := env.DB.AddEvent(ctx, env.Dialog.ID, env.Say.Sprintf("Hint: %s", h.Text)); err != nil {
		return err
	}
	return s.Outbox.Post(ctx, env.Tx, env.Chat.ID, reply)
}

// hintCommand is a hint's button: a decision, and the hint's id.
func (s service) hintCommand(ctx context.Context, req command.Request) (response command.Response, err error) {
	decision, number := command.FirstWord(req.Args)
	id, _ := strconv.ParseInt(number, 10, 64)
	outcome := map[string]string{"accept": "Accepted: %s", "chat": "Moved into chat: %s", "dismiss": "Dismissed: %s"}[decision]
	h, err := req.DB.LockOpenHint(ctx, id, req.Person.ID)
	switch {
	case db.Missing(err) || outcome == "":
		return command.Note(req.Say.Sprintf("That hint has been dealt with."), nil)
	case err != nil:
		return response, err
	case h.WorkspaceID != req.Workspace.ID && decision != "dismiss":
		return command.Note(req.Say.Sprintf("That hint is from another workspace. Switch to it first."), nil)
	case decision == "accept" && h.Action != "":
		response.Do = &db.PreparedCall{Action: h.Action, Input: h.Input}
	case decision == "chat":
		response.Markdown = req.Say.Sprintf("What shall we do about it?")
		if err := req.DB.AddNote(ctx, req.Dialog.ID, "The user wants to talk about this hint: "+h.Text, h.Outside); err != nil {
			return response, err
		}
	}
	told := req.Say.Sprintf(outcome, h.Text)
	if err := req.DB.AddEvent(ctx, req.Dialog.ID, told); err != nil {
		return response, err
	}
	return response, s.close(ctx, req.Tx, h, decision, told)
}
