package markup

import (
	"cmp"
	"strings"

	"bridge/channels"
)

// Discord renders Markdown as Discord's own, in texts that each fit one message.
func Discord(markdown string) []channels.Text { return split(markdown, discord) }

const discordUnits = 2000

var discord = platform{
	dialect: dialect{tags: discordTags, escape: escapeDiscord, margin: "> "},
	units:   discordUnits,
	allows:  func(rich string, _ int) bool { return units(rich) <= discordUnits },
}

func discordTags(s *span, content string) (before, after string) {
	switch s.style {
	case bold:
		return "**", "**"
	case italic:
		// Discord takes no italics that begin or end with a space, as those cut in two may.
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
	bareAddress = pattern(`^https?://[\w.~:/?#@!$&+,;=%-]*[\w/]`)
	// lineSyntax ends with the character that would make a line a quote, a heading or an item.
	lineSyntax = pattern(`^ *(?:[>#-]|[0-9]+\.\B)`)
)

// escapeDiscord has no escapes to use in code, so it parts backticks with a zero-width space.
func escapeDiscord(text string, s *span) string {
	switch {
	case s.within(block) != nil:
		return partTicks(text, "```")
	case s.within(code) != nil:
		return partTicks(text, "``")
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

func partTicks(text, closer string) string {
	for strings.Contains(text, closer) {
		text = strings.ReplaceAll(text, closer, "`\u200b"+closer[1:])
	}
	return text
}
