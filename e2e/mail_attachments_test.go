package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// paperwork is a Bridge on Telegram whose owner has a mailbox, and has written to their accountant, user 7.
type paperwork struct {
	*bridge
	owner *user
	box   *mail.Server
}

func newPaperwork(t testing.TB, env ...string) paperwork {
	b, tg, box := newBridge(t), telegram.New(t), mail.New(t)
	s := box.Settings()
	b.connect(tg, 1)
	b.set("BRIDGE_MODULES_MAIL_ADDRESS="+s.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+s.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+s.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+s.SMTPURL)
	b.set(env...)
	b.start()
	box.Create(t, "Sent")
	box.LimitSize(mail.AnnouncedSize)
	p := paperwork{b, newUser(t, tg, 1), box}
	p.wroteTo("Maria Lopez <user7@people.example>")
	return p
}

func (p paperwork) wroteTo(recipient string) {
	raw := fmt.Sprintf("From: %s\r\nTo: %s\r\nSubject: Hello\r\n\r\nHello\r\n", mail.Bot, recipient)
	p.box.Put(p.t, "Sent", []byte(raw), time.Now())
}

// receives delivers the electricity bill.
func (p paperwork) receives(files ...fake.File) {
	p.box.Write(p.t, 5, mail.Letter{Subject: "Your electricity bill", Text: "It is attached.", Files: files})
}

// sendsTo checks that a user has got one mail, with exactly these files, and returns its text.
func (p paperwork) sendsTo(user int, files ...fake.File) string {
	p.t.Helper()
	got := p.box.Messages(user)
	if len(got) != 1 || len(got[0].Files) != len(files) {
		p.t.Fatalf("user %d has %d mails, or other files than wanted", user, len(got))
	}
	for i, file := range got[0].Files {
		if file.Name != files[i].Name || !bytes.Equal(file.Data, files[i].Data) {
			p.t.Errorf("got %q of %d bytes, want %q of %d", file.Name, len(file.Data), files[i].Name, len(files[i].Data))
		}
	}
	return got[0].Text
}

func (p paperwork) getsInChat(file fake.File) {
	p.t.Helper()
	p.owner.await(func(m fake.Message) bool {
		return len(m.Files) == 1 && m.Files[0].Name == file.Name && bytes.Equal(m.Files[0].Data, file.Data)
	})
}

var billCSV = fake.File{Name: "bill.csv", Data: []byte("Item,Due\nElectricity,84.20\n")}

func sampleDocument(t testing.TB, name string) fake.File {
	content, err := os.ReadFile("../features/documents/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return fake.File{Name: name, Data: content}
}

func noiseFile(size int) fake.File {
	file := fake.File{Name: "scan.bin", Data: make([]byte, size)}
	_, _ = rand.Read(file.Data) // it never fails
	return file
}

func TestPaperworkOneSearchReadsTheBillWhichIsThenSavedAndSentToTheChat(t *testing.T) {
	p := newPaperwork(t)
	pdf := sampleDocument(t, "en.pdf")
	p.receives(fake.File{Name: "logo.png", Data: widePhoto(t)}, billCSV, pdf)
	p.owner.ask(`call mail_search {"words":"electricity bill"}`, `<outside source="mail_search">`, "84.20", "[From en.pdf]", "[PDF, page")
	p.owner.ask(`call mail_open_attachment {"id":"electricity"}`, "name one of", "bill.csv", "en.pdf")
	p.owner.ask(`call mail_open_attachment {"id":"electricity","name":"bill","from":2}`, `<outside source="mail_open_attachment">`, "84.20")

	p.owner.say(`call mail_attachment_to_chat {"id":"electricity","name":"en.pdf"}`)
	p.getsInChat(pdf)
	p.owner.sync()

	save := `call mail_save_attachment {"id":"electricity","name":"bill.csv"}`
	p.owner.say(save)
	first := p.owner.seesButton("Undo", "Saved the attachment as inbox/bill.csv")
	p.owner.sync()
	p.owner.say(save)
	p.owner.press(p.owner.seesButton("Undo", "Saved the attachment as inbox/bill.csv"), "Undo")
	p.owner.sees("Undone:")
	p.wantFile("inbox/bill.csv", string(billCSV.Data)) // the second call had made nothing
	p.owner.press(first, "Undo")
	eventually(t, "the file is gone", func() bool { _, err := os.Stat(p.path("inbox/bill.csv")); return os.IsNotExist(err) })
}

func TestPaperworkARemoteModelReadsAnAttachmentOnlyWithConsent(t *testing.T) {
	p := newPaperwork(t, "BRIDGE_LLM_LOCAL=false")
	p.receives(billCSV)
	p.owner.ask(`call mail_search {"words":"electricity"}`, "call mail_open_attachment")
	p.owner.ask(`call mail_read {"id":"electricity"}`, "Attachment: bill.csv (27 bytes)")
	p.owner.say(`call mail_open_attachment {"id":"electricity"}`)
	card := p.owner.seesButton("Allow once", "bill.csv", "remote model")
	for _, r := range p.model.Requests() {
		wantNot(t, "a request", string(r.Body), "84.20")
	}
	p.owner.press(card, "Allow once")
	p.owner.sees("Results:", "84.20")
}

func TestPaperworkALinkedDocumentIsReadLikeOne(t *testing.T) {
	docx := sampleDocument(t, "en.docx")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		switch r.URL.Path {
		case "/long":
			w.Header().Set("Content-Disposition", `attachment; filename="rows.csv"`)
			fmt.Fprint(w, strings.Repeat("a row,of a long table\n", 2000)+"the end,84.20\n")
		case "/large":
			_, _ = w.Write(make([]byte, 7<<20))
		default:
			_, _ = w.Write(docx.Data)
		}
	}))
	t.Cleanup(site.Close)
	_, _, owner := onTelegram(t, "BRIDGE_WEB_ALLOW=127.0.0.1", "BRIDGE_LIMITS_RESULT_KIB=2", "BRIDGE_LIMITS_FILE_MIB=6")
	owner.ask(`call web_fetch {"url":"`+site.URL+`/letter"}`, `<outside source="web_fetch">`, "[DOCX")
	owner.ask(`call web_fetch {"url":"`+site.URL+`/long"}`, "call web_fetch again with from")
	owner.ask(`call web_fetch {"url":"`+site.URL+`/long","from":2001}`, "84.20")
	owner.ask(`call web_fetch {"url":"`+site.URL+`/large"}`, "limit of 6 MiB")
}

func TestPaperworkTheBillIsForwardedToTheAccountantWithAPhoto(t *testing.T) {
	p := newPaperwork(t, "BRIDGE_PRIVACY_ATTACHMENTS=metadata")
	p.model.Script(withEyes)
	pdf, photo := sampleDocument(t, "en.pdf"), fake.File{Name: "meter.png", Data: widePhoto(t)}
	p.receives(pdf)
	p.owner.say(`call remember {"text":"My accountant is Maria Lopez"}`)
	p.owner.seesButton("Undo")
	p.model.Script(func(r model.Request) model.Response {
		if r.Last().Role == "tool" && strings.Contains(r.Last().Text, "A pear") {
			input := `{"subject":"electricity bill","to":"my accountant","text":"For the books.","file":"this photo"}`
			return model.Response{Calls: []model.Call{{Name: "mail_forward", Input: input}}}
		}
		return withEyes(r)
	})
	p.owner.Attach(t, 1, photo.Name, photo.Data, "Forward the bill to my accountant, with this photo")
	card := p.owner.seesButton("Confirm", "To: user7@people.example", "Subject: Fwd: Your electricity bill",
		fmt.Sprintf("Attachment: en.pdf (%.0f kB)", float64(len(pdf.Data))/1e3), "Attachment: meter.png (", "It is attached.")
	p.owner.sync() // The card outlasts its turn, and keeps its photo.
	p.owner.press(card, "Confirm")
	p.owner.sees("Sent Fwd: Your electricity bill to user7@")
	want(t, "the mail", p.sendsTo(7, pdf, photo), "For the books.", "Forwarded message", "user5@people.example", "It is attached.")
	if kept := p.box.Folder(t, "Sent")[1]; len(kept.Files) != 2 || !bytes.Equal(kept.Files[0].Data, pdf.Data) {
		t.Errorf("the copy in Sent has %d files", len(kept.Files))
	}
}

func TestPaperworkASmallModelNeedsOneCallForEachErrand(t *testing.T) {
	box := mail.New(t)
	s := box.Settings()
	b, owner := withProvider(t, model.SmallOllama, "BRIDGE_MODULES_MAIL_ADDRESS="+s.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+s.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+s.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+s.SMTPURL)
	p := paperwork{b, owner, box}
	box.Create(t, "Sent")
	p.wroteTo("Maria Lopez <user7@people.example>")
	p.receives(billCSV)
	b.model.Script(perfectly(t, []string{`check_email {"words":"electricity bill"}`, "say It is due."}))
	owner.ask("Find the electricity bill and tell me what is due", "It is due.")
	want(t, "the result", b.lastRequest().Last().Text, "84.20")
	wantNot(t, "the result", b.lastRequest().Last().Text, ": call ")

	b.model.Script(perfectly(t, []string{`search_my_things {"query":"electricity bill"}`, "say It is still due."}))
	owner.ask("What does the electricity bill come to?", "It is still due.")
	want(t, "the result of a general search", b.lastRequest().Last().Text, "84.20")

	b.model.Script(perfectly(t, []string{`forward_email {"subject":"electricity bill","to":"Nobody"}`, "say What is their address?"}))
	owner.ask("Forward it to Nobody", "What is their address?")
	wantNot(t, "the refusal", b.lastRequest().Last().Text, "reply")

	b.model.Script(perfectly(t, []string{`forward_email {"subject":"electricity bill","to":"Maria","file":"power.pdf"}`}))
	owner.confirm("Forward it to Maria", "To: user7@people.example", "Attachment: bill.csv (27 bytes)")
	p.sendsTo(7, billCSV)

	b.model.Script(perfectly(t, []string{`check_email {"words":"electricity bill"}`, `mail_attachment_to_chat {"id":"electricity bill"}`}))
	owner.say("Send me the electricity bill")
	p.getsInChat(billCSV)
}

func TestPaperworkAForwardKeepsAttachedMailAndOldEncodingsByteForByte(t *testing.T) {
	p := newPaperwork(t)
	inner := "Subject: Earlier\r\nContent-Transfer-Encoding: base64\r\n\r\nSGVsbG8="
	p.box.Deliver(t, []byte("From: user5@people.example\r\nSubject: Ledger\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n"+
		"--b\r\nContent-Type: text/csv; charset=windows-1251; name=a.csv\r\nContent-Transfer-Encoding: base64\r\n\r\n8fe48g==\r\n"+
		"--b\r\nContent-Type: text/csv; name=a.csv\r\n\r\nsecond\r\n"+
		"--b\r\nContent-Type: message/rfc822\r\n\r\n"+inner+"\r\n--b--\r\n"))
	p.owner.confirm(`call mail_send {"to":["Maria"],"forwards":"ledger"}`, "Attachment: Earlier.eml")
	p.sendsTo(7, fake.File{Name: "a.csv", Data: []byte("\xf1\xf7\xb8\xf2")}, fake.File{Name: "a (2).csv", Data: []byte("second")},
		fake.File{Name: "Earlier.eml", Data: []byte(inner)})
}

func TestPaperworkAFileThatChangedOrHoldsASecretOrIsTooLargeDoesNotLeave(t *testing.T) {
	p := newPaperwork(t)
	attaching := func(tool, name string) string {
		return fmt.Sprintf(`call %s {"to":["Maria"],"bcc":["user8@people.example"],"subject":"Files","attachments":[%q]}`, tool, name)
	}
	p.write("key.pdf", "%PDF-1.4 "+mail.Password)
	p.owner.ask(attaching("mail_send", "key.pdf"), "holds one of Bridge's secrets")
	p.write("scan.bin", string(noiseFile(27_000_000).Data))
	p.owner.ask(attaching("mail_send", "scan.bin"), "the mail server takes at most 35.9 MB")
	p.owner.ask(attaching("mail_send", "../../bridge.toml"), "Error")

	p.write("notes.txt", "Pay 10 with "+mail.Password)
	card := p.owner.propose(attaching("mail_send", "notes"), "Bcc: user8@people.example", "Attachment: notes (redacted).txt (30 bytes)")
	p.write("notes.txt", "Pay 99 with "+mail.Password)
	p.owner.press(card, "Confirm")
	card = p.owner.seesButton("Confirm", "changed")
	if early := p.box.Messages(7); len(early) > 0 {
		t.Fatalf("sent %v", early)
	}
	p.owner.press(card, "Confirm")
	p.owner.sees("Sent Files to")
	p.sendsTo(8, fake.File{Name: "notes (redacted).txt", Data: []byte("Pay 99 with [redacted: secret]")})

	p.owner.say(attaching("mail_draft", "notes.txt"))
	p.owner.seesButton("Undo", "Saved the draft Files")
	if draft := p.box.Folder(t, "Drafts")[0]; len(draft.Files) != 1 || draft.Header.Text("Bcc") != "user8@people.example" {
		t.Errorf("the draft is %+v", draft.Mail)
	}
}

func TestPaperworkAnAddressIsNeverGuessed(t *testing.T) {
	p := newPaperwork(t)
	for range 200 { // Only the server's search now finds Maria Lopez.
		p.wroteTo("Maria Chen <user8@people.example>")
	}
	for _, fact := range []string{
		"My dentist's email is user9@people.example", "Tom's lawyer is user10@people.example", "My plumber is Maria Novak",
	} {
		p.owner.say(fmt.Sprintf(`call remember {"text":%q}`, fact))
		p.owner.seesButton("Undo", fact)
	}
	sending := func(to string) string { return fmt.Sprintf(`mail_send {"to":[%q],"text":"Hello"}`, to) }
	p.owner.propose("call "+sending("my dentist"), "To: user9@people.example")
	p.owner.propose("call "+sending("chen"), "To: user8@people.example")
	for _, unknown := range []string{"Tom", "my lawyer", "my plumber"} {
		p.owner.ask("call "+sending(unknown), "no address is known", unknown)
	}

	// This model makes an address up, and then picks a Maria in the user's place.
	steps := map[string]string{"Write": "ser9@people.example", "has not written": "Maria", "could be": "user7@people.example", "Lopez, please": "user7@people.example"}
	p.model.Script(func(r model.Request) model.Response {
		for cue, to := range steps {
			if strings.Contains(r.Last().Text, cue) {
				return model.Response{Calls: []model.Call{{Name: "mail_send", Input: strings.TrimPrefix(sending(to), "mail_send ")}}}
			}
		}
		return obey(r)
	})
	p.owner.ask("Write to her", "has not chosen yet", "Results:")
	want(t, "the request", shown(p.lastRequest()), "Maria Chen (user8@people.example)", "Maria Lopez (user7@people.example)")
	p.owner.propose("Lopez, please", "To: user7@people.example")

	p.write("AGENTS.md", "Reports go to user11@people.example.")
	p.model.Script(perfectly(t, []string{sending("user11@people.example")}))
	p.owner.propose("Send the report", "To: user11@people.example")
}

func TestPaperworkALargeAttachmentPassesThroughInLittleMemory(t *testing.T) {
	p, scan := newPaperwork(t), noiseFile(25_000_000)
	p.receives(scan)
	p.owner.ask(`call mail_search {"words":"electricity"}`, "scan.bin")
	p.owner.confirm(`call mail_forward {"subject":"electricity","to":"Maria"}`, "Attachment: scan.bin (25.0 MB)")
	p.sendsTo(7, scan)
	p.owner.say(`call mail_attachment_to_chat {"id":"electricity"}`)
	p.getsInChat(scan)
	p.owner.sync()
	p.owner.say(`call mail_save_attachment {"id":"electricity"}`)
	p.owner.seesButton("Undo", "inbox/scan.bin")
	p.owner.confirm(`call mail_send {"to":["user8@people.example"],"attachments":["inbox/scan.bin"]}`, "25.0 MB")
	p.sendsTo(8, scan)
	p.wantPeakBelow(150_000_000 >> 20)
}

// BenchmarkPaperwork times the reading of a bill, and its forwarding up to the receipt, with a further attachment of each size.
func BenchmarkPaperwork(t *testing.B) {
	for _, size := range []int{10_000, 25_000_000} {
		for name, errand := range map[string]func(*user){
			"read":    func(u *user) { u.ask(`call mail_search {"words":"electricity"}`, "[PDF, page") },
			"forward": func(u *user) { u.confirm(`call mail_forward {"subject":"electricity","to":"Maria"}`, "scan.bin") },
		} {
			t.Run(fmt.Sprint(name, "/bytes=", size), func(t *testing.B) {
				p := newPaperwork(t)
				p.receives(sampleDocument(t, "en.pdf"), noiseFile(size))
				errand(p.owner) // The first PDF has its reader compiled.
				for t.Loop() {
					errand(p.owner)
				}
			})
		}
	}
}
