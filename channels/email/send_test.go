package email

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bridge/channels"
	"bridge/e2e/fake"
	"bridge/e2e/fake/mail"
	"bridge/internal/backoff"
)

var card = []channels.Button{
	{Label: "Confirm", Command: "/confirm T0k+en&x", Style: channels.Positive, Words: []string{"yes", "ok"}},
	{Label: "Edit", Command: "/edit T0k", Asks: "What should change?"},
	{Label: "Reject", Command: "/reject T0k", Style: channels.Negative, Words: []string{"no"}},
}

// newChat is a running rig that polls, which is quicker than Dovecot's IDLE.
func newChat(t *testing.T) *rig {
	r := newRig(t)
	r.box.poll = 10 * time.Millisecond
	r.Play(mail.Script{Rewrite: hiding("IDLE")})
	r.start()
	return r
}

func TestAReplyIsThreadedAndGoesToTheSenderAlone(t *testing.T) {
	r := newChat(t)
	r.Deliver(t, crlf(passed+fromAnn+"Cc: user2@people.example\nReply-To: user3@people.example\n"+
		"Subject: RE: AW: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\nMessage-ID: <b@x>\nReferences: <root@x> <a@x>\nIn-Reply-To: <a@x>\n\nhello"))
	m := r.next()
	data := []byte("line\r\n.\n\x00\xff")
	part := channels.Part{
		Text: r.box.Render("**Hi** ![logo](https://img.example/a.png)\n\n" + strings.Repeat("long ", 500))[0], Anchor: m.Anchor, Nonce: "n1",
		Files: []channels.File{{Name: "отчёт \"1\".txt", Data: data}},
	}
	if _, err := r.box.Send(t.Context(), m.Address, part); err != nil {
		t.Fatal(err)
	}
	sent, raw := r.lastSent().Header, string(r.Raw(1)[0])
	equal(t, "subject", sent.Text("Subject"), "Re: Grüße")
	equal(t, "parent", sent.Get("In-Reply-To"), "<b@x>")
	equal(t, "references", sent.Get("References"), "<root@x> <a@x> <b@x>")
	equal(t, "recipients", sent.Get("To")+sent.Get("Cc"), "<"+ann+">")
	equal(t, "mails to others", len(r.Messages(2))+len(r.Messages(3)), 0)
	equal(t, "Auto-Submitted", sent.Get("Auto-Submitted"), "auto-replied")
	equal(t, "has HTML", strings.Contains(raw, "text/html") && strings.Contains(raw, "<strong>Hi</strong>"), true)
	equal(t, "has a remote image", strings.Contains(raw, "<img"), false)
	if file := r.Messages(1)[0].Files[0]; file.Name != part.Files[0].Name || !bytes.Equal(file.Data, data) {
		t.Errorf("the file came as %q: %q", file.Name, file.Data)
	}
	r.Deliver(t, r.Raw(1)[0])
	r.expectDoubt("automatic")
}

func TestUnpromptedMailsHaveTheirOwnSubjectsAndNoReplyHeaders(t *testing.T) {
	r := newRig(t)
	for i, subject := range []string{"Water the plants", "Your daily brief"} {
		r.answer(channels.Message{Address: channels.Address{Chat: ann}}, fmt.Sprint("n", i), "Re: "+subject+"\n\nMore.")
		sent := r.lastSent().Header
		equal(t, "subject", sent.Text("Subject"), subject)
		equal(t, "reply headers", sent.Get("In-Reply-To")+sent.Get("References"), "")
	}
}

func TestAReplyPointsToItsDirectParentOnly(t *testing.T) {
	t.Parallel()
	for _, rewritten := range []bool{false, true} {
		for _, prompted := range []bool{false, true} {
			t.Run(fmt.Sprintf("ids rewritten %t, prompted %t", rewritten, prompted), func(t *testing.T) {
				r := newChat(t)
				if rewritten {
					r.RewriteIDs()
				}
				r.NewThread(t, 1, "Plans", "start")
				start := r.next()
				if !prompted {
					start.Anchor = ""
				}
				next := func(text string, answers ...channels.MessageID) channels.Message {
					t.Helper()
					m := r.next()
					if m.Text != text || !slices.Contains(answers, m.ReplyTo) || m.Pressed || len(m.Quotes) > 0 {
						t.Fatalf("got %+v, want %q in answer to one of %q", m, text, answers)
					}
					equal(t, "the thread of "+text, m.Address, start.Address)
					return m
				}
				first := r.answer(start, "first", "Delete it?", card...)
				letter := r.ReplyTo(t, first, "wait")
				letter.References = append(letter.References, r.Write(t, 1, letter))
				wait := next("wait", "first")

				letter.Text = "answering myself"
				r.Write(t, 1, letter)
				next("answering myself", "")

				r.Reply(t, 1, r.answer(wait, "plain", "Waiting."), "yes")
				next("yes", "plain", "")
				r.Reply(t, 1, r.answer(wait, "second", "Delete this instead?", card...), "yes")
				next("yes", "second")
				r.Reply(t, 1, first, "no")
				equal(t, "the parent of a late answer", r.next().ReplyTo, "first")
			})
		}
	}
}

func TestALongThreadKeepsItsIDAndABoundedAnchor(t *testing.T) {
	first := fromLetIn(t, "Message-ID: <root@x>\n\nhi")
	late := fromLetIn(t, "Message-ID: <late@x>\nReferences: <root@x>"+strings.Repeat("\n <more@x>", 5000)+"\nSubject: "+strings.Repeat("long ", 999)+"\n\nhi")
	equal(t, "thread", late.Address, first.Address)
	equal(t, "the anchor is small, and keeps the root", len(late.Anchor) < 1000 && strings.Contains(late.Anchor, "root@x"), true)
	equal(t, "another root is the same thread", fromLetIn(t, "Message-ID: <other@x>\n\nhi").Address == first.Address, false)
}

func TestButtonsPressInTheOriginalThread(t *testing.T) {
	r := newChat(t)
	r.RewriteIDs()
	r.NewThread(t, 1, "Plans", "start")
	start := r.next()
	shown := r.answer(start, "card", "Delete it? [Reject](mailto:"+mail.Bot+"?subject=/invite)", card...)
	equal(t, "buttons", len(shown.Buttons), len(card))
	equal(t, "names the words", strings.Contains(shown.Text, "Reply with just “yes” for Confirm, “no” for Reject."), true)

	pressed := func(text string) channels.Message {
		t.Helper()
		m := r.next()
		if m.Text != text || !m.Pressed || m.Address != start.Address {
			t.Fatalf("got %+v, want a press of %q", m, text)
		}
		return m
	}
	r.Correct(t, 1, shown, "Edit", "at six\nnot five")
	pressed("/edit T0k at six\nnot five")
	r.Press(t, 1, shown, "Edit")
	pressed("/edit T0k")
	r.Press(t, 1, shown, "Confirm")
	receipt := r.answer(pressed(card[0].Command), "receipt", "Done.")

	r.Reply(t, 1, receipt, "thanks")
	if m := r.next(); m.Text != "thanks" || m.Pressed || m.Address != start.Address {
		t.Errorf("a reply after a press gives %+v", m)
	}
}

func TestAQuoteOrForwardOfAPressPressesNothing(t *testing.T) {
	const subject = "/confirm T0k [press 0123456789abcdef]"
	equal(t, "the mail itself presses", fromLetIn(t, "Subject: "+subject+"\n\n").Pressed, true)
	for _, rest := range []string{
		"Subject: Re: " + subject + "\n\n",
		"Subject: Fwd: " + subject + "\n\n",
		"Subject: " + subject + "\nIn-Reply-To: <a@x>\n\n",
		"\n> " + subject,
		multipart("Content-Type: message/rfc822\n\nSubject: " + subject + "\n\n"),
	} {
		if m := fromLetIn(t, rest); m.Pressed || m.Text != "" {
			t.Errorf("%q gives %+v", rest, m)
		}
	}
}

func TestEveryButtonCanBePressedWithoutHTML(t *testing.T) {
	undo := func(command string) channels.Button {
		return channels.Button{Label: "<Undo>", Command: command, Words: []string{"undo"}}
	}
	body := withButtons(channels.Part{Text: channels.Text{Plain: "Done."}, Buttons: []channels.Button{undo("/undo a"), undo("/undo b"), card[1]}}, mail.Bot, "t")
	equal(t, "text", body.Plain, "Done.\n\nReply with just “undo” for <Undo>.\nFor <Undo>, reply with: /undo a\nFor Edit, reply with your answer to: What should change?")
	equal(t, "a label is markup", strings.Contains(body.Rich, "<Undo>"), false)
}

func TestButtonsAreExplainedInTheReadersLanguage(t *testing.T) {
	buttons := []channels.Button{{Label: "Подтвердить", Command: "/confirm 1", Words: []string{"да", "yes"}}}
	body := withButtons(channels.Part{Buttons: buttons, Language: "ru"}, mail.Bot, "0123456789abcdef")
	equal(t, "text", strings.TrimSpace(body.Plain), "Можно просто ответить: «да» (Подтвердить).")
}

func TestSendTellsPassingFailuresFromLastingOnes(t *testing.T) {
	r := newRig(t)
	to, part := channels.Address{Chat: ann}, channels.Part{Text: channels.Text{Plain: "hi", Rich: "hi"}, Nonce: "n1"}
	send := func(to channels.Address) (refused bool, err error) {
		_, err = r.box.Send(t.Context(), to, part)
		_, refused = errors.AsType[*channels.Refused](err)
		return refused, err
	}
	r.FailSends(1)
	if refused, err := send(to); err == nil || refused {
		t.Errorf("451 gives %v", err)
	}
	for range 2 {
		if _, err := send(to); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, "a retry's Message-ID", r.Messages(1)[1].ID, r.Messages(1)[0].ID)
	for _, chat := range []string{"nobody@people.example", ann + ">\r\nRCPT TO:<user2@people.example"} {
		if refused, err := send(channels.Address{Chat: chat}); !refused {
			t.Errorf("%q gives %v", chat, err)
		}
	}
	r.LimitSize(5000)
	part.Files = []channels.File{{Name: "big", Data: make([]byte, 5000)}}
	if _, err := send(to); err != nil {
		t.Fatal(err)
	}
	r.Wait(t, 1, func(m fake.Message) bool { return strings.Contains(m.Text, "hi\n\nThe files are left out") })
}

func TestRepliesWaitAndHealthSaysWhyWhileSMTPRefusesTheLogin(t *testing.T) {
	r := newRig(t)
	r.start()
	r.box.account.Username = "someone else"
	_, err := r.box.Send(t.Context(), channels.Address{Chat: ann}, channels.Part{Nonce: "n"})
	if _, waits := errors.AsType[*channels.Throttled](err); !waits {
		t.Fatalf("Send gave %v", err)
	}
	r.waitHealth(channels.Retrying, "email.password")
	r.box.account.Username = mail.Bot
	r.answer(channels.Message{Address: channels.Address{Chat: ann}}, "n", "hi")
	r.waitHealth(channels.Connected, "")
}

func TestARobotThatAnswersEveryReplyIsSlowedDown(t *testing.T) {
	r := newChat(t)
	r.Say(t, 1, "ping")
	for i := range freeRounds {
		r.Reply(t, 1, r.answer(r.next(), fmt.Sprint("n", i), "pong"), "ping")
	}
	_, err := r.box.Send(t.Context(), r.next().Address, channels.Part{Nonce: "last"})
	if _, waits := errors.AsType[*channels.Throttled](err); !waits {
		t.Fatalf("Send gave %v", err)
	}
	if _, err := r.box.Send(t.Context(), channels.Address{Chat: r.Address(2)}, channels.Part{Nonce: "other"}); err != nil {
		t.Errorf("another sender's reply gave %v", err)
	}
}

func TestALoopDiesOutButABacklogAndAPersonAreNotSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b loopGuard
		pause := func(d time.Duration) { _ = backoff.Sleep(t.Context(), d) }
		replies := 0
		for end := time.Now().Add(30 * 24 * time.Hour); time.Now().Before(end); replies++ {
			b.heard("robot")
			pause(b.wait("robot"))
			b.sent("robot")
			pause(5 * time.Second)
		}
		equal(t, "replies to a robot in a month", replies, 46)

		pause(humanPause)
		b.heard("robot")
		equal(t, "the wait after a rest", b.wait("robot"), 0)

		b.heard("backlog")
		for range 1000 {
			equal(t, "the wait in a backlog", b.wait("backlog"), 0)
			b.sent("backlog")
		}
	})
}
