package web

import (
	"context"
	"math"
	"net/url"
	"strings"
	"time"

	"bridge/agent/action"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/paging"
	"bridge/internal/text"
)

const (
	cardsShown = 15
	// pastDetail is how much of a past change is shown. A waiting one is shown whole.
	pastDetail = 8 << 10
)

// card has the text and the buttons that the gate gives it in any chat.
type card struct {
	channels.Reply
	ID int64
	// Waits and Done say that it is still to be decided, or has been applied.
	Waits, Done bool
	Workspace   string
	At          time.Time
	// More holds the previews and files that are shown folded, below the text.
	More []extra
}

type extra struct {
	Name, Text string
	// Open says that it should be read before a decision.
	Diff, Open bool
}

func (c *console) card(ctx context.Context, say *text.Printer, row db.Card) (shown card, err error) {
	shown = card{ID: row.ID, Waits: row.State == db.CardStateWaiting, Done: row.State == db.CardStateApplied}
	calls, err := c.DB.ListCardCalls(ctx, row.ID)
	if err != nil {
		return shown, err
	}
	shown.Reply, err = c.Core.Cards().Render(ctx, c.DB.Queries, row)
	for _, call := range calls {
		detail := call.Preview.Detail
		if len(detail) > pastDetail {
			detail = text.Clip(detail, pastDetail) + "\n…"
		}
		shown.At = call.CreatedAt
		if detail != "" && !shown.Waits {
			shown.More = append(shown.More, extra{say.Sprintf("The preview"), detail, call.Preview.Diff, false})
		}
	}
	for _, file := range shown.Files {
		shown.More = append(shown.More, extra{say.Sprintf("The whole preview"), string(file.Data), strings.HasSuffix(file.Name, ".diff"), true})
	}
	return shown, err
}

// ownCard is nil unless the card is from one of env's person's private dialogs.
func (c *console) ownCard(ctx context.Context, env action.Env, id int64) (*card, error) {
	row, err := c.DB.GetCard(ctx, id)
	var in db.GetDialogRow
	if err == nil {
		in, err = c.DB.GetDialog(ctx, row.DialogID)
	}
	if err != nil && !db.Missing(err) {
		return nil, err
	} else if person := in.Dialog.PersonID; person == nil || *person != env.Person.ID {
		return nil, nil
	}
	shown, err := c.card(ctx, env.Say, row)
	return &shown, err
}

type cardList struct {
	Cards []card
	Next  int64
}

type actionsPage struct{ Waiting, Past cardList }

func (c *console) actions(ctx context.Context, env action.Env, query url.Values) (actionsPage, error) {
	list := func(waiting bool, from string) (l cardList, err error) {
		rows, err := c.DB.ListConsoleCards(ctx, db.ListConsoleCardsParams{
			PersonID: env.Person.ID, Waiting: waiting, FromID: paging.Number(query, from, math.MaxInt64), Most: cardsShown + 1,
		})
		rows, l.Next = paging.Cut(rows, cardsShown, func(row db.ListConsoleCardsRow) int64 { return row.Card.ID })
		for _, row := range rows {
			shown, err := c.card(ctx, env.Say, row.Card)
			if err != nil {
				return l, err
			}
			shown.Workspace = row.Workspace
			l.Cards = append(l.Cards, shown)
		}
		return l, err
	}
	waiting, err := list(true, "waiting")
	if err != nil {
		return actionsPage{}, err
	}
	past, err := list(false, "past")
	return actionsPage{waiting, past}, err
}
