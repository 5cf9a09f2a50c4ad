package mailio

import (
	"bytes"
	"cmp"
	"errors"
	"image"
	_ "image/gif" // for the size of logos
	_ "image/jpeg"
	_ "image/png"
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

// File is an attachment.
type File struct {
	Name, MIME string
	Data       []byte
	// Quoted marks a picture that is shown inside quoted text.
	Quoted bool

	contentID string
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
	w := walker{parser: p, mail: mail, pictures: map[string]placement{}}
	if mail.Text, err = w.walk(root, depth); err != nil {
		return nil, err
	}
	w.sortPictures()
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
	pictures map[string]placement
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
	if part.ContentType == "multipart/alternative" && len(texts) > 0 {
		return texts[0], nil // the plainest
	}
	return strings.Join(texts, "\n"), nil
}

var unshown = []string{
	"application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature", "text/x-amp-html",
}

func (w *walker) leaf(part *enmime.Part, depth int) (string, error) {
	kind, content := cmp.Or(part.ContentType, "text/plain"), part.Content
	part.Content = nil // so that nested mails are not all in memory at once
	body := part.Disposition != "attachment" && part.FileName == ""
	switch {
	case strings.HasPrefix(kind, "multipart/"):
		w.mail.Damaged = w.mail.Damaged || part.Parent == nil
		return clean(string(content)), nil
	case kind == "message/rfc822" || kind == "message/global" || strings.EqualFold(path.Ext(part.FileName), ".eml"):
		attached, err := w.parser.mail(content, depth+1)
		if err != nil {
			return "", err
		}
		w.mail.Attached = append(w.mail.Attached, attached)
	case body && kind == "text/html":
		text, err := htmlText(clean(string(content)), w.pictures)
		w.mail.Damaged = w.mail.Damaged || err != nil
		return text, nil
	case body && (kind == "text/plain" || kind == "text/enriched"):
		_, params, _, _ := mediatype.Parse(part.Header.Get("Content-Type"))
		if strings.EqualFold(params["format"], "flowed") {
			return unflow(clean(string(content)), strings.EqualFold(params["delsp"], "yes")), nil
		}
		return clean(string(content)), nil
	case len(content) > 0 && !slices.Contains(unshown, kind):
		w.mail.Files = append(w.mail.Files, File{Name: oneLine(part.FileName), MIME: oneLine(kind), Data: content, contentID: part.ContentID})
	}
	return "", nil
}

// sortPictures drops the logos among the pictures that the HTML shows, and marks quoted ones.
func (w *walker) sortPictures() {
	var files []File
	for _, file := range w.mail.Files {
		place, shown := w.pictures[file.contentID]
		if shown && strings.HasPrefix(file.MIME, "image/") {
			if place.signature || isLogoSized(file.Data) {
				continue
			}
			file.Quoted = place.quotes > 0
		}
		files = append(files, file)
	}
	w.mail.Files = files
}

func isLogoSized(picture []byte) bool {
	size, _, err := image.DecodeConfig(bytes.NewReader(picture))
	return err == nil && size.Width <= 320 && size.Height <= 160
}

// unflow joins the lines that a client wrapped as RFC 3676 describes.
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	open, openQuotes := false, ""
	for line := range strings.SplitSeq(text, "\n") {
		rest := strings.TrimLeft(line, ">")
		quotes := line[:len(line)-len(rest)]
		rest = strings.TrimPrefix(rest, " ")
		if open && (quotes != openQuotes || rest == SignatureLine) {
			out.WriteString("\n")
			open = false
		}
		if !open && quotes != "" {
			out.WriteString(quotes + " ")
		}
		open, openQuotes = strings.HasSuffix(rest, " ") && rest != SignatureLine, quotes
		if open && deleteSpace {
			rest = rest[:len(rest)-1]
		}
		out.WriteString(rest)
		if !open {
			out.WriteString("\n")
		}
	}
	return out.String()
}
