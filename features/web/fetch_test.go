package web

import (
	"compress/gzip"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
)

var loopback = guard{"127.0.0.1"}

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != Parser.Subcommand {
		m.Run()
	} else if Parser.Serve() != nil {
		os.Exit(1)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// fetched returns the page, or else the error's text.
func fetched(t *testing.T, allowed guard, written string) string {
	page := ""
	got, err := fetch(t.Context(), allowed, written, 0)
	if err == nil {
		page, err = got.readable(t.Context())
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return page
}

func want(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%.2000s", text, got)
		}
	}
}

func TestGuardKnowsAddressClasses(t *testing.T) {
	for private := range strings.FieldsSeq(`127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
		224.0.0.1 :: ::1 fe80::1 fe80::1%eth0 fd00::1 ::ffff:10.1.2.3 64:ff9b::a01:203 2002:a01:203::1`) {
		if (guard{"nas.example", "10.9.0.0/16"}).check(netip.MustParseAddr(private)) == nil {
			t.Errorf("%s is let through", private)
		}
	}
	for open := range strings.FieldsSeq("93.184.216.34 2606:2800::1 10.9.1.1 ::ffff:10.9.1.1 192.168.1.5 fd00::5") {
		if err := (guard{"10.9.0.0/16", "192.168.1.5", "FD00:0::5"}).check(netip.MustParseAddr(open)); err != nil {
			t.Errorf("%s is refused: %v", open, err)
		}
	}
}

func TestLocalServerIsReachedOnlyWhenListed(t *testing.T) {
	var hits atomic.Int32
	byAddress := serve(t, func(w http.ResponseWriter, _ *http.Request) { hits.Add(1); fmt.Fprint(w, "inside") })
	byName := strings.Replace(byAddress, "127.0.0.1", "localhost", 1)
	redirector := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, byAddress, http.StatusFound) })

	want(t, fetched(t, nil, byAddress), "web.allow")
	want(t, fetched(t, nil, byName), "web.allow")
	want(t, fetched(t, guard{"localhost"}, byAddress), "web.allow")
	want(t, fetched(t, guard{strings.TrimPrefix(redirector, "http://")}, redirector), "web.allow")
	if hits.Load() != 0 {
		t.Fatal("the server was reached")
	}
	want(t, fetched(t, guard{"LocalHost"}, byName), "inside")
	want(t, fetched(t, guard{"127.0.0.0/8"}, byName), "inside")
	want(t, fetched(t, loopback, redirector), "inside")
}

func TestPagesAreReadable(t *testing.T) {
	russian, _ := charmap.Windows1251.NewEncoder().String("Привет, мир")
	chinese, _ := simplifiedchinese.GBK.NewEncoder().String("你好世界")
	prose := strings.Repeat("<p>"+strings.Repeat("Tides rise, and then they fall again. ", 12)+"</p>", 4)
	for name, c := range map[string]struct {
		contentType, body string
		want              []string
	}{
		"article": {"text/html", `<title>On tides</title><nav><a href=/>CLUTTER</a></nav><article>` + prose +
			`<p>See <a href="more?a=1">more</a>.<img src="data:image/png;base64,CLUTTER"></p><pre><code class="language-go">x := 1</code></pre>
			<table><tr><th>Day<th>Height<tr><td>Mon<td>2 m</table></article><script>CLUTTER</script><footer>CLUTTER</footer>`,
			[]string{"# On tides\n\nTides rise", "/docs/more?a=1)", "```go\nx := 1", "| Mon | 2 m |"}},
		"index":          {"text/html", `<style>CLUTTER</style><ul><li><a href="a">First</a><li><a href="b">Second</a></ul>`, []string{"- [First](http://127.0.0.1", "/docs/b)"}},
		"header charset": {"Text/HTML; Charset=windows-1251", "<p>" + russian, []string{"Привет, мир"}},
		"late UTF-8":     {"text/html", "<p>" + strings.Repeat("ascii ", 300) + "Привет", []string{"Привет"}},
		"meta charset":   {"text/html", `<meta charset="gbk"><p>` + chinese, []string{"你好世界"}},
		"plain":          {"text/plain; charset=windows-1251", "<b>*" + russian, []string{"<b>*Привет, мир"}},
		"json":           {"application/ld+json", strings.Repeat(" ", 2000) + `{"a":"é"}`, []string{`{"a":"é"}`}},
		"bom":            {"text/csv", "\ufeffa;b", []string{"a;b"}},
		"no type":        {"", "<html><h1>Hello</h1>", []string{"# Hello"}},
		"binary":         {"video/mp4", "CLUTTER", []string{`error: it is not text but "video/mp4"`}},
		"untyped binary": {"", "\x89PNG\r\n\x1a\nCLUTTER", []string{`error: it is not text but "image/png"`}},
		"deep":           {"text/html", strings.Repeat("<div>", 100_000), []string{"error: its HTML is too tangled"}},
		"wide":           {"text/html", "<table><tr><th colspan=1000000000>a<tr><td>b</table>", []string{"| a | ← | ← |"}},
		"no charset":     {"text/plain", russian, []string{"read as Windows-1251, which is a guess", "Привет, мир"}},
		"styled article": {"text/html", `<style>.was{text-decoration:line-through}</style><article>` + prose +
			`<p>It is <span class=was>40</span> 35 for 10<sup>6</sup>. <input type=checkbox checked> Paid</p></article>`,
			[]string{"It is ~~40~~ 35 for 10⁶. [x] Paid"}},
		"largest": {"text/html", strings.Repeat(prose, (maxMiB<<20)/len(prose)-1) + "<p>The last words of all, at the end.", []string{"The last words"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := fetched(t, loopback, serve(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header()["Content-Type"] = []string{c.contentType}
				fmt.Fprint(w, c.body)
			})+"/docs/page")
			want(t, got, c.want...)
			if strings.Contains(got, "CLUTTER") || strings.Contains(got, "\ufeff") {
				t.Errorf("clutter is kept:\n%s", got)
			}
		})
	}
}

func TestLimitsAndFailuresAreNamed(t *testing.T) {
	root := serve(t, func(w http.ResponseWriter, r *http.Request) {
		hops, err := strconv.Atoi(r.URL.Path[1:])
		switch {
		case r.URL.Path == "/endless":
			w.Header().Set("Content-Type", "text/plain")
			w.Header().Set("Content-Encoding", "gzip")
			for packed, err := gzip.NewWriter(w), error(nil); err == nil; {
				_, err = packed.Write(make([]byte, 1<<16))
			}
		case err != nil:
			http.NotFound(w, r)
		case hops > 0:
			http.Redirect(w, r, fmt.Sprint("/", hops-1), http.StatusFound)
		default:
			fmt.Fprint(w, "arrived from <"+r.Referer()+">")
		}
	})
	want(t, fetched(t, loopback, root+"/5"), "arrived from <>")
	want(t, fetched(t, loopback, root+"/6"), "more than 5 times")
	want(t, fetched(t, loopback, root+"/endless"), "limit of 5 MiB")
	want(t, fetched(t, loopback, root+"/gone"), "404 Not Found")
	for _, written := range []string{"", "file:///notes.txt", "http://", "two words"} {
		want(t, fetched(t, loopback, written), "not a web address")
	}
}

func TestSlowServerIsGivenUpOn(t *testing.T) {
	for _, sent := range []string{"", "HTTP/1.1 200 OK\r\n\r\nthe start"} {
		synctest.Test(t, func(t *testing.T) {
			ours, theirs := net.Pipe()
			go func() {
				_, _ = theirs.Read(make([]byte, 4096))
				fmt.Fprint(theirs, sent)
			}()
			transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return ours, nil }}
			_, err := get(t.Context(), http.Client{Transport: transport}, "http://slow.invalid", http.Header{}, 0)
			want(t, fmt.Sprint(err), "longer than 30s")
		})
	}
}
