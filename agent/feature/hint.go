package feature

import (
	"bridge/agent/trust"
	"bridge/db"
)

// Hint is something that a person may want to act on.
type Hint struct {
	// Key is the same for the same occasion, which is hinted at only once.
	Key      string
	Priority Priority
	// Text is one plain sentence. From says where the words that it quotes came from.
	Text string
	From trust.Mark
	// Accept, if not nil, is proposed through the gate when the hint is accepted. Offer is that
	// button's label.
	Accept *db.PreparedCall
	Offer  string
	// Spare marks one beyond the few that its module offers at a time. It is not shown, nor withdrawn if it was.
	Spare bool
}

// Priority is how much a hint matters.
type Priority int

// The priorities, in rising order.
const (
	Minor Priority = iota + 1
	Normal
	Urgent
)
