package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake/model"
)

// inSteps is obey for a small model, which gets its results as messages.
func inSteps(r model.Request) model.Response {
	if at := strings.LastIndex(r.Last().Text, "[Result]\n"); at >= 0 && !order.MatchString(r.Last().Text[at:]) {
		return model.Response{Text: "Results: " + r.Last().Text[at:]}
	}
	return obey(r)
}

// stepping is a small model that takes the steps in turn, each a call or "say TEXT", and then is inSteps.
func stepping(steps ...string) func(model.Request) model.Response {
	next := saying(steps...)
	return func(r model.Request) model.Response {
		step := next(model.Request{Messages: []model.Message{{Role: "tool"}}}).Text
		if strings.HasPrefix(step, "Results:") {
			return inSteps(r)
		} else if answer, says := strings.CutPrefix(step, "say "); says {
			return model.Response{Text: answer}
		}
		name, input, _ := strings.Cut(step, " ")
		return model.Response{Calls: []model.Call{{Name: name, Input: input}}}
	}
}

func TestOllamaIsAskedInItsOwnAPIAndWarmedOnlyWhenCold(t *testing.T) {
	b, owner := withProvider(t, model.Ollama.Cold(4096))
	warming := b.model.Wait(t, asked("Hello"))
	owner.ask(`call list_files {}`, "Results:", "empty")
	first := b.model.Requests()[1]
	want(t, "the request", string(first.Body), `"keep_alive":"24h"`, `"num_ctx":16384`, `"temperature":0.2`)
	if !strings.HasPrefix(first.System, strings.TrimSuffix(warming.System, "The user has no files yet.")) || fmt.Sprint(first.Tools) != fmt.Sprint(warming.Tools) {
		t.Errorf("the warming had another prompt:\n%s", warming.System)
	}
	owner.say(`call list_jobs {}`)
	b.model.Wait(t, asked("Your last reply was lost"))
}

func TestALargeModelKeepsTheLargerContextThatOllamaGivesIt(t *testing.T) {
	b, owner := withProvider(t, model.Ollama.Cold(65536))
	owner.sync()
	want(t, "the request", string(b.lastRequest().Body), `"num_ctx":65536`)
}

func TestASmallModelsErrandIsOneCallAndEndsWithItsReceipt(t *testing.T) {
	b, owner := withProvider(t, model.SmallOllama, "BRIDGE_TIMEZONE=", "BRIDGE_ROLES_UTILITY=default")
	b.write("shopping.md", "1. bread\r\n")
	b.model.Script(stepping(`add_to_list {"path":"shopping.md","items":["milk"]}`, "say Hello."))
	owner.say("Put milk on the shopping list")
	owner.seesButton("Undo", "milk")
	owner.ask("Hi", "Hello.")
	b.wantFile("shopping.md", "1. bread\r\n2. milk\r\n")
	requests := b.model.Requests()
	if len(requests) != 2 {
		t.Fatalf("two messages took %d calls", len(requests))
	}
	want(t, "the message", requests[0].Last().Text, `[The user has the file "shopping.md".]`)
	if !strings.HasPrefix(shown(requests[1]), shown(requests[0])) {
		t.Error("the second request does not begin with the first")
	}

	b.model.Script(stepping(`add_to_list {"path":"shopping.md","items":["milk","eggs"]}`))
	owner.say("And eggs too")
	owner.seesButton("Undo", "eggs")
	b.wantFile("shopping.md", "1. bread\r\n2. milk\r\n3. eggs\r\n")

	// Bridge itself asks for the zone, and then takes the errand up again.
	const remind = `add_reminder {"text":"Call Ann","when":"tomorrow at 9"}`
	b.model.Script(stepping(remind, remind))
	owner.press(owner.ask("remind me tomorrow at 9 to call Ann", "Which time zone"), "Berlin")
	owner.seesButton("Undo", "Call Ann", "at 9:00")
}

func TestASmallModelIsHeldToWhatFitsTheMessage(t *testing.T) {
	b, owner := withProvider(t, model.SmallOllama)
	b.write("shopping.md", "- bread\n")
	for _, c := range []struct{ says, step, want string }{
		{"remind me in 20 minutes to eat", `add_reminder {"text":"Eat","when":"2027-01-02 12:20"}`, model.Ungrammatical},
		{"remind me at 5 to switch it off", `add_reminder {"text":"Switch it on","when":"at 5"}`, model.Ungrammatical},
		{"add a task to sweep", `add_task {"title":"Sweep","due":"today"}`, model.Ungrammatical},
		{"What is my name?", `remember_fact {"text":"What is my name"}`, model.Ungrammatical},
		{"remind me to eat", `add_reminder {"text":"Eat","when":""}`, "ask the user when"},
		{"postpone the tax task", `move_task {"task":"tax","due":""}`, "ask the user when"},
		{"put rice on the list", `create_file {"path":"shopping.md","content":"- rice"}`, "add to it with add_to_list"},
	} {
		owner.ask("/new")
		b.model.Script(stepping(c.step))
		owner.ask(c.says, c.want)
	}
	b.model.Script(stepping(`open_file {"path":"shopping"}`, `list_tasks {}`))
	owner.ask("read me the list", model.Ungrammatical)
	b.model.Script(stepping("say Done.", "say Done."))
	owner.ask("put rice on it", "Not done")
	b.wantFile("shopping.md", "- bread\n")
}

func TestALocalModelSummarisesAtTheEndOfItsOwnDialog(t *testing.T) {
	b, owner := withProvider(t, model.Ollama, "BRIDGE_LLM_CONTEXT_TOKENS=8192")
	b.model.Script(func(model.Request) model.Response { return model.Response{Text: "In short."} })
	for range 8 {
		owner.ask(strings.Repeat("word ", 500), "In short.")
	}
	requests := b.model.Requests()
	first := requests[slices.IndexFunc(requests, asked("word"))]
	summary := requests[slices.IndexFunc(requests, asked("Summarise this conversation"))]
	if !strings.HasPrefix(shown(summary), shown(first)) || len(summary.Tools) != len(first.Tools) {
		t.Error("the request for the summary does not begin as the dialog does")
	}
}

func TestTheDoctorTriesErrandsAndChangesNothing(t *testing.T) {
	b := newBridge(t)
	b.model.Script(func(r model.Request) model.Response {
		for words, call := range map[string]model.Call{
			"oat milk": {Name: "add_to_file", Input: `{"path":"shopping.md","items":["oat milk"]}`},
			"ferry":    {Name: "read_file", Input: `{"path":"trip"}`},
			"call Ann": {Name: "add_reminder", Input: `{"text":"Call Ann","when":"tomorrow at 7"}`},
			"library":  {Name: "add_task", Input: `{"title":"Renew the library card"}`},
		} {
			if r.Last().Role == "user" && strings.Contains(r.Last().Text, words) {
				return model.Response{Calls: []model.Call{call}}
			}
		}
		return passesTheTest(r)
	})
	report := b.run("", "doctor")
	want(t, "the report", report.stdout, "warn  errands", "did 3 of 6", "Portugal", "bike lock", "call Ann")
	if wantNot(t, "the database", b.dump(), "Call Ann", "library"); report.code != 0 {
		t.Errorf("the doctor exits with %d", report.code)
	}
}
