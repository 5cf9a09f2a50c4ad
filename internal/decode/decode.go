// Package decode turns a file's bytes into text.
package decode

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"
	"github.com/wlynxg/chardet/probe"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"bridge/internal/text"
)

// The errors of [Text].
var (
	ErrBinary   = text.Errorf("it has zero bytes, which text does not")
	ErrEncoding = text.Errorf("its encoding is unknown; save it as UTF-8")
)

// Text returns data as UTF-8, without a byte order mark. If data is not UTF-8 and has no such mark,
// its encoding is a guess, which guessed names. The caller must pass that on: a guess from a few words can be wrong.
func Text(data []byte) (decoded, guessed string, err error) {
	saved, guessed := detect(data)
	if saved != nil {
		data, err = saved.NewDecoder().Bytes(data)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", "", ErrBinary
	} else if saved == nil || err != nil {
		return "", "", ErrEncoding
	}
	return strings.TrimPrefix(string(data), byteOrderMark), guessed, nil
}

const (
	byteOrderMark = "\ufeff"
	// sampleBytes bounds the detector's time, which is a fifth of a second for each megabyte.
	sampleBytes = 64 << 10
)

// onWindows maps an encoding to a far more common one, from which a sample may not tell it apart. They differ in the euro sign
// and curly quotes, or in the Russian capitals and я.
var onWindows = map[string]string{"ISO-8859-1": "Windows-1252", "ISO-8859-9": "Windows-1254", "x-mac-cyrillic": "Windows-1251"}

// detect returns nil for an encoding that is unknown.
func detect(data []byte) (saved encoding.Encoding, guessed string) {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return encoding.Nop, ""
	}
	// ASCII says nothing about the encoding, so the sample starts shortly before the first other byte.
	start := max(slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf }), 0) / 1024 * 1024
	sample := data[start:min(start+sampleBytes, len(data))]
	// Detect rules UTF-8 out at one bad byte, but its probe still tells how sure it was until then.
	asUTF8 := probe.NewUTF8Probe()
	asUTF8.Feed(sample)
	if asUTF8.GetConfidence() > asUTF8.ShortcutThreshold {
		return unicode.UTF8, "damaged UTF-8"
	}
	found := chardet.Detect(sample)
	name := cmp.Or(onWindows[found.Charset], found.Charset)
	saved, _ = lookup.LookupEncoding(name)
	if found.Confidence < 1 {
		guessed = name
	}
	return saved, guessed
}

// Declared is [Text] for data that may name its encoding, in a Content-Type or in the head of a page.
func Declared(data []byte, contentType string) (decoded, guessed string, err error) {
	saved, name, inHeader := charset.DetermineEncoding(data, contentType)
	inHead := strings.Contains(contentType, "html") && bytes.Contains(bytes.ToLower(data[:min(len(data), 1024)]), []byte("charset"))
	if !inHeader && (!inHead || name == "utf-8" || utf8.Valid(data)) {
		return Text(data)
	}
	data, err = saved.NewDecoder().Bytes(data)
	return strings.TrimPrefix(string(data), byteOrderMark), "", err
}

// Like returns an edited text in the encoding of the original data. It fails if the encoding lacks
// one of its characters, or if saving would change bytes that were not edited.
func Like(original []byte, edited string) ([]byte, error) {
	saved, guessed := detect(original)
	if saved == nil {
		return nil, ErrEncoding
	}
	// A decoder and an encoder that fail return no bytes, which the comparison notices.
	decoded, _ := saved.NewDecoder().Bytes(original)
	if again, _ := saved.NewEncoder().Bytes(decoded); !bytes.Equal(again, original) {
		return nil, ErrEncoding
	}
	if bytes.HasPrefix(decoded, []byte(byteOrderMark)) {
		edited = byteOrderMark + edited
	}
	encoded, err := saved.NewEncoder().Bytes([]byte(edited))
	if err != nil {
		return nil, text.Errorf("its encoding seems to be %s, which lacks some of the new characters; save it as UTF-8", guessed)
	}
	return encoded, nil
}

// Note returns the line that tells a model that the encoding was guessed, or "" if it was not.
func Note(guessed string) string {
	if guessed == "" {
		return ""
	}
	return "[Not UTF-8: read as " + guessed + ", which is a guess. If letters look wrong, it must be saved as UTF-8.]\n"
}
