package ollama_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"bridge/e2e/fake/model"
	"bridge/llm/ollama"
)

func TestAPullAddsUpItsFilesAndEndsOnlyWithSuccess(t *testing.T) {
	server := model.NewProvider(t, model.SmallOllama.Empty("small"))
	var seen [][2]int64
	progress := func(done, total int64) { seen = append(seen, [2]int64{done, total}) }
	if err := ollama.Pull(t.Context(), server.URL, "small", progress); err == nil {
		t.Fatal("a pull that broke off succeeded")
	}
	seen = nil
	err := ollama.Pull(t.Context(), server.URL, "small", progress)
	if want := [][2]int64{{500, 1000}, {1000, 1000}, {1020, 1020}}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("got %v, %v", seen, err)
	}

	for _, body := range []string{"", `{"status":"pulling manifest"}`, `{"status":"succ`, "<html>"} {
		cut := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		if ollama.Pull(t.Context(), cut.URL, "small", progress) == nil {
			t.Errorf("the answer %q counted as success", body)
		}
		cut.Close()
	}
}
