package local

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bridge/e2e/fake"
	"bridge/internal/backoff"
	"bridge/internal/onnx/worker"
	"bridge/voice"
)

const realWorker, scriptedWorker = "real-worker", "scripted-worker"

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case realWorker:
		if ServeWorker(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
	case scriptedWorker:
		serveScript()
	default:
		m.Run()
	}
}

func serveScript() {
	answer := func(p passage) (string, error) {
		switch p.Language {
		case "crash":
			os.Exit(3)
		case "hang":
			_, _ = io.Copy(io.Discard, os.Stdin)
		case "environment":
			return "has " + strings.Join(os.Environ(), " "), nil
		}
		return strconv.Itoa(os.Getpid()), nil
	}
	_ = worker.Serve(os.Stdin, os.Stdout, func(setup) (func(passage) (string, error), error) { return answer, nil })
}

func scriptedEngine(t *testing.T) *Engine {
	e := newEngine(t, "", scriptedWorker)
	e.setup = setup{Library: t.TempDir()}
	return e
}

func syllables(language string) voice.Note {
	note := wav(sound(1, func(s, noise float64) float64 { return noise * math.Sin(8*s) / 10 }))
	note.Language = language
	return note
}

func workerPID(t *testing.T, e *Engine) int {
	t.Helper()
	pid, err := strconv.Atoi(transcribe(t, e, syllables("")))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func wantReason(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a reason with %q", err, part)
	}
}

func TestWorkerIsKeptAndReplacedWhenKilled(t *testing.T) {
	e := scriptedEngine(t)
	first := workerPID(t, e)
	if workerPID(t, e) != first {
		t.Error("the worker was not kept")
	}
	if err := syscall.Kill(first, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if workerPID(t, e) == first {
		t.Error("a dead worker answered")
	}
}

func TestNextNoteWorksAfterAFailure(t *testing.T) {
	e := scriptedEngine(t)
	_, err := e.Transcribe(t.Context(), syllables("crash"))
	wantReason(t, err, "exit status 3")
	workerPID(t, e)

	_, err = e.Transcribe(t.Context(), noteOf([]byte("RIFF....WAVEfmt")))
	wantReason(t, err, "damaged")
	workerPID(t, e)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err = e.Transcribe(ctx, syllables("hang")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	workerPID(t, e)
}

func TestHungWorkerMeetsItsDeadline(t *testing.T) {
	e := scriptedEngine(t)
	e.worker.Deadline = 100 * time.Millisecond
	_, err := e.Transcribe(t.Context(), syllables("hang"))
	wantReason(t, err, "took too long")
}

func TestWorkerGetsNoSecrets(t *testing.T) {
	t.Setenv("BRIDGE_LLM_API_KEY", "hunter2")
	if text := transcribe(t, scriptedEngine(t), syllables("environment")); strings.Contains(text, "hunter2") || strings.Contains(text, "HOME") {
		t.Errorf("the worker %s", text)
	}
}

func TestWorkerLeavesWhenIdleOrClosed(t *testing.T) {
	e := scriptedEngine(t)
	e.worker.Idle = time.Millisecond
	ctx, cancel := context.WithTimeout(t.Context(), fake.Patience)
	defer cancel()
	for pid := workerPID(t, e); syscall.Kill(pid, 0) == nil; {
		if backoff.Sleep(ctx, time.Millisecond) != nil {
			t.Fatal("the idle worker stayed")
		}
	}
	workerPID(t, e)

	e = scriptedEngine(t)
	pid := workerPID(t, e)
	if e.Close(); syscall.Kill(pid, 0) == nil {
		t.Error("the worker outlived Close")
	}
	if _, err := e.Transcribe(t.Context(), syllables("")); !errors.Is(err, context.Canceled) {
		t.Errorf("after Close, got %v", err)
	}
}
