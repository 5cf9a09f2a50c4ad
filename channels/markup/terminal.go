package markup

import (
	"strings"

	"bridge/channels"
)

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
