package mailio

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// SignatureLine stands above a signature.
const SignatureLine = "-- "

// placement is where in an HTML body something stands.
type placement struct {
	quotes                             int
	signature, forwarded, preformatted bool
}

// htmlText writes HTML as its author's client would have written the text part, so that
// quotes look the same in both. It leaves out what is marked as a signature, and notes where
// each embedded picture stands. Signed says that it found such a signature.
func htmlText(source string, pictures map[string]picture) (text string, signed bool, err error) {
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", false, err
	}
	w := textWriter{pictures: pictures, blank: true}
	w.node(document, placement{})
	w.endLine()
	return w.out.String(), w.signed, nil
}

type textWriter struct {
	pictures  map[string]picture
	out, line strings.Builder
	// at is where the current line stands, and blank says that the one before it was empty.
	at    placement
	blank bool
	// lines counts those with text, and sentence says that the last ended as one.
	lines    int
	sentence bool
	signed   bool
}

// The classes and ids with which mail programs mark a forward and a signature.
var (
	forwardMarks   = []string{"gmail_quote", "moz-forward-container"}
	signatureMarks = []string{"gmail_signature", "moz-signature", "ms-outlook-mobile-signature", "protonmail_signature_block"}
)

func (w *textWriter) node(n *html.Node, at placement) {
	if n.Type == html.TextNode {
		w.text(n.Data, at)
		return
	}
	w.mark(n, &at)
	switch n.DataAtom {
	case atom.Head, atom.Style, atom.Script, atom.Template:
		return
	case atom.Br:
		w.breakLine()
	case atom.Img:
		if id, ok := strings.CutPrefix(attribute(n, "src"), "cid:"); ok {
			if id, _ = url.PathUnescape(id); id != "" {
				w.endLine()
				w.pictures[id] = picture{placement: at, linesAbove: w.lines, announced: w.sentence}
			}
		}
	case atom.Td, atom.Th:
		w.text(" ", at)
	case atom.Blockquote:
		// Gmail's Indent button makes a blockquote with no border around the author's own words.
		if !strings.Contains(strings.ReplaceAll(attribute(n, "style"), " ", ""), "40px;border:none") {
			at.quotes++
		}
	case atom.Pre:
		at.preformatted = true
	}
	w.edge(n)
	w.children(n, at)
	w.edge(n)
}

// mark notes what an element's class and id say of its content. Only the sender's own signature
// counts, and only below some text: people do type into an empty mail's signature.
func (w *textWriter) mark(n *html.Node, at *placement) {
	names := strings.ToLower(attribute(n, "class") + " " + attribute(n, "id"))
	has := func(mark string) bool { return strings.Contains(names, mark) }
	at.forwarded = at.forwarded || slices.ContainsFunc(forwardMarks, has)
	if !at.forwarded && at.quotes == 0 && (names == " signature" || slices.ContainsFunc(signatureMarks, has)) {
		if w.endLine(); w.lines > 0 {
			at.signature, w.signed = true, true
		}
	}
}

func (w *textWriter) children(n *html.Node, at placement) {
	items := 0
	for child := range n.ChildNodes() {
		if child.DataAtom != atom.Li {
			w.node(child, at)
			continue
		}
		bullet := "- "
		if items++; n.DataAtom == atom.Ol {
			bullet = strconv.Itoa(items) + ". "
		}
		w.endLine()
		w.text(bullet, at)
		w.children(child, at)
		w.endLine()
	}
	if n.DataAtom != atom.A {
		return
	}
	href := attribute(n, "href")
	if strings.HasPrefix(href, "http") && (n.FirstChild == nil || strings.TrimSpace(n.FirstChild.Data) != href) {
		w.text(" <"+href+">", at)
	}
}

// edge starts or ends an element.
func (w *textWriter) edge(n *html.Node) {
	switch n.DataAtom {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.endLine()
		// To Outlook, every line is a paragraph.
		if !strings.Contains(attribute(n, "class"), "Mso") {
			w.breakLine()
		}
	case atom.Div, atom.Blockquote, atom.Pre, atom.Hr, atom.Tr, atom.Table, atom.Ul, atom.Ol, atom.Dt, atom.Dd, atom.Section:
		w.endLine()
	}
}

func (w *textWriter) text(text string, at placement) {
	if at.signature {
		return
	}
	if !at.preformatted {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	for line := range strings.Lines(text) {
		w.at = at
		w.line.WriteString(strings.TrimSuffix(line, "\n"))
		if strings.HasSuffix(line, "\n") {
			w.breakLine()
		}
	}
}

// endLine ends the current line if it shows anything. A no-break space does.
func (w *textWriter) endLine() {
	if strings.Trim(w.line.String(), " \t") != "" {
		w.breakLine()
	}
	w.line.Reset()
}

// breakLine ends the current line. Empty lines in a row become one.
func (w *textWriter) breakLine() {
	line := strings.ReplaceAll(w.line.String(), "\u00a0", " ")
	w.line.Reset()
	if !w.at.preformatted && line != SignatureLine {
		line = strings.Join(strings.Fields(line), " ")
	}
	if line != "" {
		w.out.WriteString(strings.Repeat("> ", min(w.at.quotes, 8)) + line)
		w.lines, w.sentence = w.lines+1, strings.ContainsAny(line[len(line)-1:], ".:?!")
	}
	if line != "" || !w.blank {
		w.out.WriteString("\n")
	}
	w.blank = line == ""
}

func attribute(n *html.Node, name string) string {
	for _, attribute := range n.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}
