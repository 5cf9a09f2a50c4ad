package markup

import "strings"

// ChatHTML is the HTML of chat apps. It has tags for styles only, and keeps line breaks as they are.
var ChatHTML = Dialect{tags: htmlTags, escape: func(text string, _ *span) string { return escapeHTML(text) }}

var escapeHTML = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;").Replace

func htmlTags(s *span, _ string) (before, after string) {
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
