package assistant

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"bridge/internal/text"
)

// Variable is one that an assistant declares. In its file, a plain value is its Default.
type Variable struct {
	Name     string   `yaml:"-"`
	Default  string   `yaml:"default"`
	Required bool     `yaml:"required"`
	Question string   `yaml:"question"`
	Choices  []string `yaml:"choices"`
}

// Variables keeps the order of the file, which is the order of asking.
type Variables []Variable

// UnmarshalYAML implements [yaml.Unmarshaler].
func (vs *Variables) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return text.Errorf("line %d: variables must be lines of name: value", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		v := Variable{Name: pair[0].Value, Default: pair[1].Value}
		if !ValidName(v.Name) {
			return text.Errorf("line %d: a variable's name is up to 20 letters, digits and _", pair[0].Line)
		}
		if slices.ContainsFunc(*vs, func(earlier Variable) bool { return earlier.Name == v.Name }) {
			return text.Errorf("line %d: the variable %s is declared twice", pair[0].Line, v.Name)
		}
		if pair[1].Kind != yaml.ScalarNode {
			if _, err := decode(pair[1], &v); err != nil {
				return err
			}
		}
		*vs = append(*vs, v)
	}
	return nil
}

// ValidName reports whether a variable may have the name.
var ValidName = text.Name(namePattern, 20)

// Scope has the values that a dialog and its workspace give to variables.
type Scope struct{ Dialog, Workspace map[string]string }

// Value resolves a name from the dialog, then the assistant, then the workspace.
func (a Assistant) Value(scope Scope, name string) (value string, known bool) {
	if value, ok := scope.Dialog[name]; ok {
		return value, true
	}
	i := slices.IndexFunc(a.Variables, func(v Variable) bool { return v.Name == name })
	if i >= 0 && a.Variables[i].Default != "" {
		return a.Variables[i].Default, true
	}
	value, known = scope.Workspace[name]
	return value, known || i >= 0
}

// Missing returns the first required variable that has no value, or nil.
func (a Assistant) Missing(scope Scope) *Variable {
	for _, v := range a.Variables {
		if value, _ := a.Value(scope, v.Name); v.Required && value == "" {
			return &v
		}
	}
	return nil
}
