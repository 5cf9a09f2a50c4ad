package agent

import (
	"context"
	"fmt"
	"slices"

	"bridge/agent/action"
	"bridge/agent/dialog"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
)

// leastNewsBytes is the room that one piece of news needs to be worth telling.
const leastNewsBytes = 300

// takeNews adds what has happened in the dialog that the model has not heard of. All of it shares
// the room of one result, and if that is too little, the oldest is only counted.
func (t *turnStep) takeNews(ctx context.Context) error {
	if !t.dialog.HasNews {
		return nil
	}
	calls, err := t.agent.DB.ListNews(ctx, t.dialog.Dialog.ID)
	if err != nil {
		return err
	}
	notes, err := t.agent.DB.ListNotes(ctx, t.dialog.Dialog.ID)
	if err != nil {
		return err
	}
	var sizes []int
	for _, note := range notes {
		sizes = append(sizes, len(note.Text))
	}
	for _, call := range calls {
		sizes = append(sizes, len(action.News(call, t.env.PageBytes)))
	}
	share := shareOf(t.env.PageBytes, sizes)
	var news []dialog.Entry
	for _, note := range notes {
		if note.Text = t.agent.Redactor.Text(note.Text); len(note.Text) > share {
			note.Text = text.Clip(note.Text, share) + "…"
		}
		if note.Outside {
			note.Text = trust.Quote("update", note.Text)
		}
		news = append(news, dialog.Entry{Role: db.RoleNote, Text: "[Update] " + note.Text, Mark: trust.Of(note.Outside, note.LocalOnly)})
		t.atCommit(func(ctx context.Context, tx *db.Tx) error { return tx.DeleteNote(ctx, note.ID) })
	}
	for _, call := range calls {
		if told := action.News(call, share); told != "" {
			news = append(news, dialog.Entry{Role: db.RoleNote, Text: told, Mark: action.MarkOf(call)})
		}
		t.markTold(call)
	}
	first, room := len(news), t.env.PageBytes+leastNewsBytes
	for ; first > 0 && room > 0; first-- {
		room -= len(news[first-1].Text)
	}
	if first > 0 {
		t.add(dialog.Entry{Role: db.RoleNote, Text: fmt.Sprintf("[Update] %d earlier updates are left out.", first)})
	}
	for _, entry := range news[first:] {
		t.add(entry)
	}
	return nil
}

// shareOf returns the most that one of several texts may take, if the short ones leave their room to the long.
func shareOf(room int, sizes []int) int {
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			return max(share, leastNewsBytes)
		}
		room -= size
	}
	return slices.Max(append(sizes, leastNewsBytes))
}
