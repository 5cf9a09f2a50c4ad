package documents

import (
	"archive/zip"
	"cmp"
	"strings"

	"bridge/internal/notation"
)

const presentationPart = "ppt/presentation.xml"

func parsePPTX(archive *zip.Reader) (document, error) {
	show, err := readXML(archive, presentationPart)
	if err != nil {
		return document{}, errDamaged
	}
	links, slides := readRelations(archive, presentationPart), show.child("sldIdLst").children
	return inSections("PPTX", "slide", len(slides), func(n int) string {
		return slideText(archive, links[slides[n-1].relation("id")].part)
	}), nil
}

func slideText(archive *zip.Reader, name string) string {
	slide, err := readXML(archive, name)
	if err != nil {
		return "(this slide is damaged)"
	}
	// The layout, notes and comments are optional.
	links := readRelations(archive, name)
	layout, _ := readXML(archive, links.ofKind("slideLayout"))
	notes, _ := readXML(archive, links.ofKind("notesSlide"))
	comments, _ := readXML(archive, links.ofKind("comments"))
	shapes := drawing{archive, links, func(shape node) []node { return layoutStyles(layout, shape) }}
	content := cmp.Or(shapes.text(slide.child("cSld")), "(no text)\n")
	if shown := slide.attr("show"); shown != "" && !isTrue(shown) {
		content = "(hidden in the show)\n" + content
	}
	if spoken := (drawing{}).text(notes); spoken != "" {
		content += "Speaker's notes: " + spoken
	}
	for _, comment := range comments.descendants("cm") {
		content += notation.Field("comment", comment.child("text").text+drawing{}.shape(comment)) + "\n"
	}
	return strings.TrimSpace(content)
}

// layoutStyles returns the list styles of the layout's placeholder that a shape fills.
func layoutStyles(layout, shape node) []node {
	own := shape.descendant("ph")
	for _, placeholder := range layout.descendants("sp") {
		if other := placeholder.descendant("ph"); own.exists() && other.exists() && other.attr("idx") == own.attr("idx") {
			return []node{placeholder.descendant("lstStyle")}
		}
	}
	return nil
}
