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
	"bridge/channels/telegram"
	"bridge/db"
)

// Unpaired returns the first channel where the owner is not yet, or nil.
func Unpaired(ctx context.Context, q *db.Queries, adapters []channels.Channel) (unpaired channels.Channel, err error) {
	known, err := q.ListIdentities(ctx)
	at := slices.IndexFunc(adapters, func(adapter channels.Channel) bool {
		return !slices.ContainsFunc(known, func(row db.ListIdentitiesRow) bool {
			return row.Person.IsOwner && row.Identity.Channel == adapter.Name() && row.Identity.State == db.IdentityStateActive
		})
	})
	if at >= 0 {
		unpaired = adapters[at]
	}
	return unpaired, err
}

// OfferPairing prints how the owner gets in on that channel.
func OfferPairing(ctx context.Context, out *os.File, q *db.Queries, adapters []channels.Channel) error {
	adapter, err := Unpaired(ctx, q, adapters)
	if err != nil || adapter == nil {
		return err
	}
	code, err := people.PairingCode(ctx, q)
	if err != nil {
		return err
	}
	if bot, ok := adapter.(*telegram.Bot); ok {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if name, err := bot.Username(ctx); err == nil {
			link := fmt.Sprintf("https://t.me/%s?start=%s", name, code)
			if term.IsTerminal(int(out.Fd())) {
				fmt.Fprint(out, "\n", qrCode(link))
			}
			_, err = say.Fprintf(out, "Open this link on your phone and press Start. It works once, for a day, and makes you the owner:\n%s\n", link)
			return err
		}
	}
	_, err = say.Fprintf(out, "Send this to Bridge in private, by %s. It works once, for a day, and makes you the owner there:\n/link %s\n", adapter.Name(), code)
	return err
}

// qrCode is white on black whatever the terminal's theme, as some cameras read no inverted code.
func qrCode(link string) string {
	var code strings.Builder
	qrterminal.GenerateHalfBlock(link, qrterminal.L, &code)
	const colours, reset = "\x1b[97;40m", "\x1b[0m"
	return colours + strings.ReplaceAll(strings.TrimSpace(code.String()), "\n", reset+"\n"+colours) + reset + "\n"
}
