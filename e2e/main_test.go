// Package e2e drives the built binary, as its users do.
package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"bridge/db/dbtest"
)

var binary, sharedCache string

func TestMain(m *testing.M) {
	// The tests mostly wait, so more run at once than there are cores.
	_ = flag.Set("test.parallel", "6")
	dir, err := os.MkdirTemp("", "bridge-e2e-")
	if err == nil {
		// Some tests run it as another user.
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		panic(err)
	}
	binary, sharedCache = filepath.Join(dir, "bridge"), filepath.Join(dir, "cache")
	if err := os.Mkdir(sharedCache, 0o700); err != nil {
		panic(err)
	}
	code := dbtest.Run(m)
	os.RemoveAll(dir)
	os.Exit(code)
}

var build = sync.OnceValue(func() error {
	// go test reuses a result unless a file that the test looked at has changed.
	err := filepath.WalkDir("..", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && name != ".." {
			return fs.SkipDir
		}
		_, _ = os.Stat(name)
		return nil
	})
	if out, buildErr := exec.Command("go", "build", "-ldflags=-w", "-o", binary, "bridge/cmd/bridge").CombinedOutput(); buildErr != nil {
		return fmt.Errorf("%w: %s", buildErr, out)
	}
	return err
})

// skipUnlessCI skips a test that lacks an outside part. CI has them all.
func skipUnlessCI(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}
