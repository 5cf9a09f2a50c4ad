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
}

// The formats that Bridge decodes itself.
var (
	oggOpus = Format{"Ogg/Opus", "ogg"}
	wave    = Format{"WAV", "wav"}
	mpeg3   = Format{"MP3", "mp3"}
	mpeg4   = Format{"MP4", "mp4"}
)

// signatures are tried in order on a file's first bytes, each read as one character.
var signatures = []struct {
	pattern *regexp.Regexp
	format  Format
}{
	{starts(`OggS.{24}OpusHead`), oggOpus},
	{starts(`OggS.{24}\x01vorbis`), Format{"Ogg/Vorbis", "ogg"}},
	{starts(`OggS`), Format{"Ogg", "ogg"}},
	{starts(`(RIFF|RF64).{4}WAVE`), wave},
	{starts(`RIFF.{4}AVI `), Format{"AVI", "avi"}},
	{starts(`.{4}(ftyp|moov|mdat|wide)`), mpeg4},
	{starts(`fLaC`), Format{"FLAC", "flac"}},
	{starts(`\x1a\x45\xdf\xa3`), Format{"WebM or Matroska", "webm"}},
	{starts(`#!AMR`), Format{"AMR", "amr"}},
	{starts(`FORM.{4}AIF[FC]`), Format{"AIFF", "aiff"}},
	{starts(`caff`), Format{"CAF", "caf"}},
	{starts(`\.snd`), Format{"AU", "au"}},
	{starts(`\x30\x26\xb2\x75`), Format{"WMA", "wma"}},
	{starts(`\x0b\x77`), Format{"AC-3", "ac3"}},
	{starts(`wvpk`), Format{"WavPack", "wv"}},
	{starts(`\xff[\xf0\xf1\xf8\xf9]`), Format{"raw AAC", "aac"}},
	{starts(`\xff[\xe2\xe3\xf2\xf3\xfa\xfb]`), mpeg3},
	{starts(`\xff[\xf4\xf5\xfc\xfd]`), Format{"MP2", "mpga"}},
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
		return mpeg3, true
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
