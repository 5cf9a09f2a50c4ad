package setup

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mdp/qrterminal/v3"
	"golang.org/x/term"

	"bridge/agent/people"
	"bridge/channels"
	"bridge/db"
)

// OfferPairing prints how to become the owner on the first channel that is on and where the owner
// is not yet. It reports whether there is such a channel.
func OfferPairing(ctx context.Context, out *os.File, q *db.Queries, all []channels.Description) (offered bool, err error) {
	known, err := q.ListIdentities(ctx)
	if err != nil {
		return false, err
	}
	for _, channel := range all {
		paired := slices.ContainsFunc(known, func(row db.ListIdentitiesRow) bool {
			return row.Person.IsOwner && row.Identity.Channel == channel.Name && row.Identity.State == db.IdentityStateActive
		})
		if channel.On && !paired {
			return true, printPairing(ctx, out, q, channel)
		}
	}
	return false, nil
}

func printPairing(ctx context.Context, out *os.File, q *db.Queries, channel channels.Description) error {
	code, err := people.PairingCode(ctx, q)
	if err != nil {
		return err
	}
	if channel.PairingLink != nil {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if link, instructions, err := channel.PairingLink(ctx, say, code); err == nil {
			if term.IsTerminal(int(out.Fd())) {
				fmt.Fprint(out, "\n", qrCode(link))
			}
			_, err = fmt.Fprint(out, instructions)
			return err
		}
	}
	const instructions = "Send this to Bridge in private, by %s. It works once, for a day, and makes you the owner there:\n/link %s\n"
	_, err = say.Fprintf(out, instructions, channel.Name, code)
	return err
}

// qrCode is white on black whatever the terminal's theme, as some cameras read no inverted code.
func qrCode(link string) string {
	var code strings.Builder
	qrterminal.GenerateHalfBlock(link, qrterminal.L, &code)
	const colours, reset = "\x1b[97;40m", "\x1b[0m"
	return colours + strings.ReplaceAll(strings.TrimSpace(code.String()), "\n", reset+"\n"+colours) + reset + "\n"
}
