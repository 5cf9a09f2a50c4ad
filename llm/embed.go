package llm

import "context"

// Embedder is a model that turns texts into vectors.
type Embedder interface {
	// Embed returns a vector for each text, in their order. No text may be empty. It tries once, and its error is an [*Error].
	Embed(ctx context.Context, texts []string) ([][]float32, Usage, error)
}
