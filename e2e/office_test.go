package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bridge/e2e/fake"
)

const (
	receiptsTable = "# Чеки\n\n| Day | Shop | Sum | Slip |\n|---|---|---:|---|\n" +
		"| 2026-03-04 | Пятёрочка | 1 200,50 | 007 |\n| 2026-03-05 | 全家便利店 | 30 | =1+1 |\n"
	noticeLetter = "# Notice of leaving\n\nDear **landlord**, I leave on *1 May* & return <all> keys.\n\n" +
		"Уважаемый Иван Петрович!\n\n尊敬的房东，您好。\n\n3. Read the meter\n4. Clean\n   - the oven\n\n" +
		"| Item | Sum |\n|---|---:|\n| Deposit | 1900 |\n"
)

var noticeWords = []string{"Notice of leaving", "& return <all> keys.", "Уважаемый Иван Петрович!", "尊敬的房东，您好。", "4. Clean", "Deposit", "1900"}

// getsFile waits for a file in the chat.
func (u *user) getsFile(name string) []byte {
	u.t.Helper()
	return u.await(func(m fake.Message) bool { return len(m.Files) == 1 && m.Files[0].Name == name }).Files[0].Data
}

func (b *bridge) readDocument(name string) string {
	b.t.Helper()
	read := b.run("", "do", "read_document", fmt.Sprintf(`{"path":%q}`, name))
	return read.stdout + read.stderr
}

func TestASpreadsheetIsMadeSentAndAddedTo(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.say(writing("receipts.xlsx", receiptsTable))
	sent := owner.getsFile("receipts.xlsx")
	owner.seesButton("Undo", "Created receipts.xlsx", "sent to the chat")
	b.wantFile("receipts.xlsx", string(sent))

	owner.say(`call add_to_file {"path":"receipts.xlsx","items":["2026-03-06; Market; 4,20; 008"]}`)
	receipt := owner.seesButton("Undo", "Added 2026-03-06 | Market | 4,20 | 008 to receipts.xlsx", "from row 4")
	want(t, "the sheet", b.readDocument("receipts.xlsx"), "Чеки", "Пятёрочка | 1,200.50 | 007", "全家便利店 | 30 | =1+1", "2026-03-06 | Market | 4.20 | 008")
	owner.press(receipt, "Undo")
	eventually(t, "the old workbook", func() bool {
		now, _ := os.ReadFile(b.path("receipts.xlsx"))
		return bytes.Equal(now, sent)
	})

	// This workbook is from another program.
	theirs, err := os.ReadFile("../features/documents/testdata/en.xlsx")
	if err != nil {
		t.Fatal(err)
	}
	b.write("theirs.xlsx", string(theirs))
	_, oldRows, _ := strings.Cut(b.readDocument("theirs.xlsx"), "\n")
	owner.ask(`call add_to_file {"path":"theirs.xlsx","items":["Tea | 3"]}`, "Added Tea | 3")
	want(t, "their sheet", b.readDocument("theirs.xlsx"), strings.TrimSpace(oldRows), "Tea | 3")

	// The second call of a step builds on the first.
	owner.ask(`call add_to_file {"path":"new.xlsx","items":["Item,Sum"]}`+"\n"+`call add_to_file {"path":"new.xlsx","items":["Tea,3"]}`, "from row 2")

	b.write("broken.xlsx", "a,b")
	owner.ask(`call add_to_file {"path":"broken.xlsx","items":["1,2"]}`, "not a workbook")
	b.wantFile("broken.xlsx", "a,b")
}

func TestALetterIsMadeAsWordAndPDFAndReplacedOnACard(t *testing.T) {
	b, _, owner := onTelegram(t)
	for _, name := range []string{"notice.docx", "notice.pdf"} {
		owner.say(writing(name, noticeLetter))
		first := owner.getsFile(name)
		owner.seesButton("Undo", "Created "+name)
		want(t, name, b.readDocument(name), noticeWords...)

		card := owner.propose(writing(name, "I stay after all."), name, "I stay after all.")
		b.wantFile(name, string(first))
		owner.press(card, "Confirm")
		owner.seesButton("Undo", "Replaced the text of "+name)
		want(t, name, b.readDocument(name), "I stay after all.")
	}
	owner.ask(`call edit_file {"path":"notice.pdf","old":"PDF","new":"x"}`, "cannot be changed in place")
	owner.ask(writing("talk.pptx", "# Talk"), `"talk.pptx" is not a text format`)
	owner.ask(writing("hello.pdf", "שלום"), "U+05E9")
}

func TestADocumentThatHoldsASecretIsNotSent(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.model.Script(perfectly(t, []string{`write_file {"path":"keys.docx","content":"ghp_` + strings.Repeat("aB3xK9", 6) + `"}`}))
	owner.say("Put my key in a document")
	owner.seesButton("Undo", "Created keys.docx")
	b.settle()
	for _, m := range owner.Messages(1) {
		if len(m.Files) > 0 {
			t.Fatalf("%s was sent", m.Files[0].Name)
		}
	}
}

func TestLibreOfficeAndPopplerOpenWhatIsWritten(t *testing.T) {
	for _, program := range []string{"soffice", "pdftotext"} {
		if _, err := exec.LookPath(program); err != nil {
			skipUnlessCI(t, program+", which opens the documents, is not on PATH")
		}
	}
	b, _, owner := onTelegram(t)
	owner.ask(writing("a.xlsx", receiptsTable)+"\n"+writing("b.docx", noticeLetter)+"\n"+writing("c.pdf", noticeLetter), "Results:")
	want(t, "adding", b.run("", "do", "add_to_file", `{"path":"a.xlsx","items":["2026-03-06,Market,4.2,+4930123456"]}`).stdout, "row 4")
	out := t.TempDir()
	run := func(program string, args ...string) string {
		printed, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", program, err, printed)
		}
		return string(printed)
	}
	convert := func(name, filter, result string) string {
		printed := run("soffice", "-env:UserInstallation=file://"+out, "--headless", "--convert-to", filter, "--outdir", out, b.path(name))
		content, err := os.ReadFile(filepath.Join(out, result))
		if err != nil {
			t.Fatalf("%v: %s", err, printed)
		}
		return string(content)
	}
	// The options ask for UTF-8, with all text in quotes.
	want(t, "the sheet", convert("a.xlsx", "csv:Text - txt - csv (StarCalc):59,34,76,1,,1033,true", "a.csv"),
		`2026-03-04;"Пятёрочка";1,200.50;"007"`, `2026-03-05;"全家便利店";30;"=1+1"`, `2026-03-06;"Market";4.2;"+4930123456"`)
	want(t, "the letter", convert("b.docx", "txt:Text (encoded):UTF8", "b.txt"), noticeWords...)
	want(t, "the PDF", run("pdftotext", "-raw", b.path("c.pdf"), "-"), noticeWords...)
}
