package mailio

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"mime"
	"mime/quotedprintable"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"bridge/internal/lazy"
)

// part is one MIME part. Most libraries' readers give up on a part at its first mistake, such as
// an unquoted name or a missing boundary, and much real mail has one. The lenient enmime cannot
// stop at a depth, and takes over a minute on a small mail whose nested parts are never closed.
type part struct {
	header Header
	body   []byte
	// kind is the Content-Type, in lower case, and params are its parameters.
	kind   string
	params map[string]string
}

func newPart(raw []byte) (p part) {
	p.header, p.body = SplitHeader(raw)
	p.kind, p.params = withParameters(p.header.Get("Content-Type"))
	if !strings.Contains(p.kind, "/") {
		p.kind = "text/plain"
	}
	return p
}

// children yields the parts of a multipart body, the last one also if it is cut off.
func (p part) children() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		delimiter, start, offset := []byte("--"+p.params["boundary"]), -1, 0
		for line := range bytes.Lines(p.body) {
			end := offset
			offset += len(line)
			rest, found := bytes.CutPrefix(line, delimiter)
			rest, last := bytes.CutPrefix(rest, []byte("--"))
			if !found || p.params["boundary"] == "" || len(bytes.TrimSpace(rest)) > 0 {
				continue
			}
			if start >= 0 && !yield(bytes.TrimSuffix(bytes.TrimSuffix(p.body[start:end], []byte("\n")), []byte("\r"))) || last {
				return
			}
			start = offset
		}
		if start >= 0 {
			yield(p.body[start:])
		}
	}
}

// content is the decoded body, in its own charset. With an error comes what could be read.
// inPlace lets it overwrite the body.
func (p part) content(inPlace bool) (content []byte, err error) {
	switch firstWord(p.header.Get("Content-Transfer-Encoding")) {
	case "base64":
		if inPlace {
			return overwriteBase64(p.body)
		}
		content, err = overwriteBase64(slices.Clone(p.body))
	case "quoted-printable":
		// The decoder stops at a control character, at a line that is longer than its buffer, and
		// at a soft line break that stands alone at the end.
		var mended bytes.Buffer
		for _, c := range bytes.TrimSuffix(p.body, []byte("=")) {
			if c < ' ' && c != '\t' && c != '\r' && c != '\n' || c == 0x7f {
				fmt.Fprintf(&mended, "=%02X", c)
			} else {
				mended.WriteByte(c)
			}
		}
		content, err = io.ReadAll(quotedprintable.NewReader(bufio.NewReaderSize(&mended, mended.Len()+1)))
	default:
		content = p.body
	}
	return content, err
}

// overwriteBase64 decodes a body into its own memory.
func overwriteBase64(body []byte) ([]byte, error) {
	// RFC 2045 has a reader skip all that is not of the alphabet.
	letters := slices.DeleteFunc(body, func(c byte) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '/' || c > '9') && c != '+' && c != '='
	})
	content := letters[:0]
	var decoded [3 << 10]byte
	// Some mailers encode a body in pieces, each with its own padding.
	for piece := range bytes.SplitSeq(letters, []byte("=")) {
		for chunk := range slices.Chunk(piece, 4<<10) {
			n, err := base64.RawStdEncoding.Decode(decoded[:], chunk)
			if content = append(content, decoded[:n]...); err != nil {
				return content, err
			}
		}
	}
	return content, nil
}

// fileName is empty for a part that has none. Attached says that the part is no body text.
func (p part) fileName() (name string, attached bool) {
	disposition, params := withParameters(p.header.Get("Content-Disposition"))
	name = decodeWords(cmp.Or(params["filename"], p.params["name"]))
	return name, name != "" || disposition == "attachment"
}

// toUTF8 leaves text as it is if its charset is unknown, or is ASCII under any of its names,
// which is often claimed for UTF-8.
func toUTF8(charset string, text []byte) []byte {
	charset = firstWord(charset)
	named, err := htmlindex.Get(charset)
	// The index also has charsets that browsers refuse, whose decoder discards the whole text.
	if err != nil || named == encoding.Replacement || slices.Contains([]string{"utf-8", "us-ascii", "ascii", "ansi_x3.4-1968"}, charset) {
		return text
	}
	text, _ = named.NewDecoder().Bytes(text) // it replaces what it cannot decode
	return text
}

func firstWord(value string) string {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r <= ' ' || r == ';' || r == '"' }) {
		return strings.ToLower(word)
	}
	return ""
}

var parameter = lazy.Regexp(`[;\s]([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;"\\]*))`)

// withParameters reads a field such as Content-Type. Each parameter is put in the one form that
// the mime package takes: given once, quoted, and said to be in UTF-8.
func withParameters(field string) (value string, params map[string]string) {
	const maxBytes = 8 << 10
	mended, seen, charsets := "a/b", map[string]bool{}, map[string]string{}
	for _, match := range parameter().FindAllStringSubmatch(field[:min(len(field), maxBytes)], -1) {
		name, value := strings.ToLower(match[1]), match[2]+strings.TrimSpace(match[3])
		base, section, extended := strings.Cut(name, "*")
		if charset, rest, ok := strings.Cut(value, "'"); ok && extended && (section == "" || section == "0*") {
			charsets[base], value = charset, "utf-8'"+rest
		}
		if !seen[name] {
			mended, seen[name] = mended+"; "+name+`="`+value+`"`, true
		}
	}
	_, params, _ = mime.ParseMediaType(mended)
	for name, value := range params {
		params[name] = string(toUTF8(charsets[name], []byte(value)))
	}
	return firstWord(field), params
}

// unflow joins the lines that a client wrapped as RFC 3676 describes.
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	open, openQuotes := false, ""
	for line := range strings.SplitSeq(text, "\n") {
		rest := strings.TrimLeft(line, ">")
		quotes := line[:len(line)-len(rest)]
		rest = strings.TrimPrefix(rest, " ")
		if open && (quotes != openQuotes || rest == SignatureLine) {
			out.WriteString("\n")
			open = false
		}
		if !open && quotes != "" {
			out.WriteString(quotes + " ")
		}
		open, openQuotes = strings.HasSuffix(rest, " ") && rest != SignatureLine, quotes
		if open && deleteSpace {
			rest = rest[:len(rest)-1]
		}
		out.WriteString(rest)
		if !open {
			out.WriteString("\n")
		}
	}
	return out.String()
}
