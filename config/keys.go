package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxNumber keeps a limit from overflowing when it is turned into bytes or nanoseconds.
const maxNumber = 100_000_000

func defaults() Config {
	return Config{
		LLM:      LLM{Provider: "openai"},
		Telegram: Telegram{APIURL: "https://api.telegram.org"},
		Speech:   Speech{Model: "tts-1", Voice: "alloy"},
		HTTP:     HTTP{Listen: "127.0.0.1:8470"},
		Limits: Limits{
			MessageKiB: 256, FileMiB: 50, AudioMinutes: 120, MIMEDepth: 32,
			Waiting: 1000, Steps: 20, ResultKiB: 64, Turns: 64,
		},
		Log: Log{Level: "info"},
	}
}

// keys lists every setting in the order of Config, and fieldIndex finds each one there.
var keys, fieldIndex = func() (keys []string, index map[string][]int) {
	index = map[string][]int{}
	var walk func(section reflect.Type, prefix string, path []int)
	walk = func(section reflect.Type, prefix string, path []int) {
		for field := range section.Fields() {
			key, path := prefix+field.Tag.Get("koanf"), slices.Concat(path, field.Index)
			if field.Type.Kind() == reflect.Struct {
				walk(field.Type, key+".", path)
			} else if key != "-" {
				keys, index[key] = append(keys, key), path
			}
		}
	}
	walk(reflect.TypeFor[Config](), "", nil)
	return keys, index
}()

func (c *Config) field(key string) reflect.Value {
	return reflect.ValueOf(c).Elem().FieldByIndex(fieldIndex[key])
}

// text is the value of a key that holds a string.
func (c *Config) text(key string) string { return c.field(key).String() }

// set's error completes a sentence that begins with the key.
func (c *Config) set(key, value string) error {
	field := c.field(key)
	value = strings.TrimSpace(value)
	if value == "" {
		field.Set(new(defaults()).field(key))
		return nil
	}
	switch field.Kind() {
	case reflect.Int:
		// Zero stands for "not set" where that is the default, and would stop all work elsewhere.
		least := min(1, new(defaults()).field(key).Int())
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil || number < least || number > maxNumber {
			return fmt.Errorf("must be a whole number from %d to %d, with no unit", least, maxNumber)
		}
		field.SetInt(number)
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

// cleanList keeps the order, since the first entry of an allow list may become the owner.
func cleanList(key, value string) ([]string, error) {
	var items []string
	seen := map[string]bool{}
	for i, item := range strings.Split(value, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		item, err := clean(key, item)
		if err != nil {
			return nil, fmt.Errorf("entry %d %w", i+1, err)
		}
		if !seen[item] {
			items, seen[item] = append(items, item), true
		}
	}
	return items, nil
}

func clean(key, value string) (string, error) {
	if strings.ContainsAny(value, "\x00\r\n") {
		return "", errors.New("must be on one line")
	}
	if rule, ok := rules[key]; ok {
		return rule(value)
	}
	return value, nil
}

// nearestKey also finds a name that is right but lacks its section, or sits in the wrong one.
func nearestKey(wrong string, extra ...string) string {
	flat := strings.NewReplacer(".", "_", "-", "_").Replace
	wrong = flat(wrong)
	distance := func(key string) int {
		key = flat(key)
		switch {
		case key == wrong:
			return 0
		case strings.HasSuffix(key, "_"+wrong), strings.HasSuffix(wrong, "_"+key), strings.HasPrefix(wrong, key):
			return 1
		}
		return levenshtein.ComputeDistance(wrong, key)
	}
	return slices.MinFunc(slices.Concat(keys, extra), func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}
