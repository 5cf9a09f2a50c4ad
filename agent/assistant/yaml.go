package assistant

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bridge/internal/text"
)

// bareColon finds a description that has a colon but no quotes. That is not YAML, but many
// published skills have one.
var bareColon = regexp.MustCompile(`(?mi)^description:[ \t]+([^"'>|\[\s].*:(?: .*)?)$`)

// parseFields returns the mapping that front matter holds.
func parseFields(front string) (*yaml.Node, error) {
	front = bareColon.ReplaceAllStringFunc(front, func(line string) string {
		return "description: '" + strings.ReplaceAll(bareColon.FindStringSubmatch(line)[1], "'", "''") + "'"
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
		return plainly(err)
	}
	good := len(lines) - 1
	for yaml.Unmarshal([]byte(strings.Join(lines[:good], "")), new(yaml.Node)) != nil {
		good--
	}
	_, cause, _ := strings.Cut(plainly(err).Error(), ": ")
	return text.Errorf("line %d: %s; check the indentation, and put text that has punctuation in quotes", good+1, cause)
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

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
	for pair := range slices.Chunk(fields.Content, 2) {
		key := pair[0]
		i := slices.IndexFunc(keys, func(known string) bool {
			return strings.EqualFold(keySeparators.Replace(known), keySeparators.Replace(strings.TrimSpace(key.Value)))
		})
		if i < 0 {
			return nil, text.Errorf("line %d: %q is not a setting; the settings are %s", key.Line, key.Value, strings.Join(keys, ", "))
		}
		key.Value, lines[keys[i]] = keys[i], key.Line
	}
	return lines, plainly(fields.Decode(into))
}

var wrongType = regexp.MustCompile(`cannot unmarshal !!\w+ (.*?) ?into (.+)`)

// plainly rewords the library's error. One that names no line gets that of the opening ---.
func plainly(err error) error {
	if err == nil {
		return nil
	}
	first := strings.TrimPrefix(err.Error(), "yaml: ")
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		first = wrong.Errors[0]
	}
	if !strings.HasPrefix(first, "line ") {
		first = "line 1: in the front matter, " + first
	}
	first = wrongType.ReplaceAllString(first, "the value $1 is not of the type $2")
	return errors.New(strings.NewReplacer("float64", "number", "[]string", "list, such as [a, b]", "bool", "true or false").Replace(first))
}
