// Package local recognises speech on this machine. Audio is decoded here, and recognised a passage at
// a time by a worker process, which keeps native code away from our secrets and our memory.
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/audio"
)

// Options configure an [Engine].
type Options struct {
	// Model is the setting voice.model.
	Model string
	// MaxAudio is the longest recording to accept. Zero means two hours.
	MaxAudio time.Duration
	// Worker is a command that calls [ServeWorker].
	Worker []string
}

// Engine is a [voice.Transcriber].
type Engine struct {
	options Options
	model   model
	setup   setup
	// fault is why the model cannot be used at all.
	fault    error
	releases string
	// deadline bounds loading, and each passage. idle is how long an unused worker stays.
	deadline, idle time.Duration

	lifetime context.Context
	close    context.CancelFunc

	// lock guards worker and idleTimer.
	lock      priorityLock
	worker    *process
	idleTimer *time.Timer
}

// New returns an engine. It starts no process and downloads nothing.
func New(options Options) *Engine {
	options.MaxAudio = cmp.Or(options.MaxAudio, 2*time.Hour)
	e := &Engine{options: options, releases: releases, deadline: 5 * time.Minute, idle: 10 * time.Minute}
	e.model, e.setup, e.fault = locate(options.Model)
	e.lifetime, e.close = context.WithCancel(context.Background())
	return e
}

// Close ends the notes in progress with [context.Canceled], and returns once the worker is gone.
func (e *Engine) Close() {
	e.close()
	e.stopWorker()
}

// Warm starts the worker, if its files have been fetched.
func (e *Engine) Warm() {
	if e.Ready() {
		go func() { _ = e.withWorker(e.lifetime, 0, func() error { return nil }) }() // Transcribe reports any fault later.
	}
}

// Transcribe implements [voice.Transcriber].
func (e *Engine) Transcribe(ctx context.Context, note voice.Note) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.lifetime, cancel)()
	e.Warm()
	stream, err := audio.Open(ctx, note.Audio, e.options.MaxAudio)
	if err != nil {
		return "", err
	}
	var transcript strings.Builder
	for {
		samples, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return voice.Heard(transcript.String())
		} else if err != nil {
			return "", err
		}
		if !audio.MayBeSpeech(samples) {
			continue
		}
		if err := e.Prepare(ctx, note.Fetching); err != nil {
			return "", err
		}
		heard, err := e.hear(ctx, stream.Length, request{Samples: samples, Language: note.Language})
		if err != nil {
			return "", err
		}
		if words, err := voice.Heard(heard); err == nil {
			if first, _ := utf8.DecodeRuneInString(words); !unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana) {
				transcript.WriteByte(' ')
			}
			transcript.WriteString(words)
		}
	}
}

// hear gives a passage to the worker, and to a new one if that dies.
func (e *Engine) hear(ctx context.Context, length time.Duration, passage request) (heard string, err error) {
	for range 2 {
		err = e.withWorker(ctx, length, func() (err error) {
			heard, err = e.worker.ask(ctx, passage, e.deadline)
			return err
		})
		if !errors.Is(err, errDied) {
			break
		}
		slog.Warn("the speech worker died", "error", err)
	}
	if err == nil {
		return heard, nil
	}
	if err := e.stopped(ctx); err != nil {
		return "", err
	}
	return "", text.Errorf("the speech engine failed (%w); check voice.model and that 1 GB of memory is free, "+
		"or delete %s to fetch it again", err, filepath.Dir(e.setup.Library))
}

// stopped returns an error if ctx has ended or the engine is closed.
func (e *Engine) stopped(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return e.lifetime.Err()
}

// withWorker takes the lock, starts a worker if there is none, and calls use. If use fails, it must have stopped the worker.
func (e *Engine) withWorker(ctx context.Context, length time.Duration, use func() error) (err error) {
	if err := e.lock.acquire(ctx, length); err != nil {
		return err
	}
	defer e.lock.release()
	if err := e.stopped(ctx); err != nil {
		return err
	}
	if e.worker == nil {
		if e.worker, err = startProcess(e.options.Worker); err == nil {
			_, err = e.worker.ask(ctx, request{Setup: &e.setup}, e.deadline)
		}
	} else {
		e.idleTimer.Stop()
	}
	if err == nil {
		err = use()
	}
	if err != nil {
		e.worker = nil
		return err
	}
	e.idleTimer = time.AfterFunc(e.idle, e.stopWorker)
	return nil
}

func (e *Engine) stopWorker() {
	_ = e.lock.acquire(context.Background(), 0) // That context never ends.
	defer e.lock.release()
	if e.worker != nil {
		e.idleTimer.Stop()
		e.worker.stop()
		e.worker = nil
	}
}
