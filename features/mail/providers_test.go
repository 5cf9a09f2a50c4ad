package mail

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	provider "bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

// subjects pages through a search, two mails at a time.
func (r *rig) subjects(q query) string {
	r.t.Helper()
	var all []string
	for q.size = 2; ; {
		p, err := inSession(r.service, session.search)(r.t.Context(), r.env, q)
		r.must(err)
		all = append(all, each(p.items, func(m item) string { return m.Header.Text("Subject") })...)
		if q.Cursor = p.next; q.Cursor == "" {
			return strings.Join(all, ", ")
		}
	}
}

func (r *rig) finds(q query, want string) {
	r.t.Helper()
	if got := r.subjects(q); got != want {
		r.t.Errorf("%+v finds %q, want %q", q, got, want)
	}
}

func TestASearchWithNoFolderCoversArchiveAndSentAndListsEachMailOnce(t *testing.T) {
	r := newRig(t)
	for _, folder := range []string{"Archive", "Archive/2026", "Sent", "Trash"} {
		r.server.Create(t, folder)
	}
	for _, folder := range []string{"INBOX", "Archive"} {
		for i := range 3 {
			r.put(folder, fmt.Sprint("rent ", i), 0, fmt.Sprintf("Message-ID: <same%d@x>\n", i))
		}
	}
	r.put("Archive", "old rent", 9, "From: user2@people.example\n")
	r.put("Archive/2026", "older rent", 99, "")
	r.put("Sent", "my rent", 1, "")
	r.put("Trash", "no rent", 1, "")
	r.finds(query{Words: "rent"}, "rent 2, rent 1, rent 0, old rent, older rent, my rent")
	r.finds(query{From: "user2"}, "old rent")
	r.finds(query{Words: "rent", Folder: "Inbox"}, "rent 2, rent 1, rent 0")
	r.finds(query{Unread: true}, "rent 2, rent 1, rent 0")
	r.want(do(r, "mail_search", query{Words: "my"}).Text, "[Sent] my rent")
	r.want(do(r, "mail_read", idInput{r.ids(query{Words: "older"})[0]}).Text, "Text of older rent")
	r.want(do(r, "mail_search", query{Words: "heron"}).Text, "No mail found in INBOX, Archive, Archive/2026, Sent.")
}

func TestOutlookIsSearchedForWordsThatAreNotASCII(t *testing.T) {
	r := newRig(t)
	r.server.Create(t, "Archive")
	r.put("Archive", "Lease", 3, "From: =?iso-8859-1?q?Jan_M=FCller?= <user2@people.example>\n")
	r.server.Write(t, 1, provider.Letter{Subject: "Bill", Text: "Ваш СЧЕТ готов"})
	r.server.Write(t, 1, provider.Letter{Subject: "Счёт for March", Text: "From Muller"})
	r.put("INBOX", "Other", 0, "")
	r.server.Play(provider.Outlook)
	r.finds(query{Words: "счёт"}, "Счёт for March, Bill")
	r.finds(query{Words: "march счёт"}, "Счёт for March")
	r.finds(query{Words: "Müller"}, "Счёт for March, Lease")
	r.finds(query{From: "müller"}, "Lease")
	r.finds(query{Words: "счёт цапля"}, "")
	if !slices.ContainsFunc(r.server.Commands(), func(c string) bool { return strings.HasSuffix(c, `TEXT "march"`) }) {
		t.Error("the server did not narrow the search")
	}
	r.holds("INBOX", "Bill, Счёт for March, Other")

	r.server.Fill(t, matchedTexts)
	r.finds(query{Words: "счёт"}, "Счёт for March")
	r.want(do(r, "mail_search", query{Words: "готов"}).Text, "No mail found", "older mail in INBOX was not searched in full")
	r.finds(query{Words: "готов", Since: time.Now().AddDate(0, 0, -2).Format(time.DateOnly)}, "Bill")
}

func TestThreadsDraftsAndSentCopiesNeedNoSearchByHeader(t *testing.T) {
	withoutUIDs, appendUID := provider.Yandex, regexp.MustCompile(`\[APPENDUID.*?\] `)
	withoutUIDs.Rewrite = func(line string) string { return appendUID.ReplaceAllString(line, "") }
	for name, script := range map[string]provider.Script{"Yandex": provider.Yandex, "Yahoo": provider.Yahoo, "no APPENDUID": withoutUIDs} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.server.Create(t, "Sent")
			r.server.Play(script)
			r.put("Sent", "First", 9, "")
			r.put("INBOX", "Second", 5, "In-Reply-To: <1@people.example>\n")
			r.put("INBOX", "Other", 5, "")
			r.put("Sent", "Third", 0, "References: <1@people.example> <2@people.example>\n")
			read := do(r, "mail_read", idInput{r.ids(query{})[1]}).Text
			if r.want(read, "Text of First", "Text of Second", "Text of Third"); strings.Contains(read, "Other") {
				t.Errorf("another mail is in the thread: %s", read)
			}

			draft := do(r, "mail_draft", message{Subject: "Later", Text: "Unfinished"})
			r.must(draft.undo())
			r.holds("Drafts", "")

			_, err := inSession(r.service, func(c session, ctx context.Context, id string) (none struct{}, _ error) {
				return none, c.copyToSent(ctx, id, mailio.Raw("Subject: Copy\r\n\r\nx\r\n"))
			})(t.Context(), r.env, "4@people.example")
			r.must(err)
			r.holds("Sent", "First, Third")
		})
	}
}

func TestAMailIsShownEvenIfEverySearchFails(t *testing.T) {
	r := newRig(t)
	r.put("INBOX", "Alone", 0, "")
	id := r.ids(query{})[0]
	r.server.Play(provider.Script{Answer: func(command string) string {
		if strings.HasPrefix(command, "UID SEARCH") {
			return "TAG NO Busy"
		}
		return ""
	}})
	r.want(do(r, "mail_read", idInput{id}).Text, "would not list the other mails", "Text of Alone")
}

func TestAMailThatIsNamedInWordsIsFoundOutsideTheInbox(t *testing.T) {
	r := newRig(t)
	r.server.Create(t, "Archive")
	r.server.Create(t, "Sent")
	own := "From: " + provider.Bot + "\n"
	r.put("INBOX", "Party for Ben", 0, "")
	r.put("Archive", "Roof quote", 3, "From: Ben <user2@people.example>\n")
	r.put("Archive", "Re: Roof quote", 2, own)
	r.put("Sent", "Holiday dates", 1, own)
	for said, want := range map[string]string{
		"roof quote": "Roof quote", "user2@people.example": "Roof quote", "holiday dates": "Holiday dates", "party": "Party for Ben",
	} {
		id, err := inSession(r.service, session.named)(t.Context(), r.env, said)
		r.must(err)
		r.want(do(r, "mail_read", idInput{id}).Text, "Text of "+want)
	}
	id, err := inSession(r.service, func(c session, ctx context.Context, name string) (string, error) {
		return c.namedAmong(ctx, name, func(m item) bool { return strings.Contains(m.sender(), name) })
	})(t.Context(), r.env, "Ben")
	r.must(err)
	r.want(do(r, "mail_read", idInput{id}).Text, "Text of Roof quote")
}
