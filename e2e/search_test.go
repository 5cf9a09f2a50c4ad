package e2e

import (
	"fmt"
	"strings"
	"testing"

	"bridge/internal/match"
)

// visibleWords has texts, each with words that a reader sees in it and in no other.
var visibleWords = map[string][]string{
	"Meet at the café on Friday":   {"cafe", "CAFÉ", "cafe\u0301"},
	"Zoe works in Zurich":          {"Zürich", "Zoë"},
	"Dana works in IT":             {"IT", "it"},
	"Will is my brother":           {"Will", "will"},
	"Due 5\u00a0March,\u202fsharp": {"5 March", "march, sharp"},
	"Søren: Straße, Łódź, İzmir":   {"soren", "STRASSE", "lodz", "izmir"},
	"O’Brien’s in\u00advoice ﬁle":  {"O'Brien", "invoice"},
	"Ο δρόμος για την Αθήνα":       {"ΔΡΟΜΟΣ", "αθηνα"},
	"Тема: отчёт Андрей сдал":      {"отчет", "АНДРЕЙ"},
	"Họp ở Đà Nẵng":                {"da nang"},
	"我们明天讨论预算":                     {"预算", "明天"},
	"東京でコーヒーを飲みました":                {"東京", "コーヒー", "ｺｰﾋｰ"},
	"พรุ่งนี้ไปเชียงใหม่กับแม่":     {"เชียงใหม่", "แม่", "ไป"},
	"서울에서 iPhone을 사고 집에 갔다":         {"서울", "iphone", "집"},
	"ذهبت إلى المَدْرَسَة وبالقطار": {"مدرسة", "قطار", "القطار"},
	"נסענו לִירוּשָׁלַיִם ובבית":    {"ירושלים", "בית"},
	"சென்னையில் கூட்டம்":            {"சென்னை"},
}

func TestAWordThatCanBeSeenFindsItsText(t *testing.T) {
	b, _, owner, _ := inDiscord(t)
	var notes strings.Builder
	for text := range visibleWords {
		owner.ask(text, "You said")
		owner.ask("/memory add "+text, "Remembered")
		b.write(fmt.Sprintf("tasks/%d.md", notes.Len()), "---\ntitle: "+text+"\n---\n")
		notes.WriteString(strings.Repeat("é ", 300) + text + "\n")
	}
	b.write("notes.txt", notes.String())
	for text, queries := range visibleWords {
		for _, query := range queries {
			for action, input := range map[string]string{
				"recall": `{"query":"%s"}`, "search_dialogs": `{"query":"%s"}`,
				"search_files": `{"query":"%s","path":"notes.txt"}`, "list_tasks": `{"text":"%s"}`,
			} {
				if action != "recall" && action != "search_dialogs" && query == "القطار" {
					continue // these two look for the letters as they stand
				}
				got := b.run("", "do", action, fmt.Sprintf(input, query))
				if !strings.Contains(match.Fold(got.stdout), match.Fold(text)) {
					t.Errorf("%s does not find %q by %q: %+v", action, text, query, got)
				}
			}
		}
	}

	b.write("Résumé.txt", "x")
	want(t, "a search by name", b.run("", "do", "search_files", `{"query":"resume"}`).stdout, "Résumé.txt")
	for _, absent := range []string{"มะม่วง", "부산", "كتاب", "שלום", "The weather"} {
		want(t, "a search for "+absent, b.run("", "do", "recall", `{"query":"`+absent+`"}`).stdout, "Nothing matches")
	}
	for i := range 9 {
		owner.ask(fmt.Sprint("it will rain ", i), fmt.Sprint("rain ", i))
	}
	owner.ask("/search Will", "Will is my brother")
	owner.ask("/search IT", "Dana works in IT")
	owner.ask("/search Where is the brother", "Will is my brother")
	owner.ask(`call recall {"query":"เชียงใหม่"}`, "Results:", "notes.txt")
}

func TestRecallFindsANameThatOpensASentence(t *testing.T) {
	b, _, owner, _ := inDiscord(t)
	b.write("notes.txt", "Can has the keys\nWe can swim\n")
	b.write("tasks/visa.md", "---\ntitle: An needs a visa\n---\n")
	owner.ask(`call recall {"query":"Can"}`, "Results:", "Can has the keys")
	owner.ask(`call recall {"query":"who is An"}`, "Results:", `task "An needs a visa"`)
	wantNot(t, "the chat", owner.transcript(), "swim")
}

func TestOneSearchCoversAllKindsBestFirstAndHasPages(t *testing.T) {
	b, _, owner, member := inDiscord(t)
	owner.ask("The blue kayak needs a paddle", "You said")
	owner.ask("/memory add Owns a kayak", "Remembered")
	owner.ask("/artifacts new Trip\nRent a kayak in Bled", "Trip")
	b.write("boats.md", strings.Repeat("- another kayak\n", 9))
	owner.ask("/new", "new dialog")
	first := owner.ask("/search blue kayak", "1. The blue kayak", "10. ")
	owner.press(first, "More")
	want(t, "the two pages", first.Text+owner.sees("11. ").Text, "Fact #1", "Artifact #1: Trip", "boats.md")
	member.ask("/search kayak", "No message")
	found := b.run("", "do", "recall", `{"query":"blue kayak in Bled"}`).stdout
	if want(t, "a person's recall", found, "needs a paddle", "in artifact 1", "boats.md"); !strings.HasPrefix(found, "#1 Owns a kayak") {
		t.Errorf("the fact is not first:\n%s", found)
	}

	owner.ask(`call recall {"query":"kayak in Bled"}`, "Results:", `in artifact 1 "Trip"`)
	owner.ask("/permissions artifacts off", "✅")
	wantNot(t, "a search without artifacts", owner.ask("/search Rent blue", "1. The blue kayak").Text, "Artifact")
}

func TestALongFactThatWasRecalledOrLookedUpIsForgottenWhole(t *testing.T) {
	b, say := overAPI(t)
	say("old", "/memory add "+strings.Repeat("Длинное начало записи. ", 15)+"Запасной ключ лежит под фикусом")
	b.sql(`INSERT INTO memories (person_id, text, source, created_at)
		SELECT id, 'fact number ' || n, 'a test', now() FROM people, generate_series(1, 150) AS n WHERE is_owner`)
	for thread, steps := range map[string][]string{"recalled": {"say Там."}, "sought": {`recall {"query":"запасной ключ"}`, "say Там."}} {
		b.model.Script(perfectly(t, steps))
		say(thread, "Где лежит запасной ключ?")
		want(t, "the request", shown(b.lastRequest()), "фикусом")
	}
	say("old", "/memory forget 1")
	if n := b.numberOf(`SELECT count(*) FROM messages WHERE text LIKE '%фикусом%'`); n > 0 {
		t.Errorf("%d messages still have it", n)
	}
}

func TestWhatBearsOnAMessageIsRecalledUnlessItWasForgotten(t *testing.T) {
	b, say := overAPI(t, "BRIDGE_LLM_LOCAL=false")
	b.write("inbox/letter.txt", "The ferry ticket costs 84 euros\n")
	say("old", "The plumber quoted 340 euros for the boiler")
	b.model.Script(perfectly(t, []string{`remember {"text":"The gate code is 7731"}`}))
	say("old", "Remember that the gate code is 7731")
	say("old", "/memory forget 1")
	b.model.Script(obey)

	say("new", "What did the plumber quote?")
	want(t, "a related message's request", shown(b.lastRequest()), "Stored earlier", "340 euros")
	for i, message := range []string{"Thanks a lot!", "What is the capital of Peru?", "What is the gate code?", "ferry ticket"} {
		say(fmt.Sprint("other", i), message)
		wantNot(t, "the request for "+message, shown(b.lastRequest()), "Stored earlier")
	}
}
