package calendar

import (
	"context"
	"net/url"
	"path"
	"strings"

	"bridge/features/calendar/graph"
)

// server is the far end of a source. It speaks CalDAV or serves a file, unless outlook is set.
type server struct {
	*remote
	outlook *outlook
}

// get reads an object that is to be changed.
func (s *server) get(ctx context.Context, at *url.URL) (answer, error) {
	if s.outlook == nil {
		return s.remote.get(ctx, at)
	}
	_, got, err := s.outlook.open(ctx, at)
	return got, err
}

// ownsInvitations is true of Google and Microsoft. They put received invitations and their updates on the calendar,
// and tell guests and organisers of every change. Neither can be asked to leave that to Bridge.
func (s *server) ownsInvitations() bool { return s.signIn != nil && s.signIn.Schedules }

func (s *server) scheduling(ctx context.Context, calendar *url.URL) (scheduling, error) {
	if !s.ownsInvitations() {
		return s.remote.scheduling(ctx, calendar)
	}
	addresses := []string{s.signIn.Address}
	if s.outlook != nil {
		addresses = s.outlook.addresses()
	} else if name := path.Base(path.Dir(path.Clean(calendar.Path))); strings.HasSuffix(name, "@group.calendar.google.com") {
		addresses = append(addresses, name) // Google names a further calendar as the organiser of what is made in it.
	}
	return scheduling{automatic: true, always: true, addresses: addresses}, nil
}

// vet refuses a change that the server cannot express, so that no card is shown for it. It uses no network.
func (s *server) vet(before, after string) (err error) {
	if s.outlook != nil {
		_, err = graph.Plan(before, after, s.outlook.addresses())
	}
	return err
}
