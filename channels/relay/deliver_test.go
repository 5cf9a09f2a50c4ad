package relay_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"bridge/channels"
	"bridge/channels/relay"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/work"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

// wordChannel sends each word as a message. It refuses "refused", and loses the answer to the first "lost".
type wordChannel struct {
	channels.Channel
	failed  bool
	repeats []string
}

func (*wordChannel) Name() string { return "words" }

func (*wordChannel) Limits() channels.Limits { return channels.Limits{} }

func (*wordChannel) Render(markdown string) (texts []channels.Text) {
	for word := range strings.SplitSeq(markdown, "|") {
		texts = append(texts, channels.Text{Plain: word})
	}
	return texts
}

func (c *wordChannel) Send(_ context.Context, _ channels.Address, part channels.Part) (channels.MessageID, error) {
	word := part.Text.Plain
	if word == "refused" {
		return "", &channels.Refused{Reason: "not this part"}
	}
	if word == "lost" && !c.failed {
		c.failed = true
		return "", errors.New("no answer")
	}
	if part.Repeat {
		c.repeats = append(c.repeats, word)
	}
	return channels.MessageID(word), nil
}

const groupChat = `
	INSERT INTO groups DEFAULT VALUES;
	INSERT INTO workspaces (folder, group_id, name) VALUES ('main', 1, 'main');
	INSERT INTO dialogs (workspace_id, group_id, assistant) VALUES (1, 1, 'main');
	INSERT INTO chats (channel, chat, thread, group_id, dialog_id) VALUES ('words', 'chat', '', 1, 1)`

func TestPartThatMayHaveArrivedIsMarkedAsARepeatEvenAfterARefusedOne(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	database, err := db.Open(ctx, dbtest.Migrated(t))
	must(err)
	defer database.Close()
	_, err = database.Pool.Exec(ctx, groupChat)
	must(err)
	engine, channel := work.New(database), &wordChannel{}
	chats := relay.New(database, engine)
	chats.Attach(channel, nil)
	must(engine.Start(ctx))
	defer engine.Stop(0)

	must(database.InTx(ctx, func(tx *db.Tx) error { return chats.Post(ctx, tx, 1, channels.Reply{Markdown: "refused|lost|last"}) }))
	must(engine.Idle(ctx))
	if !slices.Contains(channel.repeats, "lost") || slices.Contains(channel.repeats, "last") {
		t.Fatalf("the repeats were %q", channel.repeats)
	}
}
