package discord

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/pion/opus"

	"bridge/channels"
	"bridge/internal/fake"
	far "bridge/internal/fake/discord"
)

// oggPage wraps one packet of under 255 bytes.
func oggPage(kind byte, sequence, granule int, packet []byte) []byte {
	page := binary.LittleEndian.AppendUint64([]byte{'O', 'g', 'g', 'S', 0, kind}, uint64(granule))
	page = binary.LittleEndian.AppendUint32(append(page, 1, 0, 0, 0), uint32(sequence))
	page = append(append(page, 0, 0, 0, 0, 1, byte(len(packet))), packet...)
	var sum uint32
	for _, b := range page {
		sum ^= uint32(b) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*0x04c11db7
		}
	}
	binary.LittleEndian.PutUint32(page[22:], sum)
	return page
}

// quietThenLoud is Ogg/Opus with a second of silence for each of quiet, then a second of tone.
func quietThenLoud(t testing.TB, quiet int) []byte {
	t.Helper()
	encoder, err := opus.NewEncoder()
	if err != nil {
		t.Fatal(err)
	}
	ogg := slices.Concat(
		oggPage(2, 0, 0, []byte("OpusHead\x01\x01\x00\x00\x80\xbb\x00\x00\x00\x00\x00")),
		oggPage(0, 1, 0, []byte("OpusTags\x00\x00\x00\x00\x00\x00\x00\x00")))
	pcm, packet := make([]float32, 960), make([]byte, 254)
	for frame := range (quiet + 1) * 50 {
		if frame == quiet*50 {
			for i := range pcm {
				pcm[i] = float32(0.5 * math.Sin(2*math.Pi*400*float64(i)/sampleRate))
			}
		}
		n, err := encoder.EncodeFloat32(pcm, packet)
		if err != nil {
			t.Fatal(err)
		}
		ogg = append(ogg, oggPage(0, frame+2, (frame+1)*960, packet[:n])...)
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
	for quiet, points := range map[int]int{1: 20, 29: 150} {
		ogg := quietThenLoud(t, quiet)
		sent := w.send(w.direct(), speech(ogg))
		equal(t, sent.Files, []fake.File{{Name: "voice-message.ogg", Data: ogg, Voice: true}})
		d := w.Detail(t, sent.ID)
		if d.Seconds != float64(quiet+1) || len(d.Waveform) != points || d.Waveform[0] > 5 || d.Waveform[points-1] < 90 {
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
