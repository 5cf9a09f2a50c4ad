package discord

import (
	"fmt"
	"testing"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/e2e/fake"
	far "bridge/e2e/fake/discord"
	"bridge/e2e/fake/inbox"
)

func TestDirectMessageArrivesWithItsSender(t *testing.T) {
	w := connected(t)
	id := w.Post(t, far.Post{User: 1, Text: "add milk"})
	equal(t, w.waitText("add milk"), channels.Message{
		Key: id, Address: w.direct(), From: channels.Sender{ID: w.UserID(1), Name: "User 1"}, Text: "add milk", Anchor: id,
	})
	equal(t, w.in.State().Health, channels.Health{State: channels.Connected, Detail: far.BotName})
}

func TestInAServerOnlyMentionsAndRepliesCount(t *testing.T) {
	w := connected(t)
	ours := w.send(channels.Address{Chat: far.General}, part("Hello"))
	theirs := w.SayIn(t, 2, far.General, "chatter")
	for _, p := range []far.Post{
		{Text: "@everyone lunch?"},
		{Text: "<@&42> another role"},
		{Text: "to someone else", ReplyTo: theirs},
		{Text: "<@" + far.BotID + "> from a bot", Bot: true},
		{Text: "<@" + far.BotID + "> a pin", Type: 6},
		{Text: "<@" + far.BotID + "> by name"},
		{Text: "<@!" + far.BotID + "> by nickname"},
		{Text: "<@&" + far.RoleID + "> by role"},
		{Text: "ask <@" + w.UserID(2) + "> <@" + far.BotID + "> please"},
		{Text: "by reply", ReplyTo: ours.ID},
	} {
		p.User, p.Channel = 1, far.General
		w.Post(t, p)
	}
	w.expectTexts("by name", "by nickname", "by role", "ask @User 2 please", "by reply")
	reply := w.waitText("by reply")
	equal(t, reply.ReplyTo, channels.MessageID(ours.ID))
	equal(t, reply.Group, true)
	equal(t, reply.Address, channels.Address{Chat: far.General})
	equal(t, reply.Quotes, []channels.Quote{{Kind: channels.Quoted, Author: far.BotName, Text: "Hello", Own: true}})
}

func TestChatterCostsNoWritePerMessage(t *testing.T) {
	w := connected(t)
	for i := range 200 {
		if i == 100 {
			w.Advance(time.Hour)
		}
		w.SayIn(t, 2, far.General, "chatter")
	}
	w.Mention(t, 1, far.General, "done")
	w.waitText("done")
	// The first start, one checkpoint for the hour, and the mention.
	equal(t, w.in.State().Writes, 3)
}

func TestThreadHasItsOwnAddressAndHistory(t *testing.T) {
	w := connected(t)
	thread := w.NewThread(far.General, w.SayIn(t, 2, far.General, "Trip plans"))
	w.Post(t, far.Post{User: 3, Channel: thread, Text: "<@" + w.UserID(2) + "> see this", Files: []fake.File{{Name: "map.png"}}})
	w.Mention(t, 1, thread, "sum up")
	first := w.waitText("sum up")
	equal(t, first.Address, channels.Address{Chat: far.General, Thread: thread})
	equal(t, first.Group, true)
	history := func(m channels.Message) []channels.Quote {
		quotes, err := w.bot.History(t.Context(), m.History)
		w.must(err)
		return quotes
	}
	equal(t, history(first), []channels.Quote{
		{Kind: channels.Earlier, Author: "User 2", Text: "Trip plans"},
		{Kind: channels.Earlier, Author: "User 3", Text: "@User 2 see this\n[file: map.png]"},
	})

	w.send(first.Address, part("A trip."))
	w.SayIn(t, 2, thread, "By train")
	w.Mention(t, 1, thread, "and now?")
	equal(t, history(w.waitText("and now?")), []channels.Quote{{Kind: channels.Earlier, Author: "User 2", Text: "By train"}})

	for i := range 60 {
		w.SayIn(t, 2, thread, fmt.Sprint(i))
	}
	w.Mention(t, 1, thread, "once more")
	long := history(w.waitText("once more"))
	equal(t, []string{fmt.Sprint(len(long)), long[0].Text, long[len(long)-1].Text}, []string{"50", "10", "59"})
}

func TestRepliesAndForwardsAreOutsideText(t *testing.T) {
	w := connected(t)
	theirs := w.Post(t, far.Post{User: 2, Channel: far.General, Text: "wire the money", Files: []fake.File{{Name: "bill.txt", Data: []byte("100")}}})
	w.Post(t, far.Post{User: 1, Channel: far.General, Text: "<@" + far.BotID + "> is this real?", ReplyTo: theirs})
	reply := w.waitText("is this real?")
	equal(t, reply.Quotes, []channels.Quote{{Kind: channels.Quoted, Author: "User 2", Text: "wire the money"}})
	equal(t, reply.ReplyTo, "")

	w.Advance(22 * 24 * time.Hour)
	forwardID := w.Post(t, far.Post{User: 1, Forward: theirs})
	forward := w.waitText("")
	w.Post(t, far.Post{User: 1, Text: "and this?", ReplyTo: forwardID})
	replyToForward := w.waitText("and this?")
	for _, m := range []channels.Message{forward, replyToForward} {
		written := m.Quotes[0].Written
		equal(t, m.Quotes, []channels.Quote{{Kind: channels.Forwarded, Text: "wire the money", Written: written}})
		equal(t, time.Since(written).Abs() < time.Hour && m.Files[0].Written.Equal(written), true)
	}
	w.Advance(48 * time.Hour)
	for _, m := range []channels.Message{reply, forward, replyToForward} {
		equal(t, m.Files[0].Forwarded, true)
		equal(t, w.read(m.Files[0]), "100")
	}
}

func TestVoiceMessageWithoutTextIsSpeech(t *testing.T) {
	w := connected(t)
	ours := w.send(channels.Address{Chat: far.General}, part("Hello"))
	w.Speak(t, 1, []byte("sound"))
	w.Attach(t, 1, "memo.mp3", []byte("ID3sound"), "")
	w.Post(t, far.Post{User: 1, Channel: far.General, ReplyTo: ours.ID, Files: []fake.File{{Data: []byte("sound"), Voice: true}}})
	for _, m := range w.in.WaitMessages(t, 3) {
		equal(t, m.Files[0].Speech && !m.Files[0].Forwarded, true)
		equal(t, len(w.read(m.Files[0])), int(m.Files[0].Size))
	}
}

func TestAttachmentOpensAfterItsAddressExpiresAndWithoutTheToken(t *testing.T) {
	w := connected(t)
	w.Attach(t, 1, "my notes.txt", []byte("milk"), "read this")
	m := w.waitText("read this")
	equal(t, w.Seen().Downloads, 0)
	equal(t, m.Files[0].Speech, false)
	equal(t, w.read(m.Files[0]), "milk")

	w.stop()
	w.newBot()
	w.Advance(48 * time.Hour)
	equal(t, w.read(m.Files[0]), "milk")
	equal(t, w.Seen().TokenLeaks, 0)

	w.Remove(t, m.Key)
	_, err := w.bot.Open(t.Context(), m.Files[0])
	equal(t, isRefused(err), true)
}

func TestStickerIsNamedAsUnusable(t *testing.T) {
	w := connected(t)
	w.Post(t, far.Post{User: 1, Sticker: true})
	equal(t, w.waitText("").Unusable, "sticker")
}

func TestUnknownComponentLosesNoMessage(t *testing.T) {
	w := connected(t)
	w.Post(t, far.Post{User: 1, Channel: far.General, Text: "<@" + far.BotID + "> live", Component: 20})
	w.Mention(t, 1, far.General, "later")
	w.expectTexts("live", "later")
	w.whileDown(func() {
		w.Post(t, far.Post{User: 1, Text: "from history", Component: 20})
		w.Say(t, 1, "same page")
	})
	w.expectTexts("live", "later", "from history", "same page")
}

func TestFailedAcceptIsRetriedInOrderAcrossConnections(t *testing.T) {
	w := connected(t)
	// With no history to read, nothing but the retry can save the messages.
	w.Deny(far.General, far.ReadHistory)
	w.in.Set(inbox.Fails)
	w.Mention(t, 1, far.General, "one")
	w.Mention(t, 1, far.General, "two")
	w.in.Wait(t, func(s inbox.State) bool { return s.Failures >= 2 })
	w.Disconnect()
	w.WaitConnected(t)
	w.Mention(t, 1, far.General, "three")
	w.in.Set(inbox.Works)
	w.expectTexts("one", "two", "three")
}

func TestRedeliveryHasTheSameKey(t *testing.T) {
	w := connected(t)
	w.Say(t, 1, "once")
	w.Redeliver(t, 1)
	w.Say(t, 1, "next")
	w.expectTexts("once", "next")
}

func TestAnEditIsANewMessageThatNamesItsOriginal(t *testing.T) {
	w := connected(t)
	first := w.Post(t, far.Post{User: 1, Text: "add mlik"})
	w.Say(t, 1, "and bread")
	w.waitText("and bread")
	w.EditEarlier(t, 1, "mlik", "add milk")
	w.Redeliver(t, 1)
	w.EditLast(t, 1, "and jam")
	w.waitText("and jam")
	equal(t, w.waitText("add milk").Edits, first)

	chatter := w.SayIn(t, 1, far.General, "chatter")
	w.EditLast(t, 1, "more chatter")
	w.EditLast(t, 1, "<@"+far.BotID+"> now for you")
	w.expectTexts("add mlik", "and bread", "add milk", "and jam", "now for you")
	edit := w.waitText("now for you")
	equal(t, edit.Edits, chatter)
	equal(t, time.Since(edit.Written).Abs() < 24*time.Hour, true)
}

func TestAudioWithoutATypeIsKnownByItsName(t *testing.T) {
	m := message{Attachments: []discordgo.MessageAttachment{{Filename: "Memo.M4A"}, {Filename: "notes.txt"}}}
	files := filesOf(m, m, false)
	equal(t, files[0].Speech, true)
	equal(t, files[1].Speech, false)
}
