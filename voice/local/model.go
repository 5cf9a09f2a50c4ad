package local

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridge/internal/fetch"
	"bridge/internal/text"
	"bridge/voice/sherpa"
	"bridge/voice/whisper"
)

const defaultModel = "whisper-small"

// checkpoint pins one of OpenAI's repositories on Hugging Face.
type checkpoint struct {
	revision string
	// size is that of the weights. The other files are too small to count.
	size int64
	// sums are in the order of [whisper.CheckpointFiles].
	sums [4]string
}

const vocabularySum = "8f680bba319e01a653d2e8a5dbc17a9157179e0576e6ce74ce0c06356c6e24f9"

var checkpoints = map[string]checkpoint{
	"whisper-small": {"973afd24965f72e36ca33b3055d56a652f456b4d", 966995080, [4]string{
		"e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
		"71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
		vocabularySum,
		"1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
	}},
	"whisper-base": {"e37978b90ca9030d5170a5c07aadb050351a65bb", 290403936, [4]string{
		"a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
		"444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
		vocabularySum,
		"07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
	}},
	"whisper-tiny": {"169d4a4341b33bc18d8881c4b69c2e104e1cc0af", 151061672, [4]string{
		"ffdccec4f3211f4c63310f2b7098f309fe70f3952cedc5e4d11e43f5b2379b98",
		"a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
		vocabularySum,
		"7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
	}},
}

func (c checkpoint) download(ctx context.Context, name, to string, progress func(done, total int64)) error {
	var shown int64
	for i, file := range whisper.CheckpointFiles {
		address := fetch.OnHub("openai/"+name, c.revision, file)
		err := fetch.Download(ctx, address, c.sums[i], filepath.Join(to, file), func(done, _ int64) {
			shown = min(max(shown, done), c.size)
			progress(shown, c.size)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}

// model is what voice.model stands for: a checkpoint to download, one in a folder, or files for sherpa-onnx.
type model struct {
	name   string
	folder string
	sherpa sherpa.Files
	// key names the imported checkpoint in the cache. It is empty if there is nothing to import.
	key string
}

// CheckModel reports why a value of voice.model cannot be used. It fetches and loads nothing.
func CheckModel(name string) error {
	_, err := findModel(name)
	return err
}

func findModel(setting string) (model, error) {
	setting = cmp.Or(strings.TrimSpace(setting), defaultModel)
	name := strings.TrimPrefix(strings.ToLower(setting), "openai/")
	if c, ok := checkpoints[name]; ok {
		return model{name: name, key: name + "-" + c.revision[:8] + "-" + whisper.Layout}, nil
	}
	if rest, ok := strings.CutPrefix(setting, "~/"); ok {
		home, _ := os.UserHomeDir()
		setting = filepath.Join(home, rest)
	}
	folder, _ := filepath.Abs(setting)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		names := strings.Join(slices.Sorted(maps.Keys(checkpoints)), ", ")
		return model{}, text.Errorf("voice.model is %q, which is neither a model's name nor a folder; use one of %s, or a folder", setting, names)
	}
	if files, ok := sherpa.Find(folder); ok {
		return model{sherpa: files}, nil
	}
	state := []byte(folder) // A checkpoint that changes is imported anew.
	for _, file := range whisper.CheckpointFiles {
		info, err := os.Stat(filepath.Join(folder, file))
		if err != nil {
			return model{}, text.Errorf("the folder in voice.model holds no model; it needs a Whisper checkpoint (%s), "+
				"or Parakeet or SenseVoice in sherpa-onnx's layout", strings.Join(whisper.CheckpointFiles, ", "))
		}
		state = fmt.Append(state, "/", info.Size(), "/", info.ModTime().UnixNano())
	}
	sum := sha256.Sum256(state)
	return model{folder: folder, key: fmt.Sprintf("folder-%x-%s", sum[:8], whisper.Layout)}, nil
}
