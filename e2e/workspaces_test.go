package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
)

func TestWorkspaceIsCreatedSetUpDeletedAndErased(t *testing.T) {
	b, _, owner, _ := inDiscord(t)
	b.write("../trip/stray.txt", "x")
	owner.ask("said at home", "You said")
	owner.press(owner.ask("/workspace", "main", "you are here"), "New")
	owner.sees("be called")
	owner.ask("Trip", "✅")
	b.write("../trip_2/SOUL.md", "We are going to {{city}}.")
	b.write("../trip_2/personalities/guide/SOUL.md", "You guide in {{city}}.")
	owner.ask("/workspace icon 🧳", "✅")
	owner.say(`call configure_workspace {"home_page":"Pack light","variables":{"city":"Oslo"},"assistant":"guide"}`)
	card := owner.seesButton("Confirm", "+Pack light", "Oslo")
	if got := labels(card); len(got) != 3 {
		t.Fatalf("a grant is offered: %v", got)
	}
	owner.press(card, "Confirm")
	owner.sees("✅")
	owner.sees("Results:")
	owner.ask("/new", "new dialog")
	wantNot(t, "the new folder", owner.ask("call list_files {}", "Results:").Text, "stray")
	want(t, "the prompt", string(b.lastRequest().Body), "You guide in Oslo.")
	wantNot(t, "a search in the new workspace", owner.ask("/search said at home", "1. ").Text, "said at home")
	owner.ask("/workspace nest Day one", "✅")
	owner.ask("/workspace MAIN", "now in main")
	owner.ask("/workspace delete", "cannot be deleted")
	owner.ask("call list_workspaces {}", "main (current)", "🧳 Trip\n  #3 Day one")
	want(t, "the last dialog", string(b.lastRequest().Body), "said at home")

	owner.ask("/workspace trip", "🧳 Trip", "Pack light")
	receipt := owner.confirm("/workspace delete", "30 days")
	owner.ask("/workspace trip", "no workspace")
	owner.press(receipt, "Undo")
	owner.sees("Undone:")
	owner.confirm("/workspace delete trip")
	b.wantFile("../trip_2/SOUL.md", "We are going to {{city}}.")

	outer := t.TempDir()
	kept := filepath.Join(outer, "notes", "kept.txt")
	if err := errors.Join(os.Mkdir(filepath.Dir(kept), 0o700), os.WriteFile(kept, nil, 0o600), os.Symlink(b.path(".."), filepath.Join(outer, "link"))); err != nil {
		t.Fatal(err)
	}
	owner.ask("/workspace adopt "+filepath.Dir(b.home), "Bridge's home")
	owner.ask("/workspace adopt "+filepath.Join(outer, "link", "trip"), "Bridge's home")
	owner.confirm("/workspace adopt "+filepath.Dir(kept), "opens a folder")
	owner.ask("call list_files {}", "kept.txt")
	owner.ask("/workspace adopt "+outer, "overlaps")
	owner.confirm("/workspace delete", "files stay")

	b.stop()
	b.sql("UPDATE workspaces SET deleted_at = deleted_at - interval '31 days'")
	b.start()
	eventually(t, "the deleted workspaces to go", func() bool { return b.numberOf("SELECT count(*) FROM workspaces") == 2 })
	b.wantFile("../trip_2/SOUL.md", absent)
	b.wantFile("../trip/stray.txt", "x")
	if _, err := os.Stat(kept); err != nil {
		t.Fatal(err)
	}
}

// prying tries every action on the owner's first dialog.
const prying = `call list_dialogs {}
call search_dialogs {"query":"plans"}
call timeline {"from":"2001-01-01"}
call export_dialog {"dialog":1}
call open_dialog {"dialog":1}
call rename_dialog {"dialog":1,"title":"x"}
call delete_dialog {"dialog":1}
call forget_dialog {"dialog":1}`

// pryingFurther tries files, and the owner's second workspace.
const pryingFurther = `
call read_file {"path":"../diary/p.txt"}
call search_files {"query":"plans"}
call list_workspaces {}
call switch_workspace {"workspace":"#2"}
call configure_workspace {"workspace":"#2","home_page":"x"}
call share_workspace {"workspace":"#2","person":2}
call bind_group {"name":"#2"}
call delete_workspace {"workspace":"#2"}`

func TestSharingOpensFilesButNeverDialogs(t *testing.T) {
	b, dc, owner, member := inDiscord(t, atMidday(), "BRIDGE_PRIVACY_MIRROR=true")
	b.write("common.txt", "x")
	owner.ask("walrus plans", "You said")
	eventually(t, "the mirror", func() bool { return b.mirrored() != "" })
	owner.ask("/workspace new Diary", "✅")
	b.write("../diary/p.txt", "walrus plans")
	wantNot(t, "another workspace", owner.ask(prying, "Results:").Text, "walrus")
	owner.ask("/workspace main", "now in")

	member.ask("/workspace #1", "no workspace")
	member.ask("/workspace adopt /usr", "only the owner")
	shared := owner.confirm("/workspace share 2", "lets other people", "all its files")
	owner.ask("more walrus plans", "You said")
	member.press(member.ask("/workspace", "main (from User 1)"), "main (from User 1)")
	member.sees("now in")
	member.ask("call list_files {}", "common.txt")
	member.ask(prying+pryingFurther, "Results:")
	member.ask("/workspace rename Mine", "only the person")
	member.ask("/search plans", "plans")
	member.ask("/timeline today", "Today")
	member.ask("/dialogs #1", "Which dialog")
	wantNot(t, "what the member saw", member.transcript()+string(b.lastRequest().Body), "walrus", "Diary")
	owner.press(shared, "Undo")
	member.sees("no longer open")
	wantNot(t, "the member's folder", member.ask("call list_files {}", "Results:").Text, "common.txt")

	thread := dc.NewThread(discord.General, "")
	var seen []fake.Message
	inGroup := func(user int, text string, texts ...string) fake.Message {
		t.Helper()
		dc.Mention(t, user, thread, text)
		seen = append(seen, dc.WaitIn(t, thread, func(m fake.Message) bool {
			return says(texts...)(m) && !slices.ContainsFunc(seen, func(old fake.Message) bool { return old.ID == m.ID })
		}))
		return seen[len(seen)-1]
	}
	inGroup(1, "/workspace", "group")
	inGroup(2, "/workspace bind Diar", "of your own")
	dc.Press(t, 1, inGroup(1, "/workspace bind main", "lets other people", "Everyone in this group"), "Confirm")
	dc.WaitIn(t, thread, says("now works in it"))
	inGroup(2, "call list_files {}", "common.txt")
	inGroup(1, prying+pryingFurther, "Results:")
	wantNot(t, "what the group saw", fmt.Sprint(seen)+string(b.lastRequest().Body), "walrus", "Diary")
	inGroup(2, "/workspace unbind", "only the person")
	owner.confirm("/workspace unbind")
	dc.WaitIn(t, thread, says("no longer open"))
	wantNot(t, "the group's folder", inGroup(2, "call list_files {}", "Results:").Text, "common.txt")
}
