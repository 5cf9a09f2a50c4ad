package files

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"bridge/agent/action"
	"bridge/internal/lazy"
	"bridge/internal/match"
	"bridge/internal/office"
	"bridge/internal/text"
	"bridge/internal/textedit"
	"bridge/internal/workdir"
	"bridge/llm"
)

// bullet captures the marker of a list's item: its indent, its number or sign, and its box.
var bullet = lazy.Regexp(`^(\s*)(?:(\d+)([.)])|([-*+•])) +(\[[ xX]\] +)?`)

func withoutBullet(line string) string {
	return strings.TrimSpace(bullet().ReplaceAllString(line, ""))
}

// bulletAfter returns the marker of the item that follows a line, or "" if that is no item.
func bulletAfter(line string) string {
	parts := bullet().FindStringSubmatch(line)
	if parts == nil {
		return ""
	}
	marker := parts[4]
	if number, err := strconv.Atoi(parts[2]); err == nil {
		marker = strconv.Itoa(number+1) + parts[3]
	}
	if parts[5] != "" {
		return marker + " [ ] "
	}
	return marker + " "
}

type addInput struct {
	Path  string   `json:"path"`
	Items []string `json:"items"`
}

func (in addInput) target() string { return in.Path }

// content goes on in the style of the file's last line.
func (in addInput) content(old []byte, _ int64) ([]byte, string, error) {
	if !textedit.IsText(old) || workdir.IsBinary(in.Path) {
		return nil, "", text.Errorf("%q is not plain text, so lines cannot be added to it", in.Path)
	}
	newline := "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		newline = "\r\n"
	}
	body := bytes.TrimRight(old, "\r\n")
	last := string(body[bytes.LastIndexByte(body, '\n')+1:])
	var added []byte
	for line := range strings.Lines(strings.Join(in.Items, "\n")) {
		line = strings.TrimRight(line, " \r\n")
		if marker := bulletAfter(last); marker != "" && line != "" && line[0] != '#' {
			line = marker + withoutBullet(line)
		}
		added = append(added, line+newline...)
		last = line
	}
	if len(bytes.TrimSpace(added)) == 0 {
		return nil, "", text.Errorf("there is nothing to add; give the text in items")
	}
	effect := text.Line(strings.Join(in.Items, "; "), 200)
	if len(body) == 0 {
		return slices.Concat(old, added), effect, nil
	}
	ending := old[len(body):]
	return slices.Concat(body, []byte(newline), added, bytes.TrimPrefix(ending, []byte(newline))), effect, nil
}

func (addInput) result(say *text.Printer, items string) string {
	return say.Sprintf("Added: %s.", items)
}

func addAction(w writer) *action.Action {
	spec := rewriting[addInput](w, "add_to_file", "Add to file", "Add to a list, note or sheet (rows).")
	spec.Risk, spec.Resolve = action.Low, withRoot(resolveAdd)
	spec.Everyday = &action.Form{Fields: "path items"}
	spec.Small = &action.Form{
		Name: "add_to_list", Fields: "path items",
		Examples: []llm.Example{
			{Says: "Put nails and glue on the hardware list", Input: `{"path":"hardware.md","items":["nails","glue"]}`},
		},
	}
	return action.New(spec)
}

// resolveAdd starts a new file only if no other could be meant.
func resolveAdd(ctx context.Context, env action.Env, root workdir.Root, in addInput) (addInput, error) {
	meant, miss := env.MeantFile(root, in.Path)
	otherKind := path.Ext(in.Path) != "" && path.Ext(in.Path) != path.Ext(meant) && (!isNote(meant) || office.IsWorkbook(in.Path))
	if !action.NoSuchFile(miss) && !otherKind {
		in.Path = meant
		if miss == nil && env.Small() {
			in.Items = notYetListed(root, in)
		}
		return in, miss
	}
	typed, err := env.Typed(ctx, in.Path)
	lists := slices.DeleteFunc(notes(root), func(f workdir.File) bool { return root.Marks.NameIsOutside(f.Name) })
	if typed || err != nil || len(lists) == 0 {
		return in, err
	}
	return in, fmt.Errorf("there is no %q, but there are %s. Call add_to_file with the one that is the same list. If none is, call write_file",
		in.Path, match.Quoted(lists[:min(len(lists), 12)], func(f workdir.File) string { return f.Name }))
}

// notYetListed leaves out the items that end the list already, if there are new ones beside them.
// A small model that is asked for one more item often repeats those that it has just added.
func notYetListed(root workdir.Root, in addInput) []string {
	name, err := root.Resolve(in.Path)
	if err != nil || !isNote(name) {
		return in.Items
	}
	content, err := root.Text(name)
	if err != nil {
		return in.Items
	}
	lines := strings.Split(strings.TrimSpace(content), "\n")
	for repeated := min(len(in.Items)-1, len(lines)); repeated > 0; repeated-- {
		same := func(line, item string) bool { return withoutBullet(line) == withoutBullet(item) }
		if slices.EqualFunc(lines[len(lines)-repeated:], in.Items[:repeated], same) {
			return in.Items[repeated:]
		}
	}
	return in.Items
}

// isNote reports whether a name is that of a list or a note.
func isNote(name string) bool {
	return slices.Contains([]string{"", ".md", ".txt"}, strings.ToLower(path.Ext(name))) && !workdir.InInbox(name)
}

func notes(root workdir.Root) []workdir.File {
	return slices.DeleteFunc(root.Files(), func(f workdir.File) bool { return !isNote(f.Name) })
}

type removeInput struct {
	Path  string   `json:"path"`
	Items []string `json:"items"`
}

func (in removeInput) target() string { return in.Path }

func (in removeInput) content(old []byte, _ int64) ([]byte, string, error) {
	switch {
	case old == nil:
		return nil, "", workdir.Explain(in.Path, fs.ErrNotExist)
	case len(in.Items) == 0:
		return nil, "", text.Errorf("there is nothing to remove; give the text in items")
	case len(old) > longestList:
		return nil, "", text.Errorf("%q is too long for a list; change it with edit_file", in.Path)
	}
	lines := slices.Collect(strings.Lines(string(old)))
	var removed []string
	for _, item := range in.Items {
		at, err := lineOf(in.Path, lines, item)
		if err != nil {
			return nil, "", err
		}
		removed = append(removed, withoutBullet(lines[at]))
		lines = slices.Delete(lines, at, at+1)
	}
	return []byte(strings.Join(lines, "")), strings.Join(removed, "; "), nil
}

func (removeInput) result(say *text.Printer, lines string) string {
	return say.Sprintf("Removed: %s.", text.Line(lines, 200))
}

// lineOf returns the index of the line that an item means. Of equal lines it is the first.
func lineOf(name string, lines []string, item string) (int, error) {
	var items []string
	for _, line := range lines {
		line = withoutBullet(line)
		if line != "" && line[0] != '#' {
			items = append(items, line)
		}
	}
	slices.Sort(items)
	short := func(line string) string { return text.Line(line, 60) }
	picked, choices := match.Pick(withoutBullet(item), slices.Compact(items), strings.TrimSpace)
	// "Almond milk" is not the line "milk".
	if said := match.WordsOf(item); picked != nil && len(said) > 0 && 2*len(said.In(match.WordsOf(*picked))) <= len(said) {
		picked, choices = nil, []string{*picked}
	}
	if picked == nil {
		return 0, text.Errorf("%q has no one line %.80q; it has %s", name, item, match.Quoted(choices, short))
	}
	return slices.IndexFunc(lines, func(line string) bool { return withoutBullet(line) == *picked }), nil
}

func removeAction(w writer) *action.Action {
	spec := rewriting[removeInput](w, "remove_from_file", "Remove from file", "Take items off a list.")
	spec.Resolve = withRoot(resolveRemove)
	spec.Small = &action.Form{
		Name: "remove_from_list", Fields: "path items",
		Examples: []llm.Example{
			{Says: "Убери Павла из списка гостей", Input: `{"path":"гости.md","items":["Павел"]}`},
		},
	}
	return action.New(spec)
}

// resolveRemove finds the list that has the items, if a model has named another.
func resolveRemove(_ context.Context, env action.Env, root workdir.Root, in removeInput) (removeInput, error) {
	meant, err := env.MeantFile(root, in.Path)
	in.Path = meant
	if name, _ := root.Resolve(meant); workdir.InInbox(name) {
		return in, text.Errorf("%q is a received file; change it with edit_file", name)
	}
	has := func(name string) bool {
		_, err := plan(env, root, removeInput{name, in.Items})
		return err == nil
	}
	if !env.Small() || has(in.Path) {
		return in, err
	}
	lists := slices.DeleteFunc(notes(root), func(f workdir.File) bool { return f.Size > listBytes || !has(f.Name) })
	if len(lists) == 1 {
		return removeInput{lists[0].Name, in.Items}, nil
	}
	return in, err
}

const (
	// listBytes is the size of the largest file that is guessed to be the list that is meant.
	listBytes = 16 << 10
	// longestList bounds the lines that are compared with an item.
	longestList = 1 << 20
)
