package whisper

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode"

	"bridge/internal/onnx"
	"bridge/internal/text"
)

// Layout changes whenever Import writes something else, so that older imports are not used.
const Layout = "v3"

// CheckpointFiles are what Import reads: a model as the transformers library saves it.
var CheckpointFiles = []string{"config.json", "generation_config.json", "vocab.json", "model.safetensors"}

const encoderFile, decoderFile, specFile = "encoder.onnx", "decoder.onnx", "whisper.json"

// shape is the part of config.json that we use.
type shape struct {
	Width         int `json:"d_model"`
	Heads         int `json:"decoder_attention_heads"`
	EncoderLayers int `json:"encoder_layers"`
	DecoderLayers int `json:"decoder_layers"`
	Mels          int `json:"num_mel_bins"`
	Vocabulary    int `json:"vocab_size"`
}

// markers is the part of generation_config.json that we use.
type markers struct {
	Start        int32            `json:"decoder_start_token_id"`
	End          int32            `json:"eos_token_id"`
	NoTimestamps int32            `json:"no_timestamps_token_id"`
	Languages    map[string]int32 `json:"lang_to_id"`
	Tasks        struct {
		Transcribe int32 `json:"transcribe"`
	} `json:"task_to_id"`
	Suppressed []int32 `json:"suppress_tokens"`
}

// spec is all that decoding needs besides the graphs.
type spec struct {
	Shape   shape
	Markers markers
	// Tokens holds the bytes of each token of text.
	Tokens [][]byte
}

func readJSON(folder, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Import converts the checkpoint in one folder into files for [Load] in another. It reports its
// progress in bytes of the checkpoint, and stops if that returns an error.
func Import(from, to string, progress func(done, total int64) error) error {
	var s spec
	var vocabulary map[string]int
	for i, into := range []any{&s.Shape, &s.Markers, &vocabulary} {
		if err := readJSON(from, CheckpointFiles[i], into); err != nil {
			return err
		}
	}
	if len(s.Markers.Languages) == 0 || s.Shape.Heads <= 0 || s.Markers.End <= 0 || s.Shape.Vocabulary <= int(s.Markers.NoTimestamps) {
		return text.Errorf("it is not a multilingual Whisper checkpoint")
	}
	s.Tokens = tokenBytes(vocabulary, int(s.Markers.End))

	file, err := os.Open(filepath.Join(from, "model.safetensors"))
	if err != nil {
		return err
	}
	defer file.Close()
	weights, err := onnx.ReadCheckpoint(file, "model.", progress)
	if err != nil {
		return fmt.Errorf("model.safetensors: %w", err)
	}
	encoder := network{onnx.NewGraph(filepath.Join(to, encoderFile)), weights, s.Shape, true}
	encoder.writeEncoder()
	decoder := network{onnx.NewGraph(filepath.Join(to, decoderFile)), weights, s.Shape, false}
	decoder.writeDecoder()
	closeErr := errors.Join(encoder.Close(), decoder.Close())
	if weights.Err() != nil {
		return weights.Err()
	}
	if closeErr != nil {
		return closeErr
	}
	data, _ := json.Marshal(s) // Numbers, strings and bytes always encode.
	return os.WriteFile(filepath.Join(to, specFile), data, 0o644)
}

// tokenBytes undoes the spelling of vocab.json, in which a byte that is not a visible Latin-1
// character is written as the next unused character from U+0100 on.
func tokenBytes(vocabulary map[string]int, count int) [][]byte {
	var hidden []byte
	for b := range 256 {
		if b == ' ' || !unicode.IsPrint(rune(b)) {
			hidden = append(hidden, byte(b))
		}
	}
	tokens := make([][]byte, count)
	for spelling, id := range vocabulary {
		if id < 0 || id >= count {
			continue
		}
		for _, r := range spelling {
			if i := int(r) - 256; i >= 0 && i < len(hidden) {
				r = rune(hidden[i])
			}
			tokens[id] = append(tokens[id], byte(r))
		}
	}
	return tokens
}
