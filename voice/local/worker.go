package local

import (
	"io"
	"runtime/debug"

	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
	"bridge/voice"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

// passage is a question to the worker, which answers with its text.
type passage struct {
	Samples []float32
	voice.Hints
}

type recogniser interface {
	Transcribe(samples []float32, hints voice.Hints) (string, error)
}

// ServeWorker is the worker process. It answers requests until its input ends.
func ServeWorker(stdin io.Reader, stdout io.Writer) error {
	debug.SetGCPercent(10) // The heap is nearly all caches that live for good.
	return worker.Serve(stdin, stdout, func(s setup) (func(passage) (string, error), error) {
		loaded, err := s.load()
		return func(p passage) (string, error) { return loaded.Transcribe(p.Samples, p.Hints) }, err
	})
}

func (s setup) load() (recogniser, error) {
	threads := library.Threads()
	if s.Whisper == "" {
		file, err := library.File(s.Library, library.Sherpa)
		if err != nil {
			return nil, err
		}
		return sherpa.Load(file, s.Sherpa, threads)
	}
	engine, err := library.Open(s.Library, threads)
	if err != nil {
		return nil, err
	}
	return whisper.Load(engine, s.Whisper)
}
