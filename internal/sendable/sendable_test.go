package sendable

import (
	"strings"
	"testing"

	"bridge/internal/redact"
)

func TestASecretIsFoundWhereverItLiesAmongThePieces(t *testing.T) {
	const secret = "a-known-secret-value"
	redactor := redact.New([]string{secret})
	for _, at := range []int{0, pieceBytes - len(secret)/2, 2*pieceBytes + 1} {
		content := strings.Repeat(" ", at) + secret
		file, kinds, err := File(redactor, "box/notes.txt", []byte(content))
		if err != nil || file.Name != "notes (redacted).txt" || len(kinds) != 1 || strings.Contains(string(file.Data), secret) {
			t.Errorf("at %d: %q, %q, %v", at, file.Name, kinds, err)
		}
		if _, _, err := File(redactor, "scan.pdf", []byte("%PDF-"+content)); err == nil {
			t.Errorf("at %d, a PDF with the secret may leave", at)
		}
	}
}
