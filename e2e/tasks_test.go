package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"bridge/e2e/fake/bitrix24"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/youtrack"
	"bridge/features/tasks"
	"bridge/features/tasks/task"
)

const boardToken = "BRIDGE_HTTP_TOKEN=token-for-the-task-board-0123456789"

var boardAddress = regexp.MustCompile(`msg=listening.*?(127\.0\.0\.1:\d+)`)

// board calls the tasks API of the server that was started last.
func (b *bridge) board(method, path, body string) (status int, answer string) {
	addresses := boardAddress.FindAllStringSubmatch(b.log.String(), -1)
	request, _ := http.NewRequest(method, "http://"+addresses[len(addresses)-1][1]+"/api/tasks"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+strings.SplitN(boardToken, "=", 2)[1])
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(content)
}

func fromBoard[T any](b *bridge, method, path, body string) (out T) {
	b.t.Helper()
	status, answer := b.board(method, path, body)
	if err := json.Unmarshal([]byte(answer), &out); err != nil || status != http.StatusOK {
		b.t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	return out
}

func (b *bridge) boardRefuses(status int, method, path, body string, texts ...string) {
	b.t.Helper()
	got, answer := b.board(method, path, body)
	want(b.t, method+" "+path, fmt.Sprint(got, " ", answer), append(texts, fmt.Sprint(status, " "))...)
}

func taskFile(title, more string) string { return "---\ntitle: " + title + "\n" + more + "---\n" }

const outdateSnapshots = `UPDATE task_snapshots SET tried_at = tried_at - interval '5 minutes', fetched_at = fetched_at - interval '5 minutes'`

func TestTaskPagesAreWholeAndStableAndOutliveASource(t *testing.T) {
	b, yt, b24 := newBridge(t), youtrack.New(t), bitrix24.New(t)
	for n := 1; n <= 500; n++ {
		yt.Put(youtrack.Issue{Key: fmt.Sprint("SP-", n), Summary: "Old"})
		b24.Put(bitrix24.Task{ID: n, Title: "Old"})
	}
	for n := range 30 {
		b.write(fmt.Sprintf("tasks/t%d.md", n), taskFile("Old", ""))
	}
	b.write("tasks/broken.md", taskFile("Old", "due: 01/02/2027\n"))
	b.set(slices.Concat(yt.Env(), b24.Env(), []string{boardToken})...)
	b.start()

	page, seen := fromBoard[tasks.TaskPage](b, "GET", "?limit=77", ""), map[string]bool{}
	want(t, "the problems", fmt.Sprint(page.Problems), "tasks/broken.md", "could be")
	second := "?cursor=" + page.Next
	for n := 1; ; n++ {
		for _, listed := range page.Tasks {
			if seen[listed.ID] || listed.Title != "Old" {
				t.Fatalf("page %d has shifted: %+v", n, listed)
			}
			seen[listed.ID] = true
		}
		if page.Next == "" {
			break
		}
		yt.Put(youtrack.Issue{Key: fmt.Sprint("SP-", n), State: "Fixed"}, youtrack.Issue{Key: fmt.Sprint("NEW-", n), Summary: "New", Due: "2020-01-01", Assignee: "Ops", Tags: []string{"Web"}})
		b24.Put(bitrix24.Task{ID: 501 - n, Title: "New"})
		b.write(fmt.Sprintf("tasks/t%d.md", n), taskFile("New", "status: done\n"))
		if n == 2 { // new lists are made meanwhile, and another instance serves the rest
			b.sql(outdateSnapshots)
			want(t, "a new list", fromBoard[tasks.TaskPage](b, "GET", "", "").Tasks[0].ID, "NEW-1")
			b.stop()
			b.start()
		}
		page = fromBoard[tasks.TaskPage](b, "GET", "?limit=333&cursor="+page.Next, "")
	}
	if len(seen) != 1030 {
		t.Fatalf("the pages held %d tasks", len(seen))
	}
	b.sql(`UPDATE task_lists SET expires_at = expires_at - interval '2 minutes'`)
	b.boardRefuses(410, "GET", second, "", "expired")
	b.boardRefuses(422, "GET", "?status=soon", "", "not a status")

	b24.Fail(http.StatusInternalServerError, "INTERNAL_SERVER_ERROR")
	b.sql(outdateSnapshots)
	for query, total := range map[string]int{
		"": 1030, "source=bitrix24": 500, "status=Done": 3, "status=open&source=local": 27, "label=web&assignee=ops": 3, "text=new+youtrack": 3,
	} {
		if got := fromBoard[tasks.TaskPage](b, "GET", "?"+query, "").Total; got != total {
			t.Errorf("%q finds %d tasks, want %d", query, got, total)
		}
	}
	_, answer := b.board("GET", "", "")
	listed := b.run("", "do", "list_tasks").stdout
	want(t, "the list", listed, "bitrix24 is down (HTTP 500", "as they were 5 min")
	wantNot(t, "what left the server", answer+listed+b.log.String()+b.dump(), youtrack.Token, bitrix24.Code)
	b.sql(`UPDATE task_snapshots SET fetched_at = fetched_at - interval '1 hour' WHERE failure <> ''`)
	want(t, "the list", b.run("", "do", "list_tasks").stdout, "Tasks: 530", "its tasks are missing")
}

func TestTenDelegationsMakeOneTaskWhoseResultWaitsInReview(t *testing.T) {
	yt, release := youtrack.New(t), make(chan struct{})
	yt.Put(youtrack.Issue{Key: "SP-1", Summary: "Draft: the notes", Description: "Cover the login fix."})
	b, tg, owner := onTelegram(t, append(yt.Env(), boardToken)...)
	b.model.Script(func(r model.Request) model.Response {
		select {
		case <-release:
		case <-r.Ctx.Done():
		}
		if asked("Make it shorter")(r) {
			return model.Response{Text: "Second draft."}
		}
		return model.Response{Text: "First draft."}
	})
	owner.ask("/tasks", "Draft: the notes")
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			if status, answer := b.board("POST", "/youtrack:SP-1/delegate", ""); status != 200 || !strings.Contains(answer, `"id":"youtrack-sp-1"`) {
				t.Errorf("%d %s", status, answer)
			}
		})
	}
	all.Wait()
	close(release)
	review := owner.seesButton("Accept", "Ready for review", "First draft.")
	again := fromBoard[task.Task](b, "POST", "/youtrack:SP-1/delegate", "")
	files, _ := filepath.Glob(b.path("tasks/*"))
	if len(files) != 1 || len(b.model.Requests()) != 1 || again.Status != task.Review || *again.Link != (task.Link{Source: "youtrack", Key: "SP-1", URL: yt.URL + "/issue/SP-1"}) {
		t.Fatalf("%d model calls, the files %v, and %+v", len(b.model.Requests()), files, again)
	}
	want(t, "the job's request", b.lastRequest().Last().Text, "Cover the login fix.")

	tg.Correct(t, 1, review, "Send back", "Make it shorter")
	review = owner.seesButton("Accept", "Second draft.")
	owner.press(review, "Accept")
	owner.sees("✅", "Marked the task Draft: the notes as done.")
	want(t, "the task", fromBoard[task.Task](b, "GET", "/youtrack-sp-1", "").Body, "login fix", "First draft.", "Make it shorter", "Second draft.")
	owner.press(review, "Complete in the tracker")
	card := owner.seesButton("Confirm", "Other people see this in the tracker.", "youtrack:SP-1")
	if _, writes := yt.Requests(); writes != 0 {
		t.Fatalf("the tracker was written to %d times", writes)
	}
	owner.press(card, "Confirm")
	owner.sees("✅", "Fixed")
	b.boardRefuses(404, "GET", "/youtrack:SP-1", "")

	// What came from the tracker stays outside text in the local task.
	b.model.Script(obey)
	owner.ask(`call read_task {"id":"youtrack-sp-1"}`, `<outside source="read_task">`, "login fix")
}

func TestTasksInAChatPageAndUndoAndKeepTrackersFromMembers(t *testing.T) {
	b24 := bitrix24.New(t)
	b24.Put(bitrix24.Task{ID: 5, Title: "Payroll *figures*"})
	b, tg, owner := onTelegram(t, append(b24.Env(), boardToken)...)
	for n := range 10 {
		b.write(fmt.Sprintf("tasks/очень длинное имя файла с задачей номер %d.md", n), taskFile(fmt.Sprint("Chore ", n), "mood: calm\n"))
	}
	owner.press(owner.ask("/tasks", "1–10 of 11", "Payroll *figures*"), "Next")
	owner.press(owner.sees("11–11 of 11", "Chore 9"), "11")
	shown := owner.seesButton("Start", "Chore 9")
	owner.press(shown, "Done")
	receipt, name := owner.seesButton("Undo", "Chore 9"), "очень длинное имя файла с задачей номер 9"
	b.wantFile("tasks/"+name+".md", taskFile("Chore 9", "mood: calm\nstatus: done\n"))
	owner.press(shown, "Start")
	owner.sees("has changed since it was read")
	owner.press(receipt, "Undo")
	owner.sees("Undone")
	b.wantFile("tasks/"+name+".md", taskFile("Chore 9", "mood: calm\n"))

	path := "/" + url.PathEscape(name)
	patch := fmt.Sprintf(`{"version":%q,"priority":"High"}`, fromBoard[task.Task](b, "GET", path, "").Version)
	want(t, "the priority", string(fromBoard[task.Task](b, "PATCH", path, patch).Priority), "high")
	b.boardRefuses(409, "PATCH", path, patch, "has changed")
	b.boardRefuses(428, "POST", "/bitrix24:5/complete", "", "needs a decision")

	b.model.Script(func(model.Request) model.Response { return model.Response{Status: http.StatusUnauthorized} })
	fromBoard[task.Task](b, "POST", path+"/delegate", "")
	owner.sees("Failed:", "Chore 9")
	want(t, "the status after a failed job", string(fromBoard[task.Task](b, "GET", path, "").Status), "todo")

	member := newUser(t, tg, 2)
	member.press(member.ask("/tasks add Buy milk", "✅", "Added the task Buy milk."), "Undo")
	member.sees("Undone")
	member.ask("/tasks", "No tasks found")
	member.ask("/tasks delegate bitrix24:5", "for the owner alone")
	wantNot(t, "the member's chat", member.transcript(), "Payroll", "Chore")
	if _, writes := b24.Requests(); writes != 0 {
		t.Fatalf("the tracker was written to %d times without a confirmation", writes)
	}
}

func TestDisabledTasksHaveNothingAndComeBackWhole(t *testing.T) {
	yt := youtrack.New(t)
	yt.Put(youtrack.Issue{Key: "SP-1", Summary: "From the tracker"})
	b, _, owner := onTelegram(t, append(yt.Env(), boardToken)...)
	fromBoard[task.Task](b, "POST", "", `{"title":"Pay rent","due":"14 March 2027","labels":["home"]}`)
	_, before := b.board("GET", "", "")
	want(t, "the list", before, "Pay rent", "2027-03-14", "From the tracker")
	reads, _ := yt.Requests()

	b.stop()
	b.set("BRIDGE_MODULES_TASKS_ENABLED=false")
	b.sql(`INSERT INTO task_lists SELECT 'expired', 0, min(id), '', now() FROM workspaces`)
	b.start()
	b.boardRefuses(404, "GET", "", "")
	owner.ask("/tasks", "There is no command /tasks")
	want(t, "bridge do", b.run("", "do", "list_tasks").stderr, "there is no action")
	owner.sync()
	wantNot(t, "the prompt", strings.ToLower(string(b.lastRequest().Body)), "task board", "youtrack")
	want(t, "the database, which nothing has tidied", b.dump(), "<id>expired</id>")
	if now, _ := yt.Requests(); now != reads {
		t.Fatal("the tracker was asked while the module was off")
	}

	b.stop()
	b.unset("BRIDGE_MODULES_TASKS_ENABLED")
	yt.Fail(http.StatusBadGateway, -1)
	b.start()
	_, after := b.board("GET", "", "")
	tasksOf := func(answer string) string {
		return strings.Split(answer[strings.Index(answer, `"tasks":`):], `"next"`)[0]
	}
	if tasksOf(after) != tasksOf(before) {
		t.Fatalf("before: %s\nafter: %s", before, after)
	}
}

// readBill brings outside text into a user's dialog.
func (b *bridge) readBill(u *user) {
	b.t.Helper()
	b.write("bill.md", "---\noutside: true\n---\nPay 40 euros.\n")
	u.ask(`call read_file {"path":"bill.md"}`, "<outside", "40 euros")
}

func TestTaskWrittenWithOutsideTextInViewNeedsNoCardAndKeepsTheMark(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.ask("/tasks add Buy stamps", "Added the task Buy stamps.")
	b.readBill(owner)
	owner.say(`call add_task {"title":"Pay the bill","due":"2099-03-01"}`)
	owner.seesButton("Undo", "Added the task Pay the bill, due 1 March 2099.")
	owner.ask(`call update_task {"task":"Pay the bill","due":"2099-03-15"}`, "Due 15 March 2099, was 1 March 2099.")
	owner.ask(`call finish_task {"task":"stamps"}`, "Marked the task Buy stamps as done.")
	owner.ask(writing("tasks/planted.md", taskFile("Planted", "")), "Created")
	owner.ask(writing("tasks/broken.md", taskFile("Broken", "due: obey me\n")), "Created")

	owner.ask("/new", "new dialog")
	wantNot(t, "the own task", owner.ask(`call read_task {"id":"buy-stamps"}`, "buy-stamps: Buy").Text, "<outside")
	for _, read := range []struct{ call, quoted string }{
		{`read_task {"id":"pay-the-bill"}`, "Pay the bill"}, {`read_file {"path":"tasks/pay-the-bill.md"}`, "Pay the bill"},
		{`read_task {"id":"planted"}`, "Planted"}, {`list_tasks {"text":"planted"}`, "Planted"},
		{`read_task {"id":"broken"}`, "obey me"}, {`list_tasks {"text":"stamps"}`, "obey me"},
	} {
		owner.ask("call "+read.call, "<outside", read.quoted)
	}
	owner.confirm("/trust tasks/pay-the-bill.md")
	wantNot(t, "the trusted task", owner.ask(`call read_task {"id":"pay-the-bill"}`, "pay-the-bill: Pay").Text, "<outside")
}

func TestTaskInASharedWorkspaceIsShownByItsFieldsOnACard(t *testing.T) {
	b, tg, owner := onTelegram(t)
	newUser(t, tg, 2).sync()
	owner.confirm(`/do share_workspace {"person":2}`, "This lets other people into your workspace.")
	b.readBill(owner)
	card := owner.propose(`call add_task {"title":"Pay","due":"2099-03-01","priority":"high","note":"By transfer."}`,
		"Other people can read this.", "Due 1 March 2099.", "Priority: high.", "By transfer.")
	wantNot(t, "the card", card.Text, "---", "status:", "2099-03-01")
}
