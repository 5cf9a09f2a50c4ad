package command

import (
	"context"
	"time"

	"bridge/agent/action"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/internal/text"
)

// UsageLines has a line for each profile that env's person, or group, has used.
func UsageLines(ctx context.Context, env action.Env, since time.Time, everyone bool) (lines []string, err error) {
	whose := db.SumUsageParams{Since: since, Everyone: everyone, PersonID: env.Chat.PersonID, GroupID: env.Chat.GroupID}
	rows, err := env.DB.SumUsage(ctx, whose)
	for _, row := range rows {
		line := env.Say.Sprintf("%s: %d {token|tokens} in (%d%% from cache), %d out",
			markup.Escape(row.Profile), env.Say.Number(row.Input), 100*row.Cached/max(row.Input, 1), env.Say.Number(row.Output))
		if row.Cost > 0 {
			line += env.Say.Sprintf(", cost %s", text.Cost(row.Cost, 4))
		}
		lines = append(lines, line)
	}
	return lines, err
}
