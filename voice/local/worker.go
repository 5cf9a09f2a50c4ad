package local

import (
	"io"
	"runtime"
	"runtime/debug"

	"bridge/internal/onnx"
	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

// maxThreads is where more cores stop helping: decoding is bound by memory.
const maxThreads = 8

// passage is a question to the worker, which answers with its text.
type passage struct {
	Samples  []float32
	Language string
}

type recogniser interface {
	Transcribe(samples []float32, language string) (string, error)
}

// ServeWorker is the worker process. It answers requests until its input ends.
func ServeWorker(stdin io.Reader, stdout io.Writer) error {
	debug.SetGCPercent(10) // The heap is nearly all caches that live for good.
	return worker.Serve(stdin, stdout, func(s setup) (func(passage) (string, error), error) {
		loaded, err := s.load()
		return func(p passage) (string, error) { return loaded.Transcribe(p.Samples, p.Language) }, err
	})
}

func (s setup) load() (recogniser, error) {
	threads := min(runtime.GOMAXPROCS(0), maxThreads)
	if s.Whisper == "" {
		file, err := library.File(s.Library, library.Sherpa)
		if err != nil {
			return nil, err
		}
		return sherpa.Load(file, s.Sherpa, threads)
	}
	file, err := library.File(s.Library, library.Runtime)
	if err != nil {
		return nil, err
	}
	engine, err := onnx.Open(file, threads)
	if err != nil {
		return nil, err
	}
	return whisper.Load(engine, s.Whisper)
}
