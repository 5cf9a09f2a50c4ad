package mailio

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"bridge/internal/notation"
)

// SignatureLine stands above a signature.
const SignatureLine = "-- "

// placement is where in an HTML body something stands.
type placement struct {
	quotes                             int
	signature, forwarded, preformatted bool
	style                              style
}

// htmlState collects what the HTML of one mail holds beside its text.
type htmlState struct {
	// pictures says where each attached picture is shown, by its Content-ID.
	pictures map[string]picture
	// embedded are the pictures that the HTML itself holds.
	embedded []File
	// signature is the text of what is marked as one.
	signature strings.Builder
	// rich says that the plain text part would lose something: the HTML marks a signature, or has a table, a tick or a style with a meaning.
	rich bool
	// belowHeader says that Outlook's header of an earlier mail has been passed.
	belowHeader bool
	// repeated counts the bytes that merged cells have added.
	repeated int
}

// text writes HTML as its author's client would have written the text part, so that quotes
// look the same in both. It leaves out what is marked as a signature.
func (p *htmlState) text(source string) (string, error) {
	document, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return "", err
	}
	w := textWriter{htmlState: p, blank: true}
	w.node(document, placement{})
	w.endLine()
	return w.out.String(), nil
}

type textWriter struct {
	*htmlState
	out, line strings.Builder
	// at is where the current line stands, and blank says that the one before it was empty.
	at    placement
	blank bool
	// lines counts those with text since the last quote.
	lines int
	// inCell says that the text becomes part of a table's row.
	inCell bool
	// belowDashes says that the paragraph began with the sender's [SignatureLine].
	belowDashes bool
}

// The classes and ids with which mail programs mark a forward and a signature.
var (
	forwardMarks   = []string{"gmail_quote", "moz-forward-container", "yahoo_quoted", "protonmail_quote"}
	signatureMarks = []string{"gmail_signature", "moz-signature", "ms-outlook-mobile-signature", "protonmail_signature_block"}
)

func (w *textWriter) node(n *html.Node, at placement) {
	if n.Type == html.TextNode {
		w.text(n.Data, at)
		return
	}
	w.mark(n, &at)
	if n.DataAtom != atom.Li {
		w.tick(n, at)
	}
	switch n.DataAtom {
	case atom.Head, atom.Style, atom.Script, atom.Template:
		return
	case atom.Br:
		w.breakLine()
	case atom.Img:
		w.image(n, at)
	case atom.Table:
		if rows := rowsOf(n); holdsData(n, rows) {
			w.endLine()
			for child := range n.ChildNodes() {
				if child.DataAtom == atom.Caption {
					w.node(child, at)
				}
			}
			w.table(rows, at)
			return
		}
	case atom.Blockquote:
		// Gmail's Indent button makes a blockquote with no border around the author's own words.
		if !strings.Contains(strings.ReplaceAll(attribute(n, "style"), " ", ""), "40px;border:none") {
			at.quotes++
		}
	case atom.Pre:
		at.preformatted = true
	}
	w.blockBoundary(n)
	w.children(n, at)
	w.blockBoundary(n)
}

// mark notes what an element's class, id and style say of its content. Only the sender's own
// signature counts, and only below something: people do type into an empty mail's signature.
func (w *textWriter) mark(n *html.Node, at *placement) {
	at.style = at.style.within(n)
	names := strings.ToLower(attribute(n, "class") + " " + attribute(n, "id"))
	has := func(mark string) bool { return strings.Contains(names, mark) }
	w.belowHeader = w.belowHeader || has("divrplyfwdmsg")
	at.forwarded = at.forwarded || w.belowHeader || slices.ContainsFunc(forwardMarks, has)
	// A mail program puts a prefix before the names in a mail that it shows, and so in a paste from one.
	hasBare := func(mark string) bool { return strings.Contains(" "+names, " "+mark) }
	if !at.signature && !at.forwarded && at.quotes == 0 && (names == " signature" || slices.ContainsFunc(signatureMarks, hasBare)) {
		w.endLine()
		if w.out.Len()+w.lines+len(w.pictures) > 0 {
			at.signature, w.rich = true, true
			inner := textWriter{htmlState: &htmlState{pictures: map[string]picture{}, repeated: w.repeated}, blank: true}
			inner.children(n, placement{forwarded: true})
			inner.endLine()
			w.signature.WriteString(inner.out.String())
			w.repeated = inner.repeated
		}
	}
}

func (w *textWriter) tick(n *html.Node, at placement) {
	if tick := tickOf(n); tick != "" {
		at.style, w.rich = style{}, true
		w.text(tick, at)
	}
}

// image notes where a picture stands. Of one that the mail only links to, it writes the description.
func (w *textWriter) image(n *html.Node, at placement) {
	source, description := attribute(n, "src"), attribute(n, "alt")
	if description == "checked" || description == "unchecked" {
		return // Google Docs draws the box that tick has written
	}
	id, attached := strings.CutPrefix(source, "cid:")
	id, _ = url.PathUnescape(id)
	if kind, encoded, ok := strings.Cut(source, ";base64,"); ok && strings.HasPrefix(kind, "data:image/") && len(w.embedded) < MaxParts {
		if data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded, " ", "")); err == nil {
			id, attached = "embedded "+strconv.Itoa(len(w.embedded)), true
			w.embedded = append(w.embedded, File{MIME: firstWord(strings.TrimPrefix(kind, "data:")), Data: data, contentID: id})
		}
	}
	switch {
	case attached && id != "":
		// A picture that is shown twice counts where it comes first.
		if _, shown := w.pictures[id]; !shown {
			w.endLine()
			at.signature = at.signature || w.belowDashes && at.quotes == 0 && !at.forwarded
			w.pictures[id] = picture{placement: at, linesAbove: w.lines}
		}
	case strings.HasPrefix(source, "http") && number(n, "width") > 100:
		w.text(" [image: "+strings.TrimSpace(description+" <"+source+">")+"] ", at)
	case strings.ContainsFunc(description, unicode.IsLetter):
		w.text(" [image: "+description+"] ", at)
	default: // an emoji, or nothing
		w.text(description, at)
	}
}

func (w *textWriter) children(n *html.Node, at placement) {
	item := cmp.Or(number(n, "start"), 1)
	for child := range n.ChildNodes() {
		if child.DataAtom != atom.Li {
			w.node(child, at)
			continue
		}
		bullet := "- "
		item = cmp.Or(number(child, "value"), item)
		if n.DataAtom == atom.Ol {
			bullet = notation.Numeral(item, letterFormats[attribute(n, "type")]) + ". "
		}
		item++
		w.endLine()
		inside := at
		inside.style = style{}
		w.text(bullet, inside)
		w.tick(child, at)
		inside.style = at.style.within(child)
		w.children(child, inside)
		w.endLine()
	}
	if n.DataAtom != atom.A {
		return
	}
	href := attribute(n, "href")
	if strings.HasPrefix(href, "http") && (n.FirstChild == nil || strings.TrimSpace(n.FirstChild.Data) != href) {
		at.style = style{}
		w.text(" <"+href+">", at)
	}
}

// letterFormats counts in letters where a list does, since the text may speak of "option b".
var letterFormats = map[string]string{"a": "lowerLetter", "A": "upperLetter"}

// blockBoundary writes the line breaks that go before and after a block element.
func (w *textWriter) blockBoundary(n *html.Node) {
	switch n.DataAtom {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		w.endLine()
		// To Outlook, every line is a paragraph.
		if !strings.Contains(attribute(n, "class"), "Mso") {
			w.breakLine()
		}
	case atom.Div, atom.Blockquote, atom.Pre, atom.Hr, atom.Td, atom.Th, atom.Caption, atom.Table,
		atom.Ul, atom.Ol, atom.Dt, atom.Dd, atom.Section:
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
		styled := at.style.Mark(notation.Symbols(at.style.font, line))
		w.at, w.rich = at, w.rich || styled != line
		w.line.WriteString(strings.TrimSuffix(styled, "\n"))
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
		if !w.inCell {
			w.out.WriteString(strings.Repeat("> ", min(w.at.quotes, 8)))
		}
		w.lines++
		if w.at.quotes > 0 {
			w.lines = 0
		}
	}
	w.out.WriteString(line)
	if line != "" || !w.blank {
		w.out.WriteString("\n")
	}
	w.blank = line == ""
	w.belowDashes = w.belowDashes && !w.blank || line == SignatureLine && w.at.quotes == 0
}

func attribute(n *html.Node, name string) string { return dom.GetAttributeOr(n, name, "") }
