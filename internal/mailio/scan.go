package mailio

import (
	"cmp"
	"context"
	"slices"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

// Entry is a mail in a list. Its Header has only the listedFields.
type Entry struct {
	Summary
	Flags []imap.Flag
}

// Has reports whether the mail has a flag.
func (e Entry) Has(flag imap.Flag) bool { return slices.Contains(e.Flags, flag) }

var listedFields = []string{
	"From", "To", "Cc", "Reply-To", "Subject", "Date", "Message-ID", "In-Reply-To", "References",
	"List-Id", "List-Unsubscribe", "Auto-Submitted", "Precedence",
}

// Entries lists those of the mails that are still there, the last to enter the folder first.
func (f *Folder) Entries(ctx context.Context, uids []UID) (entries []Entry, err error) {
	var fetched []*imapclient.FetchMessageBuffer
	err = f.do(ctx, func() error {
		fetched, err = f.client.Fetch(imap.UIDSetNum(uids...), &imap.FetchOptions{
			UID: true, Flags: true, RFC822Size: true, InternalDate: true,
			BodySection: []*imap.FetchItemBodySection{{
				Specifier: imap.PartSpecifierHeader, HeaderFields: listedFields, Peek: true,
				Partial: &imap.SectionPartial{Size: maxHeaderBytes},
			}},
		}).Collect()
		return err
	})
	for _, m := range fetched {
		if len(m.BodySection) > 0 && !slices.Contains(m.Flags, imap.FlagDeleted) {
			header, _ := SplitHeader(m.BodySection[0].Bytes)
			entries = append(entries, Entry{Summary{m.UID, m.RFC822Size, m.InternalDate, header}, m.Flags})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(b.UID, a.UID) })
	return entries, err
}

const firstWindow, maxWindow, fetchedAtOnce = 256, 8192, 50

// Scan visits the mails that match, the last to enter the folder first, until visit returns
// false. Unless below is zero, it starts under that UID. It searches the folder in windows, so
// that a page costs no more in a large folder than in a small one.
func (f *Folder) Scan(ctx context.Context, criteria imap.SearchCriteria, below UID, visit func(Entry) bool) error {
	below = cmp.Or(below, f.Next)
	// Mail that is removed meanwhile shifts the windows, which repeats mails and skips none.
	for top, window := f.count, uint32(firstWindow); top > 0 && below > 1; window = min(4*window, maxWindow) {
		bottom := top - min(top, window)
		criteria.SeqNum, criteria.UID = []imap.SeqSet{{{Start: bottom + 1, Stop: top}}}, []imap.UIDSet{{{Start: 1, Stop: below - 1}}}
		uids, err := f.find(ctx, criteria)
		if err != nil {
			return err
		}
		slices.Reverse(uids)
		for chunk := range slices.Chunk(uids, fetchedAtOnce) {
			entries, err := f.Entries(ctx, chunk)
			if err != nil || slices.ContainsFunc(entries, func(e Entry) bool { return !visit(e) }) {
				return err
			}
			below = chunk[len(chunk)-1]
		}
		top = bottom
	}
	return nil
}
