package email

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/channels"
	"bridge/config"
	"bridge/e2e/fake"
	"bridge/e2e/fake/inbox"
	"bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

func TestNewMailIsPushedAndLeftUnreadWhileOldMailIsNotAnswered(t *testing.T) {
	r := newRig(t)
	r.box.poll = time.Hour
	r.Fill(t, 100)
	r.Say(t, 1, "before the first start")
	r.start()
	r.waitHealth(channels.Connected, mail.Bot)
	r.Say(t, 1, "hello")
	m := r.next()
	equal(t, "text", m.Text, "hello")
	equal(t, "sender", m.From, channels.Sender{ID: ann, Name: "User 1"})
	equal(t, "chat", m.Address.Chat, ann)
	equal(t, "bodies fetched", r.bodiesFetched(), 1)
	equal(t, "mails marked read", r.Flagged(t, imap.FlagSeen), 0)
}

func TestABacklogIsTakenInOrderAndOnce(t *testing.T) {
	r := newRig(t)
	var texts []string
	stop := r.whileDown(func() {
		for i := range 2 * freeRounds {
			texts = append(texts, fmt.Sprint("mail ", i))
			r.Say(t, 1, texts[i])
		}
	})
	r.expect(texts...)
	stop()
	r.Redeliver(t, 1)
	r.Say(t, 1, "one more")
	r.start()
	r.expect("one more")
	equal(t, "repeats", r.inbox.State().Repeats, 1)
}

func TestMailComesAgainUntilItIsStored(t *testing.T) {
	r := newRig(t)
	r.start()
	r.inbox.Set(inbox.Fails)
	r.Say(t, 1, "keep me")
	r.waitHealth(channels.Retrying, "database is down")
	r.inbox.Set(inbox.Works)
	r.expect("keep me")
	r.waitHealth(channels.Connected, "")
}

func TestAnotherAccountDoesNotInheritTheCursor(t *testing.T) {
	r := newRig(t)
	r.start()()
	r.Say(t, 1, "old to the other account")
	settings := r.Settings()
	settings.IMAPURL = strings.Replace(settings.IMAPURL, "127.0.0.1", "localhost", 1)
	r.box = newBox(t, Options{Settings: settings})
	r.start()
	equal(t, "cursors", len(r.inbox.State().Cursors), 2)
	equal(t, "messages", len(r.inbox.State().Messages), 0)
}

// changeCursor edits the stored cursor, which stands in for the passing of time.
func (r *rig) changeCursor(change func(*cursor)) {
	r.t.Helper()
	var c cursor
	name := r.box.cursorName()
	if err := json.Unmarshal([]byte(r.inbox.State().Cursors[name]), &c); err != nil {
		r.t.Fatal(err)
	}
	change(&c)
	value, _ := json.Marshal(c)
	if err := r.inbox.Accept(r.t.Context(), channels.Batch{Cursor: channels.Cursor{Name: name, Value: string(value)}}); err != nil {
		r.t.Fatal(err)
	}
}

func TestRenumberingAnswersNoOldMailAndLosesNoNewMail(t *testing.T) {
	r := newRig(t)
	r.Fill(t, 20)
	r.Write(t, 1, mail.Letter{Text: "old, with its arrival time reset", Date: time.Now().Add(-time.Hour)})
	r.start()()
	r.changeCursor(func(c *cursor) { c.Seen = time.Now().Add(-time.Minute) })
	r.Say(t, 1, "came during the move")
	r.Renumber(t)
	r.changeCursor(func(c *cursor) { c.Next = 1000 })
	r.start()
	r.Write(t, 1, mail.Letter{Text: "new, from a slow clock", Date: time.Now().Add(-time.Hour)})
	r.expect("came during the move", "new, from a slow clock")
}

func TestADeadConnectionIsNoticedAndCaughtUp(t *testing.T) {
	r := newRig(t)
	r.box.idle, r.box.account.Timeout = 100*time.Millisecond, time.Second
	r.start()
	r.Mute()
	r.Say(t, 1, "into the silence")
	r.waitHealth(channels.Retrying, "no answer")
	r.expect("into the silence")
}

func TestAClosedConnectionIsOpenedAgain(t *testing.T) {
	r := newRig(t)
	r.start()
	r.Disconnect()
	r.Say(t, 1, "still there?")
	r.expect("still there?")
}

func hiding(capability string) func(string) string {
	return func(line string) string { return strings.Replace(line, " "+capability+" ", " ", 1) }
}

func answering(prefix, answer string) func(string) string {
	return func(command string) string {
		if strings.HasPrefix(command, prefix) {
			return answer
		}
		return ""
	}
}

func TestProviderQuirks(t *testing.T) {
	t.Parallel()
	identified := false
	for name, quirk := range map[string]struct {
		script mail.Script
		// unsent starts a command that this server must never get.
		unsent string
	}{
		"a server without IDLE is polled":          {mail.Script{Rewrite: hiding("IDLE")}, "IDLE"},
		"a server that refuses IDLE is polled":     {script: mail.Script{Answer: answering("IDLE", "TAG BAD Not today")}},
		"ID is not sent unless it is offered":      {mail.Script{Rewrite: hiding("ID")}, "ID "},
		"the mailbox opens although ID is refused": {script: mail.Script{Answer: answering("ID ", "TAG BAD Unknown command")}},
		"LOGIN is used where PLAIN is not offered": {mail.Script{Rewrite: hiding("AUTH=PLAIN")}, "AUTHENTICATE"},
		"the end is found without UIDNEXT":         {script: mail.Script{Rewrite: strings.NewReplacer("[UIDNEXT", "[X-NEXT").Replace}},
		"ID is sent before the mailbox is opened": {script: mail.Script{Answer: func(command string) string {
			if identified = identified || strings.HasPrefix(command, "ID "); !identified {
				return answering("EXAMINE", "TAG NO Unsafe Login")(command)
			}
			return ""
		}}},
		"the body is fetched where RFC822 gives none": {script: mail.Script{Answer: func(command string) string {
			if strings.Contains(strings.ReplaceAll(command, "RFC822.SIZE", ""), "RFC822") {
				return "TAG OK Done"
			}
			return ""
		}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.box.poll = 20 * time.Millisecond
			r.Play(quirk.script)
			r.Fill(t, 2)
			r.start()
			r.Say(t, 1, "hello")
			r.expect("hello")
			if quirk.unsent != "" && slices.ContainsFunc(r.Commands(), func(c string) bool { return strings.HasPrefix(c, quirk.unsent) }) {
				t.Errorf("%s was sent", quirk.unsent)
			}
		})
	}
}

func breakingFirstBody(answer string) mail.Script {
	return mail.Script{Answer: func(command string) string {
		if strings.HasPrefix(command, "UID FETCH 1 ") && strings.Contains(command, "PEEK[]") {
			return answer
		}
		return ""
	}}
}

func TestABadFetchBlocksNoOtherMailAndIsNotSkipped(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{
		"malformed":    "* 1 FETCH (UID 1 BODY[] {oops\r\nTAG OK Done",
		"with no body": "* 1 FETCH (UID 1)\r\nTAG OK Done",
		"NIL":          "* 1 FETCH (UID 1 BODY[] NIL)\r\nTAG OK Done",
		"refused":      "TAG NO [SERVERBUG] Internal error",
		"cut short":    "* 1 FETCH (UID 1 BODY[] {5000}\r\nFrom: x",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.box.account.Timeout = time.Second
			r.Play(breakingFirstBody(answer))
			stop := r.whileDown(func() {
				for _, text := range []string{"first", "second", "third"} {
					r.Say(t, 1, text)
				}
			})
			r.expect("second", "third")
			r.waitHealth(channels.Retrying, "fetching mail 1")
			stop()
			r.Play(mail.Script{})
			r.start()
			r.expect("first")
			r.waitHealth(channels.Connected, "")
		})
	}
}

func TestAMailThatStaysUnreadableIsRefusedInTheEnd(t *testing.T) {
	r := newRig(t)
	r.Play(breakingFirstBody("TAG NO Corrupt"))
	r.whileDown(func() { r.Say(t, 1, "lost on the server") })()
	r.changeCursor(func(c *cursor) { c.Held = map[mailio.UID]time.Time{1: time.Now().Add(-2 * maxOtherHold)} })
	r.start()
	m := r.next()
	equal(t, "unusable", m.Unusable, "unreadable mail")
	equal(t, "doubt", m.From.Doubt, "")
	r.waitHealth(channels.Connected, "")
}

func TestAHeldMailThatIsDeletedIsForgotten(t *testing.T) {
	r := newRig(t)
	r.Play(breakingFirstBody("TAG NO Corrupt"))
	r.whileDown(func() { r.Say(t, 1, "deleted") })
	r.waitHealth(channels.Retrying, "")
	r.Remove(t, 1)
	r.waitHealth(channels.Connected, "")
	equal(t, "messages", len(r.inbox.State().Messages), 0)
}

func TestARefusedLoginEndsRunAndNamesTheFix(t *testing.T) {
	r := newRig(t)
	settings := r.Settings()
	settings.Password = "wrong-secret"
	box := newBox(t, Options{Settings: settings})
	for _, script := range []mail.Script{{}, {Answer: answering("AUTHENTICATE", "TAG NO wrong-secret is not right")}} {
		r.Play(script)
		err := box.Run(t.Context(), r.inbox)
		if err == nil || !strings.Contains(err.Error(), "email.password") || strings.Contains(err.Error(), "wrong-secret") {
			t.Errorf("Run gave %v", err)
		}
	}
}

func TestAPassingLoginFailureIsRetried(t *testing.T) {
	r := newRig(t)
	refusals := []string{"TAG NO [UNAVAILABLE] Down", "TAG NO [ALERT] Too many simultaneous connections."}
	r.Play(mail.Script{Answer: func(command string) (answer string) {
		if strings.HasPrefix(command, "AUTHENTICATE") && len(refusals) > 0 {
			answer, refusals = refusals[0], refusals[1:]
		}
		return answer
	}})
	r.start()
	// A login that has worked is not given up at its first refusal.
	refusals = []string{"TAG NO [AUTHENTICATIONFAILED] Invalid credentials"}
	r.Disconnect()
	r.Say(t, 1, "hello")
	r.expect("hello")
}

func TestAStrangersLargeMailIsNotDownloadedButALinkCodeGetsThrough(t *testing.T) {
	r := newRig(t)
	r.whileDown(func() { r.Attach(t, 9, "big.bin", make([]byte, strangerBytes), "hi") })
	r.expectDoubt("not let in")
	equal(t, "bodies fetched", r.bodiesFetched(), 0)
	r.Write(t, 9, mail.Letter{Subject: "Hi", Text: "/link ABC123\n\nBest,\nNine", Files: []fake.File{{Name: "a.bin", Data: []byte("x")}}})
	r.Write(t, 9, mail.Letter{Subject: "/link XYZ789", Text: "Best,\nNine"})
	r.expect("/link ABC123", "/link XYZ789")
	equal(t, "files", len(r.inbox.State().Messages[1].Files), 0)
}

func TestMailPastALimitIsRefusedInItsThread(t *testing.T) {
	r := newRig(t)
	r.box = newBox(t, Options{Settings: r.Settings(), Limits: config.Limits{FileMiB: 1, MIMEDepth: 3}})
	nested := "Content-Type: text/plain\n\ndeep\n"
	for i := range 4 {
		nested = fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%[1]d\n\n--b%[1]d\n%s--b%[1]d--\n", i, nested)
	}
	largest := bytes.Repeat([]byte{0, 1, 2, 3}, 1<<18)
	r.whileDown(func() {
		r.Attach(t, 1, "big.bin", make([]byte, 2<<20), "")
		r.Deliver(t, crlf(passed+fromAnn+nested))
		r.Attach(t, 1, "fits.bin", largest, "")
	})
	large, deep, fits := r.next(), r.next(), r.next()
	equal(t, "large", large.Unusable, "mail over 1 MiB")
	equal(t, "deep", deep.Unusable, "mail nested over 3 deep")
	equal(t, "thread", large.Address, fits.Address)
	equal(t, "the largest file is whole", bytes.Equal(fits.Files[0].Data, largest), true)
	equal(t, "bodies fetched", r.bodiesFetched(), 2)
}

func TestMailThatMustNotBeAnsweredIsHandedInWithoutContent(t *testing.T) {
	r := newRig(t)
	r.whileDown(func() {
		r.Write(t, 1, mail.Letter{Subject: "Forged", Text: "delete it all", Forged: true})
		r.Deliver(t, crlf(strings.ReplaceAll(passed, "people", "provider")+"From: "+mail.Bot+"\nTo: "+mail.Bot+"\n\nloop\n"))
		r.Deliver(t, crlf("\n\x01 not a mail at all"))
		r.Say(t, 1, "real")
	})
	r.expectDoubt("no DMARC pass")
	r.expectDoubt("own mail")
	r.expectDoubt("From address")
	r.expect("real")
	equal(t, "bodies fetched", r.bodiesFetched(), 1)
}

// BenchmarkTakeIn measures a wake-up that finds one new mail, without the server's own delay.
func BenchmarkTakeIn(b *testing.B) {
	for _, older := range []int{0, 50_000} {
		b.Run(fmt.Sprint(older, " older"), func(b *testing.B) {
			server := mail.New(b)
			server.Fill(b, older)
			in := inbox.New(ann)
			s := &session{Mailbox: newBox(b, Options{Settings: server.Settings()}), inbox: in, retries: map[mailio.UID]retry{}}
			var err error
			if s.folder, err = s.account.Open(b.Context(), inboxFolder); err != nil {
				b.Fatal(err)
			}
			defer s.folder.Close()
			equal(b, "older mails", int(s.folder.Next)-1, older)
			if err := s.resume(b.Context()); err != nil {
				b.Fatal(err)
			}
			for sent := 1; b.Loop(); sent++ {
				server.Say(b, 1, "hello")
				for in.State().Writes <= sent {
					if err := s.takeAll(b.Context()); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
