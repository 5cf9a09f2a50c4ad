package model

import (
	"encoding/json"
	"hash/crc32"
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// EmbeddingName is the one model that /embeddings takes.
const EmbeddingName = "fake-embedding"

type embeddingsRequest struct {
	Model  string   `json:"model"`
	Input  []string `json:"input"`
	Format string   `json:"encoding_format"`
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

type embeddingsResponse struct {
	Data  []embedding `json:"data"`
	Usage struct {
		Prompt int `json:"prompt_tokens"`
		Total  int `json:"total_tokens"`
	} `json:"usage"`
}

// Embedded returns the texts that /embeddings has accepted, oldest first.
func (s *Server) Embedded() (texts []string) {
	s.monitor.Do(func() { texts = slices.Clone(s.embedded) })
	return texts
}

// embed answers with counts of words, so texts that share words are near. As the API allows, the vectors are out of order,
// and not of length 1.
func (s *Server) embed(w http.ResponseWriter, r *http.Request) {
	in, err := readEmbeddings(r)
	if err != nil {
		s.monitor.Do(func() { s.refusals = append(s.refusals, err.Error()) })
		refuse(w, s.provider.refusal(err))
		return
	}
	s.monitor.Do(func() { s.embedded = append(s.embedded, in.Input...) })
	var out embeddingsResponse
	for i, text := range slices.Backward(in.Input) {
		vector := make([]float32, 256)
		vector[0] = 0.01 // No real vector is all zeros.
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			vector[byte(crc32.ChecksumIEEE([]byte(word)))]++
		}
		out.Data = append(out.Data, embedding{i, vector})
		out.Usage.Prompt += len(text)/4 + 1
	}
	out.Usage.Total = out.Usage.Prompt
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(out)
}

// readEmbeddings holds a request to OpenAI's rules, and to the small limits of local servers.
func readEmbeddings(r *http.Request) (in embeddingsRequest, err error) {
	const maxTexts, maxTokens = 32, 512
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(&in); {
	case err != nil:
		return in, err
	case in.Model != EmbeddingName:
		return in, refusal{http.StatusNotFound, "model_not_found", "The model `" + in.Model + "` does not exist"}
	case in.Format != "" && in.Format != "float":
		return in, refuseWith("encoding_format must be float")
	case len(in.Input) == 0 || len(in.Input) > maxTexts:
		return in, refuseWith("input must have from 1 to %d texts", maxTexts)
	case slices.Contains(in.Input, ""):
		return in, refuseWith("input cannot be an empty string")
	case slices.ContainsFunc(in.Input, func(text string) bool { return len(text)/4 > maxTokens }):
		return in, refuseWith("the input length exceeds the context length")
	}
	return in, nil
}
