package e2e

import (
	"archive/zip"
	"context"
	"encoding/base64"
	endian "encoding/binary"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
)

// wantPeakBelow checks the most memory that the server has held, where the system tells.
func (b *bridge) wantPeakBelow(mib int) {
	b.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", b.server.Process.Pid))
	if err != nil {
		return
	}
	kib, _ := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
	if b.t.Logf("peak memory: %d MiB", kib>>10); kib>>10 >= mib {
		b.t.Errorf("that is not below %d MiB", mib)
	}
}

func (b *bridge) count(rows string) int {
	b.t.Helper()
	return int(b.numberOf("SELECT count(*) FROM " + rows))
}

func (b *bridge) awaitCount(rows string, n int) {
	b.t.Helper()
	eventually(b.t, fmt.Sprint(n, " rows of ", rows), func() bool { return b.count(rows) == n })
}

// posting is a request of the owner's that sends a message.
func posting(ctx context.Context, address, text, thread string) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, "POST", address+"/api/messages", strings.NewReader(fmt.Sprintf(`{"text":%q,"thread":%q}`, text, thread)))
	req.Header.Set("Authorization", "Bearer "+apiToken)
	return req
}

// flood returns once a message of the owner's waits in each of so many threads.
func (b *bridge) flood(threads int) {
	b.t.Helper()
	for i := range threads {
		req := posting(b.t.Context(), b.address(), "flood", strconv.Itoa(i))
		go func() {
			if response, err := http.DefaultClient.Do(req); err == nil {
				response.Body.Close()
			}
		}()
	}
	b.awaitCount("inbox WHERE lane <> 'done'", threads)
}

// silence is a WAV file of a byte to a sample.
func silence(minutes int) []byte {
	size := uint32(minutes * 60 * 8000)
	wav := endian.LittleEndian.AppendUint32([]byte("RIFF"), size+36)
	wav = append(wav, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data"...)
	return append(endian.LittleEndian.AppendUint32(wav, size), make([]byte, size)...)
}

// bomb is a document that unpacks to 10 MiB.
func bomb(t testing.TB) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	entry, err := archive.Create("word/document.xml")
	succeed(t, err)
	_, err = entry.Write(make([]byte, 10<<20))
	succeed(t, err, archive.Close())
	return packed.String()
}

var lowLimits = []string{
	"BRIDGE_LIMITS_MESSAGE_KIB=1", "BRIDGE_LIMITS_FILE_MIB=5", "BRIDGE_LIMITS_UNPACKED_MIB=1", "BRIDGE_LIMITS_AUDIO_MINUTES=1",
	"BRIDGE_LIMITS_STEPS=3", "BRIDGE_LIMITS_WAITING=5", "BRIDGE_LIMITS_RESULT_KIB=1", "BRIDGE_HTTP_TOKEN=" + apiToken,
}

func looping(model.Request) model.Response {
	return model.Response{Calls: []model.Call{{Name: "list_files", Input: "{}"}}}
}

func TestTenTimesEachLimitIsRefusedOnEveryChannel(t *testing.T) {
	everywhere(t, func(t *testing.T, b *bridge, owner *user) {
		owner.ask(strings.Repeat("long ", 2<<10), "limit of 1 KiB")
		owner.Attach(t, 1, "big.bin", make([]byte, 50<<20), "")
		owner.sees("5 MiB")
		owner.Speak(t, 1, silence(10))
		owner.sees("limit of 1 min")
		if len(b.model.Requests())+b.speech.Transcriptions() > 0 {
			t.Error("a model was given what was refused")
		}
		if box, ok := owner.Platform.(*mail.Server); ok {
			head, _, _ := strings.Cut(string(box.Compose(t, 1, mail.Letter{Subject: "deep", Text: "x"})), "\r\n\r\n")
			nested := regexp.MustCompile(`(?m)^Content-.*\n?`).ReplaceAllString(head+"\r\n", "")
			for i := range 320 {
				nested += fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%03d\r\n\r\n--b%03[1]d\r\n", i)
			}
			box.Deliver(t, []byte(nested+"\r\nx\r\n"))
			owner.sees("over 32 deep")
		}
		b.write("bomb.docx", bomb(t))
		b.write("long.txt", strings.Repeat("0123456789\n", 1<<10))
		owner.ask(`call read_document {"path":"bomb.docx"}`+"\n"+`call read_file {"path":"long.txt"}`, "limit of 1 MiB")
		if result := b.lastRequest().Last().Text; len(result) > 1<<10 || !strings.Contains(result, "0123456789") {
			t.Errorf("the model got a result of %d bytes: %s", len(result), result)
		}
		b.model.Script(looping)
		owner.ask("loop", "limit of 3 steps")

		b.model.Script(hang)
		for i := range 50 {
			owner.say(fmt.Sprint("flood ", i))
		}
		owner.sees("limit of 5 waiting")
		owner.ask("/stop", "Stopped.")
		if n := strings.Count(owner.transcript(), "limit of 5 waiting"); n > 5 {
			t.Errorf("a flood was answered with %d refusals", n)
		}
		b.model.Script(obey)
		owner.sync()
		b.wantPeakBelow(120)
	}, lowLimits...)
}

type letters struct{}

func (letters) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'a'
	}
	return len(p), nil
}

func TestTenTimesEachLimitIsRefusedOnEveryRoute(t *testing.T) {
	b := newBridge(t)
	b.set(lowLimits...)
	b.start()
	type operation struct{ RequestBody *struct{} }
	document := decoded[struct {
		Paths map[string]map[string]operation
	}](t, b.fetch(200, "GET", "/api/openapi.json", ""))
	for path, methods := range document.Paths {
		for method, op := range methods {
			path, method := regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, "1"), strings.ToUpper(method)
			if op.RequestBody == nil {
				continue
			}
			req, err := http.NewRequestWithContext(t.Context(), method, b.address()+path, io.LimitReader(letters{}, 500<<20))
			succeed(t, err)
			req.Header.Set("Authorization", "Bearer "+apiToken)
			response, err := http.DefaultClient.Do(req)
			succeed(t, err)
			refusal, _ := io.ReadAll(response.Body)
			response.Body.Close()
			want(t, method+" "+path, response.Status+string(refusal), "413", "limit")
		}
	}
	want(t, "a body of a known size", b.fetch(413, "POST", "/api/messages", strings.Repeat("a", 8<<20), "Expect", "100-continue"), "this route's limit")
	send := func(body string, texts ...string) {
		t.Helper()
		want(t, "the answer", b.fetch(200, "POST", "/api/messages", body), texts...)
	}
	upload := func(mime string, data []byte) string {
		return fmt.Sprintf(`{"files":[{"name":"a","mime":%q,"data":%q}]}`, mime, base64.StdEncoding.EncodeToString(data))
	}
	send(message(strings.Repeat("long ", 1<<20)), "limit of 1 KiB")
	send(upload("audio/wav", silence(10)), "limit of 1 min")
	send(upload("text/plain", make([]byte, 5<<20+1)), "limit of 5 MiB")
	b.write("bomb.docx", bomb(t))
	want(t, "a bomb", b.fetch(422, "POST", "/api/actions/read_document", `{"path":"bomb.docx"}`), "limit of 1 MiB")
	b.fetch(422, "GET", "/api/dialogs?limit=100000", "")
	b.model.Script(looping)
	send(message("loop"), "limit of 3 steps")
	b.model.Script(hang)
	b.flood(5)
	for range 45 {
		send(message("more"), "limit of 5 waiting")
	}
	send(`{"text":"/stop","thread":"0"}`, "Stopped.")
	b.model.Script(obey)
	send(message("next"), "You said")
	b.wantPeakBelow(200)
}

func TestOnePersonsFloodLeavesRoomForAnother(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_LIMITS_TURNS=4", "BRIDGE_HTTP_TOKEN="+apiToken)
	const threads = 40
	release := make(chan struct{})
	b.model.Script(func(r model.Request) model.Response {
		if asked("flood")(r) {
			select {
			case <-release:
			case <-r.Ctx.Done():
			}
		}
		return obey(r)
	})
	b.flood(threads)
	newUser(t, tg, 2).ask("the member's", "You said")
	owner.say("flood as well")
	owner.ask("/stop", "Stopped.")
	if n := len(b.model.Requests()); n > 4 {
		t.Fatalf("%d requests have reached the model", n)
	}
	close(release)
	b.awaitCount("desk_replies WHERE reply::text LIKE '%You said%'", threads)
}

func TestCleaningKeepsWhatACardOrAnUndoNeeds(t *testing.T) {
	b, tg, owner := onTelegram(t, "BRIDGE_LIMITS_RESULT_KIB=1")
	for stranger := range 150 {
		tg.Say(t, 10+stranger, "hello")
	}
	receipt := owner.confirm(b.overwriting("a.txt"))
	owner.sees("Results:")
	owner.sync()
	owner.sync()
	if n := b.count("strangers"); n != 100 {
		t.Errorf("%d strangers are kept", n)
	}
	age := func(days int, gone string) {
		b.stop()
		b.sql(fmt.Sprintf(`UPDATE outbox SET created_at = created_at - interval '%d days'; UPDATE inbox SET received_at = received_at - interval '%[1]d days';
			UPDATE calls SET created_at = created_at - interval '%[1]d days', told = state, result = repeat('x', 2000)`, days))
		b.start()
		b.awaitCount(gone, 0)
	}
	age(29, "outbox WHERE topic = '' AND id < (SELECT max(id) FROM outbox)")
	if b.count("inbox") != 4 || b.count("calls WHERE length(result) = 2000") != 1 {
		t.Error("a message's key or a result went too soon")
	}
	owner.press(receipt, "Undo")
	if undone := owner.sees("Undone:"); undone.ID != receipt.ID {
		t.Error("the receipt's own message was not revised")
	}
	owner.sync()
	age(39, "(SELECT FROM inbox UNION ALL SELECT FROM sent_messages UNION ALL SELECT FROM calls WHERE length(result) > 300) AS old")
	if n := b.count("outbox"); n != 1 {
		t.Errorf("%d replies are kept, want only the last", n)
	}
}

func TestTenTimesEachLimitIsRefusedInTheConsole(t *testing.T) {
	b := newBridge(t)
	b.set(lowLimits...)
	b.start()
	v := signIn(t, b.consoleLink())
	big := strings.Repeat("a", 50<<20)
	for _, path := range []string{"/send", "/press", "/do/remember"} {
		want(t, path, v.post(http.StatusUnprocessableEntity, path, "text", big), "limit of 5 MiB")
	}
	want(t, "a large file", v.upload(http.StatusUnprocessableEntity, "big.bin", big), "limit of 5 MiB")
	want(t, "a long text", v.post(http.StatusUnprocessableEntity, "/send", "text", big[:10<<10]), "limit of 1 KiB")
	want(t, "the next message", v.say("hello"), "You said")
	b.wantPeakBelow(150)
}

var soakFor = flag.Duration("soak", time.Hour, "when BenchmarkSoak stops, if it has not sent all its messages")

// BenchmarkSoak sends 100,000 messages through the API, and prints what should stay flat.
func BenchmarkSoak(t *testing.B) {
	const messages, clients, perThread = 100_000, 32, 25
	// The usual fake would keep every request.
	forgetful := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":{"content":"Noted."},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
	}))
	defer forgetful.Close()
	b := newBridge(t)
	b.set("BRIDGE_HTTP_TOKEN="+apiToken, "BRIDGE_LLM_BASE_URL="+forgetful.URL+"/v1")
	b.start()
	client, address, began := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: fake.Patience}, b.address(), time.Now()
	send := func(text, thread string) error {
		response, err := client.Do(posting(t.Context(), address, text, thread))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if events, err := io.ReadAll(response.Body); !strings.Contains(string(events), "Noted.") {
			return fmt.Errorf("no answer in %q: %w", events, err)
		}
		return nil
	}
	var answered atomic.Int64
	var running sync.WaitGroup
	for c := range clients {
		running.Go(func() {
			for i := 0; i < messages/clients && time.Since(began) < *soakFor; i++ {
				if err := send(fmt.Sprint("message ", i), fmt.Sprint(c, "-", i/perThread)); err != nil {
					t.Error(err)
					return
				}
				answered.Add(1)
			}
		})
	}
	done := make(chan struct{})
	go func() { running.Wait(); client.CloseIdleConnections(); close(done) }()
	for finished := false; !finished; {
		select {
		case <-done:
			finished = true
		case <-time.After(30 * time.Second):
		}
		metrics := b.fetch(200, "GET", "/metrics", "")
		gauge := func(name string) (value float64) {
			_, line, _ := strings.Cut(metrics, "\n"+name+" ")
			_, _ = fmt.Sscan(line, &value)
			return value
		}
		fmt.Printf("%4.0f s: answered %6d, resident %3.0f MiB, goroutines %3.0f, inbox waiting %2d, outbox %5d, chats %4d, claims %2d, river_job %d\n",
			time.Since(began).Seconds(), answered.Load(), gauge("process_resident_memory_bytes")/(1<<20), gauge("go_goroutines"),
			b.count("inbox WHERE lane <> 'done'"), b.count("outbox"), b.count("chats"), b.count("claims"), b.count("river_job"))
	}
	t.ReportMetric(float64(answered.Load()), "answered")
}
