package embed_test

import (
	"context"
	"errors"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bridge/config"
	"bridge/internal/fetch"
	"bridge/internal/onnx/library"
	"bridge/search/embed"
	"bridge/search/embed/embedtest"
)

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}

func embedAll(t testing.TB, e embed.Embedder, texts ...string) [][]float32 {
	t.Helper()
	vectors, err := e.Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("got %d vectors for %d texts: %v", len(vectors), len(texts), err)
	}
	for i, vector := range vectors {
		if length := dot(vector, vector); !(math.Abs(length-1) < 1e-4) {
			t.Errorf("the vector of text %d has length %v", i, length)
		}
	}
	return vectors
}

func query(t testing.TB, e embed.Embedder, text string) []float32 {
	t.Helper()
	vector, err := e.Query(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return vector
}

// The right values are the first of each vector, computed with NumPy in 32-bit floats.
func TestVectorsAreThoseOfTheReference(t *testing.T) {
	e := embedtest.Real(t)
	for text, want := range map[string][]float64{
		"Where did I park the car?":            {0.001, 0.043, 0.06, 0.037, 0.018, -0.032, 0.055, -0.008, 0.045, -0.001, -0.018, -0.038},
		"Ключи от дачи лежат в синей коробке.": {0.02, 0.071, -0.004, 0.025, -0.009, 0.007, 0.004, -0.012, 0.046, -0.017, -0.088, 0.018},
		"我对花生过敏，请记住。":                          {0, 0.079, 0.075, -0.041, 0.056, -0.065, -0.012, 0.008, 0.052, 0.002, -0.079, 0.034},
	} {
		got := query(t, e, text)
		for i := range want {
			if math.Abs(float64(got[i])-want[i]) > 0.02 {
				t.Errorf("%q begins %.3f, want %v", text, got[:len(want)], want)
				break
			}
		}
		if !slices.Equal(got, embedAll(t, e, "Another text.", text)[1]) {
			t.Errorf("%q has another vector in a batch", text)
		}
	}
}

func TestQuestionsFindTheirAnswersInOtherLanguages(t *testing.T) {
	e := embedtest.Real(t)
	answers := embedAll(t, e, "I left the car on the third floor of the garage.", "Ключи от дачи лежат в синей коробке.", "我对花生过敏。")
	for i, question := range []string{"Где я оставил машину?", "别墅的钥匙在哪里？", "Which food must I avoid?"} {
		asked := query(t, e, question)
		for j, answer := range answers {
			if dot(asked, answer) > dot(asked, answers[i]) {
				t.Errorf("%q is nearer to answer %d than to its own", question, j)
			}
		}
	}
}

func TestAnyTextHasAVector(t *testing.T) {
	embedAll(t, embedtest.Real(t), "", " \n", "\x00\xff", strings.Repeat("长", 1<<20), strings.Repeat("a ", 1<<20))
}

// workers returns the nice value of each of our workers, by its process id.
func workers(t *testing.T) map[string]string {
	out, err := exec.Command("ps", "-A", "-o", "ppid=,pid=,nice=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if f := strings.Fields(line); f[0] == strconv.Itoa(os.Getpid()) && f[len(f)-1] == embed.WorkerCommand {
			found[f[1]] = f[2]
		}
	}
	return found
}

func TestOnlyBatchesRunAtLowPriorityAndCloseEndsAll(t *testing.T) {
	e := embedtest.Real(t)
	forQueries := workers(t)
	embedAll(t, e, "A text.")
	all := workers(t)
	for pid, nice := range all {
		if before, queries := forQueries[pid]; queries && nice != before || !queries && nice != "19" || len(all) != 2 {
			t.Errorf("the workers were %v, and are %v", forQueries, all)
		}
	}
	e.Close()
	if _, err := e.Query(t.Context(), "A text."); !errors.Is(err, context.Canceled) || len(all) == 0 || len(workers(t)) > 0 {
		t.Errorf("after Close, got %v, and the workers %v are %v", err, all, workers(t))
	}
}

func TestAQueryThatIsGivenUpLeavesTheModelLoaded(t *testing.T) {
	e := embedtest.Real(t)
	before := workers(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := e.Query(ctx, strings.Repeat("A long text. ", 500)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	query(t, e, "A text.")
	if after := workers(t); len(after) != 1 || !maps.Equal(before, after) {
		t.Errorf("the workers were %v, and are %v", before, after)
	}
}

func TestOnlyEmbedFetchesAndItTakesOnlyThePinnedFiles(t *testing.T) {
	var requests atomic.Int32
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = w.Write([]byte("{}"))
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	folder, err := library.Folder()
	if err := errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		t.Fatal(err)
	}
	e := embed.New(config.Config{}, nil)
	defer e.Close()
	if _, err := e.Query(t.Context(), "A text."); !errors.Is(err, embed.ErrNotReady) || requests.Load() > 0 {
		t.Errorf("Query gave %v after %d requests", err, requests.Load())
	}
	if _, err := e.Embed(t.Context(), []string{"A text."}); !errors.Is(err, fetch.ErrHash) {
		t.Errorf("Embed gave %v", err)
	}
	if _, err := e.Query(t.Context(), "A text."); !errors.Is(err, embed.ErrNotReady) {
		t.Errorf("after a failed download, Query gave %v", err)
	}
}

func BenchmarkModel(b *testing.B) {
	const question = "When did we last talk about the trip to the mountains?"
	e := embedtest.Real(b)
	b.Run("cold query", func(b *testing.B) {
		for b.Loop() {
			cold := embed.New(config.Config{}, nil)
			query(b, cold, question)
			cold.Close()
		}
	})
	b.Run("warm query", func(b *testing.B) {
		for b.Loop() {
			query(b, e, question)
		}
	})
	b.Run("33 words in the background", func(b *testing.B) {
		embedAll(b, e, question)
		for b.Loop() {
			embedAll(b, e, strings.Repeat(question+" ", 3))
		}
	})
}
