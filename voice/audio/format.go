// Package audio reads recordings as a stream of mono samples, and writes voice notes.
package audio

import (
	"io"
	"regexp"
)

// Format is a kind of audio file.
type Format struct {
	// Name is what people call it.
	Name string
	// Extension is the usual one, without the dot.
	Extension string
	// demuxer is ffmpeg's name for it.
	demuxer string
}

// The formats that Bridge decodes itself.
var (
	Opus = Format{"Ogg/Opus", "ogg", "ogg"}
	WAV  = Format{"WAV", "wav", "wav"}
	MP3  = Format{"MP3", "mp3", "mp3"}
	MP4  = Format{"MP4", "mp4", "mov"}
)

// signatures are tried in order on a file's first bytes, each read as one character.
var signatures = []struct {
	pattern *regexp.Regexp
	format  Format
}{
	{starts(`OggS.{24}OpusHead`), Opus},
	{starts(`OggS.{24}\x01vorbis`), Format{"Ogg/Vorbis", "ogg", "ogg"}},
	{starts(`OggS`), Format{"Ogg", "ogg", "ogg"}},
	{starts(`(RIFF|RF64).{4}WAVE`), WAV},
	{starts(`RIFF.{4}AVI `), Format{"AVI", "avi", "avi"}},
	{starts(`.{4}(ftyp|moov|mdat|wide)`), MP4},
	{starts(`fLaC`), Format{"FLAC", "flac", "flac"}},
	{starts(`\x1a\x45\xdf\xa3`), Format{"WebM or Matroska", "webm", "matroska"}},
	{starts(`#!AMR`), Format{"AMR", "amr", "amr"}},
	{starts(`FORM.{4}AIF[FC]`), Format{"AIFF", "aiff", "aiff"}},
	{starts(`caff`), Format{"CAF", "caf", "caf"}},
	{starts(`\.snd`), Format{"AU", "au", "au"}},
	{starts(`\x30\x26\xb2\x75`), Format{"WMA", "wma", "asf"}},
	{starts(`\x0b\x77`), Format{"AC-3", "ac3", "ac3"}},
	{starts(`wvpk`), Format{"WavPack", "wv", "wv"}},
	{starts(`\xff[\xf0\xf1\xf8\xf9]`), Format{"raw AAC", "aac", "aac"}},
	{starts(`\xff[\xe2\xe3\xf2\xf3\xfa\xfb]`), MP3},
	{starts(`\xff[\xf4\xf5\xfc\xfd]`), Format{"MP2", "mpga", "mp3"}},
}

func starts(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?s)^` + pattern) }

// Sniff tells a file's format from its content. It reports false for one it does not know.
func Sniff(file io.ReaderAt) (Format, bool) {
	start := afterID3(file)
	var head [64]byte
	n, _ := file.ReadAt(head[:], start)
	chars := make([]rune, n)
	for i := range chars {
		chars[i] = rune(head[i])
	}
	for _, s := range signatures {
		if s.pattern.MatchString(string(chars)) {
			return s.format, true
		}
	}
	if start > 0 { // Taggers leave padding between the tag and the first frame.
		return MP3, true
	}
	return Format{}, false
}

// afterID3 returns the length of the ID3 tag that a file begins with, or 0.
func afterID3(file io.ReaderAt) int64 {
	var tag [10]byte
	if n, _ := file.ReadAt(tag[:], 0); n < len(tag) || string(tag[:3]) != "ID3" {
		return 0
	}
	var size int64
	for _, b := range tag[6:] {
		size = size<<7 | int64(b&0x7f)
	}
	return size + int64(len(tag))
}
