package e2e

import (
	"net/http"
	"testing"
)

func TestConsoleKeepsWhatIsTypedUntilItIsSaved(t *testing.T) {
	b := newBridge(t)
	br := b.inBrowser()
	b.ends(0, []string{"do", "create_artifact", `{"name":"Plan","content":"one\n"}`})

	// A draft and its file outlast other pages, a live update, and a server that is away.
	br.write("#composer textarea", "half a thought")
	br.choose("[type=file]", "list.txt", "milk")
	br.sees("#attached", "list.txt")
	br.click("#menu", "Tasks")
	br.sees("h1", "Tasks")
	br.write("#new input", "half a task")
	b.ends(0, []string{"do", "add_task", `{"title":"From elsewhere"}`})
	br.sees(".board", "From elsewhere")
	br.holds("#new input", "half a task")
	br.open("/")
	br.holds("#composer textarea", "half a thought")
	br.sees("#attached", "list.txt")
	br.until(`(window.real = window.fetch, window.fetch = () => Promise.reject(new TypeError()))`)
	br.click("#composer", "Send")
	br.sees("#toast", "cannot be reached")
	br.until(`window.fetch = window.real`)
	br.click("#composer", "Send")
	br.sees(".assistant", "half a thought")
	br.sees(".user", "list.txt")
	br.open("/")
	br.until(`!document.querySelector("#composer textarea").value && !document.querySelector("#attached li")`)

	// An edit outlasts a newer version, and a card that is rejected.
	br.open("/artifacts?id=1")
	br.write("#editor textarea", "mine\n")
	b.ends(0, []string{"do", "edit_artifact", `{"id":1,"new":"theirs\n"}`, "--yes"})
	br.sees("main [aria-current]", "Version 2")
	br.open("/artifacts?id=1")
	br.holds("#editor textarea", "mine\n")
	br.click("#editor", "Save")
	br.sees("#over", "A newer version")
	br.click("#over", "Reject")
	br.until(`!document.querySelector("#over")`)
	br.holds("#editor textarea", "mine\n")
	br.click("#editor", "Discard")
	br.holds("#editor textarea", "theirs\n")
	want(t, "the download", br.fetch("main [download]"), "theirs")

	// A name stays with the workspace that it was typed for.
	br.open("/workspace")
	br.write("[action$=create_workspace] input", "Work")
	br.click("[action$=create_workspace]", "Create")
	br.sees("h1", "Work")
	br.holds("[action$=rename_workspace] [name=name]", "Work")
	br.write("[action$=rename_workspace] [name=name]", "Office")
	br.click("#menu .tree", "main")
	br.holds("[action$=rename_workspace] [name=name]", "main")
	br.click("#menu .tree", "Work")
	br.holds("[action$=rename_workspace] [name=name]", "Office")
	br.click("main > header", "Delete")
	br.confirm()
	br.lacks("#menu .tree", "Work")

	br.open("/settings")
	br.click("main", "Sign out")
	br.sees("h1", "not signed in")
	br.until(`localStorage.length == 0`)
}

func TestConsoleKeepsARecordingThatIsCutOffOrNotHeard(t *testing.T) {
	b := newBridge(t)
	br := b.inBrowser()
	br.record()
	br.open("/memory")
	br.open("/")
	br.sees("#attached", "voice.wav")
	b.speech.Fail(http.StatusBadRequest)
	br.click("#composer", "Send")
	br.sees(".notice", "could not transcribe")
	b.speech.Fail(0)
	b.speech.Hear("spoken words")
	br.click(".notice", "Send again")
	br.sees(".assistant", "spoken words")
}
