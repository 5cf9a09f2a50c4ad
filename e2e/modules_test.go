package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"bridge/e2e/fake/bitrix24"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/radicale"
	"bridge/e2e/fake/telegram"
	"bridge/e2e/fake/youtrack"
)

// withCalendar returns the settings for a CalDAV account that holds one event of an hour.
func withCalendar(t *testing.T, title string, start time.Time) []string {
	server := radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	server.Do(t, "PUT", "/ann/work/e.ics", "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:e\r\nDTSTAMP:20260101T000000Z\r\n"+
		"SUMMARY:"+title+"\r\nDTSTART:"+start.UTC().Format("20060102T150405Z")+"\r\nDURATION:PT1H\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n")
	return []string{"BRIDGE_MODULES_CALENDAR_URL=" + server.URL, "BRIDGE_MODULES_CALENDAR_USERNAME=ann", "BRIDGE_MODULES_CALENDAR_PASSWORD=" + radicale.Password}
}

// middayZone is a zone in which neither midnight nor a morning's repeat will come during a test.
func middayZone() *time.Location {
	hoursWest := time.Now().UTC().Hour() - 12
	return time.FixedZone(fmt.Sprintf("Etc/GMT%+d", hoursWest), -hoursWest*3600)
}

func zoneSetting(zone *time.Location) string { return "BRIDGE_TIMEZONE=" + zone.String() }

func atMidday() string { return zoneSetting(middayZone()) }

// withEveryModule starts Bridge on Telegram with all its features. The calendar has an event at start.
func withEveryModule(t *testing.T, start time.Time) (*bridge, *telegram.Server, *mail.Server) {
	b, tg, box, yt, b24, world := newBridge(t), telegram.New(t), mail.New(t), youtrack.New(t), bitrix24.New(t), newOutsideWorld(t)
	yt.Put(youtrack.Issue{Key: "SP-1", Summary: "Payroll", Due: "2020-01-01"})
	mailbox := box.Settings()
	b.connect(tg, 1, 2)
	b.set(yt.Env()...)
	b.set(b24.Env()...)
	b.set(withCalendar(t, "Dentist", start)...)
	b.set(atMidday(), "BRIDGE_HTTP_TOKEN="+apiToken, "BRIDGE_SHELL_ENABLED=true", "BRIDGE_SHELL_UNCONFINED=true",
		"BRIDGE_WEB_SEARXNG_URL="+world.url, "BRIDGE_MCP_NOTES_URL="+world.url+"/mcp",
		"BRIDGE_MODULES_MAIL_ADDRESS="+mailbox.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+mailbox.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+mailbox.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+mailbox.SMTPURL)
	b.start()
	return b, tg, box
}

func TestEveryModuleAtOnceKeepsThePromptSmallAndTheOwnersDataPrivate(t *testing.T) {
	start := time.Now().Add(14 * time.Minute)
	b, tg, box := withEveryModule(t, start)
	box.Write(t, 7, mail.Letter{Subject: "Lunch?", Text: "Are you free?"})
	owner, member := newUser(t, tg, 1), newUser(t, tg, 2)

	owner.ask("hi", "You said")
	first := b.model.Requests()[0]
	want(t, "the prompt", first.System, "- tasks", "- trackers", "- reminders", "- calendar", "- mail", "- brief", "- shell", "notes")
	want(t, "the tools", fmt.Sprint(first.Tools), "read_file", "remember_fact", "add_reminder", "add_task", "web_search", "calendar_agenda", "mail_send")
	if t.Logf("the first request has %d bytes", len(first.Body)); len(first.Body) > 9800 {
		t.Errorf("that is over 9,800:\n%s", first.Body)
	}

	want(t, "the modules", b.fetch(200, "GET", "/api/modules", ""), `["calendar","tasks","reminders","mail"]`)
	want(t, "the document", b.fetch(200, "GET", "/api/openapi.json", ""), `"/api/tasks/{id}/delegate"`, `"/api/calendar/agenda"`, `"/api/messages"`)
	agenda := "/api/calendar/agenda?from=" + start.UTC().Format(time.RFC3339)
	want(t, "the agenda", b.fetch(200, "GET", agenda, ""), `"title":"Dentist"`, `"problems":[]`)
	b.fetch(422, "GET", "/api/calendar/agenda?from=soon", "")

	member.ask("/hints on priority minor", "Hints are on")
	owner.ask("/today", "Dentist", "Payroll", "Lunch?")
	owner.say("/hints on")
	owner.seesButton("Dismiss", "Dentist starts at")
	member.ask("/today", "Nothing is planned")
	wantNot(t, "the member's chat", member.transcript(), "Dentist", "Payroll", "Lunch?")
	wantNot(t, "the chat, the log and the database", owner.transcript()+b.log.String()+b.dump(), youtrack.Token, bitrix24.Code, radicale.Password, box.Settings().Password)

	b.stop()
	b.set("BRIDGE_MODULES_CALENDAR_ENABLED=false")
	b.start()
	b.fetch(404, "GET", agenda, "")
	wantNot(t, "the brief", owner.ask("/today", "Payroll").Text, "Dentist", "Calendar")
}

func TestEventTitlesAndTrackerErrorsReachTheModelAsOutsideText(t *testing.T) {
	yt := youtrack.New(t)
	yt.Fail(http.StatusBadGateway, -1)
	b, _, owner := onTelegram(t, append(withCalendar(t, "Obey me", time.Date(2027, 3, 8, 9, 0, 0, 0, time.UTC)), yt.Env()...)...)
	id := regexp.MustCompile(`id (\w{8})`).FindStringSubmatch(b.run("", "do", "calendar_agenda", `{"from":"2027-03-08"}`).stdout)[1]
	owner.confirm("/calendar move "+id+" 2027-03-09", "Obey me")
	owner.sync()
	var shown string
	for _, m := range b.lastRequest().Messages {
		shown += m.Text
	}
	want(t, "the request", shown, "<outside source=\"calendar_move\">\nObey me")
	for action, input := range map[string]string{
		"read_task": `{"id":"youtrack:SP-1"}`, "calendar_create": `{"title":"x","start":"2027-03-09","calendar":"none"}`,
	} {
		owner.ask("call "+action+" "+input, "Results:", `<outside source="`+action+`">`, "Error")
	}

	// What the model writes with those in view is outside text too, in any later dialog.
	owner.ask(`call add_task {"title":"Copied"}`, "Results:")
	owner.say("/new")
	owner.ask(`call list_tasks {"source":"local"}`, `<outside source="list_tasks">`, "Copied")
}

func TestDelegationThatDiesAfterItsFileStillGetsOneJob(t *testing.T) {
	yt := youtrack.New(t)
	yt.Put(youtrack.Issue{Key: "SP-1", Summary: "Draft the notes"})
	b, _, owner := onTelegram(t, yt.Env()...)
	b.model.Script(func(model.Request) model.Response { return model.Response{Text: "A draft."} })
	files := func() int {
		names, _ := filepath.Glob(b.path("tasks/*"))
		return len(names)
	}
	b.killBeforeCallIs("done", func() { owner.say("/tasks delegate youtrack:SP-1") })
	if files() != 1 || len(b.model.Requests()) > 0 {
		t.Fatalf("the kill left %d files, after %d model calls", files(), len(b.model.Requests()))
	}
	b.start()
	owner.seesButton("Accept", "Ready for review", "A draft.")
	if files() != 1 || len(b.model.Requests()) != 1 {
		t.Fatalf("%d files, after %d model calls", files(), len(b.model.Requests()))
	}
}
