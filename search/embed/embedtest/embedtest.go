// Package embedtest gives tests the local model. A test program that imports it also serves as the model's worker.
package embedtest

import (
	"errors"
	"os"
	"slices"
	"testing"

	"bridge/config"
	"bridge/search/embed"
)

func init() {
	if slices.Equal(os.Args[1:], []string{embed.WorkerCommand}) {
		_ = embed.ServeWorker(os.Stdin, os.Stdout) // The reply has any fault.
		os.Exit(0)
	}
}

// Real returns the local model, from the user's cache. Only CI downloads it; elsewhere a test skips without it.
func Real(t testing.TB) embed.Embedder {
	t.Helper()
	e := embed.New(config.Config{}, nil)
	t.Cleanup(e.Close)
	_, err := e.Query(t.Context(), "")
	if errors.Is(err, embed.ErrNotReady) {
		if os.Getenv("CI") == "" {
			t.Skip("the model for search by meaning is not in the cache; set CI=1 to download it")
		}
		_, err = e.Embed(t.Context(), nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}
