package tracker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bridge/config"
	"bridge/features/tasks/task"
	"bridge/internal/text"
)

// bitrixPage is fixed by the API.
const bitrixPage = 50

type bitrix24 struct {
	api
	portal, user string
}

func newBitrix24(settings config.Bitrix24) (b bitrix24) {
	// The parts are the portal, the user's number and the secret code.
	// Bitrix24 shows a new webhook with a method at its end, which is dropped here.
	if m := regexp.MustCompile(`^(.+)/rest/(\d+)/([^/]+)`).FindStringSubmatch(settings.WebhookURL); m != nil {
		b = bitrix24{api{base: m[0] + "/", secret: m[3], setting: "modules.tasks.bitrix24.webhook_url"}, m[1], m[2]}
	}
	return b
}

func (bitrix24) Name() string      { return "bitrix24" }
func (b bitrix24) Account() string { return fingerprint(b.base) }

type bitrixTask struct {
	ID, Status, Priority         json.Number
	Title, Description, Deadline string
	Responsible                  object[struct{ Name string }]
	Tags                         object[map[string]struct{ Title string }]
}

// object is a JSON object from PHP, which writes an empty one as [].
type object[T any] struct{ value T }

func (o *object[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, &o.value)
}

var (
	bitrixStatuses = map[json.Number]task.Status{
		"3": task.InProgress, "4": task.Review, "5": task.Done, "6": task.Backlog, "7": task.Cancelled,
	}
	bitrixPriorities = map[json.Number]task.Priority{"0": task.Low, "2": task.High}
)

// List pages by id, with the count switched off, as Bitrix24 advises for long lists.
func (b bitrix24) List(ctx context.Context) (tasks []task.Task, _ error) {
	if b.base == "" {
		return nil, text.Errorf("modules.tasks.bitrix24.webhook_url must look like https://PORTAL/rest/USER/CODE/")
	}
	type reply struct{ Result struct{ Tasks []bitrixTask } }
	for after := json.Number("0"); len(tasks) <= maxTasks; {
		page, err := call[reply](ctx, b.api, "tasks.task.list", fmt.Appendf(nil,
			`{"order":{"ID":"asc"},"filter":{">ID":%s,"RESPONSIBLE_ID":%s,"!REAL_STATUS":5},"start":-1,
			"select":["ID","TITLE","DESCRIPTION","STATUS","PRIORITY","DEADLINE","RESPONSIBLE_ID","TAGS"]}`, after, b.user))
		if err != nil {
			return nil, err
		}
		if page.Result.Tasks == nil { // An empty list would count every task as closed.
			return nil, text.Errorf("its answer holds no list of tasks; check %s", b.setting)
		}
		for _, item := range page.Result.Tasks {
			after = item.ID
			tasks = append(tasks, b.task(item))
		}
		if len(page.Result.Tasks) < bitrixPage && len(tasks) <= maxTasks {
			return tasks, nil
		}
	}
	return nil, errTooMany
}

func (b bitrix24) task(item bitrixTask) task.Task {
	address := fmt.Sprintf("%s/company/personal/user/%s/tasks/task/view/%s/", b.portal, b.user, item.ID)
	t := newTask(task.Link{Source: b.Name(), Key: item.ID.String(), URL: address}, item.Title, item.Description)
	t.Status, t.Priority = cmp.Or(bitrixStatuses[item.Status], t.Status), cmp.Or(bitrixPriorities[item.Priority], t.Priority)
	t.Due, _, _ = strings.Cut(item.Deadline, "T")
	t.Assignee = item.Responsible.value.Name
	for _, tag := range item.Tags.value {
		t.Labels = append(t.Labels, tag.Title)
	}
	slices.Sort(t.Labels)
	return t
}

func (b bitrix24) Complete(ctx context.Context, key string) (string, error) {
	type reply struct{ Result struct{ Task bitrixTask } }
	done, err := call[reply](ctx, b.api, "tasks.task.complete", fmt.Appendf(nil, `{"taskId":%q}`, key))
	// A task whose creator checks the work goes to review instead.
	return string(b.task(done.Result.Task).Status), err
}
