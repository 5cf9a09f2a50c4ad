package calendar

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"bridge/features/calendar/graph"
	"bridge/internal/text"
)

// outlook presents the calendars of Microsoft Graph as CalDAV's are: an event is iCalendar data at calendar/NAME.ics.
type outlook struct {
	*remote
	// ids has Graph's id of the event at each address that has been seen.
	ids sync.Map

	mu sync.Mutex
	// owner has the user's addresses, in lower case.
	owner []string
}

// madeHere begins the transactionId of an event that Bridge made. That holds its name, since Graph chooses the id.
const madeHere = "bridge "

func eventName(e graph.Event) string {
	if parts := strings.Fields(e.TransactionID); strings.HasPrefix(e.TransactionID, madeHere) && len(parts) == 3 && e.IsOrganizer {
		return path.Base(parts[1])
	}
	return digest(e.ID)[:32] + ".ics"
}

// eventTag changes with the event, and with any of its occurrences.
func eventTag(e graph.Event) string {
	tags := append([]string{e.ETag}, e.Cancelled...)
	for _, exception := range e.Exceptions {
		tags = append(tags, exception.ETag)
	}
	slices.Sort(tags)
	return `"` + digest(strings.Join(tags, " ")) + `"`
}

const (
	// An ordinary id changes when its event changes folders.
	preferHTML = `IdType="ImmutableId"`
	preferText = preferHTML + `, outlook.body-content-type="text"`
)

func withQuery(address *url.URL, query string) *url.URL {
	address = new(*address)
	address.RawQuery = query
	return address
}

func eventAddress(calendar *url.URL, id string) *url.URL {
	return calendar.JoinPath("events", url.PathEscape(id))
}

// call explains a failure by Graph's code for it, and never by its message.
func (o *outlook) call(ctx context.Context, method string, to *url.URL, prefer, etag, body string) (string, error) {
	got, err := o.do(ctx, method, to, body, "Prefer", prefer, "If-Match", etag, "Content-Type", "application/json")
	var failure struct{ Error struct{ Code string } }
	if err == nil || json.Unmarshal([]byte(got.body), &failure) != nil || failure.Error.Code == "" {
		return got.body, err
	}
	if failure.Error.Code == "ErrorOccurrenceCrossingBoundary" {
		return "", text.Errorf("%w: Outlook does not move an occurrence to or past the day of its neighbour", err)
	}
	return "", text.Errorf("%w (%.60q)", err, failure.Error.Code)
}

func decodeGraph[T any](body string, err error) (value T, _ error) {
	if err == nil && json.Unmarshal([]byte(body), &value) != nil {
		err = text.Errorf("the server's answer is not that of Microsoft Graph")
	}
	return value, err
}

// listGraph follows a list to its last page.
func listGraph[T any](ctx context.Context, o *outlook, next string) (all []T, _ error) {
	type page struct {
		Value []T
		Next  string `json:"@odata.nextLink"`
	}
	for seen := map[string]bool{}; next != ""; {
		address, err := url.Parse(next)
		if err != nil || seen[next] {
			return nil, text.Errorf("the server redirects in a circle")
		}
		seen[next] = true
		got, err := decodeGraph[page](o.call(ctx, http.MethodGet, address, preferText, "", ""))
		if err != nil {
			return nil, err
		}
		all, next = append(all, got.Value...), got.Next
	}
	return all, nil
}

func (o *outlook) addresses() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.owner
}

// sync returns the calendars, the default one first, and reads in full only what has changed since old.
func (o *outlook) sync(ctx context.Context, old []*collection) (all []*collection, _ error) {
	type calendar struct {
		ID, Name                   string
		CanEdit, IsDefaultCalendar bool
		Owner                      graph.Mailbox
	}
	calendars := o.address.JoinPath("me", "calendars")
	found, err := listGraph[calendar](ctx, o, withQuery(calendars, "$select=id,name,canEdit,isDefaultCalendar,owner&$top=100").String())
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(found, func(c calendar) bool { return c.IsDefaultCalendar }); i >= 0 {
		found = slices.Concat(found[i:i+1], found[:i], found[i+1:])
		o.mu.Lock()
		o.owner = slices.Compact([]string{o.signIn.Address, cmp.Or(strings.ToLower(found[0].Owner.Address), o.signIn.Address)})
		o.mu.Unlock()
	}
	for _, f := range found {
		c := &collection{name: f.Name, address: calendars.JoinPath(url.PathEscape(f.ID)), writable: f.CanEdit, user: o.addresses()}
		if i := slices.IndexFunc(old, func(was *collection) bool { return was.address.String() == c.address.String() }); i >= 0 {
			c.objects = old[i].objects
		}
		c.failure = o.download(ctx, c)
		all = append(all, c)
	}
	return all, nil
}

// list returns the single events and the series of a calendar.
func (o *outlook) list(ctx context.Context, calendar *url.URL, query string) ([]graph.Event, error) {
	events, err := listGraph[graph.Event](ctx, o, withQuery(calendar.JoinPath("events"), query).String())
	for _, e := range events {
		o.ids.Store(calendar.JoinPath(eventName(e)).String(), e.ID)
	}
	return events, err
}

const (
	listTags   = "$select=id,transactionId,isOrganizer,type&$top=1000"
	listEvents = "$select=" + graph.EventProperties + "&$top=250"
	// fewEvents is the most changed events that are read one by one.
	fewEvents = 10
)

// download gives c its present objects, or leaves it as it is. They are held by Graph's id.
func (o *outlook) download(ctx context.Context, c *collection) (err error) {
	changed := func(e graph.Event) bool { return c.objects[e.ID] == nil || c.objects[e.ID].etag != e.ETag }
	var listed []graph.Event
	if c.objects != nil {
		if listed, err = o.list(ctx, c.address, listTags); err != nil {
			return err
		}
	}
	unchanged := len(slices.DeleteFunc(slices.Clone(listed), changed))
	whole := c.objects == nil || len(listed)-unchanged > fewEvents
	if whole {
		if listed, err = o.list(ctx, c.address, listEvents); err != nil {
			return err
		}
	}
	objects := map[string]*object{}
	for _, e := range listed {
		if !changed(e) {
			objects[e.ID] = c.objects[e.ID]
			continue
		}
		if !whole || e.IsSeries() {
			if e, err = o.event(ctx, c.address, e.ID); errors.Is(err, status(http.StatusNotFound)) {
				continue // It has been deleted meanwhile.
			} else if err != nil {
				return err
			}
		}
		made := &object{etag: e.ETag}
		data, err := graph.Present(e, c.user, nil)
		if err == nil {
			made, err = newObject(data, e.ETag)
		}
		if err != nil {
			made.Faults = []error{err}
		}
		made.address, objects[e.ID] = c.address.JoinPath(eventName(e)), made
	}
	c.objects = objects
	return nil
}

// event reads one with its changed and cancelled occurrences.
func (o *outlook) event(ctx context.Context, calendar *url.URL, id string) (graph.Event, error) {
	address := withQuery(eventAddress(calendar, id), "$select="+graph.SeriesProperties+"&$expand=exceptionOccurrences")
	e, err := decodeGraph[graph.Event](o.call(ctx, http.MethodGet, address, preferText, "", ""))
	if err != nil {
		return e, err
	}
	more, err := listGraph[graph.Event](ctx, o, e.MoreExceptions)
	e.Exceptions = append(e.Exceptions, more...)
	return e, err
}

func calendarOf(object *url.URL) *url.URL { return object.JoinPath("..") }

// open reads the event at an address afresh, with all that Undo would need.
func (o *outlook) open(ctx context.Context, at *url.URL) (e graph.Event, _ answer, err error) {
	calendar := calendarOf(at)
	id, known := o.ids.Load(at.String())
	if !known {
		if _, err := o.list(ctx, calendar, listTags); err != nil {
			return e, answer{}, err
		}
		if id, known = o.ids.Load(at.String()); !known {
			return e, answer{}, status(http.StatusNotFound)
		}
	}
	if e, err = o.event(ctx, calendar, id.(string)); err != nil {
		return e, answer{}, err
	}
	address := withQuery(eventAddress(calendar, e.ID), "$select="+graph.KeptProperties)
	kept, err := decodeGraph[graph.Kept](o.call(ctx, http.MethodGet, address, preferHTML, "", ""))
	if err != nil {
		return e, answer{}, err
	}
	data, err := graph.Present(e, o.addresses(), &kept)
	return e, answer{at, data, eventTag(e)}, err
}

// write is [source.write] for Graph.
func (o *outlook) write(ctx context.Context, to *url.URL, etag, data string) (_ string, err error) {
	var e graph.Event
	var old answer
	if etag != "" {
		if e, old, err = o.open(ctx, to); errors.Is(err, status(http.StatusNotFound)) {
			return "", text.Errorf("%w: the event is no longer in the calendar; look in Outlook's Deleted Items", err)
		} else if err != nil {
			return "", err
		}
		if old.etag != etag {
			return "", status(http.StatusPreconditionFailed)
		}
	}
	steps, err := graph.Plan(old.body, data, o.addresses())
	if err != nil {
		return "", err
	}
	for i, step := range steps {
		if e.ID == "" {
			e, err = o.create(ctx, to, *step.Write)
		} else {
			err = o.take(ctx, calendarOf(to), e, step)
		}
		if err != nil && i > 0 {
			return "", text.Errorf("%w; only a part of the change was made, so look at the agenda", err)
		} else if err != nil {
			return "", inDoubt(err)
		}
	}
	if data == "" {
		return "", nil
	}
	// A declined event leaves the calendar, and then Undo refuses.
	if e, err = o.event(ctx, calendarOf(to), e.ID); err == nil {
		return eventTag(e), nil
	}
	return unknownTag, nil
}

func (o *outlook) create(ctx context.Context, at *url.URL, fields graph.Fields) (graph.Event, error) {
	// Graph makes one event for each transactionId, so a name that is used again needs a new one.
	fields.TransactionID = madeHere + path.Base(at.Path) + " " + rand.Text()
	e, err := decodeGraph[graph.Event](o.send(ctx, http.MethodPost, calendarOf(at).JoinPath("events"), "", fields))
	if err == nil {
		o.ids.Store(at.String(), e.ID)
	}
	return e, err
}

func (o *outlook) send(ctx context.Context, method string, to *url.URL, etag string, fields graph.Fields) (string, error) {
	body, err := json.Marshal(fields)
	if err != nil {
		return "", err
	}
	return o.call(ctx, method, to, preferText, etag, string(body))
}

func (o *outlook) take(ctx context.Context, calendar *url.URL, e graph.Event, step graph.Step) (err error) {
	if step.Day != "" {
		if e, err = o.occurrence(ctx, calendar, e, step.Day); err != nil {
			return err
		}
	}
	address := eventAddress(calendar, e.ID)
	switch {
	case step.Delete:
		_, err = o.call(ctx, http.MethodDelete, address, preferText, e.ETag, "")
	case step.Write != nil:
		_, err = o.send(ctx, http.MethodPatch, address, e.ETag, *step.Write)
	default:
		_, err = o.call(ctx, http.MethodPost, address.JoinPath(step.Answer), preferText, "", `{"sendResponse":true}`)
	}
	return err
}

// occurrence finds the one that a series has on a day. It is read afresh, since each step changes the ETags of a series.
func (o *outlook) occurrence(ctx context.Context, calendar *url.URL, series graph.Event, day string) (graph.Event, error) {
	onDay := func(e graph.Event) bool { return series.DayOf(e) == day }
	if i := slices.IndexFunc(series.Exceptions, onDay); i >= 0 {
		address := withQuery(eventAddress(calendar, series.Exceptions[i].ID), "$select=id")
		return decodeGraph[graph.Event](o.call(ctx, http.MethodGet, address, preferText, "", ""))
	}
	date, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return graph.Event{}, err
	}
	// No zone is a day away from UTC.
	query := "startDateTime=" + date.AddDate(0, 0, -1).Format(time.RFC3339) + "&endDateTime=" + date.AddDate(0, 0, 2).Format(time.RFC3339) +
		"&$select=id,occurrenceId,originalStart"
	near, err := listGraph[graph.Event](ctx, o, withQuery(eventAddress(calendar, series.ID).JoinPath("instances"), query).String())
	if i := slices.IndexFunc(near, onDay); i >= 0 {
		return near[i], nil
	}
	return graph.Event{}, cmp.Or(err, error(status(http.StatusNotFound)))
}
