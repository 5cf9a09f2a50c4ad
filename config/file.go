package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// file collects the entries of a settings file from its syntax tree, which knows their lines.
type file struct {
	path    string
	parser  unstable.Parser
	entries []entry
	seen    map[string]bool
	errs    []error
}

// readFile returns nothing if there is no file.
func readFile(path string) ([]entry, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the settings: %w", err)
	}
	return parseFile(path, data)
}

func parseFile(path string, data []byte) ([]entry, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = toml.Unmarshal(data, &struct{}{})
	}
	if err != nil {
		// The library's own wording can quote a secret.
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += ", line " + strconv.Itoa(line) + ","
		}
		return nil, fmt.Errorf(`%s is not valid TOML; save it as UTF-8, write each [section] and key once, `+
			`and put text in straight quotes, as in model = "name" (or 'single' ones around a backslash)`, path)
	}

	f := file{path: path, seen: map[string]bool{}}
	f.parser.Reset(data)
	section := ""
	for f.parser.NextExpression() {
		if node := f.parser.Expression(); node.Kind == unstable.KeyValue {
			f.add(section, node)
		} else {
			section = dottedKey(node) + "."
		}
	}
	return f.entries, errors.Join(f.errs...)
}

func dottedKey(node *unstable.Node) string {
	var parts []string
	for part := node.Key(); part.Next(); {
		parts = append(parts, strings.ToLower(string(part.Node().Data)))
	}
	return strings.Join(parts, ".")
}

func (f *file) add(section string, pair *unstable.Node) {
	key, value := section+dottedKey(pair), pair.Value()
	if value.Kind == unstable.InlineTable {
		for child := value.Children(); child.Next(); {
			f.add(key+".", child.Node())
		}
		return
	}
	first := pair.Key()
	first.Next()
	e := entry{key: key, place: fmt.Sprintf("in %s, line %d", f.path, f.parser.Shape(first.Node().Raw).Start.Line)}
	var err error
	if f.seen[key] {
		err = errors.New("is set twice; remove one")
	} else if known(key) {
		f.seen[key] = true
		e.value, err = valueText(value, defaultOf(key).Kind())
	}
	if err != nil {
		f.errs = append(f.errs, fmt.Errorf("%s (%s) %w", key, e.place, err))
		return
	}
	f.entries = append(f.entries, e)
}

// valueText writes a value as a variable would hold it.
func valueText(value *unstable.Node, want reflect.Kind) (string, error) {
	switch {
	case value.Kind == unstable.String:
		return string(value.Data), nil
	case value.Kind == unstable.Integer && want != reflect.String,
		value.Kind == unstable.Float && want == reflect.Float64,
		value.Kind == unstable.Bool && want == reflect.Bool:
		return strings.ReplaceAll(string(value.Data), "_", ""), nil
	case value.Kind == unstable.Array && want == reflect.Slice:
		var items []string
		for child := value.Children(); child.Next(); {
			if child.Node().Kind == unstable.Array {
				return "", errNotList
			}
			item, err := valueText(child.Node(), want)
			if err != nil {
				return "", err
			}
			items = append(items, item)
		}
		return listText(items), nil
	case want == reflect.Slice:
		return "", errNotList
	case want == reflect.Bool:
		return "", errors.New("must be true or false")
	case want == reflect.Float64:
		return "", errors.New("must be a number, such as 2.5")
	case want == reflect.Int:
		return "", errors.New("must be a whole number")
	}
	return "", errors.New("must be one piece of text; put it in quotes")
}
