package e2e

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/console/api"
	"bridge/db/local"
	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// carriedChange is an action with its input, which the release begins and today's Bridge ends. The command then shows the text.
type carriedChange struct{ do, command, shows string }

// waitingCards are left for today's Bridge to confirm.
var waitingCards = []carriedChange{
	{`write_file {"path":"new.txt","content":"brand new"}`, `/do read_file {"path":"new.txt"}`, "brand new"},
	{`write_file {"path":"draft.txt","content":"a fair copy"}`, `/do read_file {"path":"draft.txt"}`, "a fair copy"},
	{`edit_file {"path":"list.txt","old":"milk","new":"cream"}`, `/do read_file {"path":"list.txt"}`, "buy cream"},
	{`move_file {"from":"here.txt","to":"there.txt"}`, `/do read_file {"path":"there.txt"}`, "a traveller"},
	{`edit_artifact {"id":1,"old":"walk back","new":"sail back"}`, `/do read_artifact {"id":1}`, "sail back"},
	{`create_skill {"name":"rhymes","description":"Write verse","instructions":"Rhyme."}`, "/skills", "rhymes"},
	{`schedule_prompt {"text":"count the cranes","at":"2099-01-02T09:00"}`, "/remind", "count the cranes"},
}

// openUndos are left for today's Bridge to undo.
var openUndos = []carriedChange{
	{`edit_file {"path":"poem.txt","old":"red","new":"blue"}`, `/do read_file {"path":"poem.txt"}`, "roses are red"},
	{`move_file {"from":"home.txt","to":"away.txt"}`, `/do read_file {"path":"home.txt"}`, "a homebody"},
	{`delete_file {"path":"attic"}`, `/do read_file {"path":"attic/box.txt"}`, "old letters"},
	{`delete_artifact {"id":2}`, `/do read_artifact {"id":2}`, "flour and eggs"},
	{`forget {"id":2}`, "/memory", "Owns a kayak"},
	{`update_task {"id":"rent","status":"done"}`, "/tasks", "Pay the rent"},
	{`cancel_reminder {"id":3}`, "/remind", "see the dentist"},
	{`change_setting {"key":"limits.steps","value":"7"}`, "/settings limits", "limits.steps: 20"},
}

// usedHome is a home that the release has been used in, with what its users still have before them.
// Most of it goes through the API, since Telegram takes only one message a second.
type usedHome struct {
	*bridge
	owner, member, exporter *user
	backup                  string
	cards, receipts         []api.Card
	card, receipt           fake.Message
}

// useRelease fills a home through the release's own interfaces, and takes a backup. The release then ends in mid-delivery.
func useRelease(t *testing.T) *usedHome {
	b, tg := newHome(t), telegram.New(t)
	old := b.release()
	h := &usedHome{bridge: b, backup: filepath.Join(t.TempDir(), "bridge.zip")}
	h.owner, h.member, h.exporter = newUser(t, tg, 1), newUser(t, tg, 2), newUser(t, tg, 3)
	b.model = model.NewProvider(t, model.LlamaServer) // Not every provider takes the release's tools.
	b.model.Script(obey)
	b.set(b.model.Env()...)
	b.connect(tg, 1, 2, 3)
	// From here on, neither Telegram nor the API works without its stored secret.
	b.unset("BRIDGE_TELEGRAM_TOKEN")
	old.ends(0, tg.Config().Token, "secret", "set", "telegram.token")
	old.ends(0, apiToken, "secret", "set", "http.token")
	old.start()
	tg.WaitConnected(t)

	h.storeThings()
	h.branchADialog()
	h.beginChanges()
	h.exporter.ask("words to export", "You said")
	sending := tg.Hold("sendMessage")
	h.member.say("a late reply")
	sending.Wait(t)
	sending = tg.Hold("sendDocument")
	h.exporter.say("/export")
	sending.Wait(t)
	old.ends(0, "", "backup", h.backup)
	b.kill()
	old.ends(0, "", "secret", "list") // The last command on a home stops its PostgreSQL.
	return h
}

// tell sends a message through the API, and returns the replies, which must have the texts.
func (h *usedHome) tell(text string, texts ...string) string {
	h.t.Helper()
	replies := h.fetch(200, "POST", "/api/messages", message(text))
	want(h.t, "the reply to "+text, replies, texts...)
	return replies
}

// begin takes an action with its input through the API, and returns its card or receipt.
func (h *usedHome) begin(do string) api.Card {
	h.t.Helper()
	action, input, _ := strings.Cut(do, " ")
	response := h.request(apiToken, "POST", "/api/actions/"+action, input) //nolint:bodyclose // request does
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode > 202 {
		h.t.Fatalf("%s: %s %v", do, body, err)
	}
	return decoded[api.Card](h.t, string(body))
}

// decide decides a card, whose call must then have the status.
func (h *usedHome) decide(card api.Card, decision, status string) api.Card {
	h.t.Helper()
	seen := len(h.log.String())
	body := h.fetch(200, "POST", "/api/cards/"+card.Ref+"/decision", fmt.Sprintf(`{"decision":%q}`, decision))
	if !strings.Contains(body, fmt.Sprintf(`"status":%q`, status)) {
		h.t.Fatalf("after %s, the card\n%+v\nis\n%s", decision, card, body)
	}
	if card.Calls[0].Action == "change_setting" {
		h.log.wait(h.t, seen, reloaded)
	}
	return decoded[api.Card](h.t, body)
}

// carryOut takes an action, confirms it if need be, and returns its receipt.
func (h *usedHome) carryOut(do string) api.Card {
	h.t.Helper()
	card := h.begin(do)
	if card.State == "waiting" {
		return h.decide(card, "confirm", "done")
	}
	return card
}

func (h *usedHome) storeThings() {
	for name, content := range map[string]string{
		"list.txt": "buy milk", "here.txt": "a traveller", "old.txt": "the first text", "poem.txt": "roses are red", "home.txt": "a homebody",
		"attic/box.txt": "old letters", "junk.txt": "junk", "draft.txt": "a draft", "tasks/rent.md": "---\ntitle: Pay the rent\n---\n",
	} {
		h.write(name, content)
	}
	h.tell("/memory add Likes green tea", "#1")
	h.tell("/memory add Owns a kayak", "#2")
	h.member.ask("/memory add Keeps bees", "#3")
	h.carryOut(`create_artifact {"name":"Trip plan","content":"fly out\nfly back"}`)
	h.carryOut(`edit_artifact {"id":1,"old":"fly back","new":"walk back"}`)
	h.carryOut(`create_artifact {"name":"Recipe","content":"flour and eggs"}`)
	h.carryOut(`add_task {"title":"Mend the fence"}`)
	h.owner.ask("/remind in 1 hour water the fern", "Reminder 1")
	h.owner.press(h.owner.propose(`/do schedule_prompt {"text":"count the herons","at":"2099-01-02T08:00","repeat":"0 8 * * *"}`), "Confirm")
	h.owner.seesButton("Undo", "count the herons")
	h.tell("/remind on 2099-01-02 at 9 see the dentist", "Reminder 3")
}

func (h *usedHome) branchADialog() {
	h.tell("the zebra budget", "You said")
	h.model.Script(func(model.Request) model.Response { return model.Response{Text: "A second opinion."} })
	h.tell("/retry", "A second opinion.")
	h.model.Script(obey)
	h.tell("/dialogs rename Money", "Money")
	h.tell("/new", "new dialog")
}

// beginChanges leaves cards, receipts and a standing grant. On Telegram, a turn of the model waits for its card.
func (h *usedHome) beginChanges() {
	for _, change := range waitingCards {
		h.cards = append(h.cards, h.begin(change.do))
	}
	h.owner.press(h.owner.propose(`/do write_file {"path":"old.txt","content":"overwritten"}`), "Confirm")
	h.receipt = h.owner.seesButton("Undo", "old.txt")
	h.card = h.owner.propose("The code is swordfish.\n" + `call delete_file {"path":"junk.txt"}`)
	for _, change := range openUndos {
		h.receipts = append(h.receipts, h.carryOut(change.do))
	}
	h.decide(h.begin(`write_file {"path":"granted.txt","content":"one"}`), "always", "done")
}

// goOn starts today's Bridge once the first reminder and the schedule are due, and uses all that the release has left.
func (h *usedHome) goOn(t *testing.T) {
	postgres, err := local.Attach(t.Context(), h.home)
	succeed(t, err)
	h.database = postgres.URL()
	h.sql(`UPDATE reminders SET due_at = now() WHERE id <= 2; UPDATE river_job SET scheduled_at = now() WHERE state = 'scheduled'`)
	succeed(t, postgres.Close())
	wantNot(t, "the member's chat", h.member.transcript(), "a late reply")
	h.start()

	h.goOnOnTelegram(t)
	h.finishChanges()
	h.tell(`/do read_artifact {"id":1,"version":1}`, "fly back")
	h.tell("/tasks", "Mend the fence")
	h.tell("/search zebra", "Money", "budget")

	for _, dialog := range decoded[api.DialogList](t, h.fetch(200, "GET", "/api/dialogs", "")).Dialogs {
		if dialog.Title == "Money" {
			h.tell(fmt.Sprintf(`/do open_dialog {"dialog":%d}`, dialog.ID))
		}
	}
	h.tell("/branch", "A second opinion")
	h.tell("/branch previous", "zebra budget")
	h.tell("and the giraffe", "You said")
	history := string(h.model.Wait(t, asked("giraffe")).Body)
	want(t, "the first branch", history, "zebra budget")
	wantNot(t, "the first branch", history, "A second opinion.")
}

func (h *usedHome) goOnOnTelegram(t *testing.T) {
	h.member.sees("You said", "a late reply")
	wantNot(t, "the member's facts", h.member.ask("/memory", "Keeps bees", "#3 ").Text, "green tea")
	h.member.wantOnce("a late reply")
	want(t, "the late file", string(h.exporter.await(func(m fake.Message) bool { return len(m.Files) > 0 }).Files[0].Data), "words to export")
	h.owner.seesButton("Done", "⏰ water the fern")
	h.model.Wait(t, asked("count the herons"))
	h.owner.sees("You said", "background job")

	h.owner.press(h.card, "Confirm")
	h.owner.seesButton("Undo", "Deleted junk.txt")
	h.wantFile("junk.txt", absent)
	resumed := h.model.Wait(t, func(r model.Request) bool {
		return slices.ContainsFunc(r.Messages, func(m model.Message) bool { return m.Role == "tool" })
	})
	want(t, "the resumed turn", string(resumed.Body), "swordfish", "Likes green tea")
	h.owner.press(h.receipt, "Undo")
	h.owner.sees("Undone", "old.txt")
	h.wantFile("old.txt", "the first text")
}

func (h *usedHome) finishChanges() {
	h.tell("/changes", "poem.txt")
	h.fetch(200, "POST", "/api/actions/write_file", `{"path":"granted.txt","content":"two"}`)
	h.wantFile("granted.txt", "two")
	for i, change := range waitingCards {
		h.decide(h.cards[i], "confirm", "done")
		h.tell(change.command, change.shows)
	}
	for i, change := range openUndos {
		h.decide(h.receipts[i], "undo", "undone")
		h.tell(change.command, change.shows)
	}
}

func TestUpgradeGoesOnInTheReleasesHome(t *testing.T) {
	useRelease(t).goOn(t)
}

func TestUpgradeGoesOnFromTheReleasesBackup(t *testing.T) {
	h := useRelease(t)
	h.home = filepath.Join(t.TempDir(), "home")
	h.set("BRIDGE_HOME=" + h.home)
	h.ends(0, []string{"restore", h.backup}, "Undo work")
	h.goOn(t)
}
