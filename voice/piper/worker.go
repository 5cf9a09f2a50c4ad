package piper

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"bridge/internal/onnx"
	"bridge/internal/onnx/library"
	"bridge/internal/onnx/worker"
	"bridge/voice/audio"
)

// WorkerCommand is the subcommand of this program that must call [ServeWorker].
const WorkerCommand = "speech-worker"

const (
	// loudest leaves the coder some room.
	loudest = 0.9
	// pauseSeconds follow each breath.
	pauseSeconds = 0.2
)

// passage is a question to the worker, which answers with Opus packets. Folder is the voice's.
type passage struct {
	Folder    string
	Sentences []string
	// Import, unless empty, is a downloaded model. It is only put into the folder, in a form that loads quickly.
	Import string
}

// ServeWorker is the worker process. It is set up with the library's folder, and answers until its input ends.
func ServeWorker(stdin io.Reader, stdout io.Writer) error {
	return worker.Serve(stdin, stdout, func(folder string) (func(passage) ([][]byte, error), error) {
		engine, err := library.Open(folder, 1)
		loaded := map[string]*model{}
		return func(p passage) ([][]byte, error) {
			if p.Import != "" {
				return nil, engine.Optimise(p.Import, filepath.Join(p.Folder, modelFile))
			}
			if loaded[p.Folder] == nil {
				m, err := load(engine, p.Folder)
				if err != nil {
					return nil, err
				}
				loaded[p.Folder] = m
			}
			return loaded[p.Folder].read(p.Sentences)
		}, err
	})
}

// model is a loaded voice.
type model struct {
	config
	session *onnx.Session
}

func load(engine *onnx.Runtime, folder string) (m *model, err error) {
	m = &model{}
	if err := readJSON(filepath.Join(folder, configFile), &m.config); err != nil {
		return nil, err
	} else if m.PhonemeType != "" && m.PhonemeType != "espeak" {
		return nil, errors.New("it does not take espeak-ng's phonemes")
	}
	m.session, err = engine.LoadOptimised(filepath.Join(folder, modelFile))
	return m, err
}

// read says sentences side by side, which uses the cores better than sharing out the work on one.
func (m *model) read(sentences []string) ([][]byte, error) {
	packets := make([][][]byte, len(sentences))
	var readers errgroup.Group
	readers.SetLimit(library.Threads())
	for i, sentence := range sentences {
		readers.Go(func() error {
			breaths, err := m.phonemes(sentence)
			if err != nil {
				return fmt.Errorf("%s: %w", espeak, err)
			}
			for _, phonemes := range breaths {
				said, err := m.say(phonemes)
				if err != nil {
					return err
				}
				packets[i] = append(packets[i], said...)
			}
			return nil
		})
	}
	err := readers.Wait()
	return slices.Concat(packets...), err
}

// say returns one breath at full volume, and the pause after it.
func (m *model) say(phonemes string) ([][]byte, error) {
	ids := m.ids(phonemes)
	inputs := []onnx.Tensor{
		onnx.Bind("input", ids, 1, len(ids)),
		onnx.Bind("input_lengths", []int64{int64(len(ids))}, 1),
		onnx.Bind("scales", []float32{m.Inference.Noise, m.Inference.Length, m.Inference.Rhythm}, 3),
	}
	if m.Speakers > 1 {
		inputs = append(inputs, onnx.Bind("sid", []int64{0}, 1))
	}
	samples, err := m.session.Floats(inputs, "output")
	if err != nil {
		return nil, err
	}
	samples = append(samples, make([]float32, int(pauseSeconds*float64(m.Audio.Rate)))...)
	gain := loudest / max(slices.Max(samples), -slices.Min(samples), 0.01)
	for i := range samples {
		samples[i] *= gain
	}
	return audio.EncodeOpus(samples, m.Audio.Rate)
}
