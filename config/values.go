package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bridge/internal/plainjson"
)

// maxNumber keeps a limit from overflowing when it is turned into bytes or nanoseconds.
const maxNumber = 100_000_000

// text is the value of a known key, as set reads it.
func (c *Config) text(key string) string {
	field, _ := c.field(key)
	switch value := field.Interface().(type) {
	case []string:
		return listText(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

// listText writes a list as a JSON array, which is valid TOML too.
func listText(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return plainjson.String(items)
}

// set parses and checks a value, and gives it to a known key. Its error completes a sentence that begins with the key.
func (c *Config) set(key, value string) error {
	if _, name := splitName(key); name != "" && !validName().MatchString(name) {
		return errors.New("needs a section name of at most 32 Latin letters, digits, - and _")
	}
	field, save := c.field(key)
	defer save()
	value = strings.TrimSpace(value)
	if value == "" {
		field.Set(defaultOf(key))
		return nil
	}
	switch field.Kind() {
	case reflect.Bool:
		at := slices.Index([]string{"false", "true", "0", "1", "no", "yes", "off", "on"}, strings.ToLower(value))
		if at < 0 {
			return errors.New("must be true or false")
		}
		field.SetBool(at%2 == 1)
	case reflect.Int:
		least := leastOf(key)
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil || number < least || number > maxNumber {
			return fmt.Errorf("must be a whole number from %d to %d, with no unit", least, maxNumber)
		}
		field.SetInt(number)
	case reflect.Float64:
		number, err := strconv.ParseFloat(value, 64)
		if inRange := number >= 0 && number <= maxNumber; err != nil || !inRange {
			return fmt.Errorf("must be a number from 0 to %d, such as 2.5, with a point and no currency", maxNumber)
		}
		field.SetFloat(number)
	case reflect.Slice:
		items, err := cleanList(key, value)
		if err != nil {
			return err
		}
		field.Set(reflect.ValueOf(items))
	default:
		value, err := clean(key, value)
		if err != nil {
			return err
		}
		field.SetString(value)
	}
	return nil
}

// cleanList reads a TOML array, or entries between commas. It keeps the order, since the first
// entry of an allow list may become the owner.
func cleanList(key, value string) ([]string, error) {
	var array struct{ Items []string }
	isArray := toml.Unmarshal([]byte("items = "+value), &array) == nil
	if !isArray {
		if value[0] == '[' && strings.ContainsAny(value, `"'`) {
			return nil, errNotList
		}
		array.Items = strings.Split(value, ",")
	}
	// A command's arguments may repeat, be empty or hold spaces.
	isCommand := kindOf(key) == "mcp.NAME.command"
	if isCommand && !isArray && strings.Contains(strings.TrimSpace(array.Items[0]), " ") {
		return nil, errors.New(`must list the program and each argument apart, as in ["npx", "-y", "name"]`)
	}
	var items []string
	seen := map[string]bool{}
	for i, item := range array.Items {
		if !isCommand || !isArray {
			if item = strings.TrimSpace(item); item == "" {
				continue
			}
		}
		item, err := clean(key, item)
		if err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, err)
		}
		if isCommand || !seen[item] {
			items, seen[item] = append(items, item), true
		}
	}
	return items, nil
}

var errNotList = errors.New(`must be a list, such as ["one", "two"]`)

func clean(key, value string) (string, error) {
	if strings.ContainsAny(value, "\x00\r\n") {
		return "", errors.New("must be on one line")
	}
	if rule := ruleOf(key); rule != nil {
		return rule(value)
	}
	return value, nil
}
