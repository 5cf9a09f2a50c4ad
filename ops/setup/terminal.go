package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/muesli/cancelreader"
	"golang.org/x/term"

	"bridge/internal/text"
)

// Terminal asks one question at a time, translated by the catalogue. However a prompt ends, the
// terminal is left as it was found, and nothing goes on reading it. Ctrl-C and Ctrl-D give
// [context.Canceled].
type Terminal struct{ in, out *os.File }

// NewTerminal returns a Terminal. Prompts fail if in is not a terminal.
func NewTerminal(in, out *os.File) *Terminal { return &Terminal{in, out} }

var say = text.Local()

// Printf prints between prompts. Errors among the arguments are translated too.
func (t *Terminal) Printf(format string, args ...any) {
	fmt.Fprint(t.out, text.Explain(say, text.Errorf(format, args...)))
}

// Ask returns a line without its outer spaces, or fallback for an empty one.
func (t *Terminal) Ask(ctx context.Context, question, fallback string) (string, error) {
	question = text.Label(say, question)
	if fallback != "" {
		question += " [" + fallback + "]"
	}
	answer, err := t.readLine(ctx, question+": ", false)
	if err != nil {
		return "", err
	}
	return cmp.Or(answer, fallback), nil
}

// AskSecret is Ask without showing what is typed.
func (t *Terminal) AskSecret(ctx context.Context, question string) (string, error) {
	return t.readLine(ctx, say.Sprintf("%s (hidden): ", text.Label(say, question)), true)
}

// Confirm asks for yes or no.
func (t *Terminal) Confirm(ctx context.Context, question string, fallback bool) (bool, error) {
	hint := " [y/N] "
	if fallback {
		hint = " [Y/n] "
	}
	for {
		answer, err := t.readLine(ctx, text.Label(say, question)+hint, false)
		if err != nil {
			return false, err
		}
		answer = strings.ToLower(answer)
		switch {
		case answer == "":
			return fallback, nil
		case slices.Contains(say.Words("yes", "y"), answer):
			return true, nil
		case slices.Contains(say.Words("no", "n"), answer):
			return false, nil
		}
		t.Printf("Type y or n.\n")
	}
}

// Choose returns the index of one of the options. The first is the default.
func (t *Terminal) Choose(ctx context.Context, question string, options ...string) (int, error) {
	fmt.Fprintf(t.out, "\n%s\n", text.Label(say, question))
	for i, option := range options {
		fmt.Fprintf(t.out, "  %d) %s\n", i+1, text.Label(say, option))
	}
	for {
		answer, err := t.Ask(ctx, "Number", "1")
		if err != nil {
			return 0, err
		}
		if number, _ := strconv.Atoi(answer); number >= 1 && number <= len(options) {
			return number - 1, nil
		}
		t.Printf("Type a number from 1 to %d.\n", len(options))
	}
}

func (t *Terminal) readLine(ctx context.Context, prompt string, hidden bool) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	fd := int(t.in.Fd())
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", text.Errorf("setup needs a terminal: %w", err)
	}
	defer func() { _ = term.Restore(fd, cooked) }()
	input, err := cancelreader.NewReader(t.in)
	if err != nil {
		return "", err
	}
	defer input.Close()
	defer context.AfterFunc(ctx, func() { input.Cancel() })()

	// Reading byte by byte leaves what was typed ahead for the next reader.
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{oneByte{input}, t.out}, prompt)
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = editor.SetSize(width, height)
	}
	var line string
	if hidden {
		line, err = editor.ReadPassword(prompt)
	} else {
		line, err = editor.ReadLine()
	}
	if err == nil || errors.Is(err, term.ErrPasteIndicator) {
		return strings.TrimSpace(line), nil
	}
	fmt.Fprint(t.out, "\r\n")
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if errors.Is(err, io.EOF) {
		err = context.Canceled
	}
	return "", err
}

type oneByte struct{ io.Reader }

func (r oneByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
