// Package decode turns a file's bytes into text.
package decode

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"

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
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		found := chardet.Detect(data)
		encoding, _ := lookup.LookupEncoding(found.Charset)
		if encoding == nil && bytes.IndexByte(data, 0) >= 0 {
			return "", "", ErrBinary
		} else if encoding == nil {
			return "", "", ErrEncoding
		}
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return "", "", ErrEncoding
		}
		if found.Confidence < 1 {
			guessed = found.Charset
		}
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", "", ErrBinary
	}
	return strings.TrimPrefix(string(data), "\ufeff"), guessed, nil
}
