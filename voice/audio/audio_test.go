package audio

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bridge/voice"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func decode(ctx context.Context, data []byte) (passages [][]float32, err error) {
	stream, err := Open(ctx, section(data), 2*time.Minute)
	for err == nil {
		var passage []float32
		if passage, err = stream.Next(); err == nil {
			passages = append(passages, passage)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return passages, err
}

func tone(hz float64, rate, count int) []float32 {
	samples := make([]float32, count)
	for i := range samples {
		samples[i] = float32(0.5 * math.Sin(2*math.Pi*hz*float64(i)/float64(rate)))
	}
	return samples
}

// wav writes mono floats, with an odd-sized chunk before them and no length.
func wav(samples []float32) []byte {
	file, _ := binary.Append([]byte("RIFF\x00\x00\x00\x00WAVEnote\x01\x00\x00\x00x\x00fmt \x1a\x00\x00\x00"), binary.LittleEndian,
		wavFormat{Coding: 3, Channels: 1, Rate: Rate, FrameSize: 4})
	file, _ = binary.Append(append(file, "data\xff\xff\xff\xff"...), binary.LittleEndian, samples)
	return file
}

// encode has ffmpeg write 2 s of a 440 Hz tone.
func encode(t testing.TB, name, options string) []byte {
	t.Helper()
	if _, err := exec.LookPath("ffmpeg"); err != nil && os.Getenv("CI") == "" {
		t.Skip("ffmpeg, which makes the test files, is not on PATH")
	}
	file := filepath.Join(t.TempDir(), name)
	args := strings.Fields("-v error -f lavfi -i sine=440:d=2 " + options)
	if out, err := exec.Command("ffmpeg", append(args, file)...).CombinedOutput(); err != nil {
		t.Fatalf("ffmpeg: %v: %s", err, out)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantTone(t *testing.T, data []byte) {
	t.Helper()
	passages, err := decode(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	samples := slices.Concat(passages...)
	if seconds := float64(len(samples)) / Rate; seconds < 1.97 || seconds > 2.25 {
		t.Fatalf("it lasts %.3f s, want 2", seconds)
	}
	var inPhase, across, total float64
	for i, x := range samples[Rate/2 : 3*Rate/2] {
		sin, cos := math.Sincos(2 * math.Pi * 440 * float64(i) / Rate)
		inPhase, across, total = inPhase+float64(x)*sin, across+float64(x)*cos, total+float64(x*x)
	}
	if share := 2 * (inPhase*inPhase + across*across) / Rate / total; !(share > 0.97) {
		t.Errorf("the tone is %.3f of the sound", share)
	}
}

func wantReason(t *testing.T, data []byte, part string) {
	t.Helper()
	_, err := decode(t.Context(), data)
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want a reason with %q", err, part)
	}
}

const video = "-f lavfi -i color=s=32x32:d=2 -c:v mpeg4 "

func TestCommonFormatsNeedNoFFmpeg(t *testing.T) {
	for name, options := range map[string]string{
		"silk.ogg": "-c:a libopus -b:a 12k -application voip", "stereo.ogg": "-c:a libopus -ac 2 -b:a 96k -frame_duration 60",
		"mono.mp3": "-ar 24000", "16.mp3": "-ar 16000", "untagged.mp3": "-ac 2 -id3v2_version 0 -write_id3v1 1",
		"mono.m4a": "-ar 24000", "video.mp4": video + "-ac 2", "phone.mov": video,
		"fragments.mp4": video + "-movflags empty_moov+default_base_moof -frag_duration 500000",
		"96.mov":        "-ar 96000", "timed.ismv": "", "offsets.m4a": "-movflags empty_moov -frag_duration 500000",
		"8.wav": "-c:a pcm_u8 -ar 8000", "16.wav": "-ar 11025 -ac 2", "24.wav": "-c:a pcm_s24le -ar 96000 -ac 6",
		"32.wav": "-c:a pcm_s32le -ar 16000 -rf64 always", "64.wav": "-c:a pcm_f64le -ar 44101",
	} {
		t.Run(name, func(t *testing.T) {
			data := encode(t, name, options)
			t.Setenv("PATH", "")
			wantTone(t, data)
		})
	}
}

func TestOtherFormatsUseFFmpegOrAreNamed(t *testing.T) {
	for _, c := range []struct{ name, options, called string }{
		{"a.flac", "", "FLAC"}, {"a.webm", "", "WebM"}, {"a.ogg", "-c:a libvorbis", "Vorbis"}, {"a.caf", "", "CAF"},
		{"alac.m4a", "-c:a alac -ac 2 -ar 96000", "ALAC"}, {"law.wav", "-c:a pcm_mulaw", "compressed WAV"},
		{"half.mp3", "-ar 22050", "22.05 kHz"}, {"low.mp3", "-ar 8000", "under 16 kHz"}, {"a.nut", "", "known format"},
	} {
		t.Run(c.name, func(t *testing.T) {
			data := encode(t, c.name, c.options)
			wantTone(t, data)
			t.Setenv("PATH", "")
			wantReason(t, data, c.called)
		})
	}
}

func TestBadFilesAreExplained(t *testing.T) {
	wantReason(t, nil, "empty")
	wantReason(t, []byte("just some text"), "not audio")
	wantReason(t, encode(t, "mute.mp4", video+"-an"), "no sound track")
	for name, options := range map[string]string{"a.ogg": "-c:a libopus", "a.wav": "", "a.m4a": "", "b.m4a": "-movflags faststart"} {
		data := encode(t, name, options)
		wantReason(t, data[:len(data)*2/3], "damaged")
	}
	flipped := encode(t, "a.ogg", "-c:a libopus")
	flipped[len(flipped)/2] ^= 1
	wantReason(t, flipped, "Ogg/Opus file is damaged")
}

func TestMissingOrCutOggPagesAreDamage(t *testing.T) {
	pages := bytes.SplitAfter(encode(t, "a.ogg", "-c:a libopus -page_duration 200000"), []byte("OggS"))
	wantReason(t, bytes.Join(slices.Delete(slices.Clone(pages), 5, 7), nil), "damaged")
	// The library takes an end between two segments for the end of the file.
	last := pages[6]
	wantReason(t, append(bytes.Join(pages[:6], nil), last[:23+int(last[22])+int(last[23])]...), "damaged")
	flac := encode(t, "a.flac", "")
	wantReason(t, flac[:len(flac)*2/3], "damaged")
}

func TestMP3WithATagAtItsEndOrAChangeOfRateIsHeardWhole(t *testing.T) {
	const bare = " -id3v2_version 0 -write_xing 0"
	fast, slow := encode(t, "a.mp3", "-ar 44100"+bare), encode(t, "b.mp3", "-ar 16000"+bare)
	passages, err := decode(t.Context(), slices.Concat(fast, slow))
	if seconds := float64(len(slices.Concat(passages...))) / Rate; err != nil || seconds < 3.9 || seconds > 4.4 {
		t.Errorf("two rates: %.2f s, %v", seconds, err)
	}
	t.Setenv("PATH", "")
	wantTone(t, append(fast, ("TAG\xce\xe1\xfa\xff\xe2\xeb\xe5\xed\xe8\xe5"+strings.Repeat("\x00", 115))...))
}

func TestCircularOrEndlessBoxesAreGivenUp(t *testing.T) {
	t.Setenv("PATH", "")
	const start = "\x00\x00\x00\x10ftypM4A \x00\x00\x00\x00"
	circle := "\x00\x00\x00\x10free\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00\x00\x00\x01free\xff\xff\xff\xff\xff\xff\xff\xf0"
	endless := "\x00\x7a\x12\x08moov" + strings.Repeat("\x00\x00\x00\x08trak", 1_000_000)
	for _, boxes := range []string{circle, endless} {
		wantReason(t, []byte(start+boxes), "MP4")
	}
}

func TestOverlongRecordingIsRefusedOnOpening(t *testing.T) {
	for _, name := range []string{"a.opus", "a.mp3", "a.m4a", "a.wav", "a.flac"} {
		_, err := Open(t.Context(), section(encode(t, name, "")), 1500*time.Millisecond)
		if err == nil || !strings.Contains(err.Error(), "limits.audio_minutes") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestResamplingKeepsSpeechAndRemovesAliases(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rate := rapid.OneOf(rapid.IntRange(8000, 96000), rapid.SampledFrom([]int{44100, 48000})).Draw(t, "rate")
		input := tone(1000, rate, rate/4)
		if rate > 24000 {
			for i, x := range tone(11000, rate, len(input)) {
				input[i] += x
			}
		}
		r := newResampler(rate, Rate)
		var got []float32
		for part := range slices.Chunk(append(input, r.tail()...), rapid.IntRange(1, 3000).Draw(t, "block")) {
			got = r.resample(got, part)
		}
		if len(got) < Rate/4-2 || len(got) > Rate/4 {
			t.Fatalf("%d samples", len(got))
		}
		for i, want := range tone(1000, Rate, Rate/4-100) {
			if i > 100 && math.Abs(float64(got[i]-want)) > 0.005 {
				t.Fatalf("sample %d is %v, want %v", i, got[i], want)
			}
		}
	})
}

func TestCutsFallInPausesAndDropNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, seconds := range []int{30, 31, 61, 100} {
		var samples []float32
		for len(samples) < seconds*Rate {
			samples = slices.Concat(samples, tone(300, Rate, Rate+random.IntN(7*Rate)), make([]float32, Rate/3))
		}
		samples = samples[:seconds*Rate]
		passages, err := decode(t.Context(), wav(samples))
		if err != nil || !slices.Equal(slices.Concat(passages...), samples) {
			t.Fatalf("%d s: the passages differ from the recording: %v", seconds, err)
		}
		for i, passage := range passages {
			if len(passage) > MaxPassage || len(passage) < minLastPassage || i > 0 && power(passage[:Rate/10]) > 0 {
				t.Errorf("%d s: passage %d has %d samples, or starts in a word", seconds, i, len(passage))
			}
		}
	}
}

// endless is a WAV header followed by as much silence as is asked for.
type endless []byte

func (header endless) ReadAt(p []byte, at int64) (int, error) {
	clear(p)
	copy(p, header[min(at, int64(len(header))):])
	return len(p), nil
}

func TestMemoryStaysFlatOverAnHour(t *testing.T) {
	stream, err := Open(t.Context(), io.NewSectionReader(endless(wav(nil)), 0, 3600*Rate*4), 2*time.Hour)
	passages := 0
	for ; err == nil; passages++ {
		_, err = stream.Next()
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	runtime.KeepAlive(stream)
	if !errors.Is(err, io.EOF) || passages < 120 || memory.HeapAlloc > 20<<20 {
		t.Errorf("%d bytes in use after %d passages: %v", memory.HeapAlloc, passages, err)
	}
}

// deaf is a transcriber that takes any format.
type deaf struct{ voice.Transcriber }

func (deaf) Transcribe(context.Context, voice.Note) (string, error) { return "", voice.ErrSilence }

func TestLimitHoldsBackOnlyWhatIsKnownToBeLong(t *testing.T) {
	for data, held := range map[string]bool{string(wav(make([]float32, 2*Rate))): true, string(wav(make([]float32, Rate))): false, "RIFF....WAVE": false} {
		_, err := Limited{deaf{}, time.Second}.Transcribe(t.Context(), voice.Note{Audio: section([]byte(data))})
		if errors.Is(err, voice.ErrSilence) == held {
			t.Errorf("%d bytes: got %v", len(data), err)
		}
	}
}

// The guard in Open would hide a panic from FuzzDecode.
func FuzzMovie(f *testing.F) {
	for name, options := range map[string]string{"a.m4a": "", "a.mov": "", "b.m4a": "-movflags empty_moov"} {
		f.Add(encode(f, name, options+" -t 0.1"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if m, err := readMovie(section(data)); err == nil {
			for _, frame := range m.frames {
				if frame.start < 0 || frame.end <= frame.start || frame.end > int64(len(data)) {
					t.Fatalf("a frame lies at %v", frame)
				}
			}
		}
	})
}

func TestMP4WithATrailerIsHeardAndACutFragmentIsDamage(t *testing.T) {
	whole, fragments := encode(t, "a.m4a", ""), encode(t, "b.m4a", "-movflags empty_moov -frag_duration 500000")
	t.Setenv("PATH", "")
	wantTone(t, append(whole, "a phone's own notes"...))
	last := bytes.LastIndex(fragments, []byte("moof"))
	for _, end := range []int{last + 20, last - 100} {
		wantReason(t, fragments[:end], "damaged")
	}
}

func FuzzDecode(f *testing.F) {
	for name, options := range map[string]string{"a.opus": "", "a.mp3": "", "a.m4a": "", "b.m4a": "-movflags empty_moov", "a.wav": "-ar 8000"} {
		f.Add(encode(f, name, options+" -t 0.1"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		t.Setenv("PATH", "")
		_, err := decode(t.Context(), data)
		if err != nil && !strings.Contains(err.Error(), "; ") {
			t.Errorf("%q names no fix", err)
		}
	})
}
