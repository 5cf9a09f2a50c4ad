package doctor

import (
	"bytes"
	"context"
	"errors"
	"io"

	"bridge/internal/text"
	"bridge/voice"
	"bridge/voice/local"
	"bridge/voice/remote"
)

// recognition has the recogniser transcribe a test sound. It downloads nothing.
func (s checker) recognition(ctx context.Context) (string, error) {
	transcriber, release, err := s.NewTranscriber(s.Config)
	if err != nil {
		return "", err
	}
	defer release()
	if engine, isLocal := transcriber.(*local.Engine); isLocal && !engine.Ready() {
		return "", warning(text.Errorf("the first voice note will wait for a download of about 1 GB; `bridge setup` can fetch it now"))
	}
	sound := beep()
	_, err = transcriber.Transcribe(ctx, voice.Note{Audio: io.NewSectionReader(sound, 0, sound.Size()), Language: "en"})
	if errors.Is(err, voice.ErrSilence) {
		err = nil
	}
	return s.Say.Sprintf("the recogniser took a test sound"), err
}

// beep is a WAV file with half a second of silence and as much of a tone. A steady sound would
// not get past the filter before the model.
func beep() *bytes.Reader {
	const header = "RIFF\x24\x7d\x00\x00WAVE" + // 32,036 bytes follow
		"fmt \x10\x00\x00\x00\x01\x00\x01\x00\x80\x3e\x00\x00\x00\x7d\x00\x00\x02\x00\x10\x00" + // PCM, mono, 16 kHz, 16 bits
		"data\x00\x7d\x00\x00" // 32,000 bytes
	wave := append(bytes.Repeat([]byte{0, 0x10}, 20), bytes.Repeat([]byte{0, 0xf0}, 20)...)
	return bytes.NewReader(bytes.Join([][]byte{[]byte(header), make([]byte, 16000), bytes.Repeat(wave, 200)}, nil))
}

func (s checker) speech(ctx context.Context) (string, error) {
	_, err := remote.NewSpeaker(s.Speech).Speak(ctx, "Test.")
	return s.Say.Sprintf("the server spoke a test word"), err
}
