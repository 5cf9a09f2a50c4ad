package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

var order = regexp.MustCompile(`(?m)^call (\S+) (.*)$`)

// obey is a model that makes a call for each line "call ACTION JSON" of the newest message,
// reports the results that it gets, and otherwise repeats the message.
func obey(r model.Request) (response model.Response) {
	if r.Last().Role == "tool" {
		response.Text = "Results:"
		for _, m := range slices.Backward(r.Messages) {
			if m.Role != "tool" {
				break
			}
			response.Text += "\n```\n" + m.Text + "\n```"
		}
		return response
	}
	for _, match := range order.FindAllStringSubmatch(r.Last().Text, -1) {
		response.Calls = append(response.Calls, model.Call{Name: match[1], Input: match[2]})
	}
	if len(response.Calls) == 0 {
		return model.Echo(r)
	}
	return response
}

// hang is a model that never answers.
func hang(r model.Request) model.Response {
	<-r.Ctx.Done()
	return model.Response{}
}

func writing(name, content string) string {
	return fmt.Sprintf(`call write_file {"path":%q,"content":%q}`, name, content)
}

// cardOnEveryChange is the setting under which a new file needs a card too.
const cardOnEveryChange = "BRIDGE_CARDS_EVERY_CHANGE=true"

// asked matches a request whose newest message has the text.
func asked(text string) func(model.Request) bool {
	return func(r model.Request) bool { return strings.Contains(r.Last().Text, text) }
}

func (b *bridge) lastRequest() model.Request {
	requests := b.model.Requests()
	return requests[len(requests)-1]
}

// says matches a message that has all the texts.
func says(texts ...string) func(fake.Message) bool {
	return func(m fake.Message) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(m.Text, text) })
	}
}

func labels(m fake.Message) (all []string) {
	for _, button := range m.Buttons {
		all = append(all, button.Label)
	}
	return all
}

func want(t testing.TB, what, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("%s lacks %q:\n%s", what, text, got)
		}
	}
}

func wantNot(t testing.TB, what, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(got, text) {
			t.Fatalf("%s has %q:\n%s", what, text, got)
		}
	}
}

// user is one person on one platform.
type user struct {
	t testing.TB
	fake.Platform
	n int
	// read holds the messages that they have seen, as those stood.
	read  map[string]bool
	syncs int
}

func newUser(t testing.TB, p fake.Platform, n int) *user {
	return &user{t: t, Platform: p, n: n, read: map[string]bool{}}
}

// onTelegram starts Bridge with Telegram, and returns its owner. User 2 is a member.
func onTelegram(t testing.TB, env ...string) (*bridge, *telegram.Server, *user) {
	t.Helper()
	b := newBridge(t)
	tg := telegram.New(t)
	b.connect(tg, 1, 2)
	b.set(env...)
	b.start()
	return b, tg, newUser(t, tg, 1)
}

func (u *user) say(text string) { u.t.Helper(); u.Say(u.t, u.n, text) }

func (u *user) press(m fake.Message, label string) { u.t.Helper(); u.Press(u.t, u.n, m, label) }

// await returns a new or changed message that matches.
func (u *user) await(match func(fake.Message) bool) fake.Message {
	u.t.Helper()
	key := func(m fake.Message) string { return fmt.Sprint(m.ID, m.Text, m.Buttons) }
	m := u.Wait(u.t, u.n, func(m fake.Message) bool { return !u.read[key(m)] && match(m) })
	u.read[key(m)] = true
	return m
}

func (u *user) sees(texts ...string) fake.Message { u.t.Helper(); return u.await(says(texts...)) }

// seesButton returns a new message with a button and the texts.
func (u *user) seesButton(label string, texts ...string) fake.Message {
	u.t.Helper()
	return u.await(func(m fake.Message) bool { return slices.Contains(labels(m), label) && says(texts...)(m) })
}

// ask says something, and returns the reply that has the texts.
func (u *user) ask(text string, texts ...string) fake.Message {
	u.t.Helper()
	u.say(text)
	return u.sees(texts...)
}

// propose says something, and returns the card that it leads to.
func (u *user) propose(text string, texts ...string) fake.Message {
	u.t.Helper()
	u.say(text)
	return u.seesButton("Confirm", texts...)
}

// confirm has an action proposed and confirmed, and returns its receipt.
func (u *user) confirm(text string, texts ...string) fake.Message {
	u.t.Helper()
	u.press(u.propose(text, texts...), "Confirm")
	return u.sees("✅")
}

// sync returns once all that the user sent before has been answered.
func (u *user) sync() {
	u.t.Helper()
	u.syncs++
	marker := fmt.Sprintf("sync%dx", u.syncs)
	u.ask(marker, marker)
}

// transcript is all that the user can read.
func (u *user) transcript() string {
	var all strings.Builder
	for _, m := range u.Messages(u.n) {
		all.WriteString(m.Text + "\n")
		for _, file := range m.Files {
			all.Write(file.Data)
		}
	}
	return all.String()
}

func (u *user) wantOnce(text string) {
	u.t.Helper()
	if n := strings.Count(u.transcript(), text); n != 1 {
		u.t.Fatalf("%q is shown %d times, want once:\n%s", text, n, u.transcript())
	}
}

// note is the start of an Ogg/Opus file, which is all that the fake speech server looks at.
var note = append([]byte("OggS\x00\x02"), append(make([]byte, 20), "\x01\x13OpusHead\x01\x01\x38\x01\x80\xbb\x00\x00\x00\x00\x00"...)...)
