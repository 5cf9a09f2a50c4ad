package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/bitrix24"
	"bridge/e2e/fake/discord"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/youtrack"
)

// TestADaysWork is one person's day, in which each scene builds on the ones before.
func TestADaysWork(t *testing.T) {
	d := newWorkday(t)
	d.morningBrief()
	d.russianVoiceNote()
	d.inboxTriage()
	d.meetingMoved()
	d.tasksFromAThread()
	d.itemDelegated()
	d.killedWithACardWaiting()
	d.forwardedByMail()
	d.proposal()
	d.pastedKey()
	d.modelOutage()
	d.reckoning()
	d.inOtherLanguages()
}

func (d *workday) morningBrief() {
	d.meeting("Dentist", d.today, "1500", "1H")
	d.youtrack.Put(youtrack.Issue{Key: "SP-7", Summary: "Write the release notes", Description: "Cover the login fix.", Due: d.today})
	d.bitrix.Put(bitrix24.Task{ID: 5, Title: "Payroll"})
	d.bitrix.Fail(http.StatusInternalServerError, "INTERNAL_SERVER_ERROR")
	d.write("tasks/rent.md", taskFile("Pay the rent", "due: 2020-01-01\n"))
	d.mailbox.Write(d.t, 7, mail.Letter{Subject: "Contract", Text: "Can you sign it by tonight?"})

	d.phone.ask("/remind every day at 8 /today", "Scheduled: The daily brief", "at 8:00")
	d.whileDown(`UPDATE reminders SET due_at = now()`)
	brief := d.phone.sees("15:00–16:00 Dentist", "Write the release notes", "Overdue: Pay the rent", "bitrix24 is down", "Contract")
	wantNot(d.t, "the brief", brief.Text, "redacted", bitrix24.Code)
}

// The recogniser is scripted: no public sample says this, and Whisper makes nothing of espeak-ng's Russian.
func (d *workday) russianVoiceNote() {
	d.speech.Hear("Напомни завтра в четыре позвонить в банк и добавь задачу купить билеты.")
	d.thinks(loading("reminders", "tasks"),
		calling(`add_reminder {"text":"Позвонить в банк","at":"`+d.tomorrow+`T16:00"}`, `add_task {"title":"Купить билеты"}`),
		answering("Готово.", "позвонить в банк", d.today, "by voice"))
	d.phone.Speak(d.t, 1, note)
	receipt := d.phone.seesButton("Undo", "🎤", "позвонить в банк", "Позвонить в банк", "16:00", "Купить билеты")
	wantNot(d.t, "the receipt", receipt.Text, "Готово")

	d.thinks(calling(`move_reminder {"id":«Reminder (\d+): .*16:00»,"at":"`+d.tomorrow+`T17:00"}`), answering("Банк открыт до шести.", "17:00"))
	d.phone.ask("В пять, а не в четыре", "✅", "17:00", "открыт до шести")
	list := d.phone.ask("/remind", "Позвонить в банк ·", "17:00").Text
	wantNot(d.t, "the reminders", list, "16:00")
}

func (d *workday) inboxTriage() {
	d.mailbox.Write(d.t, 8, mail.Letter{Subject: "Weekly digest", Text: "Ten links."})
	d.mailbox.Write(d.t, 9, mail.Letter{Subject: "Spring sale", Text: "All at half price."})
	d.small.Script(func(model.Request) model.Response {
		return model.Response{Text: `{"mail":1,"summary":"An advert"} {"mail":2,"summary":"A newsletter"} {"mail":3,"needs_answer":true,"urgent":true,"summary":"Wants a signature"}`}
	})
	d.thinks(loading("mail"), calling(`mail_triage {}`),
		calling(`mail_archive {"ids":["«(\S+) Spring sale .* An advert»","«(\S+) Weekly digest .* A newsletter»"]}`),
		answering("Only the contract needs you.", "needs an answer", "Moved to Archive"))
	d.phone.press(d.phone.propose("Sort my inbox and archive the noise", "2 mails", "Spring sale", "Weekly digest"), "Confirm")
	receipt := d.phone.seesButton("Undo", "Moved to Archive")
	d.phone.sees("Only the contract")
	d.wantInbox(1)
	d.phone.press(receipt, "Undo")
	d.phone.sees("Undone:")
	d.wantInbox(3)
	d.small.Script(func(model.Request) model.Response { return model.Response{Text: "A day's work"} })
}

func (d *workday) wantInbox(mails int) {
	d.t.Helper()
	if got := len(d.mailbox.Folder(d.t, "INBOX")); got != mails {
		d.t.Fatalf("the inbox holds %d mails, want %d", got, mails)
	}
}

func (d *workday) meetingMoved() {
	d.meeting("Workshop", d.tomorrow, "0900", "4H")
	d.meeting("Budget review", d.tomorrow, "1000", "1H")
	d.thinks(loading("calendar"), calling(`calendar_agenda {"from":"`+d.tomorrow+`"}`, `calendar_free {"from":"`+d.tomorrow+`","minutes":60}`),
		calling(`calendar_move {"id":"«Budget review .*id (\w+)»","start":"`+d.tomorrow+`T«Free: .* (\d\d:\d\d)–»"}`),
		answering("It is at one now.", "The user has undone it", "New: ", "13:00–14:00"))
	d.phone.press(d.phone.propose("Move tomorrow's budget review to a free slot", "Budget review", "10:00–11:00", "13:00–14:00"), "Confirm")
	d.phone.sees("It is at one now.")
	want(d.t, "the event", d.calendar.Do(d.t, "GET", "/ann/work/Budgetreview.ics", ""), "T130000")
}

func (d *workday) tasksFromAThread() {
	thread := d.discord.NewThread(discord.General, "")
	d.discord.SayIn(d.t, 2, thread, "We still need a venue, and somebody has to print the badges")
	d.discord.SayIn(d.t, 3, thread, "And order the food")
	d.thinks(loading("tasks"), calling(`add_task {"title":"Book a «need a (\w+)»"}`, `add_task {"title":"Print the badges"}`, `add_task {"title":"Order the «order the (\w+)»"}`),
		answering("Three tasks are on the board."))
	d.discord.Mention(d.t, 1, thread, "make tasks of this")
	card := d.discord.WaitIn(d.t, thread, says("from outside", "Book a venue", "Print the badges", "Order the food"))
	d.discord.Press(d.t, 3, card, "Confirm")
	d.discord.WaitNote(d.t, 3, says("not been let in"))
	d.discord.Press(d.t, 2, card, "Confirm")
	d.discord.WaitNote(d.t, 2, says("Only the person who asked"))
	d.wantThreadTasks(0)

	d.discord.Press(d.t, 1, card, "Confirm")
	d.discord.WaitIn(d.t, thread, says("Three tasks"))
	d.wantThreadTasks(3)
	d.discord.Slash(d.t, 1, thread, "/tasks")
	wantNot(d.t, "the thread's board", d.discord.WaitIn(d.t, thread, says("of 3", "Book a venue")).Text, "rent", "release notes")
	d.thread = thread
}

func (d *workday) wantThreadTasks(tasks int) {
	d.t.Helper()
	if made, _ := filepath.Glob(d.path("../group-*/tasks/*.md")); len(made) != tasks {
		d.t.Fatalf("the thread has the tasks %v, want %d", made, tasks)
	}
}

func (d *workday) itemDelegated() {
	d.thinks(calling(`list_tasks {"text":"release notes"}`), calling(`delegate_task {"id":"«(\S+): Write the release notes»"}`))
	card := d.phone.propose("Have the release notes written", "Delegate task", "Write the release notes")
	// The turn and the job ask side by side.
	either := func(r model.Request) (model.Response, error) {
		if !strings.Contains(shown(r), "Do the task that follows") {
			return answering("Expect it within the hour.", "is being worked on")(r)
		}
		return answering("Login works again, after a long hunt.", "Cover the login fix.")(r)
	}
	d.thinks(either, either)
	d.phone.press(card, "Confirm")
	d.phone.sees("Expect it within the hour.")
	review := d.phone.seesButton("Accept", "Ready for review", "long hunt")

	d.thinks(answering("Login works again.", "long hunt", "Shorter, please"))
	d.phone.Correct(d.t, 1, review, "Send back", "Shorter, please")
	d.phone.press(d.phone.seesButton("Accept", "Login works again."), "Accept")
	d.phone.sees("✅", "Write the release notes", "as done")
	d.phone.press(review, "Complete in the tracker")
	card = d.phone.seesButton("Confirm", "Other people see this", "SP-7")
	if _, writes := d.youtrack.Requests(); writes > 0 {
		d.t.Fatal("YouTrack was written to before the card")
	}
	d.phone.press(card, "Confirm")
	d.phone.sees("✅", "Fixed")
	if _, writes := d.youtrack.Requests(); writes != 1 {
		d.t.Fatalf("YouTrack was written to %d times, want once", writes)
	}
}

func (d *workday) killedWithACardWaiting() {
	d.thinks(calling(`mail_search {"words":"contract"}`), calling(`mail_send {"answers":"«(\S+) Contract»","text":"I will sign it by six."}`))
	card := d.phone.propose("Answer the contract mail: I will sign it by six", "Re: Contract", "cannot be undone")
	d.kill()
	d.thinks(answering("Your answer has left.", "Sent to user7@"))
	d.phone.press(card, "Confirm")
	d.start()
	d.phone.sees("Your answer has left.")
	if sent := d.mailbox.Messages(7); len(sent) != 1 {
		d.t.Fatalf("sent %v", sent)
	}
}

func (d *workday) forwardedByMail() {
	pdf, err := os.ReadFile("../features/documents/testdata/en.pdf")
	if err != nil {
		d.t.Fatal(err)
	}
	d.speech.Hear("Here is the report. Tell me by Friday if it will do.")
	d.thinks(loading("documents", "mail"), calling(`read_document {"path":"«saved as "(.*pdf)"»"}`),
		calling(`mail_send {"to":["«From: Bea <(.*)>»"],"subject":"Re: The report","text":"It will do."}`),
		answering("Bea has your answer.", "The second page is short.", "Tell me by Friday"))
	d.email.Write(d.t, 1, mail.Letter{
		Subject: "Fwd: The report",
		Text: "Read this, and tell her that it will do.\n\n---------- Forwarded message ---------\n" +
			"From: Bea <user6@people.example>\nSubject: The report\n\nSee the file and my memo.\n",
		Files: []fake.File{{Name: "report.pdf", Data: pdf}, {Name: "memo.ogg", Data: note, Voice: true}},
	})
	d.email.Reply(d.t, 1, d.post.seesButton("Allow once", "report.pdf", "remote model"), "yes")
	d.email.Reply(d.t, 1, d.post.seesButton("Confirm", "To: user6@people.example", "It will do."), "Yes")
	d.post.sees("Bea has your answer.")
	if sent := d.mailbox.Messages(6); len(sent) != 1 {
		d.t.Fatalf("sent %v", sent)
	}
}

func (d *workday) proposal() {
	d.desk.ask("/tasks", "Pay the rent", "Купить билеты")
	d.desk.ask("/workspace new Acme", "Acme")
	d.desk.confirm("/workspace var client Acme Ltd", "Acme Ltd")
	d.desk.confirm(`/do write_file {"path":"AGENTS.md","content":"We write proposals for {{client}}."}`)
	d.thinks(answering("A plain proposal for Acme Ltd.", "proposals for Acme Ltd."))
	d.desk.ask("Draft a proposal", "A plain proposal")

	d.desk.press(d.desk.ask("/model", "Which model"), "deep")
	d.thinks(answering("A bold proposal for Acme Ltd.", "proposals for Acme Ltd."))
	d.desk.sees("now uses deep")
	d.desk.ask("/retry", "A bold proposal")

	d.phone.ask("/workspace Acme", "Acme")
	d.thinks(answering("The bold proposal, with a price.", "A bold proposal"))
	d.phone.ask("Add a price", "with a price")
	requests := d.deep.Requests()
	if len(requests) != 2 {
		d.t.Fatalf("the other model had %d requests, want 2", len(requests))
	}
	wantNot(d.t, "the request", shown(requests[1]), "A plain proposal", "Позвонить в банк")
	d.phone.ask("/workspace main", "main")
}

func (d *workday) pastedKey() {
	key := "sk-proj-" + strings.Repeat("Qx7Lm2", 8)
	d.thinks(answering("That looks like a key.", "[redacted"))
	d.phone.ask(key, "I removed a secret")
	d.phone.sees("looks like a key")
	wantNot(d.t, "the chat, log, database and request", d.phone.transcript()+d.log.String()+d.dump()+string(d.lastRequest().Body), key, inHex(key))
}

func (d *workday) modelOutage() {
	d.write("agenda.md", "To do\n")
	d.thinks(calling(`write_file {"path":"agenda.md","content":"1. Budget\n"}`))
	card := d.phone.propose("Start an agenda for the review", "Before: To do", "After: 1. Budget")
	d.model.Script(func(model.Request) model.Response { return model.Response{Status: http.StatusServiceUnavailable} })
	d.phone.press(card, "Confirm")
	d.phone.seesButton("Undo", "agenda.md")
	d.wantFile("agenda.md", "1. Budget\n")
	d.phone.say("/remind in 1 second stretch")
	failure := d.phone.seesButton("Retry", "overloaded or failing")
	d.phone.press(d.phone.seesButton("Done", "⏰ stretch"), "Done")
	d.phone.sees("✅ stretch")

	d.model.Script(d.answer)
	d.thinks(answering("The agenda is started.", "Saved, 10 bytes"))
	d.phone.press(failure, "Retry")
	d.phone.sees("The agenda is started.")
}

func (d *workday) reckoning() {
	results := []string{
		"Schedule brief", "Set reminder Позвонить в банк", "Add task Купить билеты", "Move reminder", "Archive · undone", "Move event Budget review",
		"Delegate task", "Complete in the tracker", "Sent to user7@", "Sent to user6@", "agenda.md", "Set reminder stretch",
	}
	receipts := []string{
		"Scheduled: The daily brief", "Reminder set: Позвонить в банк", "Added the task Купить билеты", "17:00", "Archive · undone",
		"Moved Budget review", "is being worked on", "Completed ", "to user7@", "to user6@", "agenda.md", "Reminder set: stretch",
	}
	costs := []string{"The model default took", "The model deep took", "no price is set", "The cost in all is 0."}
	here := slices.Concat(results, costs)
	d.thinks(loading("changes"), calling(`list_changes {}`), answering("Quite a lot, and it cost little.", append(here, "in other workspaces")...))
	d.phone.ask("What did you change today, and what did it cost?", "Quite a lot")
	wantNot(d.t, "the request", shown(d.lastRequest()), "Book a venue", "Acme Ltd")

	requests := len(d.model.Requests())
	report := d.phone.ask("/changes", slices.Concat(receipts, costs, []string{"Book a venue", "in the workspace Acme"})...)
	d.phone.press(report, "The day before")
	d.phone.sees("0 changes", "No model was used.")
	newUser(d.t, d.discord, 2).ask("/changes", "0 changes", "No model was used.")
	d.discord.Mention(d.t, 2, d.thread, "/changes")
	wantNot(d.t, "the thread's changes", d.discord.WaitIn(d.t, d.thread, says("3 changes", "Book a venue")).Text, "deep")
	if len(d.model.Requests()) > requests {
		d.t.Fatal("the command asked the model")
	}
}

func (d *workday) inOtherLanguages() {
	d.phone.ask("/language text ru", "по-русски")
	d.phone.ask("/today", "Календарь", "Просрочено: Pay the rent", "Трекер bitrix24 недоступен")
	d.phone.ask("/changes", "Убрать письма в архив", "откат выполнен", "токен")
	d.phone.ask("/calendar add завтра 10:00-09:00 Обед", "конец должен быть позже начала")
	d.phone.ask("/mail in:Nowhere", "такой папки нет")
	d.phone.ask("/language text zh", "中文")
	d.phone.ask("/tasks show nothing", "此工作区中没有任务")
	d.phone.ask("/calendar 明天", "13:00–14:00 Budget review", "周")
}
