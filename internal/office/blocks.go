package office

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"bridge/internal/lazy"
)

type blockKind int

const (
	paragraph blockKind = iota
	heading
	bulleted
	numbered
	listing
	rule
	table
)

// block is a paragraph of some kind, or a table. Blocks do not nest.
type block struct {
	kind blockKind
	// number is a heading's level, or an item's number.
	number int
	// depth counts the lists around it.
	depth  int
	quoted bool
	spans  []span
	// rows are a table's, and the first is its header.
	rows [][]cell
}

type cell struct {
	spans []span
	// align is "left", "center", "right" or empty.
	align string
}

// span is text in one style. It may hold line breaks.
type span struct {
	text string
	style
}

type style struct{ bold, italic, struck, code bool }

func plain(spans []span) string {
	var all strings.Builder
	for _, s := range spans {
		all.WriteString(s.text)
	}
	return all.String()
}

// marker returns the sign or the number that stands before a list's item, or "" for another block.
func (b block) marker() string {
	switch b.kind {
	case bulleted:
		return "•"
	case numbered:
		return strconv.Itoa(b.number) + "."
	}
	return ""
}

func readBlocks(fragment string) ([]block, error) {
	// The line end after a <br> only lays the HTML out.
	nodes, err := html.ParseFragment(strings.NewReader(strings.ReplaceAll(fragment, "<br>\n", "<br>")),
		&html.Node{Type: html.ElementNode, Data: "body", DataAtom: atom.Body})
	return blocksOf(nodes, block{}), err
}

func children(node *html.Node) []*html.Node { return slices.Collect(node.ChildNodes()) }

// blocksOf reads sibling nodes. Their blocks take their depth and quoting from around.
func blocksOf(nodes []*html.Node, around block) (blocks []block) {
	var loose []span
	add := func(kind blockKind, number int, spans []span) {
		blocks = append(blocks, block{kind: kind, number: number, depth: around.depth, quoted: around.quoted, spans: spans})
	}
	endLoose := func() {
		if strings.TrimSpace(plain(loose)) != "" {
			add(paragraph, 0, loose)
		}
		loose = nil
	}
	for _, node := range nodes {
		if node.Type == html.TextNode && node.Data == "\n" {
			continue
		}
		if !slices.Contains(blockElements, node.DataAtom) {
			loose = append(loose, spansOf(node, style{})...)
			continue
		}
		endLoose()
		switch node.DataAtom {
		case atom.P:
			add(paragraph, 0, spansOf(node, style{}))
		case atom.Pre:
			add(listing, 0, spansOf(node, style{}))
		case atom.Hr:
			add(rule, 0, nil)
		case atom.Table:
			blocks = append(blocks, block{kind: table, rows: rowsOf(node)})
		case atom.Blockquote:
			blocks = append(blocks, blocksOf(children(node), block{depth: around.depth, quoted: true})...)
		case atom.Ul, atom.Ol:
			blocks = append(blocks, itemsOf(node, block{depth: around.depth + 1, quoted: around.quoted})...)
		default:
			add(heading, int(node.Data[1]-'0'), spansOf(node, style{}))
		}
	}
	endLoose()
	return blocks
}

var blockElements = []atom.Atom{
	atom.P, atom.Pre, atom.Hr, atom.Table, atom.Blockquote, atom.Ul, atom.Ol, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
}

func itemsOf(list *html.Node, around block) (blocks []block) {
	for node := range list.ChildNodes() {
		if node.DataAtom != atom.Li {
			continue
		}
		item := blocksOf(children(node), around)
		if len(item) == 0 || item[0].kind != paragraph {
			item = slices.Insert(item, 0, around)
		}
		item[0].kind = bulleted
		if number, err := strconv.Atoi(attribute(node, "value")); err == nil {
			item[0].kind, item[0].number = numbered, number
		}
		blocks = append(blocks, item...)
	}
	return blocks
}

// cellBreak is the only way to break a line in a Markdown table.
var cellBreak = lazy.Regexp(`(?i) *<br ?/?> *`)

func rowsOf(node *html.Node) (rows [][]cell) {
	for part := range node.Descendants() {
		switch part.DataAtom {
		case atom.Tr:
			rows = append(rows, nil)
		case atom.Th, atom.Td:
			spans := spansOf(part, style{bold: part.DataAtom == atom.Th})
			for i, s := range spans {
				if !s.code {
					spans[i].text = cellBreak().ReplaceAllString(s.text, "\n")
				}
			}
			rows[len(rows)-1] = append(rows[len(rows)-1], cell{spans, attribute(part, "align")})
		}
	}
	return rows
}

// spansOf returns a node's text. A link's address follows its words, so that it is seen on paper too.
func spansOf(node *html.Node, s style) (spans []span) {
	if node.Type == html.TextNode {
		return []span{{node.Data, s}}
	}
	switch node.DataAtom {
	case atom.Br:
		return []span{{"\n", s}}
	case atom.Strong:
		s.bold = true
	case atom.Em:
		s.italic = s.italic || !isProduct(node)
	case atom.Del:
		s.struck = true
	case atom.Code:
		s.code = true
	}
	for child := range node.ChildNodes() {
		spans = append(spans, spansOf(child, s)...)
	}
	if isProduct(node) {
		return slices.Concat([]span{{"*", s}}, spans, []span{{"*", s}})
	}
	if to := strings.TrimPrefix(attribute(node, "href"), "mailto:"); to != "" && !strings.Contains(plain(spans), to) {
		spans = append(spans, span{" (" + to + ")", s})
	}
	return spans
}

// isProduct reports whether an emphasis is the middle of something like 2*3*4, which must not become 234.
func isProduct(node *html.Node) bool {
	before, after := node.PrevSibling, node.NextSibling
	if node.DataAtom != atom.Em || before == nil || after == nil || before.Type != html.TextNode || after.Type != html.TextNode {
		return false
	}
	return factors().MatchString(before.Data[len(before.Data)-1:] + after.Data[:1])
}

var factors = lazy.Regexp(`^[\w)][\w(]$`)

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// columnWidths shares a width among a table's columns. Narrow ones get what they want, and the others equal parts of the rest.
func columnWidths(wanted []float64, total float64) []float64 {
	most := total
	for i, width := range slices.Sorted(slices.Values(wanted)) {
		if share := total / float64(len(wanted)-i); width > share {
			most = share
			break
		}
		total -= width
	}
	widths := make([]float64, len(wanted))
	for i, width := range wanted {
		widths[i] = min(width, most)
	}
	return widths
}
