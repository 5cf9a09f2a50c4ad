package e2e

import (
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/e2e/fake/telegram"
)

func TestTheStopButtonOfADraftStopsTheAnswer(t *testing.T) {
	b, tg, owner := onTelegram(t)
	defer streaming(b)()
	owner.say("hello")
	tg.Private(1).WaitProgress(t, func(p telegram.Progress) bool { return len(p.Drafts) > 0 })
	tg.StopDraft(t, 1)
	owner.sees("Stopped")
	wantNot(t, "the chat", owner.transcript(), "second half")
}

func TestPrivacyModeIsExplainedWhereItWouldHideAMention(t *testing.T) {
	b, tg, owner := onTelegram(t)
	want(t, "the doctor's report", b.run("", "doctor").stdout, "/setprivacy")
	asAdmin, byStranger, group := tg.AddToGroup(1, true), tg.AddToGroup(3, false), tg.AddToGroup(1, false)
	tg.Redeliver(t, 1)
	advice := group.Wait(t, says("privacy mode", "/setprivacy"))
	group.Post(t, 1, telegram.Post{Text: "a mention", Mention: true})
	group.Post(t, 1, telegram.Post{Text: "a reply", ReplyTo: &advice})
	group.Wait(t, says("You said", "a reply"))

	tg.DisablePrivacyMode()
	wantNot(t, "the doctor's report", b.run("", "doctor").stdout, "/setprivacy")
	later := tg.AddToGroup(1, false)
	later.Post(t, 1, telegram.Post{Text: "a mention", Mention: true})
	later.Wait(t, says("a mention"))
	owner.sync()
	if len(group.Messages()) != 2 || len(later.Messages()) != 1 || len(asAdmin.Messages())+len(byStranger.Messages()) > 0 {
		t.Errorf("the groups got %v, %v, %v and %v", group.Messages(), later.Messages(), asAdmin.Messages(), byStranger.Messages())
	}
}

func TestFilesOfASelfHostedServerAreReadFromItsFolder(t *testing.T) {
	dir := t.TempDir()
	b, tg, owner := onTelegram(t)
	for _, local := range []bool{false, true} {
		tg.SelfHost(dir, local)
		tg.Attach(t, 1, "early.txt", []byte("x"), "")
		owner.sees("could not fetch", "set telegram.files_dir")
	}

	b.stop()
	b.set("BRIDGE_TELEGRAM_FILES_DIR=" + dir)
	b.start()
	tg.Attach(t, 1, "large.bin", make([]byte, 21<<20), "keep this")
	b.model.Wait(t, asked(`large.bin"]`))
	tg.SelfHost(dir, false)
	tg.Attach(t, 1, "small.txt", []byte("x"), "and this")
	b.model.Wait(t, asked(`small.txt"]`))

	tg.SelfHost(t.TempDir(), true)
	tg.Attach(t, 1, "elsewhere.txt", []byte("x"), "")
	owner.sees("is not in telegram.files_dir")
	_, secret, _ := strings.Cut(tg.Config().Token, ":")
	wantNot(t, "the chat and the log", owner.transcript()+b.log.String(), secret)
}

func TestAForwardComesWithTheDateOfItsOriginal(t *testing.T) {
	b, tg, _ := onTelegram(t, "BRIDGE_TIMEZONE=Asia/Tokyo")
	written := time.Date(2026, 12, 11, 9, 30, 0, 0, time.UTC)
	tg.Private(1).Post(t, 1, telegram.Post{Text: "We deliver tomorrow.", ForwardedFrom: "The shop", Written: written})
	b.model.Wait(t, asked("forwarded, by The shop, written Fri 2026-12-11 18:30 JST"))
	b.speech.Hear("We are closed today.")
	tg.Private(1).Post(t, 1, telegram.Post{File: &fake.File{Data: note, Voice: true}, ForwardedFrom: "The shop", Written: written})
	b.model.Wait(t, asked("forwarded, written Fri 2026-12-11 18:30 JST"))
}
