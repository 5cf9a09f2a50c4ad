package local

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

func TestProgramsMatchTheClusterVersion(t *testing.T) {
	var p programs
	for _, version := range []string{"14.9", "17.2 (Debian 17.2-1)", "16beta1"} {
		dir := must(filepath.EvalSymlinks(t.TempDir()))
		for _, name := range []string{"initdb", "postgres"} {
			script := fmt.Sprintf("#!/bin/sh\necho '%s (PostgreSQL) %s'\n", name, version)
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
		}
		p.dirs = append(p.dirs, dir)
	}
	for want, dir := range map[int]string{0: p.dirs[1], 17: p.dirs[1], 16: p.dirs[2]} {
		if got, _, err := p.find(t.Context(), want, nil); got != dir || err != nil {
			t.Errorf("version %d: got %s, %v; want %s", want, got, err, dir)
		}
	}
}

func TestDownloadThatIsNotThePinnedBuildIsRefused(t *testing.T) {
	t.Parallel()
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, string(pinned[newestMajor])) {
			t.Errorf("asked for %s", r.URL.Path)
		}
		_, _ = io.WriteString(w, "something else")
	}))
	defer mirror.Close()
	_, err := attach(t.Context(), newHome(t), programs{download: embedded.DownloadProvider{CacheDir: t.TempDir(), BaseURL: mirror.URL}})
	wantError(t, err, "SHA-256", "package manager", "database.url")
}
