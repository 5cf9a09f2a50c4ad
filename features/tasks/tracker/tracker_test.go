package tracker

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/config"
	fakebitrix "bridge/e2e/fake/bitrix24"
	"bridge/e2e/fake/youtrack"
	"bridge/features/tasks/task"
)

func withYouTrack(t *testing.T, query string) (*youtrack.Server, Tracker) {
	server := youtrack.New(t)
	return server, newYouTrack(config.YouTrack{URL: server.URL + "/", Token: youtrack.Token, Query: query})
}

func withBitrix(t *testing.T) (*fakebitrix.Server, Tracker) {
	server := fakebitrix.New(t)
	return server, newBitrix24(config.Bitrix24{WebhookURL: strings.Replace(server.URL, "//", "//proxy:password@", 1) + "profile.json"})
}

func list(t *testing.T, from Tracker) []task.Task {
	t.Helper()
	tasks, err := from.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return tasks
}

func TestEveryTaskComesOnceWhileOthersCloseBetweenPages(t *testing.T) {
	yt, fromYouTrack := withYouTrack(t, "")
	b24, fromBitrix := withBitrix(t)
	for n := 1; n <= 500; n++ {
		yt.Put(youtrack.Issue{Key: fmt.Sprint("SP-", n)})
		b24.Put(fakebitrix.Task{ID: n})
	}
	var closed atomic.Int32
	yt.AfterEach(func() { yt.Put(youtrack.Issue{Key: fmt.Sprint("SP-", closed.Add(1)), State: "Fixed"}) })
	b24.AfterEach(func() { b24.Put(fakebitrix.Task{ID: int(closed.Add(1)), Status: 5}) })
	for _, from := range []Tracker{fromYouTrack, fromBitrix} {
		tasks := list(t, from)
		if len(tasks) != 500 {
			t.Fatalf("%s gave %d tasks", from.Name(), len(tasks))
		}
		for i, got := range tasks {
			if strings.TrimPrefix(got.Link.Key, "SP-") != fmt.Sprint(i+1) {
				t.Fatalf("task %d is %s", i+1, got.ID)
			}
		}
	}
}

func TestYouTrackFieldsBecomeATask(t *testing.T) {
	server, from := withYouTrack(t, "project: SP & more")
	server.Put(
		youtrack.Issue{Key: "SP-1", Summary: "Fix\nlogin", Description: "Steps", State: "In Progress", Priority: "Show-stopper", Assignee: "Ops", Due: "2027-03-04", Tags: []string{"web"}},
		youtrack.Issue{Key: "SP-2", State: "Duplicate", Priority: "P7"}, youtrack.Issue{Key: "SP-3", State: "Verified"}, youtrack.Issue{Key: "SP-4", State: "Submitted"})
	got := list(t, from)
	want := task.Task{
		ID: "youtrack:SP-1", Title: "Fix login", Body: "Steps", Status: task.InProgress, Source: "youtrack", Priority: task.Urgent, Due: "2027-03-04",
		Assignee: "Ops", Labels: []string{"web"}, Outside: true, Link: &task.Link{Source: "youtrack", Key: "SP-1", URL: server.URL + "/issue/SP-1"},
	}
	if !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %+v", got[0])
	}
	if got[1].Status != task.Cancelled || got[1].Priority != task.Normal || got[1].Due != "" || got[2].Status != task.Done || got[3].Status != task.Todo {
		t.Errorf("got %+v", got[1:])
	}
}

func TestBitrixListsOnlyTheUsersOpenTasks(t *testing.T) {
	server, from := withBitrix(t)
	server.Put(
		fakebitrix.Task{ID: 1, Title: "Счёт", Description: "Текст", Status: 3, Important: true, Deadline: "2027-03-04T01:00:00+03:00", Tags: []string{"b", "a"}},
		fakebitrix.Task{ID: 2, Status: 6}, fakebitrix.Task{ID: 3, Status: 5}, fakebitrix.Task{ID: 4, Responsible: 9})
	got := list(t, from)
	portal, _, _ := strings.Cut(server.URL, "/rest/")
	want := task.Task{
		ID: "bitrix24:1", Title: "Счёт", Body: "Текст", Status: task.InProgress, Source: "bitrix24", Priority: task.High, Due: "2027-03-04", Assignee: "User 7",
		Labels: []string{"a", "b"}, Outside: true, Link: &task.Link{Source: "bitrix24", Key: "1", URL: portal + "/company/personal/user/7/tasks/task/view/1/"},
	}
	if len(got) != 2 || !reflect.DeepEqual(got[0], want) || got[1].Status != task.Backlog {
		t.Errorf("got %+v", got)
	}
}

func TestRateLimitsAreWaitedOutButABlockIsNot(t *testing.T) {
	yt, fromYouTrack := withYouTrack(t, "")
	yt.Fail(http.StatusTooManyRequests, 1)
	list(t, fromYouTrack)
	b24, fromBitrix := withBitrix(t)
	b24.FillBucket()
	list(t, fromBitrix)
	before, _ := b24.Requests()
	b24, fromBitrix = withBitrix(t)
	b24.Fail(http.StatusTooManyRequests, "OPERATION_TIME_LIMIT")
	_, err := fromBitrix.List(t.Context())
	if reads, _ := b24.Requests(); err == nil || reads != 1 || before < 2 {
		t.Fatalf("%d requests when limited, %d when blocked: %v", before, reads, err)
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	yt, _ := withYouTrack(t, "")
	b24, failing := withBitrix(t)
	b24.Fail(http.StatusInternalServerError, "INTERNAL_SERVER_ERROR")
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/rest/") {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, "<html>Log in")
	}))
	defer page.Close()
	for want, from := range map[string]Tracker{
		"HTTP 401":            newYouTrack(config.YouTrack{URL: yt.URL, Token: "wrong" + fakebitrix.Code}),
		"not that of the API": newYouTrack(config.YouTrack{URL: page.URL, Token: fakebitrix.Code}),
		"HTTP 500":            failing,
		"no answer":           newBitrix24(config.Bitrix24{WebhookURL: page.URL + "/rest/1/" + fakebitrix.Code}),
		"must look like":      newBitrix24(config.Bitrix24{WebhookURL: page.URL + "/" + fakebitrix.Code}),
	} {
		if _, err := from.List(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), fakebitrix.Code) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestCompletingSaysWhatBecameOfTheTask(t *testing.T) {
	yt, fromYouTrack := withYouTrack(t, "")
	yt.Put(youtrack.Issue{Key: "SP-1"}, youtrack.Issue{Key: "SP-2", Governed: true})
	b24, fromBitrix := withBitrix(t)
	b24.Put(fakebitrix.Task{ID: 1}, fakebitrix.Task{ID: 2, Controlled: true})
	for _, c := range []struct {
		from      Tracker
		key, want string
	}{
		{fromYouTrack, "SP-1", "Fixed"}, {fromYouTrack, "SP-2", "workflow"}, {fromYouTrack, "SP-3", "not found"},
		{fromBitrix, "1", "done"}, {fromBitrix, "2", "review"}, {fromBitrix, "3", "not allowed"},
	} {
		got, err := c.from.Complete(t.Context(), c.key)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.key, got, c.want)
		}
	}
	if len(list(t, fromYouTrack)) != 1 || len(list(t, fromBitrix)) != 1 {
		t.Error("a completed task is still listed")
	}
}

func TestALongRetryAfterIsReportedAndNotWaitedFor(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	if _, err := newYouTrack(config.YouTrack{URL: server.URL}).List(t.Context()); err == nil || !strings.Contains(err.Error(), "429") {
		t.Fatalf("got %v", err)
	}
}

func TestOnlyAListOfTasksCanBeEmpty(t *testing.T) {
	for body, isList := range map[string]bool{`{"result":{"tasks":[]}}`: true, `{"status":"maintenance"}`: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(body)) }))
		_, err := newBitrix24(config.Bitrix24{WebhookURL: server.URL + "/rest/1/code/"}).List(t.Context())
		if server.Close(); (err == nil) != isList {
			t.Errorf("%s gives %v", body, err)
		}
	}
}
