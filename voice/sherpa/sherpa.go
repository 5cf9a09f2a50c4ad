// Package sherpa runs Parakeet and SenseVoice models through sherpa-onnx's C API, without cgo.
package sherpa

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"bridge/internal/onnx/library"
	"bridge/voice"
	"bridge/voice/audio"
)

// Version is the release of sherpa-onnx whose structs this package mirrors.
const Version = library.Version

// Files are the parts of a model: either Encoder, Decoder and Joiner, or SenseVoice.
type Files struct{ Tokens, Encoder, Decoder, Joiner, SenseVoice string }

// Find looks for a model in sherpa-onnx's layout, and prefers its int8 files.
func Find(folder string) (Files, bool) {
	first := func(names ...string) string {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				return filepath.Join(folder, name)
			}
		}
		return ""
	}
	part := func(name string) string { return first(name+".int8.onnx", name+".onnx") }
	f := Files{Tokens: first("tokens.txt"), Encoder: part("encoder"), Decoder: part("decoder"), Joiner: part("joiner")}
	if f.Encoder == "" || f.Decoder == "" || f.Joiner == "" {
		f = Files{Tokens: f.Tokens, SenseVoice: part("model")}
	}
	return f, f.Tokens != "" && (f.Encoder != "" || f.SenseVoice != "")
}

// config is SherpaOnnxOfflineRecognizerConfig. The library fills in whatever is left zero.
type config struct {
	sampleRate, features     int32
	encoder, decoder, joiner *byte
	_                        [72]byte
	tokens                   *byte
	threads, _               int32
	_, modelType             *byte
	_                        [24]byte
	senseVoice, _            *byte
	writeNumbers             int32
	_                        [420 + 1024]byte // The rest, and room for fields of later models.
}

// Recogniser is a loaded model. It lasts as long as the process, which the library may end if
// the files are not what they seem.
type Recogniser struct {
	handle     uintptr
	newStream  func(recogniser uintptr) uintptr
	accept     func(stream uintptr, rate int32, samples []float32, count int32)
	decode     func(recogniser, stream uintptr)
	result     func(stream uintptr) *result
	freeResult func(*result)
	freeStream func(stream uintptr)
}

// result is the start of SherpaOnnxOfflineRecognizerResult.
type result struct{ text *byte }

// Load opens the library and the model.
func Load(library string, files Files, threads int) (*Recogniser, error) {
	lib, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	var version func() string
	purego.RegisterLibFunc(&version, lib, "SherpaOnnxGetVersionStr")
	if version() != Version {
		return nil, fmt.Errorf("%s is version %s, not %s", library, version(), Version)
	}
	r := &Recogniser{}
	var create func(*config) uintptr
	purego.RegisterLibFunc(&create, lib, "SherpaOnnxCreateOfflineRecognizer")
	purego.RegisterLibFunc(&r.newStream, lib, "SherpaOnnxCreateOfflineStream")
	purego.RegisterLibFunc(&r.accept, lib, "SherpaOnnxAcceptWaveformOffline")
	purego.RegisterLibFunc(&r.decode, lib, "SherpaOnnxDecodeOfflineStream")
	purego.RegisterLibFunc(&r.result, lib, "SherpaOnnxGetOfflineStreamResult")
	purego.RegisterLibFunc(&r.freeResult, lib, "SherpaOnnxDestroyOfflineRecognizerResult")
	purego.RegisterLibFunc(&r.freeStream, lib, "SherpaOnnxDestroyOfflineStream")

	text := func(s string) *byte { return &append([]byte(s), 0)[0] }
	c := &config{
		sampleRate: audio.Rate, features: 80, threads: int32(threads), writeNumbers: 1, tokens: text(files.Tokens),
		encoder: text(files.Encoder), decoder: text(files.Decoder), joiner: text(files.Joiner), senseVoice: text(files.SenseVoice),
	}
	if files.Encoder != "" {
		c.modelType = text("nemo_transducer")
	}
	r.handle = create(c)
	if r.handle == 0 {
		return nil, errors.New("sherpa-onnx does not accept the model's files")
	}
	return r, nil
}

// Transcribe returns what is said in samples at [audio.Rate]. These models take no hints.
func (r *Recogniser) Transcribe(samples []float32, _ voice.Hints) (string, error) {
	stream := r.newStream(r.handle)
	defer r.freeStream(stream)
	r.accept(stream, audio.Rate, samples, int32(len(samples)))
	r.decode(r.handle, stream)
	heard := r.result(stream)
	defer r.freeResult(heard)
	return unix.BytePtrToString(heard.text), nil
}
