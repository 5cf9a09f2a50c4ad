package dialog

import (
	"slices"
	"strings"

	"bridge/db"
	"bridge/internal/text"
)

// Bytes estimates what entries take in a request, with a provider's format around them.
func Bytes(entries []Entry) (size int) {
	for _, e := range entries {
		size += int(e.Tokens())*3*11/10 + 40 + 100*len(e.Calls)
	}
	return size
}

// Bytes is that of its entries and its summary.
func (p Path) Bytes() int { return Bytes(p.Entries) + int(Path{Summary: p.Summary}.Tokens())*3 }

const (
	restNote = "Earlier turns are left out."
	// leastRoom keeps the end of the last exchange, however long the instructions are.
	leastRoom = 600
)

// Rest returns the id of the last entry that leaves the path, so that the others fit in room bytes, and
// what stands in for those that leave. The id is zero if all fit.
//
// Answers that were written with outside text in view keep that in view. So they all leave, unless the
// next message goes on from them.
func (p Path) Rest(room int, goesOn bool) (last int64, summary db.Summary) {
	room = max(room, leastRoom)
	if len(p.Entries) == 0 || p.Bytes() <= room {
		return 0, summary
	}
	summary.Text = restNote
	end := p.Entries[len(p.Entries)-1]
	if p.Mark().IsOutside() && !goesOn && !strings.ContainsAny(end.Text, "?？") {
		return end.ID, summary
	}
	kept, size := len(p.Entries), len(restNote)
	for i, e := range slices.Backward(p.Entries) {
		if size += Bytes(p.Entries[i : i+1]); size > room || i == 0 {
			break
		}
		if e.Role == db.RoleUser {
			kept = i
		}
	}
	mark := Path{Summary: p.Summary, Entries: p.Entries[:kept]}.Mark()
	summary.Outside = mark.IsOutside()
	if kept == len(p.Entries) {
		// The last exchange is too long, so only its words stay.
		summary.Text += " The last was:\nUser: " + text.Clip(p.Latest().Asked, room/4)
		if end.Role == db.RoleAssistant {
			summary.Text += "\nYou: " + text.Clip(end.Text, room/2)
		}
		summary.LocalOnly = end.Mark.IsPrivate()
	}
	return p.Entries[kept-1].ID, summary
}
