package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/e2e/fake/model"
)

// profile returns a second model, and the variables that make it a profile.
func profile(t testing.TB, name string) (*model.Server, []string) {
	server := model.New(t)
	prefix := "BRIDGE_PROFILES_" + strings.ToUpper(name)
	return server, []string{prefix + "_BASE_URL=" + server.URL, prefix + "_MODEL=" + model.Name}
}

func TestModelIsOverriddenForOneDialogAndClearedBack(t *testing.T) {
	fast, fastEnv := profile(t, "fast")
	deep, deepEnv := profile(t, "deep")
	prices := []string{"BRIDGE_PROFILES_FAST_INPUT_PRICE=1000", "BRIDGE_PROFILES_FAST_OUTPUT_PRICE=2000"}
	b, _, owner := onTelegram(t, slices.Concat(fastEnv, deepEnv, prices, []string{atMidday()})...)
	b.write("SOUL.md", "---\nmodel: deep\n---\n")
	owner.press(owner.ask("/model", "default", "deep", "fast"), "fast")
	owner.sees("now uses fast")
	owner.ask("to the override", "You said")
	owner.say("/model clear")
	owner.ask("to the assistant's", "You said", "assistant's")
	b.write("SOUL.md", "")
	owner.ask("to the global one", "You said", "global")
	for server, text := range map[*model.Server]string{fast: "override", deep: "assistant's", b.model: "global"} {
		if requests := server.Requests(); len(requests) != 1 || !asked(text)(requests[0]) {
			t.Errorf("the model for %q got %d requests", text, len(requests))
		}
	}
	usage := owner.ask("/usage", "Today", "fast: ", "from cache").Text
	if strings.Count(usage, "cost") != 3 {
		t.Errorf("only the priced profile has a cost, in each of three periods:\n%s", usage)
	}
	owner.ask("/model slow", "no model profile", "fast")
}

func TestDailyBudgetStopsCalls(t *testing.T) {
	for _, budget := range []string{"BRIDGE_BUDGET_DAILY_TOKENS=10", "BRIDGE_BUDGET_DAILY_COST=0.01"} {
		t.Run(budget, func(t *testing.T) {
			b, _, owner := onTelegram(t, atMidday(), budget, "BRIDGE_LLM_INPUT_PRICE=1000")
			owner.sync()
			failure := owner.ask("one more", "budget")
			if n := len(b.model.Requests()); n != 1 {
				t.Fatalf("%d requests", n)
			}
			b.sql(`UPDATE usage SET used_at = used_at - interval '1 day'`)
			owner.press(failure, "Retry")
			owner.sees("You said", "one more")
		})
	}
}

func TestLongDialogIsSummarisedByTheUtilityModelWhichAlsoNamesIt(t *testing.T) {
	utility, env := profile(t, "small")
	utility.Script(func(r model.Request) model.Response {
		if strings.Contains(r.System, "title") {
			return model.Response{Text: `"Herons"`}
		}
		return model.Response{Text: "They spoke of herons."}
	})
	b := newBridge(t)
	b.set(append(env, "BRIDGE_ROLES_UTILITY=small", "BRIDGE_LLM_CONTEXT_TOKENS=6000")...)
	b.write("inbox/letter.txt", "a letter")
	script := `call read_file {"path":"inbox/letter.txt"}` + "\n"
	for i := range 8 {
		script += fmt.Sprintf("message%dx %s\ncall list_files {}\n", i, strings.Repeat("words ", 100))
	}
	want(t, "the chat", b.run(script, "chat").stdout, "I have summarised")
	last := b.lastRequest()
	want(t, "the summary", last.Messages[0].Text, "They spoke of herons.", "<outside")
	wantNot(t, "the last request", string(last.Body), "message0x")
	want(t, "what was summarised", utility.Wait(t, asked("message0x")).Last().Text, "read_file")
	want(t, "the history", b.dump(), "message0x")
	want(t, "the dialogs", b.run("", "chat", "/dialogs").stdout, "Herons")
}

func TestRemoteUtilityModelIsNotGivenADialogThatHasReadAReceivedFile(t *testing.T) {
	utility, env := profile(t, "small")
	b := newBridge(t)
	b.set(append(env, "BRIDGE_ROLES_UTILITY=small", "BRIDGE_PROFILES_SMALL_LOCAL=false", "BRIDGE_LLM_CONTEXT_TOKENS=6000")...)
	b.write("inbox/letter.txt", "the heron")
	script := `call read_file {"path":"inbox/letter.txt"}` + "\n" + strings.Repeat(strings.Repeat("words ", 100)+"\ncall list_files {}\n", 8)
	want(t, "the chat", b.run(script, "chat").stdout, "I have summarised")
	b.model.Wait(t, func(r model.Request) bool { return strings.HasPrefix(r.System, "Summarise") && asked("the heron")(r) })
	for _, r := range utility.Requests() {
		wantNot(t, "the remote model's request", string(r.Body), "the heron")
	}
}

func TestOverflowErrorHasTheDialogSummarised(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.ask("the first "+strings.Repeat("words ", 200), "You said")
	b.model.Script(func(r model.Request) model.Response {
		switch {
		case len(r.Tools) == 0:
			return model.Response{Text: "A summary."}
		case strings.Contains(string(r.Body), "the first"):
			return model.Response{Status: 400, ErrorBody: `{"error":{"code":"context_length_exceeded","message":"This model's maximum context length is 100 tokens"}}`}
		}
		return obey(r)
	})
	owner.ask("the second", "You said", "A summary.", "the second")
	owner.sees("I have summarised")
}

func TestBranchesKeepEverythingAndRepeatNoAction(t *testing.T) {
	b, tg, owner := onTelegram(t)
	answers := 0
	b.model.Script(func(r model.Request) model.Response {
		if response := obey(r); len(response.Calls) > 0 {
			return response
		}
		answers++
		return model.Response{Text: fmt.Sprintf("answer%dx", answers)}
	})
	b.write("count.txt", "x")
	owner.confirm(`call edit_file {"path":"count.txt","old":"x","new":"xx","all":true}`)
	owner.sees("answer1x")
	owner.ask("/retry", "answer2x")
	owner.press(owner.ask("/branch", "answer1x", "answer2x (this one)"), "1")
	owner.sees("ends like this", "answer1x")
	owner.ask("go on", "answer3x")
	want(t, "the first branch", string(b.lastRequest().Body), "answer1x")
	wantNot(t, "the first branch", string(b.lastRequest().Body), "answer2x")

	tg.EditLast(t, 1, "go on")
	tg.EditLast(t, 1, "go further")
	owner.sees("answer4x")
	wantNot(t, "the edit's branch", string(b.lastRequest().Body), "go on", "answer3x")

	owner.ask("and then", "answer5x")
	tg.EditEarlier(t, 1, "go further", "go back")
	offer := owner.seesButton("Branch from there")
	if answers != 5 {
		t.Fatalf("%d answers: an unchanged or an older edit called the model", answers)
	}
	owner.press(offer, "Branch from there")
	owner.sees("answer6x")
	want(t, "the older edit's branch", b.lastRequest().Last().Text, "go back")
	wantNot(t, "the older edit's branch", string(b.lastRequest().Body), "and then")
	owner.ask("/branch previous", "answer5x")
	b.wantFile("count.txt", "xx")
}

func TestEditOfAMessageWhoseKeyIsGoneIsNoNewRequest(t *testing.T) {
	b, tg, owner := onTelegram(t)
	owner.ask("buy mlik", "You said")
	owner.ask("/new", "new dialog")
	tg.Backdate(31 * 24 * time.Hour)
	b.sql(`DELETE FROM inbox WHERE lane = 'done'`)
	tg.EditEarlier(t, 1, "mlik", "buy milk")
	owner.sees("not part of this dialog")
	wantNot(t, "the request", string(b.lastRequest().Body), "milk")
}

func refuseKey(model.Request) model.Response { return model.Response{Status: 401} }

// withFallback starts Bridge with the profile "spare" as its fallback.
func withFallback(t *testing.T, env ...string) (b *bridge, spare *model.Server, owner *user) {
	spare, spareEnv := profile(t, "spare")
	spare.Script(obey)
	b, _, owner = onTelegram(t, slices.Concat(spareEnv, env, []string{"BRIDGE_LLM_FALLBACK=spare"})...)
	return b, spare, owner
}

func TestFallbackAnswersWhileTheModelFailsAndEachChatIsToldOnce(t *testing.T) {
	b, spare, owner := withFallback(t)
	b.model.Script(refuseKey)
	owner.ask("call list_files {}", "Results:")
	owner.ask("and again", "You said", "and again")
	owner.wantOnce("refused the API key")
	owner.wantOnce("The fallback spare answers for now.")
	newUser(t, owner.Platform, 2).ask("a member's", "The fallback spare answers", "You said")
	if usual, taken := len(b.model.Requests()), len(spare.Requests()); usual != 1 || taken != 4 {
		t.Errorf("the model got %d requests, and the fallback %d", usual, taken)
	}
	wantNot(t, "the usage", owner.ask("/usage", "spare: ").Text, "default")

	spare.Script(refuseKey)
	failure := owner.ask("nobody is there", "Both the model and its fallback")
	b.model.Script(obey)
	owner.press(failure, "Retry")
	owner.sees("You said", "nobody is there")
	b.model.Wait(t, asked("nobody is there"))
}

func TestChatIsToldWhenTheFallbackTakesOverAJob(t *testing.T) {
	b, spare, owner := withFallback(t)
	b.model.Script(refuseKey)
	spare.Script(func(model.Request) model.Response { return model.Response{Text: "A report."} })
	owner.ask(`/do start_job {"task":"look into it"}`, "A report.")
	owner.wantOnce("The fallback spare answers for now.")
}

func TestNoProfileTakesOverUnnamedOrForOneRefusedRequest(t *testing.T) {
	b, spare, owner := withFallback(t)
	b.model.Script(func(model.Request) model.Response { return model.Response{Status: 400} })
	owner.ask("hello", "refused the request")
	b.model.Script(obey)
	spare.Script(refuseKey)
	owner.ask("/model spare", "now uses spare")
	owner.ask("hello", "refused the API key")
	if n := len(spare.Requests()); n != 1 || strings.Contains(owner.transcript(), "fallback") {
		t.Errorf("the other profile got %d requests:\n%s", n, owner.transcript())
	}
}

func TestRemoteFallbackGetsNoReceivedFileAndOnlyWhatFitsItsContext(t *testing.T) {
	b, spare, owner := withFallback(t, "BRIDGE_PROFILES_SPARE_LOCAL=false", "BRIDGE_PROFILES_SPARE_CONTEXT_TOKENS=8000")
	const reading = `call read_file {"path":"inbox/letter.txt"}`
	for i := range 8 {
		owner.ask(fmt.Sprintf("message%dx %s", i, strings.Repeat("words ", 400)), "You said", fmt.Sprintf("message%dx", i))
	}
	b.write("inbox/letter.txt", "the heron")
	owner.ask(reading, "the heron")

	b.model.Script(refuseKey)
	owner.ask("what now", "You said", "what now")
	owner.ask(reading, "sends the content of inbox/letter.txt to a remote model")
	for _, r := range spare.Requests() {
		wantNot(t, "the fallback's request", string(r.Body), "the heron", "message0x", "temperature")
	}
	wantNot(t, "the chat", owner.transcript(), "summarised")
}
