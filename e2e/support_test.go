package e2e

import (
	"testing"

	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

func TestOwnerChangesASettingByCardAndTakesItBack(t *testing.T) {
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_LLM_MODEL")
	b.connect(tg, 1, 2)
	want(t, "the result", b.run("", "do", "change_setting", `{"key":"llm.model","value":"first"}`, "--yes").stdout, "not set → first")
	b.start()
	owner, member := newUser(t, tg, 1), newUser(t, tg, 2)
	member.ask(`call read_manual {"search":"model calls in one turn"}`+"\ncall bridge_status {}", "limits.steps", "first")
	member.ask(`call change_setting {"key":"shell.enabled","value":"true"}`+"\ncall read_settings {}", "for the owner alone")
	wantNot(t, "the member's chat", member.transcript(), "llm.base_url")

	seen := len(b.log.String())
	receipt := owner.confirm("/settings llm.model second", "first → second")
	seen = b.log.wait(t, seen, reloaded)
	owner.ask("call read_settings {}", "llm.api_key: set")
	want(t, "the request", string(b.lastRequest().Body), `"model":"second"`)
	wantNot(t, "the owner's chat", owner.transcript(), model.Key)
	owner.press(receipt, "Undo")
	seen = b.log.wait(t, seen, reloaded)
	owner.ask("/settings llm", "llm.model: first")

	owner.ask("/settings http.token plainword", "bridge secret set http.token")
	wantNot(t, "the database", b.dump(), "plainword")

	// This terminal lacks the server's variables.
	b.unset("BRIDGE_TIMEZONE")
	b.unset("BRIDGE_VOICE_BASE_URL")
	for input, refusal := range map[string]string{
		`{"key":"timezone","value":"Asia/Tokyo"}`: "BRIDGE_TIMEZONE",
		`{"key":"voice.model","value":"nothing"}`: "voice.model",
		`{"key":"llm.api_key","value":"abc"}`:     "bridge secret set llm.api_key",
	} {
		want(t, "the refusal", b.run("", "do", "change_setting", input, "--yes").stderr, refusal)
	}
	b.run("", "do", "change_setting", `{"key":"limits.steps","value":"7"}`, "--yes")
	b.log.wait(t, seen, reloaded)
	owner.ask("/settings limits", "limits.steps: 7")
	owner.press(owner.ask("/manual", "Choose a page", "workspaces"), "configuration")
	owner.sees("SIGHUP")
}
