package search

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"bridge/db"
	"bridge/db/dbtest"
	"bridge/internal/redact"
	"bridge/internal/workdir"
	"bridge/search/embed"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

// rig is an index on an empty database.
type rig struct {
	*Index
	t testing.TB
}

const secret = "hunter2-hunter2-hunter2"

func newRig(t testing.TB, embedder embed.Embedder) rig {
	return openRig(t, dbtest.Migrated(t), embedder)
}

func openRig(t testing.TB, url string, embedder embed.Embedder) rig {
	store, err := db.Open(t.Context(), url)
	succeed(t, err)
	t.Cleanup(store.Close)
	redactor := redact.New([]string{secret})
	read := func(_ context.Context, root workdir.Root, name string) (string, bool) {
		content, _ := root.Text(name)
		return redactor.Text(content), false
	}
	index := New(Options{
		DB: store, Embedder: embedder, Redactor: redactor, Workspaces: t.TempDir(), MaxFile: 1 << 20, ReadNote: read, ReadDocument: read,
	})
	t.Cleanup(rig{index, t}.unload)
	return rig{index, t}
}

func (r rig) unload() {
	for key := range r.corpora {
		r.drop(key)
	}
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// number runs a statement that returns one.
func (r rig) number(sql string, args ...any) (n int64) {
	r.t.Helper()
	succeed(r.t, r.DB.Pool.QueryRow(r.t.Context(), sql, args...).Scan(&n))
	return n
}

func (r rig) exec(sql string, args ...any) {
	r.t.Helper()
	_, err := r.DB.Pool.Exec(r.t.Context(), sql, args...)
	succeed(r.t, err)
}

func (r rig) person(name string) int64 {
	return r.number(`INSERT INTO people (name) VALUES ($1) RETURNING id`, name)
}

// scope makes a workspace and a dialog in it, for a new person or a new group.
func (r rig) scope(name string, group bool) Scope {
	s := Scope{Person: r.person(name), Folder: workdir.Folder{Dir: filepath.Join(r.Workspaces, name), MaxFile: r.MaxFile}}
	if s.Dialog.PersonID = &s.Person; group {
		s.Dialog.PersonID, s.Dialog.GroupID = nil, new(r.number(`INSERT INTO groups DEFAULT VALUES RETURNING id`))
	}
	s.Dialog.WorkspaceID = r.number(`INSERT INTO workspaces (folder, name, person_id, group_id) VALUES ($1, $1, $2, $3) RETURNING id`,
		name, s.Dialog.PersonID, s.Dialog.GroupID)
	return r.next(s)
}

// next starts another dialog.
func (r rig) next(s Scope) Scope {
	s.Dialog.ID = r.number(`WITH d AS (
			INSERT INTO dialogs (workspace_id, person_id, group_id, assistant) VALUES ($1, $2, $3, 'main') RETURNING *
		) INSERT INTO chats (channel, chat, thread, person_id, group_id, dialog_id)
		SELECT 'test', id::text, '', person_id, group_id, id FROM d RETURNING dialog_id`, s.Dialog.WorkspaceID, s.Dialog.PersonID, s.Dialog.GroupID)
	return s
}

// sayAt stores texts as the scope's person's, and returns the last one's id.
func (r rig) sayAt(s Scope, at time.Time, texts ...string) int64 {
	return r.number(`WITH turn AS (
			INSERT INTO turns (dialog_id, chat_id, person_id, anchor, state, position)
			SELECT $1, id, $2, '', 'done', 0 FROM chats WHERE dialog_id = $1 RETURNING id
		), added AS (
			INSERT INTO messages
				(dialog_id, turn_id, role, source, preface, text, postscript, call_id, failed, outside, local_only, position, tokens, created_at)
			SELECT $1, turn.id, 'user', '', '', text, '', '', false, false, false, 0, 0, $4 FROM turn, unnest($3::text[]) AS text RETURNING id
		) UPDATE dialogs SET head_id = (SELECT max(id) FROM added) WHERE id = $1 RETURNING head_id`, s.Dialog.ID, s.Person, texts, at)
}

func (r rig) say(s Scope, texts ...string) int64 { return r.sayAt(s, time.Now(), texts...) }

// write saves a file that is old enough for the background.
func (r rig) write(s Scope, name, content string) {
	path, old := filepath.Join(s.Folder.Dir, name), time.Now().Add(-2*interval)
	succeed(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	succeed(r.t, os.WriteFile(path, []byte(content), 0o600))
	succeed(r.t, os.Chtimes(path, old, old))
}

func (r rig) update() { succeed(r.t, r.Update(r.t.Context(), true)) }

func (r rig) find(s Scope, text string) []Hit {
	r.t.Helper()
	hits, _, err := r.Find(r.t.Context(), r.DB.Queries, s, Query{Text: text, Kinds: Everything, Most: PageSize, MayReadPrivate: true})
	succeed(r.t, err)
	return hits
}
