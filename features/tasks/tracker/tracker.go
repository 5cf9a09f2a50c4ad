// Package tracker reads tasks from YouTrack and Bitrix24, and completes them there.
package tracker

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"bridge/config"
	"bridge/features/tasks/task"
	"bridge/internal/backoff"
	"bridge/internal/redact"
	"bridge/internal/text"
)

const (
	maxTasks    = 5000
	maxAnswer   = 32 << 20
	maxAttempts = 6
	// maxWait is the longest Retry-After that is worth making a person wait for.
	maxWait = 30 * time.Second
)

var errTooMany = text.Errorf("it lists more than %d open tasks, which is the limit", maxTasks)

// Tracker is an outside source of tasks. Its errors hold no secret.
type Tracker interface {
	// Name is the Source of its tasks.
	Name() string
	// Account differs between settings that would list different tasks.
	Account() string
	// List returns each of the user's open tasks once.
	List(ctx context.Context) ([]task.Task, error)
	// Complete closes a task, and returns the name of the state that it is then in.
	Complete(ctx context.Context, key string) (string, error)
}

// Configured returns the trackers that have an address.
func Configured(settings config.Tasks) (all []Tracker) {
	if settings.YouTrack.URL != "" {
		all = append(all, newYouTrack(settings.YouTrack))
	}
	if settings.Bitrix24.WebhookURL != "" {
		all = append(all, newBitrix24(settings.Bitrix24))
	}
	return all
}

func fingerprint(settings ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

func newTask(link task.Link, title, body string) task.Task {
	if address, err := url.Parse(link.URL); err == nil {
		address.User = nil
		link.URL = address.String()
	}
	return task.Task{
		ID: link.ID(), Source: link.Source, Link: &link, Outside: true,
		Title: text.Line(title, 500), Body: body, Status: task.Todo, Priority: task.Normal,
	}
}

// api is a JSON service. Both trackers word their errors alike.
type api struct {
	base, bearer string
	// secret is kept out of errors, and setting is where to correct it.
	secret, setting string
}

// A redirect would turn a POST into a GET, or take the secret elsewhere.
var client = &http.Client{
	Timeout:       30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// call posts a body, or gets if there is none. It tries again only when told that it is going
// too fast, since such a request has had no effect.
func call[Out any](ctx context.Context, a api, path string, body []byte) (out Out, err error) {
	hide := redact.Strict([]string{a.secret}).Known
	for attempt := 1; ; attempt++ {
		answer, err := a.send(ctx, path, body)
		if err != nil {
			return out, text.Errorf("no answer: %s", hide(err.Error()))
		}
		var fault struct {
			Code        string `json:"error"`
			Description string `json:"error_description"`
		}
		_ = json.Unmarshal(answer.body, &fault) // a proxy's error page is not JSON
		switch {
		case answer.status == http.StatusOK && fault.Code == "":
			if json.Unmarshal(answer.body, &out) != nil {
				return out, text.Errorf("its answer is not that of the API; check %s", a.setting)
			}
			return out, nil
		case attempt < maxAttempts && answer.wait <= maxWait &&
			(fault.Code == "QUERY_LIMIT_EXCEEDED" || answer.status == http.StatusTooManyRequests && fault.Code != "OPERATION_TIME_LIMIT"):
			if err := backoff.Sleep(ctx, max(answer.wait, backoff.Delay(attempt))); err != nil {
				return out, err
			}
			continue
		}
		// Words that quote the secret are left out whole, since a redaction mark alarms its reader.
		holdsSecret := func(s string) bool { return hide(s) != s }
		reasons := slices.DeleteFunc([]string{fault.Description, fault.Code, http.StatusText(answer.status)}, holdsSecret)
		why := text.Line(cmp.Or(reasons...), 200)
		if answer.status < http.StatusInternalServerError && answer.status != http.StatusTooManyRequests {
			return out, text.Errorf("HTTP %d: %s; check %s", answer.status, why, a.setting)
		}
		return out, fmt.Errorf("HTTP %d: %s", answer.status, why)
	}
}

type answer struct {
	status int
	wait   time.Duration
	body   []byte
}

func (a api) send(ctx context.Context, path string, body []byte) (_ answer, err error) {
	defer func() { err = redact.WithoutURL(err) }()
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, a.base+path, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	if a.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+a.bearer)
	}
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return answer{response.StatusCode, backoff.RetryAfter(response.Header), content}, err
}
