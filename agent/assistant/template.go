package assistant

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"bridge/db"
	"bridge/internal/text"
)

// A template is cut at {{history}}. What comes before is the system prompt, and what comes after
// goes around each new message, so that a request still begins with the one before.
const defaultTemplate = "{{system_prompt}}\n\n{{tools}}\n{{history}}\n{{input}}"

var (
	historySlot = regexp.MustCompile(`\{\{\s*history\s*\}\}`)
	inputSlot   = regexp.MustCompile(`\{\{\s*input\s*\}\}`)
)

func checkTemplate(template string) error {
	halves := historySlot.Split(template, -1)
	if template != "" && (len(halves) != 2 || inputSlot.MatchString(halves[0]) || len(inputSlot.Split(halves[1], -1)) != 2) {
		return text.Errorf("a template needs {{history}} once, and after it {{input}} once")
	}
	return nil
}

// Wording is an assistant's template with all but the time filled in.
type Wording struct {
	System string
	// Unknown lists the names in braces that have no value.
	Unknown []string

	before, after string
	slots         func(now string) func(name string) (string, bool)
}

// Word fills in an assistant's template. tools lists what the model may load.
func (a Assistant) Word(scope Scope, tools string) Wording {
	var w Wording
	variable := func(name string) (string, bool) { return a.Value(scope, name) }
	var instructions []string
	for _, file := range [][2]string{{File(a.ID), a.Soul}, {"AGENTS.md", a.Agents}} {
		if file[1] != "" {
			instructions = append(instructions, "# "+file[0]+"\n"+expand(file[1], variable, &w.Unknown))
		}
	}
	w.slots = func(now string) func(string) (string, bool) {
		return func(name string) (string, bool) {
			switch name {
			case "system_prompt":
				return strings.Join(instructions, "\n\n"), true
			case "tools":
				return tools, true
			case "currentTime":
				return now, true
			case "workspace_vars":
				return asJSON(scope.Workspace), true
			case "input_vars":
				return asJSON(a.inputs(scope)), true
			}
			return variable(name)
		}
	}
	halves := historySlot.Split(cmp.Or(a.Template, defaultTemplate), 2)
	around := inputSlot.Split(strings.TrimSpace(halves[1]), 2)
	w.System = strings.TrimSpace(expand(halves[0], w.slots("(given with each message)"), &w.Unknown))
	w.before, w.after = around[0], around[1]
	expand(w.before+w.after, w.slots(""), &w.Unknown)
	return w
}

// Around returns what goes before and after a message that came at a time.
func (w Wording) Around(now string) (before, after string) {
	if w.slots == nil {
		return "", ""
	}
	return expand(w.before, w.slots(now), new([]string)), expand(w.after, w.slots(now), new([]string))
}

// inputs has the dialog's values, and those of the variables that the assistant declares.
func (a Assistant) inputs(scope Scope) db.Variables {
	inputs := db.Variables{}
	for _, v := range a.Variables {
		inputs[v.Name], _ = a.Value(scope, v.Name)
	}
	maps.Copy(inputs, scope.Dialog)
	return inputs
}

func asJSON(values db.Variables) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(values) // strings always encode
	return strings.TrimSpace(b.String())
}
