package agent

import (
	"context"
	"time"

	"bridge/agent/action"
	"bridge/db/work"
	"bridge/internal/backoff"
)

// tidy erases, each hour, what is kept only for a while.
func (a *Agent) tidy(ctx context.Context, _ *work.Claim) error {
	for {
		if err := a.DB.PruneRestoreData(ctx, time.Now().Add(-action.RestoreLife)); err != nil {
			return err
		}
		if err := a.DB.PruneVisitors(ctx); err != nil {
			return err
		}
		if err := backoff.Sleep(ctx, time.Hour); err != nil {
			return err
		}
	}
}
