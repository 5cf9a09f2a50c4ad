package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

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
func (b *bridge) runSchedule(script func(model.Request) model.Response) {
	b.t.Helper()
	ended := b.count("jobs WHERE state <> 'running'")
	b.model.Script(script)
	b.whileDown(`UPDATE reminders SET due_at = now()`)
	b.awaitCount("jobs WHERE state <> 'running'", ended+1)
}

func TestAWatchRemembersAndSpeaksOnlyOfNewsAndFailures(t *testing.T) {
	for _, afterReading := range []bool{false, true} {
		t.Run(fmt.Sprint("made with outside text in view: ", afterReading), func(t *testing.T) {
			address, price := shop(t)
			price.Store(40)
			b, _, owner := onTelegram(t, "BRIDGE_WEB_ALLOW=127.0.0.1")
			if afterReading {
				owner.ask(fetching(address), "costs 40")
			}
			receipt := owner.confirm(fmt.Sprintf(`call schedule_prompt {"text":"Tell me if %s is below 35.","repeat":"every 2 days"}`, address))
			want(t, "the receipt", receipt.Text, "Scheduled: Tell me if", "below 35, ")
			owner.sees("Results:")
			owner.sync()
			before := len(owner.Messages(1))

			b.runSchedule(watching(address, "NOTHING_TO_REPORT\nFOR_NEXT_RUN: it was forty"))
			b.runSchedule(watching(address, ""))
			want(t, "the second run", everything(b.lastRequest()), "<outside source=\"update\">\nThe last run left this note: it was forty")
			owner.sync()
			wantNot(t, "the dialog", everything(b.lastRequest()), "has ended", "forty")
			if n := len(owner.Messages(1)) - before; n != 1 {
				t.Fatalf("the silent runs have said something:\n%s", owner.transcript())
			}
			owner.ask("/reminders", "Tell me if", "last ran today")

			price.Store(0)
			b.runSchedule(watching(address, "NOTHING_TO_REPORT\nFOR_NEXT_RUN: no idea"))
			owner.sees("Failed:", "I could not check", "500")
			b.runSchedule(func(model.Request) model.Response { return model.Response{Text: "NOTHING_TO_REPORT"} })
			owner.sees("Failed:", "without checking")

			price.Store(30)
			b.runSchedule(watching(address, "It is down to thirty.\nFOR_NEXT_RUN: told of 30"))
			want(t, "the last run", everything(b.lastRequest()), "it was forty")
			if report := owner.sees("thirty").Text; report != "It is down to thirty." {
				t.Fatalf("the report is %q", report)
			}

			b.model.Script(watching(address+"?with=data", "NOTHING_TO_REPORT"))
			b.whileDown(`UPDATE reminders SET due_at = now()`)
			owner.seesButton("Confirm", "with=data", "I composed this myself")
		})
	}
}

func TestAScheduledReportThatComesOutEmptyIsAFailure(t *testing.T) {
	address, price := shop(t)
	price.Store(40)
	b, _, owner := onTelegram(t, "BRIDGE_WEB_ALLOW=127.0.0.1")
	owner.confirm(fmt.Sprintf(`/do schedule_prompt {"text":"Summarise %s","repeat":"every 2 days"}`, address))
	b.runSchedule(watching(address, ""))
	owner.sees("Failed:", "The model gave no answer")
}

func TestAJobsResultIsOutsideTextOnlyIfItReadSome(t *testing.T) {
	address, price := shop(t)
	price.Store(40)
	b, _, owner := onTelegram(t, "BRIDGE_WEB_ALLOW=127.0.0.1")
	b.write("tasks/toast.md", "---\ntitle: Toast\nstatus: todo\n---\n")
	b.write("tasks/kettle.md", "---\ntitle: Kettle\nstatus: todo\n---\n"+fetching(address)+"\n")
	owner.ask(`/do delegate_task {"id":"toast"}`, "Ready for review", "Toast")
	owner.ask("call list_tasks {}", "Results:", "Toast")
	wantNot(t, "the dialog", everything(b.lastRequest()), "<outside")
	owner.ask(`/do delegate_task {"id":"kettle"}`, "Ready for review", "Kettle")
	owner.ask("/new", "new dialog")
	owner.ask("call list_tasks {}", "Results:", "Kettle")
	want(t, "the tasks", b.lastRequest().Last().Text, "<outside")
}

func TestAReminderWrittenWithOutsideTextInViewNeedsNoCardAndKeepsTheMark(t *testing.T) {
	address, price := shop(t)
	price.Store(40)
	b, _, owner := onTelegram(t, "BRIDGE_WEB_ALLOW=127.0.0.1")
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
