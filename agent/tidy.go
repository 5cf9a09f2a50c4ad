package agent

import (
	"context"
	"errors"
	"time"

	"bridge/agent/action"
	"bridge/work"
)

const (
	// answerableFor outlasts a card's week and then its receipt's Undo.
	answerableFor = action.RestoreLife + 8*24*time.Hour
	// keyLife is how long a message is recognised as a repeat. No platform hands one over again after that.
	keyLife = 30 * 24 * time.Hour
)

// Each of these erases all that it can, even if one part fails.

// tidyQueues erases delivered replies, and the files that no message names. It runs each minute.
func (a *Agent) tidyQueues(ctx context.Context, _ *work.Claim) error {
	return errors.Join(a.DB.PruneOutbox(ctx, time.Now().Add(-answerableFor)), a.DB.PruneBlobs(ctx))
}

// tidyFeatures has every feature erase what it keeps only for a while. It runs each hour.
func (a *Agent) tidyFeatures(ctx context.Context, _ *work.Claim) error {
	var failures []error
	for _, f := range a.features {
		if f.Tidy != nil {
			failures = append(failures, f.Tidy(ctx))
		}
	}
	return errors.Join(failures...)
}

// prune is the core's own Tidy.
func (a *Agent) prune(ctx context.Context) error {
	return errors.Join(
		a.DB.PruneRestoreData(ctx, time.Now().Add(-action.RestoreLife)),
		a.DB.PruneVisitors(ctx),
		a.DB.PruneInbox(ctx, time.Now().Add(-keyLife)),
		a.DB.ShortenOldResults(ctx, int32(a.Limits.ResultKiB)<<10, time.Now().Add(-answerableFor)),
	)
}
