package e2e

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"bridge/db"
	"bridge/db/dbtest"
	"bridge/e2e/fake/telegram"
)

// ends runs a command, and checks its exit code and the texts.
func (b *bridge) ends(code int, args []string, texts ...string) {
	b.t.Helper()
	r := b.run("", args...)
	if r.code != code {
		b.t.Fatalf("%v: %+v", args, r)
	}
	want(b.t, fmt.Sprint(args), r.stdout+r.stderr, texts...)
}

// moveOut goes to an empty home, and an empty database whose role is no superuser.
func (b *bridge) moveOut() {
	b.home, b.database = filepath.Join(b.t.TempDir(), "home"), dbtest.URL(b.t)
	address, _ := url.Parse(b.database)
	role := address.Path[1:]
	b.sql(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD 'a-password'; GRANT CREATE ON SCHEMA public TO %[1]s", role))
	address.User = url.UserPassword(role, "a-password")
	b.set("BRIDGE_HOME="+b.home, "BRIDGE_DATABASE_URL="+address.String())
}

func succeed(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestRestoredBridgeGoesOnWhereTheBackupWasTaken(t *testing.T) {
	b, tg, owner := onTelegram(t)
	member := newUser(t, tg, 2)
	b.write("old.txt", "before")
	b.write("../.gitignore", "loose")
	b.write("junk/large", strings.Repeat("x", 2<<20))
	b.write("junk/caf\xe9.txt", "x")
	succeed(t, os.Symlink("/etc/hostname", b.path("junk/link")),
		os.WriteFile(filepath.Join(b.home, "bridge.toml"), []byte("[database]\r\nurl = \""+b.database+"\"\r\n"), 0o600))
	receipt := owner.confirm(writing("old.txt", "after"))
	owner.sees("Results:")
	card := owner.propose(`call delete_file {"path":"junk"}`)
	owner.ask("/remind tea tomorrow at 4", "tea")
	b.model.Script(hang)
	member.say("unfinished")
	b.model.Wait(t, asked("unfinished"))

	file := filepath.Join(t.TempDir(), "bridge.zip")
	b.ends(1, []string{"backup", b.path("bridge.zip")}, "inside a workspace")
	b.ends(1, []string{"backup", b.path("old.txt")}, "not a Bridge backup")
	b.ends(0, []string{"backup", file, "--without-key"}, "key is NOT in it")
	b.ends(0, []string{"backup", file}, "key IS in it")
	if info, err := os.Stat(file); err != nil || info.Mode() != 0o600 {
		t.Fatal(info, err)
	}
	b.ends(1, []string{"restore", file}, "already holds data")
	b.kill()
	b.set("BRIDGE_HOME=" + t.TempDir())
	b.ends(1, []string{"restore", file}, "database already holds data")

	b.moveOut()
	b.ends(0, []string{"restore", file}, "Undo work", "commented out")
	if target, err := os.Readlink(b.path("junk/link")); target != "/etc/hostname" {
		t.Fatal(target, err)
	}
	b.wantFile("junk/caf\xe9.txt", "x")
	b.wantFile("../.gitignore", "loose")
	b.sql(`UPDATE reminders SET due_at = now(); UPDATE river_job SET scheduled_at = now() WHERE state = 'scheduled'`)
	b.model.Script(obey)
	b.start()
	member.sees("You said", "unfinished")
	owner.sees("⏰ tea")
	owner.press(card, "Confirm")
	owner.sees("Deleted junk")
	b.wantFile("junk/caf\xe9.txt", absent)
	owner.press(receipt, "Undo")
	owner.sees("Undone:")
	b.wantFile("old.txt", "before")
}

// repack copies a backup with a sound checksum, with changed entries and further ones.
func repack(t *testing.T, file string, change func(name, content string) string, add func(*zip.Writer)) string {
	from, err := zip.OpenReader(file)
	succeed(t, err)
	defer from.Close()
	var out bytes.Buffer
	to := zip.NewWriter(&out)
	for _, entry := range from.File {
		r, err := entry.Open()
		succeed(t, err)
		content, readErr := io.ReadAll(r)
		w, err := to.CreateHeader(new(entry.FileHeader))
		succeed(t, readErr, err)
		_, _ = io.WriteString(w, change(entry.Name, string(content)))
	}
	add(to)
	succeed(t, to.Close())
	sum, changed := sha256.Sum256(out.Bytes()), filepath.Join(t.TempDir(), "changed.zip")
	succeed(t, os.WriteFile(changed, append(out.Bytes(), sum[:]...), 0o600))
	return changed
}

func TestFailedRestoreLeavesNothingAndCanBeTriedAgain(t *testing.T) {
	b := newBridge(t)
	b.ends(0, []string{"do", "write_file", `{"path":"a.txt","content":"kept"}`, "--yes"})
	dir := t.TempDir()
	file, keyless, flipped := filepath.Join(dir, "a.zip"), filepath.Join(dir, "b.zip"), filepath.Join(dir, "c.zip")
	b.ends(0, []string{"backup", file})
	b.ends(0, []string{"backup", keyless, "--without-key"})
	content, err := os.ReadFile(file)
	succeed(t, err)
	content[len(content)/2] ^= 1
	succeed(t, os.WriteFile(flipped, content, 0o600))

	replacing := func(entry, pattern, with string) string {
		return repack(t, file, func(name, content string) string {
			if name != entry {
				return content
			}
			return regexp.MustCompile(pattern).ReplaceAllString(content, with)
		}, func(*zip.Writer) {})
	}
	outside := t.TempDir()
	adding := func(name string) string {
		return repack(t, file, func(_, content string) string { return content }, func(to *zip.Writer) {
			link := &zip.FileHeader{Name: "workspaces/main/link"}
			link.SetMode(fs.ModeSymlink)
			w, _ := to.CreateHeader(link)
			_, _ = io.WriteString(w, outside)
			_, _ = to.Create(name)
		})
	}
	b.moveOut()
	for _, bad := range [][2]string{
		{flipped, "damaged"},
		{keyless, "needs the secret key"},
		{replacing("bridge-backup.json", `"bridge":\d+`, `"bridge":9999`), "newer Bridge"},
		{replacing("database/people", `(?s)\n.*`, "\n"), "foreign key"},
		{adding("workspaces/../../escaped"), "escapes"},
		{adding("workspaces/main/link/escaped"), "escapes"},
	} {
		b.ends(1, []string{"restore", bad[0]}, bad[1])
		for _, folder := range []string{b.home, outside} {
			_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() {
					t.Errorf("after %q, %s is left", bad[1], path)
				}
				return nil
			})
		}
	}
	b.ends(0, []string{"restore", keyless, "--without-key"}, "cannot be undone")
	b.wantFile("a.txt", "kept")
}

func TestOlderSchemaIsRestoredIntoBridgesOwnPostgreSQL(t *testing.T) {
	b := newBridge(t).unmigrated()
	pool, err := db.Connect(t.Context(), b.database)
	succeed(t, err)
	defer pool.Close()
	succeed(t, db.MigrateTo(t.Context(), pool, db.Version{Bridge: 1, River: db.KnownVersion().River - 2}))
	b.sql(`INSERT INTO people (name, is_owner) VALUES (E'Zoë\t\\N', true);
		INSERT INTO workspaces (folder, name, person_id) VALUES ('/srv/notes', 'notes', 1); CREATE TABLE guests AS SELECT 1`)
	file := filepath.Join(t.TempDir(), "old.zip")
	b.set("BRIDGE_SECRET_KEY=" + strings.Repeat("k", 32))
	b.ends(0, []string{"backup", file}, "/srv/notes are NOT in it", "same BRIDGE_SECRET_KEY")
	b.withDatabase(func(ctx context.Context, conn *pgx.Conn) error {
		if version, err := db.ReadVersion(ctx, conn); err != nil || version.Bridge != 1 {
			return fmt.Errorf("the backup changed the schema to %v: %w", version, err)
		}
		return nil
	})

	b.unset("BRIDGE_DATABASE_URL")
	b.set("BRIDGE_HOME=" + filepath.Join(t.TempDir(), "home"))
	b.ends(1, []string{"backup", file}, "has no database")
	b.ends(0, []string{"restore", file}, `"guests" is not Bridge's`, "/srv/notes")
	tg := telegram.New(t)
	b.connect(tg, 1, 2)
	b.start()
	owner := newUser(t, tg, 1)
	owner.ask(`call remember {"text":"likes tea"}`, "Results:")
	owner.ask("/people", "Zoë")
}

func TestBackupIsRefusedIfItWouldLeakOrLackAWorkspace(t *testing.T) {
	b, _, owner := onTelegram(t)
	adopted := t.TempDir()
	owner.ask("hello", "You said")
	b.sql(fmt.Sprintf(`UPDATE workspaces SET folder = '%s' WHERE id = 1`, adopted))
	b.ends(1, []string{"backup", filepath.Join(adopted, "bridge.zip")}, "inside a workspace")
	succeed(t, os.Symlink(filepath.Join(adopted, "unmounted"), b.path("../elsewhere")))
	b.ends(1, []string{"backup", filepath.Join(t.TempDir(), "bridge.zip")}, "leads nowhere")
}
