// Package youtrack is a YouTrack server for tests, after its REST API's documentation.
package youtrack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Token is the permanent token that the server accepts.
const Token = "perm:dGVzdA==.NDQtMA==.kept0on0the0server"

// Issue is one issue. Its State is "Open" when empty.
type Issue struct {
	Key, Summary, Description, State, Priority, Assignee string
	Tags                                                 []string
	// Due is YYYY-MM-DD.
	Due string
	// Governed puts the state under a state-machine workflow.
	Governed bool
}

type element struct {
	ID         string `json:"id,omitempty"`
	Name       string `json:"name"`
	FullName   string `json:"fullName,omitempty"`
	IsResolved bool   `json:"isResolved"`
}

var states = []element{
	{ID: "7-0", Name: "Submitted"}, {ID: "7-1", Name: "Open"}, {ID: "7-2", Name: "In Progress"},
	{ID: "7-3", Name: "Can't Reproduce", IsResolved: true}, {ID: "7-4", Name: "Duplicate", IsResolved: true},
	{ID: "7-5", Name: "Verified", IsResolved: true}, {ID: "7-6", Name: "Fixed", IsResolved: true},
}

func (i Issue) state() element {
	return states[slices.IndexFunc(states, func(e element) bool { return e.Name == cmp.Or(i.State, "Open") })]
}

// Server is one YouTrack, under the path /youtrack.
type Server struct {
	URL string

	mu               sync.Mutex
	issues           []Issue
	status, failures int
	reads, writes    int
	afterPage        func()
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s, mux := &Server{}, http.NewServeMux()
	mux.HandleFunc("GET /youtrack/api/issues", s.list)
	mux.HandleFunc("/youtrack/api/issues/{key}", s.one)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		if r.Method == http.MethodGet {
			s.reads++
		} else {
			s.writes++
		}
		switch {
		case s.failures != 0:
			s.failures--
			refuse(w, s.status, http.StatusText(s.status))
		case r.Header.Get("Authorization") != "Bearer "+Token:
			refuse(w, http.StatusUnauthorized, "Invalid token: "+r.Header.Get("Authorization"))
		default:
			mux.ServeHTTP(w, r)
		}
		after := s.afterPage
		s.mu.Unlock()
		if after != nil {
			after()
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL + "/youtrack"
	return s
}

// Env points Bridge at the server.
func (s *Server) Env() []string {
	return []string{"BRIDGE_MODULES_TASKS_YOUTRACK_URL=" + s.URL, "BRIDGE_MODULES_TASKS_YOUTRACK_TOKEN=" + Token}
}

// Put adds issues, or replaces those with the same keys.
func (s *Server) Put(issues ...Issue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, issue := range issues {
		if at := s.find(issue.Key); at >= 0 {
			s.issues[at] = issue
		} else {
			s.issues = append(s.issues, issue)
		}
	}
}

// Fail answers the next requests with a status: all of them if times is negative.
func (s *Server) Fail(status, times int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.failures = status, times
}

// AfterEach runs fn at the end of each request, before the client can make its next.
func (s *Server) AfterEach(fn func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.afterPage = fn
}

// Requests counts the requests that only read, and the others.
func (s *Server) Requests() (reads, writes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reads, s.writes
}

func (s *Server) find(key string) int {
	return slices.IndexFunc(s.issues, func(i Issue) bool { return i.Key == key })
}

func refuse(w http.ResponseWriter, status int, description string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":%q,"error_description":%q}`, http.StatusText(status), description)
}

// list knows one word of the search language, #Unresolved.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	skip, _ := strconv.Atoi(r.FormValue("$skip"))
	top, _ := strconv.Atoi(r.FormValue("$top"))
	found := slices.DeleteFunc(slices.Clone(s.issues), func(i Issue) bool {
		return strings.Contains(r.FormValue("query"), "#Unresolved") && i.state().IsResolved
	})
	page := []json.RawMessage{}
	for _, issue := range found[min(skip, len(found)):min(skip+cmp.Or(top, 42), len(found))] {
		page = append(page, issue.wire())
	}
	_, _ = w.Write(project(encode(page), r.FormValue("fields")))
}

func (s *Server) one(w http.ResponseWriter, r *http.Request) {
	at := s.find(r.PathValue("key"))
	if at < 0 {
		refuse(w, http.StatusNotFound, "Entity with id "+r.PathValue("key")+" not found")
		return
	}
	if r.Method == http.MethodPost {
		var change struct {
			CustomFields []struct {
				ID    string
				Type  string `json:"$type"`
				Value element
			}
		}
		if err := json.NewDecoder(r.Body).Decode(&change); err != nil {
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		for _, f := range change.CustomFields {
			state := slices.IndexFunc(states, func(e element) bool { return e.ID == f.Value.ID })
			if f.ID != "92-3" || f.Type != "StateIssueCustomField" || state < 0 || s.issues[at].Governed {
				refuse(w, http.StatusBadRequest, "Incompatible field type or value")
				return
			}
			s.issues[at].State = states[state].Name
		}
	}
	_, _ = w.Write(project(s.issues[at].wire(), r.URL.Query().Get("fields")))
}

func encode[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // the types here always encode
	return encoded
}

func (i Issue) wire() json.RawMessage {
	resolved, due, assignee, stateType, tags := "null", "null", "null", "StateIssueCustomField", []element{}
	if i.state().IsResolved {
		resolved = "1700000000000"
	}
	if day, err := time.Parse(time.DateOnly, i.Due); err == nil {
		due = strconv.FormatInt(day.Add(12*time.Hour).UnixMilli(), 10)
	}
	if i.Assignee != "" {
		assignee = string(encode(element{Name: i.Assignee, FullName: i.Assignee}))
	}
	if i.Governed {
		stateType = "StateMachineIssueCustomField"
	}
	for _, tag := range i.Tags {
		tags = append(tags, element{Name: tag})
	}
	return fmt.Appendf(nil, `{"$type":"Issue","idReadable":%s,"summary":%s,"description":%s,"resolved":%s,"tags":%s,"customFields":[
		{"$type":"SingleEnumIssueCustomField","id":"92-1","name":"Priority","value":%s},
		{"$type":%q,"id":"92-3","name":"State","value":%s,"projectCustomField":{"bundle":{"values":%s}}},
		{"$type":"SingleUserIssueCustomField","id":"94-0","name":"Assignee","value":%s},
		{"$type":"MultiVersionIssueCustomField","id":"92-4","name":"Fix versions","value":[]},
		{"$type":"SimpleIssueCustomField","id":"95-1","name":"Story points","value":3},
		{"$type":"DateIssueCustomField","id":"95-0","name":"Due Date","value":%s}]}`,
		encode(i.Key), encode(i.Summary), encode(i.Description), resolved, encode(tags),
		encode(element{Name: cmp.Or(i.Priority, "Normal")}), stateType, encode(i.state()), encode(states), assignee, due)
}

// project keeps of a value only $type and the attributes that fields names, as in "a,b(c,d)".
func project(value json.RawMessage, fields string) json.RawMessage {
	var list []json.RawMessage
	var entity map[string]json.RawMessage
	switch {
	case value[0] == '[' && json.Unmarshal(value, &list) == nil:
		for i := range list {
			list[i] = project(list[i], fields)
		}
		return encode(list)
	case value[0] != '{' || json.Unmarshal(value, &entity) != nil:
		return value
	}
	kept, depth := map[string]json.RawMessage{}, 0
	for field := range strings.SplitSeq(strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth == 0:
			return ' '
		}
		return r
	}, "$type,"+fields), " ") {
		if name, inner, _ := strings.Cut(field, "("); entity[name] != nil {
			kept[name] = project(entity[name], strings.TrimSuffix(inner, ")"))
		}
	}
	return encode(kept)
}
