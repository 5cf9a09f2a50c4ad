package mail

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"

	"bridge/agent/action"
	"bridge/agent/trust"
	"bridge/db"
	"bridge/internal/mailio"
	"bridge/internal/text"
)

func (c session) previewSend(ctx context.Context, in message) (p action.Preview, _ error) {
	l, err := c.compose(ctx, in)
	p.Detail, p.From = l.shown(c.env.Say), l.from
	switch {
	case err != nil:
		return action.Preview{}, err
	case len(l.recipients()) == 0:
		return action.Preview{}, refuse("the mail has no recipient; name one")
	case c.Redactor.Text(p.Detail) != p.Detail:
		return action.Preview{}, refuse("the mail holds what looks like a password or key, which its card cannot show; " +
			"leave that out, or send it from a mail program")
	}
	p.Stamp = l.stamp()
	return p, c.checkSize(ctx, l)
}

// checkSize refuses a mail that the server has said it will not take.
func (c session) checkSize(ctx context.Context, l outgoing) error {
	if len(l.Files) == 0 {
		return nil
	}
	size, err := l.Size()
	if err != nil {
		return err
	}
	limit, err := c.account.SizeLimit(ctx)
	if err == nil && limit > 0 && size > limit {
		return refuse("the mail would be %s once encoded, and the mail server takes at most %s; attach less, or send a link",
			sizeOf(c.env.Say, size), sizeOf(c.env.Say, limit))
	}
	return err
}

// send makes one attempt. Once the mail has left, nothing turns the outcome into a failure.
func (c session) send(ctx context.Context, in message) (out action.Outcome, _ error) {
	l, err := c.compose(ctx, in)
	if err != nil {
		return out, err
	}
	if err := c.env.Unchanged(l.stamp()); err != nil {
		return out, err
	}
	err = c.account.SendDraft(ctx, c.account.Address, l.recipients(), l.Draft)
	if errors.Is(err, mailio.ErrUnconfirmed) {
		return out, text.Errorf("the mail may or may not have left, and was not sent again; ask its recipient before repeating it: %w", err)
	} else if err != nil {
		return out, text.Errorf("nothing was sent: %w", err)
	}
	// A reply's recipients come from someone else's mail.
	out = action.Outcome{Text: c.env.Say.Sprintf("Sent to %s.", strings.Join(l.recipients(), ", ")), From: trust.OutsideIf(in.Answers != "")}
	out.From = out.From.With(l.from)
	out.Receipt = c.env.Say.Sprintf("Sent %s to %s.", l.named(c.env.Say), strings.Join(l.recipients(), ", "))
	if err := c.copyToSent(ctx, l.ID, l.kept()); err != nil {
		note := " " + c.env.Say.Sprintf("No copy could be put in Sent: %s.", text.Explain(c.env.Say, err))
		out.Text, out.Receipt, out.From = out.Text+note, out.Receipt+note, trust.Outside
	}
	if in.Answers != "" {
		_ = c.setFlag(ctx, imap.FlagAnswered, true, in.Answers) // the copy in Sent tells the same
	}
	return out, nil
}

// copyToSent puts a copy in Sent, unless the provider does.
func (c session) copyToSent(ctx context.Context, id string, kept mailio.Content) error {
	// A preset says whether the provider keeps a copy, but only of what goes through its own SMTP server.
	if p := c.account.Preset; p.FilesSent && strings.HasSuffix(p.SMTPURL, "//"+c.account.SMTP.Host) {
		return nil
	}
	folder, err := c.ensure(ctx, "Sent")
	if err != nil {
		return err
	}
	if filed, err := c.justFiled(ctx, folder, id); err != nil || filed != "" {
		return err
	}
	_, err = c.box.Append(ctx, folder, kept, imap.FlagSeen)
	return err
}

// justFiled returns the id of the mail that has a Message-ID, among a folder's last few, or "".
// The server is not asked to search for it, since Yandex would find nothing.
func (c session) justFiled(ctx context.Context, folder, messageID string) (string, error) {
	const lastFew = 20
	latest, err := c.newestIn(ctx, folder, imap.SearchCriteria{}, lastFew)
	for _, m := range latest {
		if slices.Contains(m.Header.IDs("Message-ID"), messageID) {
			return m.id, nil
		}
	}
	return "", err
}

// previewDraft finds a draft harmless if only the owner can read it, since all mail is outside text when it is read.
func (c session) previewDraft(ctx context.Context, in message) (action.Preview, error) {
	l, err := c.compose(ctx, in)
	if err != nil {
		return action.Preview{}, err
	}
	p := action.Preview{Preview: db.Preview{Detail: l.shown(c.env.Say), Undoable: true}, Before: action.Keep(struct{}{})}
	p.Stamp, p.From = l.stamp(), l.from
	shared, err := c.env.DB.IsMailboxShared(ctx, capability.Name)
	if shared {
		p.Hazard = action.Publishes
	}
	return p, err
}

// named is a mail as its receipt names it.
func (l outgoing) named(say *text.Printer) string {
	return action.Stress(cmp.Or(l.Subject, say.Sprintf("(no subject)")))
}

func (c session) draft(ctx context.Context, in message) (out action.Outcome, _ error) {
	l, err := c.compose(ctx, in)
	if err != nil {
		return out, err
	}
	if err := c.env.Unchanged(l.stamp()); err != nil {
		return out, err
	}
	folder, err := c.ensure(ctx, "Drafts")
	if err != nil {
		return out, err
	}
	uid, err := c.box.Append(ctx, folder, l.kept(), imap.FlagDraft, imap.FlagSeen)
	if err != nil {
		return out, err
	}
	out.Text = c.env.Say.Sprintf("Saved in %s. Nothing was sent.", folder)
	out.Receipt = c.env.Say.Sprintf("Saved the draft %s. Nothing was sent.", l.named(c.env.Say))
	if to := strings.Join(l.recipients(), ", "); to != "" {
		out.Receipt = c.env.Say.Sprintf("Saved the draft %s for %s. Nothing was sent.", l.named(c.env.Say), to)
	}
	if in.Answers != "" || l.from.IsOutside() {
		out.From = c.receiptMark()
	}
	// Its id is the stamp: a mail program that edits a draft replaces it, and so changes that.
	// Without the id, only Undo fails.
	if uid == 0 {
		out.Stamp, _ = c.justFiled(ctx, folder, l.ID)
	} else if c.box.Switch(ctx, folder, false) == nil {
		out.Stamp = c.id(uid)
	}
	return out, nil
}

func (c session) discard(ctx context.Context, _ struct{}, id string) error {
	items, err := c.load(ctx, true, id)
	if _, gone := errors.AsType[refusal](err); gone && c.env.Resumed {
		return nil
	} else if gone {
		return refuse("the draft has been edited, sent or deleted since")
	} else if err != nil {
		return err
	}
	return c.box.Remove(ctx, each(items, uidOf))
}
