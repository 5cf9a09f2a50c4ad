package dialog

import (
	"context"
	"slices"

	"bridge/agent/llm"
	"bridge/db"
)

// Window returns the latest part of a dialog, with fresh entries after it, in about budget
// tokens. Its start moves in blocks of half the budget, so that most requests begin with the
// one before. The turn that starts at turnStart is always in it; if that alone is too long,
// its oldest results are left out.
func Window(ctx context.Context, q *db.Queries, dialog db.GetDialogRow, fresh []Entry, turnStart, budget int64) ([]llm.Message, error) {
	length := dialog.Length
	for _, e := range fresh {
		length += e.Tokens()
	}
	var start int64
	if block := max(budget/2, 1); length > budget {
		start = min((length-budget+block-1)/block*block, turnStart)
	}
	entries, err := path(ctx, q, dialog.Dialog.HeadID, start)
	if err != nil {
		return nil, err
	}
	entries = append(entries, fresh...)
	// A window starts with someone speaking, never between a call and its result.
	first := slices.IndexFunc(entries, func(e Entry) bool { return e.Role == db.RoleUser || e.Role == db.RoleNote })
	entries = entries[max(first, 0):]

	excess := -budget
	for _, e := range entries {
		excess += e.Tokens()
	}
	messages := make([]llm.Message, len(entries))
	for i, e := range entries {
		if excess > 0 && e.Role == db.RoleResult && i < len(entries)-1 {
			excess -= e.Tokens()
			e.Text = "[Left out to fit the context. Call again if you need it.]"
			excess += e.Tokens()
		}
		messages[i] = e.Message()
	}
	return messages, nil
}

func path(ctx context.Context, q *db.Queries, head *int64, start int64) ([]Entry, error) {
	if head == nil {
		return nil, nil
	}
	rows, err := q.ListPath(ctx, *head, start)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(rows))
	for i, row := range rows {
		entries[i] = Entry{Role: row.Role, Preface: row.Preface, Text: row.Text, Extra: row.Extra, CallID: row.CallID, Failed: row.Failed}
		if entries[i].Calls, err = Calls(row.Calls); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
