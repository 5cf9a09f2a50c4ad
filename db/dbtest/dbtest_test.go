package dbtest_test

import (
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/db/dbtest"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

func TestParallelTestsEachGetAnEmptyDatabase(t *testing.T) {
	for range 4 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			conn, err := pgx.Connect(t.Context(), dbtest.URL(t))
			if err != nil {
				t.Fatal(err)
			}
			// The connection stays open: the clean-up must cope with that.
			if _, err := conn.Exec(t.Context(), "CREATE TABLE only_mine ()"); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestEightProcessesOfConnectionsFit(t *testing.T) {
	url := dbtest.URL(t)
	for range 8 * 14 {
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
	}
}
