package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"bridge/config"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/audio"
)

// maxInput is the most characters that OpenAI's API reads at once. Counted in bytes, as here,
// it also keeps dense scripts under the limit in tokens that some models have.
const maxInput = 4096

type speaker struct {
	server       server
	model, voice string
}

// NewSpeaker has text read by the server's /audio/speech.
func NewSpeaker(cfg config.Speech) voice.Speaker {
	return speaker{server{"speech", cfg.BaseURL, cfg.APIKey}, cfg.Model, cfg.Voice}
}

func (s speaker) Speak(ctx context.Context, t voice.Text) ([]byte, error) {
	var parts [][]byte
	for _, passage := range passages(t.Words) {
		part, err := s.read(ctx, passage)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 {
		return nil, voice.ErrNoText
	}
	note, err := audio.JoinOpus(parts...)
	if err != nil {
		return nil, text.Errorf("the server did not send Ogg/Opus; set speech.base_url to one that can")
	}
	return note, nil
}

func (s speaker) read(ctx context.Context, passage string) ([]byte, error) {
	body, _ := json.Marshal(struct { // Strings always encode.
		Model  string `json:"model"`
		Voice  string `json:"voice"`
		Input  string `json:"input"`
		Format string `json:"response_format"`
	}{s.model, s.voice, passage, "opus"})
	open := func() io.Reader { return bytes.NewReader(body) }
	return s.server.post(ctx, payload{"/audio/speech", "application/json", int64(len(body)), open})
}

// passages cuts text into pieces of at most maxInput bytes.
func passages(text string) []string {
	var pieces []string
	for text = strings.TrimSpace(strings.ToValidUTF8(text, "")); text != ""; {
		end := len(text)
		if end > maxInput {
			end = lastBreak(strings.ToValidUTF8(text[:maxInput], ""))
		}
		pieces = append(pieces, strings.TrimSpace(text[:end]))
		text = strings.TrimSpace(text[end:])
	}
	return pieces
}

// lastBreak finds the best place to stop in the second half of text.
func lastBreak(text string) int {
	for _, mark := range []string{"\n", ". ", "。", "? ", "! ", ", ", "，", " "} {
		if at := strings.LastIndex(text, mark); at > len(text)/2 {
			return at + len(mark)
		}
	}
	return len(text)
}
