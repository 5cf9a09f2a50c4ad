package tasks

import (
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/config"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/e2e/fake/youtrack"
	"bridge/features/tasks/task"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

// board has a YouTrack, and the owner in private with a task for each front matter.
func board(t *testing.T, fronts map[string]string) (*Service, action.Env, *youtrack.Server) {
	store, err := db.Open(t.Context(), dbtest.Migrated(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	env := action.Env{DB: store.Queries, Folder: workdir.Folder{Dir: t.TempDir(), MaxFile: 1 << 20}, Say: text.For(""), Zone: time.FixedZone("", 10*3600)}
	env.Policy.LetIn, env.Person.IsOwner, env.Dialog.PersonID = true, true, new(int64(1))
	err = store.Pool.QueryRow(t.Context(), `WITH p AS (INSERT INTO people DEFAULT VALUES RETURNING id)
		INSERT INTO workspaces (folder, name, person_id) SELECT 'w', 'w', id FROM p RETURNING id`).Scan(&env.Dialog.WorkspaceID)
	root, opening := env.Folder.Open()
	if err = errors.Join(err, opening); err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for id, front := range fronts {
		err = errors.Join(err, task.Save(root, task.Path(id), []byte("---\n"+front+"\n---\n")))
	}
	if err != nil {
		t.Fatal(err)
	}
	yt := youtrack.New(t)
	yt.Put(youtrack.Issue{Key: "SP-1", Summary: "Theirs", Due: "2027-03-01"})
	return newService(feature.Services{DB: store}, config.Tasks{YouTrack: config.YouTrack{URL: yt.URL, Token: youtrack.Token}}), env, yt
}

var dated = map[string]string{
	"late": "due: 2027-03-13", "now": "due: 2027-03-14", "later": "due: 2027-03-15", "finished": "due: 2027-03-01\nstatus: done", "undated": "status: todo",
}

func TestTodayHasDueAndOverdueTasksAndNamesATrackerThatIsDown(t *testing.T) {
	s, env, yt := board(t, dated)
	yt.Fail(http.StatusBadGateway, -1)
	got, err := s.today(t.Context(), env, time.Date(2027, 3, 14, 0, 0, 0, 0, env.Zone))
	want := "**Tasks**\n- now – todo, due 2027-03-14\n- Overdue: late – todo, due 2027-03-13\n\n⚠️ youtrack is down (HTTP 502: Bad Gateway), so its tasks are missing."
	if got = strings.ReplaceAll(got, `\`, ""); err != nil || got != want {
		t.Fatalf("%v:\n%s", err, got)
	}
	env.Policy.Denied = []string{Capability.Name}
	if got, err := s.today(t.Context(), env, time.Now()); got != "" || err != nil {
		t.Fatalf("without the capability: %q, %v", got, err)
	}
}

func TestOverdueTasksAreHintsByThePersonsOwnDay(t *testing.T) {
	s, env, _ := board(t, dated)
	hints, err := s.hints(t.Context(), env, time.Date(2027, 3, 13, 15, 0, 0, 0, time.UTC))
	if err != nil || len(hints) != 2 || !hints[0].From.IsOutside() || hints[0].Accept != nil || hints[1].From.IsOutside() ||
		hints[1].Text != `The task "late" was due on 2027-03-13.` || hints[1].Accept.Action != "update_task" {
		t.Fatalf("%v: %+v", err, hints)
	}
}

func TestEveryOverdueTaskKeepsItsHintAndATrackerThatIsDownIsAnError(t *testing.T) {
	late := "due: 2027-03-01"
	s, env, yt := board(t, map[string]string{"a": late, "b": late, "c": late, "d": late, "e": late, "f": late})
	yt.Fail(http.StatusBadGateway, -1)
	hints, err := s.hints(t.Context(), env, time.Date(2027, 3, 13, 15, 0, 0, 0, time.UTC))
	if err == nil || len(hints) != 6 || !hints[0].Spare || hints[1].Spare {
		t.Fatalf("%v: %+v", err, hints)
	}
}

func TestTrackersAndTheirFrozenListsAreOffInAGroupUntilGranted(t *testing.T) {
	s, private, _ := board(t, dated)
	first, err := s.List(t.Context(), private, Query{Limit: 1})
	if err != nil || first.Total != 6 {
		t.Fatal(err, first)
	}
	group, elsewhere := private, private
	group.Dialog.PersonID = nil
	elsewhere.Dialog.WorkspaceID++
	for _, env := range []action.Env{group, elsewhere} {
		if page, err := s.List(t.Context(), env, Query{Cursor: first.Next}); err == nil {
			t.Errorf("the cursor gave %+v", page)
		}
	}
	page, _ := s.List(t.Context(), group, Query{})
	if _, _, err := s.Get(t.Context(), group, "youtrack:SP-1"); err == nil || page.Total != 5 {
		t.Errorf("the group sees %d tasks, and %v", page.Total, err)
	}
	group.Policy.Given = []string{trackers.Name}
	if outcome, err := s.listAction(t.Context(), group, Query{}); err != nil || !outcome.From.IsOutside() || !strings.Contains(outcome.Text, "Theirs") {
		t.Errorf("once granted: %+v, %v", outcome, err)
	}
}

func TestTrackerThatHangsHoldsNoListBack(t *testing.T) {
	s, env, yt := board(t, dated)
	release := make(chan struct{})
	yt.AfterEach(func() { <-release })
	s.patience = time.Millisecond
	page, err := s.List(t.Context(), env, Query{})
	close(release)
	if err != nil || page.Total != 5 || page.Sources[0].Error != "it is slow to answer" {
		t.Fatal(err, page)
	}
	s.patience = time.Minute
	page, err = s.List(t.Context(), env, Query{})
	if reads, _ := yt.Requests(); err != nil || page.Total != 6 || reads != 1 {
		t.Fatalf("%v: %d tasks after %d requests", err, page.Total, reads)
	}
}

func TestTidyErasesOnlyWhatHasExpired(t *testing.T) {
	s, env, _ := board(t, dated)
	if _, err := s.List(t.Context(), env, Query{Limit: 1}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []int{2, 0} {
		var rows int
		pool := s.services.DB.Pool
		err := errors.Join(s.feature().Tidy(t.Context()),
			pool.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM task_lists) + count(*) FROM task_snapshots`).Scan(&rows))
		_, aging := pool.Exec(t.Context(), `UPDATE task_lists SET expires_at = now(); UPDATE task_snapshots SET fetched_at = now() - interval '61 minutes'`)
		if err != nil || aging != nil || rows != want {
			t.Fatalf("%d rows, want %d: %v %v", rows, want, err, aging)
		}
	}
}
