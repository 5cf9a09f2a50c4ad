package models

import (
	"context"

	"bridge/config"
	"bridge/db"
	"bridge/internal/redact"
	"bridge/llm"
)

// Embedding is the profile that roles.embedding names.
type Embedding struct {
	profile *Profile
	model   llm.Embedder
}

// NewEmbedding opens that profile.
func NewEmbedding(settings config.Config, open func(config.LLM) llm.Embedder, redactor *redact.Redactor) Embedding {
	name := settings.Roles.Embedding
	set := &Set{budget: settings.Budget, zone: settings.Location(), redactor: redactor}
	return Embedding{&Profile{Name: name, LLM: settings.Profiles[name], set: set}, open(settings.Profiles[name])}
}

// Redact returns a text without its secrets.
func (e Embedding) Redact(text string) string { return e.profile.set.redactor.Text(text) }

// Embed is [llm.Embedder.Embed], and may also fail with [ErrBudget].
func (e Embedding) Embed(ctx context.Context, q *db.Queries, texts []string) ([][]float32, error) {
	if err := e.profile.set.checkBudget(ctx, q); err != nil {
		return nil, err
	}
	sent := make([]string, len(texts))
	for i, text := range texts {
		sent[i] = e.Redact(text)
	}
	vectors, usage, err := e.model.Embed(ctx, sent)
	Record(ctx, q, e.profile.Usage(usage, db.Dialog{}, 0))
	return vectors, err
}
