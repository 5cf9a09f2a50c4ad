package agent

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"

	"bridge/agent/dialog"
	"bridge/db"
	"bridge/internal/phrases"
	"bridge/llm"
)

const (
	// restedBytes is the most that a request takes after a rest, and wireBytes what a provider's format adds to a tool.
	restedBytes, wireBytes = 14_000, 75
	// Recall has recallBytes. After a rest it has what is left of them, but enough for one passage.
	recallBytes, leastRecallBytes = 1500, 600
)

func (t *turnStep) hasRested() bool {
	return t.dialog.HeadAt != nil && time.Since(*t.dialog.HeadAt) >= time.Duration(t.Profile.CacheMinutes)*time.Minute
}

// roomAfterRest is what the history and recall share.
func (t *turnStep) roomAfterRest(req llm.Request) int {
	return restedBytes - fixedBytes(req) - wireBytes*(len(req.Tools)+4) - dialog.Bytes(t.entries)
}

// rest takes a dialog's older turns out of the prompt if it has been quiet for so long that no provider holds
// that any more. It reports whether it has.
func (t *turnStep) rest(ctx context.Context, req llm.Request) (bool, error) {
	if t.turn.ID != 0 || !t.hasRested() || len(t.entries) == 0 {
		return false, nil
	}
	path, err := dialog.Load(ctx, t.agent.DB.Queries, t.dialog, t.turn.Position, restedBytes)
	if err != nil {
		return false, err
	}
	goesOn := time.Since(*t.dialog.HeadAt) < time.Hour || phrases.GoesOn(t.entries[len(t.entries)-1].Text)
	last, summary := path.Rest(t.roomAfterRest(req)-recallBytes, goesOn)
	if last == 0 {
		return false, nil
	}
	return true, t.claim.Commit(ctx, func(tx *db.Tx) error {
		if err := tx.SetSummary(ctx, last, &summary); err != nil {
			return err
		}
		if err := tx.UnloadCapabilities(ctx, t.dialog.Dialog.ID); err != nil {
			return err
		}
		return tx.RenewSnapshot(ctx, t.dialog.Dialog.ID)
	})
}

// recall puts what the features find for a turn's first message before that, once.
func (t *turnStep) recall(ctx context.Context, req llm.Request, shown dialog.Path) {
	at := slices.IndexFunc(t.entries, func(e dialog.Entry) bool { return e.Role == db.RoleUser })
	if t.recalled || t.turn.ID != 0 || at < 0 {
		return
	}
	t.recalled = true
	from := int64(math.MaxInt64)
	if len(shown.Entries) > 0 {
		from = shown.Entries[0].ID
	}
	room := recallBytes
	if t.hasRested() {
		room = min(max(t.roomAfterRest(req)-shown.Bytes(), leastRecallBytes), room)
	}
	message := dialog.Path{Entries: t.entries}.Latest().Asked
	for _, f := range t.agent.features {
		if f.Recall == nil {
			continue
		}
		found, err := f.Recall(ctx, t.env, message, from, room)
		if err != nil && ctx.Err() == nil {
			slog.Warn("nothing was recalled", "error", err)
		}
		note := dialog.Entry{Role: db.RoleNote, Text: t.agent.Redactor.Text(found.Text), Mark: found.From}
		if err != nil || note.Text == "" || slices.ContainsFunc(shown.Entries, func(e dialog.Entry) bool { return e.Text == note.Text }) {
			continue
		}
		note.Source = strings.Trim(fmt.Sprint(found.Dialogs), "[]")
		t.entries = slices.Insert(t.entries, at, note)
	}
}
