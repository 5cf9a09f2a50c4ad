package documents

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bridge/internal/notation"
	"bridge/internal/text"
)

// docxReader turns Word's markup into Markdown, as it reads with all tracked changes accepted.
type docxReader struct {
	// These maps are indexed by id.
	styles, lists, definitions map[string]node
	// counts has, for each list, how many items each level has had.
	counts map[string][listLevels]int
	shapes drawing
	// instruction is the code of the field that is being read.
	instruction string
	// changes has a line for each tracked change.
	changes []string
}

func parseDOCX(archive *zip.Reader, body string) (document, error) {
	// Both parts are optional.
	styles, _ := readXML(archive, "word/styles.xml")
	numbering, _ := readXML(archive, "word/numbering.xml")
	w := docxReader{
		styles: styles.index("styleId"), lists: numbering.index("numId"), definitions: numbering.index("abstractNumId"),
		counts: map[string][listLevels]int{},
	}
	var parts []string
	for _, pattern := range []string{"word/header*.xml", body, "word/*notes.xml", "word/comments.xml", "word/footer*.xml"} {
		names, _ := fs.Glob(archive, pattern)
		for _, name := range names {
			root, err := readXML(archive, name)
			if err != nil {
				return document{}, errDamaged
			}
			w.shapes = drawing{archive: archive, links: readRelations(archive, name)}
			if part := strings.TrimSpace(notation.Join(w.runs(root, nil))); part != "" && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	var notes string
	if pictures, _ := fs.Glob(archive, "word/media/*"); parts == nil && pictures != nil {
		return document{}, text.Errorf("it has pictures but no text, so it is probably a scan; send its pages as photos")
	} else if pictures != nil {
		notes = "It has pictures, which may be scans. What they show is not read.\n"
	}
	if w.changes != nil {
		notes += "Tracked changes are shown as accepted, and listed at the end.\n"
		parts = append(parts, "Tracked changes:\n"+strings.Join(w.changes, "\n"))
	}
	doc := inLines("DOCX", notation.Spaced(strings.Join(parts, "\n\n")))
	doc.notes = notes
	return doc, nil
}

func plain(text string) []notation.Run { return []notation.Run{{Text: text}} }

// runs reads any element. outer has the formats of the paragraph and the table around it.
func (w *docxReader) runs(n node, outer formats) []notation.Run {
	switch name := n.name; name {
	case "r":
		return w.run(n, outer)
	case "t":
		return plain(n.text)
	case "tab", "ptab":
		return plain("\t")
	case "br", "cr":
		return plain("\n")
	case "pPr", "rPr", "trPr", "tcPr", "Fallback", "rt":
		return nil
	case "ins", "moveTo", "del", "moveFrom":
		return w.trackChange(n, w.innerRuns(n, outer))
	case "oMath", "oMathPara":
		return plain(notation.Apart(equation(n)))
	case "sdt":
		return w.control(n, outer)
	case "instrText":
		w.instruction += n.text
		return nil
	case "fldChar":
		return plain(w.field(n))
	case "chart", "relIds":
		return plain("\n" + w.shapes.text(n))
	case "OLEObject", "altChunk":
		return plain(embeddedObject(n.attr("ProgID")))
	case "p":
		properties := n.child("pPr")
		if content := strings.TrimSpace(w.inner(n, slices.Concat(w.styleFormats(properties.value("pStyle")), outer))); content != "" {
			return plain(w.marker(properties) + content + "\n")
		}
		return nil
	case "tbl", "txbxContent":
		return plain("\n" + w.inner(n, w.styleFormats(n.child("tblPr").value("tblStyle"))) + "\n")
	case "tr":
		row := n.child("trPr")
		if row.child("del").exists() {
			w.cells(n, outer) // for the list of tracked changes
			return nil
		}
		return plain(notation.TableRow(append(make([]string, max(row.number("gridBefore"), 0)), w.cells(n, outer)...)))
	case "footnoteReference", "endnoteReference", "commentReference":
		return plain(fmt.Sprintf("[^%s%s]", strings.TrimSuffix(name, "Reference"), n.attr("id")))
	case "footnote", "endnote", "comment":
		if content := w.inner(n, nil); content != "" {
			return plain(fmt.Sprintf("[^%s%s]: %s", name, n.attr("id"), content))
		}
		return nil
	}
	return w.innerRuns(n, outer)
}

func (w *docxReader) innerRuns(n node, outer formats) (runs []notation.Run) {
	for _, child := range n.children {
		runs = append(runs, w.runs(child, outer)...)
	}
	return runs
}

func (w *docxReader) inner(n node, outer formats) string { return notation.Join(w.innerRuns(n, outer)) }

// trackChange adds a change to the list, and returns what is left of its runs once it is accepted.
func (w *docxReader) trackChange(change node, runs []notation.Run) []notation.Run {
	verb := map[string]string{"ins": "inserted", "moveTo": "moved", "del": "deleted"}[change.name]
	if words := strings.Join(strings.Fields(notation.Join(runs)), " "); words != "" && verb != "" {
		if change.name == "del" {
			words = notation.Style{Struck: true}.Mark(words)
		}
		w.changes = append(w.changes, fmt.Sprintf("- %s %s: %s", cmp.Or(change.attr("author"), "Someone"), verb, words))
	}
	if change.name == "del" || change.name == "moveFrom" {
		return nil
	}
	return runs
}

func (w *docxReader) cells(n node, outer formats) (cells []string) {
	for _, child := range n.children {
		if child.name != "tc" {
			cells = append(cells, w.cells(child, outer)...) // a form's field wraps its cell
			continue
		}
		properties, content := child.child("tcPr"), w.inner(child, outer)
		if merge := properties.child("vMerge"); merge.exists() && merge.attr("val") != "restart" {
			content = notation.MergedUp
		} else if merge := properties.child("hMerge"); merge.exists() && merge.attr("val") != "restart" {
			content = notation.MergedLeft
		}
		cells = append(append(cells, content), slices.Repeat([]string{notation.MergedLeft}, max(properties.number("gridSpan")-1, 0))...)
	}
	return cells
}
