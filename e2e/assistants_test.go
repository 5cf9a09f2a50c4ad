package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
)

// chatOnce says something as the owner, with no server, and wants the texts in the answer.
func (b *bridge) chatOnce(text string, texts ...string) string {
	b.t.Helper()
	r := b.run("", "chat", text)
	want(b.t, "the answer to "+text, r.stdout+r.stderr, texts...)
	return r.stdout + r.stderr
}

func frontMatter(keys, body string) string { return "---\n" + keys + "\n---\n" + body }

func TestEachFrontMatterKeyTakesEffectAtTheNextTurn(t *testing.T) {
	b := newBridge(t)
	b.set("BRIDGE_PROFILES_FAST_MODEL=quick", "BRIDGE_PROFILES_FAST_BASE_URL="+b.model.URL, "BRIDGE_PROFILES_FAST_API_KEY="+model.Key)
	with := func(keys, text string, texts ...string) model.Request {
		t.Helper()
		b.write("SOUL.md", frontMatter(keys, "Be a pirate."))
		b.chatOnce(text, texts...)
		return b.model.Wait(t, func(r model.Request) bool { return len(r.Tools) > 0 })
	}
	b.write("AGENTS.md", "House rules.")
	plain := with("name: Jack", "first", "You said")
	want(t, "the system prompt", plain.System, "Be a pirate.", "House rules.")
	want(t, "a plain request to a local model", string(plain.Body), `"temperature":0.2,`)
	wantNot(t, "a plain request", string(plain.Body), "top_p", "_penalty", `"max_`, "quick", "Jack")

	tuned := with("model: fast\ntemperature: 0\ntopP: 0.5\npresence_penalty: 1\nfrequency_penalty: -1\nmax_tokens: 77", "second")
	want(t, "the request", string(tuned.Body), `"quick"`, `"temperature":0,`, `"top_p":0.5`, `"presence_penalty":1`, `"frequency_penalty":-1`, `tokens":77`)

	for _, role := range []string{"user", "assistant"} {
		r := with("prompt_role: "+role, "as "+role, "You said")
		if i := slices.IndexFunc(r.Messages, func(m model.Message) bool { return strings.Contains(m.Text, "pirate") }); r.System != "" || i < 0 || r.Messages[i].Role != role {
			t.Fatalf("the instructions are not the %s's: %s", role, r.Body)
		}
	}
	if r := with("context_messages: 2", "fifth", "You said"); len(r.Messages) > 2 || len(plain.Messages) != 1 {
		t.Fatalf("a window of 2 has %d messages", len(r.Messages))
	}
	narrow := with("capabilities: [memory]", "call list_files {}", "not among the capabilities")
	if slices.Contains(narrow.Tools, "list_files") || !slices.Contains(narrow.Tools, "look_up") || strings.Contains(narrow.System, "- jobs:") {
		t.Fatalf("narrowed to memory, it is offered %v and\n%s", narrow.Tools, narrow.System)
	}
	with("max_steps: 1", "call list_files {}", "limit of 1 step")

	b.model.Script(func(model.Request) model.Response { return model.Response{Status: 503} })
	for keys, tries := range map[string]int{"max_retries: 0": 1, "max_retries: 1": 2} {
		before := len(b.model.Requests())
		if with(keys, "fail"); len(b.model.Requests())-before != tries {
			t.Fatalf("%s made %d requests", keys, len(b.model.Requests())-before)
		}
	}
	before := len(b.model.Requests())
	if with("name: Jack\ntemperature: hot", "broken", "SOUL.md, line 3", "hot"); len(b.model.Requests()) != before {
		t.Fatal("a broken assistant asked the model")
	}
}

func TestAssistantThatDoesNotStreamShowsOnlyWholeAnswers(t *testing.T) {
	b, tg, owner := onTelegram(t)
	for _, stream := range []string{"false", "true"} {
		b.write("SOUL.md", frontMatter("stream: "+stream, ""))
		hold := make(chan struct{})
		b.model.Script(func(model.Request) model.Response {
			return model.Response{Text: stream + " is the setting here", Hold: hold}
		})
		owner.say("go")
		tg.Private(1).WaitProgress(t, func(p telegram.Progress) bool { return stream == "false" && p.Typing > 0 || len(p.Drafts) > 0 })
		close(hold)
		owner.sees(stream + " is the setting here")
	}
	drafts := strings.Join(tg.Private(1).Progress().Drafts, "\n")
	want(t, "the drafts", drafts, "true is")
	wantNot(t, "the drafts", drafts, "false")
}

func TestVariablesResolveInOrderOnceAndFillEachSlot(t *testing.T) {
	b := newBridge(t)
	b.chatOnce("/var a dialog-{{b}}", "is now")
	b.sql(`UPDATE workspaces SET variables = '{"a":"space-a","b":"space-b","c":"space-{{tools}}"}'`)
	b.write("SOUL.md", frontMatter(`variables: {a: own-a, b: own-b}
template: |
  S<{{system_prompt}}> T<{{tools}}> W<{{workspace_vars}}> I<{{input_vars}}>
  {{history}}
  At {{currentTime}} for {{b}}: <{{input}}>`, "{{a}}, {{ b }}, {{c}}, {{nobody}}"))
	b.chatOnce("hello {{a}}", "{{nobody}}", "has no value")
	r := b.model.Wait(t, asked("hello"))
	want(t, "the system prompt", r.System, "S<# SOUL.md\ndialog-{{b}}, own-b, space-{{tools}}, {{nobody}}>", "T<More tools",
		`W<{"a":"space-a","b":"space-b","c":"space-{{tools}}"}>`, `I<{"a":"dialog-{{b}}","b":"own-b"}>`)
	want(t, "the message", r.Last().Text, "At ", " UTC for own-b: <hello {{a}}>")
	wantNot(t, "the second answer", b.chatOnce("again", "You said"), "has no value")
}

func TestRequiredVariableIsAskedAtAFirstMessageAtNewAndAfterASwitch(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.write("SOUL.md", frontMatter("variables:\n  tone: {required: true, question: 'Which tone?', choices: [dry, warm]}", "Be {{tone}}."))
	b.write("personalities/guide/SOUL.md", frontMatter("variables:\n  city: {required: true}", "Guide to {{city}}."))
	owner.say("my first words")
	owner.press(owner.seesButton("warm", "Which tone?"), "warm")
	owner.sees("You said", "my first words")
	want(t, "the system prompt", b.model.Wait(t, asked("my first words")).System, "Be warm.")

	owner.ask("/assistant Guide", "What is city?")
	owner.ask("Lisbon", "is now")
	owner.ask("where to?", "You said")
	want(t, "the system prompt", b.model.Wait(t, asked("where to?")).System, "Guide to Lisbon.")

	owner.say("/new")
	owner.seesButton("dry", "Which tone?")
}

func TestSkillIsALineUntilLoadedAndAnAssistantsOwnOnlyWhileItIsActive(t *testing.T) {
	b := newBridge(t)
	b.write("skills/brew/SKILL.md", frontMatter("name: brew\ndescription: Makes tea", "Steep for four minutes."))
	b.write("skills/bad/SKILL.md", "no front matter")
	b.write("personalities/chef/SOUL.md", "Cook.")
	b.write("personalities/chef/skills/roast/SKILL.md", frontMatter("description: Roasts things", "Heat the oven."))
	b.chatOnce(`call load {"name":"roast"}`, "no capability or skill", "skills/bad/SKILL.md, line 1")
	r := b.model.Wait(t, asked("no capability or skill"))
	want(t, "the prompt", r.System, "- brew: Makes tea")
	wantNot(t, "the request", string(r.Body), "Steep", "Roasts", "Cook.")
	b.chatOnce(`call load {"name":"brew"}`, "Steep for four minutes.")
	b.chatOnce(`call switch_assistant {"id":"chef"}`, "now answers")
	b.chatOnce(`call load {"name":"roast"}`, "Heat the oven.")
	want(t, "the prompt", b.model.Wait(t, asked("Heat the oven.")).System, "Cook.", "- roast: Roasts things", "- brew:")
	b.chatOnce("/skills", "brew", "Roasts things", "skills/bad")
	b.chatOnce("/skills roast", "Heat the oven.")

	b.run("", "do", "create_skill", `{"name":"pack","description":"When: \"travelling\"","instructions":"Roll."}`, "--yes")
	b.run("", "do", "delete_skill", `{"name":"roast","assistant":"chef"}`, "--yes")
	wantNot(t, "the skills", b.chatOnce("/skills", `When: "travelling"`), "roast")
	b.chatOnce(`call delete_skill {"name":".."}`+"\n"+`call switch_assistant {"id":"../.."}`+"\n"+`call delete_assistant {"id":"main"}`,
		"not the name of a skill", "there is no assistant", "always exists")
}

func TestAssistantIsCreatedRenamedAndDeletedByCardsThatNoGrantCovers(t *testing.T) {
	b, _, owner := onTelegram(t)
	owner.say("/assistant")
	owner.press(owner.seesButton("New", "main"), "New")
	owner.sees("called")
	b.sql(`INSERT INTO grants SELECT person_id, id, unnest(ARRAY['create_assistant', 'rename_assistant', 'write_file']) FROM workspaces WHERE person_id IS NOT NULL`)
	owner.ask("poet", "instructions")
	card := owner.propose("Rhyme.", "This changes my instructions.", "can be undone")
	if !slices.Equal(labels(card), []string{"Confirm", "Edit", "Reject", "Not my answer"}) {
		t.Fatalf("the card offers %v", labels(card))
	}
	owner.press(card, "Confirm")
	owner.sees("✅")
	owner.ask("/assistant poet", "now answers")
	owner.wantOnce("✅")
	b.sql(`UPDATE workspaces SET assistant = 'poet'`)

	instructions := func(marker string, texts ...string) string {
		t.Helper()
		owner.ask(marker, append(texts, marker)...)
		return b.model.Wait(t, func(r model.Request) bool { return asked(marker)(r) && len(r.Tools) > 0 }).System
	}
	owner.confirm("/assistant rename poet bard", "personalities/poet → personalities/bard")
	want(t, "the prompt", instructions("renamed?"), "personalities/bard/SOUL.md\nRhyme.")
	wantNot(t, "the database", b.dump(), "<assistant>poet<")

	receipt := owner.confirm("/assistant delete bard", "-Rhyme.")
	if _, err := os.Stat(b.path("personalities/bard")); err == nil {
		t.Fatal("the folder is still there")
	}
	wantNot(t, "the prompt", instructions("deleted?", "no assistant bard"), "Rhyme.")
	owner.press(receipt, "Undo")
	owner.sees("Undone:", "Deleted the assistant bard.")
	owner.ask("/undo", "Undone:", "Renamed the assistant poet to bard.")
	want(t, "the prompt", instructions("back?"), "personalities/poet/SOUL.md\nRhyme.")
}
