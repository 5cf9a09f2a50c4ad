package calendar

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"bridge/features/calendar/ics"
	"bridge/internal/text"
)

// object is one CalDAV event, or a whole ICS file.
type object struct {
	ics.Calendar
	address *url.URL
	etag    string
}

func newObject(data, etag string) (*object, error) {
	parsed, err := ics.Parse(data)
	if err != nil {
		return &object{}, err
	}
	return &object{Calendar: *parsed, etag: etag}, nil
}

// collection is one calendar of a source. It does not change once it has been handed out.
type collection struct {
	name     string
	address  *url.URL
	writable bool
	// user has the addresses that the server knows its user by.
	user []string
	// tag changes when any of the objects does.
	tag     string
	objects map[string]*object
	failure error
	// guessed names the encoding of a file that does not declare one and is not UTF-8.
	guessed string
}

// snapshot is a source as it was last read, and why the latest reading failed, if it did.
type snapshot struct {
	collections []*collection
	checked     time.Time
	took        time.Duration
	failure     error
}

// source is a CalDAV account, an ICS address or an ICS file, with a copy of its events.
type source struct {
	name string
	// key is what it was made from.
	key connection
	// Exactly one of these is set.
	remote *server
	open   func() (*os.File, error)

	// busy lets one check or write run at a time, and guards what discovery has found.
	busy    sync.Mutex
	account *account
	feed    bool

	mu   sync.Mutex
	last snapshot
	// checking is closed when the present check ends.
	checking chan struct{}
}

const (
	// If a source was checked within recently, a read waits only quickWait for its new answer.
	// It does not wait at all if the last answer took much longer than that.
	recently  = time.Minute
	quickWait = 2 * time.Second
)

func (s *source) snapshot() snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// read asks the source for changes. The check goes on when its caller stops waiting.
func (s *source) read(ctx context.Context) snapshot {
	var enough <-chan time.Time
	s.mu.Lock()
	if s.remote != nil && time.Since(s.last.checked) < recently {
		enough = time.After(quickWait)
		if s.last.took > 2*quickWait {
			enough = time.After(0)
		}
	}
	if s.checking == nil {
		s.checking = make(chan struct{})
		go s.check(context.WithoutCancel(ctx))
	}
	done := s.checking
	s.mu.Unlock()
	select {
	case <-done:
	case <-enough:
	case <-ctx.Done():
		return snapshot{collections: s.snapshot().collections, failure: text.Errorf("the server did not answer in time")}
	}
	return s.snapshot()
}

func (s *source) check(ctx context.Context) {
	s.busy.Lock()
	defer s.busy.Unlock()
	old, start := s.snapshot().collections, time.Now()
	collections, err := s.fetch(ctx, old)
	if err != nil {
		collections, s.account = old, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.checking)
	s.last, s.checking = snapshot{collections, time.Now(), time.Since(start), err}, nil
}

// fetch finds out at first what kind of source an address is.
func (s *source) fetch(ctx context.Context, old []*collection) (all []*collection, err error) {
	if s.feed {
		return s.fetchFeed(ctx, old)
	}
	if s.remote.outlook != nil {
		return s.remote.outlook.sync(ctx, old)
	}
	if s.remote.signIn != nil {
		return s.syncSignedIn(ctx, old)
	}
	if s.account == nil {
		s.account, err = s.remote.discover(ctx, s.remote.address)
	}
	if refusal, refused := errors.AsType[status](err); refused && refusal != http.StatusUnauthorized || errors.Is(err, errNotCalDAV) {
		// A CalDAV calendar answers a GET too, and must not turn read-only for one refusal.
		if len(old) == 0 {
			if all, err = s.fetchFeed(ctx, nil); err == nil {
				s.feed = true
				return all, nil
			}
		}
		wellKnown := s.remote.address.ResolveReference(&url.URL{Path: "/.well-known/caldav"})
		s.account, _ = s.remote.discover(ctx, wellKnown)
		if s.account != nil {
			err = nil
		}
	}
	if err != nil {
		return nil, err
	}
	return s.remote.sync(ctx, s.account, old)
}

func (s *source) fetchFeed(ctx context.Context, old []*collection) ([]*collection, error) {
	last := &collection{objects: map[string]*object{"": {}}}
	if len(old) > 0 {
		last = old[0]
	}
	got, err := s.download(ctx, last.objects[""].etag)
	tag := digest(got.body)
	if errors.Is(err, status(http.StatusNotModified)) || err == nil && tag == last.tag {
		return old, nil
	}
	if err != nil {
		return nil, err
	}
	data, guessed, err := ics.Decode(got.body)
	if err != nil {
		return nil, err
	}
	o, err := newObject(data, got.etag)
	return []*collection{{tag: tag, guessed: guessed, objects: map[string]*object{"": o}}}, err
}

func (s *source) download(ctx context.Context, etag string) (got answer, err error) {
	if s.remote != nil {
		return s.remote.do(ctx, http.MethodGet, s.remote.address, "", "If-None-Match", etag)
	}
	file, err := s.open()
	if err == nil {
		defer file.Close()
		got.body, err = readAll(file)
	}
	// A mistyped secret address is taken for a path, so the path is not repeated.
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = text.Errorf("the file cannot be read: %w", failure.Err)
	}
	return got, err
}

func digest(data string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(data))) }

// write replaces the object that has an ETag, or makes a new one if etag is empty. Empty data
// deletes it. It returns the new ETag. The next read waits for the source, however slow.
func (s *source) write(ctx context.Context, to *url.URL, etag, data string) (string, error) {
	s.busy.Lock()
	defer s.busy.Unlock()
	s.mu.Lock()
	s.last.checked = time.Time{}
	s.mu.Unlock()
	if s.remote.outlook != nil {
		return s.remote.outlook.write(ctx, to, etag, data)
	}
	got, err := s.put(ctx, to, etag, data)
	if err != nil || data == "" {
		return "", inDoubt(err)
	}
	// A server that rewrites what it stores gives no ETag yet. If it still gives none, Undo refuses.
	if !strings.HasPrefix(got.etag, `"`) {
		got, _ = s.remote.get(ctx, to)
	}
	return cmp.Or(got.etag, unknownTag), nil
}

// unknownTag matches no object.
const unknownTag = `"unknown"`

func (s *source) put(ctx context.Context, to *url.URL, etag, data string) (answer, error) {
	method, absent := http.MethodPut, ""
	switch {
	case data == "":
		method = http.MethodDelete
	case s.remote.signIn != nil:
		return s.remote.putSignedIn(ctx, to, etag, data)
	case etag == "":
		absent = "*"
	}
	return s.remote.do(ctx, method, to, data, "If-Match", etag, "If-None-Match", absent, "Content-Type", "text/calendar; charset=utf-8")
}

// inDoubt says so if a failed write may have got through.
func inDoubt(err error) error {
	_, refused := errors.AsType[status](err)
	_, denied := errors.AsType[accessDenied](err)
	if _, unsent := errors.AsType[notSent](err); err == nil || refused || denied || unsent {
		return err
	}
	return text.Errorf("%w; the change may or may not have been made, so look at the agenda", err)
}
