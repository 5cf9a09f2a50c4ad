package e2e

import (
	"fmt"
	"html"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// conversation is the owner's chat on a platform or in the console. Each of its steps waits until Bridge is idle.
type conversation struct {
	*bridge
	// user is nil in the console.
	user    *user
	visitor *visitor
	// earlierMessages and earlierCards count what came before the dialog that afresh started.
	earlierMessages, earlierCards int
}

func inEveryChat(t *testing.T, test func(t *testing.T, c conversation), env ...string) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) fake.Platform{
		"telegram": func(t testing.TB) fake.Platform { return telegram.New(t) },
		"discord":  func(t testing.TB) fake.Platform { return discord.New(t) },
		"console":  nil,
	} {
		t.Run(name, func(t *testing.T) {
			c := conversation{bridge: newBridge(t)}
			if open != nil {
				c.user = newUser(t, open(t), 1)
				c.connect(c.user.Platform, 1, 2)
			}
			c.set(env...)
			c.start()
			if open == nil {
				visitor := signIn(t, c.consoleLink())
				c.visitor = &visitor
			}
			test(t, c)
		})
	}
}

// inTurn runs the scenes on one Bridge, each in a dialog of its own.
func inTurn(scenes ...func(*testing.T, conversation)) func(*testing.T, conversation) {
	return func(t *testing.T, c conversation) {
		for _, scene := range scenes {
			scene(t, c.afresh())
		}
	}
}

// afresh starts a dialog with a model that obeys. What it returns sees no earlier message or card.
func (c conversation) afresh() conversation {
	c.t.Helper()
	c.model.Script(obey)
	c.tell("/new")
	if c.user != nil {
		c.earlierMessages = len(c.user.Messages(1))
	}
	c.earlierCards = c.count(shownCards)
	return c
}

func (c conversation) do(step func()) {
	c.t.Helper()
	stored := c.count("inbox WHERE channel <> ''")
	step()
	eventually(c.t, "the message", func() bool { return c.count("inbox WHERE channel <> ''") > stored })
	c.settle()
}

func (c conversation) tell(text string) {
	c.t.Helper()
	if c.user == nil {
		c.do(func() { c.visitor.say(text) })
	} else {
		c.do(func() { c.user.say(text) })
	}
}

// ask sends a message, after which the chat must show each of the texts once more.
func (c conversation) ask(text string, texts ...string) {
	c.t.Helper()
	before := c.shown()
	c.tell(text)
	after := c.shown()
	for _, text := range texts {
		if strings.Count(after, text) <= strings.Count(before, text) {
			c.t.Fatalf("the reply lacks %q:\n%s", text, after)
		}
	}
}

func (c conversation) attach(name string, data []byte, caption string) {
	c.t.Helper()
	if c.user != nil {
		c.do(func() { c.user.Attach(c.t, 1, name, data, caption) })
		return
	}
	c.do(func() { c.upload(name, http.DetectContentType(data), data, caption) })
}

func (c conversation) speak(words string) {
	c.t.Helper()
	c.speech.Hear(words)
	if c.user != nil {
		c.do(func() { c.user.Speak(c.t, 1, note) })
		return
	}
	c.do(func() { c.upload("voice.ogg", "audio/ogg", note, "") })
}

// upload sends the console's form as a browser does, with the file's type.
func (c conversation) upload(name, mime string, data []byte, caption string) {
	c.t.Helper()
	var body strings.Builder
	form := multipart.NewWriter(&body)
	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("files", name)}, "Content-Type": {mime},
	})
	_, err := file.Write(data)
	succeed(c.t, err, form.WriteField("text", caption), form.Close())
	c.visitor.fetch(http.StatusOK, http.MethodPost, "/send", body.String(), "Content-Type", form.FormDataContentType())
}

// received returns a file that Bridge has sent.
func (c conversation) received(name string) []byte {
	c.t.Helper()
	if c.user != nil {
		return c.user.getsFile(name)
	}
	return []byte(c.visitor.get(http.StatusOK, c.lastOnPage(`href="(/files/\d+)" download>↓ `+name)))
}

// errand sends a message, for which the model takes the steps.
func (c conversation) errand(t *testing.T, text string, steps ...string) {
	t.Helper()
	c.model.Script(perfectly(t, steps))
	c.tell(text)
}

// tap presses the newest button with a label.
func (c conversation) tap(label string) {
	c.t.Helper()
	if c.user != nil {
		c.do(func() { c.user.press(c.user.seesButton(label), label) })
		return
	}
	c.visitor.post(http.StatusOK, "/press", "command", c.lastOnPage(`value="(/[^"]+)"[^>]*>`+label))
	c.settle()
}

// edit presses Edit on the newest card, and gives the correction.
func (c conversation) edit(text string) {
	c.t.Helper()
	if c.user != nil {
		c.user.Correct(c.t, 1, c.user.seesButton("Edit"), "Edit", text)
	} else {
		command := c.lastOnPage(`name="answer"[^>]*><button name="command" value="([^"]+)"`)
		c.visitor.post(http.StatusOK, "/press", "command", command, "answer", text)
	}
	c.model.Wait(c.t, asked(text))
	c.settle()
}

// lastOnPage returns the pattern's group, in its last match in the console's chat.
func (c conversation) lastOnPage(pattern string) string {
	c.t.Helper()
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(c.page(), -1)
	if found == nil {
		c.t.Fatalf("nothing matches %s:\n%s", pattern, c.shown())
	}
	return found[len(found)-1][1]
}

func (c conversation) page() string {
	return c.visitor.get(http.StatusOK, "/")
}

var tags = regexp.MustCompile(`(?s)<details.*?</details>|<[^>]*>`)

// shown is all that can be read in the chat, with the labels of its buttons.
func (c conversation) shown() (all string) {
	if c.user == nil {
		return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(c.page(), ""))), " ")
	}
	for _, m := range c.user.Messages(1)[c.earlierMessages:] {
		all += m.Text + "\n" + strings.Join(labels(m), "\n") + "\n"
	}
	return all
}

// wantMessages counts Bridge's messages, on the platforms that have such.
func (c conversation) wantMessages(n int) {
	c.t.Helper()
	if c.user != nil && len(c.user.Messages(1))-c.earlierMessages != n {
		c.t.Fatalf("there are %d messages, want %d:\n%s", len(c.user.Messages(1))-c.earlierMessages, n, c.shown())
	}
}

const shownCards = "cards WHERE decided_by IS NOT NULL OR state = 'waiting'"

func (c conversation) wantTaps(n int) {
	c.t.Helper()
	if cards := c.count(shownCards) - c.earlierCards; cards != n {
		c.t.Fatalf("there have been %d cards, want %d:\n%s", cards, n, c.shown())
	}
}

func TestErrandsTakeACardOnlyWhereItMatters(t *testing.T) {
	inEveryChat(t, inTurn(
		whatOnlyAddsTakesOneMessageAndOneUndo, aShortChangeReadsAsBeforeAndAfter, aJobsResultIsOutsideTextOnlyIfItReadSome,
		receiptsAreInPlainWords, aBillBecomesAMarkedTask, aPhotoIsAskedAboutAgain, aSpreadsheetIsAWorkbook,
		alwaysHoldsWithOutsideTextInView, deletingAsksEveryTime, aCardInASharedWorkspaceGivesItsReason,
	), atMidday(), "BRIDGE_WEB_ALLOW=127.0.0.1")
}

func whatOnlyAddsTakesOneMessageAndOneUndo(t *testing.T, c conversation) {
	c.write("shopping.md", "- bread\n")
	c.errand(t, "Two things, please",
		`edit_file {"path":"shopping.md","old":"- bread\n","new":"- bread\n- oat milk\n"}`,
		`write_file {"path":"packing.md","content":"- hat\n"}`,
		"say Sure! I have put oat milk on your shopping list. Rome is warm in May.")
	want(t, "the chat", c.shown(), "Added oat milk to shopping.md.", "Created packing.md.", "Rome is warm in May.", "Undo")
	wantNot(t, "the chat", c.shown(), "I have put", "bytes")
	c.wantMessages(1)
	c.wantTaps(0)

	c.tap("Undo")
	c.wantFile("shopping.md", "- bread\n")
	c.wantFile("packing.md", absent)
	want(t, "the chat", c.shown(), "Undone: Added oat milk", "Rome is warm in May.")
	c.wantMessages(1)
}

func aShortChangeReadsAsBeforeAndAfter(t *testing.T, c conversation) {
	c.write("plan.md", "Lunch at 12\nWalk\n")
	c.errand(t, "Make it one", `edit_file {"path":"plan.md","old":"12","new":"13"}`, "say Done, changed it to 13.")
	want(t, "the card", c.shown(), "Before: Lunch at 12", "After: Lunch at 13", "This replaces or removes text of yours.")
	wantNot(t, "the card", c.shown(), "@@", "+++")
	c.tell("yes")
	c.wantFile("plan.md", "Lunch at 13\nWalk\n")
	if shown := c.shown(); strings.Count(shown, "Changed 12 to 13 in plan.md.") != 1 || strings.Contains(shown, "Done") {
		t.Fatalf("the change is not told once:\n%s", shown)
	}
	c.wantMessages(2)
	c.tap("Undo")
	c.wantFile("plan.md", "Lunch at 12\nWalk\n")
}

func receiptsAreInPlainWords(t *testing.T, c conversation) {
	for _, e := range []struct{ call, receipt string }{
		{`remember {"text":"I am allergic to nuts"}`, "allergic to nuts"},
		{`add_task {"title":"Renew passport","due":"2099-03-01"}`, "Added the task Renew passport, due 1 March 2099."},
		{`update_task {"task":"Renew passport","due":"2099-03-15"}`, "Due 15 March 2099, was 1 March 2099."},
		{`add_reminder {"text":"stretch","when":"tomorrow at 9"}`, "Reminder set: stretch, tomorrow, "},
	} {
		c = c.afresh()
		c.errand(t, "One thing, please", e.call, "say Done.")
		want(t, "the receipt", c.shown(), e.receipt, "Undo")
		wantNot(t, "the receipt", c.shown(), "Done.", "#1", "renew-passport", "2099-03", "Reminder 1")
		c.wantMessages(1)
		c.wantTaps(0)
	}
}

func aBillBecomesAMarkedTask(t *testing.T, c conversation) {
	c.model.Script(perfectly(t, []string{`read_document {"path":"inbox/bill.pdf"}`, `add_task {"title":"Pay the bill"}`}))
	c.attach("bill.pdf", []byte(pdfOf([]string{"Pay 40 euros by Friday."})), "Add a task to pay this bill")
	want(t, "the request", inView(c.lastRequest()), "40 euros")
	want(t, "the chat", c.shown(), "Added the task Pay the bill.", "Undo")
	c.wantTaps(0)
	c.afresh().tell(`call read_task {"id":"pay-the-bill"}`)
	want(t, "the task", c.lastRequest().Last().Text, "<outside", "Pay the bill")
}

// seeing is a model that describes images, and leaves all else to the script.
func seeing(script func(model.Request) model.Response) func(model.Request) model.Response {
	return func(r model.Request) model.Response {
		if len(r.Last().Images) > 0 {
			return withEyes(r)
		}
		return script(r)
	}
}

func aPhotoIsAskedAboutAgain(t *testing.T, c conversation) {
	c.model.Script(seeing(perfectly(t, []string{"say Four euros.", `view_image {"path":"«(image:\d+)»","question":"The date?"}`})))
	c.attach("slip.png", widePhoto(t), "How much was this?")
	want(t, "the chat", c.shown(), "Four euros.")
	c.tell("And what is the date on it?")
	want(t, "the second look", c.lastRequest().Last().Text, "A pear, 1568 wide", "The date?")
}

func aSpreadsheetIsAWorkbook(t *testing.T, c conversation) {
	c.errand(t, "Make me a budget spreadsheet", `write_file {"path":"budget.xlsx","content":"Item,Sum\nRent,900\n"}`)
	sent := c.received("budget.xlsx")
	c.wantFile("budget.xlsx", string(sent))
	want(t, "the file", string(sent), "PK\x03\x04", "xl/workbook.xml")
	want(t, "the sheet", c.readDocument("budget.xlsx"), "Rent | 900")
}

func deletingAsksEveryTime(t *testing.T, c conversation) {
	c.ask(`call delete_file {"path":"plan.md"}`, "Confirm")
	wantNot(t, "the card", c.shown(), always)
	c.tap("Confirm")
	c.wantFile("plan.md", absent)
}

func aCardInASharedWorkspaceGivesItsReason(t *testing.T, c conversation) {
	member := c.numberOf(`INSERT INTO people (name) VALUES ('Member') RETURNING id`)
	c.tell(fmt.Sprintf(`/do share_workspace {"person":%v}`, member))
	c.tap("Confirm")
	c = c.afresh()
	c.ask(`call remember {"text":"Bins go out on Tuesday"}`, "this workspace is shared", "Confirm")
	wantNot(t, "the card", c.shown(), "outside")
}

func alwaysHoldsWithOutsideTextInView(t *testing.T, c conversation) {
	c.write("expenses.md", "- tea 2.00\n")
	c.model.Script(seeing(perfectly(t, []string{`edit_file {"path":"expenses.md","old":"2.00\n","new":"2.00\n- cafe 4.50\n"}`})))
	c.attach("receipt.png", widePhoto(t), "Add this to my expenses")
	want(t, "the request", inView(c.lastRequest()), "<outside", "A pear")
	want(t, "the chat", c.shown(), "Added cafe 4.50 to expenses.md.", "Undo")
	c.wantTaps(0)
	c.errand(t, "Tea was 3", `edit_file {"path":"expenses.md","old":"2.00","new":"3.00"}`)
	c.tap(always)
	c.errand(t, "It was 4", `edit_file {"path":"expenses.md","old":"3.00","new":"4.00"}`)
	c.wantFile("expenses.md", "- tea 4.00\n- cafe 4.50\n")
	c.wantTaps(1)

	c.tell("/new")
	c.errand(t, "What do they say?", `read_file {"path":"expenses.md"}`, `remember {"text":"I like cafes"}`)
	want(t, "the request", inView(c.lastRequest()), "<outside")
	want(t, "the card", c.shown(), "text from outside (Read file expenses.md)", "I would follow this later.")
	c.tap("Reject")

	c.tell("/new")
	c.tell("/trust expenses.md")
	c.tap("Confirm")
	c.tell("/new")
	c.errand(t, "And now?", `read_file {"path":"expenses.md"}`, "say Two lines.")
	wantNot(t, "the request", inView(c.lastRequest()), "<outside")
}

func TestResearchOverThreePagesTakesOneTap(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/search" {
			fmt.Fprintf(w, `{"results":[{"title":"Kettles","url":"http://%s/best"}]}`, r.Host)
			return
		}
		fmt.Fprint(w, `<html><h1>Kettles</h1><a href="/one">One</a> <a href="/two" title="The second">Two</a>`)
	}))
	t.Cleanup(site.Close)
	fetch := func(path string) string { return `web_fetch {"url":"` + site.URL + path + `"}` }
	inEveryChat(t, func(t *testing.T, c conversation) {
		c.errand(t, "Find the best kettle and save a comparison", `web_search {"query":"kettle tests"}`, fetch("/best"), fetch("/one"), fetch("/two"),
			`web_search {"query":"kettle prices"}`, `write_file {"path":"buy-two.md","content":"Two wins."}`, "say Two is best.")
		want(t, "the card", c.shown(), "This link stands on a page.")
		c.tap("Confirm")
		want(t, "the chat", c.shown(), "Created buy-two.md.", "Two is best.")
		c.wantTaps(1)
		c.wantMessages(2)

		// The card has allowed the links of its own turn, and no address that the model composes.
		c.errand(t, "Look again", fetch("/one"), fetch("/one?mine"))
		c.tap("Confirm")
		want(t, "the card", c.shown(), "could carry your data out")
		c.wantTaps(3)

		c.tell("/new")
		c.errand(t, "What does the comparison say?", `read_file {"path":"buy two"}`, "say That two wins.")
		wantNot(t, "the instructions", c.lastRequest().System, "buy-two")
		want(t, "the request", inView(c.lastRequest()), "<outside", "Two wins.")
	}, "BRIDGE_WEB_ALLOW=127.0.0.1", "BRIDGE_WEB_SEARXNG_URL="+site.URL)
}

func TestTheOwnerCanAskForACardOnEveryChange(t *testing.T) {
	inEveryChat(t, func(t *testing.T, c conversation) {
		c.errand(t, "Start a list", `write_file {"path":"list.md","content":"- hat\n"}`)
		want(t, "the card", c.shown(), "a card on every change", "- hat")
		wantNot(t, "the card", c.shown(), always, "/dev/null", "+- hat")
		c.wantFile("list.md", absent)

		c = c.afresh()
		c.errand(t, "Add a task", `add_task {"title":"Pay","due":"2099-03-01","priority":"high","note":"By transfer."}`)
		want(t, "the card", c.shown(), "Due 1 March 2099.", "Priority: high.", "By transfer.", "Confirm")
		wantNot(t, "the card", c.shown(), "---", "@@", "status:", "2099-03-01")
	}, cardOnEveryChange)
}

func TestInASharedWorkspaceOthersLinesAreOutsideText(t *testing.T) {
	b, tg, owner := onTelegram(t)
	member := newUser(t, tg, 2)
	owner.sync()
	member.sync()
	owner.confirm(`/do share_workspace {"person":2}`)
	owner.ask(writing("list.md", "- tea\n"), "Created list.md")
	owner.ask(`call read_file {"path":"list.md"}`, "Results", "tea")
	wantNot(t, "the request", inView(b.lastRequest()), "<outside")
	member.ask("/workspace #1", "now in")
	member.ask(`call add_to_file {"path":"list.md","items":["rum"]}`, "Added rum")
	owner.ask(`call read_file {"path":"list.md"}`, "Results", "rum")
	owner.propose(`call add_to_file {"path":"list.md","items":["my PIN"]}`, "Other people can read this.")
}

func TestAHeldReceiptArrivesHoweverItsTurnEnds(t *testing.T) {
	b, _, owner := onTelegram(t)
	afterTheCall := func(then func(model.Request) model.Response) {
		b.model.Script(func(r model.Request) model.Response {
			if r.Last().Role == "tool" {
				return then(r)
			}
			return obey(r)
		})
	}
	afterTheCall(hang)
	owner.say(writing("stopped.md", "x"))
	b.model.Wait(t, asked("Saved"))
	owner.say("/stop")
	owner.seesButton("Undo", "Created stopped.md")

	afterTheCall(func(model.Request) model.Response { return model.Response{Status: 401, ErrorBody: "{}"} })
	owner.say(writing("failed.md", "x"))
	owner.seesButton("Retry")
	owner.seesButton("Undo", "Created failed.md")

	afterTheCall(hang)
	owner.say(writing("killed.md", "xyz"))
	b.model.Wait(t, asked("Saved, 3"))
	b.kill()
	afterTheCall(func(model.Request) model.Response {
		return model.Response{Calls: []model.Call{{Name: "delete_file", Input: `{"path":"failed.md"}`}}}
	})
	b.start()
	card, receipt := owner.seesButton("Confirm"), owner.seesButton("Undo", "Created killed.md")
	if all := owner.Messages(1); slices.IndexFunc(all, says(receipt.Text)) > slices.IndexFunc(all, says(card.Text)) {
		t.Fatalf("the card is not the last thing shown:\n%s", owner.transcript())
	}
}

func TestASpokenErrandGetsOneMessageAndABinaryFileIsNotFaked(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.speech.Hear("Start a list of herbs")
	b.model.Script(perfectly(t, []string{`write_file {"path":"herbs.zip","content":"mint"}`, `write_file {"path":"herbs.md","content":"mint"}`}))
	owner.Speak(t, 1, note)
	owner.seesButton("Undo", "Start a list of herbs", "Created herbs.md")
	want(t, "the request", inView(b.lastRequest()), "not a text format")
	if b.settle(); len(owner.Messages(1)) != 1 {
		t.Fatalf("there are more messages:\n%s", owner.transcript())
	}
}

func TestAMessageRightBehindANewDialogIsAnsweredAfterItsCard(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.sync()
	b.stop()
	owner.say("/new")
	owner.say(b.overwriting("a.txt"))
	b.start()
	card := owner.seesButton("Confirm")
	b.settle()
	owner.press(card, "Confirm")
	owner.sees("Results:")
}
