package files

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/db"
	"bridge/db/dbtest"
	"bridge/internal/redact"
	"bridge/internal/text"
	"bridge/internal/workdir"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Run(m)) }

func newEnv(t *testing.T, files map[string]string) action.Env {
	return newWorkspace(t, openStore(t), files)
}

func openStore(t *testing.T) *db.DB {
	store, err := db.Open(t.Context(), dbtest.Migrated(t))
	must(t, err)
	t.Cleanup(store.Close)
	return store
}

func newWorkspace(t *testing.T, store *db.DB, files map[string]string) action.Env {
	env := action.Env{DB: store.Queries, Folder: workdir.Folder{Dir: t.TempDir(), MaxFile: 1 << 20}, PageBytes: 1 << 10, Say: text.For("")}
	must(t, store.Pool.QueryRow(t.Context(), `WITH p AS (INSERT INTO people DEFAULT VALUES RETURNING id)
		INSERT INTO workspaces (folder, name, person_id) SELECT $1, 'w', id FROM p RETURNING id, person_id`, env.Folder.Dir).
		Scan(&env.Workspace.ID, &env.Person.ID))
	for name, content := range files {
		name = filepath.Join(env.Folder.Dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		must(t, os.WriteFile(name, []byte(content), 0o640))
	}
	return env
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func find(id string) *action.Action {
	all := New(redact.New([]string{knownSecret}), 1).Actions
	return all[slices.IndexFunc(all, func(a *action.Action) bool { return a.ID == id })]
}

func encode[In any](in In) string {
	encoded, _ := json.Marshal(in)
	return string(encoded)
}

// snapshot describes everything in a workspace.
func snapshot(t *testing.T, env action.Env) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(env.Folder.Dir, func(name string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		content, _ := os.ReadFile(name)
		if entry.Type() == fs.ModeSymlink {
			link, _ := os.Readlink(name)
			content = []byte(link)
		}
		all[strings.TrimPrefix(name, env.Folder.Dir)] = info.Mode().String() + " " + string(content)
		return err
	}))
	return all
}

func TestAnyChangesUndoneInReverseLeaveTheWorkspaceAsItWas(t *testing.T) {
	store, applied := openStore(t), 0
	defer func() {
		if applied == 0 {
			t.Error("no change was applied")
		}
	}()
	rapid.Check(t, func(r *rapid.T) {
		env := newWorkspace(t, store, map[string]string{"a": "one two", "d/a": "one\r\ntwo\r\n", "d/e/b": ""})
		must(t, os.Symlink("d/a", filepath.Join(env.Folder.Dir, "link")))
		name := rapid.SampledFrom([]string{"a", "b", "d", "./d/a", "d/e", "d/e/b", "x/y/z", "link", "a/b", ".", "../out", "d/../a"})
		words := rapid.SampledFrom([]string{"", "one", "two\n", "\x00", "文"})
		var undos []func()
		for range rapid.IntRange(1, 5).Draw(r, "changes") {
			call := rapid.SampledFrom([][2]string{
				{"write_file", encode(writeInput{name.Draw(r, "path"), words.Draw(r, "content")})},
				{"edit_file", encode(editInput{Path: name.Draw(r, "path"), Old: words.Draw(r, "old"), New: words.Draw(r, "new")})},
				{"move_file", encode(moveInput{name.Draw(r, "from"), name.Draw(r, "to")})},
				{"delete_file", encode(pathInput{name.Draw(r, "path")})},
			}).Draw(r, "call")
			a, before := find(call[0]), snapshot(t, env)
			preview, err := a.Preview(t.Context(), env, call[1])
			if !maps.Equal(before, snapshot(t, env)) {
				r.Fatalf("the preview of %v changed something", call)
			} else if err != nil {
				continue
			}
			outcome, err := a.Apply(t.Context(), env, call[1])
			if err != nil {
				r.Fatalf("%v was previewed, but failed: %v", call, err)
			}
			applied++
			undos = append(undos, func() {
				err := a.Restore(t.Context(), env, call[1], action.Saved{Before: preview.Before, Stamp: outcome.Stamp})
				if after := snapshot(t, env); err != nil || !maps.Equal(before, after) {
					r.Fatalf("undoing %v: %v\nbefore %q\nafter  %q", call, err, before, after)
				}
			})
		}
		for _, undo := range slices.Backward(undos) {
			undo()
		}
	})
}

func TestEditKeepsAFilesLineEndsAndRefusesToGuess(t *testing.T) {
	env := newEnv(t, map[string]string{"a": "\ufeffone\r\ntwo\r\ntwo\r\n"})
	if _, err := find("edit_file").Apply(t.Context(), env, encode(editInput{Path: "a", Old: "two", New: "2"})); err == nil || !strings.Contains(err.Error(), "2 times") {
		t.Fatalf("an ambiguous edit: %v", err)
	}
	_, err := find("edit_file").Apply(t.Context(), env, encode(editInput{Path: "a", Old: "one\ntwo", New: "1\n2"}))
	if got := snapshot(t, env)["/a"]; err != nil || got != "-rw-r----- \ufeff1\r\n2\r\ntwo\r\n" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestAFileWithAnyLineEndsIsSavedAtTheVersionThatItsPageShows(t *testing.T) {
	env := newEnv(t, map[string]string{"a": "\ufeffone\rtwo\r\n"})
	shown, err := workdir.With(env.Folder, func(root workdir.Root) (string, error) { return root.Text("a") })
	must(t, err)
	applied(t, env, "save_file", encode(saveInput{Path: "a", Content: "new", Version: versionOf(shown)}))
}

func TestAnUploadThatWouldBreakAnAssistantIsRefused(t *testing.T) {
	store, soul := openStore(t), "---\nname: Never closed\n"
	blob, err := store.StoreBlob(t.Context(), []byte(soul))
	must(t, err)
	in := uploadInput{Upload: feature.Upload{Name: "SOUL.md", Blob: blob, Size: int64(len(soul))}}
	_, err = find("upload_file").Preview(t.Context(), newWorkspace(t, store, nil), encode(in))
	if err == nil || !strings.Contains(err.Error(), "never closed") {
		t.Fatalf("got %v", err)
	}
}

func TestPagesOfAFileAddUpToIt(t *testing.T) {
	whole := strings.Repeat("文字 text 😀\n", 500)
	env := newEnv(t, map[string]string{"a": "\ufeff" + whole})
	var read string
	for more := true; more; {
		outcome, err := find("read_file").Apply(t.Context(), env, encode(readInput{"a", int64(len(read))}))
		must(t, err)
		var page string
		page, _, more = strings.Cut(outcome.Text, "\n[The file goes on")
		if read += page; len(outcome.Text) > env.PageBytes {
			t.Fatalf("a page of %d bytes", len(outcome.Text))
		}
	}
	if read != whole {
		t.Fatalf("read %d of %d bytes", len(read), len(whole))
	}
}

func TestWhatCannotBeReadAsTextIsRefusedWithTheCause(t *testing.T) {
	env := newEnv(t, map[string]string{"d/a.pdf": "%PDF-1.7\n", "big": strings.Repeat("x", 1<<20+1)})
	must(t, syscall.Mkfifo(filepath.Join(env.Folder.Dir, "pipe"), 0o600))
	for name, cause := range map[string]string{"d/a.pdf": "not text", "d": "a folder", "pipe": "not an ordinary file", "none": "does not exist"} {
		_, err := find("read_file").Apply(t.Context(), env, encode(readInput{Path: name}))
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), env.Folder.Dir) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if preview, err := find("delete_file").Preview(t.Context(), env, encode(pathInput{"big"})); err != nil || preview.Undoable {
		t.Errorf("deleting a file past the limit promises an undo: %v", err)
	}
}

func TestSearchIgnoresCaseAndMarksWhatOthersWrote(t *testing.T) {
	env := newEnv(t, map[string]string{"notes/Цапля.md": "x", "a": "one\nСерая ЦАПЛЯ\n", "inbox/b": "a stork", "task.md": "---\r\nOutside: true\r\n---\r\na crane"})
	must(t, os.Symlink("inbox", filepath.Join(env.Folder.Dir, "alias")))
	outcome, err := find("search_files").Apply(t.Context(), env, encode(searchInput{Query: "цапля"}))
	if want := "a:2: Серая ЦАПЛЯ\nnotes/Цапля.md"; err != nil || outcome.Text != want || outcome.From.IsOutside() {
		t.Fatalf("got %+v, %v", outcome, err)
	}
	for input, id := range map[string]string{
		encode(searchInput{Query: "stork"}): "search_files", encode(readInput{Path: "alias/b"}): "read_file",
		encode(searchInput{Query: "crane"}): "search_files", encode(readInput{Path: "task.md"}): "read_file",
	} {
		if outcome, err := find(id).Apply(t.Context(), env, input); err != nil || !outcome.From.IsOutside() {
			t.Errorf("%s: %+v, %v", id, outcome, err)
		}
	}
}

func TestSearchReadsLongFilesAndUTF16(t *testing.T) {
	env := newEnv(t, map[string]string{"d/long": strings.Repeat("hay\n", 20_000) + "Pin", "d/e/wide": "\xff\xfeP\x00I\x00N\x00", "d/z": "pin", "empty": ""})
	outcome, err := find("search_files").Apply(t.Context(), env, encode(searchInput{Query: "pIn"}))
	if want := "d/e/wide:1: PIN\nd/long:20001: Pin\nd/z:1: pin"; err != nil || outcome.Text != want {
		t.Fatalf("got %q, %v", outcome.Text, err)
	}
}

const knownSecret = "QZJXQZJXWWQZJXQZ"

func TestNoOffsetOrSearchShowsAPartOfASecret(t *testing.T) {
	key := "-----BEGIN PRIVATE " + "KEY-----\n" + strings.Repeat(strings.Repeat("QZJX", 16)+"\n", 3) + "-----END PRIVATE KEY-----\n"
	content := "one " + knownSecret + " two\n" + key + "three " + strings.Repeat("- ", 55) + knownSecret + strings.Repeat(" -", 56) + " four\n"
	env := newEnv(t, map[string]string{"a.txt": content})
	env.PageBytes = action.PageSlack + 40
	for offset := range len(content) {
		out, err := find("read_file").Apply(t.Context(), env, encode(readInput{"a.txt", int64(offset)}))
		if err != nil || strings.ContainsAny(out.Text, "QZJX") {
			t.Fatalf("at %d: %q, %v", offset, out.Text, err)
		}
	}
	for query, want := range map[string]string{"qzj": "Nothing matches", "two": "a.txt:1: one [redacted: secret] two", "four": "a.txt:7: "} {
		out, err := find("search_files").Apply(t.Context(), env, encode(searchInput{Query: query}))
		if err != nil || strings.ContainsAny(out.Text, "QZJX") || !strings.Contains(out.Text, want) {
			t.Fatalf("%s finds %q, %v", query, out.Text, err)
		}
	}
}

func TestNoGrantCoversAFileThatInstructionsLinkTo(t *testing.T) {
	env := newEnv(t, map[string]string{"CLAUDE.md": "", "kit/pdf/SKILL.md": "", "skills/own/SKILL.md": "", "notes/a.md": ""})
	must(t, os.Symlink("CLAUDE.md", filepath.Join(env.Folder.Dir, "AGENTS.md")))
	must(t, os.Symlink("../kit/pdf", filepath.Join(env.Folder.Dir, "skills/pdf")))
	for name, guarded := range map[string]bool{
		"AGENTS.md": true, "CLAUDE.md": true, "kit/pdf/SKILL.md": true, "skills/pdf/more.md": true, "soul.md": true, "personalities/new/SOUL.md": true,
		"notes/a.md": false, "kit/b.md": false, "skillset.md": false,
	} {
		preview, err := find("write_file").Preview(t.Context(), env, encode(writeInput{name, "x"}))
		if err != nil || preview.AlwaysAsks != guarded {
			t.Errorf("%s is guarded: %t, %v", name, preview.AlwaysAsks, err)
		}
	}
}
