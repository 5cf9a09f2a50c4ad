package documents

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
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
			parts = append(parts, notation.Join(w.runs(root, nil)))
		}
	}
	pictures, _ := fs.Glob(archive, "word/media/*")
	return wordProcessed("DOCX", parts, w.changes, pictures != nil)
}

// wordProcessed joins a body with its headers, notes and the like, and lists its tracked changes.
func wordProcessed(format string, texts, changes []string, hasPictures bool) (document, error) {
	var parts []string
	for _, part := range texts {
		if part = strings.TrimSpace(part); part != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	var notes string
	if parts == nil && hasPictures {
		return document{}, text.Errorf("it has pictures but no text, so it is probably a scan; send its pages as photos")
	} else if hasPictures {
		notes = "It has pictures, which may be scans. What they show is not read.\n"
	}
	if changes != nil {
		notes += "Tracked changes are shown as accepted, and listed at the end.\n"
		parts = append(parts, "Tracked changes:\n"+strings.Join(changes, "\n"))
	}
	doc := inLines(format, notation.Spaced(strings.Join(parts, "\n\n")))
	doc.notes = notes
	return doc, nil
}

// changeLines returns a tracked change's line, or none if it has no verb or no words.
func changeLines(author, verb, words string) []string {
	if words = strings.Join(strings.Fields(words), " "); words == "" || verb == "" {
		return nil
	}
	words = notation.Style{Struck: verb == "deleted"}.Mark(words)
	return []string{fmt.Sprintf("- %s %s: %s", cmp.Or(author, "Someone"), verb, words)}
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
	w.changes = append(w.changes, changeLines(change.attr("author"), verb, notation.Join(runs))...)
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

const listLevels = 9

func listLevel(written string) int { return min(max(integer(written), 0), listLevels-1) }

// marker returns what stands before a heading or a list's item.
func (w *docxReader) marker(properties node) (marker string) {
	style := w.styles[properties.value("pStyle")]
	var depth uint8
	if _, err := fmt.Sscanf(strings.ToLower(style.value("name")), "heading %d", &depth); err == nil {
		marker = strings.Repeat("#", int(depth)) + " "
	}
	own, inherited := properties.child("numPr"), style.child("pPr").child("numPr")
	list := w.lists[cmp.Or(own.value("numId"), inherited.value("numId"))]
	if label := w.label(list, listLevel(cmp.Or(own.value("ilvl"), inherited.value("ilvl")))); label != "" {
		marker += label + " "
	}
	return marker
}

// label counts a list's item and returns its number. People cite clauses by that number, but the file does not store it.
func (w *docxReader) label(list node, level int) string {
	id := list.value("abstractNumId")
	levels := w.definitions[id]
	own := levels.find("ilvl", strconv.Itoa(level))
	if own.value("numFmt") == "bullet" {
		return strings.Repeat("  ", level) + bullet(own.child("rPr").child("rFonts").attr("ascii"), own.value("lvlText"))
	}
	// Lists that share a definition continue each other's numbering, unless they say where to start.
	if list.child("lvlOverride").value("startOverride") != "" {
		id += "/" + list.attr("numId")
	}
	counts := w.counts[id]
	counts[level]++
	clear(counts[level+1:])
	w.counts[id] = counts
	label := own.value("lvlText")
	for i, count := range counts[:level+1] {
		definition := levels.find("ilvl", strconv.Itoa(i))
		start := cmp.Or(list.find("ilvl", strconv.Itoa(i)).number("startOverride"), definition.number("start"))
		label = strings.ReplaceAll(label, fmt.Sprintf("%%%d", i+1), notation.Numeral(start+max(count-1, 0), definition.value("numFmt")))
	}
	return label
}
