// Package dialog is a conversation's history: a tree of messages, and the path through it
// that the model sees.
package dialog

import (
	"encoding/json"

	"bridge/agent/prompt"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/text"
	"bridge/llm"
)

// Entry is a message, stored or about to be.
type Entry struct {
	// ID and Position are set once it is stored.
	ID, Position int64
	Role         db.Role
	// Source is the platform's key of what a person wrote, or the ids of the dialogs that a note quotes.
	Source                    string
	Preface, Text, Postscript string
	Calls                     []llm.Call
	Extra                     json.RawMessage
	CallID                    string
	Failed                    bool
	Mark                      trust.Mark
}

// messageTokens is what a message costs beyond its text.
const messageTokens = 4

// Tokens estimates the entry's size in the prompt.
func (e Entry) Tokens() int64 {
	size := len(e.Preface) + len(e.Text) + len(e.Postscript)
	for _, call := range e.Calls {
		size += len(call.Name) + len(call.Input)
	}
	return messageTokens + prompt.Tokens(size)
}

// Message is the entry as the model reads it, now and after it has been stored.
func (e Entry) Message() llm.Message {
	role := llm.Role(e.Role)
	if e.Role == db.RoleNote {
		role = llm.User
	}
	whole := db.Clean(e.Preface) + db.Clean(e.Text) + db.Clean(e.Postscript)
	return llm.Message{Role: role, Text: whole, Calls: e.Calls, Extra: e.Extra, CallID: e.CallID, Failed: e.Failed}
}

// Withheld stands for what a remote model may not read.
const Withheld = "[Left out: a remote model needs the user's consent for this. Call again to ask for it.]"

// Withhold returns the entry with nothing of its content.
func (e Entry) Withhold() Entry {
	calls := e.Calls
	e.Text, e.Extra, e.Calls = Withheld, nil, nil
	for _, call := range calls {
		e.Calls = append(e.Calls, llm.Call{ID: call.ID, Name: call.Name, Input: "{}"})
	}
	return e
}

// Calls decodes a stored message's calls.
func Calls(stored []byte) (calls []llm.Call, err error) {
	if stored != nil {
		err = json.Unmarshal(stored, &calls)
	}
	return calls, err
}

// Append has a batch store entries below a dialog's head, and make the last of them the head. A turn of zero
// is the one that the batch has just created. The new head is set when the batch is sent.
func Append(batch *db.Batch, dialog db.GetDialogRow, turn int64, entries []Entry, head **int64) error {
	position, title := dialog.Length, ""
	for i, e := range entries {
		row := db.AppendMessageParams{
			DialogID: dialog.Dialog.ID, ParentID: dialog.Dialog.HeadID, Follows: i > 0, TurnID: turn, Role: e.Role, Source: e.Source,
			Preface: e.Preface, Text: e.Text, Postscript: e.Postscript, Extra: e.Extra, CallID: e.CallID,
			Failed: e.Failed, Outside: e.Mark.IsOutside(), LocalOnly: e.Mark.IsPrivate(),
			Position: position, Tokens: e.Tokens(),
		}
		var err error
		if len(e.Calls) > 0 {
			if row.Calls, err = json.Marshal(e.Calls); err != nil {
				return err
			}
		}
		batch.AppendMessage(row)
		position += row.Tokens
		if title == "" && e.Role == db.RoleUser {
			title = text.Line(e.Text, 60)
		}
	}
	batch.AdvanceHead(db.AdvanceHeadParams{ID: dialog.Dialog.ID, HeadID: dialog.Dialog.HeadID, Appended: len(entries) > 0, Title: title}, head)
	return nil
}

// SaveTurn has a batch update a turn, or create it and set its ID.
func SaveTurn(batch *db.Batch, t *db.Turn) {
	if t.ID == 0 {
		batch.CreateTurn(db.CreateTurnParams{
			DialogID: t.DialogID, ChatID: t.ChatID, PersonID: t.PersonID, Position: t.Position,
			Anchor: t.Anchor, State: t.State, Steps: t.Steps, Corrects: t.Corrects, OnlyThese: t.OnlyThese,
			ReadOutside: t.ReadOutside, SawOutside: t.SawOutside, ByVoice: t.ByVoice, ToSpeak: t.ToSpeak, Heard: t.Heard,
		}, &t.ID)
		return
	}
	batch.UpdateTurn(db.UpdateTurnParams{
		ID: t.ID, Anchor: t.Anchor, State: t.State, Steps: t.Steps, Corrects: t.Corrects, OnlyThese: t.OnlyThese,
		ReadOutside: t.ReadOutside, SawOutside: t.SawOutside, ByVoice: t.ByVoice, ToSpeak: t.ToSpeak, Heard: t.Heard,
	})
}

// StoppedNote ends the history of a turn that the user has stopped.
const StoppedNote = "[The user stopped that request. Do not carry it out.]"
