package markup

import (
	"regexp"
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

// discordSyntax matches a bare web address, which a backslash would break, or else what could
// be markup anywhere or at the start of a line.
var discordSyntax = regexp.MustCompile(`\bhttps?://[\w.~:/?#@!$&+,;=%-]*[\w/]|` +
	"[\\\\`*_~|<\\[\\]]|" + `(?m:^ *(?:[>#-]|[0-9]+\.\B))`)

// escapeDiscord has no escapes to use in code, so it parts backticks with a zero-width space.
func escapeDiscord(text string, s *span) string {
	switch {
	case s.within(block) != nil:
		return partTicks(text, "```")
	case s.within(code) != nil:
		return partTicks(text, "``")
	}
	return discordSyntax.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "http") {
			return match
		}
		return escapeLast(match)
	})
}

func partTicks(text, closer string) string {
	for strings.Contains(text, closer) {
		text = strings.ReplaceAll(text, closer, "`\u200b"+closer[1:])
	}
	return text
}
