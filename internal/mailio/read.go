package mailio

import (
	"bytes"
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"

	"bridge/internal/text"
)

// Mail is a mail as a client shows it.
type Mail struct {
	Header Header
	// Text is the body. HTML is turned into text, with "> " before what it quotes.
	Text string
	// Files leaves out signature logos and cryptographic signatures.
	Files []File
	// Attached are the whole mails that came as attachments.
	Attached []*Mail
	// Damaged says that some part could not be read, and is missing.
	Damaged bool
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

type parser struct {
	maxDepth, parts int
}

var mboxLine = regexp.MustCompile(`^(\x{FEFF})?(From [^:\s][^\n]*\n)?`)

func (p *parser) mail(raw []byte, depth int) (*Mail, error) {
	raw = raw[len(mboxLine.Find(raw)):]
	header, _ := SplitHeader(raw)
	w := walker{parser: p, mail: &Mail{Header: header}, pictures: map[string]picture{}}
	text, err := w.walk(raw, depth)
	if err != nil {
		return nil, err
	}
	w.mail.Text, w.mail.Files = text, withoutLogos(w.mail.Files, w.pictures)
	w.mail.Damaged = w.mail.Damaged || w.badHTML && strings.TrimSpace(text) == ""
	return w.mail, nil
}

// walker sorts the parts of one mail into text, files and attached mails.
type walker struct {
	*parser
	mail     *Mail
	pictures map[string]picture
	// signed says that the HTML marks a signature, which the text part may not.
	signed bool
	// badHTML says that it nests too deeply to parse, as the history of a long thread can.
	badHTML bool
}

// walk returns the text of a part and its children.
func (w *walker) walk(raw []byte, depth int) (string, error) {
	if depth > w.maxDepth {
		return "", ErrTooDeep
	}
	if w.parts++; w.parts > MaxParts {
		return "", ErrTooManyParts
	}
	header, body := SplitHeader(raw)
	kind, params, _, _ := mediaType(header.Get("Content-Type"))
	if !strings.HasPrefix(kind, "multipart/") {
		return w.leaf(raw, params, depth)
	}
	var texts []string
	before := w.parts
	for child := range children(body, params["boundary"]) {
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
		return clean(string(body)), nil
	case kind != "multipart/alternative" || len(texts) == 0:
		return strings.Join(texts, "\n"), nil
	case w.signed:
		return texts[len(texts)-1], nil
	default:
		return texts[0], nil // the plainest
	}
}

// children yields the parts of a multipart body, the last one also if it is cut off. This is
// not left to enmime, whose time doubles with each nested level that is not closed.
func children(body []byte, boundary string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		delimiter, start, offset := []byte("--"+boundary), -1, 0
		for line := range bytes.Lines(body) {
			end := offset
			offset += len(line)
			rest, found := bytes.CutPrefix(line, delimiter)
			rest, last := bytes.CutPrefix(rest, []byte("--"))
			if !found || boundary == "" || len(bytes.TrimSpace(rest)) > 0 {
				continue
			}
			if start >= 0 && !yield(bytes.TrimSuffix(bytes.TrimSuffix(body[start:end], []byte("\n")), []byte("\r"))) || last {
				return
			}
			start = offset
		}
		if start >= 0 {
			yield(body[start:])
		}
	}
}

// mediaType reads a Content-Type or Content-Disposition, and mends the usual mistakes.
func mediaType(value string) (kind string, params map[string]string, invalid []string, err error) {
	if len(value) > 8<<10 {
		return "", nil, nil, text.Errorf("the header is too long to mend in good time")
	}
	kind, params, invalid, err = mediatype.Parse(value)
	// The default charset is often claimed for text that is not ASCII.
	if strings.EqualFold(params["charset"], "us-ascii") {
		delete(params, "charset")
	}
	return kind, params, invalid, err
}

// decoder undoes the encoding and charset of one part, and never looks for parts inside it.
var decoder = enmime.NewParser(
	enmime.SetCustomParseMediaType(func(value string) (string, map[string]string, []string, error) {
		kind, params, invalid, err := mediaType(value)
		delete(params, "boundary")
		return kind, params, invalid, err
	}),
	enmime.MultipartWOBoundaryAsSinglePart(true),
	enmime.DisableCharacterDetection(true),
	enmime.SetReadPartErrorPolicy(func(part *enmime.Part, _ error) bool { return part.TextContent() }),
)

var unshown = []string{
	"application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature", "text/x-amp-html",
}

func (w *walker) leaf(raw []byte, params map[string]string, depth int) (string, error) {
	part, err := decoder.ReadParts(bytes.NewReader(raw))
	if err != nil || slices.ContainsFunc(part.Errors, func(e *enmime.Error) bool { return e.Severe }) {
		w.mail.Damaged = true
	}
	if part == nil {
		return "", nil
	}
	kind, name, content := cmp.Or(part.ContentType, "text/plain"), fileName(part), part.Content
	body := part.Disposition != "attachment" && name == ""
	switch {
	case kind == "message/rfc822" || kind == "message/global" || strings.EqualFold(path.Ext(name), ".eml"):
		attached, err := w.parser.mail(content, depth+1)
		if err != nil {
			return "", err
		}
		w.mail.Attached = append(w.mail.Attached, attached)
	case body && kind == "text/html":
		text, signed, err := htmlText(clean(string(content)), w.pictures)
		w.signed, w.badHTML = w.signed || signed, w.badHTML || err != nil
		return text, nil
	case body && kind == "text/plain" && strings.EqualFold(params["format"], "flowed"):
		return unflow(clean(string(content)), strings.EqualFold(params["delsp"], "yes")), nil
	case body && (kind == "text/plain" || kind == "text/enriched"):
		return clean(string(content)), nil
	case len(content) > 0 && !slices.Contains(unshown, kind):
		w.mail.Files = append(w.mail.Files, File{Name: name, MIME: oneLine(kind), Data: content, contentID: part.ContentID})
	}
	return "", nil
}
