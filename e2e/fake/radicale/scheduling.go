package radicale

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Scheduler is a proxy that adds the scheduling of RFC 6638 for one user, since Radicale has none. It
// refuses what that forbids, and notes the messages that a server would send.
type Scheduler struct {
	URL     string
	address string

	mu   sync.Mutex
	sent []string
}

// Sent returns the messages since the last call, in order, each as its method and its recipient. A reply has its answer too.
func (s *Scheduler) Sent() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	sent := s.sent
	s.sent = nil
	return sent
}

var missingOutbox = regexp.MustCompile(`<C:schedule-outbox-URL ?/>`)

// Scheduling starts a Scheduler for the user with a mail address.
func (s *Server) Scheduling(t testing.TB, address string) *Scheduler {
	t.Helper()
	target, err := url.Parse(s.WithAddress(t, address))
	must(t, err)
	scheduler := &Scheduler{address: address}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ask := func(method, body string, header http.Header) *httptest.ResponseRecorder {
			req, answer := httptest.NewRequestWithContext(r.Context(), method, r.URL.String(), strings.NewReader(body)), httptest.NewRecorder()
			req.Header = header
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(answer, req)
			return answer
		}
		body, _ := io.ReadAll(r.Body) // Radicale refuses one that is cut short
		var messages []string
		if r.Method == http.MethodPut || r.Method == http.MethodDelete {
			var refusal string
			old := ask(http.MethodGet, "", http.Header{"Authorization": r.Header["Authorization"]}).Body.String()
			if messages, refusal = scheduler.schedule(readEvent(old), readEvent(string(body))); refusal != "" {
				http.Error(w, refusal, http.StatusForbidden)
				return
			}
		}
		answer := ask(r.Method, string(body), r.Header)
		if answer.Code/100 == 2 {
			scheduler.mu.Lock()
			scheduler.sent = append(scheduler.sent, messages...)
			scheduler.mu.Unlock()
		}
		for _, name := range []string{"Content-Type", "Location", "ETag"} {
			// A server that has sent something changes the stored event, and so gives no ETag.
			if value := answer.Header().Get(name); value != "" && len(messages) == 0 {
				w.Header().Set(name, value)
			}
		}
		page := answer.Body.String()
		if missingOutbox.MatchString(page) {
			const set = "<C:calendar-user-address-set>"
			page = strings.Replace(missingOutbox.ReplaceAllString(page, ""), set,
				"<C:schedule-outbox-URL><href>/outbox/</href></C:schedule-outbox-URL>"+set, 1)
		}
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, page) // the client may have gone
	}))
	t.Cleanup(front.Close)
	scheduler.URL = front.URL
	return scheduler
}

// party is an organiser or an attendee. served says that the server is their SCHEDULE-AGENT.
type party struct {
	address, answer string
	served          bool
}

type event struct {
	organiser party
	attendees []party
	// shared has the values that only the organiser may change.
	shared    []string
	hasMethod bool
}

var (
	alarms      = regexp.MustCompile(`(?s)BEGIN:VALARM.*?END:VALARM|BEGIN:VTIMEZONE.*?END:VTIMEZONE`)
	contentLine = regexp.MustCompile(`(?m)^([A-Z-]+)([^:\n]*):([^\r\n]*)`)
	partStat    = regexp.MustCompile(`PARTSTAT=([A-Z-]+)`)
)

func readEvent(data string) (e event) {
	for _, line := range contentLine.FindAllStringSubmatch(alarms.ReplaceAllString(strings.ReplaceAll(data, "\r\n ", ""), ""), -1) {
		p := party{address: strings.TrimPrefix(line[3], "mailto:"), answer: "NEEDS-ACTION"}
		p.served = !strings.Contains(line[2], "SCHEDULE-AGENT=") || strings.Contains(line[2], "SCHEDULE-AGENT=SERVER")
		if answer := partStat.FindStringSubmatch(line[2]); answer != nil {
			p.answer = answer[1]
		}
		switch line[1] {
		case "METHOD":
			e.hasMethod = true
		case "ORGANIZER":
			e.organiser = p
		case "ATTENDEE":
			e.attendees, e.shared = append(e.attendees, p), append(e.shared, p.address)
		case "UID", "SUMMARY", "LOCATION", "DESCRIPTION", "DTSTART", "DTEND", "DURATION", "RRULE", "EXDATE", "SEQUENCE":
			e.shared = append(e.shared, line[1]+line[3])
		}
	}
	slices.Sort(e.shared)
	return e
}

func (e event) attendee(address string) party {
	if at := slices.IndexFunc(e.attendees, func(p party) bool { return p.address == address }); at >= 0 {
		return e.attendees[at]
	}
	return party{}
}

// schedule returns the messages that a change causes, or the precondition that it breaks.
func (s *Scheduler) schedule(old, now event) (messages []string, refusal string) {
	switch {
	case now.hasMethod:
		return nil, "valid-calendar-object-resource"
	case old.organiser.address == s.address || now.organiser.address == s.address:
		return s.asOrganiser(old, now)
	case old.attendee(s.address).address == "" && now.attendee(s.address).address == "":
		return nil, ""
	case now.shared == nil && old.organiser.served:
		return []string{"REPLY " + old.organiser.address + " DECLINED"}, ""
	case old.shared != nil && now.shared != nil && !slices.Equal(old.shared, now.shared):
		return nil, "allowed-attendee-scheduling-object-change"
	case now.organiser.served && old.attendee(s.address).answer != now.attendee(s.address).answer:
		return []string{"REPLY " + now.organiser.address + " " + now.attendee(s.address).answer}, ""
	}
	return nil, ""
}

func (s *Scheduler) asOrganiser(old, now event) (messages []string, refusal string) {
	for _, p := range old.attendees {
		if p.served && p.address != s.address && now.attendee(p.address).address == "" {
			messages = append(messages, "CANCEL "+p.address)
		}
	}
	for _, p := range now.attendees {
		switch {
		case !p.served || p.address == s.address:
		case p.answer != "NEEDS-ACTION" && p.answer != old.attendee(p.address).answer:
			return nil, "allowed-organizer-scheduling-object-change"
		case !slices.Equal(old.shared, now.shared):
			messages = append(messages, "REQUEST "+p.address)
		}
	}
	slices.Sort(messages)
	return slices.Compact(messages), ""
}
