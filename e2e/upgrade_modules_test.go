package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"bridge/console/api"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/radicale"
)

// startRelease serves an empty database with the release, for the API alone.
func startRelease(b *bridge) *usedHome {
	b.unmigrated().set("BRIDGE_HTTP_TOKEN=" + apiToken)
	b.release().start()
	return &usedHome{bridge: b}
}

// upgradeAmid has the release leave cards and receipts, which today's Bridge then confirms and undoes.
func (h *usedHome) upgradeAmid(waiting, done []string) {
	h.t.Helper()
	var cards, receipts []api.Card
	for _, do := range done {
		receipts = append(receipts, h.carryOut(do))
	}
	for _, do := range waiting {
		cards = append(cards, h.begin(do))
	}
	h.stop()
	h.start()
	for _, card := range cards {
		h.decide(card, "confirm", "done")
	}
	for _, receipt := range receipts {
		h.decide(receipt, "undo", "undone")
	}
}

func TestUpgradeKeepsTheCalendarsCardsAndUndo(t *testing.T) {
	b, server := newBridge(t), radicale.Start(t)
	server.Do(t, "MKCALENDAR", "/ann/work/", "")
	b.set("BRIDGE_MODULES_CALENDAR_URL="+server.URL, "BRIDGE_MODULES_CALENDAR_USERNAME=ann",
		"BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password)
	h := startRelease(b)
	event := func(title string, day int) string {
		h.carryOut(fmt.Sprintf(`calendar_create {"title":%q,"start":"2099-03-0%dT09:00"}`, title, day))
		agenda := h.carryOut(fmt.Sprintf(`calendar_agenda {"from":"2099-03-0%d"}`, day)).Calls[0].Result
		return regexp.MustCompile(`\b[0-9a-f]{8}\b(-\d{8}T\d{6})?`).FindString(agenda)
	}
	h.upgradeAmid([]string{
		`calendar_create {"title":"Opera","start":"2099-03-05T19:00"}`,
		`calendar_move {"id":"` + event("Barber", 1) + `","start":"2099-03-01T15:00"}`,
		`calendar_cancel {"id":"` + event("Audit", 2) + `"}`,
	}, []string{
		`calendar_create {"title":"Circus","start":"2099-03-06T19:00"}`,
		`calendar_move {"id":"` + event("Dentist", 3) + `","start":"2099-03-03T15:00"}`,
		`calendar_cancel {"id":"` + event("Picnic", 4) + `"}`,
	})
	calendar := server.Do(t, "GET", "/ann/work/", "")
	want(t, "the calendar", calendar, "Opera", "20990301T150000", "20990303T090000", "Picnic")
	wantNot(t, "the calendar", calendar, "Audit", "Circus")
}

func TestUpgradeKeepsTheMailboxsCardsAndUndo(t *testing.T) {
	b, box := newBridge(t), mail.New(t)
	s := box.Settings()
	b.set("BRIDGE_MODULES_MAIL_ADDRESS="+s.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+s.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+s.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+s.SMTPURL)
	h := startRelease(b)
	letter := func(subject string) string {
		box.Write(t, 7, mail.Letter{Subject: subject, Text: "Hello."})
		return mailID.FindString(h.carryOut(`mail_search {}`).Calls[0].Result)
	}
	h.upgradeAmid([]string{
		`mail_send {"to":["user8@people.example"],"subject":"News","text":"All is well."}`,
		`mail_send {"answers":"` + letter("Lunch") + `","text":"At noon."}`,
		`mail_archive {"ids":["` + letter("Advert") + `"]}`,
	}, []string{
		`mail_draft {"to":["user8@people.example"],"subject":"Unsent","text":"Never mind."}`,
		`mail_archive {"ids":["` + letter("Invoice") + `"]}`,
		`mail_flag {"ids":["` + letter("Payroll") + `"],"as":"flagged"}`,
	})
	inbox := h.carryOut(`mail_search {}`).Calls[0].Result
	want(t, "the inbox", inbox, "Invoice")
	wantNot(t, "the inbox", inbox, "Advert")
	if len(box.Raw(7)) != 1 || len(box.Raw(8)) != 1 || len(box.Folder(t, "Drafts")) > 0 || box.Flagged(t, `\Flagged`) > 0 {
		t.Fatalf("the mailbox after:\n%s", strings.Join(box.Commands(), "\n"))
	}
}

func TestUpgradeKeepsTheOtherCardsAndUndo(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_SHELL_ENABLED=true", "BRIDGE_SHELL_UNCONFINED=true")
	h := startRelease(b)
	for _, do := range []string{
		`create_artifact {"name":"One","content":"a"}`, `create_artifact {"name":"Two","content":"a"}`,
		`create_artifact {"name":"Three","content":"a"}`, `edit_artifact {"id":2,"new":"b"}`,
		`add_reminder {"text":"tea","at":"2099-01-02T09:00"}`,
		`create_assistant {"id":"cook","instructions":"Cook."}`, `create_assistant {"id":"poet","instructions":"Rhyme."}`,
		`create_assistant {"id":"judge","instructions":"Judge."}`, `deny_capability {"capability":"web"}`,
	} {
		h.carryOut(do)
	}
	h.write("junk/a.txt", "a")
	h.upgradeAmid([]string{
		`delete_file {"path":"junk"}`, `delete_artifact {"id":1}`, `restore_artifact {"id":2,"version":1}`,
		`create_assistant {"id":"guide","instructions":"Guide."}`, `rename_assistant {"id":"cook","to":"chef"}`,
		`delete_assistant {"id":"poet"}`,
		`allow_capability {"capability":"web"}`, `configure_workspace {"variables":{"city":"Oslo"}}`,
		`run_command {"command":"echo hi >ran.txt"}`, `change_setting {"key":"limits.steps","value":"7"}`,
	}, []string{
		`write_file {"path":"new.txt","content":"x"}`, `remember {"text":"Likes figs"}`, `add_task {"title":"Paint"}`,
		`create_artifact {"name":"Four","content":"a"}`, `edit_artifact {"id":3,"new":"b"}`, `move_reminder {"id":1,"at":"2099-01-03T09:00"}`,
		`add_reminder {"text":"cake","at":"2099-01-02T10:00"}`, `schedule_brief {"at":"2099-01-02T08:00","repeat":"0 8 * * *"}`,
		`rename_dialog {"title":"Odds"}`, `delete_assistant {"id":"judge"}`, `deny_capability {"capability":"jobs"}`,
	})
	h.wantFile("ran.txt", "hi\n")
	h.wantFile("new.txt", absent)
	lists := h.tell("/memory") + h.tell("/tasks") + h.tell("/artifacts") + h.tell("/remind", "tea")
	wantNot(t, "the lists", lists, "figs", "Paint", "Four", "cake")
}
