package piper

import (
	"context"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bridge/internal/fetch"
	"bridge/internal/text"
)

// The list of voices is pinned here, and has the checksum of each voice's files.
const (
	repository = "rhasspy/piper-voices"
	revision   = "787e2bde51f316fdd6727dbe37b765f37c766413"
	listFile   = "voices.json"
	listSum    = "d842a182959bdff6014a726b25e4b9dc882ed745ca5419b33bfb3b80007fcde4"
)

const modelFile, configFile = "voice.ort", "voice.json"

// defaultVoices have one speaker each, take espeak-ng's phonemes, and are of medium quality, which is quick on a small machine.
var defaultVoices = []string{
	"en_US-ljspeech-medium", "de_DE-thorsten-medium", "es_ES-davefx-medium", "fr_FR-siwis-medium", "it_IT-paola-medium",
	"nl_BE-nathalie-medium", "pl_PL-gosia-medium", "pt_BR-faber-medium", "ru_RU-dmitri-medium", "zh_CN-huayan-medium",
}

// voiceFor returns the name of a language's voice, or "" if it has none. A name begins with its language.
func (s *Speaker) voiceFor(language string) string {
	for _, name := range slices.Concat(s.voices, defaultVoices) {
		if strings.HasPrefix(name, language+"_") {
			return name
		}
	}
	return ""
}

func voiceFolder(name string) (string, error) {
	return fetch.InCache("voice", "piper-"+name+"-"+revision[:8])
}

type listedVoice struct {
	// Files are by their paths in the repository.
	Files map[string]struct {
		Sum string `json:"md5_digest"`
	}
}

// download fetches a voice's files, and returns the path of its model. That of its configuration has ".json" added.
func download(ctx context.Context, name, folder string, progress func(done, total int64)) (string, error) {
	get := func(file, sum string, progress func(done, total int64)) error {
		return fetch.Download(ctx, fetch.OnHub(repository, revision, file), sum, filepath.Join(folder, path.Base(file)), progress)
	}
	quiet := func(int64, int64) {}
	if err := get(listFile, listSum, quiet); err != nil {
		return "", err
	}
	var voices map[string]listedVoice
	if err := readJSON(filepath.Join(folder, listFile), &voices); err != nil {
		return "", err
	}
	files := voices[name].Files
	for file := range files {
		if !strings.HasSuffix(file, ".onnx") {
			continue
		}
		if err := get(file+".json", files[file+".json"].Sum, quiet); err != nil {
			return "", err
		}
		return filepath.Join(folder, path.Base(file)), get(file, files[file].Sum, progress)
	}
	return "", text.Errorf("Piper has no voice of that name")
}

// config is the part of a voice's configuration that we use.
type config struct {
	Audio struct {
		Rate int `json:"sample_rate"`
	}
	Espeak    struct{ Voice string }
	Inference struct {
		Noise  float32 `json:"noise_scale"`
		Length float32 `json:"length_scale"`
		Rhythm float32 `json:"noise_w"`
	}
	PhonemeType string             `json:"phoneme_type"`
	Speakers    int                `json:"num_speakers"`
	IDs         map[string][]int64 `json:"phoneme_id_map"`
}

func readJSON[T config | map[string]listedVoice](file string, into *T) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
