package mail

import (
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/internal/mailio"
)

// MarkedSent is the folder that, once it is created, the server marks as the one for sent mail.
const MarkedSent = "Verzonden"

// Create makes a folder.
func (s *Server) Create(t testing.TB, folder string) {
	t.Helper()
	s.withInbox(t, func() { must(t, s.postman.Create(folder, nil).Wait()) })
}

// Empty removes all mail from folders.
func (s *Server) Empty(t testing.TB, folders ...string) {
	t.Helper()
	s.postmanMu.Lock()
	defer s.postmanMu.Unlock()
	for _, name := range folders {
		folder, err := s.postman.Select(name, nil).Wait()
		if must(t, err); folder.NumMessages > 0 {
			deleted := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}
			must(t, s.postman.Store(imap.SeqSet{{Start: 1}}, deleted, nil).Close())
			must(t, s.postman.Expunge().Close())
		}
	}
}

// Put files a mail as another mail program would.
func (s *Server) Put(t testing.TB, folder string, raw []byte, arrived time.Time, flags ...imap.Flag) {
	t.Helper()
	s.postmanMu.Lock()
	defer s.postmanMu.Unlock()
	s.put(t, folder, raw, arrived, flags...)
}

// Stored is a mail in a folder.
type Stored struct {
	*mailio.Mail
	Flags []imap.Flag
}

// Folder returns all that lies in a folder, in order, even if it is marked as deleted.
func (s *Server) Folder(t testing.TB, name string) (all []Stored) {
	t.Helper()
	s.postmanMu.Lock()
	defer s.postmanMu.Unlock()
	folder, err := s.postman.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if must(t, err); folder.NumMessages == 0 {
		return nil
	}
	options := &imap.FetchOptions{Flags: true, BodySection: []*imap.FetchItemBodySection{{Peek: true}}}
	mails, err := s.postman.Fetch(imap.SeqSet{{Start: 1}}, options).Collect()
	must(t, err)
	for _, m := range mails {
		parsed, err := mailio.Parse(m.BodySection[0].Bytes, 32)
		must(t, err)
		all = append(all, Stored{parsed, m.Flags})
	}
	return all
}
