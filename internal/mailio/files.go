package mailio

// File is an attachment.
type File struct {
	Name, MIME string
	Data       []byte
	// Quoted marks a picture that is shown inside quoted text.
	Quoted bool
	// LinesAbove counts the lines of text between a picture and the top, or the last quote above it.
	LinesAbove int

	contentID string
}

// picture is where an HTML body shows an embedded picture.
type picture struct {
	placement
	linesAbove int
}

// withoutLogos drops the pictures of a marked signature, and notes where the others stand.
func withoutLogos(files []File, pictures map[string]picture) []File {
	var kept []File
	for _, file := range files {
		if p := pictures[file.contentID]; !p.signature {
			file.Quoted, file.LinesAbove = p.quotes > 0, p.linesAbove
			kept = append(kept, file)
		}
	}
	return kept
}
