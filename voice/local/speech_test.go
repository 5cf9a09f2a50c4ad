package local

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"bridge/e2e/corpus"
	"bridge/voice"
	"bridge/voice/audio"
)

// skip is a failure in CI, where everything is there.
func skip(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// newEngine makes an engine whose worker is this program, and for which GitHub has no release.
func newEngine(t *testing.T, model, role string) *Engine {
	e := New(Options{Model: model, Worker: role})
	t.Cleanup(e.Close)
	github := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(github.Close)
	e.releases = github.URL
	return e
}

// realEngine runs the default model from the user's cache. Only CI downloads it.
func realEngine(t *testing.T) *Engine {
	e := newEngine(t, "", realWorker)
	if !e.Ready() && os.Getenv("CI") == "" {
		t.Skip("the speech model is not in the cache; set CI=1 to download it")
	}
	if err := e.Prepare(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return e
}

func clips(t *testing.T, language string) []corpus.Clip {
	if os.Getenv("BRIDGE_SAMPLES") == "" {
		skip(t, "BRIDGE_SAMPLES is not set")
	}
	all, err := corpus.Read(filepath.Join(os.Getenv("BRIDGE_SAMPLES"), "speech"))
	all = slices.DeleteFunc(all, func(c corpus.Clip) bool { return c.Language != language })
	if len(all) == 0 {
		t.Fatalf("no clips in %s: %v", language, err)
	}
	return all
}

func noteOf(data []byte) voice.Note {
	return voice.Note{Audio: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

func noteIn(t *testing.T, clip corpus.Clip) voice.Note {
	data, err := os.ReadFile(clip.Path)
	if err != nil {
		t.Fatal(err)
	}
	return noteOf(data)
}

func samplesIn(t *testing.T, clip corpus.Clip) []float32 {
	stream, err := audio.Open(t.Context(), noteIn(t, clip).Audio, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	samples, err := stream.Next()
	if err != nil {
		t.Fatal(err)
	}
	return samples
}

func wav(samples []float32) voice.Note {
	const header = "RIFF\x00\x00\x00\x00WAVEfmt \x10\x00\x00\x00\x03\x00\x01\x00\x80\x3e\x00\x00\x00\xfa\x00\x00\x04\x00\x20\x00data\x00\x00\x00\x00"
	data, _ := binary.Append([]byte(header), binary.LittleEndian, samples)
	return noteOf(data)
}

// sound makes samples from a function of time and of white noise.
func sound(seconds float64, at func(second, noise float64) float64) []float32 {
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([]float32, int(seconds*audio.Rate))
	for i := range samples {
		samples[i] = float32(at(float64(i)/audio.Rate, random.NormFloat64()))
	}
	return samples
}

func transcribe(t *testing.T, e *Engine, note voice.Note) string {
	t.Helper()
	text, err := e.Transcribe(t.Context(), note)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func wantAtMost(t *testing.T, percent float64, clip corpus.Clip, heard string) {
	t.Helper()
	var score corpus.Score
	score.Add(clip, heard)
	t.Logf("%.1f%% error", score.Percent())
	if score.Percent() > percent {
		t.Errorf("over %g%% error in %q", percent, heard)
	}
}

func TestSamplesAreUnderstoodWithNoLanguageSet(t *testing.T) {
	e := realEngine(t)
	for language, limit := range map[string]float64{"en": 8, "ru": 25, "zh": 25} {
		t.Run(language, func(t *testing.T) {
			all, heard := corpus.Clip{Language: language}, ""
			for _, clip := range clips(t, language) {
				all.Text += " " + clip.Text
				heard += " " + transcribe(t, e, noteIn(t, clip))
			}
			wantAtMost(t, limit, all, heard)
		})
	}
}

func TestPinnedLanguageIsUsed(t *testing.T) {
	note := noteIn(t, clips(t, "ru")[0])
	note.Language = "en"
	if text := transcribe(t, realEngine(t), note); strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Cyrillic, r) }) {
		t.Errorf("got %q", text)
	}
}

func TestLongNoisyNoteLosesNothing(t *testing.T) {
	all := corpus.Clip{Language: "en"}
	var samples []float32
	for _, clip := range clips(t, "en") {
		all.Text += " " + clip.Text
		samples = slices.Concat(samples, samplesIn(t, clip), make([]float32, audio.Rate))
	}
	for i, x := range sound(float64(len(samples)/audio.Rate), func(_, noise float64) float64 { return noise / 300 }) {
		samples[i] += x
	}
	wantAtMost(t, 8, all, transcribe(t, realEngine(t), wav(samples)))
}

func TestSpeechThatWhisperWouldSkipIsHeard(t *testing.T) {
	e, english, russian := realEngine(t), clips(t, "en"), clips(t, "ru")
	for name, parts := range map[string][]corpus.Clip{
		"two languages": {english[1], russian[0], english[4]},
		"said again":    {english[4], english[4], english[4]},
	} {
		t.Run(name, func(t *testing.T) {
			var all corpus.Clip
			var samples []float32
			for _, clip := range parts {
				all.Text += " " + clip.Text
				samples = slices.Concat(samples, samplesIn(t, clip), make([]float32, audio.Rate/2))
			}
			wantAtMost(t, 25, all, transcribe(t, e, wav(samples)))
		})
	}
}

func TestFaintRecordingIsUnderstood(t *testing.T) {
	clip := clips(t, "en")[1]
	samples := samplesIn(t, clip)
	for i := range samples {
		samples[i] /= 200
	}
	wantAtMost(t, 15, clip, transcribe(t, realEngine(t), wav(samples)))
}

func TestALoneWordIsNotNoiseAndTheRoomAroundItIs(t *testing.T) {
	e := realEngine(t)
	word := samplesIn(t, clips(t, "zh")[0])[audio.Rate/4 : audio.Rate]
	wantAtMost(t, 0, corpus.Clip{Language: "zh", Text: "广州"}, transcribe(t, e, wav(word)))
	pause := samplesIn(t, clips(t, "ru")[0])[46000:61000]
	if text, err := e.Transcribe(t.Context(), wav(pause)); !errors.Is(err, voice.ErrSilence) {
		t.Errorf("a pause gave %q, %v", text, err)
	}
}

func TestNoiseIsNeverASentence(t *testing.T) {
	e := realEngine(t)
	for name, at := range map[string]func(second, noise float64) float64{
		"silence": func(_, _ float64) float64 { return 0 },
		"hiss":    func(_, noise float64) float64 { return noise / 10 },
		"gusts":   func(s, noise float64) float64 { return noise * (1.2 + math.Sin(3*s)) / 20 },
		"knocks":  func(s, noise float64) float64 { return noise * (0.001 + math.Exp(-60*math.Mod(s, 0.7))/3) },
		"beeps":   func(s, _ float64) float64 { return math.Sin(2*math.Pi*700*s) * math.Floor(math.Mod(2*s, 2)) / 4 },
	} {
		if text, err := e.Transcribe(t.Context(), wav(sound(4, at))); !errors.Is(err, voice.ErrSilence) {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
}

func TestNotesAtOnceEachGetTheirOwnWords(t *testing.T) {
	e := realEngine(t)
	var group sync.WaitGroup
	for _, clip := range clips(t, "en")[1:3] {
		note := noteIn(t, clip)
		group.Go(func() {
			text, _ := e.Transcribe(t.Context(), note)
			wantAtMost(t, 15, clip, text)
		})
	}
	group.Wait()
}
