// Package embed turns texts into vectors, for search by meaning: on this machine, or at a profile's server.
package embed

import (
	"context"
	"math"
	"strings"

	"bridge/config"
	"bridge/db"
	"bridge/internal/text"
)

// Embedder turns texts into vectors of length 1. Of a long text it reads the first few hundred words.
type Embedder interface {
	// Name names the vectors' space. When it changes, all is embedded again.
	Name() string
	// Local reports whether texts stay on the owner's machines. If not, it is never sent a received file.
	Local() bool
	// Embed loads, and if need be fetches, the model. It is for background work.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// Query embeds one short text on the path of an answer. It goes ahead of background batches, and fails at once with
	// [ErrNotReady] if the model has not been fetched.
	Query(ctx context.Context, text string) ([]float32, error)
	Close()
}

// ErrNotReady says that the local model has not been fetched.
var ErrNotReady = text.Errorf("the model for search by meaning has not been downloaded yet")

// New returns the embedder that the settings describe, or nil if search by meaning is off. It starts no process and downloads
// nothing. A profile's calls count against the budget, through q.
func New(settings config.Config, q *db.Queries) Embedder {
	switch {
	case !settings.Search.ByMeaning():
		return nil
	case settings.Roles.Embedding != "":
		return newRemote(settings, q)
	}
	return newLocal()
}

// normalise scales a vector to length 1, in place.
func normalise(vector []float32) {
	var squares float64
	for _, x := range vector {
		squares += float64(x) * float64(x)
	}
	length := max(math.Sqrt(squares), 1e-12)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
}

// head returns the valid characters among the first size bytes of a text.
func head(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }
