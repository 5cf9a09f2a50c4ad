package email

import (
	"html"
	"net/url"
	"slices"
	"strings"

	"bridge/channels"
	"bridge/internal/lazy"
	"bridge/internal/text"
)

// A button opens a new mail with the subject "COMMAND [press THREAD]", or "[answer THREAD]"
// if the body belongs to the command. The command is left readable, so that people see what
// they send. A "Re:" or "Fwd:" before it makes it an ordinary subject.
var pressSubject = lazy.Regexp(`^(.*?) ?\[(press|answer) ([0-9a-f]{16})\]$`)

// pressed returns the command for a mail that a button opened.
func (t threadInfo) pressed(typed string) (command string, asked, ok bool) {
	match := pressSubject().FindStringSubmatch(t.subject)
	if match == nil || !strings.HasPrefix(match[1], "/") || len(t.ancestors) > 0 {
		return "", false, false
	}
	if match[2] == "answer" {
		return strings.TrimSpace(match[1] + " " + typed), true, true
	}
	return match[1], false, true
}

var buttonColours = map[channels.Style]string{"": "#57606a", channels.Positive: "#1a7f37", channels.Negative: "#cf222e"}

// withButtons adds the buttons to the HTML as links. Both the HTML and the plain text say what to reply instead.
func withButtons(part channels.Part, address, thread string) channels.Text {
	body, buttons := part.Text, part.Buttons
	say := text.For(part.Language)
	if len(buttons) == 0 {
		return body
	}
	body.Rich += "\n<p>"
	for _, b := range buttons {
		body.Rich += `<a href="` + html.EscapeString(mailto(say, b, address, thread)) + `" style="display:inline-block;margin:0 8px 8px 0;` +
			`padding:8px 16px;border-radius:6px;text-decoration:none;color:#fff;background:` + buttonColours[b.Style] + `">` +
			html.EscapeString(b.Label) + "</a>\n"
	}
	body.Rich += "</p>"
	words, others := instructions(say, buttons)
	if words != "" {
		body.Rich += `<p style="color:#57606a">` + html.EscapeString(words) + "</p>"
	}
	body.Plain += "\n\n" + strings.TrimSpace(words+"\n"+others)
	return body
}

func mailto(say *text.Printer, b channels.Button, address, thread string) string {
	// In a mailto link, a plus sign is not a space.
	escape := func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }
	link := "mailto:" + strings.Replace(escape(address), "%40", "@", 1) + "?subject="
	if b.Asks != "" {
		return link + escape(b.Command+" [answer "+thread+"]")
	}
	return link + escape(b.Command+" [press "+thread+"]") +
		"&body=" + escape(say.Sprintf("Send this mail to choose %s.", b.Label))
}

// instructions returns a line that names the words to reply with, and a line for each button
// that has no word. Where two buttons share a word, it presses the later one.
func instructions(say *text.Printer, buttons []channels.Button) (words, others string) {
	var choices []string
	for i, b := range buttons {
		shares := func(later channels.Button) bool { return slices.Contains(later.Words, b.Words[0]) }
		switch {
		case len(b.Words) > 0 && !slices.ContainsFunc(buttons[i+1:], shares):
			choices = append(choices, say.Sprintf("“%s” for %s", b.Words[0], b.Label))
		case b.Asks != "":
			others += say.Sprintf("For %s, reply with your answer to: %s", b.Label, b.Asks) + "\n"
		default:
			others += say.Sprintf("For %s, reply with: %s", b.Label, b.Command) + "\n"
		}
	}
	if len(choices) > 0 {
		words = say.Sprintf("Reply with just %s.", strings.Join(choices, ", "))
	}
	return words, others
}
