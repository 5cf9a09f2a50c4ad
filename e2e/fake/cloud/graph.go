package cloud

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bridge/e2e/fake/mail"
)

// Graph is Microsoft Graph for one account, with its default calendar and an empty one that is read-only.
type Graph struct {
	*Issuer
	CalendarURL string
	// PageSize is the most that a page holds, and NextHost is where further pages are said to be. Set them before any request.
	PageSize int
	NextHost string

	state sync.Mutex
	// events has single events, series and changed occurrences. The id of an occurrence is its series', a dot and its day.
	events    map[string]properties
	cancelled map[string][]string
	clock     int
	throttled int
	requests  []string
}

// NewGraph starts one that stops with the test.
func NewGraph(t testing.TB) *Graph {
	g := &Graph{Issuer: newIssuer(t, true), PageSize: 2, events: map[string]properties{}, cancelled: map[string][]string{}}
	g.NextHost = serve(t, g)
	g.CalendarURL = g.NextHost + "/v1.0"
	return g
}

// Put makes or changes an event as Outlook would. It may set properties that are read-only.
func (g *Graph) Put(t testing.TB, id, event string) {
	t.Helper()
	g.state.Lock()
	defer g.state.Unlock()
	var given properties
	if err := json.Unmarshal([]byte(event), &given); err != nil {
		t.Fatal(err)
	}
	if err := g.store(id, given); err != nil {
		t.Fatal(err)
	}
}

// Throttle answers the next requests with 429.
func (g *Graph) Throttle(requests int) {
	g.state.Lock()
	defer g.state.Unlock()
	g.throttled = requests
}

// Requests returns those that have been carried out since the last call, each as its method, the end of its path and its body.
func (g *Graph) Requests() (all []string) {
	g.state.Lock()
	defer g.state.Unlock()
	all, g.requests = g.requests, nil
	return all
}

// find makes up an occurrence that has not been changed. It takes every day for one that the series has.
func (g *Graph) find(id string) properties {
	seriesID, day, _ := strings.Cut(id, ".")
	series := g.events[seriesID]
	if g.events[id] != nil || series["recurrence"] == nil || slices.Contains(g.cancelled[seriesID], "OID."+id) {
		return g.events[id]
	}
	e := maps.Clone(series)
	delete(e, "recurrence")
	start, zone, _ := series.moment("start")
	end, _, _ := series.moment("end")
	at, _ := time.ParseInLocation(wallLayout, day+start.Format("T15:04:05"), start.Location())
	e["start"], _ = json.Marshal(dateTime{at.Format(wallLayout), zone})
	e["end"], _ = json.Marshal(dateTime{at.Add(end.Sub(start)).Format(wallLayout), zone})
	for name, value := range map[string]string{
		"id": id, "type": "exception", "occurrenceId": "OID." + id, "originalStart": at.UTC().Format(time.RFC3339), "iCalUId": id,
	} {
		e.set(name, value)
	}
	return e
}

func (g *Graph) store(id string, given properties) error {
	e := maps.Clone(g.find(id))
	if e == nil {
		e = properties{"isOrganizer": []byte("true"), "isReminderOn": []byte("true"), "reminderMinutesBeforeStart": []byte("15")}
		e.set("id", id)
		e.set("iCalUId", id)
		e.set("type", "singleInstance")
	}
	maps.Copy(e, given)
	if err := e.check(); err != nil {
		return err
	}
	if _, zone, _ := e.moment("start"); given["start"] != nil && given["originalStartTimeZone"] == nil {
		e.set("originalStartTimeZone", zone)
	}
	if given["recurrence"] != nil {
		e.set("type", "seriesMaster")
		g.forgetOccurrences(id)
	}
	g.events[id] = e
	g.touch(id)
	return nil
}

func (g *Graph) forgetOccurrences(id string) {
	maps.DeleteFunc(g.events, func(other string, _ properties) bool { return strings.HasPrefix(other, id+".") })
	delete(g.cancelled, id)
}

// touch gives an event a new ETag, and its series too.
func (g *Graph) touch(id string) {
	series, _, _ := strings.Cut(id, ".")
	g.clock++
	for _, e := range []properties{g.events[id], g.events[series]} {
		if e != nil {
			e.set("@odata.etag", fmt.Sprintf(`W/"%d"`, g.clock))
		}
	}
}

func fail(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"code":%q,"message":"A message that is not to be shown."}}`, code)
}

func (g *Graph) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.state.Lock()
	defer g.state.Unlock()
	w.Header().Set("Content-Type", "application/json")
	path, inMain := strings.CutPrefix(r.URL.Path, "/v1.0/me/calendars/AAMk-main=/events")
	id, verb, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	unknown := func(name string) bool { return !slices.Contains(writable, name) && !slices.Contains(readOnly, name) }
	switch wanted := r.Header.Get("If-Match"); {
	case !g.admits(r):
		fail(w, http.StatusUnauthorized, "InvalidAuthenticationToken")
	case g.throttled > 0:
		g.throttled--
		w.Header().Set("Retry-After", "0")
		fail(w, http.StatusTooManyRequests, "ApplicationThrottled")
	case r.URL.Path == "/v1.0/me/calendars":
		fmt.Fprintf(w, `{"value":[{"id":"AAMk-days=","name":"Birthdays","canEdit":false},`+
			`{"id":"AAMk-main=","name":"Calendar","canEdit":true,"isDefaultCalendar":true,"owner":{"address":%q}}]}`, mail.Bot)
	case r.URL.Path == "/v1.0/me/calendars/AAMk-days=/events" && r.Method == http.MethodGet:
		fmt.Fprint(w, `{"value":[]}`)
	case !inMain || id != "" && g.find(id) == nil:
		fail(w, http.StatusNotFound, "ErrorItemNotFound")
	case wanted != "" && wanted != g.find(id).text("@odata.etag"):
		fail(w, http.StatusPreconditionFailed, "ErrorIrresolvableConflict")
	case r.Method != http.MethodGet:
		g.change(w, r, id, verb)
	case slices.ContainsFunc(strings.Split(r.FormValue("$select"), ","), unknown):
		fail(w, http.StatusBadRequest, "RequestBroker--ParseUri")
	default:
		g.requests = append(g.requests, "GET "+path)
		g.read(w, r, id, verb)
	}
}

func (g *Graph) read(w http.ResponseWriter, r *http.Request, id, verb string) {
	query := r.URL.Query()
	show := func(id string) properties {
		asText := strings.Contains(r.Header.Get("Prefer"), `outlook.body-content-type="text"`)
		return g.find(id).shown(strings.Split(query.Get("$select"), ","), asText)
	}
	ids := slices.Sorted(maps.Keys(g.events))
	switch {
	case id == "":
		ids = slices.DeleteFunc(ids, func(id string) bool { return strings.Contains(id, ".") })
	case verb == "instances":
		from, early := time.Parse(time.RFC3339, query.Get("startDateTime"))
		to, late := time.Parse(time.RFC3339, query.Get("endDateTime"))
		if cmp.Or(early, late) != nil {
			fail(w, http.StatusBadRequest, "ErrorInvalidParameter")
			return
		}
		for ids = nil; from.Before(to); from = from.AddDate(0, 0, 1) {
			if occurrence := id + from.Format(".2006-01-02"); g.find(occurrence) != nil {
				ids = append(ids, occurrence)
			}
		}
	default:
		e := show(id)
		if query.Get("$expand") == "exceptionOccurrences" {
			var exceptions []properties
			for _, other := range slices.DeleteFunc(ids, func(other string) bool { return !strings.HasPrefix(other, id+".") }) {
				exceptions = append(exceptions, show(other))
			}
			e["exceptionOccurrences"], _ = json.Marshal(exceptions)
			e["cancelledOccurrences"], _ = json.Marshal(g.cancelled[id])
		}
		_ = json.NewEncoder(w).Encode(e)
		return
	}
	var page struct {
		Value []properties `json:"value"`
		Next  string       `json:"@odata.nextLink,omitempty"`
	}
	skip, _ := strconv.Atoi(query.Get("$skip"))
	top, _ := strconv.Atoi(cmp.Or(query.Get("$top"), "10"))
	end := min(skip+min(top, g.PageSize), len(ids))
	for _, id := range ids[skip:end] {
		page.Value = append(page.Value, show(id))
	}
	if query.Set("$skip", strconv.Itoa(end)); end < len(ids) {
		page.Next = g.NextHost + r.URL.Path + "?" + query.Encode()
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (g *Graph) change(w http.ResponseWriter, r *http.Request, id, verb string) {
	body, _ := io.ReadAll(r.Body)
	g.requests = append(g.requests, strings.Join(strings.Fields(r.Method+" "+id+" "+verb+" "+string(body)), " "))
	var given properties
	malformed := json.Unmarshal(body, &given) != nil || r.Header.Get("Content-Type") != "application/json"
	response := map[string]string{"accept": "accepted", "tentativelyAccept": "tentativelyAccepted", "decline": "declined"}[verb]
	switch {
	case verb != "" && (malformed || response == "" || r.Method != http.MethodPost || string(g.find(id)["isOrganizer"]) == "true"):
		fail(w, http.StatusBadRequest, "ErrorInvalidRequest")
	case r.Method == http.MethodDelete || verb == "decline":
		if series, _, isOccurrence := strings.Cut(id, "."); isOccurrence {
			g.cancelled[series] = append(g.cancelled[series], "OID."+id)
		}
		delete(g.events, id)
		g.forgetOccurrences(id)
		g.touch(id)
		w.WriteHeader(http.StatusNoContent)
	case verb != "":
		_ = g.store(id, properties{"responseStatus": fmt.Appendf(nil, `{"response":%q}`, response)}) // It was valid before.
		w.WriteHeader(http.StatusAccepted)
	default:
		fixed := func(name string) bool { return !slices.Contains(writable, name) || name == "transactionId" && id != "" }
		malformed = malformed || slices.ContainsFunc(slices.Collect(maps.Keys(given)), fixed) || (id == "") != (r.Method == http.MethodPost)
		id = cmp.Or(id, fmt.Sprintf("AAMk-%d=", g.clock))
		if malformed || g.store(id, given) != nil {
			fail(w, http.StatusBadRequest, "ErrorInvalidRequest")
			return
		}
		_ = json.NewEncoder(w).Encode(g.events[id].shown(slices.Concat(writable, readOnly), false))
	}
}
