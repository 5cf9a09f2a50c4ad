package mail

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

type idsInput struct {
	IDs []string `json:"ids"`
}

type move struct {
	IDs    []string `json:"ids"`
	Folder string   `json:"folder" jsonschema:"Inbox, Trash, Junk or any other"`
}

// pastMove is what undoes a move. The mails are found again by their keys, which needs no
// extension of the server's and outlasts a renumbering.
type pastMove struct {
	From, To string
	Keys     []string
	Oldest   time.Time
}

func moving[In any](s *service, id, title, description string, plan func(In) move) *action.Action {
	return action.New(action.Spec[In]{
		ID: id, Title: title, Description: description, Capability: capability, Risk: action.Medium,
		Why: "This moves mail of yours.", Hazard: action.Harmless,
		Preview: inSession(s, func(c session, ctx context.Context, in In) (action.Preview, error) {
			return c.previewMove(ctx, plan(in))
		}),
		Apply:   inSession(s, func(c session, ctx context.Context, in In) (action.Outcome, error) { return c.move(ctx, plan(in)) }),
		Restore: undoing[In](s, session.moveBack),
	})
}

// listed is a preview that lists mails. Its target names none, since the model is shown that unmarked.
func (c session) listed(items []item, target string) action.Preview {
	titles := each(items, func(m item) string { return m.title(c.env) })
	if len(items) > 1 {
		target = c.env.Say.Sprintf("%d {mail|mails}, %s", len(items), target)
	}
	return action.Preview{Preview: db.Preview{Target: target, Detail: strings.Join(titles, "\n"), Undoable: true}}
}

// subjects names mails in a receipt.
func (c session) subjects(items []item) string {
	const most = 3
	named := strings.Join(each(items[:min(len(items), most)], func(m item) string { return action.Stress(m.subject(c.env)) }), ", ")
	if len(items) > most {
		named += " " + c.env.Say.Sprintf("and %d more", len(items)-most)
	}
	return named
}

// receiptMark is the mark of an outcome whose receipt quotes mail. Only the model that made a call can come to read that.
func (c session) receiptMark() trust.Mark { return trust.OutsideIf(c.env.Turn != nil) }

func (c session) previewMove(ctx context.Context, in move) (p action.Preview, _ error) {
	to, err := c.folder(in.Folder)
	if err != nil && strings.EqualFold(in.Folder, "Archive") {
		to = in.Folder // it is made on first use
	} else if err != nil {
		return p, err
	}
	items, err := c.load(ctx, false, in.IDs...)
	if err != nil {
		return p, err
	} else if to == c.box.Name {
		return p, refuse("that mail is already in %s", to)
	}
	p = c.listed(items, c.box.Name+" → "+to)
	// Providers empty these two by themselves.
	p.Stamp, p.AlwaysAsks = to, to == c.folders.Find("Trash") || to == c.folders.Find("Junk")
	if p.AlwaysAsks {
		p.Why = "Your provider empties that folder by itself."
	}
	p.Before = action.Keep(pastMove{c.box.Name, to, each(items, keyOf), slices.MinFunc(items, inOrder).Arrived})
	return p, nil
}

func (c session) move(ctx context.Context, in move) (out action.Outcome, _ error) {
	to, err := c.ensure(ctx, strings.TrimSpace(in.Folder))
	if err != nil {
		return out, err
	}
	items, err := c.load(ctx, true, in.IDs...)
	if err != nil {
		return out, err
	}
	out.Text, out.Receipt = c.env.Say.Sprintf("Moved to %s.", to), c.env.Say.Sprintf("Moved to %s: %s", to, c.subjects(items))
	out.From = c.receiptMark()
	return out, c.box.Move(ctx, each(items, uidOf), to)
}

func (c session) moveBack(ctx context.Context, j pastMove, _ string) error {
	if err := c.box.Switch(ctx, j.To, true); err != nil {
		return err
	}
	var uids []mailio.UID
	err := c.box.Scan(ctx, imap.SearchCriteria{Since: j.Oldest.AddDate(0, 0, -1)}, 0, func(e mailio.Entry) bool {
		if at := slices.Index(j.Keys, c.item(e).key); at >= 0 {
			uids = append(uids, e.UID)
			j.Keys = slices.Delete(j.Keys, at, at+1)
		}
		return len(j.Keys) > 0
	})
	if err != nil {
		return err
	} else if len(j.Keys) > 0 && !c.env.Resumed { // or else they are back already
		return refuse("%d of the mails can no longer be found in %s, so none was moved back", len(j.Keys), j.To)
	} else if len(uids) == 0 {
		return nil
	}
	return c.box.Move(ctx, uids, j.From)
}

type flagInput struct {
	IDs []string `json:"ids"`
	As  string   `json:"as" jsonschema:"flagged, unflagged, read or unread"`
}

var markFlags = map[string]imap.Flag{
	text.Key("flagged"): imap.FlagFlagged, text.Key("unflagged"): imap.FlagFlagged,
	text.Key("read"): imap.FlagSeen, text.Key("unread"): imap.FlagSeen,
}

func (in flagInput) flag() (flag imap.Flag, on bool) {
	return markFlags[in.word()], !strings.HasPrefix(in.word(), "un")
}

func (in flagInput) word() string { return strings.ToLower(strings.TrimSpace(in.As)) }

func (c session) previewMark(ctx context.Context, in flagInput) (p action.Preview, _ error) {
	flag, on := in.flag()
	if flag == "" {
		return p, refuse("a mail can be marked as flagged, unflagged, read or unread")
	}
	items, err := c.load(ctx, false, in.IDs...)
	if err != nil {
		return p, err
	}
	p = c.listed(items, text.Label(c.env.Say, in.word()))
	changed := slices.DeleteFunc(items, func(m item) bool { return m.Has(flag) == on })
	p.Before = action.Keep(flagInput{each(changed, func(m item) string { return m.id }), in.As})
	return p, nil
}

func (c session) mark(ctx context.Context, in flagInput) (action.Outcome, error) {
	flag, on := in.flag()
	items, err := c.load(ctx, true, in.IDs...)
	if err != nil {
		return action.Outcome{}, err
	}
	say, word := c.env.Say, text.Label(c.env.Say, in.word())
	outcome := action.Outcome{Text: say.Sprintf("Marked as %s.", word), Receipt: say.Sprintf("Marked as %s: %s", word, c.subjects(items))}
	outcome.From = c.receiptMark()
	return outcome, c.box.Mark(ctx, each(items, uidOf), flag, on)
}

// unmark takes a mark back from the mails that it changed.
func (c session) unmark(ctx context.Context, changed flagInput, _ string) error {
	if len(changed.IDs) == 0 {
		return nil
	}
	flag, on := changed.flag()
	return c.setFlag(ctx, flag, !on, changed.IDs...)
}

func (c session) setFlag(ctx context.Context, flag imap.Flag, on bool, ids ...string) error {
	items, err := c.load(ctx, true, ids...)
	if err != nil {
		return err
	}
	return c.box.Mark(ctx, each(items, uidOf), flag, on)
}
