package library

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestLibraryComesFromTheRelease(t *testing.T) {
	if _, err := exec.LookPath("bzip2"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip("bzip2, which makes the test's archive, is not on PATH")
	}
	content := t.TempDir()
	for name, data := range map[string]string{"libonnxruntime.1.28.2.dylib": "runtime", "libsherpa-onnx-c-api.dylib": "api", "README": ""} {
		if err := os.WriteFile(filepath.Join(content, name), []byte(data), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("libonnxruntime.1.28.2.dylib", filepath.Join(content, "libonnxruntime.dylib")); err != nil {
		t.Fatal(err)
	}
	archive, err := exec.Command("tar", "-cjf", "-", "-C", filepath.Dir(content), filepath.Base(content)).Output()
	if err != nil {
		t.Fatal(err)
	}
	github := http.NewServeMux()
	github.HandleFunc("/v"+Version+"/sherpa-onnx-v"+Version+"-test.tar.bz2", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) })
	server := httptest.NewServer(github)
	defer server.Close()
	url, out := server.URL, t.TempDir()
	t.Setenv("PATH", "")

	b := build{release: "test", releaseSum: fmt.Sprintf("%x", sha256.Sum256(archive))}
	if err := b.fetch(t.Context(), url, t.TempDir(), out, func(_, _ int64) {}); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(out)
	if data, _ := os.ReadFile(filepath.Join(out, "libonnxruntime.dylib")); string(data) != "runtime" || len(files) != 3 {
		t.Errorf("unpacked %v", files)
	}
	b.releaseSum = strings.Repeat("0", 64)
	if err := b.fetch(t.Context(), url, t.TempDir(), t.TempDir(), func(_, _ int64) {}); !strings.Contains(fmt.Sprint(err), "checksum") {
		t.Errorf("another archive gave %v", err)
	}
}
