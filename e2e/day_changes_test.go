package e2e

import (
	"testing"

	"bridge/e2e/fake/discord"
)

func TestChangesShowOnlyWhatIsStillOpenToTheReader(t *testing.T) {
	b, dc, owner, member := inDiscord(t, atMidday())
	owner.ask("/workspace new Diary", "✅")
	owner.ask("/remind in 1 hour feed the walrus", "✅")
	shared := owner.confirm("/workspace share 2")
	member.ask("/workspace Diary", "now in")
	member.ask("/remind in 1 hour feed the heron", "✅")
	wantNot(t, "the member's changes", member.ask("/changes", "1 change", "heron").Text, "walrus")

	thread := dc.NewThread(discord.General, "")
	dc.Mention(t, 1, thread, "/workspace bind Diary")
	dc.Press(t, 1, dc.WaitIn(t, thread, says("lets other people into")), "Confirm")
	dc.WaitIn(t, thread, says("now works in it"))
	dc.Mention(t, 1, thread, "/remind in 1 hour feed the otter")
	dc.WaitIn(t, thread, says("✅", "otter"))

	owner.confirm("/workspace unbind")
	dc.WaitIn(t, thread, says("no longer open"))
	owner.press(shared, "Undo")
	member.sees("no longer open")
	owner.ask("/workspace rename Secret", "✅")
	wantNot(t, "the member's changes", member.ask("/changes", "Not listed: 1 ").Text, "heron", "Secret")
	dc.Mention(t, 1, thread, "/changes")
	wantNot(t, "the group's changes", dc.WaitIn(t, thread, says("2 changes", "Not listed: 1 ")).Text, "otter", "walrus", "Secret")

	owner.ask("call list_changes {}", "Results:", "walrus")
	owner.confirm("/dialogs delete")
	owner.ask("call list_changes {}", "Results:", "Not listed")
	wantNot(t, "the request", shown(b.lastRequest()), "walrus")
}

func TestChangesKeepTheMarksOfWhatTheyQuote(t *testing.T) {
	b, _, owner := onTelegram(t, atMidday(), "BRIDGE_LLM_LOCAL=false")
	owner.ask("/remind in 1 hour feed the walrus", "✅")
	owner.ask("call list_changes {}", "Results:", "walrus")
	wantNot(t, "the result", b.lastRequest().Last().Text, "<outside")

	b.whileDown(`UPDATE calls SET outside = true WHERE changes`)
	owner.ask("call list_changes {}", "Results:", "walrus")
	want(t, "the result", b.lastRequest().Last().Text, "<outside")

	b.whileDown(`UPDATE calls SET local_only = true WHERE changes`)
	owner.say("call list_changes {}")
	owner.press(owner.seesButton("Allow once", "remote model"), "Skip")
	owner.sees("Results:", "Withheld")
}
