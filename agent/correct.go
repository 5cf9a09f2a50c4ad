package agent

import (
	"context"

	"bridge/agent/action"
	"bridge/db"
)

// mayCorrect reports whether a message has yet to be checked for being a correction.
func (a *Agent) mayCorrect(row db.ListWaitingRow) bool {
	m := row.Inbound
	newFromChat := m.DialogID == nil && m.Edits == "" && m.Channel != ""
	return (row.Editing || m.Topic != "") && newFromChat && !a.isCommand(row)
}

// correct is the step for a message that may correct a card. It reports whether it does.
func (s *dialogState) correct(ctx context.Context, row db.ListWaitingRow) (corrected bool, err error) {
	id, err := action.CorrectedCard(ctx, s.agent.DB.Queries, row.Inbound)
	if err != nil || id == 0 || !s.agent.hasModel() {
		return false, err
	}
	if card, err := s.agent.DB.GetCard(ctx, id); db.Missing(err) || err == nil && !action.Waits(card.State) {
		return false, nil
	}
	err = s.claim.Commit(ctx, func(tx *db.Tx) error {
		card, err := tx.LockCard(ctx, id)
		if err != nil {
			return err
		}
		note, err := s.agent.replace(ctx, tx, card, action.DeciderOf(row.Person, row.Chat, row.Inbound), row.Inbound)
		corrected = note == ""
		return err
	})
	return corrected, err
}

// replace closes a locked card, and sends m to the card's dialog as its correction. It returns
// a note instead if the card cannot be corrected.
func (a *Agent) replace(ctx context.Context, tx *db.Tx, card db.Card, by action.Decider, m db.Inbound) (note string, err error) {
	if m.Prepared.Corrects, note, err = a.cards.Replace(ctx, tx, card, by); err != nil || note != "" {
		return note, err
	}
	return "", tx.SendToDialog(ctx, db.SendToDialogParams{ID: m.ID, DialogID: &card.DialogID, Message: m.Message, Prepared: m.Prepared})
}
