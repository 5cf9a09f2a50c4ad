// Package progress shows long work on one line of standard error, if that is a terminal.
package progress

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

const (
	// showAfter is how long work may take and show nothing.
	showAfter, redrawEvery = time.Second, 200 * time.Millisecond
	barWidth               = 20

	clearLine, noWrap, wrap = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"
)

type step struct {
	what        string
	done, total int64
}

// current is global, since there is only one line to draw on.
var current atomic.Pointer[step]

// Start shows what is being done, and for how long, until end is called. Work inside other work
// uses the same line.
func Start(what string) (end func()) {
	outer := current.Swap(&step{what: what})
	if outer != nil || !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() { current.Store(outer) }
	}
	ctx, stop := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() { draw(ctx) })
	return func() {
		stop()
		drawing.Wait()
		current.Store(nil)
	}
}

// Report tells how far the work that was started has come, in bytes. An unknown total is zero.
func Report(what string, done, total int64) {
	if now := current.Load(); now != nil {
		current.CompareAndSwap(now, &step{what, done, total})
	}
}

func draw(ctx context.Context) {
	began := time.Now()
	for wait := showAfter; ; wait = redrawEvery {
		select {
		case <-time.After(wait):
			// A line that wrapped could not be drawn over.
			fmt.Fprint(os.Stderr, clearLine, noWrap, current.Load().String(), " ", time.Since(began).Round(time.Second), wrap)
		case <-ctx.Done():
			if wait != showAfter {
				fmt.Fprint(os.Stderr, clearLine)
			}
			return
		}
	}
}

func (s step) String() string {
	done := humanize.Bytes(uint64(s.done))
	switch {
	case s.total > 0:
		bar := strings.Repeat("#", int(barWidth*min(s.done, s.total)/s.total))
		return fmt.Sprintf("%s [%-*s] %s / %s,", s.what, barWidth, bar, done, humanize.Bytes(uint64(s.total)))
	case s.done > 0:
		return fmt.Sprintf("%s: %s,", s.what, done)
	}
	return s.what + "…"
}

// Transport is [http.DefaultTransport], but it reports the progress of each download. Its value is the text to show.
type Transport string

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = &download{response.Body, step{what: string(t), total: response.ContentLength}}
	}
	return response, err
}

type download struct {
	io.ReadCloser
	step
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.done += int64(n)
	Report(d.what, d.done, d.total)
	return n, err
}
