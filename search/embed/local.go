package embed

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"bridge/internal/fetch"
	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
	"bridge/internal/text"
	"bridge/search/embed/granite"
)

// localBytes is more than the model reads of any ordinary text.
const localBytes = 8 << 10

type modelWorker = worker.Worker[setup, string, []float32]

// local runs the model on this machine. Queries have a process of their own, so that none waits for a text in the background,
// whose low priority can make it slow on a busy machine.
type local struct {
	setup setup
	// fault is why the model cannot be used at all.
	fault            error
	queries, batches *modelWorker
	announce         sync.Once
}

func newLocal() *local {
	libraries, libraryErr := library.Folder()
	model, modelErr := fetch.InCache("search", granite.Name)
	l := &local{setup: setup{libraries, model}, fault: cmp.Or(libraryErr, modelErr)}
	l.queries = worker.New[setup, string, []float32](WorkerCommand, &l.setup)
	l.queries.Deadline = time.Minute
	l.batches = worker.New[setup, string, []float32](WorkerCommand, &l.setup)
	l.batches.Background, l.batches.Idle = true, time.Minute
	return l
}

func (*local) Name() string { return granite.Name }
func (*local) Local() bool  { return true }

func (l *local) Close() {
	l.queries.Close()
	l.batches.Close()
}

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	ctx, cancel := l.batches.UntilClosed(ctx)
	defer cancel()
	err := l.install(ctx)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	vectors := make([][]float32, len(texts))
	for i := range texts {
		if vectors[i], err = l.ask(ctx, l.batches, texts[i]); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

func (l *local) Query(ctx context.Context, query string) ([]float32, error) {
	if l.fault != nil {
		return nil, l.fault
	} else if !fetch.Installed(l.setup.Library) || !fetch.Installed(l.setup.Model) {
		return nil, ErrNotReady
	}
	var vector []float32
	done := make(chan error, 1)
	// The work outlasts ctx, or a caller with less patience than loading takes would never find the model loaded.
	go func() {
		var err error
		vector, err = l.ask(context.WithoutCancel(ctx), l.queries, query)
		done <- err
	}()
	select {
	case err := <-done:
		return vector, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *local) ask(ctx context.Context, w *modelWorker, passage string) ([]float32, error) {
	vector, err := w.Ask(ctx, 0, head(passage, localBytes))
	if err != nil && w.Stopped(ctx) == nil {
		return nil, text.Errorf("the model for search by meaning failed (%w); delete %s to fetch it again", err, l.setup.Model)
	}
	normalise(vector)
	return vector, err
}

// install fetches the library and the model, unless they are in the cache. After a failure the next call resumes.
func (l *local) install(ctx context.Context) error {
	if l.fault != nil {
		return l.fault
	}
	if !fetch.Installed(l.setup.Model) {
		l.announce.Do(func() {
			slog.Info(`downloading the model for search by meaning, about 220 MB; search.model = "off" does without it`)
		})
	}
	err := library.Install(ctx, l.setup.Library, library.Releases, func(_, _ int64) {})
	if err == nil {
		err = fetch.Install(ctx, l.setup.Model, func() {}, func(downloads, out string) error {
			if err := granite.Download(ctx, downloads); err != nil {
				return err
			}
			defer debug.FreeOSMemory()
			return granite.Import(ctx, downloads, out)
		})
	}
	if err != nil {
		return text.Errorf("the model for search by meaning could not be fetched (%w); "+
			"check the network, HF_ENDPOINT, and that the cache folder has 400 MB free", err)
	}
	return nil
}
