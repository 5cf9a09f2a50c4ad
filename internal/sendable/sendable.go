// Package sendable keeps secrets out of the files that leave Bridge.
package sendable

import (
	"bytes"
	"cmp"
	"mime"
	"net/http"
	"path"
	"strings"

	"bridge/internal/decode"
	"bridge/internal/message"
	"bridge/internal/redact"
	"bridge/internal/text"
)

// pieceBytes is how much of a file is copied at a time, to be looked through.
const pieceBytes = 256 << 10

// File returns a file as it may leave, under the last part of its name. Text that holds secrets becomes a
// copy without them, and redacted names their kinds. Any other file with a known secret is refused.
func File(redactor *redact.Redactor, name string, content []byte) (file message.File, redacted []string, _ error) {
	extension, sniffed := path.Ext(name), http.DetectContentType(content)
	file = message.File{Name: path.Base(name), MIME: cmp.Or(mime.TypeByExtension(extension), sniffed), Data: content}
	decoded := bytes.TrimPrefix(content, []byte("\ufeff"))
	// Only UTF-16 and UTF-32 hide a secret's letters. Other text is redacted as it is, so that no guess can garble it.
	if strings.Contains(sniffed, "utf-16") || bytes.IndexByte(content, 0) >= 0 {
		// The start tells most binary files from text, at a fraction of the memory.
		if _, _, err := decode.Text(content[:min(len(content), pieceBytes)]); err == nil {
			if wide, _, err := decode.Text(content); err == nil {
				decoded = []byte(wide)
			}
		}
	}
	if bytes.IndexByte(decoded, 0) >= 0 || sniffed == "application/pdf" {
		if changes(redactor.Known, content) {
			return message.File{}, nil, text.Errorf("%q holds one of Bridge's secrets, and it is not text that could be redacted", name)
		}
		return file, nil, nil
	}
	if !changes(redactor.Text, decoded) {
		return file, nil, nil
	}
	if clean := redactor.Text(string(decoded)); clean != string(decoded) {
		file.Name, file.Data = strings.TrimSuffix(file.Name, extension)+" (redacted)"+extension, []byte(clean)
		redacted = redact.Kinds(clean)
	}
	return file, redacted, nil
}

// changes reports whether a redaction changes some piece of the content. The pieces overlap, so no secret is only seen in halves.
func changes(redaction func(string) string, content []byte) bool {
	for from := 0; from < len(content); from += pieceBytes {
		if piece := string(content[from:min(from+pieceBytes+redact.Margin, len(content))]); redaction(piece) != piece {
			return true
		}
	}
	return false
}
