package workspace

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads a file's bytes as text.
func Decode(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Text returns a file that people write by hand, the same however their editor saved it.
func (r Root) Text(name string) (string, error) {
	content, err := r.Read(name)
	if err != nil {
		return "", err
	}
	decoded, err := io.ReadAll(Decode(bytes.NewReader(content)))
	return strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n"), err
}

var frontMatter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\A\s*?[ \t]*---[ \t]*(\n.*?)??\n[ \t]*(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
})

// SplitFrontMatter splits a Markdown file from [Root.Text] into its YAML and its body. The YAML
// starts with empty lines, so that its line numbers are the file's.
func SplitFrontMatter(file string) (yaml, body string) {
	if !strings.HasPrefix(strings.TrimSpace(file), "---") {
		return "", file
	}
	at := frontMatter().FindStringSubmatchIndex(file)
	if at == nil {
		return "", file
	}
	if at[2] >= 0 {
		yaml = strings.Repeat("\n", strings.Count(file[:at[2]], "\n")) + file[at[2]:at[3]] + "\n"
	}
	return yaml, file[at[1]:]
}
