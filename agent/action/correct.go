package action

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"bridge/db"
	"bridge/internal/lazy"
	"bridge/internal/match"
	"bridge/internal/text"
)

// People correct a card by simply writing again, and the model then makes a new call. Which card
// that corrects follows from the two inputs and from how the person has put it. In doubt the old
// card is retired, since nothing runs by that.

const (
	// recentTurns leaves room for one question of the model's between a card and its correction.
	recentTurns = 2
	// comparedBytes is how much of a message or a field is compared by its words.
	comparedBytes = 2000
	// tellingBytes is the least that two calls with different targets must have in common.
	tellingBytes = 6
)

var (
	objects = lazy.Regexp(`(?i)^\PL*(?:no|nope|not|wait|sorry|oops|actually|нет|не|ой|стоп|вернее|точнее|лучше)(?:\PL|$)|` +
		`\b(?:instead|I meant?|rather|make (?:it|that))\b|вместо|имела? в виду|^不|不对|不是|错了|改成|改为|换成`)
	asksForMore = lazy.Regexp(`(?i)^\PL*(?:and|и|а)\PL|\b(?:also|as well|another|the same)\b|\btoo\PL*$|` +
		`(?:^|\PL)(?:ещ[её]|тоже|также)(?:\PL|$)|也|另外|还要|再[给发]`)
)

// retireCorrected closes the waiting cards that a model's new calls correct, and returns the
// highest revision among them.
func (c *Cards) retireCorrected(ctx context.Context, tx *db.Tx, env Env, calls []db.Call) (revision int32, err error) {
	open, err := tx.ListOpenCalls(ctx, env.Dialog.ID, env.Person.ID, digest(calls))
	if err != nil || len(open) == 0 {
		return 0, err
	}
	asked, err := env.In(tx).Asked(ctx)
	if err != nil && !db.Missing(err) {
		return 0, err
	}
	for _, id := range corrected(open, calls, text.Clip(asked.Text, comparedBytes)) {
		card, err := tx.LockCard(ctx, id)
		if err != nil {
			return 0, err
		}
		if !Waits(card.State) {
			continue
		}
		card.State, revision = db.CardStateReplaced, max(revision, card.Revision)
		if err := c.decline(ctx, tx, card); err != nil {
			return 0, err
		}
	}
	return revision, nil
}

// corrected returns the cards that new calls correct. The open calls come newest first.
func corrected(open []db.ListOpenCallsRow, calls []db.Call, said string) (cards []int64) {
	objecting := objects().MatchString(said)
	adding := asksForMore().MatchString(said) && !objecting
	for _, old := range open {
		varies := func(call db.Call) bool {
			if call.Action != old.Call.Action {
				return false
			}
			c := compare(old.Call.Input, call.Input)
			switch sameTarget := call.Preview.Target != "" && call.Preview.Target == old.Call.Preview.Target; {
			case c.equal+c.alike == 0 || c.equal+c.alike < c.unlike:
				return false
			case adding:
				return c.alike+c.unlike == 0
			case sameTarget && c.equal > 0:
				return true
			}
			// Whoever spells the whole request out again, with another addressee, wants both.
			another := c.unlike > 0 && !objecting && hasMostOf(said, c.shared)
			return old.TurnsSince <= recentTurns && len(c.shared) >= tellingBytes && !another
		}
		if slices.ContainsFunc(calls, varies) {
			cards = append(cards, *old.Call.CardID)
		}
	}
	if len(cards) > 0 || !objecting {
		return slices.Compact(cards)
	}
	for _, old := range open {
		sameKind := func(call db.Call) bool { return call.Preview.Capability == old.Call.Preview.Capability }
		if old.TurnsSince <= recentTurns && slices.ContainsFunc(calls, sameKind) {
			return []int64{*old.Call.CardID}
		}
	}
	return nil
}

// comparison counts the fields that two inputs both have.
type comparison struct {
	equal, alike, unlike int
	// shared is the longest value of those that are equal or alike.
	shared string
}

func compare(a, b string) (c comparison) {
	others := gjson.Parse(b).Map()
	for name, value := range gjson.Parse(a).ForEach {
		other, both := others[name.Str]
		if !both {
			continue
		}
		ours, theirs := value.Get("@ugly").String(), other.Get("@ugly").String()
		switch {
		case ours == theirs:
			c.equal++
		case isSentence(ours) && hasMostOf(ours, theirs) && hasMostOf(theirs, ours):
			c.alike++
		default:
			c.unlike++
			continue
		}
		if len(ours) > len(c.shared) {
			c.shared = ours
		}
	}
	return c
}

// isSentence tells prose from a path or an address, of which only the whole counts.
func isSentence(value string) bool {
	return strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || unicode.Is(unicode.Han, r) })
}

// hasMostOf reports whether a text has over half of another's words. Numbers do not count, since
// they are what is most often corrected.
func hasMostOf(whole, part string) bool {
	wordsOf := func(s string) match.Words {
		return match.WordsOf(strings.Join(strings.FieldsFunc(text.Clip(s, comparedBytes), unicode.IsDigit), " "))
	}
	words := wordsOf(part)
	return 2*len(words.In(wordsOf(whole))) > len(words)
}
