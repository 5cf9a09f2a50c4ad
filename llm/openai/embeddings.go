package openai

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"bridge/config"
	"bridge/llm"
	"bridge/llm/internal/wire"
)

// NewEmbedder returns the configured model's /embeddings. It makes no request.
func NewEmbedder(settings config.LLM) llm.Embedder {
	settings.BaseURL = strings.TrimSuffix(settings.BaseURL, "/embeddings")
	return newModel(settings)
}

type embeddingsRequest struct {
	Model  string   `json:"model"`
	Input  []string `json:"input"`
	Format string   `json:"encoding_format"`
}

type embeddingsResponse struct {
	Data []struct {
		Index     int       `json:"index"`
		Embedding []float32 `json:"embedding"`
	} `json:"data"`
	Usage struct {
		Tokens int64 `json:"total_tokens"`
	} `json:"usage"`
}

func (m *model) Embed(ctx context.Context, texts []string) ([][]float32, llm.Usage, error) {
	body, _ := json.Marshal(embeddingsRequest{m.name, texts, "float"}) // Strings always encode.
	response, err := wire.Fetch[embeddingsResponse](ctx, m.client, http.MethodPost, m.base+"/embeddings", body)
	if err != nil {
		return nil, llm.Usage{}, err
	}
	usage, vectors := llm.Usage{Input: response.Usage.Tokens}, make([][]float32, len(texts))
	for i, entry := range response.Data {
		// An index of 0 that is taken already stands for one that the server has left out.
		if entry.Index == 0 && vectors[0] != nil {
			entry.Index = i
		}
		if entry.Index >= 0 && entry.Index < len(vectors) {
			vectors[entry.Index] = entry.Embedding
		}
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, usage, &llm.Error{Fault: llm.Empty, Detail: "the server did not return one vector for each text"}
		}
	}
	return vectors, usage, nil
}
