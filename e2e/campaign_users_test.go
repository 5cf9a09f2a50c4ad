package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/speech"
)

// campaignWord is unique to one message: w for what is to be answered, f for a file, r for a reminder.
var campaignWord = regexp.MustCompile(`[wfr]\d+n\d+z`)

// answer is the campaign's model. It names each word since its last answer, and makes the calls
// that it has been asked for since it last spoke.
func answer(r model.Request, serial int64) (response model.Response) {
	var words string
	calling := true
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "assistant" && m.Text != "" {
			break
		}
		if calling = calling && m.Role == "user"; m.Role != "user" {
			continue
		}
		words = strings.Join(append([]string{""}, plainWord.FindAllString(m.Text, -1)...), " ") + words
		if match := order.FindStringSubmatch(m.Text); match != nil && calling {
			return model.Response{Calls: []model.Call{{Name: match[1], Input: match[2]}}}
		}
	}
	return model.Response{Text: fmt.Sprintf("Answer %d:%s over.", serial, words)}
}

var plainWord = regexp.MustCompile(`w\d+n\d+z`)

// player is one user of a campaign. They send a little, wait for the answer, and go on.
type player struct {
	*campaign
	record
	platform fake.Platform
	// n is their number on the platform, and id in the campaign.
	n, id       int
	random      *rand.Rand
	folder      string
	quota, sent int
	looked      time.Time
	// spoken is the latest voice note.
	spoken string
}

func (p *player) count() {
	p.sent++
	p.total.Add(1)
}

func (p *player) word(kind string) string {
	p.count()
	return fmt.Sprintf("%s%dn%dz", kind, p.id, p.sent)
}

// settleIn sends a file, to find the folder that is theirs.
func (p *player) settleIn() {
	name, word := fmt.Sprint("player", p.id, ".txt"), p.word("w")
	p.said = append(p.said, word)
	p.platform.Attach(p.t, p.n, name, []byte("hello"), word)
	p.awaitAnswer()
	found, _ := filepath.Glob(filepath.Join(p.home, "workspaces", "*", "inbox", name))
	if len(found) != 1 {
		p.t.Fatalf("%s was saved as %q", name, found)
	}
	p.folder = filepath.Dir(filepath.Dir(found[0]))
	// The disk may be full later.
	for n := range p.quota + 1 {
		if err := os.WriteFile(filepath.Join(p.folder, fmt.Sprintf("f%dn%dz", p.id, n)), []byte("x"), 0o600); err != nil {
			p.t.Fatal(err)
		}
	}
}

// play spreads their messages over the faults, and stops at the first that gets no response.
func (p *player) play() {
	moves := []func() bool{p.chatter, p.chatter, p.speak, p.propose, p.remind}
	for ok, move := true, 0; ok && p.sent < p.quota; move++ {
		if move%len(moves) == 0 {
			p.random.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
		}
		for int(p.injected.Load())*p.quota < (p.sent-1)*p.faults && p.ctx.Err() == nil {
			p.pause(p.glance)
		}
		p.pause(time.Duration(p.random.Int64N(int64(2 * p.glance))))
		ok = moves[move%len(moves)]()
	}
	for _, word := range p.reminders {
		p.await("⏰ " + word)
	}
}

func (p *player) write() {
	p.said = append(p.said, p.word("w"))
	p.platform.Say(p.t, p.n, "Note "+p.said[len(p.said)-1])
}

func (p *player) chatter() bool {
	for range 1 + p.random.IntN(4) {
		p.write()
	}
	if p.random.IntN(5) == 0 {
		p.platform.Redeliver(p.t, p.n)
	}
	return p.awaitAnswer()
}

// speak follows a voice note with text, which must not overtake it.
func (p *player) speak() bool {
	p.spoken = p.word("w")
	p.said = append(p.said, p.spoken)
	p.platform.Speak(p.t, p.n, speech.Saying(note, p.spoken))
	p.write()
	return p.awaitAnswer()
}

func (p *player) remind() bool {
	word := p.word("r")
	p.reminders = append(p.reminders, word)
	p.platform.Say(p.t, p.n, "/remind in 3 seconds "+word)
	receipt, ok := p.await(word)
	// On a full disk, they are told that it was not set.
	if says("Failed:", "disk is full")(receipt) {
		p.reminders = p.reminders[:len(p.reminders)-1]
	}
	return ok
}

func (p *player) propose() bool {
	p.cards = append(p.cards, cardRecord{file: p.word("f")})
	card := &p.cards[len(p.cards)-1]
	p.platform.Say(p.t, p.n, fmt.Sprintf(`call edit_file {"path":%q,"old":"x","new":"xx","all":true}`, card.file))
	shown, ok := p.await(card.file, waiting)
	if !ok {
		return false
	}
	card.outcome, card.before = waiting, p.content(card.file)
	switch p.random.IntN(6) {
	case 0:
		return true // It is never decided.
	case 1:
		_, ok = p.decide(card, shown, "Reject", "rejected")
		return ok
	case 2:
		p.press(shown, "Confirm") // a double press
	}
	if shown, ok = p.decide(card, shown, "Confirm", "✅", "Failed:", "Outcome unknown"); ok && card.outcome == "✅" && p.random.IntN(3) > 0 {
		_, ok = p.decide(card, shown, "Undo", "Undone:", "Not undone", "Outcome unknown")
	}
	return ok
}

// review reads the chat and the files for the last time. A second press on Discord may have undone
// what the first could not.
func (p *player) review() {
	p.look()
	for i := range p.cards {
		card := &p.cards[i]
		if _, undone := p.find(card.file, "Undone:"); undone && card.outcome == "Not undone" {
			card.outcome = "Undone:"
		}
		card.after = p.content(card.file)
	}
}

func (p *player) content(file string) string {
	content, _ := os.ReadFile(filepath.Join(p.folder, file))
	return string(content)
}

// decide presses a button, and waits for one of the outcomes. Discord keeps no press that the
// bot has not stored, so its users press again when nothing happens.
func (p *player) decide(card *cardRecord, shown fake.Message, label string, outcomes ...string) (receipt fake.Message, ok bool) {
	card.pressed = label
	p.press(shown, label)
	pressed := time.Now()
	ok = p.watch(func() bool {
		for _, outcome := range outcomes {
			if receipt, ok = p.find(card.file, outcome); ok {
				card.outcome = outcome
				return true
			}
		}
		if p.channel == "discord" && time.Since(pressed) > 5*time.Second {
			p.press(shown, label)
			pressed = time.Now()
		}
		return false
	})
	return receipt, ok
}

func (p *player) press(m fake.Message, label string) {
	p.count()
	t := p.t
	if p.channel == "discord" {
		t = unanswered{t}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.platform.Press(t, p.n, m, label)
	}()
	<-done
}

// unanswered lets a press on Discord fail, as it does while the bot is frozen.
type unanswered struct{ testing.TB }

func (unanswered) Fatalf(string, ...any) { runtime.Goexit() }

func (p *player) awaitAnswer() bool {
	_, ok := p.await(p.said[len(p.said)-1] + " over.")
	return ok
}

func (p *player) await(texts ...string) (m fake.Message, ok bool) {
	ok = p.watch(func() bool { m, ok = p.find(texts...); return ok })
	return m, ok
}

func (p *player) find(texts ...string) (fake.Message, bool) {
	for _, m := range slices.Backward(p.chat) {
		if says(texts...)(m.Message) && !strings.HasSuffix(m.Text, "…") {
			return m.Message, true
		}
	}
	return fake.Message{}, false
}

// watch reads the chat until done, or until it is clear that nothing more will come.
func (p *player) watch(done func() bool) bool {
	// On a busy machine, a message can stand behind those of all the other users.
	patience := max(fake.Patience, time.Duration(p.messages)*30*time.Millisecond)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && p.ctx.Err() == nil; p.pause(p.glance) {
		if p.look(); done() {
			return true
		}
	}
	p.stalled.Add(1)
	return false
}

var unusableNote = regexp.MustCompile(`could not (transcribe|fetch)|set it aside`)

// look reads what is new. Told that the model has failed, the user asks again.
func (p *player) look() {
	began := time.Now()
	for i, m := range p.platform.Messages(p.n) {
		if i == len(p.chat) {
			p.chat = append(p.chat, seenMessage{})
		}
		known := p.chat[i]
		if p.chat[i].Message = m; known.Text == m.Text {
			continue
		}
		p.chat[i].from, p.chat[i].until = cmp.Or(known.from, p.looked), time.Now()
		if unusableNote.MatchString(m.Text) {
			p.refused = append(p.refused, p.spoken)
		}
		if slices.Contains(labels(m), "Retry") {
			p.count()
			p.platform.Say(p.t, p.n, "Please try again")
		}
	}
	p.looked = began
}
