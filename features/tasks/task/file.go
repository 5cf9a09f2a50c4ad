package task

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"bridge/internal/lazy"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

// File is a task's file.
type File struct {
	Task
	// Content is the file as it is saved.
	Content []byte

	front, body string
	// entries are the front matter's keys and values, in turn.
	entries []*yaml.Node
}

// otherNames are read where a field is missing under its own name.
var otherNames = map[string][]string{
	"status": {"state"}, "due": {"duedate", "deadline"}, "assignee": {"assignedto"}, "labels": {"tags", "label"},
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Version is the Version of the task in a file.
func Version(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }

// Parse reads the file of the task with an id.
func Parse(id string, content []byte) (f File, err error) {
	f.Task, f.Content = Task{ID: id, Source: Local, Version: Version(content)}, content
	decoded, err := io.ReadAll(workdir.Decode(bytes.NewReader(content)))
	if err != nil {
		return f, err
	}
	f.front, f.body = workdir.SplitFrontMatter(newlines.Replace(string(decoded)))
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(asYAML(f.front)))
	if err = decoder.Decode(&document); err == nil { // YAML would skip what follows a dedent
		if err = decoder.Decode(new(yaml.Node)); err == nil {
			err = text.Errorf("the front matter has two parts")
		}
	}
	switch {
	case !utf8.Valid(content) && strings.ContainsRune(f.front+f.body, utf8.RuneError):
		return f, text.Errorf("it is not UTF-8 text; save it as UTF-8")
	case !errors.Is(err, io.EOF):
		fault := strings.TrimPrefix(err.Error(), "yaml: ")
		return f, text.Errorf(`%s; write each field as name: value, with quotes round a value that has signs in it`, fault)
	case len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode:
		return f, text.Errorf(`it has no front matter; start it with the lines "---", "status: todo" and "---"`)
	}
	f.entries, f.Body = document.Content[0].Content, strings.TrimSpace(f.body)
	var outside string
	// Every field is read, and the first fault is the one that is reported.
	faults := []error{
		read(f, "title", &f.Title, asText), read(f, "status", &f.Status, ParseStatus), read(f, "priority", &f.Priority, ParsePriority),
		read(f, "due", &f.Due, ParseDate), read(f, "assignee", &f.Assignee, asText), read(f, "labels", &f.Labels, asLabels),
		read(f, "outside", &outside, asText),
	}
	if at := f.find("tracker"); at >= 0 && (f.entries[at+1].Decode(&f.Link) != nil || f.Link != nil && f.Link.Key == "") {
		f.Link = nil // the field is someone else's
	}
	if heading, ok := strings.CutPrefix(f.Body, "# "); ok && f.Title == "" {
		f.Title, _, _ = strings.Cut(heading, "\n")
	}
	f.Title, f.Outside = text.Line(cmp.Or(f.Title, path.Base(id)), 500), f.Link != nil || outside == "true"
	if i := slices.IndexFunc(faults, func(fault error) bool { return fault != nil }); i >= 0 {
		return f, faults[i]
	}
	return f, nil
}

func asText(s string) (string, error) { return s, nil }

var labelGap = lazy.Regexp(`[,;]\s*#*|(^|\s)#+`)

func asLabels(s string) (labels []string, _ error) {
	for _, label := range labelGap().Split(s, -1) {
		label = strings.TrimSpace(label)
		if label != "" {
			labels = append(labels, label)
		}
	}
	return labels, nil
}

// find returns the index of a field's key in entries, or -1.
func (f File) find(field string) int {
	for _, name := range append([]string{field}, otherNames[field]...) {
		for at := 0; at < len(f.entries); at += 2 {
			if Fold(f.entries[at].Value) == name {
				return at
			}
		}
	}
	return -1
}

func read[T any](f File, field string, into *T, parse func(string) (T, error)) (err error) {
	at := f.find(field)
	if at < 0 {
		*into, err = parse("")
		return err
	}
	key, value := f.entries[at], f.entries[at+1]
	written, ok := flatten(value)
	// YAML takes "Fix bug #12" and "#home" for comments, which no one means.
	comment := cmp.Or(value.LineComment, key.LineComment)
	if (field == "title" || field == "labels") && value.Style == 0 && !isRemark(comment) {
		written += " " + comment
	}
	switch {
	case hasDuplicate(f.entries[at+2:], key):
		err = text.Errorf("it is given twice; keep one")
	case !ok || value.Kind == yaml.SequenceNode && field == "title":
		err = text.Errorf("this is not plain text; put it in quotes")
	default:
		*into, err = parse(strings.TrimSpace(written))
	}
	if err != nil {
		return text.Errorf("line %d, %s: %w", key.Line, key.Value, err)
	}
	return nil
}

func hasDuplicate(entries []*yaml.Node, key *yaml.Node) bool {
	for pair := range slices.Chunk(entries, 2) {
		if Fold(pair[0].Value) == Fold(key.Value) {
			return true
		}
	}
	return false
}

func isRemark(comment string) bool { return strings.HasPrefix(comment, "# ") }

// flatten returns a value, or a list of values with commas between them.
func flatten(value *yaml.Node) (_ string, ok bool) {
	value = cmp.Or(value.Alias, value)
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	var texts []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return "", false
		} else if item.Tag != "!!null" {
			texts = append(texts, item.Value)
		}
	}
	return strings.Join(texts, ", "), true
}
