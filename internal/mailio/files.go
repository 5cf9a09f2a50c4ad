package mailio

import (
	"bytes"
	"cmp"
	"image"
	_ "image/gif" // for the size of logos
	_ "image/jpeg"
	_ "image/png"
	"io"
	"mime"
	"regexp"
	"strings"

	"github.com/emersion/go-message/charset"
	"github.com/jhillyerd/enmime/v2"
)

// File is an attachment.
type File struct {
	Name, MIME string
	Data       []byte
	// Quoted marks a picture that is shown inside quoted text.
	Quoted bool

	contentID string
}

// nameCharset finds the charset of a file name that is written as RFC 2231 describes.
var nameCharset = regexp.MustCompile(`(?i)(name\*(?:0\*)?=)([\w-]+)'`)

// fileName is needed because Go's mime package drops such a name unless it is in UTF-8.
func fileName(part *enmime.Part) string {
	for _, field := range []string{"Content-Disposition", "Content-Type"} {
		value := part.Header.Get(field)
		if match := nameCharset.FindStringSubmatch(value); match != nil {
			_, params, _ := mime.ParseMediaType(nameCharset.ReplaceAllString(value, "${1}utf-8'"))
			if decoder, err := charset.Reader(match[2], strings.NewReader(cmp.Or(params["filename"], params["name"]))); err == nil {
				name, _ := io.ReadAll(decoder) // it replaces what it cannot decode
				return oneLine(cmp.Or(string(name), part.FileName))
			}
		}
	}
	return oneLine(part.FileName)
}

// picture is where an HTML body shows an embedded picture.
type picture struct {
	placement
	// linesAbove counts the lines of text before it, and announced says that the last of
	// them ends as a sentence does, which a name or a phone number does not.
	linesAbove int
	announced  bool
}

// isLogo tells a signature's picture from one that the sender pasted. If in doubt, it is pasted.
func (p picture) isLogo(data []byte) bool {
	if p.signature {
		return true
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || p.announced {
		return false
	}
	icon, banner := size.Width <= 100 && size.Height <= 100, size.Width <= 640 && size.Height <= 200
	return icon && p.linesAbove >= 1 || banner && p.linesAbove >= 2
}

// withoutLogos drops the logos among the pictures, and marks those in quoted text.
func withoutLogos(files []File, pictures map[string]picture) []File {
	var kept []File
	for _, file := range files {
		p, shown := pictures[file.contentID]
		if shown && p.isLogo(file.Data) {
			continue
		}
		file.Quoted = p.quotes > 0
		kept = append(kept, file)
	}
	return kept
}
