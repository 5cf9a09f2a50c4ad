package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"

	"bridge/db"
	"bridge/db/dbtest"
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

func TestWhatWasStoredBeforeAnUpgradeIsFound(t *testing.T) {
	t.Parallel()
	b := &bridge{t: t, database: dbtest.URL(t)}
	pool, err := db.Connect(t.Context(), b.database)
	succeed(t, err)
	defer pool.Close()
	succeed(t, db.MigrateTo(t.Context(), pool, db.Version{Bridge: 11, River: db.KnownVersion().River}))
	b.sql(`SET session_replication_role = replica; -- the rows need no dialog or person
		INSERT INTO messages (dialog_id, turn_id, role, source, preface, text, postscript, call_id, failed, outside, local_only, position, tokens)
		VALUES (1, 1, 'user', '', '', 'Will is at the café', '', '', false, false, false, 0, 0);
		INSERT INTO memories (person_id, text, source, created_at) VALUES (1, 'Dana works in IT in Zürich', '', now())`)
	store, err := db.Open(t.Context(), b.database)
	succeed(t, err)
	store.Close()
	for _, query := range []string{
		`messages WHERE role IN ('user', 'assistant') AND search_vector(text) @@ (search_query('cafe') && search_query('Will'))`,
		`memories WHERE words @@ (search_query('zurich') && search_query('IT'))`,
	} {
		var n int
		succeed(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+query).Scan(&n))
		if n != 1 {
			t.Errorf("%d rows in %s", n, query)
		}
	}
}

func TestTheDatabaseFoldsEveryLetterAsBridgeDoes(t *testing.T) {
	t.Parallel()
	b := &bridge{t: t, database: dbtest.URL(t)}
	store, err := db.Open(t.Context(), b.database)
	succeed(t, err)
	store.Close()
	var letters []string
	for r := range rune(0x10000) {
		if unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.Cf) {
			letters = append(letters, string(r))
		}
	}
	b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		var folded []string
		err := conn.QueryRow(ctx, `SELECT ARRAY(SELECT replace(search_fold(letter), 'й', 'и') FROM unnest($1::text[]) AS letter)`, letters).Scan(&folded)
		for i, got := range folded {
			if want := match.Fold(letters[i]); got != want {
				t.Errorf("%+q is %+q in the database, and %+q in Bridge", letters[i], got, want)
			}
		}
		return err
	})
}

func TestAnyTextCanBeIndexed(t *testing.T) {
	t.Parallel()
	b := &bridge{t: t, database: dbtest.URL(t)}
	store, err := db.Open(t.Context(), b.database)
	succeed(t, err)
	store.Close()
	var triples strings.Builder
	for i := range 100_000 {
		triples.WriteString(string([]rune{0x1200 + rune(i%64), 0x1200 + rune(i/64%64), 0x1200 + rune(i/4096)}))
	}
	var wide strings.Builder // long words of four-byte letters, all different
	for i := range 1000 {
		wide.WriteString(strings.Repeat(string([]rune{0x10428 + rune(i%40), 0x10428 + rune(i/40)}), 100) + " ")
	}
	b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		for i, text := range []string{
			"", triples.String(), strings.Repeat("\ufdfa", 20_000), triples.String()[:450_000] + wide.String(),
			strings.Repeat("\u0301\u0323", 130_000), strings.Repeat("\u0e48\u0e38", 130_000), strings.Repeat("a_", 130_000),
		} {
			var indexed bool
			if err := conn.QueryRow(ctx, "SELECT search_vector($1) IS NOT NULL", text).Scan(&indexed); err != nil || !indexed {
				return fmt.Errorf("text %d is not indexed: %w", i, err)
			}
		}
		var found bool
		err := conn.QueryRow(ctx, "SELECT search_vector($1) @@ search_query('zurich')", strings.Repeat("é ", 131_000)+"Zürich").Scan(&found)
		if !found {
			t.Error("the last word of a long message is not found")
		}
		return err
	})
}

func TestRecallFindsANameThatOpensASentence(t *testing.T) {
	b, _, owner, _ := inDiscord(t)
	b.write("notes.txt", "Can has the keys\nWe can swim\n")
	b.write("tasks/visa.md", "---\ntitle: An needs a visa\n---\n")
	owner.ask(`call recall {"query":"Can"}`, "Results:", "Can has the keys")
	owner.ask(`call recall {"query":"who is An"}`, "Results:", `task "An needs a visa"`)
	wantNot(t, "the chat", owner.transcript(), "swim")
}
