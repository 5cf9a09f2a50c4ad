package markup

import (
	"cmp"
	"strings"

	"bridge/internal/lazy"
)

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
