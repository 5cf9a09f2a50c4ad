package embed

import (
	"io"
	"runtime/debug"

	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
	"bridge/search/embed/granite"
)

// WorkerCommand is the subcommand with which this program must call [ServeWorker].
const WorkerCommand = "embed-worker"

// setup says where the worker's folders are, or will be.
type setup struct{ Library, Model string }

// ServeWorker is the body of the worker process.
func ServeWorker(stdin io.Reader, stdout io.Writer) error { return worker.Serve(stdin, stdout, load) }

func load(s setup) (func(string) ([]float32, error), error) {
	runtime, err := library.Open(s.Library, 1)
	if err != nil {
		return nil, err
	}
	model, err := granite.Load(runtime, s.Model)
	debug.SetGCPercent(25) // The heap is nearly all the vocabulary.
	return model.Embed, err
}
