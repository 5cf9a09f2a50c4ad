package web

import (
	"html/template"
	"strings"

	"bridge/channels/markup"
	"bridge/internal/lazy"
)

// Text has its < and > escaped, so these match only markup.
var (
	styled = lazy.Regexp(`(<\w+[^<>]*?) style="[^"]*"`)
	diffed = lazy.Regexp(`<pre><code>((?:--- .*\n\+\+\+ .*\n)?@@ [^<]*)</code></pre>`)
)

// markdown loads nothing: an image becomes a link. The styles that mail needs are dropped.
func markdown(source string) template.HTML {
	page := styled().ReplaceAllString(markup.HTML(source).Rich, "$1")
	colourBlock := func(block string) string { return colour(diffed().FindStringSubmatch(block)[1]) }
	return template.HTML(diffed().ReplaceAllStringFunc(page, colourBlock))
}

func diff(unified string) template.HTML {
	return template.HTML(colour(template.HTMLEscapeString(unified)))
}

// colour marks the lines of a unified diff that has been escaped. It drops none, since a command
// that waits to be confirmed may be dressed up as a diff.
func colour(escaped string) string {
	var b strings.Builder
	if at := strings.Index(escaped, "\n@@ "); at >= 0 && strings.HasPrefix(escaped, "--- ") {
		b.WriteString("<i>" + escaped[:at+1] + "</i>")
		escaped = escaped[at+1:]
	}
	for line := range strings.Lines(escaped) {
		tag := "span"
		switch line[0] {
		case '+':
			tag = "ins"
		case '-':
			tag = "del"
		case '@':
			tag = "i"
		}
		if strings.ContainsAny(line[:1], "+- ") {
			line = "<b>" + line[:1] + "</b>" + line[1:]
		}
		b.WriteString("<" + tag + ">" + line + "</" + tag + ">")
	}
	return `<pre class="diff">` + b.String() + "</pre>"
}
