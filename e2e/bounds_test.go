package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
)

// mostMiB is what no work within the limits may take the server past.
const mostMiB = 400

func TestLargeFilesAreSentAndTakenInBoundedMemory(t *testing.T) {
	b, say := overAPI(t)
	content := strings.Repeat("\x00\x01binary", 49<<20/8)
	encoded := base64.StdEncoding.EncodeToString([]byte(content))
	b.write("big.bin", content)
	if n := strings.Count(say("", strings.Repeat(`call send_file {"path":"big.bin"}`+"\n", 4)), encoded); n != 4 {
		t.Errorf("%d of 4 files have come", n)
	}
	if n := strings.Count(b.fetch(200, "GET", "/api/replies", ""), encoded); n != 1 {
		t.Errorf("a page of replies has %d of the files", n)
	}
	b.wantPeakBelow(mostMiB)
	upload := func(data string) string {
		return b.fetch(200, "POST", "/api/messages", `{"files":[{"name":"up.bin","data":"`+data+`"}]}`)
	}
	want(t, "the refusal", upload(strings.Repeat("AAAA", 51<<20/3)), "limit of 50 MiB")
	upload(encoded)
	if treeOf(t, b.path("inbox"))["up.bin"] != content {
		t.Error("the upload was not saved whole")
	}
	b.wantPeakBelow(mostMiB)
	say("", confirmCommand.FindString(say("", "/forget dialog")))
	b.awaitCount("blobs", 0)
}

func TestLargeChangesTakeBoundedMemory(t *testing.T) {
	b, say := overAPI(t)
	lines := strings.Repeat("a\n", 1_000_000)
	b.write("big.txt", lines)
	edit := func(with string) string {
		return say("", fmt.Sprintf(`call edit_file {"path":"big.txt","old":"a","new":%q,"all":true}`, with))
	}
	want(t, "the refusal", edit(strings.Repeat("b", 250)), "limit of 50 MiB")
	card := edit(strings.Repeat("b\n", 20))
	want(t, "the card", card, "1000000 ×", "can be undone")
	want(t, "the receipt", say("", confirmCommand.FindString(card)), "✅")
	want(t, "the receipt", say("", confirmCommand.FindString(say("", `call delete_file {"path":"big.txt"}`))), "✅")
	say("", "/undo")
	say("", "/undo")
	if treeOf(t, b.path(""))["big.txt"] != lines {
		t.Error("the file is not back")
	}
	b.wantPeakBelow(mostMiB)
	input := `{"path":"big.txt","content":"` + strings.Repeat("c", 49<<20) + `"}`
	waiting := decoded[struct{ Ref string }](t, b.fetch(http.StatusAccepted, "POST", "/api/actions/write_file", input))
	b.wantPeakBelow(mostMiB)
	want(t, "the receipt", say("", "/confirm "+waiting.Ref), "✅")
	b.wantPeakBelow(mostMiB)
}

func TestAnAnswerThatNeverEndsIsCutOffOnce(t *testing.T) {
	var asked atomic.Int32
	endless := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(w, r)
			return
		}
		asked.Add(1)
		event := `data: {"choices":[{"delta":{"content":"` + strings.Repeat("on and ", 570) + `"}}]}` + "\n\n"
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, event)
		}
	}))
	t.Cleanup(endless.Close)
	b, say := overAPI(t, "BRIDGE_LLM_BASE_URL="+endless.URL+"/v1")
	want(t, "the answer", say("", "go"), "limit of 2 MiB")
	if asked.Load() != 1 || b.count("usage WHERE output_tokens > 100000") != 1 {
		t.Errorf("it was asked %d times, or not counted", asked.Load())
	}
	b.wantPeakBelow(mostMiB)
}

func TestAVeryLongAnswerIsAFileAndStopDropsTheRestOfALongOne(t *testing.T) {
	b, tg, owner := onTelegram(t)
	answer := func(lines int) {
		b.model.Script(func(model.Request) model.Response {
			return model.Response{Text: "start\n" + strings.Repeat(strings.Repeat("x", 49)+"\n", lines) + "the end"}
		})
		owner.say("go")
	}
	answer(8000)
	file := owner.await(func(m fake.Message) bool { return len(m.Files) > 0 }).Files[0]
	if sent := len(owner.Messages(1)); sent != 3 || !strings.HasSuffix(string(file.Data), "the end") {
		t.Fatalf("%d messages, and a file of %d bytes", sent, len(file.Data))
	}
	answer(600)
	b.awaitCount("outbox WHERE state = 'waiting' AND parts_sent > 0", 1)
	held := tg.Hold("sendMessage")
	owner.say("/stop")
	b.awaitCount("inbox WHERE lane <> 'done'", 0)
	b.awaitCount("outbox WHERE state = 'waiting' AND parts_sent > 0", 0)
	held.Release()
	owner.sees("Stopped.")
	owner.wantOnce("the end")
}

func TestRepeatingRemindersDoNotGrowThePrompt(t *testing.T) {
	b, say := overAPI(t, "BRIDGE_LLM_CONTEXT_TOKENS=8192")
	const reminders = 25
	for n := range reminders {
		say("", fmt.Sprintf(`/do add_reminder {"text":"%d %s","repeat":"every 1 minute"}`, n, strings.Repeat("long ", 700)))
	}
	say("", "hello")
	say("", "/new")
	say("", "hello")
	before := len(b.lastRequest().Body)
	for round := 1; round <= 3; round++ {
		b.stop()
		b.sql(`UPDATE reminders SET due_at = now()`)
		b.start()
		b.awaitCount(fmt.Sprint("reminders WHERE sent >= ", round), reminders)
	}
	if notes := b.count("notes"); notes != reminders {
		t.Errorf("there are %d notes", notes)
	}
	say("", "hello again")
	if grown := len(b.lastRequest().Body) - before; grown > 8192 {
		t.Errorf("the request has grown by %d bytes", grown)
	}
}
