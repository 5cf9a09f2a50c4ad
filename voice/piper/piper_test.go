package piper

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"bridge/e2e/corpus"
	"bridge/internal/fetch"
	"bridge/voice"
	"bridge/voice/local"
)

const recogniser = "voice-worker"

func TestMain(m *testing.M) {
	serve := map[string]func(io.Reader, io.Writer) error{WorkerCommand: ServeWorker, recogniser: local.ServeWorker}[os.Args[len(os.Args)-1]]
	if serve == nil {
		m.Run()
	} else if serve(os.Stdin, os.Stdout) != nil {
		os.Exit(1)
	}
}

func need(t *testing.T, there bool, what string) {
	t.Helper()
	if !there && os.Getenv("CI") == "" {
		t.Skip(what + " is missing; CI=1 downloads models")
	}
}

func TestTheRecogniserGetsNineWordsInTenBack(t *testing.T) {
	speaker, engine := New(nil), local.New(local.Options{Worker: recogniser})
	defer speaker.Close()
	defer engine.Close()
	need(t, CheckProgram() == nil && speaker.Ready("en") && engine.Ready(), "espeak-ng, the voice or the speech model")
	const words = "Your parcel will arrive tomorrow, some time after lunch.\nShall I move the meeting with your sister? " +
		"The garden needs water, the kitchen needs paint, and the children need new shoes before the winter comes."
	note, err := speaker.Speak(t.Context(), voice.Text{Words: "✅ " + words, Language: "en"})
	if err != nil {
		t.Fatal(err)
	}
	heard, err := engine.Transcribe(t.Context(), voice.Note{Audio: io.NewSectionReader(bytes.NewReader(note), 0, int64(len(note)))})
	var score corpus.Score
	if score.Add(corpus.Clip{Language: "en", Text: words}, heard); err != nil || score.Percent() > 10 {
		t.Errorf("heard %q, %v", heard, err)
	}
}

func TestASentenceKeepsItsPausesAndIsCutIntoBreaths(t *testing.T) {
	need(t, CheckProgram() == nil, "espeak-ng")
	var c config
	c.Espeak.Voice = "en"
	if got, err := c.phonemes(`"Yes, or no?"`); err != nil || !slices.Equal(got, []string{"jˈɛs, ɔː nˈəʊ?"}) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, endless := range []string{"and on ", "and on, ", "9"} {
		breaths, err := c.phonemes(strings.Repeat(endless, 1000))
		if err != nil || len(breaths) < 2 || slices.ContainsFunc(breaths, func(b string) bool { return len(b) > 4*maxPhonemes }) {
			t.Errorf("%q: got %q, %v", endless, breaths, err)
		}
	}
	// A word in another language leaves no mark that would be read out.
	c.Espeak.Voice = "ru"
	if got, err := c.phonemes("Купи milk."); err != nil || strings.Contains(got[0], "(") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	speaker := New([]string{"cy_GB-gwryw_gogleddol-medium"})
	defer speaker.Close()
	if speaker.voiceFor("cy") == "" || speaker.voiceFor("ru") == "" || speaker.voiceFor("") != "" {
		t.Error("the wrong languages have a voice")
	}
	t.Setenv("PATH", t.TempDir())
	for cause, text := range map[string]voice.Text{
		"20000 characters":  {Words: strings.Repeat("a", MaxCharacters+1), Language: "en"},
		"no text":           {Words: "👍 …", Language: "en"},
		"no voice":          {Words: "こんにちは", Language: "ja"},
		"install espeak-ng": {Words: "Hello", Language: "en"},
	} {
		if _, err := speaker.Speak(t.Context(), text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
}

func TestAListOfVoicesThatIsNotThePinnedOneIsRefused(t *testing.T) {
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	if _, err := download(t.Context(), defaultVoices[0], t.TempDir(), nil); !errors.Is(err, fetch.ErrHash) {
		t.Errorf("got %v", err)
	}
}
