package terminal

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/text"
)

func isTerminal(f *os.File) bool { return f != nil && term.IsTerminal(int(f.Fd())) }

// screen is the output. From the top it has what was printed, the draft, and the line being typed.
type screen struct {
	out     *os.File
	redraws bool // the cursor can be moved
	colour  bool

	mu     sync.Mutex
	editor *term.Terminal // nil unless a line is being edited
	draft  string
	rows   int  // that the draft now takes
	held   bool // a line is being entered, which would come between the draft and the prompt
}

func newScreen(out *os.File) *screen {
	redraws := isTerminal(out) && os.Getenv("TERM") != "dumb"
	return &screen{out: out, redraws: redraws, colour: redraws && os.Getenv("NO_COLOR") == ""}
}

func (s *screen) pick(t channels.Text) string {
	if s.colour {
		return t.Rich
	}
	return t.Plain
}

// format returns a text and its files, each followed by an empty line.
func (s *screen) format(body channels.Text, files []channels.File) string {
	var b strings.Builder
	if body.Plain != "" {
		b.WriteString(s.pick(body) + "\n\n")
	}
	for _, file := range files {
		name := markup.Code(file.Name)
		markdown := text.Local().Sprintf("%s is not text, so it cannot be shown here.", name)
		if utf8.Valid(file.Data) && !bytes.Contains(file.Data, []byte{0}) {
			markdown = name + "\n" + markup.Block(strings.TrimPrefix(path.Ext(file.Name), "."), string(file.Data))
		}
		b.WriteString(s.pick(markup.Terminal(markdown)) + "\n\n")
	}
	return b.String()
}

// print puts lines in place of the draft.
func (s *screen) print(lines string) error { return s.update(lines, func() { s.draft = "" }) }

// preview replaces the draft.
func (s *screen) preview(draft string) error { return s.update("", func() { s.draft = draft }) }

// hold takes the draft off the screen, or puts it back.
func (s *screen) hold(held bool) { _ = s.update("", func() { s.held = held }) }

// Write puts lines above the draft.
func (s *screen) Write(lines []byte) (int, error) {
	return len(lines), s.update(string(lines), func() {})
}

// edit says which line editor, if any, owns the last rows.
func (s *screen) edit(editor *term.Terminal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.editor = editor
}

// update makes a change, then erases the draft, writes lines and draws the draft anew.
func (s *screen) update(lines string, change func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.rows > 0 {
		lines = fmt.Sprintf("\r\x1b[%dA\x1b[J", s.rows) + lines
		s.rows = 0
	}
	width, height := s.size()
	if s.draft != "" && !s.held {
		// Rows that have scrolled away cannot be erased, so only the last ones are shown.
		rows := strings.Split(ansi.Hardwrap(strings.ReplaceAll(s.draft, "\t", "    "), width-1, true), "\n")
		rows = rows[max(len(rows)-max(height*2/3, 1), 0):]
		lines, s.rows = lines+strings.Join(rows, "\n")+"\n", len(rows)
	}
	var to io.Writer = s.out
	if s.editor != nil {
		to = s.editor
		_ = s.editor.SetSize(width, height)
	}
	if lines == "" {
		return nil
	}
	_, err := io.WriteString(to, lines)
	return err
}

func (s *screen) size() (width, height int) {
	if width, height, err := term.GetSize(int(s.out.Fd())); err == nil && width > 1 {
		return width, height
	}
	return 80, 24
}
