package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// releasedCommit is the release that people upgrade from.
const releasedCommit = "c3b6482951e4a38230853fcb60492746cfeeaedf"

var errNoHistory = errors.New("this test needs git, and a clone that has commit " + releasedCommit)

// buildRelease returns a folder in the user's cache with the release's source, and its binary "bridge".
var buildRelease = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "bridge-releases", releasedCommit)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	if exec.Command("git", "cat-file", "-e", releasedCommit).Run() != nil {
		return "", errNoHistory
	}
	// The folder gets its name only once it is whole.
	draft := fmt.Sprint(folder, "-", os.Getpid())
	if err := os.MkdirAll(draft, 0o700); err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	archive := filepath.Join(draft, "source.tar")
	for _, step := range [][]string{
		{"git", "-C", "..", "archive", "-o", archive, releasedCommit},
		{"tar", "-xf", archive, "-C", draft},
		{"go", "build", "-C", draft, "-buildvcs=false", "-ldflags=-w", "-o", "bridge", "./cmd/bridge"},
	} {
		if out, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("%v: %w: %s", step, err, out)
		}
	}
	if err := os.Rename(draft, folder); err != nil && !errors.Is(err, os.ErrExist) { // Another run may have been first.
		return "", err
	}
	return folder, nil
})

// release is the released Bridge, on a test's home.
type release struct {
	b      *bridge
	folder string
}

func (b *bridge) release() release {
	b.t.Helper()
	folder, err := buildRelease()
	if errors.Is(err, errNoHistory) {
		skipUnlessCI(b.t, err.Error())
	}
	succeed(b.t, err)
	return release{b, folder}
}

func (r release) command(args ...string) *exec.Cmd {
	cmd := r.b.command(args...)
	cmd.Path = filepath.Join(r.folder, "bridge")
	// The release refuses a variable for a setting that it lacks.
	cmd.Env = slices.DeleteFunc(slices.Clone(cmd.Env), func(v string) bool { return strings.HasPrefix(v, "BRIDGE_SEARCH_") })
	return cmd
}

// ends runs a command, checks its exit code, and returns its output.
func (r release) ends(code int, stdin string, args ...string) string {
	r.b.t.Helper()
	cmd := r.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.b.t.Fatalf("the release's %v: %v: %s", args, err, out)
	}
	return string(out)
}

// start makes the release the home's server.
func (r release) start() {
	b, server := r.b, r.command("serve")
	b.t.Helper()
	server.Stdout, server.Stderr = &b.log, &b.log
	succeed(b.t, server.Start())
	b.server = server
	b.t.Cleanup(func() {
		if server.ProcessState == nil {
			b.stop()
		}
	})
	b.log.wait(b.t, 0, "msg=listening")
}

func TestOlderBinaryRefusesANewerDatabaseByName(t *testing.T) {
	b := newBridge(t)
	old, file := b.release(), filepath.Join(t.TempDir(), "bridge.zip")
	b.ends(0, []string{"do", "list_files"})
	before := b.dump()
	for _, args := range [][]string{{"serve"}, {"chat", "/status"}, {"do", "list_files"}} {
		want(t, "the release's refusal", old.ends(1, "", args...), "its schema is version", "knows only 10.", "upgrade Bridge")
	}
	old.ends(0, "", "backup", file) // A backup copies whatever tables it finds, and records their version.
	if b.dump() != before {
		t.Error("the release has changed a database that it refused")
	}

	b.sql(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	for _, args := range [][]string{{"serve"}, {"chat", "/status"}, {"do", "list_files"}, {"doctor"}} {
		b.ends(1, args, "its schema is version 9999.", "upgrade Bridge")
	}

	b.moveOut()
	want(t, "the release's refusal", old.ends(1, "", "restore", file), "newer Bridge")
	b.ends(0, []string{"restore", file})
}

var (
	firstCell  = regexp.MustCompile("(?m)^\\| `([^` ]+)")
	cliEntry   = regexp.MustCompile(`(?m)^## (bridge(?: [a-z]+)*)|^ +(?:(-\w), )?(--[a-z-]+)`)
	actionRow  = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| `\\{(.*?)\\}`")
	routeInUse = regexp.MustCompile("`(?:([A-Z]+) )?(/api/[^`? ]+|/metrics|/healthz|/readyz)")
)

func sourceFile(t *testing.T, root, name string) string {
	content, err := os.ReadFile(filepath.Join(root, name))
	succeed(t, err)
	return string(content)
}

func manualPage(t *testing.T, root, name string) string {
	return sourceFile(t, root, "docs/"+name+".md")
}

// referenceNames lists the settings, commands, flags, actions and input fields in the generated pages of a source tree.
// It also lists the fields that an action requires.
func referenceNames(t *testing.T, root string) (names, required []string) {
	for _, page := range []string{"settings", "commands", "actions"} {
		for _, match := range firstCell.FindAllStringSubmatch(manualPage(t, root, page), -1) {
			names = append(names, page+": "+match[1])
		}
	}
	var command string
	for _, match := range cliEntry.FindAllStringSubmatch(manualPage(t, root, "cli"), -1) {
		if match[1] != "" {
			command = match[1]
		}
		names = append(names, "cli: "+command+" "+match[2], "cli: "+command+" "+match[3])
	}
	for _, match := range actionRow.FindAllStringSubmatch(manualPage(t, root, "actions"), -1) {
		for field := range strings.FieldsSeq(strings.ReplaceAll(match[2], ",", " ")) {
			name, optional := strings.CutSuffix("actions: "+match[1]+" "+field, "?")
			if names = append(names, name); !optional {
				required = append(required, name)
			}
		}
	}
	return slices.Compact(names), required
}

// Today's pages stand for the code, since TestReferencesAreCurrent holds them to it.
func TestUpgradeKeepsEverySettingCommandAndAction(t *testing.T) {
	released, wasRequired := referenceNames(t, newHome(t).release().folder)
	today, required := referenceNames(t, "..")
	want(t, "the release's names", strings.Join(released, "\n"),
		"settings: llm.model", "commands: /undo", "cli: bridge do --yes", "cli: bridge secret set", "actions: edit_file all")
	for _, name := range released {
		if !slices.Contains(today, name) {
			t.Errorf("%s is gone; restore it, or give the gain and the upgrade step in CHANGELOG.md and exempt it here", name)
		}
	}
	for _, name := range required {
		action := name[:strings.LastIndex(name, " ")]
		if slices.Contains(released, action) && !slices.Contains(wasRequired, name) {
			t.Errorf("%s is now required, which breaks the release's calls", name)
		}
	}
}

func TestUpgradeKeepsEveryRoute(t *testing.T) {
	b := newBridge(t)
	folder := b.release().folder
	b.set("BRIDGE_HTTP_TOKEN="+apiToken, "BRIDGE_MODULES_CALENDAR_ENABLED=true")
	b.start()
	document := decoded[struct {
		Paths map[string]map[string]struct{}
	}](t, b.fetch(200, "GET", "/api/openapi.json", ""))
	pages := manualPage(t, folder, "api") + manualPage(t, folder, "tasks") + manualPage(t, folder, "calendar")
	routes := routeInUse.FindAllStringSubmatch(pages, -1)
	if len(routes) < 15 {
		t.Fatalf("only these routes were found in the release's pages: %q", routes)
	}
	for _, route := range routes {
		method, path := cmp.Or(route[1], "GET"), route[2]
		if _, described := document.Paths[path][strings.ToLower(method)]; !described {
			b.fetch(200, method, path, "")
		}
	}
}

// A migration runs once, so a home of the release would never get a change to one that it has.
func TestUpgradeLeavesTheReleasesMigrationsAlone(t *testing.T) {
	folder := newHome(t).release().folder
	released, err := fs.Glob(os.DirFS(folder), "db/migrations/*.sql")
	if len(released) == 0 {
		t.Fatal("the release has no migrations", err)
	}
	for _, name := range released {
		if sourceFile(t, folder, name) != sourceFile(t, "..", name) {
			t.Errorf("%s has changed since the release", name)
		}
	}
}
