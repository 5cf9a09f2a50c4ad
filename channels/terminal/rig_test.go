package terminal_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/creack/pty"

	"bridge/channels"
	"bridge/channels/terminal"
	"bridge/e2e/fake"
)

// rig plays Bridge on one side of a terminal, and the person on the other.
type rig struct {
	channels.Inbox
	*terminal.Terminal
	t        *testing.T
	keyboard *os.File
	tty      *os.File
	cancel   context.CancelFunc

	state    fake.Monitor
	output   string
	messages []channels.Message
	taken    int
	settled  int // messages that have been answered
	failure  error
	ended    bool
	result   error
}

// atTerminal starts a session on a pseudo-terminal of 40 columns and 12 rows.
func atTerminal(t *testing.T, question string) *rig {
	t.Setenv("TERM", "xterm")
	person, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	if err := pty.Setsize(tty, &pty.Winsize{Cols: 40, Rows: 12}); err != nil {
		t.Fatal(err)
	}
	r := start(t, terminal.Options{In: tty, Out: tty, Question: question}, person, person)
	if question == "" {
		r.sees(">")
	}
	return r
}

func piped(t *testing.T, question string) *rig {
	in, keyboard := pipe(t)
	display, out := pipe(t)
	return start(t, terminal.Options{In: in, Out: out, Question: question}, keyboard, display)
}

func pipe(t *testing.T) (read, write *os.File) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	return read, write
}

func start(t *testing.T, options terminal.Options, keyboard, display *os.File) *rig {
	ctx, cancel := context.WithCancel(t.Context())
	r := &rig{t: t, keyboard: keyboard, tty: options.Out, cancel: cancel}
	options.Settled = func(ctx context.Context) error {
		r.state.Until(ctx.Done(), func() bool { return r.settled == len(r.messages) })
		return ctx.Err()
	}
	r.Terminal = terminal.New(options)
	go func() { _, _ = io.Copy(r, display) }()
	go func() {
		err := r.Run(ctx, r)
		r.state.Do(func() { r.ended, r.result = true, err })
	}()
	t.Cleanup(func() {
		cancel()
		r.ends()
		for _, f := range []*os.File{options.In, options.Out, keyboard, display} {
			_ = f.Close()
		}
	})
	return r
}

func (r *rig) Write(p []byte) (int, error) {
	r.state.Do(func() { r.output += string(p) })
	return len(p), nil
}

func (*rig) Report(channels.Health) {}

func (r *rig) Accept(_ context.Context, batch channels.Batch) (err error) {
	r.state.Do(func() {
		if err, r.failure = r.failure, nil; err == nil {
			r.messages = append(r.messages, batch.Messages...)
		}
	})
	return err
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) types(keys string) {
	_, err := r.keyboard.WriteString(keys)
	r.must(err)
}

// gets waits for the next message, and checks it.
func (r *rig) gets(text string, pressed bool) (m channels.Message) {
	r.t.Helper()
	r.state.Await(r.t, func() bool { return len(r.messages) > r.taken }, func() string { return "the message " + text })
	r.state.Do(func() { m = r.messages[r.taken]; r.taken++ })
	if m.Text != text || m.Pressed != pressed {
		r.t.Fatalf("got %+v, want %q with Pressed %t", m, text, pressed)
	}
	return m
}

// answers sends the reply to all the messages that the test has seen.
func (r *rig) answers(markdown string, buttons ...channels.Button) {
	_, err := r.Send(r.t.Context(), channels.Address{}, channels.Part{Text: r.Render(markdown)[0], Buttons: buttons})
	r.must(err)
	r.state.Do(func() { r.settled = r.taken })
}

func (r *rig) drafts(markdown string) {
	r.must(r.Draft(r.t.Context(), channels.Address{}, 1, channels.Part{Text: r.Render(markdown)[0]}))
}

// sees waits until the display ends with some lines.
func (r *rig) sees(lines string) {
	r.t.Helper()
	r.state.Await(r.t, func() bool { return strings.HasSuffix("\n"+display(r.output), "\n"+lines) },
		func() string { return fmt.Sprintf("%q; the display shows %q", lines, display(r.output)) })
}

func (r *rig) ends() {
	r.t.Helper()
	r.state.Await(r.t, func() bool { return r.ended }, func() string { return "Run to return" })
	r.must(r.result)
}

func (r *rig) printed() (output string) {
	r.state.Do(func() { output = r.output })
	return output
}

var token = regexp.MustCompile(`(?s)\x1b\[\??([0-9]*)([A-Za-z])|.`)

// display is what a terminal shows after some output, with the rows that have scrolled away.
func display(output string) string {
	rows, x, y := [][]rune{nil}, 0, 0
	for _, t := range token.FindAllStringSubmatch(output, -1) {
		n, _ := strconv.Atoi(t[1])
		switch n = max(n, 1); {
		case t[0] == "\r":
			x = 0
		case t[0] == "\n":
			if x, y = 0, y+1; y == len(rows) {
				rows = append(rows, nil)
			}
		case t[2] == "A":
			y = max(y-n, len(rows)-12, 0)
		case t[2] == "C":
			x += n
		case t[2] == "D":
			x = max(x-n, 0)
		case t[2] == "J":
			clear(rows[y:])
		case t[2] == "K":
			rows[y] = rows[y][:min(x, len(rows[y]))]
		case t[2] == "":
			rows[y] = append(rows[y], []rune(strings.Repeat(" ", max(x+1-len(rows[y]), 0)))...)
			rows[y][x] = []rune(t[0])[0]
			x++
		}
	}
	var shown strings.Builder
	for _, row := range rows {
		shown.WriteString(strings.TrimRight(string(row), " ") + "\n")
	}
	return strings.TrimRight(shown.String(), "\n")
}
