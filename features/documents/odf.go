package documents

import (
	"archive/zip"
	"cmp"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"bridge/internal/notation"
	"bridge/internal/text"
)

const (
	odfType    = "application/vnd.oasis.opendocument."
	odfContent = "content.xml"
)

// parseODF reads an OpenDocument file. kind is what follows odfType in its media type.
func parseODF(archive *zip.Reader, kind string, req request) (document, error) {
	manifest, _ := readXML(archive, "META-INF/manifest.xml") // the content can be read without it
	if manifest.descendant("encryption-data").exists() {
		return document{}, errEncrypted
	}
	switch strings.TrimSuffix(kind, "-template") {
	case "text", "text-web":
		return parseODT(archive)
	case "spreadsheet":
		return parseODS(archive, req.Sheet)
	case "presentation":
		return document{}, text.Errorf("it is an OpenDocument presentation, ODP; save it as PPTX or PDF")
	}
	return document{}, text.Errorf("it is an OpenDocument file other than ODT or ODS; save it as PDF")
}

func parseODT(archive *zip.Reader) (document, error) {
	content, err := readXML(archive, odfContent)
	if err != nil {
		return document{}, errDamaged
	}
	o, pages := newODFReader(archive)
	// These come first, since the content's styles may reuse the names of theirs.
	headers, footers := o.margins(pages, "header"), o.margins(pages, "footer")
	o.addStyles(content.children...)
	parts := append(headers, o.inner(content.child("body"), odfContext{}))
	parts = append(append(parts, strings.Join(o.notes, "\n")), footers...)
	var changes []string
	for _, change := range o.changes {
		changes = append(changes, changeLines(change.author, change.verb, string(change.words))...)
	}
	return wordProcessed("ODT", parts, changes, o.hasPictures)
}

// odfReader turns the text of an ODT or ODS file into Markdown, as it reads with all tracked changes accepted.
type odfReader struct {
	archive *zip.Reader
	styles  map[odfStyleName]node
	// controls and changeByID are indexed by id.
	controls   map[string]node
	changeByID map[string]*odfChange
	// changes has all tracked changes, and openChanges those that the text being read lies in.
	changes, openChanges []*odfChange
	lists                map[odfListName]*odfCounter
	// notes has the footnotes and endnotes, and noteCounts how many there are of each.
	notes       []string
	noteCounts  map[string]int
	hasPictures bool
}

// newODFReader also returns the styles of the pages.
func newODFReader(archive *zip.Reader) (*odfReader, node) {
	o := &odfReader{
		archive: archive, styles: map[odfStyleName]node{}, controls: map[string]node{}, changeByID: map[string]*odfChange{},
		lists: map[odfListName]*odfCounter{}, noteCounts: map[string]int{},
	}
	styles, _ := readXML(archive, "styles.xml") // it is optional
	o.addStyles(styles.children...)
	return o, styles.child("master-styles")
}

// margins returns the headers or the footers.
func (o *odfReader) margins(pages node, name string) (texts []string) {
	for _, page := range pages.children {
		for _, margin := range page.children {
			if strings.HasPrefix(margin.name, name) && margin.attr("display") != "false" {
				texts = append(texts, o.inner(margin, odfContext{}))
			}
		}
	}
	return texts
}

// odfContext is what an element passes on to its children.
type odfContext struct {
	notation.Style
	font string
	// inParagraph says that character data is text, and not only the file's indentation.
	inParagraph bool
	list        odfList
}

// runs reads any element.
func (o *odfReader) runs(n node, in odfContext) []notation.Run {
	switch n.name {
	case "p", "h":
		return plain(o.paragraph(n, in))
	case "span", "a":
		in = o.styled(in, "text", n.attr("style-name"))
	case "s":
		return o.written(" ", in)
	case "tab":
		return o.written("\t", in)
	case "line-break":
		return o.written("\n", in)
	case "list", "numbered-paragraph":
		return o.list(n, in)
	case "section", "hidden-text":
		in.Hidden = in.Hidden || n.attr("display") == "none" || isTrue(n.attr("is-hidden"))
		if n.name == "hidden-text" {
			return o.written(cmp.Or(n.text, n.attr("string-value")), in)
		}
	case "table":
		return plain("\n" + o.inner(n, odfContext{Style: in.Style}) + "\n")
	case "table-row":
		return plain(o.tableRows(n, in))
	case "note":
		return plain(o.note(n))
	case "annotation":
		label := strings.TrimSuffix("comment by "+n.child("creator").text, " by ")
		return plain(notation.Apart(notation.Field(label, o.aside(n))))
	case "frame":
		return plain(o.frame(n, in))
	case "forms":
		o.addControls(n)
		return nil
	case "control", "fieldmark", "fieldmark-start":
		return plain(o.field(n))
	case "content-control", "placeholder":
		return o.contentControl(n, in)
	case "tracked-changes", "change-start", "change-end":
		o.trackChanges(n)
		return nil
	case "number", "ruby-text":
		return nil
	default:
		if n.attr("anchor-type") != "" || n.attr("z-index") != "" { // a shape
			return plain(o.shape(n, in))
		}
	}
	return o.innerRuns(n, in)
}

func (o *odfReader) innerRuns(n node, in odfContext) (runs []notation.Run) {
	add := func(data string) {
		if in.inParagraph && data != "" {
			runs = append(runs, o.written(notation.Symbols(in.font, oneSpace(data)), in)...)
		}
	}
	for _, child := range n.children {
		add(child.before)
		runs = append(runs, o.runs(child, in)...)
	}
	add(n.text)
	return runs
}

func (o *odfReader) inner(n node, in odfContext) string { return notation.Join(o.innerRuns(n, in)) }

// oneSpace turns each stretch of XML's white space into one space.
func oneSpace(data string) string {
	kept := make([]byte, 0, len(data))
	for _, c := range []byte(data) {
		if c > ' ' {
			kept = append(kept, c)
		} else if len(kept) == 0 || kept[len(kept)-1] != ' ' {
			kept = append(kept, ' ')
		}
	}
	return string(kept)
}

func (o *odfReader) paragraph(n node, in odfContext) string {
	marker := o.marker(n, in.list)
	in = o.styled(in, "paragraph", n.attr("style-name"))
	in.inParagraph, in.list = true, odfList{}
	in.Hidden = in.Hidden || isTrue(n.child("hidden-paragraph").attr("is-hidden"))
	content := strings.TrimSpace(o.inner(n, in))
	o.written(" ", in) // A change may span paragraphs.
	if content == "" {
		return ""
	}
	return marker + content + "\n"
}

// aside reads a note or a comment, which takes no formatting from the text around it, and is no part of a change to that.
func (o *odfReader) aside(n node) string {
	around := o.openChanges
	o.openChanges = nil
	defer func() { o.openChanges = around }()
	return strings.TrimSpace(o.inner(n, odfContext{}))
}

// note keeps a footnote or an endnote for the end, and returns the reference to it.
func (o *odfReader) note(n node) string {
	class := cmp.Or(n.attr("note-class"), "footnote")
	o.noteCounts[class]++
	reference := "[^" + class + strconv.Itoa(o.noteCounts[class]) + "]"
	content := o.aside(n.child("note-body"))
	o.notes = append(o.notes, reference+": "+content)
	return reference
}

// shape returns the text of a shape or a text box, on lines of its own.
func (o *odfReader) shape(n node, in odfContext) string {
	if content := o.inner(n, odfContext{Style: notation.Style{Hidden: in.Hidden}}); content != "" {
		return "\n" + content
	}
	return ""
}

// frame reads what a frame holds. Any picture beside that is only its preview.
func (o *odfReader) frame(n node, in odfContext) string {
	switch object := n.child("object"); {
	case object.exists():
		return o.object(path.Join(partName("", object.attr("href")), odfContent))
	case n.child("object-ole").exists():
		return notation.Apart(embeddedObject(""))
	case n.child("image").exists():
		o.hasPictures = true
	}
	return o.shape(n, in)
}

// object reads an equation, or the values that a chart was last drawn with.
func (o *odfReader) object(part string) string {
	root, _ := readXML(o.archive, part) // one that is damaged is said to be unread
	if root.name == "math" {
		source, _ := fs.ReadFile(o.archive, part) // it has just been read
		if formula, err := htmlText(closeEmptyTags(string(source)), noSheets); err == nil {
			return notation.Apart(formula)
		}
	}
	chart := root.child("body").child("chart").child("chart")
	if !chart.exists() {
		return notation.Apart(embeddedObject(""))
	}
	// With no archive of its own, a chart cannot hold itself.
	own, _ := newODFReader(&zip.Reader{})
	title := notation.Field("chart", cmp.Or(own.aside(chart.child("title")), "untitled"))
	return "\n" + title + "\n" + own.aside(chart.child("table")) + "\n"
}
