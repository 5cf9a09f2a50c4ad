package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"bridge/agent/action"
	"bridge/agent/assistant"
	"bridge/agent/workspace"
	"bridge/db"
	"bridge/internal/text"
)

// rewrite is the input of an action that gives one file new content.
type rewrite interface {
	target() string
	// content returns the new content. old is nil if there is no file yet.
	content(old []byte) ([]byte, error)
}

// itemised is a rewrite that can say what it has changed.
type itemised interface{ receipt(*text.Printer) string }

// WriteInput is the input of [Write].
type WriteInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (in WriteInput) target() string { return in.Path }

//nolint:unparam // an edit's can fail
func (in WriteInput) content([]byte) ([]byte, error) { return []byte(in.Content), nil }

// Write gives a file its whole content.
var Write = rewriting[WriteInput]("write_file", "Write file", "Create a file, or replace all of its content.")

type editInput struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every match"`
}

func (in editInput) target() string { return in.Path }

func (in editInput) content(old []byte) ([]byte, error) {
	if old == nil {
		return nil, workspace.Explain(in.Path, fs.ErrNotExist)
	}
	return Replace(in.Path, old, in.Old, in.New, in.All)
}

// Replace replaces the one match of a piece of text in a document, or all of them.
func Replace(name string, old []byte, from, to string, all bool) ([]byte, error) {
	if lines := bytes.Count(old, []byte("\n")); lines > 0 && lines == bytes.Count(old, []byte("\r\n")) {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		from, to = crlf.Replace(from), crlf.Replace(to)
	}
	switch matches := bytes.Count(old, []byte(from)); {
	case from == "":
		return nil, text.Errorf("old is empty; give the text to replace")
	case matches == 0:
		return nil, text.Errorf("%q does not contain the old text; read it and copy the text exactly", name)
	case matches > 1 && !all:
		return nil, text.Errorf("%q contains the old text %d times; give more of its surroundings, or set all", name, matches)
	case matches*len(to) > maxGrowth:
		return nil, text.Errorf("that would add more than %d MiB to %q", maxGrowth>>20, name)
	}
	return bytes.ReplaceAll(old, []byte(from), []byte(to)), nil
}

// maxGrowth refuses a runaway replacement before it is made in memory.
const maxGrowth = 256 << 20

func rewriting[In rewrite](id, title, description string) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Medium,
		Preview: rooted(previewRewrite[In]), Apply: rooted(applyRewrite[In]), Restore: restoring(restoreRewrite[In]),
	}
}

// change is a file's content before and after. A nil side is a file that does not exist.
type change struct {
	name     string
	old, new []byte
}

func plan(root workspace.Root, in rewrite) (c change, err error) {
	if c.name, err = root.Resolve(in.target()); err != nil {
		return c, err
	}
	if c.old, err = root.Read(c.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	if c.new, err = in.content(c.old); err != nil {
		return c, err
	}
	c.new = append([]byte{}, c.new...)
	return c, root.CheckSize(c.name, int64(len(c.new)))
}

func stamp(name string, content []byte) string {
	return fmt.Sprintf("%s %t %x", name, content != nil, sha256.Sum256(content))
}

// The first byte of a rewrite's restore data says what follows.
const (
	hadContent = 'c' // the old content
	wasMissing = 'm' // the first part of the path that did not exist
)

func previewRewrite[In rewrite](_ context.Context, _ action.Env, root workspace.Root, in In) (action.Preview, error) {
	c, err := plan(root, in)
	if err != nil {
		return action.Preview{}, err
	}
	before := append([]byte{hadContent}, c.old...)
	if c.old == nil {
		before = append([]byte{wasMissing}, firstMissing(root, c.name)...)
	}
	return action.Preview{
		Preview: db.Preview{Target: c.name, Detail: Diff(c.name, c.old, c.new), Diff: true, Undoable: true, Guarded: isSpecial(root, c.name)},
		Stamp:   stamp(c.name, c.old), Before: before,
	}, nil
}

// isSpecial reports whether a file instructs an assistant, is hidden, or can be run.
func isSpecial(root workspace.Root, name string) bool {
	info, err := root.Stat(name)
	return assistant.Instructs(root, name) || strings.Contains("/"+name, "/.") || err == nil && info.Mode()&0o111 != 0
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

func applyRewrite[In rewrite](_ context.Context, env action.Env, root workspace.Root, in In) (action.Outcome, error) {
	c, err := plan(root, in)
	if err != nil {
		return action.Outcome{}, err
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("Saved, %d {byte|bytes}.", len(c.new)), Stamp: stamp(c.name, c.new)}
	if items, ok := rewrite(in).(itemised); ok {
		outcome.Text = items.receipt(env.Say)
	}
	return outcome, root.Write(c.name, bytes.NewReader(c.new))
}

func restoreRewrite[In rewrite](_ context.Context, root workspace.Root, in In, saved action.Saved) error {
	name, err := root.Resolve(in.target())
	if err != nil {
		return err
	}
	if now, _ := root.Read(name); stamp(name, now) != saved.Stamp {
		return text.Errorf("it has changed since, and undoing would lose that change")
	}
	if saved.Before[0] == hadContent {
		return root.Write(name, bytes.NewReader(saved.Before[1:]))
	}
	if err := root.Remove(name); err != nil {
		return workspace.Explain(name, err)
	}
	pruneFolders(root, name, string(saved.Before[1:]))
	return nil
}
