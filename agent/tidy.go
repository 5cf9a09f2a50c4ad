package agent

import (
	"context"
	"errors"
	"time"

	"bridge/agent/action"
	"bridge/internal/backoff"
	"bridge/work"
)

// answerableFor outlasts a card's week and then its receipt's Undo.
const answerableFor = action.RestoreLife + 8*24*time.Hour

// tidy erases delivered replies each minute. Each hour it has every feature erase what it keeps
// only for a while.
func (a *Agent) tidy(ctx context.Context, _ *work.Claim) error {
	for minute := 0; ; minute++ {
		failures := []error{a.DB.PruneOutbox(ctx, time.Now().Add(-answerableFor)), a.DB.PruneBlobs(ctx)}
		for _, f := range a.features {
			if f.Tidy != nil && minute%60 == 0 {
				failures = append(failures, f.Tidy(ctx))
			}
		}
		if err := errors.Join(failures...); err != nil {
			return err
		}
		if err := backoff.Sleep(ctx, time.Minute); err != nil {
			return err
		}
	}
}

// keyLife is how long a message is recognised. No platform hands one over again after that.
const keyLife = 30 * 24 * time.Hour

func (a *Agent) prune(ctx context.Context) error {
	return errors.Join(
		a.DB.PruneRestoreData(ctx, time.Now().Add(-action.RestoreLife)), a.DB.PruneVisitors(ctx), a.DB.PruneInbox(ctx, time.Now().Add(-keyLife)),
		a.DB.ShortenOldResults(ctx, int32(a.Limits.ResultKiB)<<10, time.Now().Add(-answerableFor)),
	)
}
