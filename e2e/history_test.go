package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/db"
	"bridge/db/dbtest"
)

func TestSearchStemsFoldsCaseAndSplitsChinese(t *testing.T) {
	t.Parallel()
	b := &bridge{t: t, database: dbtest.URL(t)}
	store, err := db.Open(t.Context(), b.database)
	if err != nil {
		t.Fatal(err)
	}
	store.Close()
	var distinct strings.Builder
	for i := range 200_000 {
		distinct.WriteRune(rune(0x4e00 + i*(i/20011+1)%20011))
	}
	for _, c := range []struct {
		text, query string
		found       bool
	}{
		{"Обсудили БЮДЖЕТЫ отделов", "бюджет отдела", true},
		{"годовой отчёт", "отчеты", true},
		{"Planning the meetings", "meeting PLAN", true},
		{"see notes/budget.md or <b>ann@example.com</b>", "budget ann", true},
		{"我们明天讨论Q3预算，好吗？", "预算", true},
		{"我们明天讨论Q3预算，好吗？", "q3 讨", true},
		{"预先计算", "预算", false},
		{"the budget", "budget report", false},
		{"the budget", `') | !:* \`, false},
		{distinct.String(), "一丁", true},
	} {
		b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
			var found bool
			err := conn.QueryRow(ctx, "SELECT search_vector($1) @@ search_query($2)", c.text, c.query).Scan(&found)
			if found != c.found {
				t.Errorf("%q in %.40q: %v", c.query, c.text, found)
			}
			return err
		})
	}
}
