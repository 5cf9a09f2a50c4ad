package mailio

import (
	"bytes"
	"image"
	_ "image/gif" // for the size of logos
	_ "image/jpeg"
	_ "image/png"
)

// File is an attachment.
type File struct {
	Name, MIME string
	Data       []byte
	// Quoted marks a picture that is shown inside quoted text.
	Quoted bool

	contentID string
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
