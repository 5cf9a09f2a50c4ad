package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/assistant"
	"bridge/internal/decode"
	"bridge/internal/disk"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// rewrite is the input of an action that gives one file new content.
type rewrite interface {
	target() string
	// content returns the new content, and its [db.Preview.Effect]. old is nil if there is no file yet.
	// Content of over limit bytes would be refused, and need not be made.
	content(old []byte, limit int64) (content []byte, effect string, err error)
}

// itemised is a rewrite that can say what it has changed.
type itemised interface {
	receipt(say *text.Printer, effect string) string
}

// WriteInput is the input of [Write].
type WriteInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (in WriteInput) target() string { return in.Path }

//nolint:unparam // an edit's can fail
func (in WriteInput) content([]byte, int64) ([]byte, string, error) {
	return append([]byte{}, in.Content...), "replaces all", nil
}

// Write gives a file its whole content.
var Write = rewriting[WriteInput]("write_file", "Write file", "Create a file, or replace all of its content.")

type editInput struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
	All  bool   `json:"all,omitempty" jsonschema:"replace every match"`
}

func (in editInput) target() string { return in.Path }

func (in editInput) content(old []byte, limit int64) ([]byte, string, error) {
	if old == nil {
		return nil, "", workdir.Explain(in.Path, fs.ErrNotExist)
	}
	edited, matches, err := Replace(in.Path, old, Replacement{in.Old, in.New, in.All}, limit)
	return edited, fmt.Sprintf("%d × %.200q → %.200q", matches, in.Old, in.New), err
}

// Replacement is one of the only match of a piece of text, or of all its matches.
type Replacement struct {
	From, To string
	All      bool
}

// Replace makes a replacement in a document that may have limit bytes, and counts the matches.
func Replace(name string, old []byte, r Replacement, limit int64) (edited []byte, matches int, err error) {
	if lines := bytes.Count(old, []byte("\n")); lines > 0 && lines == bytes.Count(old, []byte("\r\n")) {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		r.From, r.To = crlf.Replace(r.From), crlf.Replace(r.To)
	}
	switch matches = bytes.Count(old, []byte(r.From)); {
	case r.From == "":
		return nil, 0, text.Errorf("old is empty; give the text to replace")
	case matches == 0:
		return nil, 0, text.Errorf("%q does not contain the old text; read it and copy the text exactly", name)
	case matches > 1 && !r.All:
		return nil, 0, text.Errorf("%q contains the old text %d times; give more of its surroundings, or set all", name, matches)
	case int64(len(old)+matches*(len(r.To)-len(r.From))) > limit:
		return nil, 0, text.Errorf("that would make %q larger than the limit of %d MiB", name, limit>>20)
	}
	return bytes.ReplaceAll(old, []byte(r.From), []byte(r.To)), matches, nil
}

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
	// oldText and newText are the same in UTF-8, and guessed names the encoding if that is a guess.
	oldText, newText []byte
	guessed          string
	effect           string
	// outside says that someone else wrote the old content.
	outside bool
}

func plan(env action.Env, root workdir.Root, in rewrite) (c change, err error) {
	if c.name, err = root.Resolve(in.target()); err != nil {
		return c, err
	}
	if c.old, err = root.Read(c.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	c.oldText = c.old
	recoded := false
	if !isText(c.old) {
		if decoded, guessed, err := decode.Text(c.old); err == nil {
			c.oldText, c.guessed, recoded = []byte(decoded), guessed, true
		}
	}
	// Whether any other rewrite works, and how, tells something of the old content.
	_, whole := in.(WriteInput)
	if !whole && c.old != nil {
		if c.outside = isOutside(c.name, c.oldText); workdir.InInbox(c.name) {
			if err := env.Disclose(c.name); err != nil {
				return c, err
			}
		}
	}
	c.newText, c.effect, err = in.content(c.oldText, root.MaxFile)
	if c.new = c.newText; whole {
		c.guessed = ""
	} else if err == nil && (recoded || !utf8.Valid(c.old)) {
		// A file keeps its encoding, since other programs read it, and UTF-8 in the middle would spoil it.
		c.new, err = decode.Like(c.old, string(c.newText))
		err = workdir.Explain(c.name, err)
	}
	if err != nil {
		return c, trust.OutsideIf(c.outside).Wrap(err)
	}
	if c.new == nil {
		c.new, c.newText = []byte{}, []byte{}
	}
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

func previewRewrite[In rewrite](_ context.Context, env action.Env, root workdir.Root, in In) (action.Preview, error) {
	c, err := plan(env, root, in)
	if err != nil {
		return action.Preview{}, err
	}
	before := append([]byte{hadContent}, c.old...)
	if c.old == nil {
		before = append([]byte{wasMissing}, firstMissing(root, c.name)...)
	}
	detail, whole := boundedDiff(c.name, c.oldText, c.newText)
	if _, edits := rewrite(in).(editInput); edits && !whole {
		detail = c.effect + "\n" + detail
	}
	return action.Preview{
		Preview: db.Preview{
			Target: c.name, Detail: detail, Diff: true, Effect: c.effect, Undoable: true, Guarded: isSpecial(root, c.name),
		},
		Stamp: stamp(c.name, c.old), Leaves: stamp(c.name, c.new), Before: before, From: trust.OutsideIf(c.outside),
	}, nil
}

// isSpecial reports whether a file instructs an assistant, is hidden, or can be run.
func isSpecial(root workdir.Root, name string) bool {
	info, err := root.Stat(name)
	return assistant.Instructs(root, name) || strings.Contains("/"+name, "/.") || err == nil && info.Mode()&0o111 != 0
}

func isText(content []byte) bool { return utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 }

func applyRewrite[In rewrite](_ context.Context, env action.Env, root workdir.Root, in In) (action.Outcome, error) {
	c, err := plan(env, root, in)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(stamp(c.name, c.old)); err != nil {
		return action.Outcome{}, err
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("Saved, %d {byte|bytes}.", len(c.new)), Stamp: stamp(c.name, c.new)}
	if items, ok := rewrite(in).(itemised); ok {
		outcome.Text = items.receipt(env.Say, c.effect)
	}
	if c.guessed != "" {
		outcome.Text += " " + env.Say.Sprintf("The file keeps its encoding, which seems to be %s.", c.guessed)
	}
	return outcome, root.Write(c.name, bytes.NewReader(c.new))
}

func restoreRewrite[In rewrite](_ context.Context, root workdir.Root, in In, saved action.Saved) error {
	name, err := root.Resolve(in.target())
	if err != nil {
		return err
	}
	disk.RemoveLostDrafts(root.Root, path.Dir(name))
	now, _ := root.Read(name)
	existed, before := saved.Before[0] == hadContent, saved.Before[1:]
	switch {
	case existed && now != nil && bytes.Equal(now, before):
		return nil // it is back already
	case (existed || exists(root, name)) && stamp(name, now) != saved.Stamp:
		return text.Errorf("it has changed since, and undoing would lose that change")
	case existed:
		return root.Write(name, bytes.NewReader(before))
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return workdir.Explain(name, err)
	}
	pruneFolders(root, name, string(before))
	return nil
}
