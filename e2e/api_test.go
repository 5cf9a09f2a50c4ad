package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"bridge/console/api"
)

const apiToken = "a-token-for-the-api"

// address is where the running server listens.
func (b *bridge) address() string {
	all := regexp.MustCompile(`msg=listening address=(\S+)`).FindAllStringSubmatch(b.log.String(), -1)
	return "http://" + all[len(all)-1][1]
}

// request makes a request with a token. Its body is closed with the test.
func (b *bridge) request(token, method, path, body string, headers ...string) *http.Response {
	b.t.Helper()
	req, err := http.NewRequestWithContext(b.t.Context(), method, b.address()+path, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() { response.Body.Close() })
	return response
}

// fetch makes a request as the owner, and returns its body if it has the status.
func (b *bridge) fetch(status int, method, path, body string, headers ...string) string {
	b.t.Helper()
	response := b.request(apiToken, method, path, body, headers...) //nolint:bodyclose // request does
	content, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		b.t.Fatalf("%s %s: %d, want %d: %s %v", method, path, response.StatusCode, status, content, err)
	}
	return string(content)
}

func decoded[T any](t testing.TB, body string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		t.Fatalf("%v: %s", err, body)
	}
	return value
}

func message(text string) string { return fmt.Sprintf(`{"text":%q}`, text) }

func TestAPINeedsItsTokenForAllButHealth(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_HTTP_TOKEN="+apiToken)
	owner.sync()
	document := decoded[struct{ Paths map[string]json.RawMessage }](t, b.fetch(200, "GET", "/api/openapi.json", ""))
	paths := []string{"/metrics", "/api/openapi.json", "/api/nothing"}
	for path := range document.Paths {
		paths = append(paths, path)
	}
	want(t, "the document", strings.Join(paths, " "), "/api/messages", "/api/cards/{ref}/decision", "/api/dialogs/{id}")
	status := func(token, method, path string) int {
		return b.request(token, method, path, "").StatusCode //nolint:bodyclose // request does
	}
	for _, path := range paths {
		if status("", "GET", path) != 401 || status("wrong", "POST", path) != 401 {
			t.Errorf("%s is open", path)
		}
	}
	want(t, "the metrics", b.fetch(200, "GET", "/metrics", ""), `bridge_channel_connected{channel="telegram"} 1`, `bridge_tokens_total{kind="input",profile="default"}`, "go_goroutines")
	want(t, "the modules", b.fetch(200, "GET", "/api/modules", ""), `"tasks"`)
	if status("", "GET", "/readyz") != 200 {
		t.Error("not ready")
	}
	tg.SetWebhook(true)
	b.log.wait(t, 0, "state=retrying")
	want(t, "/readyz", b.fetch(503, "GET", "/readyz", ""), "telegram")

	b.stop()
	b.platforms = nil
	b.set("BRIDGE_HTTP_TOKEN=")
	b.start()
	if status("", "GET", "/api/cards") != 401 || status("", "GET", "/healthz") != 200 {
		t.Error("with no token set, only the health checks should answer")
	}
}

func TestAPIStreamsAnAnswerAndListsOnlyTheOwnersDialogs(t *testing.T) {
	b, tg, _ := onTelegram(t, "BRIDGE_HTTP_TOKEN="+apiToken)
	newUser(t, tg, 2).ask("the member's matter", "You said")
	finish := streaming(b)
	events := bufio.NewReader(b.request(apiToken, "POST", "/api/messages", message("hello"), "Idempotency-Key", "one").Body) //nolint:bodyclose // request does
	if first, err := events.ReadString('\n'); first != "event: draft\n" {
		t.Fatalf("the stream begins with %q: %v", first, err)
	}
	finish()
	rest, _ := io.ReadAll(events)
	want(t, "the stream", string(rest), "event: reply", "the second half", "event: end\ndata: {}")
	wantNot(t, "a repeat", b.fetch(200, "POST", "/api/messages", message("hello"), "Idempotency-Key", "one"), "event: reply")
	want(t, "the kept replies", b.fetch(200, "GET", "/api/replies", ""), "the second half")

	b.model.Script(obey)
	want(t, "an upload", b.fetch(200, "POST", "/api/messages", `{"text":"keep it","files":[{"name":"a.txt","data":"eA=="}]}`), "inbox/a.txt")
	dialogs := decoded[api.DialogList](t, b.fetch(200, "GET", "/api/dialogs", "")).Dialogs
	if len(dialogs) != 1 || dialogs[0].Title != "hello" {
		t.Fatalf("dialogs: %+v", dialogs)
	}
	path := fmt.Sprint("/api/dialogs/", dialogs[0].ID, "?limit=2")
	latest := decoded[api.MessageList](t, b.fetch(200, "GET", path, ""))
	earlier := decoded[api.MessageList](t, b.fetch(200, "GET", fmt.Sprint(path, "&cursor=", *latest.Next), ""))
	if latest.Messages[0].Text != "keep it" || earlier.Messages[0].Text != "hello" || earlier.Next != nil {
		t.Fatalf("pages: %+v, then %+v", latest, earlier)
	}
	b.fetch(404, "GET", "/api/dialogs/1", "")
	wantNot(t, "another dialog's cursor", b.fetch(200, "GET", path+"&cursor=2", ""), "member")
}

func TestAPIFirstRequestsOfAChatMayComeAtOnce(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_HTTP_TOKEN=" + apiToken)
	b.start()
	b.sql(`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM pg_sleep(0.3); RETURN NEW; END$$;
		CREATE TRIGGER slow BEFORE INSERT ON chats FOR EACH ROW EXECUTE FUNCTION slow()`)
	var all sync.WaitGroup
	for range 3 {
		all.Go(func() { b.fetch(200, "GET", "/api/tasks", "") })
		all.Go(func() {
			want(t, "the stream", b.fetch(200, "POST", "/api/messages", `{"text":"/help","thread":"new"}`), "event: end\ndata: {}")
		})
	}
	all.Wait()
}

// Work that holds one connection while it waits for another would stop for good here.
func TestMoreTasksAndSearchesAtOnceThanThereAreConnectionsAllEnd(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_HTTP_TOKEN=" + apiToken)
	b.start()
	b.fetch(200, "POST", "/api/actions/remember", `{"text":"I like green tea"}`)
	const each = 12
	var all sync.WaitGroup
	for i := range each {
		all.Go(func() { b.fetch(200, "POST", "/api/actions/add_task", `{"title":"Buy milk"}`) })
		for _, command := range []string{"/memory", "/search"} {
			body := fmt.Sprintf(`{"text":"%s tea","thread":"%[1]s %d"}`, command, i)
			all.Go(func() { want(t, command, b.fetch(200, "POST", "/api/messages", body), "green") })
		}
	}
	all.Wait()
	want(t, "the list", b.run("", "do", "list_tasks").stdout, fmt.Sprint("Tasks: ", each))
	if marks := b.count("file_marks"); marks != each {
		t.Errorf("%d tasks have a mark, want %d", marks, each)
	}
}

func TestAPIReplacesTextOnlyThroughCards(t *testing.T) {
	b, _, owner := onTelegram(t, "BRIDGE_HTTP_TOKEN="+apiToken)
	decide := func(status int, card api.Card, body string) string {
		return b.fetch(status, "POST", "/api/cards/"+card.Ref+"/decision", body)
	}
	b.fetch(200, "POST", "/api/actions/write_file", `{"path":"a.txt","content":"old"}`)
	card := decoded[api.Card](t, b.fetch(202, "POST", "/api/actions/write_file", `{"path":"a.txt","content":"one"}`))
	want(t, "the preview", card.Calls[0].Preview, "+one")
	b.wantFile("a.txt", "old")
	decide(200, card, fmt.Sprintf(`{"decision":"edit","text":%q}`, writing("a.txt", "two")))
	want(t, "the old revision", decide(409, card, `{"decision":"confirm"}`), "replaced")

	card = decoded[api.CardList](t, b.fetch(200, "GET", "/api/cards", "")).Cards[0]
	want(t, "the receipt", decide(200, card, `{"decision":"confirm"}`), `"state":"applied"`, `"status":"done"`)
	want(t, "a read", b.fetch(200, "POST", "/api/actions/read_file", `{"path":"a.txt"}`), `"result":"two"`)
	decide(200, card, `{"decision":"undo"}`)
	b.wantFile("a.txt", "old")
	want(t, "a bad input", b.fetch(422, "POST", "/api/actions/read_file", `{"path":"../x"}`), "outside the workspace")

	owner.propose(b.overwriting("b.txt"))
	decide(200, decoded[api.CardList](t, b.fetch(200, "GET", "/api/cards", "")).Cards[0], `{"decision":"confirm"}`)
	owner.sees("Results:", "Saved")
}
