package mail

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"

	"bridge/e2e/fake"
	provider "bridge/e2e/fake/mail"
	"bridge/internal/mailio"
)

func TestPagesHoldEachMailOnceWhileNewMailArrives(t *testing.T) {
	r := newRig(t)
	r.put("INBOX", "=?utf-8?q?=D0=A1=D1=87=D1=91=D1=82?=", 400, "From: user2@people.example\n", imap.FlagFlagged)
	r.server.Fill(t, 299)
	var uids []mailio.UID
	for q := (query{size: 70}); len(uids) == 0 || q.Cursor != ""; {
		p, err := inSession(r.service, session.search)(t.Context(), r.env, q)
		r.must(err)
		uids, q.Cursor = append(uids, each(p.items, uidOf)...), p.next
		r.put("INBOX", "New", 0, "")
	}
	if len(uids) != 300 || uids[0] != 300 || len(slices.Compact(slices.Sorted(slices.Values(uids)))) != 300 {
		t.Fatalf("listed %v", uids)
	}
	for _, typed := range []string{"счёт", "from:user2", "Flagged unread in:inbox", "before:" + time.Now().AddDate(0, 0, -390).Format(time.DateOnly)} {
		if ids := r.ids(parseQuery(typed)); len(ids) != 1 || !strings.HasSuffix(ids[0], "-1") {
			t.Errorf("%s found %v", typed, ids)
		}
	}
	r.want(do(r, "mail_search", query{From: "\"\r\nA1 DELETE INBOX"}).Text, "No mail found")
	refused(r, "mail_search", query{Since: "May"}, "YYYY-MM-DD")
	refused(r, "mail_search", query{Folder: "Nowhere"}, "there are: INBOX")
}

func TestThreadSpansFoldersNamesAttachmentsAndLeavesMailUnread(t *testing.T) {
	r := newRig(t)
	r.server.Create(t, "Sent Items")
	r.server.Create(t, "Archives")
	r.put("Archives", "First", 3, "")
	r.put("Sent Items", "Second", 2, "In-Reply-To: <1@people.example>\n")
	r.put("INBOX", "Other", 1, "")
	r.server.Write(t, 1, provider.Letter{
		Subject: "Third", Text: "See the file", References: []string{"1@people.example", "2@people.example"},
		Files: []fake.File{{Name: "plan.txt", Data: []byte("the content")}},
	})
	read := do(r, "mail_read", idInput{r.ids(query{})[0]})
	r.want(read.Text, "Text of First", "Text of Second", "Attachment: plan.txt (11 bytes)", "See the file")
	if !read.Outcome.From.IsOutside() || strings.Contains(read.Text, "Other") || strings.Contains(read.Text, "the content") {
		t.Fatalf("%+v", read.Outcome)
	}
	r.holds("INBOX", "Other, Third")
	r.server.Write(t, 1, provider.Letter{Subject: "Huge", Text: strings.Repeat("words\n", 200_000)})
	r.want(do(r, "mail_read", idInput{r.ids(query{})[0]}).Text, "Huge", "over the limit of 1 MiB")
}

func TestStaleIDsFailClearlyAndUndoOutlastsARenumbering(t *testing.T) {
	r := newRig(t)
	r.server.Create(t, "Work")
	r.put("INBOX", "Stays", 0, "")
	r.put("Work", "Moves", 0, "")
	stays, moves := r.ids(query{}), r.ids(query{Folder: "work"})
	refused(r, "mail_archive", idsInput{slices.Concat(stays, moves)}, "different folders")
	moved := do(r, "mail_move", move{moves, "Inbox"})
	refused(r, "mail_read", idInput{moves[0]}, "moved or deleted")
	r.server.Renumber(t)
	refused(r, "mail_archive", idsInput{stays}, "renumbered")
	refused(r, "mail_search", query{Cursor: stays[0]}, "renumbered")
	refused(r, "mail_read", idInput{"1:*"}, "not a mail's id")
	r.must(moved.undo())
	r.holds("INBOX", "Stays")
	r.holds("Work", "Moves")
}

func TestBulkMoveAndItsUndoSpareOtherDeletedMail(t *testing.T) {
	for lacks, left := range map[string]string{
		"NOTHING": `Trashed\Deleted`, "MOVE": `Trashed\Deleted`, "MOVE|UIDPLUS": `Trashed\Deleted, A\Deleted\Seen, B\Deleted`,
	} {
		t.Run("without "+lacks, func(t *testing.T) {
			r, hidden := newRig(t), regexp.MustCompile(" ("+lacks+")")
			script := provider.Script{Rewrite: func(line string) string { return hidden.ReplaceAllString(line, "") }}
			r.put("INBOX", "Trashed", 0, "", imap.FlagDeleted)
			r.put("INBOX", "A", 30, "", imap.FlagSeen)
			r.put("INBOX", "B", 0, "Message-ID:\n")
			ids := r.ids(query{})

			full := script
			full.Answer = func(command string) string {
				if strings.HasPrefix(command, "UID COPY") || strings.HasPrefix(command, "UID MOVE") {
					return "TAG NO [OVERQUOTA] Full"
				}
				return ""
			}
			r.server.Play(full)
			refused(r, "mail_archive", idsInput{ids}, "Full")
			r.holds("INBOX", `Trashed\Deleted, A\Seen, B`)

			r.server.Play(script)
			moved := do(r, "mail_archive", idsInput{ids})
			r.want(moved.Target+moved.Detail, "2 mails, INBOX → Archive", "B · user1", "A · user1")
			r.holds("INBOX", left)
			r.holds("Archive", `A\Seen, B`)
			r.must(moved.undo())
			r.holds("INBOX", left+`, A\Seen, B`)
			if ids := r.ids(query{Folder: "Archive"}); len(ids) > 0 {
				t.Fatalf("the archive still lists %v", ids)
			}
		})
	}
}

func TestUndoTakesBackOnlyWhatItChangedOrRefuses(t *testing.T) {
	r := newRig(t)
	r.server.Create(t, "Deleted Items")
	r.put("INBOX", "A", 0, "", imap.FlagFlagged)
	r.put("INBOX", "B", 0, "")
	marked := do(r, "mail_flag", flagInput{r.ids(query{}), "flagged"})
	r.holds("INBOX", `A\Flagged, B\Flagged`)
	r.must(marked.undo())
	r.holds("INBOX", `A\Flagged, B`)
	refused(r, "mail_flag", flagInput{r.ids(query{}), "deleted"}, "can be marked as")

	moved := do(r, "mail_archive", idsInput{r.ids(query{})})
	if trashed := do(r, "mail_move", move{r.ids(query{Folder: "Archive"})[:1], "Trash"}); !trashed.AlwaysAsks || moved.AlwaysAsks {
		t.Fatal("a grant should cover the archive, and not the trash")
	} else if !strings.Contains(trashed.Why, "empties") {
		t.Fatalf("the reason is %q", trashed.Why)
	}
	r.want(fmt.Sprint(moved.undo()), "none was moved back")
	r.holds("Archive", `A\Flagged`)

	draft := do(r, "mail_draft", message{Subject: "Later", Text: "Unfinished"})
	r.holds("Drafts", `Later\Seen\Draft`)
	r.must(draft.undo())
	r.holds("Drafts", "")
	r.want(fmt.Sprint(draft.undo()), "edited, sent or deleted")
}

func TestReplyLeavesInItsThreadAsItsCardShowsIt(t *testing.T) {
	r := newRig(t)
	r.server.Create(t, "Sent")
	r.server.Create(t, provider.MarkedSent)
	r.put("INBOX", "=?utf-8?q?Plan=0D=0ABcc:_user9@people.example?=", 0, "Reply-To: user2@people.example\nCc: Three <user3@people.example>\nReferences: <0@x>\n")
	sent := do(r, "mail_send", message{Answers: r.ids(query{})[0], All: true, Bcc: []string{"user4@people.example"}, Text: "Да\n.\nBcc: nobody"})
	const subject = "Re: Plan Bcc: user9@people.example"
	r.want(sent.Detail, "To: user2@people.example\nCc: user3@people.example\nBcc: user4@people.example\nSubject: "+subject+"\n\nДа\n.\nBcc: nobody")
	for user, n := range map[int]int{1: 0, 2: 1, 3: 1, 4: 1, 9: 0} {
		if got := len(r.server.Raw(user)); got != n {
			t.Fatalf("user %d got %d mails", user, got)
		}
	}
	got, err := mailio.Parse(r.server.Raw(4)[0], 32)
	r.must(err)
	if h := got.Header; h.Get("Bcc") != "" || h.Get("In-Reply-To") != "<1@people.example>" || len(h.IDs("References")) != 2 || got.Text != "Да\n.\nBcc: nobody\n" {
		t.Fatalf("%+v", got)
	}
	r.holds(provider.MarkedSent, subject+`\Seen`)
	r.want(r.server.Folder(t, provider.MarkedSent)[0].Header.Get("Bcc"), "user4@")
	r.holds("INBOX", subject[4:]+`\Answered`)
}

func TestMailThatCannotGoSendsNothing(t *testing.T) {
	r, to := newRig(t), []string{"user1@people.example"}
	for why, in := range map[string]message{
		"no usable address": {To: []string{"user1@people.example\r\nBcc: user2@people.example"}, Text: "x"},
		"no recipient":      {Text: "x"},
		"needs a text":      {To: to},
		"password or key":   {To: to, Text: provider.Password},
		"nothing was sent":  {To: to, Cc: []string{"nobody@people.example"}, Text: "x"},
	} {
		refused(r, "mail_send", in, why)
	}
	r.server.FailSends(1)
	refused(r, "mail_send", message{To: to, Text: "x"}, "nothing was sent")
	if got := r.server.Messages(1); len(got) > 0 {
		t.Fatalf("sent %v", got)
	}
}

func TestSentGetsOneCopyAndItsFailureIsNoFailedSend(t *testing.T) {
	r, in := newRig(t), message{To: []string{"user1@people.example"}, Subject: "Hi", Text: "x"}
	r.server.Play(provider.Script{Answer: func(command string) string {
		if strings.HasPrefix(command, "CREATE") {
			return "TAG NO Full"
		}
		return ""
	}})
	r.want(do(r, "mail_send", in).Text, "Sent to user1@", "No copy", "Full")
	r.server.Play(provider.Script{})
	do(r, "mail_send", in)
	r.holds("Sent", `Hi\Seen`)

	filed := r.server.Folder(t, "Sent")[0].Header.IDs("Message-ID")[0]
	box, err := r.account.Open(t.Context(), "INBOX")
	r.must(err)
	defer box.Close()
	folders, err := box.Folders(t.Context())
	r.must(err)
	r.must(session{r.service, r.env, box, folders}.copyToSent(t.Context(), filed, mailio.Raw(r.server.Raw(1)[1])))
	r.account.Preset = mailio.Preset{FilesSent: true, SMTPURL: "smtp://127.0.0.1"}
	do(r, "mail_send", in)
	r.holds("Sent", `Hi\Seen`)
}

// judging finds that every mail needs an answer urgently, unless its subject is Skip.
func judging(mails string) (answer string) {
	for i, subject := range regexp.MustCompile(`Subject: (.*)`).FindAllStringSubmatch(mails, -1) {
		answer += fmt.Sprintf(`{"mail":%d,"needs_answer":%t,"urgent":true,"summary":"About {%s}"},`, i+1, subject[1] != "Skip", subject[1])
	}
	return "```json\n[" + answer + `{"mail":99,"summary":"x"}]` + "\n```"
}

func TestTriageAnalysesNoMailTwiceEvenAfterAMove(t *testing.T) {
	r := newRig(t)
	for i := range 7 {
		r.put("INBOX", fmt.Sprint("M", i), 0, "")
	}
	r.model.answer = func(mails string) string {
		if len(r.model.asked) == 2 {
			return "Sorry."
		}
		return judging(mails)
	}
	r.want(do(r, "mail_triage", query{}).Text, "needs an answer · urgent – About {M6}", "Not analysed: 2")
	do(r, "mail_archive", idsInput{r.ids(query{})})
	r.want(do(r, "mail_triage", query{Folder: "Archive"}).Text, "About {M6}", "About {M0}")
	do(r, "mail_triage", query{Folder: "Archive"})
	if asked := r.model.asked; len(asked) != 3 || strings.Count(asked[0], "<outside") != triageBatch || strings.Count(asked[2], "<outside") != 2 {
		t.Fatalf("asked %q", asked)
	}
}

func TestBriefAndHintsUseStoredTriageElseTheRule(t *testing.T) {
	r := newRig(t)
	r.model.answer = judging
	r.server.Create(t, "Sent")
	r.put("INBOX", "Replied to elsewhere", 1, "")
	r.put("Sent", "Re", 0, "In-Reply-To: <1@people.example>\n")
	r.put("INBOX", "Skip", 1, "From: user2@people.example\n")
	r.put("INBOX", "Judged", 1, "From: user2@people.example\n", imap.FlagSeen)
	do(r, "mail_triage", query{From: "user2"})
	r.put("INBOX", "Ancient", 30, "")
	r.put("INBOX", "Forgotten?", 3, "", imap.FlagSeen)
	r.put("INBOX", "Read", 3, "", imap.FlagSeen)
	r.put("INBOX", "Answered", 3, "", imap.FlagAnswered)
	r.put("INBOX", "News", 3, "List-Id: <news>\n")
	r.put("INBOX", "Robot", 3, "From: no-reply@shop.example\n")
	r.put("INBOX", "Copy", 3, "To: user3@people.example\n")
	r.put("INBOX", "*Fresh*", 0, "")

	brief, err := r.today(t.Context(), r.env, time.Now())
	r.must(err)
	r.want(brief, `\*Fresh\*`, "Forgotten?", "About {Judged}")
	hints, err := r.hints(t.Context(), r.env, time.Now())
	if err != nil || strings.Count(brief, "\n- ") != 3 || len(hints) != 2 || !hints[0].From.IsOutside() || hints[0].Priority >= hints[1].Priority || len(r.model.asked) != 1 {
		t.Fatalf("%v\n%s\n%+v", err, brief, hints)
	}

	r.account.Password = "wrong"
	brief, err = r.today(t.Context(), r.env, time.Now())
	r.must(err)
	r.want(brief, "cannot be read", "modules.mail.password")
	r.env.Dialog.PersonID = nil
	if brief, err := r.today(t.Context(), r.env, time.Now()); brief != "" || err != nil {
		t.Fatalf("in a group: %q, %v", brief, err)
	}
}

func TestLongSearchGoesOnByATypedCommand(t *testing.T) {
	r := newRig(t)
	r.server.Fill(t, 11)
	first, err := r.respond(t.Context(), r.env, "this is old from:user1@people.example unread in:inbox")
	r.must(err)
	for _, b := range first.Buttons {
		if len(b.Command) > maxButtonBytes {
			t.Errorf("%q is too long for a button", b.Command)
		}
	}
	_, next, _ := strings.Cut(first.Markdown, "`/mail ")
	second, err := r.respond(t.Context(), r.env, strings.TrimSuffix(next, "`"))
	r.must(err)
	r.want(second.Markdown, "**1.** Old mail 0")
}

// BenchmarkPage times a whole search action, its login included.
func BenchmarkPage(b *testing.B) {
	for _, size := range []int{500, 50_000} {
		r := newRig(b)
		r.server.Fill(b, size)
		place := r.ids(query{})[0][:13]
		for _, q := range []struct {
			name string
			query
			mails int
		}{
			{"first", query{}, 20},
			{"deep", query{Cursor: place + "100"}, 20},
			{"common word", query{Words: "old", Unread: true}, 20},
			{"absent word", query{Words: "heron"}, 0},
		} {
			b.Run(fmt.Sprint(size, "/", q.name), func(b *testing.B) {
				search := inSession(r.service, session.searchAction)
				b.ReportAllocs()
				for b.Loop() {
					if out, err := search(b.Context(), r.env, q.query); err != nil || strings.Count(out.Text, "\n") != q.mails {
						b.Fatal(err, out.Text)
					}
				}
			})
		}
	}
}
