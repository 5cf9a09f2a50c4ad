package action

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// detailBytes is how much of its previews or results a card shows, so that it fits one message
// on every platform. Longer ones are attached whole.
const detailBytes = 1400

// view words a card or its receipt. All that comes from a call is shown as literal text.
type view struct {
	registry *Registry
	say      *text.Printer
	card     db.Card
	calls    []db.Call
	refusals map[int64]error

	paragraphs []string
	files      []channels.File
}

func (v view) reply() channels.Reply {
	reply := channels.Reply{Topic: cardTopic + strconv.FormatInt(v.card.ID, 10)}
	switch v.card.State {
	case db.CardStateWaiting:
		v.question()
		reply.Buttons = []channels.Button{
			{Label: v.say.Sprintf("Confirm"), Command: "/confirm " + Ref(v.card), Style: channels.Positive, Words: []string{"yes", "confirm"}},
			{Label: v.say.Sprintf("Edit"), Command: "/edit " + Ref(v.card), Asks: v.say.Sprintf("What should change?"), Words: []string{"edit"}},
			{Label: v.say.Sprintf("Reject"), Command: "/reject " + Ref(v.card), Style: channels.Negative, Words: []string{"no", "reject"}},
		}
	case db.CardStateApplied:
		v.receipt()
		if slices.ContainsFunc(v.calls, undoable) {
			reply.Buttons = []channels.Button{{Label: v.say.Sprintf("Undo"), Command: "/undo " + Ref(v.card), Words: []string{"undo"}}}
		}
	default:
		for _, call := range v.calls {
			v.add(v.heading(call))
		}
		v.add(standing(v.say, v.card))
	}
	reply.Markdown, reply.Files = strings.Join(v.paragraphs, "\n\n"), v.files
	return reply
}

func (v *view) add(paragraph string) { v.paragraphs = append(v.paragraphs, paragraph) }

func (v *view) heading(call db.Call) string {
	heading := "**" + markup.Escape(v.say.Sprintf(v.registry.about(call.Action).Title)) + "**"
	if call.Preview.Target != "" {
		heading += " " + markup.Code(call.Preview.Target)
	}
	return heading
}

func (v *view) question() {
	switch {
	case v.card.Reason == db.CardReasonChanged:
		v.add(v.say.Sprintf("The target changed after the preview, so nothing was applied. This is the new preview."))
	case v.card.Reason == db.CardReasonOutside:
		v.add(v.say.Sprintf("I am asking because I have read text from outside, which could have suggested this."))
	case v.card.Revision > 1:
		v.add(v.say.Sprintf("Revision %d", v.card.Revision))
	}
	for _, call := range v.calls {
		if call.State != db.CallStateWaiting {
			v.outcome(call)
			continue
		}
		undo := v.say.Sprintf("cannot be undone")
		if call.Preview.Undoable {
			undo = v.say.Sprintf("can be undone")
		}
		v.add(v.heading(call) + "\n" + v.risk(call) + " · " + undo)
		if call.Preview.Diff {
			v.detail(call.Preview.Detail, "diff", "preview-%d.diff")
		} else {
			v.detail(call.Preview.Detail, "", "preview-%d.txt")
		}
	}
}

func (v *view) risk(call db.Call) string {
	switch v.registry.about(call.Action).Risk {
	case Read:
		return v.say.Sprintf("Only reads")
	case Low:
		return v.say.Sprintf("Low risk")
	case Medium:
		return v.say.Sprintf("Medium risk")
	case High:
		return v.say.Sprintf("High risk")
	}
	return v.say.Sprintf("Destructive")
}

func (v *view) receipt() {
	for _, call := range v.calls {
		v.outcome(call)
		if refusal := v.refusals[call.ID]; refusal != nil {
			v.add("⚠️ " + v.say.Sprintf("Not undone: %s.", markup.Escape(refusal.Error())))
		}
	}
}

func (v *view) outcome(call db.Call) {
	status := "✅ " + v.say.Sprintf("Done:")
	switch call.State {
	case db.CallStateUndone:
		v.add("↩️ " + v.say.Sprintf("Undone:") + " " + v.heading(call))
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
