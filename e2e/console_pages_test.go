package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"bridge/e2e/fake/model"
)

func tinyPicture() []byte {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))) // A buffer takes every write.
	return picture.Bytes()
}

func TestConsoleTasksAreEditedFoundDelegatedAndHinted(t *testing.T) {
	b := newBridge(t)
	for i := range 35 {
		b.write(fmt.Sprintf("tasks/old%d.md", i), fmt.Sprintf("---\ntitle: Old %02d\nstatus: backlog\n---\n", i))
	}
	br := b.inBrowser()
	br.open("/tasks")
	br.click("#column-backlog", "More")
	br.until(`document.querySelectorAll("#column-backlog form").length == 35 && !document.querySelector(".board .more")`)

	br.write("#new input", "Paint")
	br.pick("#new [type=date]", "2020-03-04")
	br.click("#new", "Add")
	br.sees("#column-todo", "2020-03-04")
	br.holds("#new input", "")
	br.click(".board", "Paint")
	br.write("#editor [name=title]", "Paint the fence")
	br.write("#editor [name=assignee]", "Gardener")
	br.write("#editor [name^=labels]", "outdoors, spring")
	br.click("#editor", "Save")
	br.sees("#column-todo", "#spring")
	for _, words := range []string{"gardener", "%23outdoors"} {
		br.open("/tasks?q=" + words)
		br.sees(".board", "Paint the fence")
		br.lacks(".board", "Old")
	}

	// Its hint goes once it is no longer overdue.
	b.ends(0, []string{"do", "set_hints", `{"on":true,"quiet":"none"}`})
	eventually(t, "a hint", func() bool { return b.numberOf("SELECT count(*) FROM hints") == 1 })
	br.open("/hints")
	br.sees("main", "Paint the fence")
	b.ends(0, []string{"do", "update_task", `{"id":"paint","due":""}`})
	br.sees("main", "No hints so far")
	b.ends(0, []string{"do", "set_hints", `{"cooldown":"2h"}`})
	eventually(t, "its buttons to go", func() bool { return b.numberOf("SELECT count(*) FROM hints WHERE decision = ''") == 0 })

	finish := make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		<-finish
		return model.Response{Text: "Painted " + map[bool]string{true: "green", false: "red"}[asked("Make it green")(r)]}
	})
	br.open("/tasks?task=paint")
	br.click("#open", "Delegate")
	br.sees("#open", "working on it")
	br.lacks("#over", "Done")
	close(finish)
	br.sees("#open", "Painted red")
	br.click("#open", "Send back")
	br.write("#open [name=note]", "Make it green")
	br.click("#open .row", "Send")
	br.sees("#open", "Painted green")
	br.click("#open", "Accept")
	br.sees("#column-done", "Paint the fence")
}

func TestConsoleAgendaAddsAndMovesEventsAndAdmitsWhatItCannotSee(t *testing.T) {
	b := newBridge(t)
	b.set(withCalendar(t, "Stand-up", time.Now().Add(26*time.Hour))...)
	b.set("BRIDGE_TIMEZONE=Europe/Lisbon")
	br := b.inBrowser()
	br.open("/agenda?from=2031-03-03")
	br.sees("#zone", "Europe/Lisbon (UTC+00:00)")
	br.click("#new", "Add an event")
	br.write("#new [name=title]", "Dentist")
	br.pick("#new [type=time]", "14:30")
	br.click("#new form", "Add")
	br.sees("#day-2031-03-03", "14:30 – 15:30")
	br.click("#over", "Close")
	br.click(".event", "Change")
	br.pick(".event [type=time]", "09:00")
	br.click(".event", "Move")
	br.confirm()
	br.sees("#day-2031-03-03", "09:00 – 10:00")
	br.click("#over", "Close")
	br.do(chromedp.DragAndDrop(chromedp.CSS(".event time"), chromedp.CSS("#day-2031-03-05 h2")))
	br.confirm()
	br.sees("#day-2031-03-05", "09:00 – 10:00")

	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	b.stop()
	b.set("BRIDGE_MODULES_CALENDAR_URL=" + down.URL)
	b.start()
	page := signIn(t, b.consoleLink()).get(http.StatusOK, "/agenda")
	want(t, "the agenda", page, "Not known")
	wantNot(t, "the agenda", page, "Nothing planned")
}

func TestConsoleSettingsManageModelsAssistantsAndVariables(t *testing.T) {
	b := newBridge(t)
	b.model.Script(passesTheTest)
	b.write("personalities/poet/SOUL.md", "Rhyme.")
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	br := b.inBrowser()
	b.sql(`INSERT INTO usage VALUES (1, NULL, NULL, 'default', 900, 0, 50, 0.00123, now())`)
	br.open("/settings")
	br.sees("figcaption", "cost 0.0012")

	br.click("#new-model", "Add a model")
	br.write("#new-model [name=name]", "spare")
	br.write("#new-model [name=base_url]", silent.URL)
	br.write("#new-model [name=model]", model.Name)
	br.click("#new-model form", "Add")
	br.confirm()
	br.click("#model-spare", "Test")
	br.sees("#toast", "does not answer")
	br.click("#model-spare", "Change")
	br.write("#model-spare [name=key]", "sk-for-the-silent-one")
	br.click("#model-spare", "Save the key")
	br.until(`document.querySelector("#model-spare [name=key]").placeholder == "A new API key" && !JSON.stringify(localStorage).includes("sk-for")`)
	br.write("#model-spare [name=base_url]", b.model.URL)
	br.click("#model-spare", "Save")
	br.sees("#over", "profiles.spare.api_key is removed")
	br.confirm()
	br.until(fmt.Sprintf(`document.querySelector("#model-spare [name=base_url]").defaultValue == %q`, b.model.URL))
	br.click("#over", "Undo")
	br.holds("#model-spare [name=base_url]", silent.URL)
	wantNot(t, "the database and the log", b.dump()+b.log.String(), "sk-for-the-silent-one")
	b.ends(1, []string{"do", "configure_model", `{"name":"default","base_url":"http://127.0.0.1:1","model":"x"}`, "--yes"}, "BRIDGE_LLM_")

	br.click("main", "poet")
	br.write("[id$=poet] textarea", "---\ntemperature: warm\n---\nRhyme.")
	br.click("[id$=poet]", "Save")
	br.sees("#toast", "SOUL.md")
	b.wantFile("personalities/poet/SOUL.md", "Rhyme.")
	br.click("[id$=poet]", "Delete")
	br.confirm()
	br.until(`!document.querySelector("[id$=poet]")`)

	br.write("#dialog-variable [name=name]", "city")
	br.write("#dialog-variable [name=value]", "Porto")
	br.click("#dialog-variable", "Set")
	br.click("main", "Remove city")
	br.lacks("main", "Porto")

	br.open("/no/such/page")
	br.sees("h1", "no such page")
}

func TestConsoleFilesAreBrowsedEditedUploadedAndDownloaded(t *testing.T) {
	b := newBridge(t)
	b.write("trips/a & b.md", "\ufeff# Lisbon\r\n\r\n- tram\r\n")
	b.write("keys.txt", "key sk-abcdefghijklmnopqrstuvwxyz012345")
	br := b.inBrowser()
	br.open("/files")
	br.click("main", "trips")
	br.click("main", "a & b.md")
	br.sees(".prose h1", "Lisbon")
	br.click("main", "Edit")
	br.until(`!!(window.began = document.querySelector("#editor [data-base]").value)`)
	br.write("#editor textarea", "# Lisbon\n\n- ferry\n")
	b.write("trips/a & b.md", "\ufeff# Lisbon\r\n\r\n- bus\r\n")
	br.click("#editor", "Save")
	br.sees("#toast", "has changed since")
	br.sees("#editor", "Discard")
	br.until(`document.querySelector("#editor [data-base]").value !== window.began`)
	br.click("#editor", "Save")
	br.sees("#over", "bus")
	br.confirm()
	b.wantFile("trips/a & b.md", "\ufeff# Lisbon\r\n\r\n- ferry\r\n")

	br.open("/files?path=trips")
	br.choose("#upload [type=file]", "dot.png", string(tinyPicture()), "page.html", "<script>alert(1)</script>")
	br.sees("#over", "Uploaded")
	br.sees("main", "dot.png")
	br.choose("#upload [type=file]", "page.html", "other", "new.txt", "new")
	br.sees("#over", "replaces a file")
	b.wantFile("trips/page.html", "<script>alert(1)</script>")
	br.write("main .row [placeholder]", "ideas.md")
	br.click("main", "Create")
	br.sees("main .list", "ideas.md")
	b.wantFile("trips/ideas.md", "")
	br.open("/files?path=trips/dot.png")
	br.until(`document.querySelector(".picture").naturalWidth`)
	br.click("main", "Delete")
	br.confirm()
	br.lacks("main", "dot.png")

	br.open("/files?path=keys.txt&edit")
	br.sees(".warning", "holds a secret")
	wantNot(t, "the page and the download", br.text()+br.fetch("main [download]"), "sk-abcdef")
	_, headers := signIn(t, b.consoleLink()).fetch(http.StatusOK, http.MethodGet, "/download/file?path=trips/page.html", "")
	want(t, "the headers", headers.Get("Content-Type")+headers.Get("Content-Disposition"), "octet-stream", "attachment")
}

func TestConsoleSearchNamesItsHitsAndGoesOn(t *testing.T) {
	b := newBridge(t)
	for i := range 40 {
		b.write(fmt.Sprintf("notes/%d.md", i), fmt.Sprint("The heron, seen on day ", i))
	}
	b.start()
	v := signIn(t, b.consoleLink())
	v.say("A heron by the lake")
	var first string
	eventually(t, "the notes to be found", func() bool {
		first = v.get(http.StatusOK, "/dialogs?q=heron")
		return strings.Count(first, "<b>") == 30
	})
	want(t, "the hits", first+v.get(http.StatusOK, "/dialogs?q=heron&page=2"), "<b>A heron by the lake</b>", "<b>notes/7.md</b>", "/files?path=notes%2F7.md")
}
