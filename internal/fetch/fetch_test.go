package fetch

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	content = bytes.Repeat([]byte("0123456789"), 1000)
	sum     = fmt.Sprintf("%x", sha256.Sum256(content))
)

func serveContent(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

// download starts from a file that holds have, and returns the ranges that were asked for.
func download(t *testing.T, have []byte, handler http.HandlerFunc) (ranges []string, err error) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		ranges = append(ranges, r.Header.Get("Range"))
		mu.Unlock()
		handler(w, r)
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, have, 0o644); err != nil {
		t.Fatal(err)
	}
	err = Download(t.Context(), strings.Replace(server.URL, "//", "//me:hunter2@", 1), sum, path, func(done, total int64) {
		if done > total {
			t.Errorf("progress is %d of %d", done, total)
		}
	})
	got, _ := os.ReadFile(path)
	if err == nil && !bytes.Equal(got, content) || errors.Is(err, ErrHash) && got != nil {
		t.Errorf("%d bytes were left after the result %v", len(got), err)
	}
	server.Close()
	return ranges, err
}

func TestDownloadStartsFromWhatIsThere(t *testing.T) {
	for name, c := range map[string]struct {
		have []byte
		want []string
	}{
		"nothing": {nil, []string{""}},
		"a part":  {content[:400], []string{"bytes=400-"}},
		"all":     {content, []string{"bytes=10000-"}},
		"rubbish": {[]byte("junk"), []string{"bytes=4-", ""}},
	} {
		if got, err := download(t, c.have, serveContent); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("with %s: asked for %q: %v", name, got, err)
		}
	}
	if _, err := download(t, content[:400], func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "10000")
		_, _ = w.Write(content)
	}); err != nil {
		t.Errorf("from a server without ranges: %v", err)
	}
}

func TestStalledDownloadResumes(t *testing.T) {
	defer func(usual time.Duration) { stall = usual }(stall)
	stall = time.Second
	ranges, err := download(t, nil, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			serveContent(w, r)
			return
		}
		w.Header().Set("Content-Length", "10000")
		_, _ = w.Write(content[:3000])
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	if err != nil || !slices.Contains(ranges, "bytes=3000-") {
		t.Errorf("asked for %q: %v", ranges, err)
	}
}

func TestFailedDownloadSaysWhy(t *testing.T) {
	if _, err := download(t, nil, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("other")) }); !errors.Is(err, ErrHash) {
		t.Errorf("another file gave %v", err)
	}
	if ranges, err := download(t, nil, http.NotFound); len(ranges) != 1 || !strings.Contains(fmt.Sprint(err), "404") {
		t.Errorf("a refusal gave %v after %d requests", err, len(ranges))
	}
	ranges, err := download(t, nil, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if len(ranges) != attempts || err == nil || strings.Contains(err.Error(), "me:") {
		t.Errorf("a broken server gave %v after %d requests", err, len(ranges))
	}
}

func TestFailedInstallLeavesOnlyItsDownloads(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "cache", "model")
	err := Install(t.Context(), folder, nil, func(downloads, out string) error {
		return errors.Join(os.WriteFile(downloads+"/part", nil, 0o644), os.WriteFile(out+"/half", nil, 0o644), errors.New("cut"))
	})
	if err == nil || Installed(folder) {
		t.Fatalf("a failed build was installed: %v", err)
	}
	if err := Install(t.Context(), folder, nil, func(downloads, out string) error { return os.Rename(downloads+"/part", out+"/whole") }); err != nil {
		t.Fatal(err)
	}
	if left, _ := filepath.Glob(folder + "*/*"); !slices.Equal(left, []string{folder + "/whole"}) {
		t.Errorf("the cache holds %q", left)
	}
}

// Each Install opens the lock file for itself, so goroutines contend as processes do.
func TestOneOfManyInstallersBuilds(t *testing.T) {
	const installers = 4
	folder := filepath.Join(t.TempDir(), "model")
	var builds atomic.Int32
	var group, waiting sync.WaitGroup
	waiting.Add(installers - 1)
	for range installers {
		group.Go(func() {
			err := Install(t.Context(), folder, waiting.Done, func(_, _ string) error {
				if builds.Add(1) == 1 {
					waiting.Wait()
				}
				return nil
			})
			if err != nil || !Installed(folder) {
				t.Errorf("not installed: %v", err)
			}
		})
	}
	if group.Wait(); builds.Load() != 1 {
		t.Errorf("%d builds", builds.Load())
	}
}
