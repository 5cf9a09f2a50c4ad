// Package piper reads text aloud on this machine, with Piper's voices. A worker process runs them on ONNX Runtime.
package piper

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"bridge/internal/fetch"
	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/audio"
	"bridge/voice/spoken"
)

const (
	// MaxCharacters is the longest text, which lasts about 20 minutes.
	MaxCharacters = 20_000
	// sentencesAtOnce is how much of a long text a short one may have to wait for.
	sentencesAtOnce = 24

	stepVoice = "Downloading the voice"
)

// Speaker is a [voice.Speaker].
type Speaker struct {
	voices  []string
	library string
	// fault is why no voice can run at all.
	fault  error
	worker *worker.Worker[string, passage, [][]byte]
}

// New returns a speaker that prefers the named voices for their languages. It starts no process and downloads nothing.
func New(voices []string) *Speaker {
	s := &Speaker{voices: voices}
	s.library, s.fault = library.Folder()
	s.worker = worker.New[string, passage, [][]byte](WorkerCommand, &s.library)
	return s
}

// Close ends the texts in progress with [context.Canceled], and returns once the worker is gone.
func (s *Speaker) Close() { s.worker.Close() }

// Ready reports whether a language can be spoken with no download.
func (s *Speaker) Ready(language string) bool {
	folder, err := voiceFolder(s.voiceFor(language))
	return err == nil && fetch.Installed(s.library) && fetch.Installed(folder)
}

// Speak implements [voice.Speaker].
func (s *Speaker) Speak(ctx context.Context, t voice.Text) ([]byte, error) {
	ctx, cancel := s.worker.UntilClosed(ctx)
	defer cancel()
	if utf8.RuneCountInString(t.Words) > MaxCharacters {
		return nil, text.Errorf("the text is longer than the %d characters that can be read aloud", MaxCharacters)
	}
	all := sentences(spoken.Text(t.Words, t.Language))
	if len(all) == 0 {
		return nil, voice.ErrNoText
	}
	folder, err := s.prepare(ctx, t)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	var packets [][]byte
	for some := range slices.Chunk(all, sentencesAtOnce) {
		said, err := s.worker.Ask(ctx, time.Duration(len(all))*time.Second, passage{Folder: folder, Sentences: some})
		if stopped := s.worker.Stopped(ctx); stopped != nil {
			return nil, stopped
		} else if err != nil {
			return nil, text.Errorf("the voice failed (%w); check speech.piper_voices, or delete %s to fetch it again", err, folder)
		}
		packets = append(packets, said...)
	}
	return audio.WriteOpus(1, audio.EncoderDelay, packets), nil
}

// prepare returns the folder of the text's voice, having fetched whatever is not in the cache.
func (s *Speaker) prepare(ctx context.Context, t voice.Text) (string, error) {
	name := s.voiceFor(t.Language)
	if name == "" {
		return "", voice.ErrNoVoice
	}
	folder, err := voiceFolder(name)
	if err = errors.Join(s.fault, err, CheckProgram()); err != nil {
		return "", err
	}
	if err := library.Install(ctx, s.library, library.Releases, voice.Step(t.Fetching, voice.StepLibrary)); err != nil {
		return "", text.Errorf("the speech engine could not be downloaded (%w); check the network, or install npm", err)
	}
	progress := voice.Step(t.Fetching, stepVoice)
	err = fetch.Install(ctx, folder, func() { progress(0, 0) }, func(downloads, out string) error {
		model, err := download(ctx, name, downloads, progress)
		if err != nil {
			return err
		}
		if _, err := s.worker.Ask(ctx, 0, passage{Folder: out, Import: model}); err != nil {
			return err
		}
		return os.Rename(model+".json", filepath.Join(out, configFile))
	})
	if err != nil {
		return "", text.Errorf("the voice %s could not be downloaded (%w); check the network and speech.piper_voices", name, err)
	}
	return folder, nil
}
