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

// targeted is the input of an action that gives one file new content.
type targeted interface{ target() string }

// rewrite makes that content from the old.
type rewrite interface {
	targeted
	// content returns the new content, and its [db.Preview.Effect]. old is nil if there is no file yet.
	// Content of over limit bytes would be refused, and need not be made.
	content(old []byte, limit int64) (content []byte, effect string, err error)
}

// withResult is a rewrite that can say what it has changed.
type withResult interface {
	// result is for the model.
	result(say *text.Printer, effect string) string
}

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (in writeInput) target() string { return in.Path }

func (in writeInput) content([]byte, int64) ([]byte, string, error) {
	if workdir.IsBinary(in.Path) {
		return nil, "", text.Errorf("%q is not a text format, so it cannot be written; write .md, .docx, .pdf or .xlsx", in.Path)
	}
	return append([]byte{}, in.Content...), replacesAll, nil
}

const replacesAll = "replaces all"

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

func rewriting[In rewrite](w writer, id, title, description string) action.Spec[In] {
	return action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Medium,
		Why: "This replaces or removes text of yours.", Hazard: action.InWorkspace,
		Preview: withRoot(func(ctx context.Context, env action.Env, root workdir.Root, in In) (action.Preview, error) {
			return w.preview(ctx, env, root, in)
		}),
		Apply: withRoot(func(ctx context.Context, env action.Env, root workdir.Root, in In) (action.Outcome, error) {
			return w.apply(ctx, env, root, in)
		}),
		Restore: restoring(restoreRewrite[In]),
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
	// document is nil for a text file.
	document *document
}

// begin returns a change with its name and its old content.
func begin(root workdir.Root, in targeted) (c change, err error) {
	if c.name, err = root.Resolve(in.target()); err != nil {
		return c, err
	}
	if c.old, err = root.Read(c.name); errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	return c, err
}

// plan works out a change to a text file.
func plan(env action.Env, root workdir.Root, in rewrite) (c change, err error) {
	if c, err = begin(root, in); err != nil {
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
		c.outside = isOutside(root, c.name, c.oldText)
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

// preview has all but what is shown of the content.
func (c change) preview(root workdir.Root) action.Preview {
	before := append([]byte{hadContent}, c.old...)
	if c.old == nil {
		before = append([]byte{wasMissing}, root.FirstMissing(c.name)...)
	}
	why := whySpecial(root, c)
	return action.Preview{
		Preview: db.Preview{Target: c.name, Effect: c.effect, Undoable: true, Why: why, AlwaysAsks: why != ""},
		Stamp:   stamp(c.name, c.old), Leaves: stamp(c.name, c.new), Before: before,
	}
}

// checkAssistant refuses a change that would leave an assistant unable to answer.
func checkAssistant(c change) error {
	for _, id := range []string{assistant.Main, path.Base(path.Dir(c.name))} {
		if c.name == assistant.File(id) {
			soul, _, err := decode.Text(c.newText)
			if err != nil {
				return workdir.Explain(c.name, err)
			}
			_, err = assistant.Parse(id, workdir.PlainLines(soul))
			return err
		}
	}
	return nil
}

func (w writer) preview(ctx context.Context, env action.Env, root workdir.Root, in rewrite) (action.Preview, error) {
	c, err := w.planAny(ctx, env, root, in)
	if err != nil {
		return action.Preview{}, err
	}
	if err := checkAssistant(c); err != nil {
		return action.Preview{}, trust.OutsideIf(c.outside).Wrap(err)
	}
	preview := c.preview(root)
	if c.document != nil {
		preview.OnlyAdds = c.old == nil || c.document.added != nil
		preview.Detail, preview.From = string(c.newText), nameMark(root, c.name)
		return preview, nil
	}
	_, preview.OnlyAdds = textedit.Added(c.oldText, c.newText, 0)
	if _, appends := in.(addInput); appends {
		// This shows nothing of the old text, so adding to a marked file brings no outside text into view.
		added, _ := textedit.Added(c.oldText, c.newText, len(c.newText))
		preview.Detail, preview.From = string(added), nameMark(root, c.name)
		return preview, nil
	}
	detail, whole := textedit.BoundedDiff(c.name, c.oldText, c.newText)
	if _, edits := in.(editInput); edits && !whole {
		detail = c.effect + "\n" + detail
	}
	preview.Detail, preview.Diff = detail, true
	preview.From = trust.OutsideIf(c.outside || c.old != nil && root.Marks.IsOutside(c.name))
	return preview, nil
}

// Why some files are never just added to.
const (
	instructs = "This file instructs me."
	hidden    = "This file is hidden, so other programs may act on it."
)

// whySpecial says why a change needs a card every time, or returns "".
func whySpecial(root workdir.Root, c change) string {
	switch info, err := root.Stat(c.name); {
	case assistant.Instructs(root, c.name):
		return instructs
	case workdir.IsHidden(c.name):
		return hidden
	case err == nil && info.Mode()&0o111 != 0 || bytes.HasPrefix(c.new, []byte("#!")):
		return "This file can be run."
	case len(bytes.TrimSpace(c.newText)) == 0 && len(bytes.TrimSpace(c.oldText)) > 0:
		return "This empties the file."
	}
	return ""
}

// receipt says what a rewrite has changed.
func receipt(say *text.Printer, in rewrite, c change) string {
	added, onlyAdds := textedit.Added(c.oldText, c.newText, quotedBytes)
	edit, isEdit := in.(editInput)
	_, appends := in.(addInput)
	_, removes := in.(removeInput)
	switch {
	case c.old == nil && !appends:
		return say.Sprintf("Created %s.", action.Stress(c.name))
	case c.document != nil && !appends:
		return say.Sprintf("Replaced the text of %s.", action.Stress(c.name))
	case bytes.Equal(c.oldText, c.newText):
		return say.Sprintf("%s already says that.", c.name)
	case onlyAdds && len(bytes.TrimSpace(added)) > 0:
		return say.Sprintf("Added %s to %s.", action.Stress(items(string(added))), c.name)
	case removes:
		return say.Sprintf("Removed %s from %s.", action.Stress(c.effect), c.name)
	case isEdit && strings.TrimSpace(edit.New) == "":
		return say.Sprintf("Removed %s from %s.", action.Stress(items(edit.Old)), c.name)
	case isEdit:
		return say.Sprintf("Changed %s to %s in %s.", action.Stress(items(edit.Old)), action.Stress(items(edit.New)), c.name)
	}
	return say.Sprintf("Replaced the text of %s.", action.Stress(c.name))
}

// quotedBytes is how much of a change is looked at for its receipt.
const quotedBytes = 1000

// items joins the first lines of a text, without their bullets.
func items(lines string) string {
	var all []string
	for line := range strings.Lines(text.Clip(lines, quotedBytes)) {
		if line = strings.Trim(withoutBullet(line), ",; "); line != "" {
			all = append(all, line)
		}
	}
	return strings.Join(all, "; ")
}

func (w writer) apply(ctx context.Context, env action.Env, root workdir.Root, in rewrite) (action.Outcome, error) {
	c, err := w.planAny(ctx, env, root, in)
	if err != nil {
		return action.Outcome{}, err
	}
	if err := env.Unchanged(stamp(c.name, c.old)); err != nil {
		return action.Outcome{}, err
	}
	outcome := action.Outcome{Text: env.Say.Sprintf("Saved, %d {byte|bytes}.", len(c.new)), Stamp: stamp(c.name, c.new)}
	if items, ok := in.(withResult); ok {
		outcome.Text = items.result(env.Say, c.effect)
	}
	outcome.Receipt = receipt(env.Say, in, c)
	if c.document != nil {
		outcome = w.documentOutcome(env, c, outcome)
	}
	if c.guessed != "" {
		note := " " + env.Say.Sprintf("The file keeps its encoding, which seems to be %s.", c.guessed)
		outcome.Text, outcome.Receipt = outcome.Text+note, outcome.Receipt+note
	}
	// The change may take a mark out of the front matter, or move that from the top.
	if err := env.MarkWrite(ctx, root, c.name, trust.OutsideIf(c.outside)); err != nil {
		return action.Outcome{}, err
	}
	return outcome, root.Write(c.name, bytes.NewReader(c.new))
}

func restoreRewrite[In targeted](_ context.Context, root workdir.Root, in In, saved action.Saved) error {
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
	case (existed || root.Exists(name)) && stamp(name, now) != saved.Stamp:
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

func writeAction(w writer) *action.Action {
	spec := rewriting[writeInput](w, "write_file", "Write file", "Create or replace a file. Markdown makes .docx .pdf .xlsx.")
	spec.Resolve = withRoot(resolveWrite)
	spec.Everyday = &action.Form{Fields: "path content"}
	spec.Small = &action.Form{
		Name: "create_file", Description: "Start a new list, note, .xlsx, .docx or .pdf.", Fields: "path content",
		Examples: []llm.Example{{Says: "Start a list of herbs to grow: basil, mint", Input: `{"path":"herbs.md","content":"- basil\n- mint"}`}},
	}
	return action.New(spec)
}

func editAction(w writer) *action.Action {
	spec := rewriting[editInput](w, "edit_file", "Edit file", "Replace text in a file.")
	spec.Resolve = withRoot(resolveEdit)
	spec.Everyday = &action.Form{Fields: "path old new all?"}
	spec.Small = &action.Form{Name: "replace_in_file", Fields: "path old new"}
	return action.New(spec)
}
