package search

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"bridge/search/embed/embedtest"
)

// BenchmarkFind searches messages of 25 words, whose vectors are random, with the real model for the query.
func BenchmarkFind(b *testing.B) {
	for _, size := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkFind(b, size) })
	}
}

func benchmarkFind(b *testing.B, size int) {
	r := newRig(b, embedtest.Real(b))
	scope := r.scope("ann", false)
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 30_000)
	for range size / 100 {
		texts := make([]string, 100)
		for i := range texts {
			var text strings.Builder
			for range 25 {
				fmt.Fprint(&text, "w", words.Uint64(), " ")
			}
			texts[i] = text.String()
		}
		scope = r.next(scope)
		r.say(scope, texts...)
	}
	sample, err := r.Embedder.Query(b.Context(), "a sample")
	succeed(b, err)
	r.exec(`INSERT INTO search_vectors (key, message_id, stamp, model, vectors)
		SELECT 'm' || id, id, '', $1, (SELECT string_agg(sha256(int8send(id * 100 + n)), '') FROM generate_series(1, $2::integer / 32) AS n)
		FROM messages`, r.Embedder.Name(), len(sample))
	r.exec(`ANALYZE`)
	const query = "What did we decide about w1, w40 and w900 for the summer trip?"
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	b.Run("first", func(b *testing.B) {
		b.ReportAllocs()
		before := heap()
		for b.Loop() {
			r.unload()
			r.find(scope, query)
		}
		b.ReportMetric(heap()-before, "held-MB")
	})
	b.Run("later", func(b *testing.B) {
		r.find(scope, query)
		for b.Loop() {
			if len(r.find(scope, query)) != PageSize {
				b.Fatal("the page is not full")
			}
		}
	})
}
