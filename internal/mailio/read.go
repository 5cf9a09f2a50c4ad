package mailio

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"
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
	ErrTooDeep      = errors.New("the mail's parts are nested too deeply")
	ErrTooManyParts = errors.New("the mail has too many parts")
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
	header, body := SplitHeader(raw)
	mail := &Mail{Header: header}
	root, err := p.tree(raw)
	if errors.Is(err, ErrTooDeep) || errors.Is(err, ErrTooManyParts) {
		return nil, err
	}
	if err != nil {
		mail.Damaged = true
		if !strings.Contains(strings.ToLower(header.Get("Content-Type")), "multipart/") {
			mail.Text = clean(string(body))
		}
		return mail, nil
	}
	w := walker{parser: p, mail: mail, pictures: map[string]picture{}}
	if mail.Text, err = w.walk(root, depth); err != nil {
		return nil, err
	}
	mail.Files = withoutLogos(mail.Files, w.pictures)
	return mail, nil
}

// tree splits a mail into decoded parts.
func (p *parser) tree(raw []byte) (*enmime.Part, error) {
	// Each level of nesting reads all below it again, and enmime has no limit on depth. Levels
	// have different boundaries, so counting those stops it early; walk checks the exact depth.
	boundaries := map[string]bool{}
	tooMany := func() bool { return len(boundaries) > 2*p.maxDepth+32 }
	mediaType := func(value string) (string, map[string]string, []string, error) {
		kind, params, invalid, err := mediatype.Parse(value)
		if boundaries[params["boundary"]] = true; tooMany() {
			return "", nil, nil, ErrTooDeep
		}
		// The default charset is often claimed for text that is not ASCII.
		if strings.EqualFold(params["charset"], "us-ascii") {
			delete(params, "charset")
		}
		return kind, params, invalid, err
	}
	root, err := enmime.NewParser(
		enmime.SetCustomParseMediaType(mediaType),
		enmime.MaxMIMEParts(MaxParts),
		enmime.SkipMalformedParts(true),
		enmime.MultipartWOBoundaryAsSinglePart(true),
		enmime.DisableCharacterDetection(true),
		enmime.SetReadPartErrorPolicy(func(part *enmime.Part, _ error) bool { return part.TextContent() }),
	).ReadParts(bytes.NewReader(raw))
	if tooMany() {
		return nil, ErrTooDeep
	}
	if _, ok := errors.AsType[*enmime.TooManyPartsError](err); ok {
		return nil, ErrTooManyParts
	}
	return root, err
}

// walker sorts the parts of one mail into text, files and attached mails.
type walker struct {
	*parser
	mail     *Mail
	pictures map[string]picture
	// signed says that the HTML marks a signature, which the text part may not.
	signed bool
}

// walk returns the text of a part and its children.
func (w *walker) walk(part *enmime.Part, depth int) (string, error) {
	if depth > w.maxDepth {
		return "", ErrTooDeep
	}
	if w.parts++; w.parts > MaxParts {
		return "", ErrTooManyParts
	}
	if slices.ContainsFunc(part.Errors, func(e *enmime.Error) bool { return e.Severe }) {
		w.mail.Damaged = true
	}
	if part.FirstChild == nil {
		return w.leaf(part, depth)
	}
	var texts []string
	for child := part.FirstChild; child != nil; child = child.NextSibling {
		text, err := w.walk(child, depth+1)
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	switch {
	case part.ContentType != "multipart/alternative" || len(texts) == 0:
		return strings.Join(texts, "\n"), nil
	case w.signed:
		return texts[len(texts)-1], nil
	default:
		return texts[0], nil // the plainest
	}
}

var unshown = []string{
	"application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature", "text/x-amp-html",
}

func (w *walker) leaf(part *enmime.Part, depth int) (string, error) {
	kind, content := cmp.Or(part.ContentType, "text/plain"), part.Content
	part.Content = nil // so that nested mails are not all in memory at once
	name := fileName(part)
	body := part.Disposition != "attachment" && name == ""
	switch {
	case strings.HasPrefix(kind, "multipart/"):
		w.mail.Damaged = w.mail.Damaged || part.Parent == nil
		return clean(string(content)), nil
	case kind == "message/rfc822" || kind == "message/global" || strings.EqualFold(path.Ext(name), ".eml"):
		attached, err := w.parser.mail(content, depth+1)
		if err != nil {
			return "", err
		}
		w.mail.Attached = append(w.mail.Attached, attached)
	case body && kind == "text/html":
		text, signed, err := htmlText(clean(string(content)), w.pictures)
		w.signed, w.mail.Damaged = w.signed || signed, w.mail.Damaged || err != nil
		return text, nil
	case body && (kind == "text/plain" || kind == "text/enriched"):
		_, params, _, _ := mediatype.Parse(part.Header.Get("Content-Type"))
		if strings.EqualFold(params["format"], "flowed") {
			return unflow(clean(string(content)), strings.EqualFold(params["delsp"], "yes")), nil
		}
		return clean(string(content)), nil
	case len(content) > 0 && !slices.Contains(unshown, kind):
		w.mail.Files = append(w.mail.Files, File{Name: name, MIME: oneLine(kind), Data: content, contentID: part.ContentID})
	}
	return "", nil
}
