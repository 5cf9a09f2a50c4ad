package email

import (
	"html"
	"slices"
	"strings"
	"sync"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/internal/lazy"
	"bridge/internal/mailio"
)

// divider sorts the lines of a mail by who wrote them. It cuts only signatures, and the history
// that the dialog already has. Where it cannot tell, it keeps the text.
type divider struct {
	from channels.Sender
	// bridge is Bridge's own address.
	bridge string
	sent   *sentTexts
	// subject is what follows the subject's prefix, in any language. It is empty if there is no prefix.
	subject string
	// forwards says that the subject, or a marker that has been passed, announces a forward.
	forwards bool
	// continues says that the mail belongs to a dialog, and followsUp that its parent there is not Bridge's.
	continues, followsUp bool

	// lines are the mail's. Intros are looked for in shown, which has them as visible returns
	// them, and in inner, which has only the quoted ones, without their mark.
	lines, shown, inner []string
	// run has the typed lines since the last quote.
	typed, run []string
	passages   []*passage
	// own has the signatures and the history into which the sender may have typed a request.
	own []channels.Quote
	// current takes the next quoted line. Open is the latest passage with no marks, and nothing
	// below its start can count as typed.
	current, open *passage
}

// passage is one earlier mail, or a quote from one.
type passage struct {
	author string
	lines  []string
	// intro is how many of the lines are its intro.
	intro int
	// marked says that ">" stands before its lines. A passage with no marks has no visible end.
	marked    bool
	forwarded bool
	// known says that the dialog has it already.
	known bool
}

// comparison begins a line such as ">500 is too much", whose sign marks no quote.
var comparison = lazy.Regexp(`^>[=\d\p{Sc}]`)

// maxLines bounds the work on one mail. All the rest counts as part of the last line.
const maxLines = 300_000

// The kinds of own text that is passed on because the sender may have typed into it.
const (
	editedCopy channels.QuoteKind = "copy of an earlier mail, in which the user may have typed comments"
	signedOff  channels.QuoteKind = "the user's signature, and what they typed below it"
)

// divide returns what the sender typed, and other people's words. Own has the signatures and the
// history that it cannot safely cut. They are no outside text, and do not spoil a command or a "yes".
func (d *divider) divide(mail *mailio.Mail) (typed string, others, own []channels.Quote) {
	d.keepSignature(strings.Join(withoutFooter(strings.Split(mail.Signature, "\n")), "\n"))
	d.lines = strings.SplitN(strings.ReplaceAll(mail.Text, "\u00a0", " "), "\n", maxLines)
	d.shown, d.inner = make([]string, len(d.lines)), make([]string, len(d.lines))
	for i, line := range d.lines {
		if bare := strings.TrimLeft(line, " \t"); strings.HasPrefix(bare, "> ") {
			line = bare // an indented quote
		} else if comparison().MatchString(line) && !besideQuote(d.lines, i) {
			line = " " + line
		}
		d.lines[i] = line
		d.shown[i] = visible(line)
		if isQuote(line) {
			d.inner[i] = strings.TrimSpace(d.shown[i][1:])
		}
	}
	for i := 0; i < len(d.lines); {
		if p := d.passageAt(i); p != nil {
			d.begin(p)
			i += len(p.lines)
		} else {
			d.take(i)
			i++
		}
	}
	d.endRun()
	for _, p := range d.passages {
		switch quote := p.quote(); {
		case quote.Text == "":
		case !p.known:
			others = append(others, quote)
		case !p.marked && firstText(p.lines[p.intro:]) >= 0 && !d.sent.has(p.lines[p.intro:]):
			d.own = append(d.own, channels.Quote{Kind: editedCopy, Text: quote.Text, Own: true})
		}
	}
	return strings.TrimSpace(strings.Join(d.typed, "\n")), others, d.own
}

// passageAt returns the passage whose intro begins at line i, or nil. It holds only the intro so far.
func (d *divider) passageAt(i int) *passage {
	if d.shown[i] == "" {
		return nil
	}
	from := func(lines []string, i int) []string { return lines[i:min(len(lines), i+introLines)] }
	found, marked := d.introAt(from(d.shown, i)), false
	if found.lines == 0 && d.inner[i] != "" && d.open == nil && (d.current == nil || len(d.run) > 0) {
		found, marked = d.quotedIntroAt(from(d.inner, i)), true
	}
	if found.lines == 0 {
		return nil
	}
	end := i + found.lines
	if next := end + firstText(d.lines[end:]); !marked && next >= end && isQuote(d.lines[next]) {
		// Under a header, a quote is only the first line of a mail that goes on with no marks.
		marked = found.sentence
		if found.author == "" {
			if below := d.introAt(from(d.inner, next)); below.lines > 0 {
				found.author, marked, end = below.author, true, next+below.lines
			}
		}
	}
	p := &passage{author: found.author, lines: slices.Clone(d.lines[i:end]), intro: end - i, marked: marked}
	// A forward that Bridge's own mail shows does not make the reply a forward.
	p.forwarded = d.forwards || found.forward && !slices.ContainsFunc(d.passages, (*passage).isCopy)
	p.known = d.continues && !d.forwards && !found.forward && d.isInDialog(p.author)
	if d.open != nil && !d.open.known {
		if p.marked && !p.known {
			return nil // the open passage quotes it
		}
		p.known = p.known && p.marked // someone else's text can imitate a header
	}
	return p
}

// isCopy reports whether the passage is the dialog's history with no marks, as Outlook writes it.
func (p *passage) isCopy() bool { return p.known && !p.marked }

func (d *divider) begin(p *passage) {
	d.endRun()
	d.passages = append(d.passages, p)
	d.current, d.forwards = p, p.forwarded
	if !p.marked {
		d.open = p
	}
}

// take adds line i to a passage, or to what was typed.
func (d *divider) take(i int) {
	line := d.lines[i]
	switch {
	case isQuote(line) && (d.current == nil || d.current.isCopy()):
		d.begin(&passage{marked: true, forwarded: d.forwards})
	case isQuote(line):
		d.endRun()
	case d.open != nil:
		if !isBlank(line) {
			d.current = d.open
		}
	case d.current != nil && d.current.forwarded && !isBlank(line) && isQuote(d.lines[i-1]):
		d.lines[i] = "> " + line // a long line of a forward has lost its mark
	default:
		d.run = append(d.run, line)
		return
	}
	d.current.lines = append(d.current.lines, line)
}

// bridgeName finds the name that Bridge writes under, but not as part of a longer name.
var bridgeName = lazy.Regexp(`(^|[^\pL ] ?|\s\p{Ll}+ | [AP]M )Bridge($| ?[^\pL ]| ?\p{Lo}| \p{Ll})`)

// isInDialog reports whether the dialog has the mail that an intro gives this author: it is
// Bridge's, or the sender's own where the sender follows that one up.
func (d *divider) isInDialog(author string) bool {
	addresses := anyAddress().FindAllString(author, -1)
	if len(addresses) == 0 {
		return bridgeName().MatchString(author)
	}
	address := strings.ToLower(strings.Trim(addresses[len(addresses)-1], "'")) // an earlier one is only a name
	return address == d.bridge || address == d.from.ID && d.followsUp && d.current == nil
}

// endRun ends a run of typed lines.
func (d *divider) endRun() {
	typed, signature := cutSignature(d.run, d.from.Name)
	d.typed, d.run = append(d.typed, typed...), nil
	d.keepSignature(signature)
}

// keepSignature passes on a signature, unless it is one paragraph of the sender's name, title and address.
func (d *divider) keepSignature(signature string) {
	if signature != "" && (!namesSender(signature, d.from.Name) || hasProse(signature)) {
		d.own = append(d.own, channels.Quote{Kind: signedOff, Text: signature, Own: true})
	}
}

func (p *passage) quote() channels.Quote {
	var text strings.Builder
	for _, line := range p.lines {
		if p.marked && isQuote(line) {
			line = strings.TrimPrefix(line[1:], " ")
		}
		text.WriteString(line + "\n")
	}
	quote := channels.Quote{Kind: channels.Quoted, Author: markup.Clip(p.author, 200), Text: strings.TrimSpace(text.String())}
	if hasDate(p.author) || wrote().MatchString(p.author+":") {
		// It is a sentence, in which only the address can be told from the other words.
		quote.Author = markup.Clip(anyAddress().FindString(p.author), 200)
	}
	if p.forwarded {
		quote.Kind = channels.Forwarded
	}
	return quote
}

func besideQuote(lines []string, i int) bool {
	return i > 0 && isQuote(lines[i-1]) || i+1 < len(lines) && isQuote(lines[i+1])
}

func isQuote(line string) bool { return strings.HasPrefix(line, ">") }
func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// sentTexts remembers digests of what Bridge has sent since it started. Outlook puts no marks
// on its copy of a mail, so only a comparison shows that nothing was typed into it.
type sentTexts struct {
	mu      sync.Mutex
	digests map[string]bool
}

// maxSentTexts bounds the memory. If a mail is forgotten, its copy in a reply is merely passed on too.
const maxSentTexts = 20_000

var (
	htmlTag = lazy.Regexp(`<[^>]*>`)
	// decoration is what a mail program adds or changes when it turns HTML into text.
	decoration = lazy.Regexp(`(?m)<(https?|mailto):[^>]*>|^[ \t]*\d+\.[ \t]|[\s\p{Z}\p{Cf}*_|•·-]`)
)

func textDigest(text string) string { return shortHash(decoration().ReplaceAllString(text, "")) }

func (s *sentTexts) add(body channels.Text) {
	plain, rich := textDigest(body.Plain), textDigest(html.UnescapeString(htmlTag().ReplaceAllString(body.Rich, "")))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.digests == nil || len(s.digests) >= maxSentTexts {
		s.digests = map[string]bool{}
	}
	s.digests[plain], s.digests[rich] = true, true
}

// has reports whether these lines are a whole mail of Bridge's, and nothing more.
func (s *sentTexts) has(lines []string) bool {
	digest := textDigest(strings.Join(lines, "\n"))
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.digests[digest]
}
