package model

import (
	"net/http"
	"strings"
	"testing"
)

func TestHistoriesThatRealServersRefuseAreRefused(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"done"}`
	)
	server := New(t)
	for _, c := range []struct {
		messages []string
		want     int
	}{
		{[]string{user, call, result, user}, http.StatusOK},
		{[]string{user, call}, http.StatusBadRequest},
		{[]string{user, result}, http.StatusBadRequest},
		{[]string{user, call, user, result}, http.StatusBadRequest},
		{[]string{user, call, result, result}, http.StatusBadRequest},
		{[]string{user, strings.Replace(call, `"{}"`, `"{"`, 1), result}, http.StatusBadRequest},
	} {
		body := `{"stream":true,"messages":[` + strings.Join(c.messages, ",") + `]}`
		response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("got %d for %s", response.StatusCode, body)
		}
	}
}
