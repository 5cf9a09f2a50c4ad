package local

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"bridge/internal/fetch"
	"bridge/internal/onnx/library"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

// The steps of the first use, as [voice.Progress] names them.
const (
	stepModel  = "Downloading the speech model"
	stepImport = "Preparing the speech model"
)

// setup says where the worker's files are, or will be.
type setup struct {
	Library string
	// Whisper is the imported checkpoint. If it is empty, the model is Sherpa.
	Whisper string
	Sherpa  sherpa.Files
}

func locate(name string) (model, setup, error) {
	m, err := findModel(name)
	if err != nil {
		return m, setup{}, err
	}
	s := setup{Sherpa: m.sherpa}
	if s.Library, err = library.Folder(); err == nil && m.key != "" {
		s.Whisper, err = fetch.InCache("voice", m.key)
	}
	return m, s, err
}

// Ready reports whether the library and the model are in the cache, so that Prepare has nothing to do.
func (e *Engine) Ready() bool {
	return e.fault == nil && fetch.Installed(e.setup.Library) && (e.setup.Whisper == "" || fetch.Installed(e.setup.Whisper))
}

// Prepare fetches the library and the model, unless they are in the cache. progress may be nil.
// It fails as [Engine.Transcribe] does, and the next call resumes.
func (e *Engine) Prepare(ctx context.Context, progress func(voice.Progress)) error {
	if e.fault != nil {
		return e.fault
	}
	err := e.installLibrary(ctx, voice.Step(progress, voice.StepLibrary))
	if err == nil && e.setup.Whisper != "" {
		err = e.installModel(ctx, voice.Step(progress, stepModel), voice.Step(progress, stepImport))
	}
	if disk, ok := errors.AsType[*fs.PathError](err); ok {
		err = text.Errorf("the speech engine could not be set up (%w); check that the cache folder can be written to and has 1.5 GB free", disk)
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (e *Engine) installLibrary(ctx context.Context, progress func(done, total int64)) error {
	if err := library.Install(ctx, e.setup.Library, e.releases, progress); err != nil {
		return text.Errorf("the speech engine could not be downloaded (%w); check the network, or install npm", err)
	}
	return nil
}

func (e *Engine) installModel(ctx context.Context, downloading, importing func(done, total int64)) error {
	pinned := checkpoints[e.model.name]
	return fetch.Install(ctx, e.setup.Whisper, func() { downloading(0, pinned.size) }, func(downloads, out string) error {
		if e.model.folder == "" {
			downloading(0, pinned.size)
			if err := pinned.download(ctx, e.model.name, downloads, downloading); err != nil {
				return text.Errorf("the speech model could not be downloaded (%w); "+
					"check the network and HF_ENDPOINT, or set voice.model to a folder", err)
			}
		}
		defer debug.FreeOSMemory()
		err := whisper.Import(cmp.Or(e.model.folder, downloads), out, func(done, total int64) error {
			importing(done, total)
			return ctx.Err()
		})
		if err != nil {
			return text.Errorf("the speech model could not be imported (%w); check voice.model", err)
		}
		removeOtherLayouts(e.setup.Whisper)
		return nil
	})
}

// removeOtherLayouts frees the disk of what other versions of Bridge have imported from the same checkpoint.
func removeOtherLayouts(folder string) {
	cache, name := filepath.Split(folder)
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, whisper.Layout)) && !strings.HasPrefix(entry.Name(), name) {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name())) // What stays only takes room.
		}
	}
}
