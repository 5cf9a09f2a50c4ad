package calendar

import (
	"context"
	"net/url"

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

// scheduling knows that Google and Microsoft always tell guests and organisers themselves.
func (s *server) scheduling(ctx context.Context, calendar *url.URL) (scheduling, error) {
	switch {
	case s.outlook != nil:
		return scheduling{automatic: true, addresses: s.outlook.addresses()}, nil
	case s.signIn != nil && s.signIn.Schedules:
		return scheduling{automatic: true, addresses: []string{s.signIn.Address}}, nil
	}
	return s.remote.scheduling(ctx, calendar)
}

// vet refuses a change that the server cannot express, so that no card is shown for it. It uses no network.
func (s *server) vet(before, after string) (err error) {
	if s.outlook != nil {
		_, err = graph.Plan(before, after, s.outlook.addresses())
	}
	return err
}
