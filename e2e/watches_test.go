package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
)

// shop has a page with a price, and fails while that is 0.
func shop(t *testing.T) (address string, price *atomic.Int32) {
	price = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if price.Load() == 0 {
			http.Error(w, "down", http.StatusInternalServerError)
			return
		}
		fmt.Fprintf(w, "costs %d euros", price.Load())
	}))
	t.Cleanup(server.Close)
	return server.URL + "/kettle", price
}

func everything(r model.Request) (all string) {
	for _, m := range r.Messages {
		all += m.Text + "\n"
	}
	return all
}

// watching is a model that fetches the address in a scheduled run, and then gives the answer.
func watching(address, answer string) func(model.Request) model.Response {
	return func(r model.Request) model.Response {
		switch {
		case !strings.Contains(everything(r), "It runs on a schedule"):
			return obey(r)
		case slices.ContainsFunc(r.Messages, func(m model.Message) bool { return m.Role == "tool" }):
			return model.Response{Text: answer}
		}
		return model.Response{Calls: []model.Call{{Name: "web_fetch", Input: fmt.Sprintf(`{"url":%q}`, address)}}}
	}
}

// runSchedule has the schedule run once more, to its end.
func (c conversation) runSchedule(script func(model.Request) model.Response) {
	c.t.Helper()
	ended := c.count("jobs WHERE state <> 'running'")
	c.startSchedule(script)
	c.awaitCount("jobs WHERE state <> 'running'", ended+1)
	c.settle()
}

func (c conversation) startSchedule(script func(model.Request) model.Response) {
	c.t.Helper()
	c.model.Script(script)
	c.whileDown(`UPDATE reminders SET due_at = now()`)
	if c.user == nil {
		c.visitor.site = c.address()
	}
}

// awaitShown waits for what Bridge says by itself.
func (c conversation) awaitShown(texts ...string) {
	c.t.Helper()
	eventually(c.t, fmt.Sprint(texts, " in the chat"), func() bool { return says(texts...)(fake.Message{Text: c.shown()}) })
	c.settle()
}

func TestAWatchRemembersAndSpeaksOnlyOfNewsAndFailures(t *testing.T) {
	inEveryChat(t, func(t *testing.T, c conversation) {
		address, price := shop(t)
		watchThePrice(t, c, address, price)
	}, atMidday(), "BRIDGE_WEB_ALLOW=127.0.0.1")
}

func TestAWatchMadeWithOutsideTextInViewWorksTheSame(t *testing.T) {
	address, price := shop(t)
	price.Store(40)
	b, _, owner := onTelegram(t, atMidday(), "BRIDGE_WEB_ALLOW=127.0.0.1")
	owner.ask(fetching(address), "costs 40")
	watchThePrice(t, conversation{bridge: b, user: owner}, address, price)
}

func watchThePrice(t *testing.T, c conversation, address string, price *atomic.Int32) {
	price.Store(40)
	c.errand(t, "Watch it", fmt.Sprintf(`schedule_prompt {"text":"Tell me if %s is below 35.","repeat":"every 2 days"}`, address))
	c.tap("Confirm")
	before := c.shown()
	want(t, "the receipt", before, "Scheduled: Tell me if", "below 35, ")
	wantNot(t, "the receipt", before, "Reminder 1")

	c.runSchedule(watching(address, "NOTHING_TO_REPORT\nFOR_NEXT_RUN: it was forty"))
	want(t, "the first run", everything(c.lastRequest()), "NOTHING_TO_REPORT")
	c.runSchedule(watching(address, ""))
	want(t, "the second run", everything(c.lastRequest()), "<outside source=\"update\">\nThe last run left this note: it was forty")
	if after := c.shown(); after != before {
		t.Fatalf("the silent runs have said something:\n%s\nbefore them:\n%s", after, before)
	}
	c.model.Script(saying("Hello."))
	c.ask("Good morning", "Hello.")
	wantNot(t, "the dialog", everything(c.lastRequest()), "has ended", "forty")
	c.ask("/reminders", "Tell me if", "last ran today")

	price.Store(0)
	c.runSchedule(watching(address, "NOTHING_TO_REPORT\nFOR_NEXT_RUN: no idea"))
	c.awaitShown("Failed:", "I could not check", "500")
	c.runSchedule(func(model.Request) model.Response { return model.Response{Text: "NOTHING_TO_REPORT"} })
	c.awaitShown("without checking")

	price.Store(30)
	c.runSchedule(watching(address, "It is down to thirty.\nFOR_NEXT_RUN: told of 30"))
	want(t, "the last run", everything(c.lastRequest()), "it was forty")
	c.awaitShown("It is down to thirty.")
	wantNot(t, "the chat", c.shown(), "Finished", "told of 30")
	if c.user != nil && c.user.sees("thirty").Text != "It is down to thirty." {
		t.Fatalf("the report has more than the news:\n%s", c.shown())
	}

	c.startSchedule(watching(address+"?with=data", "NOTHING_TO_REPORT"))
	c.awaitShown("Confirm", "with=data", "I composed this myself")
}

func TestAScheduledReportThatComesOutEmptyIsAFailure(t *testing.T) {
	address, price := shop(t)
	price.Store(40)
	b, _, owner := onTelegram(t, "BRIDGE_WEB_ALLOW=127.0.0.1")
	owner.confirm(fmt.Sprintf(`/do schedule_prompt {"text":"Summarise %s","repeat":"every 2 days"}`, address))
	conversation{bridge: b, user: owner}.runSchedule(watching(address, ""))
	owner.sees("Failed:", "The model gave no answer")
}

func aJobsResultIsOutsideTextOnlyIfItReadSome(t *testing.T, c conversation) {
	address, price := shop(t)
	price.Store(40)
	c.tell("/tasks add Toast")
	c.tell(`/do delegate_task {"id":"toast"}`)
	c.awaitShown("Ready for review")
	c.tell("call list_tasks {}")
	wantNot(t, "the dialog", everything(c.lastRequest()), "<outside")
	c = c.afresh()
	c.errand(t, "What are my tasks? Also add: buy stamps", "list_tasks {}", `add_task {"title":"Buy stamps"}`, `finish_task {"task":"Toast"}`)
	want(t, "the chat", c.shown(), "Added the task Buy stamps.", "Marked the task Toast as done.")
	wantNot(t, "the dialog", everything(c.lastRequest()), "<outside")
	c.wantTaps(0)

	c = c.afresh()
	c.write("tasks/kettle.md", "---\ntitle: Kettle\nstatus: todo\n---\n"+fetching(address)+"\n")
	c.tell(`/do delegate_task {"id":"kettle"}`)
	c.awaitShown("Ready for review", "Kettle")
	c.afresh().tell("call list_tasks {}")
	want(t, "the tasks", c.lastRequest().Last().Text, "<outside", "Kettle")
}

func TestAReminderWrittenWithOutsideTextInViewNeedsNoCardAndKeepsTheMark(t *testing.T) {
	address, price := shop(t)
	price.Store(40)
	b, _, owner := onTelegram(t, atMidday(), "BRIDGE_WEB_ALLOW=127.0.0.1")
	owner.ask(fetching(address), "costs 40")
	owner.say(`call add_reminder {"text":"descale","when":"in 2 hours","for":"me"}`)
	owner.seesButton("Undo", "Reminder set: descale")
	for _, call := range []string{`list_reminders {}`, `daily_brief {}`, `move_reminder {"when":"in 3 hours"}`} {
		owner.ask("/new", "new dialog")
		owner.ask("call "+call, "Results:")
		want(t, call, b.lastRequest().Last().Text, "<outside")
	}
	owner.ask("/new", "new dialog")
	owner.sync()
	b.whileDown(`UPDATE reminders SET due_at = now()`)
	owner.sees("⏰ descale")
	owner.sync()
	want(t, "the news", everything(b.lastRequest()), "<outside source=\"update\">\nReminder 1")
}
