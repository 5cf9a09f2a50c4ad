package mailio

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"bridge/internal/text"
)

// Mail is a mail as a client shows it.
type Mail struct {
	Header Header
	// Text is the body. HTML is turned into text, with "> " before what it quotes.
	Text string
	// Signature is what the HTML marks as the sender's signature. Text leaves it out.
	Signature string
	// Files leaves out the pictures of a marked signature, and cryptographic signatures.
	Files []File
	// Attached are the whole mails that came as attachments.
	Attached []*Mail
	// Damaged says that some part could not be read, and is missing.
	Damaged bool
}

// WholeText returns the body, and then its marked signature.
func (m *Mail) WholeText() string {
	if m.Signature == "" {
		return strings.TrimSpace(m.Text)
	}
	return strings.TrimSpace(m.Text) + "\n\n" + SignatureLine + "\n" + m.Signature
}

// The limits that [Parse] enforces.
var (
	ErrTooDeep      = text.Errorf("the mail's parts are nested too deeply")
	ErrTooManyParts = text.Errorf("the mail has too many parts")
)

// MaxParts is the most MIME parts that one mail may have, those of attached mails included.
const MaxParts = 1000

// Parse reads a mail whose parts nest at most maxDepth deep. It fails only past a limit: of
// a damaged mail, it returns what can be read.
func Parse(raw []byte, maxDepth int) (*Mail, error) {
	p := parser{maxDepth: maxDepth}
	return p.mail(raw, 0)
}

// ParseToPassOn is Parse for a mail whose files are to be saved or sent. They stay byte for byte as they
// were attached, and include the attached mails. It overwrites raw with them, and so needs little more memory.
func ParseToPassOn(raw []byte, maxDepth int) (*Mail, error) {
	p := parser{maxDepth: maxDepth, passesOn: true}
	return p.mail(raw, 0)
}

type parser struct {
	maxDepth, parts int
	passesOn        bool
}

func (p *parser) mail(raw []byte, depth int) (*Mail, error) {
	// A saved mail may begin with a byte order mark. An mbox's "From " line passes for a field.
	raw = bytes.TrimPrefix(raw, []byte("\uFEFF"))
	header, _ := SplitHeader(raw)
	w := walker{parser: p, mail: &Mail{Header: header}, htmlState: htmlState{pictures: map[string]picture{}}}
	text, err := w.walk(raw, depth)
	if err != nil {
		return nil, err
	}
	w.mail.Text, w.mail.Files = text, withoutLogos(append(w.mail.Files, w.htmlState.embedded...), w.htmlState.pictures)
	w.mail.Signature = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(w.htmlState.signature.String()), "--"))
	w.mail.Damaged = w.mail.Damaged || w.badHTML && strings.TrimSpace(text) == ""
	return w.mail, nil
}

// walker sorts the parts of one mail into text, files and attached mails.
type walker struct {
	*parser
	mail      *Mail
	htmlState htmlState
	// badHTML says that the HTML nests too deeply to parse, as the history of a long thread can.
	badHTML bool
}

// walk returns the text of a part and its children.
func (w *walker) walk(raw []byte, depth int) (string, error) {
	if depth > w.maxDepth {
		return "", ErrTooDeep
	}
	w.parts++
	if w.parts > MaxParts {
		return "", ErrTooManyParts
	}
	p := newPart(raw)
	if !strings.HasPrefix(p.kind, "multipart/") {
		return w.leaf(p, depth)
	}
	var texts []string
	before := w.parts
	for child := range p.children() {
		text, err := w.walk(child, depth+1)
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	switch {
	case w.parts == before: // it has no parts after all
		return clean(string(p.body)), nil
	case p.kind != "multipart/alternative" || len(texts) == 0:
		return strings.Join(texts, "\n"), nil
	case w.htmlState.rich:
		return texts[len(texts)-1], nil
	default:
		return texts[0], nil // the plainest
	}
}

var ignoredTypes = []string{
	"application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature", "text/x-amp-html",
}

func (w *walker) leaf(p part, depth int) (string, error) {
	content, err := p.content(w.passesOn)
	if err != nil {
		// Half of a text is worth reading, and half of another file is not.
		w.mail.Damaged = true
		if !strings.HasPrefix(p.kind, "text/") {
			return "", nil
		}
	}
	name, isFile := p.fileName()
	if strings.HasPrefix(p.kind, "text/") && (!isFile || !w.passesOn) {
		content = toUTF8(p.params["charset"], content)
	}
	isMail := p.kind == "message/rfc822" || p.kind == "message/global" || strings.EqualFold(path.Ext(name), ".eml")
	switch {
	case isMail && w.passesOn:
		header, _ := SplitHeader(content)
		name = cmp.Or(name, cmp.Or(text.Line(header.Text("Subject"), 150), "mail")+".eml")
		w.mail.Files = append(w.mail.Files, File{Name: name, MIME: "message/rfc822", Data: content})
	case isMail:
		attached, err := w.parser.mail(content, depth+1)
		if err != nil {
			return "", err
		}
		w.mail.Attached = append(w.mail.Attached, attached)
	case !isFile && p.kind == "text/html":
		text, err := w.htmlState.text(clean(string(content)))
		w.badHTML = w.badHTML || err != nil
		return text, nil
	case !isFile && p.kind == "text/plain" && strings.EqualFold(p.params["format"], "flowed"):
		return unflow(clean(string(content)), strings.EqualFold(p.params["delsp"], "yes")), nil
	case !isFile && (p.kind == "text/plain" || p.kind == "text/enriched"):
		return clean(string(content)), nil
	case (len(content) > 0 || isFile && w.passesOn) && !slices.Contains(ignoredTypes, p.kind):
		id := strings.Trim(p.header.Get("Content-ID"), "<>")
		w.mail.Files = append(w.mail.Files, File{Name: name, MIME: oneLine(p.kind), Data: content, contentID: id})
	}
	return "", nil
}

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
