package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestProgressIsShownAgainstTheFilesSize(t *testing.T) {
	file := filepath.Join(t.TempDir(), "backup.zip")
	must(t, os.WriteFile(file, make([]byte, 1000), 0o600))
	var shown []int64
	report := scaledProgress(file, func(done, total int64) { shown = append(shown, done, total) })
	report(500, 2000)
	report(500, 0) // a backup that replaces the file
	if want := []int64{250, 1000, 500, 0}; !slices.Equal(shown, want) {
		t.Errorf("got %v, want %v", shown, want)
	}
}
