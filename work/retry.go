package work

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"bridge/db"
	"bridge/internal/backoff"
)

// RetryAfter is an error that has the handler run again after that pause, with nothing logged.
type RetryAfter time.Duration

func (r RetryAfter) Error() string { return "to be tried again after " + time.Duration(r).String() }

// retry arranges the next try of work that has failed. It reports whether this claim is to make that try itself.
//
// The claim is normally released, and a timed job wakes the work. The claim waits in place only when no job
// can do that: on a command line, which may have no server beside it, or when the database refuses the job.
// Continuous work also waits in place, because releasing it could give it a second leader.
func (c *Claim) retry(ctx context.Context, cause error) (here bool) {
	c.Failures++
	c.Resumed = true
	pause := backoff.Delay(c.Failures)
	if asked, ok := errors.AsType[RetryAfter](cause); ok {
		pause = time.Duration(asked)
	} else {
		slog.Error("work failed and will be tried again", "kind", c.kind, "key", c.Key, "error", cause)
	}
	if c.engine.serving && !c.engine.services[c.kind].Continuous && c.postpone(ctx, pause) == nil {
		return false
	}
	return backoff.Sleep(ctx, pause) == nil
}

// postpone releases the claim, and lets nobody take it before the pause is over.
func (c *Claim) postpone(ctx context.Context, pause time.Duration) error {
	return c.engine.db.InTx(ctx, func(tx *db.Tx) error {
		at, err := tx.PostponeClaim(ctx, db.PostponeClaimParams{
			Kind: string(c.kind), Key: c.Key, Fence: c.fence, Failures: int32(c.Failures), Seconds: pause.Seconds(),
		})
		if err != nil {
			return err
		}
		return c.engine.WakeAt(ctx, tx, c.kind, c.Key, at)
	})
}
