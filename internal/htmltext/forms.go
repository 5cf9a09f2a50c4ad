package htmltext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"

	"bridge/internal/lazy"
	"bridge/internal/notation"
)

// showField replaces a form's field with what it holds.
func showField(field *html.Node) {
	var shown string
	switch kind := strings.ToLower(attribute(field, "type")); {
	case kind == "checkbox" || kind == "radio":
		shown = notation.Tick(has(field, "checked") || attribute(field, "aria-checked") == "true")
	case has(field, "aria-checked"): // its children are its label
		field.InsertBefore(verbatim(notation.Apart(notation.Tick(attribute(field, "aria-checked") == "true"))), field.FirstChild)
		return
	case field.Data == "select":
		shown = notation.Field("", chosenOptions(field))
	case slices.Contains([]string{"hidden", "password", "submit", "button", "reset", "image"}, kind):
		return
	default:
		value := cmp.Or(attribute(field, "value"), dom.CollectText(field))
		if strings.TrimSpace(value) == "" {
			return
		}
		shown = notation.Field("", value)
	}
	dom.ReplaceNode(field, verbatim(notation.Apart(shown)))
}

// chosenOptions lists a menu's choice. Of a menu that has none, it lists all that is on offer.
func chosenOptions(menu *html.Node) string {
	options, label := query(menu, "option[selected]"), ""
	if options == nil {
		options, label = query(menu, "option"), "none chosen of: "
	}
	var names []string
	for _, option := range options {
		names = append(names, strings.TrimSpace(dom.CollectText(option)))
	}
	return label + strings.Join(names, ", ")
}

// iconClass matches the names that icon fonts give to a tick, which it captures, and to a cross.
var iconClass = lazy.Regexp(`\b(?:(check|checkmark|tick)|xmark|times|cross|close|(?:bi|icon|lucide)-x)\b`)

// showIcon names the picture in a cell that has no text, which would otherwise read as empty.
func showIcon(cell *html.Node) {
	if strings.TrimSpace(dom.CollectText(cell)) != "" {
		return
	}
	for _, icon := range dom.AllNodes(cell) {
		name := cmp.Or(attribute(icon, "alt"), attribute(icon, "aria-label"), attribute(icon, "title"))
		if class := iconClass().FindStringSubmatch(attribute(icon, "class")); name == "" && class != nil {
			name = "✗"
			if class[1] != "" {
				name = "✓"
			}
		}
		if name != "" {
			RemoveImages(cell)
			cell.AppendChild(&html.Node{Type: html.TextNode, Data: name})
			return
		}
	}
}
