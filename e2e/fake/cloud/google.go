package cloud

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"bridge/e2e/fake/mail"
)

// Google is the CalDAV endpoint of one account, with its main calendar and an empty shared one.
type Google struct {
	*Issuer
	// CalendarURL is the user's principal.
	CalendarURL string

	state  sync.Mutex
	events map[string]googleEvent
	clock  int
}

// googleEvent has no data once it is deleted.
type googleEvent struct {
	data           string
	etag, sequence int
}

const (
	googleHome = "/caldav/v2/" + mail.Bot + "/"
	googleMain = googleHome + "events/"
)

// NewGoogle starts one that stops with the test.
func NewGoogle(t testing.TB) *Google {
	g := &Google{Issuer: newIssuer(t, false), events: map[string]googleEvent{}}
	g.CalendarURL = serve(t, g) + googleHome + "user"
	return g
}

func (g *Google) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.state.Lock()
	defer g.state.Unlock()
	body, _ := io.ReadAll(r.Body)
	switch {
	case !g.admits(r):
		w.WriteHeader(http.StatusUnauthorized)
	case r.Header.Get("If-None-Match") != "":
		w.WriteHeader(http.StatusBadRequest)
	case r.Method == "PROPFIND" || r.Method == "REPORT":
		w.WriteHeader(http.StatusMultiStatus)
		const namespaces = `xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav" xmlns:s="http://calendarserver.org/ns/"`
		fmt.Fprintf(w, "<multistatus %s>%s</multistatus>", namespaces, g.describe(r.URL.Path, string(body)))
	default:
		w.WriteHeader(g.object(r, string(body), w.Header()))
		if r.Method == http.MethodGet {
			fmt.Fprint(w, g.events[r.URL.Path].data)
		}
	}
}

func (g *Google) describe(path, query string) (all string) {
	href := func(path string) string { return "<href>" + strings.ReplaceAll(path, "@", "%40") + "</href>" }
	response := func(path, properties string) string {
		return "<response>" + href(path) + "<propstat><status>HTTP/1.1 200 OK</status><prop>" + properties + "</prop></propstat></response>"
	}
	const calendar = "<resourcetype><collection/><c:calendar/></resourcetype><displayname>%s</displayname><s:getctag>%d</s:getctag>"
	switch path {
	case googleHome + "user":
		return response(path, "<c:calendar-home-set>"+href(googleHome)+"</c:calendar-home-set>")
	case googleHome:
		return response(path, "<resourcetype><collection/></resourcetype>") + response(googleMain, fmt.Sprintf(calendar, mail.Bot, g.clock)) +
			response("/caldav/v2/club@group.calendar.google.com/events/", fmt.Sprintf(calendar, "A club", 1))
	}
	for at, e := range g.events {
		etag := fmt.Sprintf(`<getetag>"%d"</getetag>`, e.etag)
		switch {
		case path != googleMain:
		case strings.Contains(query, "calendar-query"):
			all += response(at, etag)
		case !strings.Contains(query, strings.TrimPrefix(at, googleMain)):
		case e.data == "":
			all += "<response>" + href(at) + "<status>HTTP/1.1 404 Not Found</status></response>"
		default:
			all += response(at, etag+"<c:calendar-data>"+html.EscapeString(e.data)+"</c:calendar-data>")
		}
	}
	return all
}

// object stores an event under its UID, whatever its path, and gives no ETag for a PUT.
func (g *Google) object(r *http.Request, data string, header http.Header) int {
	e := g.events[r.URL.Path]
	etag := fmt.Sprintf(`"%d"`, e.etag)
	switch wanted := r.Header.Get("If-Match"); {
	case e.data == "" && r.Method != http.MethodPut || !strings.HasPrefix(r.URL.Path, googleMain):
		return http.StatusNotFound
	case wanted != "" && wanted != etag:
		return http.StatusPreconditionFailed
	case r.Method == http.MethodGet:
		header.Set("ETag", etag)
		return http.StatusOK
	case r.Method == http.MethodDelete:
		g.clock++
		g.events[r.URL.Path] = googleEvent{etag: g.clock, sequence: e.sequence + 1}
		return http.StatusNoContent
	}
	property := func(name string) string {
		return strings.TrimPrefix(regexp.MustCompile(`(?m)^`+name+`:\S+`).FindString(data), name+":")
	}
	sequence, _ := strconv.Atoi(property("SEQUENCE"))
	if sequence < e.sequence {
		return http.StatusConflict
	}
	g.clock++
	g.events[googleMain+property("UID")+".ics"] = googleEvent{data, g.clock, sequence}
	return http.StatusCreated
}
