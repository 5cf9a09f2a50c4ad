package markup

import (
	"cmp"
	"strings"

	"bridge/channels"
	"bridge/internal/lazy"
)

// ChatHTML is the HTML of chat apps. It has tags for styles only, and keeps line breaks as they are.
var ChatHTML = Dialect{tags: htmlTags, escape: func(text string, _ *span) string { return escapeHTML(text) }}

var escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace

var htmlElements = map[style]string{bold: "b", italic: "i", struck: "s", code: "code", quote: "blockquote", block: "pre"}

func htmlTags(s *span, _ string) (before, after string) {
	switch {
	case s.style == link:
		return `<a href="` + escapeHTML(s.value) + `">`, "</a>"
	case s.style == block && s.value != "":
		return `<pre><code class="language-` + s.value + `">`, "</code></pre>"
	}
	return "<" + htmlElements[s.style] + ">", "</" + htmlElements[s.style] + ">"
}

// ChatMarkdown is the Markdown of chat apps: emphasis, code, links and quotes. Links get no preview.
var ChatMarkdown = Dialect{tags: markdownTags, escape: escapeMarkdown, margin: "> "}

func markdownTags(s *span, content string) (before, after string) {
	switch s.style {
	case bold:
		return "**", "**"
	case italic:
		// Italics cannot begin or end with a space, which can happen where a message is split.
		if strings.TrimSpace(content) == content {
			return "*", "*"
		}
	case struck:
		return "~~", "~~"
	case code:
		if strings.Contains(content, "`") {
			return "`` ", " ``"
		}
		return "`", "`"
	case link:
		if content != s.value {
			return "[", "](<" + s.value + ">)"
		}
	case block:
		return "```" + s.value + "\n", "\n```"
	}
	return "", ""
}

var (
	// bareAddress is left as it is, since a backslash would break it.
	bareAddress = lazy.Regexp(`^https?://[\w.~:/?#@!$&+,;=%-]*[\w/]`)
	// lineSyntax ends with the character that would make a line a quote, a heading or an item.
	lineSyntax = lazy.Regexp(`^ *(?:[>#-]|[0-9]+\.\B)`)
)

// escapeMarkdown keeps text from being read as markup. Code has no escapes, so a zero-width space goes between its backticks.
func escapeMarkdown(text string, s *span) string {
	switch {
	case s.within(block) != nil:
		return separateBackticks(text, "```")
	case s.within(code) != nil:
		return separateBackticks(text, "``")
	}
	out := make([]byte, 0, len(text)+16)
	for i := 0; i < len(text); {
		token, marks := text[i:i+1], false
		switch c := text[i]; c {
		case '\\', '`', '*', '_', '~', '|', '<', '[', ']':
			marks = true
		case 'h':
			if strings.HasPrefix(text[i:], "http") {
				token = cmp.Or(bareAddress().FindString(text[i:]), token)
			}
		default:
			if (i == 0 || text[i-1] == '\n') && c <= '>' {
				found := lineSyntax().FindString(text[i:])
				token, marks = cmp.Or(found, token), found != ""
			}
		}
		i += len(token)
		if marks {
			token = escapeLast(token)
		}
		out = append(out, token...)
	}
	return string(out)
}

func separateBackticks(text, closer string) string {
	for strings.Contains(text, closer) {
		text = strings.ReplaceAll(text, closer, "`\u200b"+closer[1:])
	}
	return text
}

// Terminal renders Markdown with ANSI styles. No control character of the input, other than
// a line break or a tab, is in either form. Each line of Rich ends with its styles off.
func Terminal(markdown string) channels.Text {
	d := parse(markdown).layOut()
	return channels.Text{Rich: d.whole(ansi), Plain: d.whole(plain)}
}

var ansi = Dialect{tags: plain.tags, escape: colourLines, margin: "│ "}

var (
	styleCodes = map[style]string{bold: "\x1b[1m", italic: "\x1b[3m", struck: "\x1b[9m", code: "\x1b[36m", link: "\x1b[4m"}
	diffCodes  = map[byte]string{'+': "\x1b[32m", '-': "\x1b[31m", '@': "\x1b[36m"}
)

func colourLines(text string, s *span) string {
	codes := ""
	for outer := s; outer != nil; outer = outer.parent {
		codes += styleCodes[outer.style]
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line == "" {
			continue
		}
		if s != nil && s.style == block && s.value == "diff" {
			codes = diffCodes[line[0]]
		}
		if codes != "" {
			lines[i] = codes + line + "\x1b[0m"
		}
	}
	return strings.Join(lines, "\n")
}
