// Package radicale starts a real Radicale, a CalDAV server, on loopback.
package radicale

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/internal/backoff"
)

// Password is that of every user.
const Password = "radicale-pass/w@rd"

// Server is a running Radicale with the users "ann", "bob" and "cat". Its paths begin with
// the user's name.
type Server struct {
	// URL has no trailing slash.
	URL string
	dir string
}

// Start skips the test if Radicale is not installed, unless CI is set.
func Start(t testing.TB) *Server {
	t.Helper()
	program, err := exec.LookPath("radicale")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("this test needs Radicale: apt-get install radicale")
	}
	must(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	host := free.Addr().String()
	must(t, free.Close())
	s := &Server{URL: "http://" + host, dir: t.TempDir()}
	users, log := filepath.Join(s.dir, "users"), filepath.Join(s.dir, "log")
	must(t, os.WriteFile(users, fmt.Appendf(nil, "ann:%[1]s\nbob:%[1]s\ncat:%[1]s\n", Password), 0o600))

	// The shell ends its own process group when its input closes, also if the test is killed.
	command := exec.Command("sh", "-c", `"$@" >"$0" 2>&1 & read -r _; kill -KILL 0`, log, program, "--config", "",
		"--server-hosts", host, "--server-timeout", "600", "--auth-type", "htpasswd", "--auth-htpasswd-filename", users,
		"--auth-htpasswd-encryption", "plain", "--auth-delay", "0", "--rights-type", "owner_only", "--storage-filesystem-folder", s.dir)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := command.StdinPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		input.Close()
		_ = command.Wait() // it ends by a signal
		if said, err := os.ReadFile(log); err == nil && t.Failed() {
			t.Logf("Radicale's log:\n%s", said)
		}
	})
	for deadline := time.Now().Add(fake.Patience); ; must(t, backoff.Sleep(t.Context(), 20*time.Millisecond)) {
		conn, err := net.Dial("tcp", host)
		if err == nil {
			conn.Close()
			return s
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// Do makes a request as another calendar app would, and returns the body of its success.
func (s *Server) Do(t testing.TB, method, path, body string) string {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	must(t, err)
	req.SetBasicAuth(strings.Split(path, "/")[1], Password)
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	must(t, err)
	if resp.StatusCode/100 != 2 {
		t.Fatalf("%s %s: %s", method, path, resp.Status)
	}
	return string(answer)
}

// WithAddress returns the URL of a proxy at which a user's principal also has a mail address, as
// on servers that handle invitations. Radicale itself gives only the principal's path.
func (s *Server) WithAddress(t testing.TB, address string) string {
	t.Helper()
	target, err := url.Parse(s.URL)
	must(t, err)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Accept-Encoding")
	}}
	proxy.ModifyResponse = func(resp *http.Response) error {
		body, err := io.ReadAll(resp.Body)
		resp.Body.Close()
		const set = "<C:calendar-user-address-set>"
		resp.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), set, set+"<href>mailto:"+address+"</href>")))
		resp.Header.Del("Content-Length")
		return err
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	return front.URL
}

// Seed stores an object without a request, for a calendar that is too large to upload.
func (s *Server) Seed(t testing.TB, path, data string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.dir, "collection-root", path), []byte(data), 0o600))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
