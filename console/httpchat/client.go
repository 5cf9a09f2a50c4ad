package httpchat

import (
	"context"
	"net/http"

	"golang.org/x/text/language"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/channels"
	"bridge/db"
	"bridge/internal/text"
)

// Upload is a file that a client has sent with a message.
func Upload(name, mime string, data []byte) channels.File {
	return channels.File{Name: name, MIME: mime, Size: int64(len(data)), Speech: channels.IsAudio(name, mime), Data: data}
}

// Language returns the tag of the language that a client likes best among Bridge's, or else "".
func Language(r *http.Request) string {
	liked, _, _ := language.ParseAcceptLanguage(text.Clip(r.Header.Get("Accept-Language"), 500))
	for _, tag := range liked {
		if base, _, _ := tag.Raw(); text.For(base.String()).Tag == base.String() {
			return base.String()
		}
	}
	return ""
}

// AdoptLanguage gives a person who has chosen no language that of their client. As on any channel, it is
// stored when they write, and not when they only read.
func AdoptLanguage(r *http.Request, q *db.Queries, person *db.Person) error {
	tag := Language(r)
	if tag == "" || tag == person.Language || person.LanguageChosen {
		return nil
	}
	person.Language = tag
	if r.Method == http.MethodGet {
		return nil
	}
	return q.DescribePerson(r.Context(), person.ID, person.Name, tag)
}

// Decisions returns what a client may do with a card, by name.
func Decisions(cards *action.Cards) map[string]action.Decision {
	return map[string]action.Decision{"confirm": cards.Confirm, "always": cards.ConfirmAlways, "reject": cards.Reject, "undo": cards.Undo}
}

// Decide gives a card one of the Decisions, and waits for the outcome. An Undo that fails is an
// [action.Refusal].
func Decide(ctx context.Context, core feature.Core, env action.Env, card db.Card, name string) error {
	call, _, err := core.Decide(ctx, env, card, Decisions(core.Cards())[name])
	if err == nil && name == "undo" && call.State == db.CallStateDone && call.Preview.Undoable {
		return action.Refusal(env.Say.Sprintf("It was not undone: its target has changed since, or its 30 days have passed."))
	}
	return err
}
