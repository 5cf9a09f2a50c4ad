// Package console is Bridge's HTTP server.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"bridge/internal/text"
)

// Listen serves until stop is called. bound has the port that was picked for a port 0.
func Listen(ctx context.Context, address string, routes http.Handler) (bound string, stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return "", nil, text.Errorf("http.listen: %w; stop what uses that address, or set another, such as 127.0.0.1:8471", err)
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the HTTP server stopped", "error", err)
		}
	}()
	slog.Info("listening", "address", listener.Addr().String())
	return listener.Addr().String(), func() { server.Close() }, nil
}
