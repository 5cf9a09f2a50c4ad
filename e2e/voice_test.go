package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/fake"
	"bridge/e2e/fake/model"
	"bridge/e2e/fake/telegram"
	"bridge/voice/audio"
	"bridge/voice/local"
	"bridge/voice/piper"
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
	recording, err := os.ReadFile(clip)
	if err != nil {
		t.Fatal(err)
	}
	b := newBridge(t)
	b.unset("BRIDGE_VOICE_")
	damaged := filepath.Join(t.TempDir(), "damaged.oga")
	if err := os.WriteFile(damaged, recording[:60], 0o600); err != nil {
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
	owner.Speak(t, 1, recording[:60])
	owner.sees("could not transcribe")
	owner.Speak(t, 1, recording)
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
	owner.Speak(t, 1, recording)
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
}

// needsLocalVoices skips a test that hears and speaks on this machine, unless all is there for that.
func needsLocalVoices(t *testing.T) {
	t.Helper()
	engine, speaker := local.New(local.Options{}), piper.New(nil)
	defer engine.Close()
	defer speaker.Close()
	if os.Getenv("CI") == "" && (!engine.Ready() || !speaker.Ready("en") || piper.CheckProgram() != nil) {
		t.Skip("this needs espeak-ng, and the speech model and a voice in the cache; set CI=1 to download those")
	}
}

// spoken returns a voice note in which Bridge's own voice says the words.
func (b *bridge) spoken(words string) []byte {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), "note.ogg")
	b.ends(0, []string{"speak", words, file})
	recording, err := os.ReadFile(file)
	if err != nil {
		b.t.Fatal(err)
	}
	return recording
}

func (u *user) awaitVoice() fake.Message {
	u.t.Helper()
	return u.await(func(m fake.Message) bool { return len(m.Files) == 1 && m.Files[0].Voice })
}

// wordsIn returns what Bridge's own recogniser makes of a spoken answer.
func (b *bridge) wordsIn(answer fake.Message) string {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), "answer.ogg")
	if err := os.WriteFile(file, answer.Files[0].Data, 0o600); err != nil {
		b.t.Fatal(err)
	}
	return strings.ToLower(b.run("", "transcribe", file).stdout)
}

func TestAnswersAreSpokenOnThisMachineWithNoSetting(t *testing.T) {
	needsLocalVoices(t)
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_VOICE_")
	b.connect(tg, 1)
	b.model.Script(func(r model.Request) model.Response {
		if asked("Japanese")(r) {
			return model.Response{Text: "明日の朝、猫に餌をやります。"}
		}
		return model.Response{Text: "It will be **sunny** all [morning](https://example.com/weather)."}
	})
	b.start()
	owner := newUser(t, tg, 1)
	owner.ask("/voice auto", "also spoken")
	owner.Speak(t, 1, b.spoken("What will the weather be like tomorrow?"))
	owner.sees("🎤", "weather be like", "sunny")
	heard := b.wordsIn(owner.awaitVoice())
	want(t, "the spoken answer", heard, "sunny")
	wantNot(t, "the spoken answer", heard, "example", "asterisk")

	// A language that has no voice gets text, and no complaint.
	owner.ask("/voice on", "also spoken")
	owner.ask("In Japanese, please", "猫")
	owner.ask("And now?", "sunny")
	owner.awaitVoice()
	wantNot(t, "the chat", owner.transcript(), "aloud")

	b.write("notes.md", "mine")
	b.ends(1, []string{"speak", "Hello", b.path("notes.md")}, "not a voice note")
	b.wantFile("notes.md", "mine")
}

func TestTheDoctorAndTheChatNameAMissingEspeak(t *testing.T) {
	b, _, owner := onTelegram(t, "PATH="+t.TempDir())
	b.model.Script(func(model.Request) model.Response { return model.Response{Text: "Good morning."} })
	owner.ask("/voice on", "also spoken")
	owner.ask("Hello", "Good morning")
	owner.sees("could not read that aloud", "install espeak-ng")
	report := b.run("", "doctor").stdout
	wantRows(t, report, "warn", "speech")
	want(t, "the report", report, "install espeak-ng")
}

func TestASpokenYesDecidesAndNamesAreSpelledAsInMemoryAndLists(t *testing.T) {
	needsLocalVoices(t)
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_VOICE_")
	b.connect(tg, 1)
	b.start()
	owner := newUser(t, tg, 1)
	b.write("guests.md", "# Guests\n\n- Jaxon\n")
	owner.ask("/memory add My sister is called Caitlyn", "✅")
	owner.Speak(t, 1, b.spoken("Please tell Caitlin that Jackson will be late."))
	owner.sees("🎤", "Caitlyn", "Jaxon")

	b.shownCard(owner, writing("guests.md", "nobody"))
	owner.Speak(t, 1, b.spoken("Yes, go ahead."))
	b.awaitFile("guests.md", "nobody")
}

func TestALongRecordingShowsItsProgress(t *testing.T) {
	needsLocalVoices(t)
	b, tg := newBridge(t), telegram.New(t)
	b.unset("BRIDGE_VOICE_")
	b.connect(tg, 1)
	b.start()
	clip, err := os.ReadFile(sample(t, "speech/en-librivox-0870.oga"))
	if err != nil {
		t.Fatal(err)
	}
	long, err := audio.JoinOpus(slices.Repeat([][]byte{clip}, 200)...)
	if err != nil {
		t.Fatal(err)
	}
	owner := newUser(t, tg, 1)
	owner.Speak(t, 1, long)
	tg.Private(1).WaitProgress(t, func(p telegram.Progress) bool { return strings.Contains(strings.Join(p.Drafts, ""), "% of 2") })
	owner.ask("/stop", "Stopped")
}
