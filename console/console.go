// Package console is Bridge's HTTP server.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"bridge/internal/text"
)

// Server is an HTTP server whose routes and address can be replaced. Its socket stays open for
// as long as the address is the same. The zero value is ready.
type Server struct {
	address string
	server  *http.Server
	bound   atomic.Pointer[string]
	handler atomic.Pointer[http.Handler]
}

// Bound returns the address with the port that was picked for it, or nil before the first Switch.
func (s *Server) Bound() *string { return s.bound.Load() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*s.handler.Load()).ServeHTTP(w, r)
}

// Switch listens at address, calls start, and then serves handler. If either step fails, nothing changes.
func (s *Server) Switch(ctx context.Context, address string, handler http.Handler, start func() error) error {
	// A request that comes during the very first start waits until that has ended.
	started := make(chan struct{})
	defer close(started)
	var waiting http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-started:
			handler.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	s.handler.CompareAndSwap(nil, &waiting)
	if address == s.address {
		err := start()
		if err == nil {
			s.handler.Store(&handler)
		}
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return text.Errorf("http.listen: %w; stop what uses that address, or set another, such as 127.0.0.1:8480", err)
	}
	server, bound := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second}, listener.Addr().String()
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the HTTP server stopped", "error", err)
		}
	}()
	slog.Info("listening", "address", bound)
	// A message can ask for the console's link as soon as start has begun.
	before := s.bound.Swap(&bound)
	if err := start(); err != nil {
		s.bound.Store(before)
		server.Close()
		return err
	}
	s.Close()
	s.address, s.server = address, server
	s.handler.Store(&handler)
	return nil
}

// Close stops listening.
func (s *Server) Close() {
	if s.server != nil {
		s.server.Close()
	}
}
