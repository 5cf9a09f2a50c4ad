package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake"
)

// record is all that one user of a campaign did and saw. The checker knows nothing else.
type record struct {
	channel string
	// said holds a unique word from each plain message and voice note, in order.
	said []string
	// refused holds those voice notes of which the user was told that they could not be used.
	refused   []string
	cards     []cardRecord
	reminders []string
	chat      []seenMessage
}

// cardRecord is a proposal to double the content of a file that holds "x".
type cardRecord struct {
	file string
	// before is what the file held when the card was shown, and after what it holds at the end.
	before, after string
	// outcome is the card's last word, which is empty if it was never shown.
	outcome string
	pressed string
}

type seenMessage struct {
	fake.Message
	// It arrived, or last changed, between these times.
	from, until time.Time
}

// doubt is a time in which a fault can have left the outcome of a send unknown.
type doubt struct{ from, until time.Time }

// answerLine is a whole answer of the campaign's model. Its number is that of the model call.
var answerLine = regexp.MustCompile(`Answer (\d+):([ \w]*) over\.`)

// waiting is the reason that a card gives until it is decided.
const waiting = "This replaces or removes text of yours."

// contentAfter lists what a file may hold after each outcome.
var contentAfter = map[string][]string{
	waiting: {"x"}, "rejected": {"x"}, "Failed:": {"x"}, "Undone:": {"x"},
	"✅": {"xx"}, "Not undone": {"xx"}, "Outcome unknown": {"x", "xx"},
}

// broken lists the promises that were not kept, and counts the repeats that were allowed.
func (r record) broken(doubts []doubt) (faults []string, repeats int) {
	report := func(fault string, details ...string) { faults = append(faults, fault+": "+strings.Join(details, ", ")) }
	var distinct []seenMessage
	for _, m := range r.chat {
		first := slices.IndexFunc(distinct, func(d seenMessage) bool { return d.Text == m.Text && slices.Equal(d.Buttons, m.Buttons) })
		switch {
		case strings.HasSuffix(m.Text, "…"): // a preview that a fault left behind
		case first < 0:
			distinct = append(distinct, m)
		case !campaignWord.MatchString(m.Text): // a notice that can be true twice
		case r.channel != "discord" && slices.ContainsFunc(doubts, func(d doubt) bool { return distinct[first].from.Before(d.until) && d.from.Before(m.until) }):
			repeats++
		default:
			report("repeated without cause", m.Text)
		}
	}

	var answered []string
	reminded := map[string]int{}
	for _, m := range distinct {
		for _, match := range answerLine.FindAllStringSubmatch(m.Text, -1) {
			answered = append(answered, strings.Fields(match[2])...)
		}
		if _, text, ok := strings.Cut(m.Text, "⏰ "); ok && slices.Contains(labels(m.Message), "Tomorrow") {
			reminded[campaignWord.FindString(text)]++
		}
	}
	last := -1
	for i, word := range answered {
		at := slices.Index(r.said, word)
		switch {
		case at < 0:
			report("answered in the wrong chat", word)
		case slices.Index(answered, word) < i:
			report("answered twice", word)
		case at < last:
			report("out of order", word)
		}
		last = max(last, at)
	}
	for _, word := range r.said {
		if !slices.Contains(answered, word) && !slices.Contains(r.refused, word) {
			report("not answered", word)
		}
	}
	for _, word := range r.reminders {
		if reminded[word] != 1 {
			report("not reminded once", word, fmt.Sprint(reminded[word]))
		}
	}
	for _, c := range r.cards {
		if fault := c.broken(); fault != "" {
			report(fault, fmt.Sprintf("%+v", c))
		}
	}
	return faults, repeats
}

func (c cardRecord) broken() string {
	switch {
	case c.outcome == "" || c.outcome == waiting && c.pressed != "" || c.outcome == "✅" && c.pressed == "Undo":
		return "card lost"
	case c.before != "x" || c.after != "x" && (c.pressed == "" || c.pressed == "Reject"):
		return "applied unconfirmed"
	case len(c.after) > len("xx"):
		return "applied twice"
	case !slices.Contains(contentAfter[c.outcome], c.after):
		return "untrue receipt"
	}
	return ""
}

func TestCheckerCatchesEachBrokenPromise(t *testing.T) {
	second := func(n int64) time.Time { return time.Unix(n, 0) }
	message := func(at int64, text string, buttons ...fake.Button) seenMessage {
		return seenMessage{fake.Message{Text: text, Buttons: buttons}, second(at), second(at + 1)}
	}
	reminder := func(id string) seenMessage { return message(30, "⏰ r1n4z", fake.Button{Label: "Tomorrow", Data: id}) }
	doubts := []doubt{{second(9), second(12)}}
	for i, c := range []struct {
		want   string
		damage func(*record)
	}{
		{"", func(*record) {}},
		{"not answered", func(r *record) { r.said = append(r.said, "w1n9z") }},
		{"not answered", func(r *record) { r.chat[2].Text += "…" }},
		{"out of order", func(r *record) { slices.Reverse(r.said) }},
		{"answered twice", func(r *record) { r.chat = append(r.chat, message(10, "Answer 3: w1n2z over.")) }},
		{"wrong chat", func(r *record) { r.chat = append(r.chat, message(40, "Answer 3: w2n1z over.")) }},
		{"repeated without cause", func(r *record) { r.chat = append(r.chat, r.chat[2]) }},
		{"repeated without cause", func(r *record) { r.channel = "discord" }},
		{"not reminded once", func(r *record) { r.chat = r.chat[:3] }},
		{"not reminded once", func(r *record) { r.chat = append(r.chat, reminder("2")) }},
		{"card lost", func(r *record) { r.cards[0].outcome = "" }},
		{"card lost", func(r *record) { r.cards[0].outcome, r.cards[0].after = waiting, "x" }},
		{"card lost", func(r *record) { r.cards[0].pressed = "Undo" }},
		{"applied unconfirmed", func(r *record) { r.cards[0].before = "xx" }},
		{"applied unconfirmed", func(r *record) { r.cards[0].pressed = "Reject" }},
		{"applied twice", func(r *record) { r.cards[0].after = "xxxx" }},
		{"untrue receipt", func(r *record) { r.cards[0].after = "x" }},
	} {
		r := record{
			channel: "telegram", said: []string{"w1n1z", "w1n2z"}, reminders: []string{"r1n4z"},
			cards: []cardRecord{{file: "f1n3z", before: "x", after: "xx", outcome: "✅", pressed: "Confirm"}},
			chat:  []seenMessage{message(10, "Answer 1: w1n1z over."), message(11, "Answer 1: w1n1z over."), message(20, "Answer 2: w1n2z over."), reminder("1")},
		}
		c.damage(&r)
		if faults, _ := r.broken(doubts); c.want == "" && len(faults) > 0 || c.want != "" && (len(faults) != 1 || !strings.Contains(faults[0], c.want)) {
			t.Errorf("case %d: got %q, want %q", i, faults, c.want)
		}
	}
}
