package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
)

// inDiscord starts Bridge with Discord, and returns its owner and a member.
func inDiscord(t testing.TB, env ...string) (b *bridge, dc *discord.Server, owner, member *user) {
	t.Helper()
	b, dc = newBridge(t), discord.New(t)
	b.connect(dc, 1, 2)
	b.set(env...)
	b.start()
	return b, dc, newUser(t, dc, 1), newUser(t, dc, 2)
}

// numberOf returns the number that a query selects.
func (b *bridge) numberOf(query string) (n int64) {
	b.t.Helper()
	succeed(b.t, b.reader().QueryRow(b.t.Context(), query).Scan(&n))
	return n
}

func (b *bridge) awaitErasure() {
	b.t.Helper()
	eventually(b.t, "the erasure", func() bool { return b.numberOf("SELECT count(*) FROM erasures") == 0 })
}

// mirrored returns all the mirrors' lines, which must be JSON.
func (b *bridge) mirrored() (all string) {
	names, _ := filepath.Glob(filepath.Join(b.home, "workspaces/*/inbox/.history/*/*.jsonl"))
	for _, name := range names {
		content, _ := os.ReadFile(name)
		for line := range strings.Lines(string(content)) {
			if strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)) {
				b.t.Fatalf("%s has %s", name, line)
			}
			all += filepath.Base(name) + " " + line
		}
	}
	return all
}

func TestDialogsAreSearchedExportedRenamedAndDeleted(t *testing.T) {
	b, _, owner, _ := inDiscord(t)
	owner.ask("/var city Oslo", "Oslo")
	owner.ask("Обсудим БЮДЖЕТЫ 明天的预算", "You said")
	b.write("plan.txt", "old")
	owner.confirm(writing("plan.txt", "x"))
	owner.ask("/timeline", "💬 Обсудим", "confirmed: Write file plan.txt", "done: Write file plan.txt")
	owner.ask("/dialogs rename Money", "✅")
	owner.say("/export")
	file := owner.await(func(m fake.Message) bool { return len(m.Files) > 0 }).Files[0]
	want(t, "the export", string(file.Data), "# Money", "## Assistant", "明天的预算")

	owner.ask("/new sibling", "same assistant")
	owner.ask("/var", "Oslo")
	owner.press(owner.ask("/search бюджет", "1. Money", "БЮДЖЕТЫ"), "1. Money")
	owner.sees("Continuing: Money")

	receipt := owner.confirm("/dialogs delete", "Money")
	owner.ask("/search бюджет", "No message")
	owner.ask("/dialogs #1", "no dialogs")
	owner.press(receipt, "Undo")
	owner.sees("Undone:")
	owner.ask(`call search_dialogs {"query":"预算"}`+"\n"+`call timeline {"from":"2001-01-01"}`, "Results:", "user: Обсудим", "done: Write file")

	b.sql(`INSERT INTO dialogs (workspace_id, person_id, assistant, title, head_id, updated_at)
		SELECT workspace_id, person_id, 'main', 'Old' || n, head_id, now() - n * interval '1 day' FROM dialogs, generate_series(1, 9) AS n WHERE title = 'Money'`)
	owner.press(owner.ask("/dialogs", "Money", "Old8"), "Older")
	owner.sees("11. Old9")
	owner.ask("/dialogs 11", "Continuing: Old9")
	owner.ask("/dialogs 12", "Which dialog")
	owner.propose("/forget dialog 1", "Old9")
	owner.ask("/permissions dialogs off", "✅")
	owner.ask("/search бюджет", "switched off")
	b.wantFile("inbox/.history", absent)
	if n := b.numberOf("SELECT count(*) FROM mirrors"); n != 0 || b.mirrored() != "" {
		t.Fatal("the mirror is off, and has run")
	}
}

func TestQuotedHistoryKeepsItsMarks(t *testing.T) {
	b, _, owner, _ := inDiscord(t, "BRIDGE_LLM_LOCAL=false")
	owner.ask("the walrus report", "You said")
	b.sql("UPDATE messages SET local_only = true WHERE role = 'user'")
	owner.ask("/new", "new dialog")
	seen := len(b.model.Requests())
	owner.say(`call search_dialogs {"query":"reports"}`)
	card := owner.seesButton("Allow once", "remote model")
	for _, request := range b.model.Requests()[seen:] {
		wantNot(t, "a request before consent", string(request.Body), "walrus")
	}
	owner.press(card, "Allow once")
	owner.sees("Results:", "<outside", "walrus")
}

func TestForgetLeavesNothingInTheDatabaseOrTheMirror(t *testing.T) {
	b, dc, owner, member := inDiscord(t, "BRIDGE_PRIVACY_MIRROR=true")
	b.write("inbox/scan.txt", "narwhal")
	owner.ask("a lasting topic", "You said")
	owner.ask("/new", "new dialog")
	owner.ask("zebra\n"+`call read_file {"path":"inbox/scan.txt"}`, "Results:")
	owner.ask(writing("zebra.txt", "x"), "Created", "Results:")
	owner.ask("/jobs start count zebras", "✅")
	owner.sees("You said", "count zebras")
	owner.ask("/dialogs", "zebra")
	eventually(t, "the mirror", func() bool { return strings.Contains(b.mirrored(), `"state":"done","action":"write_file"`) })
	want(t, "the mirror", b.mirrored(), "messages.jsonl", "timeline.jsonl", "a lasting topic", `"withheld":true`)
	for line := range strings.Lines(b.mirrored()) {
		if strings.Contains(line, "narwhal") && !strings.Contains(line, `"role":"assistant"`) {
			t.Fatalf("the mirror has a received file: %s", line)
		}
	}
	if n := strings.Count(b.mirrored(), `"role":"user","text":"a lasting topic"`); n != 1 {
		t.Fatalf("a message is mirrored %d times", n)
	}

	owner.press(owner.ask("/forget", "What shall I erase"), "This dialog")
	owner.press(owner.seesButton("Confirm", "erases data for good", "cannot be undone", "Goes:"), "Confirm")
	owner.sees("✅", "erased")
	b.awaitErasure()
	// The file stays, and so must its mark.
	stored := strings.Replace(b.dump(), "<path>zebra.txt</path>", "", 1)
	wantNot(t, "what is stored", stored+b.mirrored(), "zebra", "narwhal")
	want(t, "the mirror", b.mirrored(), "a lasting topic")
	b.wantFile("zebra.txt", "x")

	thread := dc.NewThread(discord.General, "")
	for i, words := range []string{"first words", "okapi in public", "last words"} {
		dc.Mention(t, 1+i%2, thread, words)
		dc.WaitIn(t, thread, says("You said", words))
	}
	member.ask("okapi in private", "You said")
	member.ask("/forget person 1", "only the owner")
	member.confirm("/forget me", "Access ends")
	b.awaitErasure()
	wantNot(t, "what is stored", b.dump()+b.mirrored(), "okapi", "User 2", "<sender>"+dc.UserID(2))
	dc.Mention(t, 1, thread, "and now")
	dc.WaitIn(t, thread, says("You said", "and now"))
	want(t, "the group's dialog", string(b.lastRequest().Body), "first words", "last words")

	owner.confirm("call forget_person {}", "You stay the owner")
	b.awaitErasure()
	wantNot(t, "what is stored", b.dump()+b.mirrored(), "lasting", "first words")
	owner.ask("/people", "owner")
	b.wantFile("zebra.txt", "x")
}

func TestRetentionSparesDialogsThatAreInUse(t *testing.T) {
	b, _, owner, _ := inDiscord(t)
	owner.ask("stale", "You said")
	owner.ask("/new", "new dialog")
	b.write("undecided.txt", "old")
	owner.propose(writing("undecided.txt", "x"))
	owner.ask("/new", "new dialog")
	owner.ask("binned", "You said")
	owner.confirm("/dialogs delete")
	owner.ask("present", "You said")
	b.stop()
	b.sql("UPDATE dialogs SET updated_at = now() - interval '40 days', deleted_at = deleted_at - interval '31 days'")
	b.start()
	eventually(t, "the deleted dialog to go", func() bool { return !strings.Contains(b.dump(), "binned") })
	want(t, "the database with no retention set", b.dump(), "stale")
	b.stop()
	b.set("BRIDGE_PRIVACY_HISTORY_DAYS=30")
	b.start()
	eventually(t, "the unused dialog to go", func() bool { return !strings.Contains(b.dump(), "stale") })
	want(t, "the database", b.dump(), "undecided.txt", "present")
}
