package local

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/internal/onnx"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

func folderOf(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestModelSettingIsChecked(t *testing.T) {
	transducer := folderOf(t, map[string]string{"encoder.int8.onnx": "", "decoder.onnx": "", "joiner.int8.onnx": "", "tokens.txt": ""})
	for _, good := range []string{"", " Whisper-Base ", "openai/whisper-tiny", transducer} {
		if err := CheckModel(good); err != nil {
			t.Errorf("%q: %v", good, err)
		}
	}
	wantReason(t, CheckModel("whisper-smal"), "whisper-base, whisper-small, whisper-tiny")
	wantReason(t, CheckModel(folderOf(t, map[string]string{"tokens.txt": "", "encoder.onnx": ""})), "holds no model")
	_, err := newEngine(t, "whisper-smal", realWorker).Transcribe(t.Context(), syllables(""))
	wantReason(t, err, "voice.model")
}

func TestLibraryFromNowhereIsExplained(t *testing.T) {
	e := newEngine(t, "", realWorker)
	build := strings.TrimPrefix(filepath.Base(e.setup.Library), "sherpa-onnx-"+sherpa.Version+"-")
	e.setup.Library = filepath.Join(t.TempDir(), "library")
	t.Setenv("PATH", "")
	wantReason(t, e.Prepare(t.Context(), nil), "install npm")

	t.Setenv("PATH", folderOf(t, map[string]string{"npm": fmt.Sprintf("#!/bin/sh\necho other >sherpa-onnx-%s-%s.tgz", build, sherpa.Version)}))
	wantReason(t, e.Prepare(t.Context(), nil), "npm: its checksum is wrong")
}

// toyCheckpoint is a Whisper of width 16 with no layers, in 16-bit floats that are all zero.
func toyCheckpoint() map[string]string {
	var entries []string
	for name, shape := range map[string]string{
		"encoder.conv1.weight": "16,80,3", "encoder.conv1.bias": "16", "encoder.conv2.weight": "16,16,3", "encoder.conv2.bias": "16",
		"encoder.embed_positions.weight": "1500,16", "encoder.layer_norm.weight": "16", "encoder.layer_norm.bias": "16",
		"decoder.embed_positions.weight": "448,16", "decoder.layer_norm.weight": "16", "decoder.layer_norm.bias": "16",
		"decoder.embed_tokens.weight": "8,16",
	} {
		entries = append(entries, fmt.Sprintf(`"model.%s":{"dtype":"F16","shape":[%s],"data_offsets":[0,48000]}`, name, shape))
	}
	header := "{" + strings.Join(entries, ",") + "}"
	return map[string]string{
		"config.json":            `{"d_model":16,"decoder_attention_heads":1,"num_mel_bins":80,"vocab_size":8}`,
		"generation_config.json": `{"eos_token_id":1,"no_timestamps_token_id":7,"lang_to_id":{"<|en|>":3}}`,
		"vocab.json":             `{"a":0}`,
		"model.safetensors":      string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + strings.Repeat("\x00", 48000),
	}
}

func TestFirstNoteWaitsForTheModelFromHFEndpoint(t *testing.T) {
	files, toy := toyCheckpoint(), checkpoint{revision: "0123456789", size: 48000}
	for i, name := range whisper.CheckpointFiles {
		toy.sums[i] = fmt.Sprintf("%x", sha256.Sum256([]byte(files[name])))
	}
	checkpoints["toy"] = toy
	defer delete(checkpoints, "toy")
	e := newEngine(t, "toy", scriptedWorker)
	e.setup = setup{Library: t.TempDir(), Whisper: filepath.Join(t.TempDir(), "toy")}

	t.Setenv("HF_ENDPOINT", serve(t, http.NotFoundHandler()))
	_, err := e.Transcribe(t.Context(), syllables(""))
	wantReason(t, err, "HF_ENDPOINT")

	t.Setenv("HF_ENDPOINT", serve(t, http.StripPrefix("/openai/toy/resolve/0123456789", http.FileServer(http.Dir(folderOf(t, files)))))+"/")
	var steps []string
	note := syllables("")
	note.Fetching = func(p voice.Progress) { steps = append(steps, p.What) }
	transcribe(t, e, note)
	if !slices.Equal(slices.Compact(steps), []string{stepModel, stepImport}) || !e.Ready() {
		t.Errorf("the steps were %q", steps)
	}
	note.Fetching = func(voice.Progress) { t.Error("the second note fetched too") }
	transcribe(t, e, note)
}

func TestCheckpointFolderIsImportedOrExplained(t *testing.T) {
	prepare := func(files map[string]string) error {
		e := newEngine(t, folderOf(t, files), scriptedWorker)
		e.setup = setup{Library: t.TempDir(), Whisper: filepath.Join(t.TempDir(), e.model.key)}
		return e.Prepare(t.Context(), nil)
	}
	files := toyCheckpoint()
	if err := prepare(files); err != nil {
		t.Error(err)
	}
	files["config.json"] = strings.Replace(files["config.json"], "16", "32", 1)
	wantReason(t, prepare(files), "its shape is [16 80 3], not [32 80 3]")
	files["generation_config.json"] = "{}"
	wantReason(t, prepare(files), "not a multilingual Whisper")
}

// The model has SenseVoice's inputs and metadata. It says four tags, and then the token that
// its text_norm input names, so the answer shows that our config reached the right fields.
func TestSenseVoiceFolderRunsInSherpa(t *testing.T) {
	realEngine(t)
	folder := folderOf(t, map[string]string{"tokens.txt": "<blk> 0\n<a> 1\n<b> 2\nspelled 3\ndigits 4\n"})
	g := onnx.NewGraph(filepath.Join(folder, "model.int8.onnx"))
	onnx.Input[float32](g, "x")
	onnx.Input[int32](g, "x_length")
	onnx.Input[int32](g, "language")
	said := g.With("Concat", onnx.Int("axis", 0))(onnx.Vector[int32](g, 1, 2, 1, 2), onnx.Input[int32](g, "text_norm"), onnx.Vector(g, make([]int32, 100)...))
	oneHot := make([]float32, 25)
	for i := range 5 {
		oneHot[6*i] = 1
	}
	onnx.Output[float32](g, "logits", g.Op("Unsqueeze", g.Op("Gather", onnx.Constant(g, oneHot, 5, 5), said), onnx.Vector[int64](g, 0)))
	if err := g.Close(); err != nil {
		t.Fatal(err)
	}
	ones := strings.Repeat("1,", 559) + "1"
	for key, value := range map[string]string{
		"vocab_size": "5", "lfr_window_size": "7", "lfr_window_shift": "6", "normalize_samples": "0", "with_itn": "4", "without_itn": "3",
		"lang_auto": "0", "lang_zh": "1", "lang_en": "2", "lang_ja": "3", "lang_ko": "4", "lang_yue": "5", "neg_mean": ones, "inv_stddev": ones,
	} {
		addMetadata(t, filepath.Join(folder, "model.int8.onnx"), key, value)
	}
	if text := transcribe(t, newEngine(t, folder, realWorker), syllables("")); text != "digits" {
		t.Errorf("got %q", text)
	}

	broken := folderOf(t, map[string]string{"tokens.txt": "a 0\n", "model.onnx": "not a model"})
	_, err := newEngine(t, broken, realWorker).Transcribe(t.Context(), syllables(""))
	wantReason(t, err, "voice.model")
}

func TestFaultsAreToldInThePersonsLanguage(t *testing.T) {
	_, err := scriptedEngine(t).Transcribe(t.Context(), syllables("crash"))
	if said := text.Explain(text.For("ru"), err); !strings.Contains(said, "речи (его процесс завершился: exit status 3)") {
		t.Errorf("got %q", said)
	}
}

// addMetadata appends an entry of metadata_props, which is field 14 in onnx.proto, to a model's file.
func addMetadata(t *testing.T, path, key, value string) {
	field := func(number byte, data string) string {
		return string(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(data)))) + data
	}
	model, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, append(model, field(14, field(1, key)+field(2, value))...), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnImportReplacesOnlyOtherLayoutsOfItsOwnCheckpoint(t *testing.T) {
	cache, current := t.TempDir(), "small-1-"+whisper.Layout
	kept := []string{"base-2-v1", current + ".lock", current + ".new"}
	for _, name := range append(kept, "small-1-v1", "small-1-v1.lock") {
		if err := os.Mkdir(filepath.Join(cache, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	removeOtherLayouts(filepath.Join(cache, current))
	if left, _ := fs.Glob(os.DirFS(cache), "*"); !slices.Equal(left, kept) {
		t.Errorf("left %q", left)
	}
}
