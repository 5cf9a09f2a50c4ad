package action

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"bridge/db/work"
	"bridge/internal/text"
)

var errCrashed = text.Errorf("it crashed; the log has the place")

// Safely turns fn's panic into an error. The value is not logged, because it may quote a message.
func Safely(fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			slog.Error("panic", "type", fmt.Sprintf("%T", p), "stack", string(debug.Stack()))
			err = errCrashed
		}
	}()
	return fn()
}

// maxFailures is how often one step may fail before it is given up.
const maxFailures = 5

// Hopeless reports whether a step that has just failed has failed often enough to give up.
func Hopeless(ctx context.Context, claim *work.Claim, err error) bool {
	return err != nil && ctx.Err() == nil && claim.Failures >= maxFailures-1
}
