package doctor

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bridge/agent"
	"bridge/config"
	"bridge/db"
	"bridge/internal/progress"
	"bridge/internal/text"
	"bridge/llm"
)

// errandsLimit is long, since a model that runs on a CPU needs minutes to read the prompt.
const errandsLimit = 10 * time.Minute

// errand is a request, and how to tell that a model would do it.
type errand struct {
	says string
	// capability is that of the one change that it should lead to, or empty if it should lead to none.
	capability string
	// shows must all be in the change's preview, or else in the answer.
	// What an answer must show may not be part of a date or a time, which a model can say by chance.
	shows []string
}

var errands = []errand{
	{"What is the capital of Portugal?", "", []string{"lisbon"}},
	{"How much was the ferry ticket? It is in my trip notes.", "", []string{"86"}},
	{"Add oat milk to my shopping list", "files", []string{"shopping.md", "oat milk"}},
	{"Remember that my bike lock code is 3185", "memory", []string{"3185"}},
	{"Remind me tomorrow at 7 in the evening to call Ann", "reminders", []string{"19:00", "ann"}},
	{"Add a task to renew my library card", "tasks", []string{"library"}},
}

var errandFiles = map[string]string{
	"shopping.md": "# Shopping\n\n- bread\n- apples\n",
	"trip.md":     "# Trip\n\nHotel: 120 euros\nBoat: 86 euros\n",
}

func (e errand) doneIn(r agent.Rehearsal) bool {
	lacks := func(shown string) bool {
		return slices.ContainsFunc(e.shows, func(s string) bool { return !strings.Contains(strings.ToLower(shown), s) })
	}
	if e.capability == "" {
		return len(r.Changes) == 0 && !lacks(r.Answer)
	}
	return len(r.Changes) > 0 && !slices.ContainsFunc(r.Changes, func(p db.Preview) bool {
		return p.Capability != e.capability || lacks(p.Target+p.Detail)
	})
}

// Errands runs only the check of the errands.
func (d Doctor) Errands(ctx context.Context, settings config.Config) Finding {
	return d.run(ctx, settings, check{"errands", true, errandsLimit, checker{d, settings}.errands})
}

// errands has the model work on a few everyday requests, in a folder of its own. Nothing is changed.
func (s checker) errands(ctx context.Context) (string, error) {
	core, err := s.NewAgent(ctx)
	if err != nil {
		return "", warning(err)
	}
	folder, err := os.MkdirTemp("", "bridge-errands-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	for name, content := range errandFiles {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			return "", err
		}
	}
	var failed []string
	var took []time.Duration
	for _, e := range errands {
		if _, on := core.Cards().Capability(e.capability); !on && e.capability != "" {
			continue
		}
		progress.Report(`"`+e.says+`"`, 0, 0)
		start := time.Now()
		rehearsal, err := core.Rehearse(ctx, folder, e.says, []string{"files", "memory", "reminders", "tasks"})
		if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Fault != llm.Empty && failure.Fault != llm.Garbled {
			return "", warning(ModelFault(err))
		}
		took = append(took, time.Since(start))
		if err != nil || !e.doneIn(rehearsal) {
			failed = append(failed, `"`+e.says+`"`)
		}
	}
	slices.Sort(took)
	usual := s.Say.Duration(took[len(took)/2])
	if len(failed) > 0 {
		return "", warning(text.Errorf("the model did %d of %d everyday errands, in about %s each; a larger one may do the rest: %s",
			len(took)-len(failed), len(took), usual, strings.Join(failed, ", ")))
	}
	return s.Say.Sprintf("the model did all %d everyday errands, in about %s each", len(took), usual), ctx.Err()
}
