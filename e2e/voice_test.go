package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bridge/e2e/fake/telegram"
	"bridge/voice/local"
)

// sample returns the path of a public sample.
func sample(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("BRIDGE_SAMPLES") == "" {
		skipUnlessCI(t, "BRIDGE_SAMPLES does not name the folder of samples")
	}
	return filepath.Join(os.Getenv("BRIDGE_SAMPLES"), name)
}

func TestVoiceNoteIsUnderstoodOnThisMachine(t *testing.T) {
	clip := sample(t, "speech/en-librivox-0880.oga")
	engine := local.New(local.Options{})
	defer engine.Close()
	if os.Getenv("CI") == "" && !engine.Ready() {
		t.Skip("the speech model is not in the cache; set CI=1 to download it")
	}
	audio, err := os.ReadFile(clip)
	if err != nil {
		t.Fatal(err)
	}
	b := newBridge(t)
	b.unset("BRIDGE_VOICE_")
	damaged := filepath.Join(t.TempDir(), "damaged.oga")
	if err := os.WriteFile(damaged, audio[:60], 0o600); err != nil {
		t.Fatal(err)
	}
	got := b.run("", "transcribe", damaged, clip)
	if lines := strings.Split(got.stdout, "\n"); got.code != 1 || len(lines) != 3 || lines[0] != "" || !strings.Contains(lines[1], "young man") {
		t.Fatalf("bridge transcribe: %+v", got)
	}

	tg := telegram.New(t)
	b.connect(tg, 1)
	b.start()
	owner := newUser(t, tg, 1)
	owner.Speak(t, 1, audio[:60])
	owner.sees("could not transcribe")
	owner.Speak(t, 1, audio)
	owner.sees("🎤", "You said", "young man")

	// With the engine in the cache but no model, the chat hears of the download, and of its failure.
	release := make(chan struct{})
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-release
		http.NotFound(w, r)
	}))
	defer hub.Close()
	defer close(release)
	cached, _ := os.UserCacheDir()
	libraries, _ := filepath.Glob(filepath.Join(cached, "bridge", "voice", "sherpa-onnx-*[^k]"))
	cache := t.TempDir()
	if err := os.CopyFS(filepath.Join(cache, "bridge", "voice", filepath.Base(libraries[0])), os.DirFS(libraries[0])); err != nil {
		t.Fatal(err)
	}
	b.stop()
	b.set("XDG_CACHE_HOME="+cache, "HF_ENDPOINT="+hub.URL)
	b.start()
	owner.Speak(t, 1, audio)
	owner.sees("fetching the speech model")
	release <- struct{}{}
	owner.sees("could not transcribe")
}

func TestPinnedLanguageReachesTheRecogniser(t *testing.T) {
	b, _, owner := onTelegram(t)
	b.speech.Hear("раз", "two")
	owner.ask("/language RU", `"ru"`)
	owner.Speak(t, 1, note)
	owner.sees("You said", "раз")
	owner.ask("/language auto", "now detected")
	owner.Speak(t, 1, note)
	owner.sees("You said", "two")
	if uploads := b.speech.Uploads(); uploads[0].Language != "ru" || uploads[1].Language != "" || !strings.HasSuffix(uploads[0].Name, ".ogg") {
		t.Fatalf("uploads: %+v", uploads)
	}
	owner.ask("/voice on", "speech.base_url")
}
