package documents

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"bridge/internal/text"
)

// word turns Word's markup into Markdown, as it reads with all tracked changes accepted.
type word struct {
	// Each is indexed by its id.
	styles, lists, designs map[string]node
	// counts has, for each list, how many items each level has had.
	counts map[string][listLevels]int
}

const listLevels = 9

func parseDOCX(archive *zip.Reader, body string) (document, error) {
	// A document need have neither.
	styles, _ := readXML(archive, "word/styles.xml")
	numbering, _ := readXML(archive, "word/numbering.xml")
	w := word{styles.index("styleId"), numbering.index("numId"), numbering.index("abstractNumId"), map[string][listLevels]int{}}
	var parts []string
	for _, pattern := range []string{"word/header*.xml", body, "word/*notes.xml", "word/comments.xml", "word/footer*.xml"} {
		names, _ := fs.Glob(archive, pattern)
		for _, name := range names {
			root, err := readXML(archive, name)
			if err != nil {
				return document{}, errDamaged
			}
			if part := strings.TrimSpace(w.text(root)); part != "" && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	if pictures, _ := fs.Glob(archive, "word/media/*"); parts == nil && pictures != nil {
		return document{}, text.Errorf("it has pictures but no text, so it is probably a scan; send its pages as photos")
	}
	return inLines("DOCX", strings.Join(parts, "\n\n")), nil
}

func (w word) text(n node) string {
	switch name := n.name; name {
	case "t":
		return n.text
	case "tab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "pPr", "del", "moveFrom", "Fallback", "rt":
		return ""
	case "p":
		if content := strings.TrimSpace(w.inner(n)); content != "" {
			return w.marker(n.child("pPr")) + content + "\n"
		}
		return ""
	case "tbl", "txbxContent":
		return "\n" + w.inner(n) + "\n"
	case "tr":
		if row := n.child("trPr"); row.child("del").name == "" {
			return tableRow(append(make([]string, row.number("gridBefore")), w.cells(n)...))
		}
		return ""
	case "footnoteReference", "endnoteReference", "commentReference":
		return fmt.Sprintf("[^%s%s]", strings.TrimSuffix(name, "Reference"), n.attr("id"))
	case "footnote", "endnote", "comment":
		if content := w.inner(n); content != "" {
			return fmt.Sprintf("[^%s%s]: %s", name, n.attr("id"), content)
		}
		return ""
	}
	return w.inner(n)
}

func (w word) inner(n node) string {
	var all strings.Builder
	for _, child := range n.children {
		all.WriteString(w.text(child))
	}
	return all.String()
}

func (w word) cells(n node) (cells []string) {
	for _, child := range n.children {
		if child.name != "tc" {
			cells = append(cells, w.cells(child)...) // a form's field wraps its cell
			continue
		}
		properties, content := child.child("tcPr"), w.inner(child)
		if merge := properties.child("vMerge"); merge.name != "" && merge.attr("val") != "restart" {
			content = mergedUp
		}
		cells = append(append(cells, content), slices.Repeat([]string{mergedLeft}, max(properties.number("gridSpan")-1, 0))...)
	}
	return cells
}

// marker returns what stands before a heading or a list's item.
func (w word) marker(properties node) (marker string) {
	style := w.styles[properties.value("pStyle")]
	var depth uint8
	if _, err := fmt.Sscanf(strings.ToLower(style.value("name")), "heading %d", &depth); err == nil {
		marker = strings.Repeat("#", int(depth)) + " "
	}
	own, styled := properties.child("numPr"), style.child("pPr").child("numPr")
	list := w.lists[cmp.Or(own.value("numId"), styled.value("numId"))]
	level, _ := strconv.Atoi(cmp.Or(own.value("ilvl"), styled.value("ilvl")))
	if label := w.label(list, min(max(level, 0), listLevels-1)); label != "" {
		marker += label + " "
	}
	return marker
}

// label counts an item, and spells its number. Clauses are cited by it, and it is not in the text.
func (w word) label(list node, level int) string {
	id := list.value("abstractNumId")
	levels := w.designs[id]
	own := levels.find("ilvl", strconv.Itoa(level))
	if own.value("numFmt") == "bullet" {
		return strings.Repeat("  ", level) + "-"
	}
	// Lists of one design count on from each other, unless they say where to start.
	if list.child("lvlOverride").value("startOverride") != "" {
		id += "/" + list.attr("numId")
	}
	counts := w.counts[id]
	counts[level]++
	clear(counts[level+1:])
	w.counts[id] = counts
	label := own.value("lvlText")
	for i, count := range counts[:level+1] {
		design := levels.find("ilvl", strconv.Itoa(i))
		start := cmp.Or(list.find("ilvl", strconv.Itoa(i)).number("startOverride"), design.number("start"))
		label = strings.ReplaceAll(label, fmt.Sprintf("%%%d", i+1), spell(start+max(count-1, 0), design.value("numFmt")))
	}
	return label
}

func spell(n int, format string) string {
	spelled := strconv.Itoa(n)
	switch {
	case n < 1 || n > 39:
	case strings.HasSuffix(format, "Letter") && n <= 26:
		spelled = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman"):
		spelled = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(spelled)
	}
	return spelled
}
