package search

import (
	"context"
	"log/slog"
	"time"
)

// These are how long a search waits for its query's vector.
const patience, quickPatience = 10 * time.Second, 300 * time.Millisecond

// unrelatedTexts show how near a model puts a query to what has nothing to do with it. That differs much by model and by query.
var unrelatedTexts = []string{
	"The glacier left these boulders behind.", "I think the second verse rhymes better.", "Could you polish the brass hinges?",
	"We saw an owl above the quarry.", "Медь хорошо проводит тепло.", "Я так и не понял правила этой игры.",
	"这座桥是用石头造的。", "我觉得那幅画的颜色太暗了。",
}

// meaning is a query's vector, which may be nil.
type meaning struct {
	*vector
	// usual is its cosine with an unrelated text.
	usual float32
}

// meaningOf returns none if the model fails or is slow. A model that is being loaded goes on loading, for the next search.
func (x *Index) meaningOf(ctx context.Context, query string, quick bool) meaning {
	result := make(chan meaning, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		m, err := x.embedQuery(ctx, x.Redactor.Text(query))
		if err != nil {
			slog.Debug("a search went by words alone", "error", x.Redactor.Text(err.Error()))
		}
		result <- m
	}()
	wait := patience
	if quick {
		wait = quickPatience
	}
	select {
	case m := <-result:
		return m
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return meaning{}
}

func (x *Index) embedQuery(ctx context.Context, query string) (m meaning, err error) {
	values, err := x.Embedder.Query(ctx, query)
	if err != nil || len(values) == 0 {
		return m, err
	}
	if x.unrelated.Load() == nil {
		all, err := x.Embedder.Embed(ctx, unrelatedTexts)
		if err != nil {
			return m, err
		}
		var vectors []*vector
		for _, one := range all {
			vectors = append(vectors, decode(appendEncoded(nil, one), 1)...)
		}
		x.unrelated.Store(&vectors)
	}
	m.vector = decode(appendEncoded(nil, values), 1)[0]
	for _, other := range *x.unrelated.Load() {
		if m.fits(other) {
			m.usual += m.cosine(other) / float32(len(unrelatedTexts))
		}
	}
	m.usual = min(m.usual, 0.99)
	return m, nil
}
