package markup

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bridge/internal/lazy"
)

// inlineSyntax matches what could be markup anywhere in a line, or at either end of one.
var inlineSyntax = lazy.Regexp("[\\\\`*_~\\[\\]<>&|#]|^[[:punct:]]|^[0-9]+[.)]|!$")

var toSpaces = strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ")

// Escape makes s stay text within a line of Markdown. Line breaks become spaces, space at
// either end is dropped, and control and bidi-override characters are spelled out.
func Escape(s string) string {
	s = toSpaces.Replace(strings.TrimSpace(s))
	return inlineSyntax().ReplaceAllStringFunc(spellOut(s, isHidden), escapeLast)
}

// escapeLast puts a backslash before the last byte.
func escapeLast(s string) string { return s[:len(s)-1] + `\` + s[len(s)-1:] }

// Code makes s inline code. Line breaks, control and bidi-override characters are spelled out.
func Code(s string) string {
	s = spellOut(s, isHidden)
	switch {
	case s == "":
		s = " "
	case strings.Trim(s, " ") != "" && strings.Trim(s, " `") != s:
		s = " " + s + " "
	}
	ticks := fence(s, 1)
	return ticks + s + ticks
}

// Block makes s a code block that s cannot close. It must stand on lines of its own, and ends
// without a line break. Control and bidi-override characters are spelled out.
func Block(language, s string) string {
	if !languageName().MatchString(language) {
		language = ""
	}
	s = spellOut(s, func(r rune) bool { return r != '\n' && r != '\t' && isHidden(r) })
	ticks := fence(s, 3)
	return ticks + language + "\n" + strings.TrimSuffix(s, "\n") + "\n" + ticks
}

// fence returns at least n backticks, and more than s has in a row.
func fence(s string, n int) string {
	for run := range strings.FieldsFuncSeq(s, func(r rune) bool { return r != '`' }) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}

// isControl reports whether a terminal would obey r, other than as layout.
func isControl(r rune) bool { return r != '\n' && r != '\t' && unicode.IsControl(r) }

// isHidden reports whether r can break a line, or reorder or hide what a reader sees.
func isHidden(r rune) bool {
	return unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069' || r == '\ufeff'
}

// spellOut spells out the chosen characters as Go does: \n, \x1b, \u202e.
func spellOut(s string, chosen func(rune) bool) string {
	if !strings.ContainsFunc(s, chosen) {
		return strings.ToValidUTF8(s, "\ufffd")
	}
	var b strings.Builder
	for _, r := range s {
		if chosen(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Alternating joins parts as one line of text, with every second one in italics where Markdown can say that.
func Alternating(parts []string) string {
	var line strings.Builder
	for i, part := range parts {
		escaped := Escape(part)
		if escaped != "" && i%2 == 1 && canStress(parts, i) {
			escaped = "*" + escaped + "*"
		}
		if strings.HasPrefix(part, " ") {
			line.WriteByte(' ')
		}
		line.WriteString(escaped)
		if strings.HasSuffix(part, " ") && escaped != "" {
			line.WriteByte(' ')
		}
	}
	return line.String()
}

// canStress reports whether asterisks around a part would count. They do not between a letter and a sign.
func canStress(parts []string, i int) bool {
	isWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	opens := isWord(utf8.DecodeRuneInString(parts[i])) || !isWord(utf8.DecodeLastRuneInString(parts[i-1]))
	closes := isWord(utf8.DecodeLastRuneInString(parts[i])) || i+1 == len(parts) || !isWord(utf8.DecodeRuneInString(parts[i+1]))
	return opens && closes
}
