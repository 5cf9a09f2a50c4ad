package local

import (
	"encoding/gob"
	"errors"
	"io"
	"runtime"
	"runtime/debug"

	"bridge/voice/onnx"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

// maxThreads is where more cores stop helping: decoding is bound by memory.
const maxThreads = 8

// request is a message to the worker. The first has Setup, and each later one a passage.
type request struct {
	Setup    *setup
	Samples  []float32
	Language string
}

// reply answers each request. Fault is a library's diagnosis, which the engine puts in a sentence.
type reply struct{ Text, Fault string }

type recogniser interface {
	Transcribe(samples []float32, language string) (string, error)
}

// ServeWorker is the body of the worker process. It returns when stdin ends, which happens however the engine's process exits.
func ServeWorker(stdin io.Reader, stdout io.Writer) error {
	debug.SetGCPercent(10) // The heap is nearly all caches that live for good.
	requests, replies := gob.NewDecoder(stdin), gob.NewEncoder(stdout)
	var loaded recogniser
	for {
		var req request
		var rep reply
		err := requests.Decode(&req)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case req.Setup != nil:
			loaded, err = req.Setup.load()
		case loaded == nil:
			return errors.New("the first request must name a model")
		default:
			rep.Text, err = loaded.Transcribe(req.Samples, req.Language)
		}
		if err != nil {
			return errors.Join(err, replies.Encode(reply{Fault: err.Error()}))
		}
		if err := replies.Encode(rep); err != nil {
			return err
		}
	}
}

func (s setup) load() (recogniser, error) {
	threads := min(runtime.GOMAXPROCS(0), maxThreads)
	if s.Whisper == "" {
		library, err := libraryFile(s.Library, sherpaLibrary)
		if err != nil {
			return nil, err
		}
		return sherpa.Load(library, s.Sherpa, threads)
	}
	library, err := libraryFile(s.Library, runtimeLibrary)
	if err != nil {
		return nil, err
	}
	engine, err := onnx.Open(library, threads)
	if err != nil {
		return nil, err
	}
	return whisper.Load(engine, s.Whisper)
}
