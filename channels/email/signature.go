package email

import (
	"slices"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/mailio"
)

var sentFrom = lazy.Regexp(`(?i)^(sent (from|via|with) (my |the |a )?(\S+ ){0,2}(iphone|ipad|phone|smartphone|mobile|android|samsung|` +
	`galaxy|blackberry|huawei|pixel|outlook|yahoo mail|gmail|mail for windows|proton ?mail)\b[^,;!?]{0,50}|` +
	`get outlook for (ios|android|mac).*|(получить|скачайте|获取|取得) ?outlook .*|` +
	`отправлено (с|из) (моего |мобильно\S+ )?(iphone|ipad|телефона|устройства|приложения|почты|яндекс|mail\.ru).{0,40}|` +
	`gesendet von outlook für \S+|envoyé à partir de outlook pour \S+|von meinem \S+ gesendet|envoyé de mon \S+|` +
	`enviado d(esde mi|o meu) \S+|发自我的 ?\S+|发自网易邮箱大师|从我的 ?\S+ ?发送)$`)

var postscript = lazy.Regexp(`(?i)^\s*(p\.? ?s|n\.?b|з\.? ?ы|附言)[.:： ]`)

// cutSignature trims a run of typed lines, and leaves one empty line after what remains.
// Name is the sender's.
func cutSignature(lines []string, name string) (typed []string, signature string) {
	lines = withoutFooter(lines)
	for i, line := range lines {
		if (line != mailio.SignatureLine && line != "--") || len(lines)-i > maxSignatureLines {
			continue
		}
		below := lines[i+1:]
		if end := slices.IndexFunc(below, postscript().MatchString); end >= 0 {
			below = below[:end]
		}
		if isSignature(line, below, name) {
			signature = strings.TrimSpace(strings.Join(below, "\n"))
			lines = withoutFooter(slices.Concat(lines[:i], lines[i+1+len(below):]))
			break
		}
	}
	if len(lines) == 0 {
		return nil, signature
	}
	return append(lines[firstText(lines):], ""), signature
}

// prose finds the form of a sentence: a question, three words in lower case, or Chinese punctuation.
var prose = lazy.Regexp(`[?!]( |$)|[。？！]|(^| )(\p{Ll}+,? ){2}\p{Ll}`)

// hasProse reports whether a signature has a sentence, or a second paragraph.
func hasProse(signature string) bool {
	return slices.ContainsFunc(strings.Split(signature, "\n"), func(line string) bool {
		return isBlank(line) || prose().MatchString(line) || afterthought().MatchString(line)
	})
}

const maxSignatureLines = 40

// isSignature judges the lines below two dashes. Bare dashes also divide a text, and a pasted
// mail brings its own signature, with the sender's request below it. So the lines have to name
// the sender, or be one paragraph under the proper mark.
func isSignature(mark string, below []string, name string) bool {
	text := strings.TrimSpace(strings.Join(below, "\n"))
	return namesSender(text, name) || mark == mailio.SignatureLine && !strings.Contains(text, "\n\n")
}

// namesSender reports whether a text has the sender's name near its top, as a signature does.
func namesSender(text, name string) bool {
	top := strings.SplitN(strings.ToLower(text), "\n", 4)
	for _, line := range top[:min(len(top), 3)] {
		words := strings.Fields(strings.NewReplacer("*", " ", ",", " ").Replace(line))
		isName := func(word string) bool { return slices.Contains(strings.Fields(strings.ToLower(name)), word) }
		if len(words) > 0 && (isName(words[len(words)-1]) && len(words) <= 3 ||
			name != "" && strings.HasPrefix(line, strings.ToLower(name))) {
			return true
		}
	}
	return false
}

// withoutFooter cuts empty lines, rules and "Sent from my phone" from the end.
func withoutFooter(lines []string) []string {
	for len(lines) > 0 {
		last := strings.TrimSpace(lines[len(lines)-1])
		if last != "" && !ruleLine().MatchString(last) && !sentFrom().MatchString(last) {
			break
		}
		lines = lines[:len(lines)-1]
	}
	return lines
}

var (
	signOff = lazy.Regexp(`(?i)^((best|kind|warm) )?(regards|wishes|best|thanks|thank you|cheers|sincerely|` +
		`с уважением|спасибо|всего доброго|谢谢|此致|祝好)[,.!，。！]?$`)
	// layout divides the lines of a signature, which may be a table with pictures.
	layout = lazy.Regexp(`\n|\||<br>|\[(image: |cid:)[^\]]*\]`)
	// afterthought begins a line that is no title, firm or address.
	afterthought = lazy.Regexp(`^(?i:p\.? ?s\b|n\.?b\b|but\b|only\b|except\b|also\b|please\b|if\b|not\b|do\b|don.t\b|` +
		`но |только |但|不过|不要|只|请)|^\p{Ll}+ `)
)

// withoutName cuts an unmarked signature from below a single word, such as "yes". It begins
// with the sender's own name, and only the full name may have a title or an address under it.
func withoutName(typed, name string) string {
	lines := slices.DeleteFunc(layout().Split(typed, 40), isBlank)
	if len(lines) < 2 || len(lines) > 15 || len(strings.Fields(lines[0])) != 1 {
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
