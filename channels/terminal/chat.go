package terminal

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
	"unicode"

	"golang.org/x/term"

	"bridge/channels"
	"bridge/internal/text"
)

// chat is the interactive mode: a line can be typed at any time.
type chat struct {
	*session
	ctx  context.Context
	keys *bufio.Reader
	// unread is what the editor has yet to take of the last key or paste.
	unread string
	// recent is the last few keys, in which the start of a paste is found.
	recent string
	// awaited ends when the last message has been answered, or when stopAwaiting is called.
	awaited      context.Context
	stopAwaiting context.CancelFunc
}

func (s *session) chat(ctx context.Context) error {
	fd := int(s.options.In.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	c := &chat{session: s, ctx: ctx, keys: bufio.NewReader(s.options.In)}
	c.awaited, c.stopAwaiting = context.WithCancel(ctx)
	c.stopAwaiting()
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c, s.options.Out}, prompt)
	editor.SetBracketedPasteMode(true)
	s.screen.edit(editor)
	defer func() {
		c.stopAwaiting()
		_ = s.screen.preview("")
		s.screen.edit(nil)
		editor.SetBracketedPasteMode(false)
		_ = term.Restore(fd, cooked)
		_ = s.screen.print("\n")
	}()

	for {
		s.screen.hold(false)
		line, err := editor.ReadLine()
		if err != nil && !errors.Is(err, term.ErrPasteIndicator) {
			return err
		}
		sent, err := s.enter(ctx, fromOneLine.Replace(line))
		c.showFailure(err)
		if sent {
			c.expectAnswer()
		}
	}
}

// showFailure shows why a line was not sent. The chat goes on, since the line is still in the history.
func (c *chat) showFailure(err error) {
	if say := text.Local(); err != nil && c.ctx.Err() == nil {
		_ = c.screen.print(printable(say.Sprintf("That was not sent: %s", text.Explain(say, err))) + "\n")
	}
}

func (c *chat) expectAnswer() {
	c.stopAwaiting()
	awaited, stopAwaiting := context.WithCancel(c.ctx)
	c.awaited, c.stopAwaiting = awaited, stopAwaiting
	go func() {
		defer stopAwaiting()
		if c.options.Settled(awaited) == nil {
			_ = c.screen.preview("") // An answer that was stopped leaves its draft behind.
		}
	}()
}

const (
	ctrlC      = "\x03"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// The editor knows single lines only, so a paste's line breaks and tabs are symbols in it.
var (
	toOneLine   = strings.NewReplacer("\r\n", "␤", "\r", "␤", "\n", "␤", "\t", "␉")
	fromOneLine = strings.NewReplacer("␤", "\n", "␉", "\t")
)

// Read gives the editor its keys. Ctrl-C stops an awaited answer; otherwise, and so on a
// second press, it reaches the editor, which ends the chat.
func (c *chat) Read(p []byte) (int, error) {
	for c.unread == "" {
		key, err := await(c.ctx, c.readKey)
		switch {
		case err != nil:
			return 0, err
		case key == ctrlC && c.awaited.Err() == nil:
			c.stopAwaiting()
			c.showFailure(c.send(c.ctx, channels.Message{Text: "/stop"}))
		default:
			// This also tells the editor of a new window size.
			c.screen.hold(key == "\r" || key == "\n")
			c.unread = key
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// readKey returns one character. The one that starts a paste comes with all of the paste.
func (c *chat) readKey() (string, error) {
	r, _, err := c.keys.ReadRune()
	if err != nil || r == unicode.ReplacementChar {
		return "", err
	}
	c.recent = c.recent[max(len(c.recent)-len(pasteStart), 0):] + string(r)
	if !strings.HasSuffix(c.recent, pasteStart) {
		return string(r), nil
	}
	var pasted strings.Builder
	for !strings.HasSuffix(pasted.String(), pasteEnd) {
		piece, err := c.keys.ReadString('~')
		if err != nil {
			return "", err
		}
		pasted.WriteString(piece)
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == unicode.ReplacementChar {
			return -1
		}
		return r
	}, toOneLine.Replace(strings.TrimSuffix(pasted.String(), pasteEnd)))
	return string(r) + line + pasteEnd, nil
}
