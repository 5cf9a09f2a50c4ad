package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"bridge/e2e/fake/model"
)

func TestConsoleChatShowsAndKeepsAttachments(t *testing.T) {
	b := newBridge(t)
	br := b.inBrowser()
	br.choose("[type=file]", "list.txt", "milk", "wrong.txt", "oops", "dot.png", string(tinyPicture()))
	br.until(`document.querySelector("#attached img")?.naturalWidth`)
	br.click("#attached", "Remove wrong.txt")
	br.say("first try")
	br.sees(".assistant", "Results")
	br.lacks("main", "wrong.txt")
	br.until(`document.querySelector(".user img")?.naturalWidth`)
	want(t, "the attachment", br.fetch(".user a.chip"), "milk")

	br.click(".user", "Edit")
	br.write(".user textarea", "second try")
	br.click(".user", "Send again")
	br.sees(".user .branches", "2 / 2")
	br.until(`!document.querySelector("#working") && document.querySelector(".user img")?.naturalWidth`)
	want(t, "the request", shown(b.lastRequest()), "second try", `saved as "inbox/list.txt"`, "An image is attached")

	b.settle()
	b.sql("UPDATE attachments SET thumbnail = original, original = NULL")
	br.open("/")
	br.until(`document.querySelector(".user img")?.naturalWidth && document.querySelectorAll("[data-file]").length == 1`)
	b.sql("UPDATE attachments SET thumbnail = NULL")
	br.open("/")
	br.sees(".user", "An erased image")
}

func TestConsoleFormLeavesAWaitingCommandACommandAndWaitingFilesWhereTheyWereSent(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_PRIVACY_ATTACHMENTS=metadata")
	b.start()
	v, rest := signIn(t, b.consoleLink()), make(chan struct{})
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "A slow answer, and so on.", Hold: rest}
	})
	b.speech.Fail(http.StatusBadRequest)
	v.post(http.StatusOK, "/send", "text", "One")
	eventually(t, "the request", func() bool { return len(b.model.Requests()) > 0 })
	v.post(http.StatusOK, "/send", "text", "/retry")
	v.upload(http.StatusOK, "list.txt", "milk")
	v.upload(http.StatusOK, "voice.wav", "noise")
	v.do("create_workspace", "name", "Work")
	close(rest)
	b.settle()
	b.wantFile("inbox/list.txt", "milk")
	for _, request := range b.model.Requests() {
		wantNot(t, "a request", shown(request), "/retry")
	}
	wantNot(t, "the new dialog", v.get(http.StatusOK, "/"), "could not transcribe")
	v.do("switch_workspace", "workspace", "main")
	page := v.get(http.StatusOK, "/")
	want(t, "the first dialog", page, "could not transcribe")
	wantNot(t, "the first dialog", page, "<audio")
}

func TestConsoleChatLosesNoAnswerAndKeepsEachInItsDialog(t *testing.T) {
	b := newBridge(t)
	br := b.inBrowser()
	answer := func(r model.Response) { b.model.Script(func(model.Request) model.Response { return r }) }
	answer(model.Response{Text: "The first answer."})
	br.say("One")
	answered := `!document.querySelector("#working")`
	br.sees(".assistant", "first answer")

	answer(model.Response{Status: http.StatusUnauthorized})
	br.click("", "Regenerate")
	br.sees(".notice", "Retry")
	br.sees(".assistant", "first answer")
	answer(model.Response{Text: "The second answer."})
	br.click(".notice", "Retry")
	br.sees(".assistant", "second answer")

	// Stop keeps the text so far, and shows nothing that is meant for the model.
	answer(model.Response{Text: "Begun well, and so on and so on.", Hold: make(chan struct{})})
	br.say("Two")
	br.sees(".draft", "Begun")
	br.click("#working", "Stop")
	br.sees(".notice", "Stopped.")
	br.sees(".assistant", "Begun")
	br.lacks(".notice", "Begun")
	br.lacks("main", "Do not carry")
	answer(model.Response{Text: "Made whole."})
	br.click("", "Regenerate")
	br.sees(".assistant", "Made whole")
	wantNot(t, "the request", shown(b.lastRequest()), "Begun", "stopped")
	br.until(answered)

	rest := make(chan struct{})
	answer(model.Response{Text: "A slow answer, in the first dialog.", Hold: rest})
	br.say("Three")
	br.sees(".draft", "slow")
	br.click("#dialogs", "＋ New")
	br.sees("#start", "What shall we do")
	br.until(answered)
	answer(model.Response{Text: "A quick answer."})
	br.say("Four")
	br.sees(".assistant", "quick answer")
	close(rest)
	b.settle()
	br.open("/")
	br.lacks(".thread", "slow")
	br.lacks(".thread", "Three")
	br.click("#dialogs", "One")
	br.sees(".assistant", "slow answer")
	br.lacks(".thread", "quick")
}

func TestConsoleChatDecidesALongCardByKeyboardAndFitsAPhone(t *testing.T) {
	b := newBridge(t)
	b.write("long.md", "old\nlines\n")
	br := b.inBrowser()
	var lines strings.Builder
	for i := range 400 {
		fmt.Fprintln(&lines, "a new line, number", i)
	}
	b.model.Script(func(r model.Request) model.Response {
		if r.Last().Role == "tool" {
			return model.Response{Text: "Rewritten."}
		}
		return model.Response{Calls: []model.Call{{Name: "write_file", Input: fmt.Sprintf(`{"path":"long.md","content":%q}`, lines.String())}}}
	})
	br.do(chromedp.KeyEvent("Rewrite it"), chromedp.KeyEvent(kb.Enter))
	br.sees(".notice .long ins", "number 399")
	br.lacks(".thread", "↓")
	for range 30 {
		if focused, _ := chromedp.Run(br.ctx, chromedp.Evaluate[string](`document.activeElement.innerText`)); focused == "Confirm" {
			break
		}
		br.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(shiftKey)))
	}
	br.do(chromedp.KeyEvent(kb.Enter))
	br.sees(".notice", "Undo")
	br.until(`document.activeElement.matches(".notice")`)
	b.wantFile("long.md", lines.String())

	br.do(chromedp.EmulateViewport(390, 800))
	br.until(`!document.querySelector("#dialogs").checkVisibility()`)
	br.click(".chat", "Dialogs")
	br.click("#dialogs", "＋ New")
	br.sees("#start", "What shall we do")
	br.until(`!document.querySelector("#dialogs").checkVisibility()`)
	br.click(".bar", "Pages")
	br.click("#menu", "Files")
	br.sees("main", "long.md")
}

// shiftKey is its bit among the modifiers of the browser's protocol.
const shiftKey = 8
