package dialog

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/llm"
)

// Path is the latest part of a dialog's history.
type Path struct {
	// Summary, if not nil, stands in for all that came before the entries.
	Summary *db.Summary
	Entries []Entry
}

// reach is how many budgets' worth of history is read when no summary ends it sooner.
const reach = 3

// Load reads a dialog's path back to its latest summary, and at least back to turnStart.
func Load(ctx context.Context, q *db.Queries, dialog db.GetDialogRow, turnStart, budget int64) (path Path, err error) {
	if dialog.Dialog.HeadID == nil {
		return path, nil
	}
	rows, err := q.ListPath(ctx, *dialog.Dialog.HeadID, min(blockStart(dialog.Length, reach*budget), turnStart))
	if err != nil {
		return path, err
	}
	if len(rows) > 0 && rows[0].Summary != nil {
		if err := json.Unmarshal(rows[0].Summary, &path.Summary); err != nil {
			return path, err
		}
		rows = rows[1:]
	}
	path.Entries = make([]Entry, len(rows))
	for i, row := range rows {
		path.Entries[i] = Entry{
			ID: row.ID, Position: row.Position, Role: row.Role, Preface: row.Preface, Text: row.Text, Postscript: row.Postscript,
			Extra: row.Extra, CallID: row.CallID, Failed: row.Failed, Mark: trust.Of(row.Outside, row.LocalOnly),
		}
		if path.Entries[i].Calls, err = Calls(row.Calls); err != nil {
			return path, err
		}
	}
	return path, nil
}

// blockStart is where a window of a size begins, at the end of a length. It moves in blocks of
// half the size, so that most requests begin with the one before.
func blockStart(length, size int64) int64 {
	block := max(size/2, 1)
	return max(length-size+block-1, 0) / block * block
}

// With returns the path with fresh entries after it, the first of which is at a position.
func (p Path) With(fresh []Entry, position int64) Path {
	p.Entries = slices.Concat(p.Entries, fresh)
	for i := len(p.Entries) - len(fresh); i < len(p.Entries); i++ {
		p.Entries[i].Position = position
		position += p.Entries[i].Tokens()
	}
	return p
}

// Tokens estimates the path's size in the prompt.
func (p Path) Tokens() (tokens int64) {
	if p.Summary != nil {
		tokens = prompt.Tokens(len(p.Summary.Text))
	}
	for _, e := range p.Entries {
		tokens += e.Tokens()
	}
	return tokens
}

// Split returns the index of the first entry that starts an exchange and leaves at most keep
// tokens from there on. It is never between a call and its result, nor after turnStart.
func (p Path) Split(keep, turnStart int64) int {
	last := p.Entries[len(p.Entries)-1]
	return p.exchangeFrom(0, min(last.Position+last.Tokens()-keep, turnStart))
}

func (p Path) exchangeFrom(index int, position int64) int {
	var latest int
	for i, e := range p.Entries {
		if e.Role == db.RoleUser || e.Role == db.RoleNote {
			if latest = i; i >= index && e.Position >= position {
				break
			}
		}
	}
	return latest
}

// Last returns the path cut down to about its last n entries, and to the turn at least.
func (p Path) Last(n int, turnStart int64) Path {
	if n == 0 || len(p.Entries) <= n {
		return p
	}
	start := min(p.exchangeFrom(int(blockStart(int64(len(p.Entries)), int64(n))), 0), p.exchangeFrom(0, turnStart))
	return Path{Entries: p.Entries[start:]}
}

// Latest is the message that is being answered, and the exchange before it.
type Latest struct{ Asked, AskedBefore, AnsweredBefore string }

// Latest counts a person's messages in a row as one.
func (p Path) Latest() (latest Latest) {
	asked := &latest.Asked
	for _, e := range slices.Backward(p.Entries) {
		switch {
		case e.Role == db.RoleUser:
			*asked = strings.TrimSpace(e.Text + "\n" + *asked)
		case e.Role == db.RoleNote || latest.Asked == "":
		case latest.AskedBefore != "":
			return latest
		case asked == &latest.Asked:
			if asked = &latest.AskedBefore; e.Role == db.RoleAssistant {
				latest.AnsweredBefore = e.Text
			}
		}
	}
	return latest
}

// Mark returns the mark of all that the path holds.
func (p Path) Mark() trust.Mark {
	mark := trust.Own
	if p.Summary != nil {
		mark = trust.Of(p.Summary.Outside, p.Summary.LocalOnly)
	}
	for _, e := range p.Entries {
		mark = mark.With(e.Mark)
	}
	return mark
}

// Fit returns what the model is sent, in about budget tokens, and whether that is outside text.
// If the path is too long, the oldest exchanges are left out, and then the oldest results of the turn.
// Private text is left out unless the model may read it.
func (p Path) Fit(budget, turnStart int64, readsPrivate bool) (messages []llm.Message, mark trust.Mark) {
	mark = trust.Own
	if len(p.Entries) > 0 && (p.Tokens() > budget || p.Summary == nil) {
		last := p.Entries[len(p.Entries)-1]
		var start int64
		if p.Tokens() > budget {
			start = blockStart(last.Position+last.Tokens(), budget)
		}
		p.Entries = p.Entries[p.exchangeFrom(0, min(start, turnStart)):]
	}
	if p.Summary != nil {
		summary := p.Summary.Text
		if p.Summary.LocalOnly && !readsPrivate {
			summary = Withheld
		} else if p.Summary.Outside {
			summary, mark = trust.Quote("summary", summary), trust.Outside
		}
		messages = append(messages, llm.Message{Role: llm.User, Text: "[Summary of the dialog so far]\n" + summary})
	}
	excess := p.Tokens() - budget
	for i, e := range p.Entries {
		switch size := e.Tokens(); {
		case e.Mark.IsPrivate() && !readsPrivate:
			e = e.Withhold()
		case excess > 0 && e.Role == db.RoleResult && i < len(p.Entries)-1:
			e.Text = "[Left out to fit the context. Call again if you need it.]"
			excess -= size - e.Tokens()
		}
		messages = append(messages, e.Message())
		mark = mark.With(trust.OutsideIf(e.Mark.IsOutside()))
	}
	return messages, mark
}
