package discord

import (
	"math"
	"testing"

	"bridge/channels"
	"bridge/e2e/fake"
	far "bridge/e2e/fake/discord"
	"bridge/voice/audio/audiotest"
)

// quietThenLoud is Ogg/Opus with a second of silence for each of quiet, then a second of tone.
func quietThenLoud(t testing.TB, quiet int) []byte {
	t.Helper()
	const rate = 48000
	samples := make([]float32, quiet*rate)
	for i := range rate {
		samples = append(samples, float32(0.5*math.Sin(2*math.Pi*400*float64(i)/rate)))
	}
	ogg, err := audiotest.EncodeOpus(samples)
	if err != nil {
		t.Fatal(err)
	}
	return ogg
}

func speech(data []byte) channels.Part {
	p := part("")
	p.Files = []channels.File{{Speech: true, Data: data}}
	return p
}

func TestSpeechGoesOutAsAVoiceMessage(t *testing.T) {
	w := newWorld(t)
	for quiet, points := range map[int]int{1: 20, 29: 256} {
		ogg := quietThenLoud(t, quiet)
		sent := w.send(w.direct(), speech(ogg))
		equal(t, sent.Files, []fake.File{{Name: "voice-message.ogg", Data: ogg, Voice: true}})
		d := w.Detail(t, sent.ID)
		if math.Abs(d.Seconds-float64(quiet+1)) > 0.05 || len(d.Waveform) != points || d.Waveform[0] > 5 || d.Waveform[points-1] < 90 {
			t.Errorf("%v seconds, waveform %v", d.Seconds, d.Waveform)
		}
	}
}

func TestSpeechIsAFileWhereItCannotBeAVoiceMessage(t *testing.T) {
	w := newWorld(t)
	equal(t, w.send(w.direct(), speech([]byte("not Ogg"))).Files, []fake.File{{Name: "speech.ogg", Data: []byte("not Ogg")}})
	w.Deny(far.General, far.SendVoice)
	ogg := quietThenLoud(t, 0)
	equal(t, w.send(channels.Address{Chat: far.General}, speech(ogg)).Files, []fake.File{{Name: "speech.ogg", Data: ogg}})
}
