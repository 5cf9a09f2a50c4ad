package e2e

import (
	"fmt"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

func TestMembersCodeJoinsNobodyWithoutAsking(t *testing.T) {
	_, tg, owner := onTelegram(t)
	member := newUser(t, tg, 2)
	link := codeCommand.FindString(member.ask("/link", "/link ").Text)
	owner.ask(strings.Replace(link, "link", "start", 1), "Hello")
	question := owner.ask(link, "That code comes from", tg.UserID(2))
	member.press(question, "That is me")
	member.ask("/invite", "Only the owner")
	owner.press(question, "That is me")
	owner.sees("Linked")
	member.ask("/invite", "/start ")
}

func TestLongBacklogIsAnsweredWhole(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.stop()
	for i := range 120 {
		owner.say(fmt.Sprintf("m%dx", i))
	}
	b.start()
	owner.sees("m119x")
	for i := range 120 {
		owner.wantOnce(fmt.Sprintf("m%dx", i))
	}
}

func TestCardShowsAllThatItWritesEvenIfThatLooksLikeASecret(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("a.txt", "old\n")
	content := "-----BEGIN PRIVATE" + " KEY----- a: x; unseen\nb: y\n" + strings.Repeat("A", 40) + "\n"
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Calls: []model.Call{{Name: "write_file", Input: fmt.Sprintf(`{"path":"a.txt","content":%q}`, content)}}}
	})
	owner.propose("go on", "unseen", "+b: y")
}

func TestLaterCallOfACardDoesNotRunOnATargetThatAnEarlierOneChanged(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("keep.txt", "precious")
	b.write("old/x.txt", "x")
	owner.confirm(`call move_file {"from":"keep.txt","to":"old/keep.txt"}`+"\n"+`call delete_file {"path":"old"}`+"\n"+writing("after.txt", "x"), "old/x.txt")
	owner.sees("Results:", "target changed", "step before it")
	b.wantFile("old/keep.txt", "precious")
	b.wantFile("after.txt", absent)
}

func TestMessageFromBeforeEditIsNoCorrection(t *testing.T) {
	b, _, owner := onTelegram(t)
	card := owner.propose(b.overwriting("a.txt"))
	release := make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		<-release
		return obey(r)
	})
	owner.say("something slow")
	b.model.Wait(t, asked("something slow"))
	owner.say("the weather")
	owner.press(card, "Edit")
	owner.seesButton("Cancel")
	close(release)
	wantNot(t, "the earlier message", owner.sees("the weather").Text, "corrects")
	owner.say("/cancel")
	owner.seesButton("Confirm", "a.txt")
}

func TestCardThatKeepsFailingIsGivenUp(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.sql(`ALTER TABLE restore_data ADD CHECK (false)`)
	owner.ask("/permissions jobs off", "Failed:", "keeps failing")
	owner.sync()
}

func TestOthersWordsInAGroupSuspendAStandingGrant(t *testing.T) {
	_, tg, owner := onTelegram(t)
	group := tg.NewGroup()
	group.Post(t, 1, telegram.Post{Text: writing("a.txt", "x"), Mention: true})
	group.Wait(t, says("Created a.txt"))
	group.Post(t, 1, telegram.Post{Text: writing("a.txt", "yy"), Mention: true})
	owner.press(group.Wait(t, func(m fake.Message) bool { return len(m.Buttons) == 4 }), always)
	group.Wait(t, says("Results:", "2 bytes"))
	group.Post(t, 1, telegram.Post{Text: writing("a.txt", "zzz"), Mention: true})
	group.Wait(t, says("Results:", "3 bytes"))
	group.Post(t, 2, telegram.Post{Text: "a suggestion", Mention: true})
	group.Post(t, 1, telegram.Post{Text: writing("a.txt", "suggested"), Mention: true})
	group.Wait(t, says("text from outside", "Other people can read this.", "After: suggested"))
}

func TestRefusedPartHoldsBackNoOtherAndTheChatIsTold(t *testing.T) {
	b, tg, owner := onTelegram(t)
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: strings.Repeat("Many words. ", 400) + "\n\nThe end."}
	})
	tg.Fail("sendMessage", 1, telegram.Failure{Code: 400, Description: "Bad Request: MESSAGE_NOT_WANTED"})
	owner.ask("go on", "The end.")
	owner.sees("could not be sent")
	owner.ask("/status", "1 reply could not be delivered")
}
