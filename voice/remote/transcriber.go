package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"mime/multipart"

	"bridge/config"
	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/audio"
)

type transcriber struct {
	server server
	model  string
}

// NewTranscriber sends notes to the server's /audio/transcriptions.
func NewTranscriber(cfg config.Voice) voice.Transcriber {
	return transcriber{server{"voice", cfg.BaseURL, cfg.APIKey}, cmp.Or(cfg.Model, "whisper-1")}
}

func (transcriber) Warm() {}

func (t transcriber) Transcribe(ctx context.Context, note voice.Note) (string, error) {
	body, err := t.server.post(ctx, t.form(note))
	if err != nil {
		return "", err
	}
	var result struct {
		Text *string `json:"text"`
	}
	if json.Unmarshal(body, &result) != nil || result.Text == nil {
		return "", text.Errorf("the server sent no transcript; check voice.base_url")
	}
	return voice.Heard(*result.Text)
}

// form streams the audio between the two halves of a form, so that it is never held in memory.
// Servers go by the file's name, and OpenAI's refuses the ending ".oga".
func (t transcriber) form(note voice.Note) payload {
	var buffer bytes.Buffer // Writes to it cannot fail.
	form := multipart.NewWriter(&buffer)
	_ = form.WriteField("model", t.model)
	_ = form.WriteField("response_format", "json")
	if note.Language != "" {
		_ = form.WriteField("language", note.Language)
	}
	_, _ = form.CreateFormFile("file", "note."+cmp.Or(audio.Sniff(note.Audio).Extension, "ogg"))
	split := buffer.Len()
	_ = form.Close()
	frame, size := buffer.Bytes(), note.Audio.Size()
	return payload{"/audio/transcriptions", form.FormDataContentType(), int64(len(frame)) + size, func() io.Reader {
		return io.MultiReader(bytes.NewReader(frame[:split]), io.NewSectionReader(note.Audio, 0, size), bytes.NewReader(frame[split:]))
	}}
}
