package workdir

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridge/internal/decode"
	"bridge/internal/lazy"
)

// Decode reads UTF-8, or UTF-16 with a byte order mark, as a stream. [decode.Text] also reads older encodings.
func Decode(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// Text returns a file that people write by hand, the same however their editor saved it.
func (r Root) Text(name string) (string, error) {
	content, err := r.Read(name)
	if err != nil {
		return "", err
	}
	decoded, _, err := decode.Text(content)
	return PlainLines(decoded), Explain(name, err)
}

// PlainLines turns every kind of line end into a line feed.
func PlainLines(content string) string {
	return strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
}

var frontMatter = lazy.Regexp(`(?s)\A\s*?[ \t]*---[ \t]*(\n.*?)??\n[ \t]*(?:---|\.\.\.)[ \t]*(?:\n|\z)`)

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
