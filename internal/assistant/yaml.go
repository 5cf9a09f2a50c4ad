package assistant

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bridge/internal/lazy"
	"bridge/internal/text"
)

// bareColon finds a description that has a colon but no quotes. That is not YAML, but many
// published skills have one.
var bareColon = lazy.Regexp(`(?mi)^description:[ \t]+([^"'>|\[\s].*:(?: .*)?)$`)

// parseFields returns the mapping that front matter holds.
func parseFields(front string) (*yaml.Node, error) {
	front = bareColon().ReplaceAllStringFunc(front, func(line string) string {
		return "description: '" + strings.ReplaceAll(bareColon().FindStringSubmatch(line)[1], "'", "''") + "'"
	})
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(front), &document); err != nil {
		return nil, syntaxError(front, err)
	} else if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	return document.Content[0], nil
}

// maxSearchedLines bounds the search for the line of a syntax error.
const maxSearchedLines = 200

// syntaxError names the line after the longest start that parses. The library's own number is
// often that of an earlier line.
func syntaxError(front string, err error) error {
	lines := strings.SplitAfter(front, "\n")
	if len(lines) > maxSearchedLines {
		return rewordError(err)
	}
	good := len(lines) - 1
	for yaml.Unmarshal([]byte(strings.Join(lines[:good], "")), new(yaml.Node)) != nil {
		good--
	}
	_, cause, _ := strings.Cut(rewordError(err).Error(), ": ")
	return text.Errorf("line %d: %s; check the indentation, and put text that has punctuation in quotes", good+1, cause)
}

// decode takes keys in any spelling, such as maxSteps, refuses unknown ones, and returns the line
// of each.
func decode[T Settings | Variable](fields *yaml.Node, into *T) (lines map[string]int, err error) {
	if fields.Kind != yaml.MappingNode {
		return nil, text.Errorf("line %d: there must be lines of key: value here", fields.Line)
	}
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key := field.Tag.Get("yaml"); !field.Anonymous && key != "-" {
			keys = append(keys, key)
		}
	}
	lines = map[string]int{}
	bare := strings.NewReplacer("_", "", "-", "", " ", "")
	for pair := range slices.Chunk(fields.Content, 2) {
		key := pair[0]
		i := slices.IndexFunc(keys, func(known string) bool {
			return strings.EqualFold(bare.Replace(known), bare.Replace(strings.TrimSpace(key.Value)))
		})
		if i < 0 {
			return nil, text.Errorf("line %d: %q is not a setting; the settings are %s", key.Line, key.Value, strings.Join(keys, ", "))
		}
		key.Value = keys[i]
		lines[key.Value] = key.Line
	}
	return lines, rewordError(fields.Decode(into))
}

// rewordError rewords the library's error. One that names no line gets that of the opening ---.
func rewordError(err error) error {
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		var line int
		var tag string
		start, kind, mistyped := strings.Cut(wrong.Errors[0], " into ")
		if n, _ := fmt.Sscanf(start, "line %d: cannot unmarshal %s", &line, &tag); n < 2 || !mistyped {
			return errors.New(wrong.Errors[0])
		}
		_, value, _ := strings.Cut(start, tag)
		kind = strings.NewReplacer("float64", "number", "[]string", "list [a, b]", "bool", "true/false").Replace(kind)
		return text.Errorf("line %d: the value %s is not of the type %s", line, strings.TrimSpace(value), kind)
	}
	if err == nil || !strings.HasPrefix(err.Error(), "yaml: ") {
		return err
	}
	said := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(said, "line ") {
		return errors.New(said)
	}
	return text.Errorf("line 1: in the front matter, %s", said)
}
