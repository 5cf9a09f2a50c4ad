// Package task is what a task is, and how a workspace keeps tasks as Markdown files.
package task

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

// Local is the source of tasks that are files.
const Local = "local"

// Task is one task, from a file or a tracker.
type Task struct {
	// ID is the file's path under tasks/ without ".md", or "source:key".
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Status   Status   `json:"status" enum:"backlog,todo,in-progress,review,done,cancelled"`
	Source   string   `json:"source"`
	Priority Priority `json:"priority" enum:"urgent,high,normal,low"`
	Due      string   `json:"due,omitempty" format:"date"`
	Assignee string   `json:"assignee,omitempty"`
	Labels   []string `json:"labels,omitempty"`
	Link     *Link    `json:"link,omitempty" doc:"The tracker's item that this task is, or was made from."`
	Outside  bool     `json:"outside,omitempty" doc:"It holds text that someone else wrote."`
	Version  string   `json:"version,omitempty" doc:"Changes whenever the file does."`
	Body     string   `json:"body,omitempty" doc:"Left out of lists."`
}

// Link names an item of a tracker.
type Link struct {
	Source string `json:"source" yaml:"source"`
	Key    string `json:"key" yaml:"key"`
	URL    string `json:"url" yaml:"url"`
}

// ID is the id of the task that the link names.
func (l Link) ID() string { return l.Source + ":" + l.Key }

// Status is a column of the board.
type Status string

// The statuses.
const (
	Backlog    Status = "backlog"
	Todo       Status = "todo"
	InProgress Status = "in-progress"
	Review     Status = "review"
	Done       Status = "done"
	Cancelled  Status = "cancelled"
)

// Statuses are in the board's order.
var Statuses = []Status{Backlog, Todo, InProgress, Review, Done, Cancelled}

// Open reports whether there is still something to do.
func (s Status) Open() bool { return s != Done && s != Cancelled }

// Priority orders the tasks that are due on one day.
type Priority string

// The priorities.
const (
	Urgent Priority = "urgent"
	High   Priority = "high"
	Normal Priority = "normal"
	Low    Priority = "low"
)

var priorities = []Priority{Urgent, High, Normal, Low}

// Compare puts open tasks first, and then goes by due date, priority and id.
func Compare(a, b *Task) int {
	const never = "9999"
	switch {
	case a.Status.Open() && !b.Status.Open():
		return -1
	case b.Status.Open() && !a.Status.Open():
		return 1
	case a.Due != b.Due:
		return cmp.Compare(cmp.Or(a.Due, never), cmp.Or(b.Due, never))
	case a.Priority != b.Priority:
		return slices.Index(priorities, a.Priority) - slices.Index(priorities, b.Priority)
	}
	return cmp.Compare(a.ID, b.ID)
}

var statusWords = map[string]Status{
	"": Todo, "todo": Todo, "open": Todo, "new": Todo, "backlog": Backlog,
	"inprogress": InProgress, "doing": InProgress, "review": Review, "inreview": Review,
	"done": Done, "completed": Done, "cancelled": Cancelled, "canceled": Cancelled,
}

var priorityWords = map[string]Priority{
	"": Normal, "normal": Normal, "medium": Normal, "low": Low, "minor": Low, "high": High, "major": High,
	"urgent": Urgent, "critical": Urgent, "showstopper": Urgent,
}

// Fold makes the spellings of a name alike: "In Progress", "in_progress", "in-progress".
func Fold(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// ParseStatus reads a status as people write it. None is [Todo].
func ParseStatus(s string) (Status, error) {
	return oneOf("%.40q is not a status; write one of %v", s, statusWords, Statuses)
}

// ParsePriority reads a priority as people write it. None is [Normal].
func ParsePriority(s string) (Priority, error) {
	return oneOf("%.40q is not a priority; write one of %v", s, priorityWords, priorities)
}

func oneOf[T ~string](format, s string, words map[string]T, all []T) (T, error) {
	if value, ok := words[Fold(s)]; ok {
		return value, nil
	}
	return "", text.Errorf(format, s, all)
}

var (
	besideDate = lazy.Regexp(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|[t ]\d\d?:\d\d.*`)
	ordinal    = lazy.Regexp(`(?i)(\d)(st|nd|rd|th)( of)?`)
	dotted     = lazy.Regexp(`^\d\d?\. ?\d\d?\. ?\d{4}`)
)

// ParseDate reads a day as people write it, and returns it as YYYY-MM-DD. A time of day is
// dropped. It refuses what could be two days.
func ParseDate(s string) (string, error) {
	if _, err := time.Parse(time.DateOnly, s); s == "" || err == nil {
		return s, nil
	}
	isGap := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",./-", r) }
	words := strings.FieldsFunc(besideDate().ReplaceAllString(s, ""), isGap)
	layouts := []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 1 2006"}
	if !dotted().MatchString(s) {
		layouts = append(layouts, "1 2 2006")
	}
	written := ordinal().ReplaceAllString(strings.Join(words, " "), "$1")
	var days []string
	for _, layout := range layouts {
		if day, err := time.Parse(layout, written); err == nil {
			days = append(days, day.Format(time.DateOnly))
		}
	}
	days = slices.Compact(days)
	switch len(days) {
	case 0:
		return "", text.Errorf("%.40q is not a date; write it as YYYY-MM-DD", s)
	case 1:
		return days[0], nil
	}
	return "", text.Errorf("%q could be %s or %s; write the one that you mean", s, days[0], days[1])
}
