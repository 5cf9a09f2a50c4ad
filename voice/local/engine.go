// Package local recognises speech on this machine. Audio is decoded here, and recognised a passage at
// a time by a worker process, which keeps native code away from our secrets and our memory.
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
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
	// Worker is the subcommand of this program that calls [ServeWorker].
	Worker string
}

// Engine is a [voice.Transcriber].
type Engine struct {
	options Options
	model   model
	setup   setup
	// fault is why the model cannot be used at all.
	fault    error
	releases string
	worker   *worker.Worker[setup, passage, string]
}

// New returns an engine. It starts no process and downloads nothing.
func New(options Options) *Engine {
	options.MaxAudio = cmp.Or(options.MaxAudio, 2*time.Hour)
	e := &Engine{options: options, releases: library.Releases}
	e.model, e.setup, e.fault = locate(options.Model)
	e.worker = worker.New[setup, passage, string](options.Worker, &e.setup)
	return e
}

// Close ends the notes in progress with [context.Canceled], and returns once the worker is gone.
func (e *Engine) Close() { e.worker.Close() }

// Warm starts the worker, if its files have been fetched.
func (e *Engine) Warm() {
	if e.Ready() {
		e.worker.Warm()
	}
}

// Transcribe implements [voice.Transcriber].
func (e *Engine) Transcribe(ctx context.Context, note voice.Note) (string, error) {
	ctx, cancel := e.worker.UntilClosed(ctx)
	defer cancel()
	e.Warm()
	stream, err := audio.Open(ctx, note.Audio, e.options.MaxAudio)
	if err != nil {
		return "", err
	}
	var transcript strings.Builder
	for done := time.Duration(0); ; {
		samples, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return voice.Heard(transcript.String())
		} else if err != nil {
			return "", err
		}
		if done > 0 && note.Heard != nil {
			note.Heard(done, stream.Length)
		}
		done += time.Duration(len(samples)) * time.Second / audio.Rate
		if !audio.MayBeSpeech(samples) {
			continue
		}
		if err := e.Prepare(ctx, note.Fetching); err != nil {
			return "", err
		}
		heard, err := e.hear(ctx, stream.Length, passage{Samples: samples, Hints: note.Hints})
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

func (e *Engine) hear(ctx context.Context, length time.Duration, p passage) (string, error) {
	heard, err := e.worker.Ask(ctx, length, p)
	if err == nil || e.worker.Stopped(ctx) != nil {
		return heard, err
	}
	return "", text.Errorf("the speech engine failed (%w); check voice.model and that 1 GB of memory is free, "+
		"or delete %s to fetch it again", err, filepath.Dir(e.setup.Library))
}
