package documents

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"regexp"
	"strings"

	"bridge/internal/decode"
	"bridge/internal/text"
)

const epubContainer = "META-INF/container.xml"

func parseEPUB(archive *zip.Reader) (document, error) {
	container, err := readXML(archive, epubContainer)
	if err != nil {
		return document{}, errDamaged
	}
	name := container.descendant("rootfile").attr("full-path")
	book, err := readXML(archive, name)
	if err != nil {
		return document{}, errDamaged
	}
	// A book without DRM may still list its fonts here.
	encryption, _ := readXML(archive, "META-INF/encryption.xml")
	locked := map[string]bool{}
	for _, reference := range encryption.descendants("CipherReference") {
		locked[partName("", reference.attr("URI"))] = true
	}
	items := book.child("manifest").index("id")
	var chapters []string
	for _, item := range book.child("spine").descendants("itemref") {
		chapter := partName(name, items[item.attr("idref")].attr("href"))
		if locked[chapter] {
			return document{}, text.Errorf("it is an EPUB that is locked with DRM; use a copy without it")
		}
		chapters = append(chapters, chapter)
	}
	return inSections("EPUB", "section", len(chapters), func(n int) string {
		content, err := chapterText(archive, chapters[n-1])
		if err != nil {
			return "(this section is damaged)"
		}
		return cmp.Or(content, "(no text)")
	}), nil
}

func chapterText(archive *zip.Reader, name string) (string, error) {
	content, err := fs.ReadFile(archive, name)
	if err != nil {
		return "", err
	}
	source, guessed, err := decode.Declared(content, "text/html")
	if err != nil {
		return "", err
	}
	markdown, err := htmlText(closeEmptyTags(source), func(address string) string {
		sheet, _ := fs.ReadFile(archive, partName(name, address)) // the text is still worth reading
		return string(sheet)
	})
	return decode.Note(guessed) + markdown, err
}

// closeEmptyTags makes XHTML safe to read as HTML, in which <title/> would take in all that follows.
func closeEmptyTags(source string) string {
	closed := regexp.MustCompile(`<([\w:]+)((?:\s[^<>]*)?)/>`).ReplaceAllString(source, "<$1$2></$1>")
	return strings.ReplaceAll(closed, "</br>", "") // it would be a second line break
}
