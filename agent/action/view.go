package action

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
	"bridge/internal/textedit"
)

// detailBytes is how much of its previews or results a card shows, so that it fits one message
// on every platform. Longer ones are attached whole.
const detailBytes = 1400

// view words a card or its receipt. All that comes from a call is shown as literal text.
type view struct {
	say      *text.Printer
	card     db.Card
	calls    []db.Call
	refusals map[int64]error

	paragraphs []string
	files      []channels.File
}

func (v view) reply() channels.Reply {
	reply := channels.Reply{Topic: topicOf(v.card)}
	switch v.card.State {
	case db.CardStateWaiting:
		v.question()
		reply.Buttons = v.choices()
	case db.CardStateApplied:
		v.receipt()
		if v.card.Answer != "" {
			v.add(v.card.Answer)
		}
		if slices.ContainsFunc(v.calls, undoable) {
			reply.Buttons = []channels.Button{{Label: v.say.Sprintf("Undo"), Command: "/undo " + Ref(v.card), Words: v.say.Words("undo")}}
		}
	default:
		for _, call := range v.calls {
			v.add(v.heading(call))
		}
		v.add(standing(v.say, v.card))
	}
	if len(reply.Buttons) > 0 && v.calls[0].Preview.Answer != "" {
		mistaken := channels.Button{Label: v.say.Sprintf("Not my answer"), Command: "/mistaken " + Ref(v.card), Words: v.say.Words("mistaken")}
		reply.Buttons = append(reply.Buttons, mistaken)
	}
	reply.Markdown, reply.Files = strings.Join(v.paragraphs, "\n\n"), v.files
	return reply
}

// confirmed is what is left of a card whose receipt is a later message.
func (v view) confirmed() channels.Reply {
	for _, call := range v.calls {
		v.add(v.heading(call))
	}
	v.add(v.say.Sprintf("Decided."))
	return channels.Reply{Markdown: strings.Join(v.paragraphs, "\n\n")}
}

func (v *view) choices() []channels.Button {
	ref, say := Ref(v.card), v.say
	confirm := channels.Button{Label: say.Sprintf("Confirm"), Command: "/confirm " + ref, Words: say.Words("yes", "confirm")}
	edit := channels.Button{Label: say.Sprintf("Edit"), Command: "/edit " + ref, Words: say.Words("edit")}
	reject := channels.Button{Label: say.Sprintf("Reject"), Command: "/reject " + ref, Words: say.Words("no", "reject", "skip")}
	always := channels.Button{Label: say.Sprintf("Always in this workspace"), Command: "/always " + ref, Words: say.Words("always")}
	confirm.Style, reject.Style = channels.Positive, channels.Negative
	edit.Asks = say.Sprintf("What should change?")
	switch {
	case onlyConsent(v.card, v.calls):
		confirm.Label, reject.Label = v.say.Sprintf("Allow once"), v.say.Sprintf("Skip")
		return []channels.Button{confirm, always, reject}
	case len(grantable(v.card, v.calls)) > 0:
		return []channels.Button{confirm, edit, reject, always}
	}
	return []channels.Button{confirm, edit, reject}
}

func (v *view) add(paragraph string) { v.paragraphs = append(v.paragraphs, paragraph) }

func (v *view) heading(call db.Call) string {
	heading := "**" + markup.Escape(text.Label(v.say, call.Preview.Title)) + "**"
	if call.Preview.Target != "" {
		heading += " " + markup.Code(call.Preview.Target)
	}
	return heading
}

func (v *view) question() {
	switch {
	case v.card.Reason == db.CardReasonChanged:
		v.add(v.say.Sprintf("The target changed after the preview, so nothing was applied. This is the new preview."))
	case v.card.Revision > 1:
		v.add(v.say.Sprintf("Revision %d", v.card.Revision))
	}
	var given []string
	for _, call := range v.calls {
		if call.State != db.CallStateWaiting {
			v.outcome(call)
			continue
		}
		var terms string
		if reason := v.reason(call.Preview); !slices.Contains(given, reason) {
			terms, given = reason, append(given, reason)
		}
		if call.Preview.Undoable {
			terms += " " + v.say.Sprintf("It can be undone.")
		} else if Risk(call.Preview.Risk) > Read {
			terms += " " + v.say.Sprintf("It cannot be undone.")
		}
		if call.Preview.Discloses != "" {
			terms += "\n" + v.say.Sprintf("This sends the content of %s to a remote model.", markup.Code(call.Preview.Discloses))
		}
		if call.Preview.SavesPrivate {
			terms += "\n" + v.say.Sprintf("This was written with a received file in view. A remote model can read what it saves.")
		}
		v.add(strings.TrimSpace(v.heading(call) + "\n" + strings.TrimSpace(terms)))
		v.preview(call.Preview)
	}
}

// preview shows a change of one line as before and after, and any other diff without its headers.
func (v *view) preview(p db.Preview) {
	if !p.Diff {
		v.detail(p.Detail, "", "preview-%d.txt")
	} else if before, after, ok := textedit.OneLine(p.Detail); ok {
		v.add(v.say.Sprintf("Before: %s", markup.Code(before)) + "\n" + v.say.Sprintf("After: %s", markup.Code(after)))
	} else if plain, signed := textedit.WithoutHeaders(p.Detail); signed {
		v.detail(plain, "diff", "preview-%d.diff")
	} else {
		v.detail(plain, "", "preview-%d.txt")
	}
}

// reason says why a call asks. It is empty for one that only shares its card with such a call.
func (v *view) reason(p db.Preview) string {
	var effect string
	switch Hazard(p.Cause) {
	case "":
		if Risk(p.Risk) <= Low && !p.AlwaysAsks {
			return ""
		}
		return markup.Escape(text.Label(v.say, p.Why))
	case everyChange:
		return v.say.Sprintf("The owner has asked for a card on every change.")
	case Instructs:
		effect = v.say.Sprintf("I would follow this later.")
	case Lasts:
		effect = v.say.Sprintf("This stays in effect after my answer.")
	case Publishes:
		effect = v.say.Sprintf("Other people can read this.")
	case CarriesOut:
		effect = v.say.Sprintf("I composed this myself, so it could carry your data out.")
	case FollowsLink:
		effect = v.say.Sprintf("This link stands on a page. Confirm lets me follow such links until I have answered.")
	}
	if p.Source == "" {
		return v.say.Sprintf("I ask because this workspace is shared, so others can write my instructions.") + " " + effect
	}
	return strings.TrimSpace(v.say.Sprintf("I ask because I have read text from outside (%s).", markup.Code(p.Source)) + " " + effect)
}

func (v *view) receipt() {
	for _, call := range v.calls {
		v.outcome(call)
		if refusal := v.refusals[call.ID]; refusal != nil {
			v.add("⚠️ " + v.say.Sprintf("Not undone: %s.", markup.Escape(Explain(v.say, refusal))))
		}
	}
}

func (v *view) outcome(call db.Call) {
	status, receipt := "✅", stressed(call.Preview.Receipt)
	switch risk := Risk(call.Preview.Risk); call.State {
	case db.CallStateDone:
		if risk == Read && call.MessageID != nil {
			// The result is for the model, which answers next.
			v.add(strings.TrimSpace(status + " " + v.heading(call) + " " + markup.Escape(call.Preview.Discloses)))
			return
		} else if risk == Low && !call.Changes {
			v.add(markup.Escape(call.Result))
			return
		} else if receipt != "" {
			v.add(status + " " + receipt)
			return
		}
	case db.CallStateDeclined:
		v.add(v.say.Sprintf("Withheld from the model: %s", markup.Code(call.Preview.Discloses)))
		return
	case db.CallStateUndone:
		v.add("↩️ " + v.say.Sprintf("Undone:") + " " + cmp.Or(receipt, v.heading(call)))
		return
	case db.CallStateFailed:
		status = "❌ " + v.say.Sprintf("Failed:")
	case db.CallStateUnknown:
		status = "⚠️ " + v.say.Sprintf("Outcome unknown:")
	}
	status += " " + v.heading(call)
	if len(call.Result) <= 300 && !strings.Contains(call.Result, "\n") {
		v.add(status + "\n" + markup.Escape(call.Result))
		return
	}
	v.add(status)
	v.detail(call.Result, "", "result-%d.txt")
}

// detail shows text as a block: whole if it fits this call's share, else its start and a file.
func (v *view) detail(whole, language, name string) {
	if whole == "" {
		return
	}
	shown := text.Clip(whole, detailBytes/len(v.calls))
	if end := strings.LastIndexByte(shown, '\n'); shown != whole && end > 0 {
		shown = shown[:end]
	}
	v.add(markup.Block(language, shown))
	if shown != whole {
		name = fmt.Sprintf(name, len(v.files)+1)
		v.add(v.say.Sprintf("This is only the start. All of it is in %s.", markup.Code(name)))
		v.files = append(v.files, channels.File{Name: name, MIME: "text/plain; charset=utf-8", Data: []byte(whole)})
	}
}

// standing says why a card cannot be decided in that way now.
func standing(say *text.Printer, card db.Card) string {
	switch card.State {
	case db.CardStateWaiting:
		return say.Sprintf("This card is still waiting for a decision.")
	case db.CardStateEditing:
		return say.Sprintf("This card is being edited.")
	case db.CardStateConfirmed:
		return say.Sprintf("This is already confirmed, and is running.")
	case db.CardStateUndoing:
		return say.Sprintf("This is being undone.")
	case db.CardStateRejected:
		return say.Sprintf("This was rejected, and nothing ran.")
	case db.CardStateReplaced:
		return say.Sprintf("This card was replaced after a correction.")
	case db.CardStateExpired:
		return say.Sprintf("This card expired after 7 days, and nothing ran. Ask again if you still want it.")
	}
	return say.Sprintf("This was already confirmed.")
}
