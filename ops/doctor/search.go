package doctor

import (
	"context"
	"errors"

	"bridge/internal/text"
	"bridge/search/embed"
)

// meaning embeds a test text. It downloads nothing.
func (s checker) meaning(ctx context.Context) (string, error) {
	embedder := embed.New(s.Config, s.DB.Queries)
	if embedder == nil {
		return s.Say.Sprintf("search goes by words only, since search.model is off"), nil
	}
	defer embedder.Close()
	const sample = "Test."
	if name := s.Roles.Embedding; name != "" {
		// Unlike Query, Embed waits for a server to load its model.
		_, err := embedder.Embed(ctx, []string{sample})
		err = faultOr(err, text.Errorf("the server returned no embedding; give roles.embedding a model that embeds"))
		return s.Say.Sprintf("search by meaning works, with %s", s.Profiles[name].Model), err
	}
	_, err := embedder.Query(ctx, sample)
	if errors.Is(err, embed.ErrNotReady) {
		err = warning(text.Errorf("search goes by words only until the server has downloaded its model for meaning, about 220 MB"))
	}
	return s.Say.Sprintf("search by meaning works, with %s", s.Search.Model), err
}
