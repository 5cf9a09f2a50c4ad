// Package backoff is Bridge's one policy for trying again.
package backoff

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// Delay is the pause after a number of failures in a row, counted from 1. Pauses double from
// 250 ms, stay under 5 s for more than the first minute, and are 30 s from then on.
func Delay(failures int) time.Duration {
	if failures > 20 {
		return 30 * time.Second
	}
	return 250 * time.Millisecond << min(max(failures-1, 0), 4)
}

// Sleep waits for d. It returns the context's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// RetryAfter is the wait that an answer asks for, up to an hour, or zero.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(time.Until(at), 0), time.Hour)
	}
	return 0
}
