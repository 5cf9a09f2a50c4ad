package remote

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bridge/config"
	"bridge/e2e/fake/speech"
	"bridge/voice"
	"bridge/voice/audio"
	"bridge/voice/audio/audiotest"
)

func note(data string) voice.Note {
	return voice.Note{Audio: io.NewSectionReader(strings.NewReader(data), 0, int64(len(data)))}
}

func wantReason(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a reason with %q", err, part)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestUploadIsNamedByItsContent(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "not-for-this-server")
	ogg, err := audiotest.EncodeOpus(make([]float32, 960))
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string]string{
		"note.ogg": string(ogg), "note.wav": "RIFF\xff\n\x00\x00WAVE", "note.mp3": "\xff\xfb\x90\x00", "note.mp4": "\x00\x00\x00\x18ftypM4A ",
	} {
		server := speech.New(t)
		server.Hear(" Hello there. ")
		text, err := NewTranscriber(config.Voice{BaseURL: server.URL + "/"}).Transcribe(t.Context(), note(data))
		if text != "Hello there." || err != nil {
			t.Fatalf("%s: %q, %v", name, text, err)
		}
		if got, want := server.Uploads()[0], (speech.Upload{Name: name, Model: "whisper-1", Size: int64(len(data))}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestSettingsReachTheServerAndCreditsAreSilence(t *testing.T) {
	server := speech.New(t)
	server.Hear("Продолжение следует...")
	n := note("audio")
	n.Language = "ru"
	_, err := NewTranscriber(config.Voice{BaseURL: server.URL, Model: "large", APIKey: "key"}).Transcribe(t.Context(), n)
	if !errors.Is(err, voice.ErrSilence) {
		t.Errorf("got %v, want silence", err)
	}
	if got := server.Uploads()[0]; got.Model != "large" || got.Language != "ru" || got.Authorization != "Bearer key" {
		t.Errorf("got %+v", got)
	}
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	for _, c := range []struct {
		status, requests int
		reason           string
	}{{401, 1, "voice.api_key"}, {404, 1, "voice.base_url"}, {400, 1, "HTTP 400"}, {503, attempts, "HTTP 503"}} {
		server := speech.New(t)
		server.Fail(c.status)
		_, err := NewTranscriber(config.Voice{BaseURL: server.URL}).Transcribe(t.Context(), note("audio"))
		wantReason(t, err, c.reason)
		if got := server.Transcriptions(); got != c.requests {
			t.Errorf("HTTP %d: %d requests, want %d", c.status, got, c.requests)
		}
	}
}

func TestRetrySendsTheWholeNoteAgain(t *testing.T) {
	var calls atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		file, _, err := r.FormFile("file")
		if err != nil || calls.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		data, _ := io.ReadAll(file)
		_, _ = w.Write([]byte(`{"text":"` + string(data) + `"}`))
	})
	if text, err := NewTranscriber(config.Voice{BaseURL: url}).Transcribe(t.Context(), note("all of it")); text != "all of it" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestAnotherKindOfServerIsNamedAsTheFault(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"status":"ok"}`)) })
	_, err := NewTranscriber(config.Voice{BaseURL: url}).Transcribe(t.Context(), note("audio"))
	wantReason(t, err, "voice.base_url")
	_, err = NewSpeaker(config.Speech{BaseURL: url}).Speak(t.Context(), voice.Text{Words: "Hello"})
	wantReason(t, err, "speech.base_url")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request went elsewhere") })
	for _, status := range []int{http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect} {
		url := serve(t, http.RedirectHandler(elsewhere, status).ServeHTTP)
		_, err := NewTranscriber(config.Voice{BaseURL: url, APIKey: "key"}).Transcribe(t.Context(), note("audio"))
		wantReason(t, err, "voice.base_url redirects")
		_, err = NewSpeaker(config.Speech{BaseURL: url, APIKey: "key"}).Speak(t.Context(), voice.Text{Words: "Hello"})
		wantReason(t, err, "speech.base_url redirects")
	}
}

func TestLongTextBecomesOneVoiceNote(t *testing.T) {
	server := speech.New(t)
	text := strings.Repeat("One more sentence. ", 300) + "The end."
	ogg, err := NewSpeaker(config.Speech{BaseURL: server.URL, Model: "tts-1", Voice: "alloy"}).Speak(t.Context(), voice.Text{Words: text})
	if err != nil {
		t.Fatal(err)
	}
	if said := server.Spoken(); len(said) != 2 || strings.Join(said, " ") != text || !strings.HasSuffix(said[0], ".") {
		t.Errorf("the text was read as %q", said)
	}
	if streams := bytes.Count(ogg, []byte("OpusHead")); streams != 1 {
		t.Errorf("%d streams", streams)
	}
	granule := binary.LittleEndian.Uint64(ogg[bytes.LastIndex(ogg, []byte("OggS"))+6:])
	got, want := time.Duration(granule)*time.Second/audio.OpusRate, time.Duration(len(text))*speech.PerCharacter
	if (got - want).Abs() > 50*time.Millisecond {
		t.Errorf("the note lasts %v, want %v", got, want)
	}
}

func TestPassagesFitAndLoseNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringOf(rapid.RuneFrom([]rune("aя字😀.。 \n"))).Draw(t, "text"), rapid.IntRange(1, 2000).Draw(t, "times"))
		pieces := passages(text)
		for _, piece := range pieces {
			if piece == "" || len(piece) > maxInput || !utf8.ValidString(piece) {
				t.Fatalf("bad passage %q", piece)
			}
		}
		if strings.Join(strings.Fields(strings.Join(pieces, "")), "") != strings.Join(strings.Fields(text), "") {
			t.Fatal("the text changed")
		}
	})
}
