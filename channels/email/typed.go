package email

import (
	"regexp"
	"slices"
	"strings"

	"bridge/channels/markup"
	"bridge/internal/mailio"
)

// bodyParts is a mail's text, divided by who wrote it. Signatures are in none of the parts.
type bodyParts struct {
	typed, quoted, forwarded string
	// byClient says that a mail program put the quote there, and not a paste.
	byClient bool
}

// What mail programs write around other people's words, in their most used languages.
var (
	forwardLine = pattern(`(?i)^(-{2,} ?)?(begin forwarded message|forwarded message( from .*)?|` +
		`пересылаемое сообщение|перенаправленное сообщение|начало переадресованного сообщения|` +
		`weitergeleitete nachricht|anfang der weitergeleiteten nachricht|message transféré|début du message (transféré|réexpédié)|` +
		`mensaje reenviado|inicio del mensaje reenviado|messaggio inoltrato|mensagem encaminhada|转发的?(邮件信?息?|消息)|下面是被转发的邮件|開始轉寄郵件)( ?-{2,}| ?[:：])$`)
	historyLine = pattern(`(?i)^-{2,} ?(original message|reply message|исходное сообщение|ursprüngliche nachricht|` +
		`message d'origine|mensaje original|messaggio originale|mensagem original|原始邮件|回复的原邮件|原始郵件) ?-{2,}$`)
	ruleLine = pattern(`^(_{10,}|-{10,})$`)

	fromLabel    = label(`from|от|от кого|von|de|da|van|från|od|发件人|寄件者|差出人`)
	sentLabel    = label(`sent|отправлено|gesendet|envoyé|enviado( el)?|enviada em|inviato|verzonden|skickat|wysłano|发送时间|寄件日期|送信日時`)
	dateLabel    = label(`date|дата|datum|fecha|data|日期`)
	toLabel      = label(`to|кому|an|à|para|a|aan|till|do|收件人|收件者|宛先`)
	subjectLabel = label(`subject|тема|betreff|objet|asunto|oggetto|assunto|onderwerp|ämne|temat|主题|主旨|件名`)

	wrote     = pattern(`(?i)(wrote|writes|написал(а|\(а\))?|пишет|schrieb.*|a écrit|escribió|ha scritto|escreveu|schreef.*|写道|寫道) ?[:：]$`)
	clockTime = pattern(`\d:\d\d`)
	year      = pattern(`\b20\d\d\b|\b\d\d?[./]\d\d?[./]\d\d\b`)

	sentFrom = pattern(`(?i)^(sent (from|via|with) (my |the |a )?(\S+ )?(iphone|ipad|phone|smartphone|mobile|android|samsung|galaxy|blackberry|` +
		`huawei|pixel|outlook|yahoo mail|gmail|mail for windows|proton ?mail)\b[^,;!?]{0,50}|get outlook for (ios|android|mac).*|` +
		`отправлено (с|из) (моего |мобильно\S+ )?(iphone|ipad|телефона|устройства|приложения|почты|яндекс|mail\.ru).{0,40}|(получить|скачайте|获取|取得) ?outlook .*|` +
		`von meinem \S+ gesendet|envoyé de mon \S+|enviado d(esde mi|o meu) \S+|发自我的 ?\S+|发自网易邮箱大师|从我的 ?\S+ ?发送)$`)
)

// label matches a header line that a client has copied into the text, in bold or not.
func label(names string) func() *regexp.Regexp {
	return pattern(`(?i)^\*?(?:` + names + `)\s?[:：]\*?`)
}

// divide finds what the sender typed: every line that is not quoted, above any history or
// forward. Where it cannot tell, it keeps the text.
func divide(text string, isForward bool) bodyParts {
	lines := strings.Split(strings.ReplaceAll(text, "\u00a0", " "), "\n")
	var parts bodyParts
	var typed, run, quoted []string
	endRun := func() {
		typed, run = append(typed, withoutSignature(run)...), nil
	}
	for i, line := range lines {
		bare, isQuote := strings.CutPrefix(line, ">")
		if bare = strings.TrimSpace(bare); forwardLine().MatchString(bare) && (!isQuote || isForward) {
			parts.forwarded = unquoted(lines[i+1:])
			break
		}
		if isQuote {
			if start := attributionStart(run); start >= 0 {
				run, quoted = run[:start], append(quoted, run[start:]...)
			}
			endRun()
			quoted = append(quoted, line)
			continue
		}
		if beginsHistory(lines[i:]) {
			parts.byClient = historyLine().MatchString(bare) || strings.Contains(bare, "[mailto:")
			quoted = append(quoted, lines[i:]...)
			break
		}
		run = append(run, line)
	}
	endRun()
	parts.typed, parts.quoted = strings.TrimSpace(strings.Join(typed, "\n")), unquoted(quoted)
	return parts
}

// unquoted joins lines without their first level of quoting.
func unquoted(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if rest, ok := strings.CutPrefix(line, ">"); ok {
			line = strings.TrimPrefix(rest, " ")
		}
		text.WriteString(line + "\n")
	}
	return strings.TrimSpace(text.String())
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func withoutBlankEnd(lines []string) []string {
	for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// beginsHistory reports whether an earlier mail starts here, with no ">" before its lines.
func beginsHistory(lines []string) bool {
	first := strings.TrimSpace(lines[0])
	if historyLine().MatchString(first) {
		return true
	}
	next := lines[1:min(len(lines), 10)]
	if isDatedAttribution(first) && wrote().MatchString(first) {
		i := slices.IndexFunc(next, func(line string) bool { return !isBlank(line) })
		return i >= 0 && !strings.HasPrefix(next[i], ">")
	}
	if !fromLabel().MatchString(first) && !dateLabel().MatchString(first) && !subjectLabel().MatchString(first) {
		return false
	}
	if end := slices.IndexFunc(next, isBlank); end >= 0 {
		next = next[:end]
	}
	has := func(label func() *regexp.Regexp) bool {
		return label().MatchString(first) || slices.ContainsFunc(next, label().MatchString)
	}
	// From, To and Date alone could be a journey that someone typed.
	return has(fromLabel) && (has(sentLabel) && has(toLabel) || has(subjectLabel) && (has(sentLabel) || has(dateLabel)))
}

func isDatedAttribution(line string) bool {
	return len(line) < 400 && (strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")) &&
		clockTime().MatchString(line) && year().MatchString(line) && (strings.Contains(line, "@") || wrote().MatchString(line))
}

// attributionStart finds the "On Monday, Ann wrote:" that ends these lines, which a client
// may have wrapped. It returns -1 if there is none.
func attributionStart(lines []string) int {
	lines = withoutBlankEnd(lines)
	joined := ""
	for start := len(lines) - 1; start >= max(len(lines)-3, 0) && !isBlank(lines[start]); start-- {
		if joined = strings.TrimSpace(lines[start] + " " + joined); isDatedAttribution(joined) {
			return start
		}
	}
	if last := len(lines) - 1; last >= 0 && wrote().MatchString(strings.TrimSpace(lines[last])) &&
		(strings.Contains(lines[last], "@") || clockTime().MatchString(lines[last]) || year().MatchString(lines[last])) {
		return last
	}
	return -1
}

// withoutSignature trims a run of typed lines, and leaves one empty line after what remains.
func withoutSignature(lines []string) []string {
	lines = withoutBlankEnd(lines)
	for i, line := range lines {
		// Some servers drop the space. Bare dashes count only above a few lines, after a gap.
		if line == mailio.SignatureLine || line == "--" && (i == 0 || isBlank(lines[i-1])) && len(lines)-i <= 6 {
			lines = lines[:i]
			break
		}
	}
	for len(lines) > 0 {
		last := strings.TrimSpace(lines[len(lines)-1])
		if last != "" && !ruleLine().MatchString(last) && !sentFrom().MatchString(last) {
			return append(lines[slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) }):], "")
		}
		lines = lines[:len(lines)-1]
	}
	return nil
}

var (
	signOff = pattern(`(?i)^((best|kind|warm) )?(regards|wishes|best|thanks|thank you|cheers|sincerely|с уважением|спасибо|всего доброго|谢谢|此致|祝好)[,.!，。！]?$`)
	// afterthought begins a line that is no title, firm or address.
	afterthought = pattern(`^(?i:p\.? ?s\b|n\.?b\b|but\b|only\b|except\b|also\b|please\b|if\b|not\b|do\b|don.t\b|но |только |但|不过|不要|只|请)|^\p{Ll}+ `)
)

// withoutName cuts an unmarked signature from below a single word, such as "yes". It begins
// with the sender's own name, and only the full name may have a title or an address under it.
func withoutName(typed, name string) string {
	lines := slices.DeleteFunc(strings.Split(typed, "\n"), isBlank)
	if len(lines) < 2 || len(lines) > 10 || len(strings.Fields(lines[0])) != 1 {
		return typed
	}
	rest := lines[1:]
	if len(rest) > 1 && signOff().MatchString(strings.TrimSpace(rest[0])) {
		rest = rest[1:]
	}
	signed := strings.Trim(rest[0], " *-–—")
	given, _, hasSurname := strings.Cut(name, " ")
	if name != "" && len(rest) == 1 && signed == given ||
		hasSurname && signed == name && !slices.ContainsFunc(rest[1:], afterthought().MatchString) {
		return strings.TrimSpace(lines[0])
	}
	return typed
}

// authorOf returns whom the header lines above a forwarded text name as its sender.
func authorOf(forwarded string) string {
	lines := strings.SplitN(forwarded, "\n", 9)
	for _, line := range lines[:min(len(lines), 8)] {
		if name := fromLabel().FindString(line); name != "" {
			return markup.Clip(strings.TrimSpace(line[len(name):]), 200)
		}
	}
	return ""
}
