package ollama

import (
	"context"
	"errors"
	"strings"

	"bridge/internal/plainjson"
	"bridge/internal/text"
	"bridge/llm/internal/wire"
)

// rootOf returns the address of Ollama's own API, given that of its OpenAI-compatible one.
func rootOf(baseURL string) string {
	root := strings.TrimSuffix(strings.TrimRight(baseURL, "/"), "/chat/completions")
	return strings.TrimSuffix(root, "/v1")
}

func version(ctx context.Context, client *wire.Client, root string) (string, error) {
	server, err := wire.Get[struct{ Version string }](ctx, client, root+"/api/version")
	return server.Version, err
}

// Runs reports whether Ollama answers at an address.
func Runs(ctx context.Context, baseURL string) bool {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	found, _ := version(ctx, wire.NewBearerClient(""), rootOf(baseURL))
	return found != ""
}

// pullEvent is a line of the answer to a pull. Its sizes are those of one of the model's files.
type pullEvent struct {
	Status, Digest, Error string
	Total, Completed      int64
}

// Pull has Ollama download a model from its library. Ollama keeps what it has, so that the next pull resumes.
func Pull(ctx context.Context, baseURL, name string, progress func(done, total int64)) error {
	files := map[string]pullEvent{}
	var done, total int64
	for event, err := range wire.Follow[pullEvent](ctx, wire.NewBearerClient(""), rootOf(baseURL)+"/api/pull", nameOnly(name)) {
		switch {
		case err != nil:
			return err
		case event.Error != "":
			return errors.New(text.Line(event.Error, 300))
		case event.Status == "success":
			return nil
		case event.Digest != "":
			before := files[event.Digest]
			files[event.Digest] = event
			done, total = done+event.Completed-before.Completed, total+event.Total-before.Total
			progress(done, total)
		}
	}
	return text.Errorf("Ollama stopped before the download was complete")
}

// nameOnly is a request that has nothing but a model's name.
func nameOnly(name string) []byte { return []byte(`{"model":` + plainjson.String(name) + "}") }
