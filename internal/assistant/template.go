package assistant

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bridge/internal/lazy"
	"bridge/internal/plainjson"
)

// A template is cut at {{history}}. What comes before is the system prompt, and what comes after
// goes around each new message, so that a request still begins with the one before.
const defaultTemplate = "{{system_prompt}}\n\n{{tools}}\n{{history}}\n{{input}}"

// template holds the three parts of a template that are left when it is cut at {{history}} and at {{input}}.
type template struct{ system, before, after string }

func cutTemplate(written string) (t template, valid bool) {
	halves := splitAt(cmp.Or(written, defaultTemplate), "history")
	if len(halves) != 2 || len(splitAt(halves[0], "input")) != 1 {
		return t, false
	}
	around := splitAt(strings.TrimSpace(halves[1]), "input")
	return template{halves[0], around[0], around[len(around)-1]}, len(around) == 2
}

// Wording is an assistant's template with all but the time filled in.
type Wording struct {
	System string
	// Unknown lists the names in braces that have no value.
	Unknown []string

	template template
	valueOf  func(name, now string) (string, bool)
}

// Word fills in an assistant's template. tools lists what the model may load.
func (a Assistant) Word(scope Scope, tools string) Wording {
	var w Wording
	variable := func(name string) (string, bool) { return a.Value(scope, name) }
	var instructions []string
	if a.Soul != "" {
		instructions = append(instructions, "# "+File(a.ID)+"\n"+expand(a.Soul, variable, &w.Unknown))
	}
	if a.Agents != "" {
		instructions = append(instructions, "# AGENTS.md\n"+expand(a.Agents, variable, &w.Unknown))
	}
	// The default assistant is told the variables, unless its template decides where they go.
	if a.ID == Main && a.Template == "" && len(scope.Workspace)+len(scope.Dialog) > 0 {
		values := map[string]string{}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(scope.Workspace)), slices.Collect(maps.Keys(scope.Dialog))) {
			values[name], _ = variable(name)
		}
		instructions = append(instructions, "The user has set these variables: "+plainjson.String(values))
	}
	w.valueOf = func(name, now string) (string, bool) {
		switch name {
		case "system_prompt":
			return strings.Join(instructions, "\n\n"), true
		case "tools":
			return tools, true
		case "currentTime":
			return now, true
		case "workspace_vars":
			return plainjson.String(scope.Workspace), true
		case "input_vars":
			return plainjson.String(a.inputs(scope)), true
		}
		return variable(name)
	}
	w.template, _ = cutTemplate(a.Template) // Parse has checked it
	w.System = strings.TrimSpace(w.fill(w.template.system, "(given with each message)"))
	w.fill(w.template.before+w.template.after, "") // for its unknown names
	return w
}

func (w *Wording) fill(part, now string) string {
	return expand(part, func(name string) (string, bool) { return w.valueOf(name, now) }, &w.Unknown)
}

// Around returns what goes before and after a message that came at a time.
func (w Wording) Around(now string) (before, after string) {
	return w.fill(w.template.before, now), w.fill(w.template.after, now)
}

// inputs has the dialog's values, and those of the variables that the assistant declares.
func (a Assistant) inputs(scope Scope) map[string]string {
	inputs := map[string]string{}
	for _, v := range a.Variables {
		inputs[v.Name], _ = a.Value(scope, v.Name)
	}
	maps.Copy(inputs, scope.Dialog)
	return inputs
}

const (
	// namePattern matches a variable's name, and spacePattern any of Unicode's white space.
	namePattern  = `[\pL_][\pL\pN_]*`
	spacePattern = `[\s\v\x85\pZ]*`
)

// placeholder matches a {{name}}, and captures the name.
var placeholder = lazy.Regexp(`\{\{` + spacePattern + `(` + namePattern + `)` + spacePattern + `\}\}`)

// splitAt returns the parts of a text between its placeholders of one name.
func splitAt(text, name string) (parts []string) {
	at := 0
	for _, found := range placeholder().FindAllStringSubmatchIndex(text, -1) {
		if text[found[2]:found[3]] == name {
			parts = append(parts, text[at:found[0]])
			at = found[1]
		}
	}
	return append(parts, text[at:])
}

// expand fills each placeholder once, so that no value is expanded again. An unknown name is left as it
// is, and added to unknown.
func expand(text string, value func(name string) (string, bool), unknown *[]string) string {
	return placeholder().ReplaceAllStringFunc(text, func(written string) string {
		name := strings.TrimSpace(strings.Trim(written, "{}"))
		if filled, known := value(name); known {
			return filled
		}
		if !slices.Contains(*unknown, name) {
			*unknown = append(*unknown, name)
		}
		return written
	})
}
