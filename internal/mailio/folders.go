package mailio

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
)

// Folders are an account's folders that can hold mail.
type Folders []*imap.ListData

// Folders lists the account's folders.
func (f *Folder) Folders(ctx context.Context) (all Folders, err error) {
	err = f.do(ctx, func() error {
		caps := f.client.Caps()
		options := &imap.ListOptions{ReturnSpecialUse: caps.Has(imap.CapSpecialUse) && caps.Has(imap.CapListExtended)}
		all, err = f.client.List("", "*", options).Collect()
		return err
	})
	return slices.DeleteFunc(all, func(l *imap.ListData) bool {
		return slices.Contains(l.Attrs, imap.MailboxAttrNoSelect) || slices.Contains(l.Attrs, imap.MailboxAttrNonExistent)
	}), err
}

// usualNames are what special folders are called on servers that do not mark them.
var usualNames = map[string][]string{
	"sent":    {"sent", "sent items", "sent messages", "sent mail", "gesendet", "gesendete elemente", "envoyés", "enviados", "отправленные"},
	"drafts":  {"drafts", "draft", "entwürfe", "brouillons", "borradores", "черновики"},
	"archive": {"archive", "archives", "archiv", "archivo", "архив"},
	"trash":   {"trash", "deleted items", "deleted messages", "bin", "papierkorb", "corbeille", "papelera", "корзина", "удалённые"},
	"junk":    {"junk", "spam", "junk email", "junk e-mail", "спам"},
}

// Find returns the folder that a name means, in any letter case, or "". Sent, Drafts, Archive,
// Trash and Junk mean the folders with those uses, whatever they are called.
func (all Folders) Find(name string) string {
	use := strings.ToLower(name)
	marked := func(l *imap.ListData, use string) bool {
		return slices.ContainsFunc(l.Attrs, func(a imap.MailboxAttr) bool { return strings.EqualFold(string(a), `\`+use) })
	}
	for _, matches := range []func(*imap.ListData) bool{
		func(l *imap.ListData) bool { return usualNames[use] != nil && marked(l, use) },
		func(l *imap.ListData) bool { return l.Mailbox == name },
		func(l *imap.ListData) bool {
			short := strings.ToLower(strings.TrimPrefix(l.Mailbox, "INBOX"+string(l.Delim)))
			return strings.EqualFold(l.Mailbox, name) || short == use || slices.Contains(usualNames[use], short)
		},
		func(l *imap.ListData) bool { return use == "archive" && marked(l, "all") }, // Gmail's
	} {
		if i := slices.IndexFunc(all, matches); i >= 0 {
			return all[i].Mailbox
		}
	}
	return ""
}

// Tree returns a folder and all that lie under it, or none for "".
func (all Folders) Tree(name string) (names []string) {
	for _, l := range all {
		if name != "" && (l.Mailbox == name || strings.HasPrefix(l.Mailbox, name+string(l.Delim))) {
			names = append(names, l.Mailbox)
		}
	}
	slices.Sort(names)
	return names
}

// Create makes a folder.
func (f *Folder) Create(ctx context.Context, name string) error {
	return f.do(ctx, func() error {
		if err := f.client.Create(name, nil).Wait(); err != nil {
			return err
		}
		_ = f.client.Subscribe(name).Wait() // some mail programs hide it otherwise; it works without
		return nil
	})
}

// Append puts a mail in a folder. It returns the mail's UID, or zero if the server does not tell.
func (f *Folder) Append(ctx context.Context, folder string, mail Content, flags ...imap.Flag) (uid UID, _ error) {
	size, err := mail.Size()
	if err != nil {
		return 0, err
	}
	err = withTimeout(ctx, f.account.timeout(size), f.conn, func() error {
		command := f.client.Append(folder, size, &imap.AppendOptions{Flags: flags})
		if err := errors.Join(mail.Write(command), command.Close()); err != nil {
			return err
		}
		stored, err := command.Wait()
		if err == nil {
			uid = stored.UID
		}
		return err
	})
	return uid, err
}

// Mark sets or clears a flag.
func (f *Folder) Mark(ctx context.Context, uids []UID, flag imap.Flag, on bool) error {
	change := &imap.StoreFlags{Op: imap.StoreFlagsDel, Silent: true, Flags: []imap.Flag{flag}}
	if on {
		change.Op = imap.StoreFlagsAdd
	}
	return f.do(ctx, func() error { return f.client.Store(imap.UIDSetNum(uids...), change, nil).Close() })
}

// Remove deletes mails. A server without UIDPLUS can only expunge all that is marked as deleted,
// other programs' mail too, so there they are left marked.
func (f *Folder) Remove(ctx context.Context, uids []UID) error {
	if err := f.Mark(ctx, uids, imap.FlagDeleted, true); err != nil {
		return err
	}
	return f.do(ctx, func() error {
		if !f.client.Caps().Has(imap.CapUIDPlus) {
			return nil
		}
		return f.client.UIDExpunge(imap.UIDSetNum(uids...)).Close()
	})
}

// Move takes mails to another folder. The library's stand-in for MOVE is not used: it deletes
// the mails even if copying them has failed.
func (f *Folder) Move(ctx context.Context, uids []UID, to string) error {
	copied := false
	err := f.do(ctx, func() (err error) {
		copied = !f.client.Caps().Has(imap.CapMove)
		if copied {
			_, err = f.client.Copy(imap.UIDSetNum(uids...), to).Wait()
		} else {
			_, err = f.client.Move(imap.UIDSetNum(uids...), to).Wait()
		}
		return err
	})
	if err != nil || !copied {
		return err
	}
	return f.Remove(ctx, uids)
}
