package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"strings"

	"bridge/agent/action"
	"bridge/internal/phrases"
	"bridge/llm"
)

var errFalseClaim = errors.New("the model keeps claiming a change that it has not made")

const (
	claimNote = "[No call has made that change, so it is not done, and the user has not seen your answer. " +
		"If the user asked for it, call the tool now. If not, answer again: put any text that you wrote for them in quotes.]"
	unreadableNote = "[That call could not be read, so nothing was done. Call the tool properly, or answer in plain words.]"
)

// completeReviewed returns the model's next step, mended. One that is still unfit is asked for once more.
func (t *turnStep) completeReviewed(ctx context.Context, req llm.Request, show func(string)) (llm.Request, llm.Response, error) {
	if t.env.Small() {
		req = t.narrowStep(req)
	}
	sent, response, err := t.request(ctx, req, show)
	if err != nil {
		return sent, response, err
	}
	note, err := t.review(ctx, req, &response.Message)
	switch {
	case err != nil:
		return sent, response, err
	case note != "":
		req.Messages = append(slices.Clip(req.Messages), response.Message, llm.Message{Role: llm.User, Text: note})
	case t.env.Small() && repeatsACall(req.Messages, response.Message):
		req.Tools = barring(req.Tools, func(string) bool { return true })
	default:
		return sent, response, nil
	}
	if _, response, err = t.request(ctx, req, show); err != nil {
		return sent, response, err
	}
	switch note, err = t.review(ctx, req, &response.Message); note {
	case claimNote:
		err = errFalseClaim
	case unreadableNote:
		err = &llm.Error{Fault: llm.Garbled}
	}
	return sent, response, err
}

// request makes one call of the model, and shows its answer meanwhile.
func (t *turnStep) request(ctx context.Context, req llm.Request, show func(string)) (llm.Request, llm.Response, error) {
	if show == nil || !t.progress(req.Messages).changed {
		return t.callModel(ctx, req, show)
	}
	return t.callModel(ctx, req, func(text string) {
		// A short answer may only repeat the receipt, and is then not sent.
		if len(text) >= phrases.EchoBytes {
			show(text)
		}
	})
}

// review turns calls that a message has in its text into real ones, and takes our markup out. It
// returns a note for the model if the message cannot be used.
func (t *turnStep) review(ctx context.Context, req llm.Request, m *llm.Message) (note string, err error) {
	text, written, attempted := phrases.WrittenCalls(m.Text, t.agent.cards.Knows)
	switch {
	case !attempted || isQuoted(req.Messages, m.Text[len(text):], written):
		text = m.Text
	case len(m.Calls) > 0:
	case len(written) == 0:
		return unreadableNote, nil
	default:
		for _, call := range written {
			m.Calls = append(m.Calls, llm.Call{ID: rand.Text()[:9], Name: call.Name, Input: call.Input})
		}
	}
	if text = phrases.WithoutMarkup(text); text != m.Text {
		m.Text, m.Extra = text, nil // what the provider wants back describes the text as it was
	}
	if len(m.Calls) > 0 {
		// The calls have yet to run, and a small model would guess what they will read.
		reads := slices.ContainsFunc(m.Calls, func(call llm.Call) bool { return !t.agent.cards.Changes(call.Name) })
		if phrases.Claims(m.Text) != nil || t.env.Small() && reads {
			m.Text, m.Extra = "", nil
		}
		return "", nil
	} else if m.Text == "" {
		return unreadableNote, nil
	}
	if unfounded, err := t.claimsFalsely(ctx, m.Text); unfounded || err != nil {
		return claimNote, err
	}
	return "", nil
}

// isQuoted reports whether the calls in an answer stand as calls in a message or a result.
func isQuoted(history []llm.Message, text string, calls []phrases.WrittenCall) bool {
	return slices.ContainsFunc(history, func(m llm.Message) bool {
		if m.Role == llm.Assistant {
			return false
		}
		if len(calls) == 0 {
			return strings.Contains(m.Text, strings.TrimSpace(text))
		}
		return slices.ContainsFunc(calls, func(call phrases.WrittenCall) bool { return call.StandsIn(m.Text) })
	})
}

// claimsFalsely reports whether an answer tells of a change that no call of the turn has made.
func (t *turnStep) claimsFalsely(ctx context.Context, answer string) (bool, error) {
	claims := phrases.Claims(answer)
	if phrases.AsksToHear(t.latest.Asked) {
		claims = slices.DeleteFunc(claims, phrases.IsPassive)
	}
	if t.env.Small() && phrases.SaysDone(answer) {
		claims = append(claims, answer)
	}
	if len(claims) == 0 {
		return false, nil
	}
	done, err := t.agent.DB.ListDoneCalls(ctx, t.turn.ID, t.dialog.Dialog.ID)
	if err != nil {
		return false, err
	}
	asksBack := phrases.AsksAbout(t.latest.Asked)
	var changed []string
	for _, call := range done {
		// The answer to a question may tell of an earlier change, or of what a call has read.
		isChange := action.Risk(call.Preview.Risk) > action.Read || call.Preview.Sends
		if call.Fresh && isChange || asksBack && (call.Fresh || isChange) {
			changed = append(changed, call.Preview.Capability)
		}
		if call.Fresh && !isChange && !t.env.Small() {
			claims = slices.DeleteFunc(claims, phrases.IsPassive)
		}
	}
	return slices.ContainsFunc(claims, func(claim string) bool { return len(changed) == 0 || t.namesOther(claim, changed) }), nil
}

// namesOther reports whether a claim is about another kind of thing than has been changed, as when
// a model keeps a fact and says that a reminder is set.
func (t *turnStep) namesOther(claim string, changed []string) bool {
	var other, fits bool
	for _, c := range t.agent.cards.Capabilities() {
		named := c.Mentions != "" && regexp.MustCompile("(?i)"+c.Mentions).MatchString(claim)
		if slices.Contains(changed, c.Name) {
			fits = fits || named || c.Mentions == "" // a file can be about anything
		} else {
			other = other || named
		}
	}
	// A small model may do one of two errands, and report both.
	return other && (!fits || t.env.Small())
}
