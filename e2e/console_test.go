package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"bridge/agent/lastrequest"
	"bridge/db"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

var (
	signInLink   = regexp.MustCompile(`https?://\S+/enter/\w+`)
	consolePages = strings.Fields("/ /actions /hints /tasks /agenda /files /dialogs /context /artifacts /memory /workspace /settings")
)

// consoleLink is the one that the command named at start-up gives.
func (b *bridge) consoleLink() string {
	b.t.Helper()
	b.log.wait(b.t, 0, "bridge chat /console")
	link := signInLink.FindString(b.run("", "chat", "/console").stdout)
	return strings.Replace(link, "http://127.0.0.1:0", b.address(), 1)
}

// withAgenda adds a calendar that has an event today.
func (b *bridge) withAgenda(title string) {
	b.write("agenda.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nSUMMARY:"+title+"\nLOCATION:"+title+"\nDTSTART:20200101T080000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY\nEND:VEVENT\nEND:VCALENDAR\n")
	b.set("BRIDGE_MODULES_CALENDAR_URL=" + b.path("agenda.ics"))
}

// visitor uses the console with no script.
type visitor struct {
	t      testing.TB
	site   string
	client *http.Client
}

func newVisitor(t testing.TB, site string) visitor {
	jar, _ := cookiejar.New(nil)
	return visitor{t, site, &http.Client{Jar: jar}}
}

func signIn(t testing.TB, link string) visitor {
	t.Helper()
	site, token, _ := strings.Cut(link, "/enter/")
	v := newVisitor(t, site)
	v.post(http.StatusOK, "/enter/"+token)
	return v
}

func (v visitor) fetch(status int, method, path, body string, headers ...string) (string, http.Header) {
	v.t.Helper()
	req, _ := http.NewRequestWithContext(v.t.Context(), method, v.site+path, strings.NewReader(body))
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		if req.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			req.Host = pair[1]
		}
	}
	response, err := v.client.Do(req)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		v.t.Fatalf("%s %s gave %d, want %d:\n%s", method, path, response.StatusCode, status, page)
	}
	return string(page), response.Header
}

func (v visitor) get(status int, path string) string {
	v.t.Helper()
	page, _ := v.fetch(status, http.MethodGet, path, "")
	return page
}

// post sends a form, given as names and values, and returns the page that it leads to.
func (v visitor) post(status int, path string, fields ...string) string {
	v.t.Helper()
	form := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		form.Add(pair[0], pair[1])
	}
	page, _ := v.fetch(status, http.MethodPost, path, form.Encode())
	return page
}

// upload sends a file to the chat.
func (v visitor) upload(status int, name, content string) string {
	v.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	file, _ := form.CreateFormFile("files", name)
	_, err := io.WriteString(file, content)
	succeed(v.t, err, form.Close())
	page, _ := v.fetch(status, http.MethodPost, "/send", body.String(), "Content-Type", form.FormDataContentType())
	return page
}

var confirmButton = regexp.MustCompile(`value="(/confirm [^"]+)"`)

// do runs an action, and confirms its card if it has one.
func (v visitor) do(id string, fields ...string) {
	v.t.Helper()
	if button := confirmButton.FindStringSubmatch(v.post(http.StatusOK, "/do/"+id+"?to=/memory", fields...)); button != nil {
		v.post(http.StatusOK, "/press", "command", button[1])
	}
}

// say returns the chat once Bridge has answered.
func (v visitor) say(text string) (page string) {
	v.t.Helper()
	v.post(http.StatusOK, "/send", "text", text)
	eventually(v.t, "the answer", func() bool {
		page = v.get(http.StatusOK, "/")
		return !strings.Contains(page, `id="working"`)
	})
	return v.get(http.StatusOK, "/")
}

func TestConsoleInABrowser(t *testing.T) {
	b := newBridge(t)
	b.start()
	br := openBrowser(t, b.consoleLink())

	// An answer streams in, is made again, and its branches are switched.
	var takes atomic.Int32
	rest := make(chan struct{})
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: fmt.Sprintf("Take %d, with a longer tail.", takes.Add(1)), Hold: rest}
	})
	// The draft overtakes the page that has a place for it.
	br.until(`(real => window.fetch = (...request) => real(...request).then(response => drafted.then(() => response)))(window.fetch) &&
		(window.drafted = new Promise(go => new EventSource("/events").addEventListener("draft", go, {once: true})))`)
	br.write("#composer textarea", "first words")
	br.do(chromedp.KeyEvent(kb.Enter))
	br.sees(".draft", "Take 1")
	br.write("#composer textarea", "half typed")
	close(rest)
	br.click("", "Regenerate")
	br.sees(".assistant", "Take 2")
	br.click("", "Previous branch")
	br.sees(".assistant", "Take 1")
	br.sees(".branches", "1 / 2")
	br.until(`document.querySelector("#composer textarea").value == "half typed" && !document.querySelector(".notice, #working")`)
	b.model.Script(obey)
	br.click(".user", "Edit")
	br.write(".user textarea", "second words")
	br.click(".user", "Send again")
	br.sees(".assistant", "second words")
	br.sees(".user .branches", "2 / 2")

	// A file and a recording.
	br.choose("[type=file]", "list.txt", "milk")
	br.say("keep this")
	br.sees(".assistant", "list.txt")
	b.speech.Hear("spoken words")
	br.record()
	br.click("", "Record")
	br.sees(".assistant", "spoken words")
	if heard := b.speech.Uploads()[0]; !strings.HasSuffix(heard.Name, ".wav") || heard.Size < 1000 {
		t.Fatalf("the recording arrived as %+v", heard)
	}

	// A card is corrected, confirmed and undone.
	b.write("notes.md", "old\nlines\n")
	br.say(writing("notes.md", "draft\n"))
	br.sees(".notice .diff ins", "+draft")
	br.click("nav", "Actions")
	br.sees(".asks .diff del", "-old")
	br.click(".asks", "Edit")
	br.write(".asks input", writing("notes.md", "new\n"))
	br.click(".asks", "Send")
	br.sees(".asks .diff ins", "+new")
	br.click(".asks", "Confirm")
	br.sees(".receipt", "✅")
	b.wantFile("notes.md", "new\n")
	br.click(".receipt", "Undo")
	br.sees(".receipt", "Undone:")
	b.wantFile("notes.md", "old\nlines\n")

	// An artifact is edited, and its first version restored.
	br.open("/artifacts")
	br.write("#new input", "Plan")
	br.write("#new textarea", "\none\n")
	br.click("#new", "Create")
	br.click("main", "Plan")
	br.write("#editor textarea", "two\n")
	br.click("#editor", "Save")
	br.click("#over", "Confirm")
	br.sees("main .diff ins", "+two")
	br.click("main", "Version 1")
	br.click("main", "Restore version 1")
	br.click("#over", "Confirm")
	br.sees("main [aria-current]", "Version 3")
	br.until(`document.querySelector("#editor textarea").value == "\none\n"`)

	// A task is moved by a drag, and by the keyboard. A refusal is shown.
	br.open("/tasks")
	br.write("#new input", "Paint")
	br.click("#new", "Add")
	br.click("#over", "Close")
	br.do(chromedp.DragAndDrop(chromedp.CSS("[draggable=true] a"), chromedp.CSS("[data-drop=review] h2")))
	br.sees("[data-drop=review]", "Paint")
	br.click("#over", "Close")
	br.do(chromedp.Focus(chromedp.CSS(".board select")), chromedp.KeyEvent(kb.ArrowDown))
	br.sees("[data-drop=done]", "Paint")
	br.until(`document.activeElement.matches("[data-drop=done] select")`)
	want(t, "the task", b.run("", "do", "list_tasks").stdout, "Paint (done")
	br.open("/workspace")
	br.click("main", "Rename")
	br.sees("#toast", "would change nothing")

	br.open("/settings")
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Calls: []model.Call{{Name: "save_note", Input: `{"text":"hello"}`}}}
	})
	br.click("main", "Test")
	br.sees("#toast", "It works")
	br.click("main", "Sign out")
	br.sees("h1", "not signed in")
}

func TestConsoleShowsPlantedMarkupAsText(t *testing.T) {
	// It closes a textarea and an attribute of either kind, and is short enough for any name.
	const planted = `'"></textarea><u id=planted>`
	b := newBridge(t)
	b.withAgenda(planted)
	b.write("SOUL.md", "---\nname: x"+planted+"\ndescription: x"+planted+"\n---\n"+planted)
	b.write("personalities/x"+strings.ReplaceAll(planted, "/", "")+"/SOUL.md", planted)
	b.start()
	v := signIn(t, b.consoleLink())
	v.do("rename_workspace", "name", planted, "icon", "<u id=i>")
	v.do("configure_workspace", "home_page", planted, "variables:pair", "a", "variables:pair", planted)
	v.do("set_variable", "name", "b", "value", planted)
	v.do("remember", "text", planted)
	v.do("create_artifact", "name", planted, "content", planted)
	v.do("edit_artifact", "id:json", "1", "new", planted+planted)
	v.do("add_task", "title", planted, "assignee", planted, "note", planted, "labels:json", fmt.Sprintf("[%q]", planted))
	v.upload(http.StatusOK, `'"><u id=planted>.txt`, planted)
	v.say(planted + "\n\n![picture](" + v.site + "/picture.png) [link](javascript:alert(1))\n\n```\n@@ " + planted + "\n```")
	b.write(strings.ReplaceAll(planted, "/", ""), "old\nlines")
	v.say(writing(strings.ReplaceAll(planted, "/", ""), planted))
	v.do("rename_dialog", "title", planted)
	b.sql(fmt.Sprintf(`UPDATE people SET name = $$%s$$;
		INSERT INTO hints (person_id, workspace_id, key, text, outside, action, input, offer) VALUES (1, 1, '', $$%[1]s$$, true, 'a', '', $$%[1]s$$);
		INSERT INTO channel_health VALUES ('email', 'stopped', $$%[1]s$$);
		UPDATE outbox SET state = 'refused', refusal = $$%[1]s$$`, planted))
	task := regexp.MustCompile(`\?task=[^"]+`).FindString(v.get(http.StatusOK, "/tasks"))

	br := openBrowser(t, signInLink.FindString(html.UnescapeString(strings.ReplaceAll(v.say("/console"), `"`, " "))))
	for _, path := range append(slices.Clone(consolePages), "/artifacts?id=1", "/tasks"+task, "/dialogs?q=planted", "/files?path=SOUL.md&edit", "/memory?q="+url.QueryEscape(planted), "/memory?card=1") {
		br.open(path)
		br.until(fmt.Sprintf(`[...document.querySelectorAll("main > :not(header), textarea")].some(e => (e.value ?? e.innerText).replaceAll("/", "").includes(%q))`,
			strings.ReplaceAll(planted, "/", "")))
		br.until(`!document.querySelector("u, main img, [style], a[href^=javascript]") && document.scripts.length == 1`)
		br.until(`performance.getEntriesByType("resource").every(e => !e.name.includes("picture"))`)
	}
}

func TestConsoleLetsInOnlyByALinkAndShowsAMemberOnlyTheirOwn(t *testing.T) {
	b, tg, u := onTelegram(t, "BRIDGE_MODULES_TASKS_ENABLED=false", "BRIDGE_HTTP_TOKEN="+apiToken)
	link := signInLink.FindString(u.ask("/console", "/enter/").Text)
	site, token, _ := strings.Cut(link, "/enter/")
	stranger := newVisitor(t, site)
	for _, path := range []string{"/", "/settings", "/events", "/files/1", "/enter/wrong"} {
		stranger.get(http.StatusUnauthorized, path)
	}
	stranger.post(http.StatusUnauthorized, "/send", "text", "hello")
	stranger.fetch(http.StatusUnauthorized, http.MethodGet, "/", "", "Cookie", "bridge_session="+token)
	stranger.fetch(http.StatusMisdirectedRequest, http.MethodGet, "/enter/"+token, "", "Host", "rebound.example")
	_, headers := stranger.fetch(http.StatusOK, http.MethodGet, "/enter/"+token, "") // a preview
	want(t, "the policy", headers.Get("Content-Security-Policy"), "default-src 'none'")
	u.ask("what is "+link, "You said")
	wantNot(t, "the request", string(b.lastRequest().Body), token)
	owner := signIn(t, link)
	stranger.post(http.StatusUnauthorized, "/enter/"+token)
	address, _ := url.Parse(site)
	session := owner.client.Jar.Cookies(address)[0].Value
	wantNot(t, "the database", b.dump(), token, session, inHex(session))
	owner.fetch(http.StatusForbidden, http.MethodPost, "/send", "text=forged", "Sec-Fetch-Site", "cross-site")
	owner.fetch(http.StatusForbidden, http.MethodPost, "/send", "text=forged", "Origin", "http://other.example")
	owner.get(http.StatusNotFound, "/tasks")
	wantNot(t, "the tabs", owner.get(http.StatusOK, "/"), "/tasks", "/agenda", "forged")

	// A reply that was refused is sent again.
	tg.Fail("sendMessage", 1, telegram.Failure{Code: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"})
	u.say("private and undelivered")
	eventually(t, "the refusal", func() bool { return b.numberOf(`SELECT count(*) FROM outbox WHERE state = 'refused'`) == 1 })
	retry := fmt.Sprint("/resend?reply=", b.numberOf(`SELECT id FROM outbox WHERE state = 'refused'`))
	settings := owner.get(http.StatusOK, "/settings")
	want(t, "the settings", settings, retry, "private and undelivered", "connected", "telegram.token")
	wantNot(t, "the settings", settings, apiToken, model.Key)

	owner.do("remember", "text", "private fact")
	owner.do("create_artifact", "name", "private name", "content", "private text")
	owner.say(`/do send_artifact {"id":1}`)
	chat := owner.say(b.overwriting("private.md"))
	file := regexp.MustCompile(`/files/\d+`).FindString(chat)
	want(t, "the download", owner.get(http.StatusOK, file), "private text")
	dialog := fmt.Sprint(b.numberOf(`SELECT dialog_id FROM chats WHERE channel = 'web'`))
	head := fmt.Sprint(b.numberOf(`SELECT head_id FROM dialogs WHERE id = ` + dialog))

	member := signIn(t, signInLink.FindString(newUser(t, tg, 2).ask("/console", "/enter/").Text))
	want(t, "the member's chat", member.say("my own words"), "You said")
	member.say("/branch " + head)
	for _, path := range []string{"/", "/actions", "/hints", "/dialogs?q=private", "/context", "/artifacts", "/memory?q=private", "/workspace", "/settings", "/?until=" + head, "/?card=1", "/?card=2", "/?card=4"} {
		wantNot(t, path, member.get(http.StatusOK, path), "private fact", "private name", "private.md", "private and", "telegram.token", "/resend")
	}
	for _, path := range []string{file, "/artifacts?id=1", "/download/artifact?id=1", "/dialogs?dialog=" + dialog} {
		member.get(http.StatusNotFound, path)
	}
	member.post(http.StatusNotFound, retry)
	member.post(http.StatusNotFound, "/test", "profile", "default")
	member.post(http.StatusNotFound, "/key", "profile", "default", "key", "sk-mine")
	for _, path := range []string{"/download/file?path=private.md", "/download/attachment?path=../main/private.md", "/files?path=../main"} {
		member.get(http.StatusUnprocessableEntity, path)
	}
	// A switch that the owner has withheld is locked, and not reported as done.
	owner.do("deny_capability", "capability", "web", "person:json", "2")
	want(t, "the member's settings", member.get(http.StatusOK, "/settings"), `value="web" disabled`, `value="settings" disabled`)
	for _, withheld := range []string{"web", "settings"} {
		want(t, "the refusal", member.post(http.StatusUnprocessableEntity, "/do/allow_capability", "capability", withheld), "only the owner")
	}
	for _, form := range [][]string{
		{"/press", "command", confirmButton.FindStringSubmatch(chat)[1]}, {"/do/open_dialog", "dialog:json", dialog}, {"/do/switch_workspace", "workspace", "#1"},
		{"/do/forget", "id:json", "1"}, {"/do/edit_artifact", "id:json", "1", "new", "x"}, {"/do/read_settings"},
	} {
		wantNot(t, form[0], member.post(http.StatusUnprocessableEntity, form[0], form[1:]...), "private fact", "private name", "private.md")
	}
	b.wantFile("private.md", "old")
	wantNot(t, "the owner's dialogs", owner.get(http.StatusOK, "/dialogs"), "my own words")

	want(t, "a text that looks like a diff", owner.say("\n\n```\n--- ; rm -r notes\n+++ \n@@ -1 +1 @@\n-a\n+b\n```"), "<i>--- ; rm -r notes")
	b.sql(`UPDATE outbox SET parts_sent = 9 WHERE state = 'refused'`) // as when later parts had arrived
	owner.post(http.StatusOK, retry)
	u.sees("private and undelivered")
	owner.do("remove_member", "person:json", "2")
	member.get(http.StatusUnauthorized, "/")
	b.sql(`UPDATE identities SET state = 'active'`)
	member.get(http.StatusUnauthorized, "/")
	expired := b.consoleLink()
	b.sql(`UPDATE console_tokens SET expires_at = now()`)
	owner.get(http.StatusUnauthorized, "/")
	stranger.post(http.StatusUnauthorized, strings.TrimPrefix(expired, site))
}

func TestConsoleBehindAProxyFollowsAnotherInstance(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_HTTP_PUBLIC_URL=https://Bridge.example/")
	b.start()
	token, found := strings.CutPrefix(b.consoleLink(), "https://bridge.example/enter/")
	if !found {
		t.Fatalf("the link is %s", b.consoleLink())
	}
	first := newVisitor(t, b.address())
	first.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	_, headers := first.fetch(http.StatusSeeOther, http.MethodPost, "/enter/"+token, "", "Host", "bridge.example")
	want(t, "the cookie", headers.Get("Set-Cookie"), "HttpOnly", "Secure", "SameSite=Lax")
	cookie, _, _ := strings.Cut(headers.Get("Set-Cookie"), ";")

	second := &bridge{t: t, env: b.env}
	second.start()
	events := bufio.NewScanner(second.request("", http.MethodGet, "/events", "", "Cookie", cookie).Body) //nolint:bodyclose // with the test
	await := func(text string) {
		t.Helper()
		for events.Scan() {
			if strings.Contains(events.Text(), text) {
				return
			}
		}
		t.Fatalf("the stream ended without %q", text)
	}
	await("event: change")
	rest := make(chan struct{})
	b.model.Script(func(model.Request) model.Response {
		return model.Response{Text: "Halfway there, and on to the end.", Hold: rest}
	})
	first.fetch(http.StatusSeeOther, http.MethodPost, "/send", "text=hello", "Cookie", cookie)
	await("Halfway")
	close(rest)
	await("event: change")
}

func TestContextIsExactlyWhatWasSent(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_LLM_CONTEXT_TOKENS=6000")
	b.write("SOUL.md", "Use the key sk-abcdefghijklmnopqrstuvwxyz012345.")
	b.write("long.txt", strings.Repeat("many words ", 1000))
	b.start()
	v := signIn(t, b.consoleLink())
	store, err := db.Open(t.Context(), b.database)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	b.model.Script(func(r model.Request) model.Response {
		if len(r.Tools) == 0 {
			return model.Response{Text: "The gist."}
		} else if strings.HasSuffix(r.Last().Text, "fail now") {
			return model.Response{Status: http.StatusUnauthorized}
		}
		return obey(r)
	})
	reading := "call read_file {\"path\":\"long.txt\"}\n"
	var pages string
	for _, text := range []string{"hello", "/retry", "fail now", reading, strings.Repeat(reading, 5), "goodbye"} {
		v.say(text)
		got, err := lastrequest.Load(t.Context(), store.Queries, b.numberOf("SELECT max(id) FROM dialogs"))
		requests := slices.DeleteFunc(b.model.Requests(), func(r model.Request) bool { return len(r.Tools) == 0 })
		wire, kept := requests[len(requests)-1], model.Request{System: got.System}
		for _, tool := range got.Tools {
			kept.Tools = append(kept.Tools, tool.Name)
		}
		// The client joins user messages that follow each other.
		spell := func(r model.Request, texts []string) string {
			encoded, _ := json.Marshal(r.Tools)
			return strings.Join(strings.Fields(r.System+string(encoded)+strings.Join(texts, " ")), " ")
		}
		var wireTexts, keptTexts []string
		for _, m := range wire.Messages {
			wireTexts = append(wireTexts, m.Text+strings.Repeat(" call", len(m.Calls)))
		}
		for _, m := range got.Messages {
			keptTexts = append(keptTexts, m.Text+strings.Repeat(" call", len(m.Calls)))
		}
		if err != nil || spell(kept, keptTexts) != spell(wire, wireTexts) {
			t.Fatalf("after %q (%v), the record is\n%s\nbut the model got\n%s", text, err, spell(kept, keptTexts), spell(wire, wireTexts))
		}
		pages += v.get(http.StatusOK, "/context")
	}
	want(t, "the pages", pages, "<dd>API key</dd>", "failed: unauthorized", "<p>[Left out to fit", "Summary of the dialog so far")
	wantNot(t, "the database", b.dump(), "sk-abcdef")
	b.sql(`DELETE FROM chats; DELETE FROM dialogs`)
	wantNot(t, "the database", b.dump(), "Use the key", "goodbye")
}

// BenchmarkConsole has 100,000 messages: 2,000 in the open dialog, and 98 in each of 1,000 others.
func BenchmarkConsole(t *testing.B) {
	b := newBridge(t)
	b.withAgenda("Stand-up")
	for i := range 300 {
		b.write(fmt.Sprintf("tasks/%d.md", i), "---\ntitle: A task\nstatus: "+[]string{"todo", "review", "done"}[i%3]+"\n---\n")
	}
	b.start()
	v := signIn(t, b.consoleLink())
	v.get(http.StatusOK, "/")
	b.sql(`UPDATE chats SET dialog_id = 1`)
	v.do("create_artifact", "name", "Plan", "content", strings.Repeat("A line.\n", 500))
	v.do("edit_artifact", "id:json", "1", "new", strings.Repeat("A line.\n", 490))
	b.sql(`
		INSERT INTO dialogs (workspace_id, person_id, assistant, title) SELECT 1, 1, 'main', 'Old' FROM generate_series(1, 1000);
		INSERT INTO turns (dialog_id, chat_id, person_id, anchor, state, position)
		SELECT d.id, 1, 1, '', 'done', 0 FROM dialogs AS d, generate_series(1, CASE d.id WHEN 1 THEN 1000 ELSE 49 END) ORDER BY d.id;
		INSERT INTO messages (id, parent_id, dialog_id, turn_id, role, source, preface, text, postscript, call_id, failed, outside, local_only, position, tokens)
		OVERRIDING SYSTEM VALUE SELECT 2*turns.id + n, lag(2*turns.id + n) OVER w, dialog_id, turns.id, ('{user,assistant}'::role[])[n + 1], '', '',
			format('We went over the **budget** for item%s, and agreed to look at it again next week.', turns.id), '', '', false, false, false, 30 * row_number() OVER w, 30
		FROM turns, generate_series(0, 1) AS n WINDOW w AS (PARTITION BY dialog_id ORDER BY turns.id, n);
		SELECT setval('messages_id_seq', max(id)) FROM messages;
		UPDATE dialogs SET head_id = (SELECT max(id) FROM messages WHERE dialog_id = dialogs.id);
		UPDATE messages SET summary = '{"text":"The gist."}' WHERE id = 1801;
		INSERT INTO usage SELECT 1, NULL, id, 'default', 900, 0, 50, 0, now() - id * interval '10 minutes' FROM turns;
		INSERT INTO memories (person_id, text, source, created_at) SELECT 1, 'Fact ' || n, '', now() FROM generate_series(1, 1000) AS n;
		INSERT INTO hints (person_id, workspace_id, key, text, outside, action, input, offer) SELECT 1, 1, n, 'A hint.', false, '', '', '' FROM generate_series(1, 1000) AS n;
		INSERT INTO cards (dialog_id, person_id, chat_id, quiet, tainted, anchor, state, reason, revision, token, digest, expires_at)
		SELECT id, 1, 1, true, false, '', 'applied', 'risk', 1, 't', '', now() FROM dialogs, generate_series(1, 5);
		INSERT INTO calls (dialog_id, card_id, action, input, state, told, preview, changes, stamp, result, outside, local_only)
		SELECT cards.dialog_id, cards.id, action, '{}', 'done', 'done', preview, true, '', result, false, false FROM cards, calls WHERE calls.id = 2 AND cards.id > 2;
		ANALYZE`)
	v.say("hello")
	for _, path := range append(slices.Clone(consolePages), "/dialogs?q=budget", "/artifacts?id=1", "/files?path=tasks", "/tasks?task=1") {
		t.Run(cmp.Or(path[1:], "chat"), func(t *testing.B) {
			v.t = t
			v.get(http.StatusOK, path)
			var times []time.Duration
			for t.Loop() {
				start := time.Now()
				v.get(http.StatusOK, path)
				times = append(times, time.Since(start))
			}
			slices.Sort(times)
			t.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			t.ReportMetric(times[0].Seconds()*1000, "best-ms")
		})
	}
}
