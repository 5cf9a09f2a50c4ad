package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/agent/command"
	"bridge/agent/trust"
	"bridge/channels/markup"
	"bridge/db"
	"bridge/db/dialogstore"
	"bridge/internal/text"
)

// timeline returns the latest entries, oldest first: of env's dialog, or of all in its workspace
// since a time.
func timeline(ctx context.Context, env action.Env, since, until time.Time, most int) (entries []db.Timeline, cut bool, err error) {
	query := db.ListTimelineParams{
		WorkspaceID: env.Workspace.ID, PersonID: env.Dialog.PersonID, GroupID: env.Dialog.GroupID,
		Since: since, Until: cmp.Or(until, time.Now().AddDate(0, 0, 1)), Most: int32(most + 1),
	}
	if since.IsZero() {
		query.DialogID = env.Dialog.ID
	}
	entries, err = env.DB.ListTimeline(ctx, query)
	entries, cut = entries[:min(len(entries), most)], len(entries) > most
	slices.Reverse(entries)
	return entries, cut, err
}

type timelineInput struct {
	From string `json:"from,omitempty" jsonschema:"YYYY-MM-DD, or with HH:MM"`
	To   string `json:"to,omitempty" jsonschema:"inclusive"`
}

// span returns the start and the end of a day or a minute, which are zero if none is given.
func span(when string, zone *time.Location) (start, end time.Time, err error) {
	if when == "" {
		return start, end, nil
	} else if start, err = time.ParseInLocation(time.DateOnly, when, zone); err == nil {
		return start, start.AddDate(0, 0, 1), nil
	} else if start, err = time.ParseInLocation(isoMinute, strings.Replace(when, "T", " ", 1), zone); err != nil {
		return start, end, text.Errorf("%q is not YYYY-MM-DD or YYYY-MM-DD HH:MM", when)
	}
	return start, start.Add(time.Minute), nil
}

func timelineAction(ctx context.Context, env action.Env, in timelineInput) (action.Outcome, error) {
	since, _, fromErr := span(in.From, env.Zone)
	_, until, toErr := span(in.To, env.Zone)
	if err := errors.Join(fromErr, toErr); err != nil { // The model learns of both mistakes at once.
		return action.Outcome{}, err
	}
	entries, cut, err := timeline(ctx, env, since, until, 200)
	if err != nil {
		return action.Outcome{}, err
	}
	var result strings.Builder
	if cut {
		result.WriteString("There are earlier entries; set to, to get them.\n")
	}
	var from trust.Mark
	for _, entry := range entries {
		line := dialogstore.Describe(env.Say, entry)
		fmt.Fprintf(&result, "%s dialog %d %s\n", entry.HappenedAt.In(env.Zone).Format(isoMinute), entry.DialogID, line)
		from = from.With(trust.Of(entry.Outside, entry.LocalOnly))
	}
	return action.Outcome{Text: cmp.Or(result.String(), "There is nothing."), From: from}, nil
}

func timelineCommand(ctx context.Context, req command.Request) (command.Response, error) {
	var since time.Time
	heading := req.Say.Sprintf("**This dialog**")
	today, _, _ := span(time.Now().In(req.Zone).Format(time.DateOnly), req.Zone)
	switch strings.ToLower(req.Args) {
	case "today":
		since, heading = today, req.Say.Sprintf("**Today in this workspace**")
	case "week":
		since, heading = today.AddDate(0, 0, -6), req.Say.Sprintf("**Seven days in this workspace**")
	}
	entries, cut, err := timeline(ctx, req.Env, since, time.Time{}, 30)
	if err != nil {
		return command.Response{}, err
	}
	lines := []string{heading}
	if cut {
		lines = append(lines, req.Say.Sprintf("These are the latest %d entries. Ask me for earlier ones.", len(entries)))
	} else if len(entries) == 0 {
		lines = append(lines, req.Say.Sprintf("Nothing has happened yet."))
	}
	for _, entry := range entries {
		lines = append(lines, when(req.Env, entry.HappenedAt)+" "+markup.Escape(dialogstore.Describe(req.Say, entry)))
	}
	return command.Markdown(strings.Join(lines, "\n"),
		command.Button(req.Say.Sprintf("Today"), "/timeline today", "today"),
		command.Button(req.Say.Sprintf("Week"), "/timeline week", "week"))
}
