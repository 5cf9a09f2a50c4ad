package local

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"

	"bridge/internal/progress"
	"bridge/internal/text"
)

const oldestMajor, newestMajor = 15, 18

var pinned = map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}

// programs says where PostgreSQL's programs may come from.
type programs struct {
	// dirs may hold an installation. The first that fits is used.
	dirs     []string
	download embedded.DownloadProvider
}

func systemPrograms() programs {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches) // newest first
		dirs = append(dirs, matches...)
	}
	cache, err := os.UserCacheDir()
	if err != nil || os.Geteuid() == 0 {
		// PostgreSQL finds its files by their real path, and root's own folder is closed to it.
		cache = systemCacheDir
	}
	return programs{dirs: dirs, download: embedded.DownloadProvider{
		CacheDir: filepath.Join(cache, "bridge-postgres"),
		Client:   &http.Client{Timeout: 30 * time.Minute, Transport: progress.Transport(text.Local().Sprintf("Downloading PostgreSQL"))},
	}}
}

// find returns a folder of programs that the account can run, and their major version. That is
// the wanted one, or any supported one if want is zero.
func (p programs) find(ctx context.Context, want int, account *syscall.Credential) (string, int, error) {
	for _, dir := range p.dirs {
		// Links on the PATH may lead to different versions, so both programs come from one folder.
		initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
		if err != nil || !filepath.IsAbs(initdb) {
			continue
		}
		bin := filepath.Dir(initdb)
		if major, err := programVersion(ctx, bin, account); err == nil && major >= oldestMajor && (want == 0 || major == want) {
			return bin, major, nil
		}
	}
	major := cmp.Or(want, newestMajor)
	bin, err := p.fetch(ctx, major, account)
	if err != nil {
		need := fmt.Sprintf("PostgreSQL %d or newer", oldestMajor)
		if want != 0 {
			need = fmt.Sprintf("PostgreSQL %d, which made this database,", want)
		}
		return "", 0, fmt.Errorf("%s is not installed and could not be downloaded (%w); "+
			"install it with your package manager, or set database.url", need, err)
	}
	return bin, major, nil
}

// fetch returns the pinned build, from the cache if it is there.
func (p programs) fetch(ctx context.Context, major int, account *syscall.Credential) (string, error) {
	version, ok := pinned[major]
	if !ok {
		return "", fmt.Errorf("only versions %d to %d are pinned", oldestMajor, newestMajor)
	}
	request := embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	cached := p.download
	cached.Offline = true
	installation, err := cached.Acquire(ctx, request)
	if err != nil {
		slog.Info("downloading PostgreSQL", "version", version, "folder", p.download.CacheDir)
		if installation, err = p.download.Acquire(ctx, request); err != nil {
			return "", err
		}
	}
	// The lease only guards against pruning, and nothing prunes this cache.
	if err := installation.Release(); err != nil {
		return "", err
	}
	if account != nil {
		if err := publish(p.download.CacheDir); err != nil {
			return "", err
		}
	}
	bin := filepath.Join(installation.Dir, "bin")
	if _, err := programVersion(ctx, bin, account); err != nil {
		return "", fmt.Errorf("%w; the downloaded build needs %s", err, downloadNeeds)
	}
	return bin, nil
}

// publish lets every account read and run the downloaded programs.
func publish(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		readAndRun := info.Mode() & 0o500
		return os.Chmod(path, info.Mode()|readAndRun>>3|readAndRun>>6)
	})
}

func programVersion(ctx context.Context, bin string, account *syscall.Credential) (int, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "postgres"), "--version")
	isolate(cmd, account)
	output, err := cmd.Output()
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", cmd.Path, err)
	}
	var major int
	_, err = fmt.Sscanf(string(output), "postgres (PostgreSQL) %d", &major)
	return major, err
}
