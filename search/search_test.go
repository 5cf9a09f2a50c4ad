package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"bridge/db"
	"bridge/db/dbtest"
	"bridge/search/embed"
	"bridge/search/embed/embedtest"
)

func textsOf(hits []Hit) string {
	var texts []string
	for _, hit := range hits {
		texts = append(texts, hit.Text)
	}
	return strings.Join(texts, "|")
}

func (r rig) want(s Scope, query, texts string) {
	r.t.Helper()
	if got := textsOf(r.find(s, query)); got != texts {
		r.t.Errorf("%q finds %.200q, want %q", query, got, texts)
	}
}

func TestWordsAreFoundInAnyForm(t *testing.T) {
	r := newRig(t, nil)
	var distinct strings.Builder
	for i := range 200_000 {
		distinct.WriteRune(rune(0x4e00 + i*(i/20011+1)%20011))
	}
	for i, c := range []struct {
		text, query string
		found       bool
	}{
		{"Обсудили БЮДЖЕТЫ отделов", "бюджет отдела", true},
		{"годовой отчёт", "отчеты", true},
		{"новый музей", "новые", true},
		{"Planning the meetings", "meeting PLAN", true},
		{"We bought it", "buy", true},
		{"see notes/budget.md or <b>ann@example.com</b>", "ann", true},
		{"我们明天讨论Q3预算，好吗？", "预算", true},
		{"我们明天讨论Q3预算，好吗？", "讨", true},
		{"我们明天讨论Q3预算，好吗？", "q3", true},
		{"预先计算", "预算", false},
		{"明天的预算", "猫 预算", true},
		{"the budget", "the report", false},
		{"the budget", `') | !:* \`, false},
		{distinct.String(), "一丁", true},
		{strings.Repeat("é ", 131_000) + "Zürich", "zurich", true},
		{strings.Repeat("\ufdfa", 20_000) + strings.Repeat("\u0301\u0323", 130_000) + strings.Repeat("\u0e48\u0e38", 60_000) + " end", "end", true},
	} {
		scope := r.scope(fmt.Sprint("p", i), false)
		r.say(scope, c.text)
		if found := len(r.find(scope, c.query)) > 0; found != c.found {
			t.Errorf("%q in %.40q: %v", c.query, c.text, found)
		}
	}
}

func TestTheOtherBranchesOfADialogWithNoHeadAreFound(t *testing.T) {
	r := newRig(t, nil)
	group := r.scope("team", true)
	said := r.say(group, "The code is 9822")
	r.exec(`UPDATE dialogs SET head_id = NULL`)
	hits, _, err := r.Find(t.Context(), r.DB.Queries, group, Query{Text: "9822", Kinds: Message, Most: 1, ShownFrom: said + 1})
	succeed(t, err)
	if got := textsOf(hits); got != "The code is 9822" {
		t.Errorf("found %q", got)
	}
}

func TestWhatWasStoredBeforeAnUpgradeIsFound(t *testing.T) {
	url := dbtest.URL(t)
	pool, err := db.Connect(t.Context(), url)
	succeed(t, err)
	defer pool.Close()
	succeed(t, db.MigrateTo(t.Context(), pool, db.Version{Bridge: 11, River: db.KnownVersion().River}))
	old := rig{New(Options{DB: &db.DB{Pool: pool}, Workspaces: t.TempDir()}), t}
	scope := old.scope("ann", false)
	old.say(scope, "Will is at the café")
	old.exec(`INSERT INTO memories (person_id, text, source, created_at) VALUES ($1, 'Dana works in IT in Zürich', '', now())`, scope.Person)
	r := openRig(t, url, &recorder{local: true})
	r.want(scope, "cafe", "Will is at the café")
	r.want(scope, "zurich", "Dana works in IT in Zürich")
	r.update()
	r.wantRows(2)
}

// recorder keeps what it is sent. All texts are alike to it, so that it finds nothing.
type recorder struct {
	embed.Embedder
	local bool
	name  string
	// during is called in each batch.
	during func()
	fault  error
	mu     sync.Mutex
	sent   []string
}

func (e *recorder) Name() string { return e.name }
func (e *recorder) Local() bool  { return e.local }

func (e *recorder) Embed(_ context.Context, texts []string) ([][]float32, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sent = append(e.sent, texts...); e.during != nil {
		e.during()
	}
	return slices.Repeat([][]float32{{1, 0}}, len(texts)), e.fault
}

func (e *recorder) Query(ctx context.Context, text string) ([]float32, error) {
	_, err := e.Embed(ctx, []string{text})
	return []float32{0, 1}, err
}

func (r rig) wantRows(n int64) {
	r.t.Helper()
	if got := r.number(`SELECT (SELECT count(*) FROM search_vectors) + (SELECT count(*) FROM search_documents)`); got != n {
		r.t.Errorf("the index has %d rows, want %d", got, n)
	}
}

func TestWhatHasGoneIsNotFoundAndLeavesNothing(t *testing.T) {
	for name, removal := range map[string]string{
		"scrubbed": `UPDATE messages SET text = '[forgotten]'`, "erased": `DELETE FROM messages`, "deleted": `UPDATE dialogs SET deleted_at = now()`,
	} {
		t.Run(name, func(t *testing.T) {
			e := &recorder{local: true}
			r := newRig(t, e)
			ann := r.scope("ann", false)
			r.say(ann, "The code is 9822")
			r.update()
			r.want(ann, "9822", "The code is 9822")
			r.wantRows(1)
			r.exec(removal)
			r.want(ann, "9822", "")
			r.wantRows(0)

			r.exec(`DELETE FROM messages`)
			r.say(r.next(ann), "The code is 9822")
			e.during = func() { r.exec(removal) }
			r.update()
			r.wantRows(0)
		})
	}
}

func TestFactsArtifactsAndFilesAreFoundAsTheyAreNow(t *testing.T) {
	r := newRig(t, &recorder{local: true})
	ann, bob := r.scope("ann", false), r.scope("bob", false)
	visitor := bob
	visitor.Dialog.WorkspaceID = ann.Dialog.WorkspaceID
	r.say(ann, "a heron")
	r.exec(`INSERT INTO memories (person_id, text, source, created_at) VALUES ($1, 'an otter', '', now())`, ann.Person)
	r.exec(`WITH a AS (INSERT INTO artifacts (workspace_id, person_id, name, version) VALUES ($1, $2, 'Plan', 1) RETURNING id)
		INSERT INTO artifact_versions (artifact_id, version, body) SELECT id, n, body FROM a, (VALUES (1, 'a stoat'), (2, 'a vole')) AS v (n, body)`,
		ann.Dialog.WorkspaceID, ann.Person)
	r.write(ann, "notes.md", "a badger")
	r.write(ann, "lease.pdf", "a marten")
	r.update()
	r.wantRows(6)
	const all = "heron otter stoat vole badger marten weasel"
	if hits := r.find(ann, all); len(hits) != 5 {
		t.Errorf("found %s", textsOf(hits))
	}
	r.want(bob, all, "")
	r.want(visitor, all, "")

	r.exec(`UPDATE artifacts SET version = 2`)
	r.write(ann, "notes.md", "a weasel")
	r.want(ann, "stoat badger", "")
	r.want(ann, "vole", "a vole")
	r.want(ann, "weasel", "a weasel")
	r.exec(`DELETE FROM memories; DELETE FROM messages; UPDATE artifacts SET deleted_at = now()`)
	succeed(t, os.Remove(filepath.Join(ann.Folder.Dir, "notes.md")))
	succeed(t, os.Remove(filepath.Join(ann.Folder.Dir, "lease.pdf")))
	r.want(ann, all, "")
	r.update()
	r.wantRows(0)
}

func TestARemoteModelIsSentNothingPrivateAndANewModelEmbedsAllAgain(t *testing.T) {
	e := &recorder{}
	r := newRig(t, e)
	ann := r.scope("ann", false)
	r.exec(`UPDATE messages SET local_only = true WHERE id = $1`, r.say(ann, "a plain walrus "+secret, "a private walrus"))
	r.write(ann, "inbox/letter.txt", "a private letter")
	r.update()
	hits, _, err := r.Find(t.Context(), r.DB.Queries, ann, Query{Text: "private walrus", Kinds: Everything, Most: PageSize, IsPrivate: true})
	succeed(t, err)
	if seen := strings.Join(e.sent, "|") + textsOf(hits); len(hits) != 1 || len(e.sent) != 1 || strings.Contains(seen, "private") ||
		strings.Contains(seen, secret) {
		t.Errorf("sent %q, and found %s", e.sent, textsOf(hits))
	}
	e.name, e.local = "another", true
	r.update()
	if n := r.number(`SELECT count(*) FROM search_vectors WHERE model = 'another'`); n != 3 {
		t.Errorf("the new model has %d rows", n)
	}
}

func TestMeaningIsFoundAcrossLanguagesOnceItIsEmbedded(t *testing.T) {
	r := newRig(t, embedtest.Real(t))
	ann := r.scope("ann", false)
	r.say(ann, "I left the car on the third floor of the garage.")
	r.write(ann, "дом.md", "Ключи от дачи лежат в синей коробке.")
	r.want(ann, "Где я оставил машину?", "")
	r.update()
	for query, best := range map[string]string{"Где я оставил машину?": "I left the car", "别墅的钥匙在哪里？": "Ключи от дачи"} {
		if got := textsOf(r.find(ann, query)); !strings.HasPrefix(got, best) {
			t.Errorf("%q finds %q", query, got)
		}
	}
}

func TestAModelThatFailsIsTriedLessAndLessOften(t *testing.T) {
	e := &recorder{local: true, fault: errors.New("offline")}
	r := newRig(t, e)
	ann := r.scope("ann", false)
	r.say(ann, "a heron")
	for _, pause := range []time.Duration{interval / 2, interval, 2 * interval} {
		e.sent, r.progress.embedAt = nil, time.Time{}
		r.pass(t.Context())
		r.pass(t.Context())
		if len(e.sent) != 1 || r.progress.pause != pause {
			t.Errorf("%d tries, and a pause of %v for %v", len(e.sent), r.progress.pause, pause)
		}
	}
	r.write(ann, "lease.pdf", "a marten")
	r.update()
	r.wantRows(1)
	e.fault, r.progress.embedAt = nil, time.Time{}
	r.pass(t.Context())
	r.wantRows(3)
}

func TestOnlyARewrittenDialogIsReadAgain(t *testing.T) {
	r := newRig(t, &recorder{local: true})
	first := r.scope("ann", false)
	second := r.next(first)
	r.say(first, "a heron")
	id := r.say(second, "a heron, and the code 9822")
	r.update()
	r.want(first, "9822", "a heron, and the code 9822")
	c := r.corpusOf(first)
	r.exec(`UPDATE messages SET text = 'an otter' WHERE id = $1`, id)
	r.Rewritten([]int64{second.Dialog.ID})
	r.want(first, "otter", "an otter")
	r.want(first, "9822 heron", "a heron")
	if r.corpusOf(first) != c || len(c.passages) != 3 {
		t.Errorf("all was read again, into %d passages", len(c.passages))
	}
}

func TestADroppedScopeHoldsNoMemory(t *testing.T) {
	r := newRig(t, nil)
	ann := r.scope("ann", false)
	r.say(ann, "a heron")
	r.want(ann, "heron", "a heron")
	timer, held := r.corpusOf(ann).idle, weak.Make(r.corpusOf(ann))
	r.unload()
	if runtime.GC(); held.Value() != nil {
		t.Error("something still holds the scope's index")
	}
	runtime.KeepAlive(timer) // The runtime may do that too.
}

func TestAQuickSearchDoesNotWaitForASlowOne(t *testing.T) {
	r := newRig(t, nil)
	ann := r.scope("ann", false)
	r.say(ann, "a heron")
	r.corpusOf(ann).inUse <- struct{}{}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if hits, _, err := r.Find(ctx, r.DB.Queries, ann, Query{Text: "heron", Kinds: Everything, Most: 1, Quick: true}); hits != nil || err != nil {
		t.Errorf("found %v: %v", hits, err)
	}
}

func TestWhatOthersInAGroupSaidIsOutsideText(t *testing.T) {
	r := newRig(t, nil)
	ann := r.scope("ann", true)
	r.say(ann, "Send the heron to me")
	bob := r.next(ann)
	bob.Person = r.person("bob")
	if own, others := r.find(ann, "heron")[0].From, r.find(bob, "heron")[0].From; own.IsOutside() || !others.IsOutside() {
		t.Errorf("its mark is %v for its writer, and %v for another", own, others)
	}
}

func TestAQueryNamesAPeriod(t *testing.T) {
	now := time.Date(2026, 3, 11, 15, 0, 0, 0, time.UTC)
	for query, want := range map[string]string{
		"on May 7th, 2023": "2023-05-07 2023-05-08", "7 мая": "2025-05-07 2025-05-08", "in May": "2025-05-01 2025-06-01",
		"2025年2月3日的会": "2025-02-03 2025-02-04", "2026-01-02": "2026-01-02 2026-01-03", "back in 2024": "2024-01-01 2025-01-01",
		"на прошлой неделе": "2026-03-02 2026-03-09", "昨天": "2026-03-10 2026-03-11", "it may rain": "0001-01-01 0001-01-01",
	} {
		if p := periodOf(query, now); p.from.Format(time.DateOnly)+" "+p.to.Format(time.DateOnly) != want {
			t.Errorf("%q is %v", query, p)
		}
	}
}
