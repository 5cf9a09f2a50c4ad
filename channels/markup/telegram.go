package markup

import (
	"strings"

	"bridge/channels"
)

// Telegram renders Markdown as Telegram's HTML, in texts that each fit one message.
func Telegram(markdown string) []channels.Text { return split(markdown, telegram) }

var telegram = platform{
	dialect: dialect{tags: telegramTags, escape: func(text string, _ *span) string { return escapeHTML(text) }},
	units:   4096,
	// Telegram drops the formatting past about 100 entities.
	allows: func(rich string, spans int) bool { return len(rich) <= 32768 && spans <= 100 },
}

var escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace

func telegramTags(s *span, _ string) (before, after string) {
	switch s.style {
	case bold:
		return "<b>", "</b>"
	case italic:
		return "<i>", "</i>"
	case struck:
		return "<s>", "</s>"
	case code:
		return "<code>", "</code>"
	case link:
		return `<a href="` + escapeHTML(s.value) + `">`, "</a>"
	case quote:
		return "<blockquote>", "</blockquote>"
	}
	if s.value == "" {
		return "<pre>", "</pre>"
	}
	return `<pre><code class="language-` + s.value + `">`, "</code></pre>"
}
