package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads a file's bytes as text.
func Decode(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Instructions returns a file that people write for the assistant, the same however their
// editor saved it. A missing file is empty.
func (r Root) Instructions(name string) (string, error) {
	content, err := r.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	decoded, err := io.ReadAll(Decode(bytes.NewReader(content)))
	return strings.TrimSpace(strings.ReplaceAll(string(decoded), "\r\n", "\n")), err
}
