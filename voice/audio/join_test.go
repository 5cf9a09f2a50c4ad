package audio_test

import (
	"bytes"
	"os/exec"
	"strings"
	"testing"

	"bridge/voice/audio"
	"bridge/voice/audio/audiotest"
)

func TestJoinedOpusPlaysThroughInAnotherDecoder(t *testing.T) {
	own, err := audiotest.EncodeOpus(audio.Tone(440, audio.OpusRate, audio.OpusRate))
	if err != nil {
		t.Fatal(err)
	}
	joined, err := audio.JoinOpus(audio.Encode(t, "a.opus", "-frame_duration 60"), own)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("ffmpeg", strings.Fields("-v error -xerror -c:a libopus -i - -ar 1000 -f u8 -")...)
	cmd.Stdin = bytes.NewReader(joined)
	if out, err := cmd.Output(); err != nil || len(out) < 3000 || len(out) > 3080 {
		t.Errorf("it lasts %d ms, want 3 s: %v", len(out), err)
	}
}
