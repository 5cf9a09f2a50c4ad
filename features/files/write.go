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
	"bridge/internal/textedit"
	"bridge/internal/workdir"
	"bridge/llm"
)

// rewrite is the input of an action that gives one file new content.
type rewrite interface {
	target() string
	// content returns the new content, and its [db.Preview.Effect]. old is nil if there is no file yet.
	// Content of over limit bytes would be refused, and need not be made.
	content(old []byte, limit int64) (content []byte, effect string, err error)
}

// withReceipt is a rewrite that can say what it has changed.
type withReceipt interface {
	receipt(say *text.Printer, effect string) string
}

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (in writeInput) target() string { return in.Path }

//nolint:unparam // an edit's can fail
func (in writeInput) content([]byte, int64) ([]byte, string, error) {
	return append([]byte{}, in.Content...), "replaces all", nil
}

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
	edited, matches, err := textedit.Replace(in.Path, old, textedit.Replacement{From: in.Old, To: in.New, All: in.All}, limit)
	return edited, fmt.Sprintf("%d × %.200q → %.200q", matches, in.Old, in.New), err
}

func rewriting[In rewrite](id, title, description string) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Medium,
		Preview: withRoot(previewRewrite[In]), Apply: withRoot(applyRewrite[In]), Restore: restoring(restoreRewrite[In]),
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
	if !textedit.IsText(c.old) {
		if decoded, guessed, err := decode.Text(c.old); err == nil {
			c.oldText, c.guessed, recoded = []byte(decoded), guessed, true
		}
	}
	// Whether any other rewrite works, and how, tells something of the old content.
	_, whole := in.(writeInput)
	if !whole && c.old != nil {
		c.outside = isOutside(c.name, c.oldText)
		if workdir.InInbox(c.name) {
			if err := env.Disclose(c.name); err != nil {
				return c, err
			}
		}
	}
	c.newText, c.effect, err = in.content(c.oldText, root.MaxFile)
	c.new = c.newText
	if whole {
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
	detail, whole := textedit.BoundedDiff(c.name, c.oldText, c.newText)
	if _, edits := rewrite(in).(editInput); edits && !whole {
		detail = c.effect + "\n" + detail
	}
	return action.Preview{
		Preview: db.Preview{
			Target: c.name, Detail: detail, Diff: true, Effect: c.effect, Undoable: true, AlwaysAsks: isSpecial(root, c.name),
		},
		Stamp: stamp(c.name, c.old), Leaves: stamp(c.name, c.new), Before: before, From: trust.OutsideIf(c.outside),
	}, nil
}

// isSpecial reports whether a file instructs an assistant, is hidden, or can be run.
func isSpecial(root workdir.Root, name string) bool {
	info, err := root.Stat(name)
	return assistant.Instructs(root, name) || strings.Contains("/"+name, "/.") || err == nil && info.Mode()&0o111 != 0
}

func applyRewrite[In rewrite](_ context.Context, env action.Env, root workdir.Root, in In) (action.Outcome, error) {
	c, err := plan(env, root, in)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(stamp(c.name, c.old)); err != nil {
		return action.Outcome{}, err
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("Saved, %d {byte|bytes}.", len(c.new)), Stamp: stamp(c.name, c.new)}
	if items, ok := rewrite(in).(withReceipt); ok {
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

func writeAction() *action.Action {
	spec := rewriting[writeInput]("write_file", "Write file", "Create a file, or replace all of its content.")
	spec.Resolve = withRoot(resolveWrite)
	spec.Everyday = &action.Form{Fields: "path content"}
	spec.Small = &action.Form{
		Name: "create_file", Description: "Start a new list or note.", Fields: "path content",
		Examples: []llm.Example{{Says: "Start a list of herbs to grow: basil, mint", Input: `{"path":"herbs.md","content":"- basil\n- mint"}`}},
	}
	return action.New(spec)
}

func editAction() *action.Action {
	spec := rewriting[editInput]("edit_file", "Edit file", "Replace a piece of text in a file.")
	spec.Resolve = withRoot(resolveEdit)
	spec.Everyday = &action.Form{Fields: "path old new all?"}
	spec.Small = &action.Form{Name: "replace_in_file", Description: "Replace text in a file.", Fields: "path old new"}
	return action.New(spec)
}
