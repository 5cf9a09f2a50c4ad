package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/speech"
	"bridge/e2e/fake/telegram"
)

// peer is one of several instances on a home.
type peer struct {
	*exec.Cmd
	log *output
}

// launch starts one more instance, which is killed when the test ends.
func (b *bridge) launch(env ...string) peer {
	b.t.Helper()
	p := peer{b.command("serve"), &output{}}
	p.Env, p.Stderr = slices.Concat(b.env, env), p.log
	if err := p.Start(); err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() {
		p.kill()
		fmt.Fprintf(&b.log, "--- an instance with %v\n%s", env, p.log)
	})
	return p
}

func (b *bridge) join(env ...string) peer {
	b.t.Helper()
	p := b.launch(env...)
	p.log.wait(b.t, 0, "msg=listening")
	return p
}

func (p peer) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (p peer) signal(t testing.TB, signal syscall.Signal) {
	t.Helper()
	if err := p.Process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}

// freeze returns once every thread has stopped, which is later than the signal is sent.
func (p peer) freeze(t testing.TB) {
	t.Helper()
	p.signal(t, syscall.SIGSTOP)
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(p.Process.Pid, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
		t.Fatal(status, err)
	}
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i+1)
	}
	return numbers
}

func TestInstancesStartTogetherAndEachReceiverMovesWhenItsOwnDies(t *testing.T) {
	b := newBridge(t).unmigrated()
	for _, p := range []fake.Platform{telegram.New(t), discord.New(t), mail.New(t)} {
		b.connect(p, 1)
	}
	peers := []peer{b.launch(), b.launch(), b.launch()}
	for _, p := range peers {
		p.log.wait(t, 0, "msg=listening")
	}
	b.sql(`DO $$BEGIN ASSERT (SELECT count(*) = count(DISTINCT version_id) FROM goose_db_version), 'a migration ran twice'; END$$`)
	converse := func(word string) {
		for _, platform := range b.platforms {
			platform.WaitConnected(t)
			newUser(t, platform, 1).ask(word, word)
			if n := len(receivers(peers, platform.Channel())); n != 1 {
				t.Fatalf("%d instances receive from %s", n, platform.Channel())
			}
		}
	}
	converse("before")
	victims := receivers(peers, `\w+`)
	peers = append(slices.DeleteFunc(peers, func(p peer) bool { return slices.Contains(victims, p) }), b.join())
	for _, victim := range victims {
		victim.kill()
	}
	converse("after")
}

// receivers lists those that have connected to a channel whose name matches.
func receivers(peers []peer, channel string) []peer {
	connected := regexp.MustCompile("name=" + channel + " state=connected")
	return slices.DeleteFunc(slices.Clone(peers), func(p peer) bool { return !connected.MatchString(p.log.String()) })
}

func TestBinaryRefusesANewerSchema(t *testing.T) {
	b := newBridge(t)
	b.join().kill()
	b.sql(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	if got := b.run("", "serve"); got.code == 0 || !strings.Contains(got.stderr, "upgrade Bridge") {
		t.Fatalf("%+v", got)
	}
}

func TestVoiceCardsStopAndSettingsWorkWithEachRoleOnAnotherInstance(t *testing.T) {
	b, tg, ears := newBridge(t), telegram.New(t), speech.New(t)
	b.unset("BRIDGE_LLM_MODEL")
	b.connect(tg, 1)
	b.run("", "do", "change_setting", `{"key":"llm.model","value":"first"}`, "--yes")
	elsewhere := model.New(t)
	nowhere := "BRIDGE_LLM_BASE_URL=" + elsewhere.URL
	turns := b.join("BRIDGE_WORK_ONLY=turns")
	peers := []peer{turns, b.join("BRIDGE_WORK_ONLY=voice", nowhere, "BRIDGE_VOICE_BASE_URL="+ears.URL), b.join("BRIDGE_WORK_ONLY=channels", nowhere)}
	owner := newUser(t, tg, 1)

	owner.Speak(t, 1, speech.Saying(note, b.overwriting("a.txt")))
	owner.press(owner.seesButton("Confirm", "a.txt"), "Confirm")
	owner.sees("Results:")
	b.wantFile("a.txt", "new")

	b.model.Script(hang)
	owner.say("think for ever")
	thinking := b.model.Wait(t, asked("think for ever"))
	owner.ask("/stop", "Stopped.")
	<-thinking.Ctx.Done()
	b.model.Script(obey)

	owner.ask("/settings work.only voice", "every instance")
	owner.confirm("/settings llm.model second")
	for _, p := range peers {
		p.log.wait(t, 0, reloaded)
	}
	owner.sync()
	want(t, "the request", string(b.lastRequest().Body), `"model":"second"`)
	if got := receivers(peers, "telegram"); !slices.Equal(got, peers[2:]) || ears.Transcriptions() != 1 || b.speech.Transcriptions()+len(elsewhere.Requests()) > 0 {
		t.Fatal("an instance did work outside its role")
	}
}

func TestWaitThatAPlatformAsksForHoldsEveryInstance(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_WORK_ONLY=channels", "BRIDGE_LIMITS_MESSAGE_KIB=1")
	b.join("BRIDGE_WORK_ONLY=channels,turns")
	group := tg.NewGroup()
	tg.Fail("sendMessage", 1, telegram.Failure{Code: 429, RetryAfter: 600})
	// The first instance refuses this message itself, and the second answers the next.
	group.Topic(2).Post(t, 1, telegram.Post{Text: strings.Repeat("long ", 300), Mention: true})
	tg.WaitCalls(t, "sendMessage", 1)
	// The topics of a group are delivered apart, and share its rate.
	group.Topic(3).Post(t, 1, telegram.Post{Text: "also held", Mention: true})
	b.model.Wait(t, asked("also held"))
	owner.sync()
	owner.sync()
	if sent := group.Topic(3).Messages(); len(sent) > 0 {
		t.Fatalf("the group got %+v", sent)
	}
}

func TestFrozenInstanceThatWakesNeitherCommitsNorSends(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg, 1, 2)
	frozen, owner, member := b.join(), newUser(t, tg, 1), newUser(t, tg, 2)
	b.join()

	// It is frozen with one answer in the making, and another waiting to be sent.
	thaw := make(chan struct{})
	tg.Fail("sendMessage", 1, telegram.Failure{Code: 429, RetryAfter: 8})
	member.say("waiting")
	frozen.log.wait(t, 0, "a send failed")
	b.model.Script(func(model.Request) model.Response {
		<-thaw
		return model.Response{Text: "outdated answer"}
	})
	owner.say("making")
	b.model.Wait(t, asked("making"))
	frozen.freeze(t)
	b.model.Script(obey)
	close(thaw)

	owner.sees("making")
	member.sees("waiting")
	frozen.signal(t, syscall.SIGCONT)
	frozen.log.wait(t, 0, "lost the database")
	owner.sync()
	member.sync()
	member.wantOnce("waiting")
	wantNot(t, "the chat and the history", owner.transcript()+b.dump(), "outdated answer")
}

func TestMessageThatCrashesBridgeIsSetAsideAndTheOthersAreAnswered(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg, 1, 2)
	owner, member := newUser(t, tg, 1), newUser(t, tg, 2)
	// The member's message is under way at each of the first crashes.
	var poisoned, innocent atomic.Int32
	b.model.Script(func(r model.Request) model.Response {
		if asked("poison")(r) {
			poisoned.Add(1)
			return hang(r)
		} else if asked("innocent")(r) && innocent.Add(1) <= 3 {
			return hang(r)
		}
		return obey(r)
	})
	owner.say("poison")
	member.say("innocent")
	for crash := range int32(6) {
		running := b.join()
		eventually(t, "another try", func() bool { return poisoned.Load() > crash && innocent.Load() > min(crash, 2) })
		if crash == 4 {
			owner.say("behind it")
			tg.WaitConfirmed(t)
		}
		running.kill()
	}
	b.join()
	owner.sees("set it aside")
	owner.sees("behind it")
	member.sees("innocent")
	wantNot(t, "the member's chat", member.transcript(), "aside")
	if poisoned.Load() != 6 {
		t.Fatalf("the message was tried %d times", poisoned.Load())
	}
}

func TestAnswerThatReplacedItsPreviewIsNotSentAgainAfterAKill(t *testing.T) {
	b, platform := newBridge(t), discord.New(t)
	b.connect(platform, 1)
	b.start()
	owner, hold := newUser(t, platform, 1), make(chan struct{})
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "herons wade and kites soar", Hold: hold}
	})
	b.sql(`ALTER TABLE outbox ADD CONSTRAINT unrecorded CHECK (state <> 'sent')`)
	owner.ask("tell me", "herons", "…")
	close(hold)
	owner.sees("kites soar")
	b.kill()
	b.sql(`ALTER TABLE outbox DROP CONSTRAINT unrecorded`)
	b.model.Script(obey)
	b.start()
	owner.sync()
	owner.wantOnce("herons")
}

// BenchmarkFailover kills an instance that has all the receivers and 50 turns, and measures how
// long another takes to have them all.
func BenchmarkFailover(t *testing.B) {
	const turns = 50
	b, tg := newBridge(t), telegram.New(t)
	b.connect(tg, upTo(turns)...)
	b.connect(discord.New(t), 1)
	b.connect(mail.New(t), 1)
	var worst time.Duration
	for t.Loop() {
		t.StopTimer()
		var hanging atomic.Int32
		b.model.Script(func(r model.Request) model.Response {
			hanging.Add(1)
			return hang(r)
		})
		awaitAll := func(requests int32) {
			for _, p := range b.platforms {
				p.WaitConnected(t)
			}
			eventually(t, "the turns", func() bool { return hanging.Load() >= requests })
		}
		first, second := b.join(), b.join()
		for _, n := range upTo(turns) {
			tg.Say(t, n, "think")
		}
		awaitAll(turns)

		t.StartTimer()
		killed := time.Now()
		first.kill()
		awaitAll(2 * turns)
		worst = max(worst, time.Since(killed))

		t.StopTimer()
		second.kill()
		b.sql(`DELETE FROM claims; UPDATE inbox SET lane = 'done'`)
		t.StartTimer()
	}
	t.ReportMetric(worst.Seconds(), "worst-s")
}

// eventually waits for what has no event.
