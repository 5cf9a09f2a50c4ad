package local

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"syscall"
	"time"

	"bridge/internal/text"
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

var (
	errDied = text.Errorf("its process ended")
	errLate = text.Errorf("its process took too long")
)

// process is a running worker.
type process struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
}

// startProcess starts a worker with none of Bridge's environment, except the variables for its libraries and cores.
func startProcess(argv []string) (*process, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{}
	for _, name := range []string{"LD_LIBRARY_PATH", "GOMAXPROCS"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, and we stop the worker.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{cmd, gob.NewEncoder(stdin), gob.NewDecoder(stdout)}, cmd.Start()
}

// ask kills the worker if ctx or the deadline ends first, since native code cannot be
// interrupted. After any error the process is gone.
func (p *process) ask(ctx context.Context, req request, deadline time.Duration) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deadline, errLate)
	defer cancel()
	cancelKill := context.AfterFunc(ctx, func() { _ = p.cmd.Process.Kill() })
	var rep reply
	err := p.requests.Encode(req)
	if err == nil {
		err = p.replies.Decode(&rep)
	}
	inTime := cancelKill()
	if inTime && err == nil && rep.Fault == "" {
		return rep.Text, nil
	}
	p.stop()
	switch {
	case !inTime:
		return "", context.Cause(ctx)
	case err != nil:
		return "", fmt.Errorf("%w: %s", errDied, p.cmd.ProcessState)
	}
	if req.Setup != nil {
		return "", text.Errorf("it could not load its library or the model: %s", rep.Fault)
	}
	return "", text.Errorf("it could not run the model: %s", rep.Fault)
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}
