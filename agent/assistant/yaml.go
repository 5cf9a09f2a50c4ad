package assistant

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// settingKeys lists the keys of Settings.
var settingKeys = func() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if !field.Anonymous {
			keys = append(keys, field.Tag.Get("yaml"))
		}
	}
	return keys
}()

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// decodeSettings takes keys in any spelling, such as maxSteps, and returns the line of each.
func decodeSettings(front string, into *Settings) (lines map[string]int, err error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(front), &document); err != nil || len(document.Content) == 0 {
		return nil, plainly(err)
	}
	fields := document.Content[0]
	if fields.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: the front matter must be lines of key: value", fields.Line)
	}
	lines = map[string]int{}
	for pair := range slices.Chunk(fields.Content, 2) {
		key := pair[0]
		i := slices.IndexFunc(settingKeys, func(known string) bool {
			return strings.EqualFold(keySeparators.Replace(known), keySeparators.Replace(strings.TrimSpace(key.Value)))
		})
		if i < 0 {
			return nil, fmt.Errorf("line %d: %q is not a setting; the settings are %s", key.Line, key.Value, strings.Join(settingKeys, ", "))
		}
		key.Value, lines[settingKeys[i]] = settingKeys[i], key.Line
	}
	return lines, plainly(fields.Decode(into))
}

var wrongType = regexp.MustCompile(`cannot unmarshal !!\w+ (.*?) ?into (.+)`)

// plainly rewords the library's error, which starts with the line.
func plainly(err error) error {
	if err == nil {
		return nil
	}
	first := strings.TrimPrefix(err.Error(), "yaml: ")
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		first = wrong.Errors[0]
	}
	first = wrongType.ReplaceAllString(first, "the value $1 is not of the type $2")
	return errors.New(strings.NewReplacer("float64", "number", "[]string", "list, such as [a, b]", "bool", "true or false").Replace(first))
}
