package task

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"bridge/internal/text"
)

// Change is an edit of a task. A nil field stays, and an empty one is cleared.
type Change struct {
	Title    *string   `json:"title,omitempty"`
	Status   *string   `json:"status,omitempty" jsonschema:"backlog|todo|in-progress|review|done|cancelled"`
	Priority *string   `json:"priority,omitempty" jsonschema:"low|normal|high|urgent"`
	Due      *string   `json:"due,omitempty" jsonschema:"in the user's words"`
	Assignee *string   `json:"assignee,omitempty"`
	Labels   *[]string `json:"labels,omitempty"`
	Note     string    `json:"note,omitempty" jsonschema:"text to append"`

	// Link and Outside are Bridge's own to set.
	Link    *Link `json:"-"`
	Outside bool  `json:"-"`
}

// New is the file of a task that has not been saved yet.
func New(id string) File {
	f, _ := Parse(id, []byte("---\ntitle:\nstatus: todo\n---\n")) // it is well formed
	return f
}

// Edit returns the file with a change. It rewrites only the lines of the fields that change.
func (f File) Edit(c Change) (File, error) {
	if c.Title != nil && strings.TrimSpace(*c.Title) == "" {
		return f, text.Errorf("a task needs a title")
	}
	e := editor{File: f, lines: strings.Split(strings.TrimSuffix(f.front, "\n"), "\n")}
	write(&e, "title", c.Title, asScalar)
	write(&e, "status", c.Status, ParseStatus)
	write(&e, "priority", c.Priority, ParsePriority)
	write(&e, "due", c.Due, ParseDate)
	write(&e, "assignee", c.Assignee, asScalar)
	write(&e, "labels", c.Labels, asList)
	if l := c.Link; l != nil {
		e.set("tracker", fmt.Sprintf("{source: %s, key: %q, url: %q}", l.Source, l.Key, l.URL))
	}
	// The file actions know this mark too.
	if c.Link != nil || c.Outside {
		e.set("outside", "true")
	}
	if e.valueErr != nil {
		return f, e.valueErr
	} else if e.layoutErr != nil {
		return f, e.layoutErr
	}
	body := f.body
	if note := strings.TrimSpace(newlines.Replace(c.Note)); note != "" {
		gap := "\n\n"
		if f.Body == "" {
			gap = "\n"
		}
		body = strings.TrimRight(body, "\n") + gap + note + "\n"
	}
	front := strings.Join(slices.DeleteFunc(e.lines, func(line string) bool { return line == dropped }), "\n")
	content := "---\n" + strings.TrimLeft(front, "\n") + "\n---\n" + body
	if bytes.Contains(f.Content, []byte("\r\n")) {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if len(content) > MaxFile {
		return f, errTooLarge
	}
	return Parse(f.ID, []byte(content))
}

// dropped stands for a line that is gone, so that the others keep their numbers.
const dropped = "\x00"

type editor struct {
	File
	lines []string
	// valueErr is about the first value that is not valid, and layoutErr about a field that cannot be rewritten.
	valueErr, layoutErr error
}

func write[In any, Out ~string](e *editor, field string, value *In, format func(In) (Out, error)) {
	if value != nil && e.valueErr == nil {
		var formatted Out
		formatted, e.valueErr = format(*value)
		e.set(field, string(formatted))
	}
}

func (e *editor) set(field, value string) {
	at, indent := e.find(field), strings.Repeat(" ", e.entries[0].Column-1)
	if at < 0 {
		if value != "" {
			e.lines = append(e.lines, indent+field+": "+value)
		}
		return
	}
	key := e.entries[at]
	first, end := key.Line-1, strings.Count(e.front, "\n")
	if at+2 < len(e.entries) {
		end = min(end, e.entries[at+2].Line-1)
	}
	if first >= end || !strings.HasPrefix(strings.TrimLeft(e.lines[first], " \t\u00a0\"'"), key.Value) {
		e.layoutErr = text.Errorf("%s is not on a line of its own in the file; edit it there", key.Value)
		return
	}
	for i := first + 1; i < end; i++ {
		if rest := strings.TrimSpace(e.lines[i]); rest != "" && !strings.HasPrefix(rest, "#") {
			e.lines[i] = dropped
		}
	}
	if comment := cmp.Or(e.entries[at+1].LineComment, key.LineComment); isRemark(comment) {
		value += " " + comment
	}
	e.lines[first] = strings.TrimRight(indent+key.Value+": "+value, " ")
}

// asScalar quotes a text if YAML would read it as something else. Go's escapes are YAML's too.
func asScalar(s string) (string, error) {
	s = strings.Join(strings.Fields(s), " ")
	plain, err := yaml.Marshal(s)
	if s == "" || string(plain) == s+"\n" && !strings.ContainsAny(s, "[]{}:?") {
		return s, err
	}
	return strconv.Quote(s), err
}

func asList(written []string) (_ string, err error) {
	labels, err := asLabels(strings.Join(written, ","))
	for i := range labels {
		labels[i], err = asScalar(labels[i])
	}
	return "[" + strings.Join(labels, ", ") + "]", err
}
