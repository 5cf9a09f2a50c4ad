package tracker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/config"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

const (
	defaultQuery = "for: me #Unresolved sort by: created asc"
	issueFields  = "idReadable,summary,description,resolved,tags(name),customFields(name,value(name,fullName))"
	stateFields  = "customFields(id,name,projectCustomField(bundle(values(id,name,isResolved,archived))))"

	// YouTrack pages by offset, so pages overlap: an issue that closes meanwhile hides no other.
	issuesAtOnce, overlap = 200, 20
)

type youTrack struct {
	api
	query string
}

func newYouTrack(settings config.YouTrack) youTrack {
	base := strings.TrimSuffix(strings.TrimRight(settings.URL, "/"), "/api")
	return youTrack{api{base, settings.Token, settings.Token, "modules.tasks.youtrack"}, cmp.Or(settings.Query, defaultQuery)}
}

func (youTrack) Name() string      { return "youtrack" }
func (y youTrack) Account() string { return fingerprint(y.base, y.bearer, y.query) }

type issue struct {
	IDReadable, Summary, Description string
	Resolved                         *int64
	Tags                             []element
	CustomFields                     []customField
}

type customField struct {
	ID, Name string
	Type     string `json:"$type"`
	// Value is null, a number, a string, an element or a list of elements, as Type says.
	Value              json.RawMessage
	ProjectCustomField struct{ Bundle struct{ Values []element } }
}

type element struct {
	ID, Name, FullName   string
	IsResolved, Archived bool
}

func (f customField) names() string {
	elements := make([]element, 1)
	if json.Unmarshal(f.Value, &elements[0]) != nil && json.Unmarshal(f.Value, &elements) != nil {
		return ""
	}
	var names []string
	for _, e := range elements {
		names = append(names, cmp.Or(e.FullName, e.Name))
	}
	return strings.Join(names, ", ")
}

func (f customField) isState() bool { return strings.HasPrefix(f.Type, "State") }

func (y youTrack) List(ctx context.Context) (tasks []task.Task, _ error) {
	seen := map[string]bool{}
	for skip := 0; skip <= maxTasks && len(tasks) <= maxTasks; skip += issuesAtOnce - overlap {
		query := url.Values{"query": {y.query}, "fields": {issueFields}, "$skip": {strconv.Itoa(skip)}, "$top": {strconv.Itoa(issuesAtOnce)}}
		issues, err := call[[]issue](ctx, y.api, "/api/issues?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		for _, i := range issues {
			if !seen[i.IDReadable] {
				seen[i.IDReadable] = true
				tasks = append(tasks, y.task(i))
			}
		}
		if len(issues) < issuesAtOnce && len(tasks) <= maxTasks {
			return tasks, nil
		}
	}
	return nil, text.Errorf("%w; narrow modules.tasks.youtrack.query", errTooMany)
}

// givenUp has YouTrack's own resolved states that mean that the work was not done.
var givenUp = []string{"won'tfix", "duplicate", "obsolete", "incomplete", "can'treproduce", "cancelled", "canceled"}

func (y youTrack) task(i issue) task.Task {
	t := newTask(task.Link{
		Source: y.Name(), Key: i.IDReadable, URL: y.base + "/issue/" + url.PathEscape(i.IDReadable),
	}, i.Summary, i.Description)
	for _, tag := range i.Tags {
		t.Labels = append(t.Labels, tag.Name)
	}
	state := ""
	for _, f := range i.CustomFields {
		switch name := task.Fold(f.Name); {
		case f.isState():
			state = cmp.Or(state, f.names())
		case name == "priority" || name == "приоритет":
			priority, _ := task.ParsePriority(f.names())
			t.Priority = cmp.Or(priority, task.Normal)
		case name == "assignee" || name == "исполнитель":
			t.Assignee = f.names()
		case name == "duedate" || name == "срок":
			if ms, err := strconv.ParseInt(string(f.Value), 10, 64); err == nil {
				t.Due = time.UnixMilli(ms).UTC().Format(time.DateOnly)
			}
		}
	}
	// Each project names its own states. Only whether one is resolved is certain.
	switch status, err := task.ParseStatus(state); {
	case i.Resolved != nil && slices.Contains(givenUp, task.Fold(state)):
		t.Status = task.Cancelled
	case i.Resolved != nil:
		t.Status = task.Done
	case err == nil && status.Open():
		t.Status = status
	}
	return t
}

func (y youTrack) Complete(ctx context.Context, key string) (string, error) {
	path := "/api/issues/" + url.PathEscape(key) + "?fields="
	found, err := call[issue](ctx, y.api, path+stateFields, nil)
	if err != nil {
		return "", err
	}
	at := slices.IndexFunc(found.CustomFields, func(f customField) bool { return f.Type == "StateIssueCustomField" })
	if at < 0 {
		return "", text.Errorf("it has no state that can be set directly, or a workflow governs it; complete it in YouTrack")
	}
	field := found.CustomFields[at]
	states := slices.DeleteFunc(field.ProjectCustomField.Bundle.Values, func(e element) bool {
		return !e.IsResolved || e.Archived || slices.Contains(givenUp, task.Fold(e.Name))
	})
	if len(states) == 0 {
		return "", text.Errorf("its project has no resolved state that means done; complete it in YouTrack")
	}
	usual := slices.IndexFunc(states, func(e element) bool { return slices.Contains([]string{"done", "fixed"}, task.Fold(e.Name)) })
	state := states[max(usual, 0)]
	body := fmt.Appendf(nil, `{"customFields":[{"id":%q,"$type":%q,"value":{"id":%q}}]}`, field.ID, field.Type, state.ID)
	changed, err := call[issue](ctx, y.api, path+"resolved", body)
	if err == nil && changed.Resolved == nil {
		err = text.Errorf("its state was set to %q, but YouTrack does not count it as resolved; look at it there", state.Name)
	}
	return state.Name, err
}
