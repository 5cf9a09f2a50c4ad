package documents

import (
	"cmp"
	"strings"

	"bridge/internal/notation"
)

// addControls keeps the forms' controls, which the text then refers to.
func (o *odfReader) addControls(n node) {
	for _, child := range n.children {
		if id := child.attr("id"); id != "" {
			o.controls[id] = child
		}
		o.addControls(child)
	}
}

// field returns what a control holds, or a checkbox or a menu that came from Word.
func (o *odfReader) field(n node) string {
	var shown string
	switch control := o.controls[n.attr("control")]; {
	case strings.HasSuffix(n.attr("type"), "FORMCHECKBOX"):
		shown = notation.Tick(isTrue(n.find("name", "Checkbox_Checked").attr("value")))
	case strings.HasSuffix(n.attr("type"), "FORMDROPDOWN") && n.name == "fieldmark":
		var entries []string
		for _, parameter := range n.children {
			if parameter.attr("name") == "Dropdown_ListEntry" {
				entries = append(entries, parameter.attr("value"))
			}
		}
		if chosen := integer(n.find("name", "Dropdown_Selected").attr("value")); chosen >= 0 && chosen < len(entries) {
			shown = notation.Field("", entries[chosen])
		}
	case control.exists():
		shown = o.controlText(control)
	}
	if shown == "" {
		return ""
	}
	return notation.Apart(shown)
}

func (o *odfReader) controlText(control node) string {
	value := control.attr("current-value")
	switch control.name {
	case "checkbox", "radio":
		on := control.attr("current-state") == "checked" || isTrue(control.attr("current-selected"))
		return strings.TrimSpace(notation.Tick(on) + " " + control.attr("label"))
	case "fixed-text", "frame":
		return control.attr("label")
	case "button", "image", "image-frame", "password", "hidden":
		return ""
	case "listbox":
		var chosen []string
		for _, option := range control.children {
			if isTrue(option.attr("current-selected")) {
				chosen = append(chosen, option.attr("label"))
			}
		}
		value = strings.Join(chosen, ", ")
	case "textarea":
		for _, paragraph := range control.descendants("p") {
			value += " " + paragraph.text
		}
	}
	return notation.Field(control.attr("name"), value)
}

// contentControl reads a field that holds its own text.
func (o *odfReader) contentControl(n node, in odfContext) []notation.Run {
	switch {
	case isTrue(n.attr("checkbox")):
		return plain(notation.Apart(notation.Tick(isTrue(n.attr("checked")))))
	case n.name == "placeholder" || isTrue(n.attr("showing-place-holder")):
		return plain(notation.Field("not filled in", cmp.Or(o.inner(n, in), "empty")))
	}
	return o.innerRuns(n, in)
}
