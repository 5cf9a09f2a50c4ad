// Package bitrix24 is a Bitrix24 portal for tests, after its REST API's documentation.
package bitrix24

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	// Code is the webhook's secret.
	Code = "w3bh00kc0de5ecret"
	// User is the number of the user that the webhook acts as.
	User = 7

	pageSize = 50
	// The leaky bucket of the ordinary plans.
	bucketSize, leakPerSecond = 50, 2
)

// Task is one task. A zero Status is 2 (waiting), and a zero Responsible is [User].
type Task struct {
	ID, Status, Responsible      int
	Title, Description, Deadline string
	Important                    bool
	// Controlled has the creator check the work before it counts as completed.
	Controlled bool
	Tags       []string
}

// Server is one portal.
type Server struct {
	// URL is the webhook's address.
	URL string

	mu            sync.Mutex
	tasks         map[int]Task
	status        int
	code          string
	bucket        float64
	leakedAt      time.Time
	reads, writes int
	after         func()
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s, hook := &Server{tasks: map[int]Task{}}, fmt.Sprintf("/rest/%d/%s/", User, Code)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		method, known := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, ".json"), hook)
		s.serve(w, r, method, known)
		after := s.after
		s.mu.Unlock()
		if after != nil {
			after()
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + hook
	return s
}

// Env points Bridge at the server.
func (s *Server) Env() []string {
	return []string{"BRIDGE_MODULES_TASKS_BITRIX24_WEBHOOK_URL=" + s.URL}
}

func (s *Server) locked(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fn()
}

// Put adds tasks, or replaces those with the same ids.
func (s *Server) Put(tasks ...Task) {
	s.locked(func() {
		for _, task := range tasks {
			task.Status, task.Responsible = cmp.Or(task.Status, 2), cmp.Or(task.Responsible, User)
			s.tasks[task.ID] = task
		}
	})
}

// Fail answers every request with an error, until it is called with a zero status.
func (s *Server) Fail(status int, code string) { s.locked(func() { s.status, s.code = status, code }) }

// FillBucket acts as if another client had just used up the request rate.
func (s *Server) FillBucket() { s.locked(func() { s.bucket, s.leakedAt = bucketSize, time.Now() }) }

// AfterEach runs fn at the end of each request, before the client can make its next.
func (s *Server) AfterEach(fn func()) { s.locked(func() { s.after = fn }) }

// Requests counts the requests for lists, and the others.
func (s *Server) Requests() (reads, writes int) {
	s.locked(func() { reads, writes = s.reads, s.writes })
	return reads, writes
}

type parameters struct {
	Order  map[string]string
	Filter map[string]json.Number
	Select []string
	Start  int
	TaskID json.Number
}

func refuse(w http.ResponseWriter, status int, code, description string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":%q,"error_description":%q}`, code, description)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, method string, known bool) {
	if method == "tasks.task.list" {
		s.reads++
	} else {
		s.writes++
	}
	s.bucket, s.leakedAt = max(0, s.bucket-time.Since(s.leakedAt).Seconds()*leakPerSecond), time.Now()
	if s.bucket+1 > bucketSize {
		refuse(w, http.StatusServiceUnavailable, "QUERY_LIMIT_EXCEEDED", "Too many requests")
		return
	}
	s.bucket++
	var p parameters
	switch {
	case s.status != 0:
		refuse(w, s.status, s.code, s.code+" at "+r.URL.Path)
	case !known:
		refuse(w, http.StatusUnauthorized, "INVALID_CREDENTIALS", "Invalid request credentials")
	case json.NewDecoder(r.Body).Decode(&p) != nil:
		refuse(w, http.StatusBadRequest, "INVALID_REQUEST", "Wrong request data")
	case method == "tasks.task.list":
		s.list(w, p)
	case method == "tasks.task.complete":
		s.complete(w, p)
	default:
		refuse(w, http.StatusNotFound, "ERROR_METHOD_NOT_FOUND", "Method not found!")
	}
}

func (t Task) passes(filter map[string]json.Number) bool {
	for key, number := range filter {
		name := strings.TrimLeft(key, "!<>=")
		have := map[string]int{"ID": t.ID, "RESPONSIBLE_ID": t.Responsible, "REAL_STATUS": t.Status}[name]
		want, _ := strconv.Atoi(number.String())
		if !map[string]bool{"": have == want, "!": have != want, ">": have > want, "<": have < want}[strings.TrimSuffix(key, name)] {
			return false
		}
	}
	return true
}

func (s *Server) list(w http.ResponseWriter, p parameters) {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(s.tasks)), func(id int) bool { return !s.tasks[id].passes(p.Filter) })
	if !strings.EqualFold(p.Order["ID"], "asc") {
		slices.Reverse(ids)
	}
	from := min(max(p.Start, 0), len(ids))
	var page []string
	for _, id := range ids[from:min(from+pageSize, len(ids))] {
		page = append(page, s.tasks[id].wire(p.Select...))
	}
	counts := `"total":0`
	if p.Start >= 0 {
		if counts = fmt.Sprintf(`"total":%d`, len(ids)); from+pageSize < len(ids) {
			counts += fmt.Sprintf(`,"next":%d`, from+pageSize)
		}
	}
	fmt.Fprintf(w, `{"result":{"tasks":[%s]},%s}`, strings.Join(page, ","), counts)
}

func (s *Server) complete(w http.ResponseWriter, p parameters) {
	id, _ := strconv.Atoi(p.TaskID.String())
	task, ok := s.tasks[id]
	if !ok || task.Status == 5 {
		refuse(w, http.StatusBadRequest, "0", "Action on the task is not allowed")
		return
	}
	if task.Status = 5; task.Controlled {
		task.Status = 4
	}
	s.tasks[id] = task
	fmt.Fprintf(w, `{"result":{"task":%s}}`, task.wire("TITLE", "STATUS"))
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

// wire has numbers as strings, and empty objects as [], as the API does.
func (t Task) wire(selected ...string) string {
	deadline, priority, tags := "null", "1", "[]"
	if t.Deadline != "" {
		deadline = quote(t.Deadline)
	}
	if t.Important {
		priority = "2"
	}
	var entries []string
	for i, tag := range t.Tags {
		entries = append(entries, fmt.Sprintf(`"%d":{"id":%[1]d,"title":%s}`, i+1, quote(tag)))
		tags = "{" + strings.Join(entries, ",") + "}"
	}
	fields := map[string]string{
		"TITLE": `"title":` + quote(t.Title), "DESCRIPTION": `"description":` + quote(t.Description),
		"STATUS": fmt.Sprintf(`"status":"%d"`, t.Status), "PRIORITY": `"priority":` + quote(priority),
		"DEADLINE": `"deadline":` + deadline, "TAGS": `"tags":` + tags,
		"RESPONSIBLE_ID": fmt.Sprintf(`"responsibleId":"%d","responsible":{"id":"%[1]d","name":"User %[1]d"}`, t.Responsible),
	}
	parts := []string{fmt.Sprintf(`"id":"%d","group":[]`, t.ID)}
	for _, name := range selected {
		if field, ok := fields[name]; ok {
			parts = append(parts, field)
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}
