package mailio

import "strings"

// unflow joins the lines that a client wrapped as RFC 3676 describes.
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	open, openQuotes := false, ""
	for line := range strings.SplitSeq(text, "\n") {
		rest := strings.TrimLeft(line, ">")
		quotes := line[:len(line)-len(rest)]
		rest = strings.TrimPrefix(rest, " ")
		if open && (quotes != openQuotes || rest == SignatureLine) {
			out.WriteString("\n")
			open = false
		}
		if !open && quotes != "" {
			out.WriteString(quotes + " ")
		}
		open, openQuotes = strings.HasSuffix(rest, " ") && rest != SignatureLine, quotes
		if open && deleteSpace {
			rest = rest[:len(rest)-1]
		}
		out.WriteString(rest)
		if !open {
			out.WriteString("\n")
		}
	}
	return out.String()
}
