// Package audio reads recordings as a stream of mono samples, and writes voice notes.
package audio

import (
	"io"
	"slices"
	"strings"
)

// Format is a kind of audio file. The zero value is one that we do not know.
type Format struct {
	// Name is what people call it, in any language.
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

// signatures are tried in order: a file has the format if any of the marks stands at the offset.
var signatures = []struct {
	format Format
	offset int
	marks  []string
}{
	{oggOpus, 28, []string{"OpusHead"}},
	{Format{"Ogg/Vorbis", "ogg"}, 28, []string{"\x01vorbis"}},
	{Format{"Ogg", "ogg"}, 0, []string{"OggS"}},
	{wave, 8, []string{"WAVE"}},
	{Format{"AVI", "avi"}, 8, []string{"AVI "}},
	{mpeg4, 4, []string{"ftyp", "moov", "mdat", "wide"}},
	{Format{"FLAC", "flac"}, 0, []string{"fLaC"}},
	{Format{"WebM/Matroska", "webm"}, 0, []string{"\x1a\x45\xdf\xa3"}},
	{Format{"AMR", "amr"}, 0, []string{"#!AMR"}},
	{Format{"AIFF", "aiff"}, 8, []string{"AIFF", "AIFC"}},
	{Format{"CAF", "caf"}, 0, []string{"caff"}},
	{Format{"AU", "au"}, 0, []string{".snd"}},
	{Format{"WMA", "wma"}, 0, []string{"\x30\x26\xb2\x75"}},
	{Format{"AC-3", "ac3"}, 0, []string{"\x0b\x77"}},
	{Format{"WavPack", "wv"}, 0, []string{"wvpk"}},
	{Format{"AAC (ADTS)", "aac"}, 0, []string{"\xff\xf0", "\xff\xf1", "\xff\xf8", "\xff\xf9"}},
	{mpeg3, 0, []string{"\xff\xe2", "\xff\xe3", "\xff\xf2", "\xff\xf3", "\xff\xfa", "\xff\xfb"}},
	{Format{"MP2", "mpga"}, 0, []string{"\xff\xf4", "\xff\xf5", "\xff\xfc", "\xff\xfd"}},
}

// Sniff detects a file's format from its content.
func Sniff(file io.ReaderAt) Format {
	start := afterID3(file)
	var head [64]byte
	_, _ = file.ReadAt(head[:], start) // What cannot be read stays zero, and matches nothing.
	for _, s := range signatures {
		if slices.ContainsFunc(s.marks, func(mark string) bool { return strings.HasPrefix(string(head[s.offset:]), mark) }) {
			return s.format
		}
	}
	if start > 0 { // Taggers leave padding between the tag and the first frame.
		return mpeg3
	}
	return Format{}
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
