package e2e

import (
	"testing"

	"bridge/e2e/fake/model"
)

func TestChangesOfSeveralStepsShareOneReceiptAndOneUndo(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		b.model.Script(perfectly(t, []string{
			`write_file {"path":"list.md","content":"- hat\n"}`, `add_to_file {"path":"list.md","items":["scarf"]}`, "say Expect snow.",
		}))
		owner.say("Start a packing list")
		receipt := owner.seesButton("Undo", "Created list.md", "Added scarf to list.md", "Expect snow.")
		if b.settle(); len(owner.Messages(1)) != 1 {
			t.Fatalf("there are more messages:\n%s", owner.transcript())
		}
		owner.press(receipt, "Undo")
		owner.sees("Undone: Created list.md", "Undone: Added scarf")
		b.wantFile("list.md", absent)
	})
}

func TestAJobsReceiptArrivesWhenItEndsOrIsStopped(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.say("/jobs start\n" + writing("done.md", "x"))
	owner.seesButton("Undo", "Created done.md")
	owner.sees("Finished:")

	b.model.Script(func(r model.Request) model.Response {
		if r.Last().Role == "tool" {
			return hang(r)
		}
		return obey(r)
	})
	owner.say("/jobs start\n" + writing("stopped.md", "xyz"))
	b.model.Wait(t, asked("Saved, 3"))
	owner.ask("/jobs stop 2", "Stopped:")
	owner.press(owner.seesButton("Undo", "Created stopped.md"), "Undo")
	owner.sees("Undone:")
	b.wantFile("stopped.md", absent)
}

func TestAChangeIsUndoneWhileItsReceiptIsHeld(t *testing.T) {
	b, _, owner := onTelegram(t)
	release := make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		if r.Last().Role == "tool" {
			return model.Response{Text: "Expect snow.", Hold: release}
		}
		return obey(r)
	})
	owner.say(writing("list.md", "x"))
	b.model.Wait(t, asked("Saved"))
	owner.ask("/undo", "Undone: Created list.md")
	b.wantFile("list.md", absent)
	close(release)
	owner.sees("Expect snow.")
	b.settle()
	wantNot(t, "the chat", owner.transcript(), "✅")
}
