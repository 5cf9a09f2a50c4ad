package local

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"bridge/e2e/fake"
	"bridge/internal/backoff"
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

// serveScript is a worker that misbehaves as a note's language tells it, or else says its own pid.
func serveScript() {
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var req request
		if requests.Decode(&req) != nil {
			return
		}
		text := strconv.Itoa(os.Getpid())
		switch req.Language {
		case "crash":
			os.Exit(3)
		case "hang":
			_, _ = io.Copy(io.Discard, os.Stdin)
		case "environment":
			text = "has " + strings.Join(os.Environ(), " ")
		}
		_ = replies.Encode(reply{Text: text})
	}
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
	e.deadline = 100 * time.Millisecond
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
	e.idle = time.Millisecond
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

func TestShortestRecordingGetsTheNextTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lock priorityLock
		var order []string
		var group sync.WaitGroup
		_ = lock.acquire(t.Context(), time.Hour)
		gone, cancel := context.WithCancel(t.Context())
		for i, length := range []time.Duration{time.Hour, time.Second, time.Minute, time.Second, 0} {
			ctx := t.Context()
			if length == 0 {
				ctx = gone
			}
			group.Go(func() {
				if lock.acquire(ctx, length) == nil {
					order = append(order, fmt.Sprint(i))
					lock.release()
				}
			})
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		lock.release()
		group.Wait()
		if want := []string{"1", "3", "2", "0"}; !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}
