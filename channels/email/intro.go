package email

import (
	"slices"
	"strings"
	"unicode"

	"bridge/internal/lazy"
)

// intro is the lines that a mail program writes above someone's earlier words: a marker such
// as "--- Forwarded message ---", a block of header fields, or "On Monday, Ann wrote:".
//
// Each is known by its form, so that it is found in any language. The lists of words below
// serve only where the form leaves doubt.
type intro struct {
	lines int
	// author is the sender's field, or else the whole sentence that names the author.
	author string
	// forward says that the marker announces a forward.
	forward bool
	// sentence says that the intro is only a sentence, which stands right above a quote in a reply.
	sentence bool
}

var (
	dashedMarker = lazy.Regexp(`^[\p{Pd}=]{2,} ?(\pL.{0,150}?) ?[\p{Pd}=]{2,} ?(.*)$`)
	forwardWord  = lazy.Regexp(`(?i)^(forwarded (message|e?-?mail|by)|пересыла|пересла|перенаправл|переадресов|` +
		`weitergeleitete|message trans|` +
		`mensaje reenviado|messaggio inoltrato|mensagem (re)?encaminhada|doorgestuurd|videresendt|vidarebefordrat|转发|轉寄|転送)`)
	originalWord = lazy.Regexp(`(?i)^(original message|reply message|исходное сообщение|ursprüngliche nachricht|` +
		`message d'origine|mensaje original|messaggio originale|mensagem original|原始邮件|回复的原邮件|原始郵件)$`)
	forwardSentence = lazy.Regexp(`(?i)^((begin )?forwarded message|начало переадресованного сообщения|` +
		`anfang der weitergeleiteten nachricht|` +
		`début du message (transféré|réexpédié)|inicio del mensaje reenviado|inizio messaggio inoltrato|` +
		`início da mensagem (re)?encaminhada|begin doorgestuurd bericht|start på videresendt besked|videresendt melding|` +
		`vidarebefordrat (mejl|brev)|下面是被转发的邮件|转发的?(邮件|消息)|開始轉寄郵件) ?[:：]$`)
	// groupWise matches that program's line, whose arrows mark no quote.
	groupWise = lazy.Regexp(`^>>> (.*@.*\d:\d\d.*|.*\d:\d\d.*@.*) >>>$`)
	ruleLine  = lazy.Regexp(`^(_{10,}|-{10,}|={4,})$`)

	fieldLine = lazy.Regexp(`^\*?(\pL[\pL\pM .'-]{0,24}?) ?\*?[:：]\*?(.*)$`)
	fieldRow  = lazy.Regexp(`^\| (\pL[\pL\pM ]{0,24}) \|(.*)\|$`)
	fromLabel = lazy.Regexp(`(?i)^(from|от|от кого|отправитель|від|von|de|da|van|fra|från|od|lähettäjä|feladó|kimden|发件人|寄件者|差出人)$`)
	// mailLabel is one that a journey with From, To and Date does not have.
	mailLabel = lazy.Regexp(`(?i)^(sent|subject|отправлено|тема|gesendet|betreff|envoyé|objet|enviado( el)?|asunto|enviada em|assunto|` +
		`inviato|oggetto|verzonden|onderwerp|sendt|emne|skickat|ämne|wysłano|temat|发送时间|主题|寄件日期|主旨|送信日時|件名)$`)

	wrote = lazy.Regexp(`(?i)((wrote|writes|написал(а|\(а\))?|пишет|a écrit|escribió|ha scritto|escreveu|írta|写道|寫道)|` +
		`\b(schrieb|schreef|skrev|kirjoitti) .*) ?[:：]$`)
	anyAddress       = lazy.Regexp(`[\w.+'=-]+@[\w-]+(\.[\w-]+)+`)
	bracketedAddress = lazy.Regexp(`[<(\[] ?[^\s<>@]+@[^\s<>@]+ ?[>)\]]`)
	// dateOrYear also takes Thai years, which begin with 25, and years in other digits than ours.
	dateOrYear = lazy.Regexp(`\b(\d\d?[./-]\d\d?[./-](\d\d){1,2}|\d{4}[./-]\d\d?[./-]\d\d?|(19|20|25)\d\d)\b|[^\P{Nd}0-9]{4}`)
	clockTime  = lazy.Regexp(`\p{Nd}[:：.h時时]\p{Nd}{2}`)
)

func hasDate(s string) bool { return dateOrYear().MatchString(s) }

// hasDateAndTime looks for the time outside the date, since both may be written with dots.
func hasDateAndTime(s string) bool {
	at := dateOrYear().FindStringIndex(s)
	return at != nil && clockTime().MatchString(s[:at[0]]+" "+s[at[1]:])
}

func endsWithColon(s string) bool { return strings.HasSuffix(s, ":") || strings.HasSuffix(s, "：") }

// visible returns the start of a line with plain spaces, and without the marks that set the
// direction of writing.
func visible(line string) string {
	const maxBytes = 2000
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, line[:min(len(line), maxBytes)])), " ")
}

// introLines is the most lines that an intro can have.
const introLines = 16

// introAt returns the intro that begins these visible lines. It has no lines if there is none.
func (d *divider) introAt(lines []string) intro {
	first := lines[0]
	if match := groupWise().FindStringSubmatch(first); match != nil {
		return intro{lines: 1, author: match[1]}
	}
	if isQuote(first) {
		return intro{}
	}
	marker := dashedMarker().FindStringSubmatch(first)
	if marker == nil && !forwardSentence().MatchString(first) {
		if header := d.headerAt(lines, false); header.lines > 0 {
			return header
		}
		if pane := readingPaneAt(lines); pane.lines > 0 {
			return pane
		}
		return attributionAt(lines)
	}
	found := intro{lines: 1, forward: marker == nil || forwardWord().MatchString(marker[1])}
	named := found.forward || originalWord().MatchString(marker[1])
	if marker != nil && hasDate(marker[2]) && (named || strings.Contains(marker[2], "@")) {
		// Yahoo and Samsung run the marker and all the fields into one line.
		_, fields, _ := strings.Cut(strings.Replace(marker[2], "：", ":", 1), ":")
		found.author = strings.TrimSpace(strings.SplitAfter(fields, ">")[0])
		return found
	}
	if attribution := attributionAt(lines); attribution.lines > 0 && !named {
		return attribution
	}
	if next := 1 + firstText(lines[1:]); next > 0 {
		below := d.headerAt(lines[next:], true)
		if below.lines == 0 {
			below = attributionAt(lines[next:])
		}
		if below.lines > 0 {
			found.lines, found.author = next+below.lines, below.author
			return found
		}
	}
	if named || d.forwards && len(d.passages) == 0 && marker[2] == "" {
		return found
	}
	return intro{}
}

// quotedIntroAt is introAt for the first lines of a quote. Nobody typed those, so a line that
// ends with a colon above a header is a marker, as Apple Mail writes it in any language.
func (d *divider) quotedIntroAt(lines []string) intro {
	found := d.introAt(lines)
	if next := 1 + firstText(lines[1:]); found.lines == 0 && next > 0 && endsWithColon(lines[0]) {
		if header := d.headerAt(lines[next:], false); header.lines > 0 {
			return intro{lines: next + header.lines, author: header.author, forward: true}
		}
	}
	return found
}

// firstText returns the index of the first line that is not blank, or -1.
func firstText(lines []string) int {
	return slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
}

type field struct{ label, value string }

func (f field) hasAddress() bool { return anyAddress().MatchString(f.value) }
func (f field) isFrom() bool     { return fromLabel().MatchString(f.label) }

// fieldsAt returns the "Label: value" lines that begin these lines, and how many lines they take.
func fieldsAt(lines []string, underMarker bool) (fields []field, length int) {
	for i, line := range lines {
		match := fieldLine().FindStringSubmatch(line)
		if match == nil && underMarker {
			match = fieldRow().FindStringSubmatch(line)
		}
		switch {
		case match != nil && !strings.HasPrefix(match[2], "//"):
			if slices.ContainsFunc(fields, func(f field) bool { return f.label == match[1] }) {
				return fields, length
			}
			fields, length = append(fields, field{match[1], strings.TrimSpace(match[2])}), i+1
		case i > 0 && i == length && line == "" && fields[0].isFrom() && len(fields) < 4: // each field is a paragraph
		case i > 0 && i == length && strings.Contains(line, "@") && !isQuote(line): // a wrapped address
			fields[len(fields)-1].value += " " + line
			length++
		default:
			return fields, length
		}
	}
	return fields, length
}

// headerAt finds the header of an earlier mail. People type lists of fields too, such as a
// journey or a contact, so it takes several signs together.
func (d *divider) headerAt(lines []string, underMarker bool) intro {
	fields, length := fieldsAt(lines, underMarker)
	if len(fields) == 0 || fields[0].value == "" {
		return intro{}
	}
	has := func(sign func(field) bool) bool { return slices.ContainsFunc(fields, sign) }
	isStamp := func(f field) bool { return hasDateAndTime(f.value) }
	isSubject := func(f field) bool { return d.subject != "" && f.value == d.subject }
	isOfMail := func(f field) bool { return mailLabel().MatchString(f.label) }
	hasOwnName := func(f field) bool { return d.from.Name != "" && strings.Contains(f.value, d.from.Name) }
	first, addressed := fields[0], slices.IndexFunc(fields, field.hasAddress)
	opens := first.isFrom() || first.hasAddress() || hasDate(first.value) || isOfMail(first) || isSubject(first)

	var found bool
	switch {
	case underMarker:
		found = has(field.isFrom) || len(fields) >= 3 && has(isStamp) && (addressed >= 0 || len(fields) >= 4)
	case len(fields) < 3:
		found = opens && has(field.isFrom) && has(isOfMail) || first.isFrom() && first.hasAddress() && has(isStamp)
	case !opens && (fields[1].isFrom() || fields[1].hasAddress()): // a typed line stands right above the header
	case has(field.isFrom) && has(isOfMail):
		found = true
	case has(isSubject) && (has(isStamp) || addressed >= 0):
		found = true
	case has(isStamp):
		found = addressed == 0 || addressed > 0 && slices.ContainsFunc(fields[addressed+1:], field.hasAddress) ||
			len(fields) >= 4 && isStamp(fields[1]) && hasOwnName(fields[2])
	}
	if !found {
		return intro{}
	}
	author := slices.IndexFunc(fields, field.isFrom)
	if author < 0 && addressed >= 0 && (opens || !strings.Contains(strings.ToLower(fields[addressed].value), d.from.ID)) {
		author = addressed
	}
	return intro{lines: length, author: fields[max(author, 0)].value}
}

var (
	toMe   = lazy.Regexp(`(?i)^((to|кому:|an|à|para|aan|a) (me|мне|mich|moi|mí|mim|mij)|发送至 ?我)(,|$)`)
	toLine = lazy.Regexp(`(?i)^(to|кому|an|à|para|收件人) ?[:： ]`)
)

// readingPaneAt finds what webmail shows above a mail, and people copy with it: the sender with
// no label, and then the time and the recipients, on short lines.
func readingPaneAt(lines []string) intro {
	top := lines[:min(len(lines), 4)]
	if blank := slices.IndexFunc(top, isBlank); blank >= 0 {
		top = top[:blank]
	}
	stamp := slices.IndexFunc(top, func(line string) bool { return len(line) < 120 && clockTime().MatchString(line) })
	if stamp < 0 {
		return intro{}
	}
	addressed := bracketedAddress().MatchString(top[0])
	if addressed && slices.ContainsFunc(top[1:], toLine().MatchString) ||
		(addressed || stamp == 1 && !bracketedAddress().MatchString(top[1])) && slices.ContainsFunc(top[stamp:], toMe().MatchString) {
		return intro{lines: stamp + 1, author: top[0]}
	}
	return intro{}
}

// attributionAt finds a sentence such as "On Monday, Ann wrote:", which may be wrapped.
func attributionAt(lines []string) intro {
	sentence := lines[0]
	if start, _, runsOn := strings.Cut(sentence, " wrote: "); runsOn && hasDateAndTime(start) {
		return intro{lines: 1, author: start} // the mail's text begins on the same line
	}
	for n := 1; n <= 3 && len(sentence) < 500; n++ {
		next := firstText(lines[n:])
		if isAttribution(sentence, next >= 0 && isQuote(lines[n+next])) {
			return intro{lines: n, author: strings.Trim(sentence, "-:： "), sentence: true}
		}
		if next != 0 || !wraps(sentence, lines[n]) {
			break
		}
		sentence += " " + lines[n]
	}
	return intro{}
}

func isAttribution(sentence string, aboveQuote bool) bool {
	if bare := strings.Trim(sentence, "- "); strings.HasSuffix(bare, " wrote") && strings.Contains(bare, "@") {
		sentence = bare + ":"
	}
	if !endsWithColon(sentence) {
		return false
	}
	addressed := strings.Contains(sentence, "@")
	if wrote().MatchString(sentence) {
		return addressed || hasDate(sentence) || clockTime().MatchString(sentence)
	}
	if aboveQuote {
		return hasDateAndTime(sentence) || hasDate(sentence) && addressed
	}
	return hasDateAndTime(sentence) && bracketedAddress().MatchString(sentence)
}

// wraps reports whether a line can be the rest of an attribution that begins with start.
func wraps(start, line string) bool {
	if strings.Count(start, "<") > strings.Count(start, ">") {
		return true
	}
	if !strings.ContainsAny(start, "0123456789") || isQuote(line) || hasDate(line) {
		return false
	}
	return strings.ContainsAny(start[len(start)-1:], ",(>)") || strings.IndexAny(line, "<(") == 0 ||
		len(start) >= 55 && hasDateAndTime(start)
}
