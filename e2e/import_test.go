package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// openClawFiles has the layout of OpenClaw's templates, partly filled in.
var openClawFiles = map[string]string{
	"IDENTITY.md": "# IDENTITY.md - Who Am I?\n\n_Fill this in during your first conversation._\n\n- **Name:**\n  Pinch\n" +
		"- **Creature:**\n  _(AI? robot?)_\n- **Avatar:** avatars/pinch.png\n",
	"soul.md": "\ufeff---\r\nread_when:\r\n  - Bootstrapping\r\n---\r\n# SOUL.md\r\n\r\n## Vibe\r\n\r\nSpeak like a ship's cook.\r\n\r\n" +
		"## Continuity\r\n\r\nYou wake up fresh.\r\n",
	"AGENTS.md": "# AGENTS.md\n\n## Every Session\n\n1. Read the diary first\n\n## 💓 Heartbeats - Be Proactive!\n\n### Checks\n\nPoll the mail.\n\n" +
		"## House rules\n\n- Quote prices in euros.\n- Log each day in `memory/YYYY-MM-DD.md`.\n",
	"USER.md": "# USER.md - About Your Human\n\n_Learn about the person you're helping._\n\n- **Name:** Мария\n- **What to call them:**\n" +
		"- **Pronouns:** _(optional)_\n- **Timezone:** [e.g., Europe/London]\n- **Wi-Fi password:** hunter two\n" +
		"- Her key is sk-abcdefghij0123456789ABCD\n- **Pets:**\n  - a cat\n  - a newt\n\n## Context\n\n_(What do they care about?)_\n\n" +
		"```md\n- Prefer an example.\n```\n\n- Prefer ...\n\n## Health\n\nAllergic to\nwalnuts.\n\n---\n\nThe more you know, the better you can help.\n",
	"MEMORY.md":                   "- The boiler was serviced by Ferrum.\n- The router's password is swordfish. It is in the hall.\n",
	"memory/2026-02-03.md":        "Left the kayak at pier nine.\n",
	"memory/heartbeat-state.json": "{}",
	"HEARTBEAT.md":                "Check the mail.",
	"skills/tea/skill.md":         "---\ndescription: Brews tea\nmetadata: {\"openclaw\": {\"emoji\": \"x\"}}\n---\nRun {baseDir}/brew.sh\n",
	"skills/tea/brew.sh":          "echo tea\n",
	"skills/tea/.env":             "KEY=1\n",
	"skills/bad/SKILL.md":         "no front matter",
	"skills/swarm/SKILL.md":       "---\ndescription: Starts agents\n---\nCall sessions_spawn.\n",
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func importing(folder string, flags ...string) []string {
	return append([]string{"import", "openclaw", folder}, flags...)
}

func TestImportShowsAsksTakesOnceAndIsUndone(t *testing.T) {
	b, source := newBridge(t), folderOf(t, openClawFiles)
	b.promptFor("before")
	b.ends(4, importing(source), "--yes", "Name: Мария", "Every Session", "HEARTBEAT.md", "skills/bad/SKILL.md", "swarm, which uses", "secrets in")
	b.wantFile("SOUL.md", absent)

	s := b.atTerminal(importing(source)...)
	s.answer("Confirm?", "y\r")
	s.wantCleanExit()
	b.wantFile("SOUL.md", "# Who you are\n- **Name:**\n  Pinch\n\n# Your character\n## Vibe\nSpeak like a ship's cook.\n\n"+
		"# Your rules\n## House rules\n- Quote prices in euros.\n")
	b.wantFile("skills/tea/brew.sh", "echo tea\n")
	b.wantFile("skills/tea/.env", absent)
	b.wantFile("openclaw/MEMORY.md", "- The boiler was serviced by Ferrum.\n- The router's password is [redacted: secret]. It is in the hall.\n")
	prompt := b.promptFor("after")
	want(t, "the prompt", prompt, "Pinch", "ship's cook", "euros", "Name: Мария", "Pets: a cat; a newt", "Health: Allergic to walnuts.", "tea: Brews tea")
	wantNot(t, "the prompt", prompt, "Starts agents", "import")
	wantNot(t, "the request", string(b.lastRequest().Body), `"name":"import_openclaw"`, "Heartbeats", "HEARTBEAT")
	b.chatOnce(`call load {"name":"tea"}`, "skills/tea/brew.sh")
	b.chatOnce(`call recall {"query":"kayak"}`, "pier nine")
	b.chatOnce(`call read_file {"path":"openclaw/USER.md"}`, "redacted")
	b.chatOnce(fmt.Sprintf(`call import_openclaw {"folder":%q}`, source), "only the owner can import")
	wantNot(t, "the database", b.dump(), "hunter two", "sk-abcdefghij", "swordfish")

	b.ends(0, importing(source), "nothing new")
	if facts := b.count("memories"); facts != 3 {
		t.Fatalf("there are %d facts", facts)
	}
	b.chatOnce("/undo", "Undone")
	wantNot(t, "the prompt after Undo", b.promptFor("undone"), "Pinch", "Мария", "Brews tea", "openclaw/")
	for name, content := range openClawFiles {
		if now, err := os.ReadFile(filepath.Join(source, name)); err != nil || string(now) != content {
			t.Errorf("the source's %s has %q, %v", name, now, err)
		}
	}
}

func TestImportKeepsWhatTheOwnerHasAndHasChanged(t *testing.T) {
	b, source := newBridge(t), folderOf(t, openClawFiles)
	b.write("SOUL.md", "Be brief.")
	b.write("skills/tea/SKILL.md", frontMatter("description: My own tea", ""))
	b.ends(0, importing(source, "--yes"), "/assistant openclaw", `a different "skills/tea/SKILL.md"`)
	b.wantFile("SOUL.md", "Be brief.")
	b.wantFile("skills/tea/brew.sh", absent)
	b.chatOnce("/assistant openclaw")
	want(t, "the second assistant", b.promptFor("switched"), "Pinch", "My own tea")

	b.write("personalities/openclaw/SOUL.md", "Edited.")
	b.chatOnce("/undo", "has changed since the import")
	b.chatOnce("/memory forget 1", "Forgot")
	b.ends(0, importing(source, "--yes"), "nothing new")
	b.wantFile("personalities/openclaw/SOUL.md", "Edited.")
	if facts := b.count("memories"); facts != 2 {
		t.Fatalf("there are %d facts", facts)
	}
}

func TestImportOfBadAndLargeInput(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_LIMITS_FILE_MIB=1")
	other := folderOf(t, map[string]string{"private.md": "Not for import."})
	b.ends(1, importing(filepath.Join(other, "missing")), "does not exist")
	b.ends(1, importing(filepath.Join(other, "private.md")), "not a directory")
	b.ends(1, importing(other), "no OpenClaw files")
	b.ends(2, []string{"import", "openclaw"})
	b.write("USER.md", "- Name: Me")
	b.ends(1, importing(b.path(".")), "overlaps")

	files := map[string]string{"memory/huge.md": strings.Repeat("x", 1<<20+1)}
	for n := range 200 {
		files["SOUL.md"] += fmt.Sprintf("- Trait %d is to be very patient with everyone.\n", n)
		files["USER.md"] += fmt.Sprintf("- Owns stamp number %d of the series.\n", n)
	}
	for n := range 20 {
		files[fmt.Sprintf("skills/s%d/SKILL.md", n)] = frontMatter("description: "+strings.Repeat("long ", 100), "")
	}
	source := folderOf(t, files)
	if err := os.Symlink(filepath.Join(other, "private.md"), filepath.Join(source, "MEMORY.md")); err != nil {
		t.Fatal(err)
	}
	before := len(b.promptFor("before"))
	b.ends(4, importing(source), "larger than the limit", "link to somewhere outside", "keep the prompt small", "stamp number 39 ")
	b.ends(0, importing(source, "-y"), "Facts: 40")
	b.wantFile("openclaw/MEMORY.md", absent)
	b.wantFile("openclaw/USER.md", files["USER.md"])
	prompt := b.promptFor("after")
	want(t, "the prompt", prompt, "Trait 0 ", "stamp number 0 ")
	if grown := len(prompt) - before; grown > 9000 {
		t.Fatalf("the prompt has grown by %d bytes", grown)
	}
}
