package memory

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"bridge/agent/action"
	"bridge/db"
	"bridge/db/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

func BenchmarkTenThousandFacts(b *testing.B) {
	ctx, url := b.Context(), dbtest.URL(b)
	store, err := db.Open(ctx, url)
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `INSERT INTO people DEFAULT VALUES; INSERT INTO workspaces (folder, name, person_id) VALUES ('a', 'a', 1);
		INSERT INTO memories (person_id, workspace_id, text, source, created_at)
		SELECT 1, 1, 'The project word' || n || ' has its meeting in room' || n % 100 || ' on Tuesdays', 'a benchmark', now() FROM generate_series(1, 10000) AS n;
		ANALYZE`); err != nil {
		b.Fatal(err)
	}
	env := action.Env{DB: store.Queries, Dialog: db.Dialog{PersonID: new(int64(1))}, Workspace: db.Workspace{ID: 1}, Zone: time.UTC, Policy: db.GetPolicyRow{LetIn: true}}
	for name, query := range map[string]string{"recall/rare": "word77", "recall/in every fact": "meeting of project word77"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if outcome, err := recall(ctx, env, recallInput{query}); err != nil || !strings.HasPrefix(outcome.Text, "#77 ") {
					b.Fatal(outcome.Text, err)
				}
			}
		})
	}
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			if text, err := snapshot(ctx, env); err != nil || !strings.Contains(text, "#10000 ") {
				b.Fatal(text, err)
			}
		}
	})
}
