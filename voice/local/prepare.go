package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"

	"bridge/voice"
	"bridge/voice/fetch"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

// The steps of the first use, as [voice.Progress] names them.
const (
	stepLibrary = "Downloading the speech engine"
	stepModel   = "Downloading the speech model"
	stepImport  = "Preparing the speech model"
)

// librarySize is roughly that of any build's archive, for when no server has told it.
const librarySize = 12e6

// setup says where the worker's files are, or will be.
type setup struct {
	Library string
	// Whisper is the imported checkpoint. If it is empty, the model is Sherpa.
	Whisper string
	Sherpa  sherpa.Files
}

func (s setup) installed() bool {
	return fetch.Installed(s.Library) && (s.Whisper == "" || fetch.Installed(s.Whisper))
}

func locate(name string) (model, setup, error) {
	m, err := findModel(name)
	if err != nil {
		return m, setup{}, err
	}
	b, ok := builds[platform]
	if !ok {
		return m, setup{}, &voice.Error{Reason: "there is no local speech engine for " + platform + "; set voice.base_url"}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return m, setup{}, &voice.Error{Reason: "there is no cache folder for the speech model; set HOME or XDG_CACHE_HOME"}
	}
	cache = filepath.Join(cache, "bridge", "voice")
	s := setup{Library: filepath.Join(cache, "sherpa-onnx-"+sherpa.Version+"-"+b.npm), Sherpa: m.sherpa}
	if m.key != "" {
		s.Whisper = filepath.Join(cache, m.key)
	}
	return m, s, nil
}

// Ready reports whether the library and the model are in the cache, so that Prepare has nothing to do.
func (e *Engine) Ready() bool { return e.fault == nil && e.setup.installed() }

// Prepare fetches the library and the model, unless they are in the cache. progress may be nil.
// It fails with a [*voice.Error] or the context's error, and the next call resumes.
func (e *Engine) Prepare(ctx context.Context, progress func(voice.Progress)) error {
	if e.fault != nil {
		return e.fault
	}
	report := func(what string) func(done, total int64) {
		return func(done, total int64) {
			if progress != nil {
				progress(voice.Progress{What: what, Done: done, Total: total})
			}
		}
	}
	err := fetch.Install(ctx, e.setup.Library, func() { report(stepLibrary)(0, librarySize) }, func(downloads, out string) error {
		report(stepLibrary)(0, librarySize)
		return builds[platform].fetch(ctx, e.releases, downloads, out, report(stepLibrary))
	})
	if err != nil || e.setup.Whisper == "" {
		return explain(ctx, err, "the speech engine could not be downloaded", "check the network, or install npm")
	}
	err = fetch.Install(ctx, e.setup.Whisper, func() { report(stepModel)(0, checkpoints[e.model.name].size) }, func(downloads, out string) error {
		from := e.model.folder
		if from == "" {
			from = downloads
			report(stepModel)(0, checkpoints[e.model.name].size)
			if err := checkpoints[e.model.name].download(ctx, e.model.name, from, report(stepModel)); err != nil {
				return err
			}
		}
		defer debug.FreeOSMemory()
		err := whisper.Import(from, out, func(done, total int64) error {
			report(stepImport)(done, total)
			return ctx.Err()
		})
		return explain(ctx, err, "the speech model could not be imported", "check voice.model")
	})
	return explain(ctx, err, "the speech model could not be downloaded", "check the network and HF_ENDPOINT, or set voice.model to a folder")
}

// explain turns a cause, which must hold no secret, into an error for the user.
func explain(ctx context.Context, cause error, what, fix string) error {
	if _, told := errors.AsType[*voice.Error](cause); cause == nil || told {
		return cause
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if disk, ok := errors.AsType[*fs.PathError](cause); ok {
		cause, fix = disk, "check that the cache folder can be written to and has 1.5 GB free"
	}
	return &voice.Error{Reason: fmt.Sprintf("%s (%v); %s", what, cause, fix)}
}
