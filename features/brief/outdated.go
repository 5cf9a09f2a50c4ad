package brief

import (
	"context"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/work"
)

// withdrawn is the decision on a hint whose cause has gone.
const withdrawn = "withdrawn"

// outdated returns the ids of the open hints that their module no longer returns. A module that fails keeps its hints.
func (s service) outdated(ctx context.Context, env action.Env, hints []db.Hint) map[int64]bool {
	sources := s.sources()
	gone := make([][]int64, len(sources))
	askAll(ctx, sources, func(ctx context.Context, i int, m feature.Feature) error {
		open := slices.DeleteFunc(slices.Clone(hints), func(h db.Hint) bool {
			return h.Decision != "" || !strings.HasPrefix(h.Key, m.Module+" ")
		})
		if len(open) == 0 || m.Hints == nil {
			return nil
		}
		offered, err := m.Hints(ctx, env, time.Now())
		for _, h := range open {
			if err == nil && !slices.ContainsFunc(offered, func(o feature.Hint) bool { return m.Module+" "+o.Key == h.Key }) {
				gone[i] = append(gone[i], h.ID)
			}
		}
		return err
	})
	ids := map[int64]bool{}
	for _, id := range slices.Concat(gone...) {
		ids[id] = true
	}
	return ids
}

// withdraw takes the buttons off the outdated hints of the workspace that a person's hints are given in.
func (s service) withdraw(ctx context.Context, claim *work.Claim, settings db.HintSetting) error {
	env, err := s.Core.EnvIn(ctx, s.DB.Queries, settings.ChatID, settings.PersonID)
	if err != nil {
		return err
	}
	hints, err := s.DB.ListConsoleHints(ctx, env.Person.ID, env.Workspace.ID)
	outdated := s.outdated(ctx, env, hints)
	if err != nil || len(outdated) == 0 {
		return err
	}
	return claim.Commit(ctx, func(tx *db.Tx) error {
		for id := range outdated {
			h, err := tx.LockOpenHint(ctx, id, env.Person.ID)
			if err == nil {
				err = s.close(ctx, tx, h, withdrawn, env.Say.Sprintf("No longer current: %s", h.Text))
			}
			if err != nil && !db.Missing(err) {
				return err
			}
		}
		return nil
	})
}

// close records the decision on a hint, and puts a sentence in place of its message.
func (s service) close(ctx context.Context, tx *db.Tx, h db.Hint, decision, told string) error {
	if err := tx.DecideHint(ctx, h.ID, decision); err != nil {
		return err
	}
	closed := channels.Reply{Markdown: "💡 " + markup.Escape(told), Progress: true}
	return s.Outbox.Revise(ctx, tx, topic(h), func(int64) channels.Reply { return closed })
}
