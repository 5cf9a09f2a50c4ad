package progress

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestADownloadShowsABarThatIsClearedAtTheEnd(t *testing.T) {
	screen, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	defer tty.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = tty
	see := func(want string) {
		for seen, buffer := "", make([]byte, 1); !strings.HasSuffix(seen, want); {
			n, err := screen.Read(buffer)
			if seen += string(buffer[:n]); err != nil || len(seen) > 4096 {
				t.Fatalf("no %q in %q: %v", want, seen, err)
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 1000)) }))
	defer server.Close()

	end := Start("Starting")
	endInner := Start("Inner")
	see("Inner… ")
	endInner()
	see("Starting… ")
	response, err := (&http.Client{Transport: Transport("Fetching")}).Get(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 500)
	see("Fetching [##########          ] 500 B / 1.0 kB")
	end()
	_, _ = tty.WriteString("next")
	see(clearLine + "next")
}
