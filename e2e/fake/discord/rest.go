package discord

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxRequest = 25 << 20

// response is what an endpoint answers. Without a status, the connection is cut.
type response struct {
	status int
	body   []byte
}

func ok[T body](value T) response { return response{http.StatusOK, encode(value)} }

func failure(status, code int, text string) response {
	return response{status, encode(apiError{Code: code, Message: text})}
}

var (
	noContent          = response{status: http.StatusNoContent}
	badGateway         = response{http.StatusBadGateway, []byte("<html>502 Bad Gateway</html>")}
	invalidForm        = failure(http.StatusBadRequest, 50035, "Invalid Form Body")
	tooLarge           = failure(http.StatusRequestEntityTooLarge, 40005, "Request entity too large")
	unknownMessage     = failure(http.StatusNotFound, 10008, "Unknown Message")
	missingPermissions = failure(http.StatusForbidden, 50013, "Missing Permissions")
)

// endpoint runs under the lock.
type endpoint func(*http.Request) response

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /gateway/", s.gateway)
	add := func(method, path string, e endpoint) {
		for _, version := range []string{"v9", "v10"} {
			mux.Handle(fmt.Sprintf("%s /api/%s/%s", method, version, path), s.serve(method+" "+path, e))
		}
	}
	add("GET", "gateway", func(*http.Request) response { return ok(gatewayInfo{URL: s.gatewayURL()}) })
	add("GET", "gateway/bot", s.asBot(s.gatewayBot))
	add("GET", "users/@me", s.asBot(func(*http.Request) response { return ok(botUser) }))
	add("POST", "users/@me/channels", s.asBot(s.openDirect))
	add("GET", "applications/@me", s.asBot(func(*http.Request) response { return ok(object{ApplicationID}) }))
	add("PUT", "applications/"+ApplicationID+"/commands", s.asBot(s.setCommands))

	add("GET", "channels/{channel}", s.inChannel(func(_ *http.Request, c *channel) response { return ok(*c) }))
	add("POST", "channels/{channel}/typing", s.inChannel(s.typing))
	add("GET", "channels/{channel}/messages", s.inChannel(s.history))
	add("POST", "channels/{channel}/messages", s.inChannel(s.createMessage))
	add("GET", "channels/{channel}/messages/{message}", s.onMessage(s.getMessage))
	add("PATCH", "channels/{channel}/messages/{message}", s.onMessage(s.editMessage))
	add("GET", "channels/{channel}/threads/archived/public", s.inChannel(s.archived(publicThread)))
	add("GET", "channels/{channel}/users/@me/threads/archived/private", s.inChannel(s.archived(privateThread)))

	add("POST", "interactions/{id}/{token}/callback", s.callback)
	add("POST", "webhooks/"+ApplicationID+"/{token}", s.onWebhook(s.followUp))
	add("PATCH", "webhooks/"+ApplicationID+"/{token}/messages/@original", s.onWebhook(s.editOriginal))
	add("DELETE", "webhooks/"+ApplicationID+"/{token}/messages/@original", s.onWebhook(s.deleteOriginal))
	return mux
}

func (s *Server) serve(route string, e endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		data, err := io.ReadAll(io.LimitReader(r.Body, maxRequest+1))
		r.Body = io.NopCloser(bytes.NewReader(data))
		var answer response
		s.state.Do(func() {
			w.Header().Set("Date", s.now().UTC().Format(http.TimeFormat))
			switch {
			case err != nil || s.faults.offline:
			case len(data) > maxRequest:
				answer = tooLarge
			default:
				answer = s.limited(route, r, w.Header(), e)
			}
		})
		if answer.status == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body)
	}
}

// bucket counts one route's calls for one channel or interaction.
type bucket struct {
	used  int
	reset time.Time
}

func (s *Server) limited(route string, r *http.Request, header http.Header, e endpoint) response {
	if wait := s.faults.throttledUntil.Sub(s.now()); wait > 0 && r.PathValue("token") == "" {
		header.Set("X-RateLimit-Global", "true")
		return s.tooMany(header, wait, true)
	}
	key := route + r.PathValue("channel") + r.PathValue("token")
	b := s.buckets[key]
	if b == nil || !s.now().Before(b.reset) {
		b = &bucket{reset: s.now().Add(s.faults.window)}
		s.buckets[key] = b
	}
	b.used++
	wait := b.reset.Sub(s.now()).Truncate(time.Millisecond) + time.Millisecond
	header.Set("X-RateLimit-Bucket", fmt.Sprintf("%x", route))
	header.Set("X-RateLimit-Limit", strconv.Itoa(s.faults.perWindow))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(s.faults.perWindow-b.used, 0)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", wait.Seconds()))
	if b.used > s.faults.perWindow {
		return s.tooMany(header, wait, false)
	}
	return e(r)
}

func (s *Server) tooMany(header http.Header, wait time.Duration, global bool) response {
	s.seen.RateLimited++
	header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	refusal := apiError{Message: "You are being rate limited.", RetryAfter: wait.Seconds(), Global: global}
	return response{http.StatusTooManyRequests, encode(refusal)}
}

func (s *Server) asBot(e endpoint) endpoint {
	return func(r *http.Request) response {
		if r.Header.Get("Authorization") != "Bot "+Token || s.faults.fatal == closeBadToken {
			return failure(http.StatusUnauthorized, 0, "401: Unauthorized")
		}
		return e(r)
	}
}

func (s *Server) inChannel(e func(*http.Request, *channel) response) endpoint {
	return s.asBot(func(r *http.Request) response {
		c := s.channels[r.PathValue("channel")]
		if c == nil {
			return failure(http.StatusNotFound, 10003, "Unknown Channel")
		}
		if !s.may(c, View) {
			return failure(http.StatusForbidden, 50001, "Missing Access")
		}
		return e(r, c)
	})
}

func (s *Server) onMessage(e func(*http.Request, *channel, *message) response) endpoint {
	return s.inChannel(func(r *http.Request, c *channel) response {
		if m := c.find(r.PathValue("message")); m != nil {
			return e(r, c, m)
		}
		return unknownMessage
	})
}

func (s *Server) may(c *channel, p Permission) bool {
	return c.denied&p == 0 && (c.Parent == "" || s.may(s.channels[c.Parent], p))
}

func (s *Server) gatewayURL() string {
	return "ws" + strings.TrimPrefix(s.api.URL, "http") + "/gateway"
}

func (s *Server) gatewayBot(*http.Request) response {
	info := gatewayInfo{URL: s.gatewayURL()}
	info.Limit.Total, info.Limit.Remaining, info.Limit.ResetAfter = dailyLogins, s.faults.loginsLeft, s.faults.loginsReset.Milliseconds()
	return ok(info)
}

func (s *Server) openDirect(r *http.Request) response {
	var request struct {
		Recipient string `json:"recipient_id"`
	}
	if json.NewDecoder(r.Body).Decode(&request) != nil || number(request.Recipient) <= userBase {
		return failure(http.StatusBadRequest, 50033, "Invalid Recipient(s)")
	}
	return ok(*s.direct(int(number(request.Recipient) - userBase)))
}

func (s *Server) typing(*http.Request, *channel) response {
	s.seen.Typing++
	return noContent
}

var commandName = regexp.MustCompile(`^[-_'\p{Ll}\p{Lo}\p{N}]{1,32}$`)

func validCommands(commands []Command, most int) bool {
	names := map[string]bool{}
	for _, c := range commands {
		if names[c.Name] || !commandName.MatchString(c.Name) || !fits(c.Description, 1, 100) || !validCommands(c.Options, 25) {
			return false
		}
		for _, description := range c.Localized {
			if !fits(description, 1, 100) {
				return false
			}
		}
		names[c.Name] = true
	}
	return len(commands) <= most
}

func (s *Server) setCommands(r *http.Request) response {
	var commands []Command
	if json.NewDecoder(r.Body).Decode(&commands) != nil || commands == nil || !validCommands(commands, 100) {
		return invalidForm
	}
	s.commands = commands
	return ok(commands)
}

func pageLimit(r *http.Request) (limit int, valid bool) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "50"))
	return limit, err == nil && 1 <= limit && limit <= 100
}

// archived lists public threads by when they were archived, and private ones by id, newest first.
func (s *Server) archived(kind int) func(*http.Request, *channel) response {
	return func(r *http.Request, parent *channel) response {
		limit, valid := pageLimit(r)
		if !valid {
			return invalidForm
		}
		if !s.may(parent, ReadHistory) {
			return missingPermissions
		}
		rank, before := func(c *channel) uint64 { return number(c.ID) }, number(r.FormValue("before"))
		if kind == publicThread {
			rank = func(c *channel) uint64 { return uint64(c.Thread.Changed.UnixNano()) }
			if at, err := time.Parse(time.RFC3339, r.FormValue("before")); err == nil {
				before = uint64(at.UnixNano())
			}
		}
		threads := []*channel{}
		for _, c := range s.channels {
			if c.Parent == parent.ID && c.Type == kind && c.Thread.Archived && (before == 0 || rank(c) < before) {
				threads = append(threads, c)
			}
		}
		slices.SortFunc(threads, func(a, b *channel) int { return cmp.Compare(rank(b), rank(a)) })
		return ok(threadList{Threads: threads[:min(limit, len(threads))], More: len(threads) > limit})
	}
}
