// Package speech fakes the transcription and speech endpoints of OpenAI's API.
package speech

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"bridge/e2e/fake"
	"bridge/voice/audio"
	"bridge/voice/audio/audiotest"
)

// PerCharacter is how long the fake takes to say one character.
const PerCharacter = time.Millisecond

const maxUpload, maxInput = 25 << 20, 4096

var extensions = strings.Fields(".flac .m4a .mp3 .mp4 .mpeg .mpga .ogg .wav .webm")

// Server is the fake. It stops with the test.
type Server struct {
	// URL ends in /v1.
	URL string

	monitor fake.Monitor
	queue   []string
	failure int
	uploads []Upload
	spoken  []string
}

// Upload is one request for a transcript.
type Upload struct {
	Name, Model, Language, Authorization string
	Size                                 int64
}

// New starts a server.
func New(t testing.TB) *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/audio/transcriptions", s.transcribe)
	mux.HandleFunc("POST /v1/audio/speech", s.speak)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Hear queues transcripts, one for each note, and ends a failure. With none queued, a note is
// heard as silence.
func (s *Server) Hear(texts ...string) {
	s.monitor.Do(func() { s.queue, s.failure = append(s.queue, texts...), 0 })
}

const wordsMark = "\nwords:"

// Saying returns a note that is always heard as the words, whatever is queued.
func Saying(note []byte, words string) []byte { return slices.Concat(note, []byte(wordsMark+words)) }

// Fail has both endpoints answer with the status until Hear is next called.
func (s *Server) Fail(status int) { s.monitor.Do(func() { s.failure = status }) }

// Transcriptions counts the requests for a transcript, failed ones included.
func (s *Server) Transcriptions() int { return len(s.Uploads()) }

// Uploads lists the requests for a transcript, failed ones included.
func (s *Server) Uploads() (uploads []Upload) {
	s.monitor.Do(func() { uploads = slices.Clone(s.uploads) })
	return uploads
}

// Spoken lists the texts that were read aloud.
func (s *Server) Spoken() (texts []string) {
	s.monitor.Do(func() { texts = slices.Clone(s.spoken) })
	return texts
}

func (s *Server) transcribe(w http.ResponseWriter, r *http.Request) {
	file, header, err := r.FormFile("file")
	if err != nil || r.FormValue("model") == "" {
		refuse(w, http.StatusBadRequest)
		return
	}
	defer file.Close()
	recording, _ := io.ReadAll(file)
	_, words, _ := strings.Cut(string(recording), wordsMark)
	var status int
	var result struct {
		Text string `json:"text"`
	}
	s.monitor.Do(func() {
		upload := Upload{header.Filename, r.FormValue("model"), r.FormValue("language"), r.Header.Get("Authorization"), header.Size}
		s.uploads = append(s.uploads, upload)
		switch {
		case s.failure != 0:
			status = s.failure
		case header.Size > maxUpload:
			status = http.StatusRequestEntityTooLarge
		case header.Size == 0 || !slices.Contains(extensions, path.Ext(header.Filename)):
			status = http.StatusBadRequest
		case words != "":
			result.Text = words
		case len(s.queue) > 0:
			result.Text, s.queue = s.queue[0], s.queue[1:]
		}
	})
	if status != 0 {
		refuse(w, status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(result)
}

func (s *Server) speak(w http.ResponseWriter, r *http.Request) {
	var req struct {
		Model, Voice, Input string
		Format              string `json:"response_format"`
	}
	err := json.NewDecoder(r.Body).Decode(&req)
	length := utf8.RuneCountInString(req.Input)
	if err != nil || req.Model == "" || req.Voice == "" || req.Format != "opus" || length == 0 || length > maxInput {
		refuse(w, http.StatusBadRequest)
		return
	}
	var status int
	s.monitor.Do(func() {
		if status = s.failure; status == 0 {
			s.spoken = append(s.spoken, req.Input)
		}
	})
	if status != 0 {
		refuse(w, status)
		return
	}
	tone := make([]float32, time.Duration(length)*PerCharacter*audio.OpusRate/time.Second)
	for i := range tone {
		tone[i] = float32(0.3 * math.Sin(2*math.Pi*440*float64(i)/audio.OpusRate))
	}
	note, err := audiotest.EncodeOpus(tone)
	if err != nil {
		refuse(w, http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "audio/ogg")
	_, _ = w.Write(note)
}

func refuse(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(`{"error":{"message":"` + http.StatusText(status) + `"}}`))
}
