package embed

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"bridge/config"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/llm/models"
	"bridge/llm/openai"
)

const (
	// remoteBatch is the most texts in a request. Text Embeddings Inference takes no more by default.
	remoteBatch = 32
	// remoteBytes is the most that is sent of a text, since servers refuse one that exceeds the model's context.
	remoteBytes = 2000

	// A batch may have to wait for a server to load its model. An answer does not wait that long.
	batchTimeout, queryTimeout = 5 * time.Minute, 5 * time.Second
)

// remote embeds at the server of the profile that roles.embedding names.
type remote struct {
	settings config.LLM
	profile  models.Embedding
	q        *db.Queries
}

func newRemote(settings config.Config, q *db.Queries) remote {
	profile := models.NewEmbedding(settings, openai.NewEmbedder, redact.New(settings.Secrets()))
	return remote{settings.Profiles[settings.Roles.Embedding], profile, q}
}

func (r remote) Name() string { return "profile:" + r.settings.Model }
func (r remote) Local() bool  { return r.settings.Local }
func (remote) Close()         {}

func (r remote) Embed(ctx context.Context, texts []string) (all [][]float32, err error) {
	for batch := range slices.Chunk(texts, remoteBatch) {
		vectors, err := r.ask(ctx, batch, batchTimeout)
		if err != nil {
			return nil, err
		}
		all = append(all, vectors...)
	}
	return all, nil
}

func (r remote) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := r.ask(ctx, []string{text}, queryTimeout)
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (r remote) ask(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	sent := make([]string, len(texts))
	for i, text := range texts {
		// Redaction comes first, since a secret that is cut in two is no longer recognised.
		sent[i] = cmp.Or(strings.TrimSpace(head(r.profile.Redact(text), remoteBytes)), ".")
	}
	vectors, err := r.profile.Embed(ctx, r.q, sent)
	for _, vector := range vectors {
		normalise(vector)
	}
	return vectors, err
}
