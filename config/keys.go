package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"bridge/internal/lazy"
)

// anyName stands for the name of a profile or an MCP server, as in "profiles.NAME.model".
const anyName = "NAME"

var validName = lazy.Regexp(`^[a-z0-9][a-z0-9_-]{0,31}$`)

// searchModel is the one local model for search by meaning.
const searchModel = "granite-multilingual"

func defaults() Config {
	return Config{
		LLM:      LLM{Provider: "openai", CacheMinutes: 60},
		Telegram: Telegram{APIURL: "https://api.telegram.org"},
		Speech:   Speech{Model: "tts-1", Voice: "alloy"},
		Search:   Search{Model: searchModel},
		Privacy:  Privacy{Attachments: "recent"},
		Web:      Web{BraveURL: "https://api.search.brave.com"},
		Shell:    Shell{TimeoutSeconds: 60},
		Modules:  Modules{Tasks: Tasks{Enabled: true}, Reminders: Reminders{Enabled: true}},
		HTTP:     HTTP{Listen: "127.0.0.1:8470"},
		Limits: Limits{
			MessageKiB: 256, FileMiB: 50, UnpackedMiB: 200, AudioMinutes: 120, MIMEDepth: 32,
			Waiting: 1000, Steps: 20, ResultKiB: 64, Turns: 64,
		},
		Log: Log{Level: "info"},
	}
}

// namedDefaults holds the defaults of a named section, by the key of the map that it is in.
var namedDefaults = map[string]reflect.Value{
	"profiles": reflect.ValueOf(defaults().LLM),
	"mcp":      reflect.ValueOf(MCPServer{TimeoutSeconds: 60}),
}

type keyTable struct {
	// patterns lists every key in the order of Config.
	patterns []string
	// index has the path of field numbers to each key. For a named section, that is the map's number and then the field's.
	index map[string][]int
	// least has the least value of each whole number that states one, in a tag of that name.
	least map[string]int64
}

var schema = sync.OnceValue(func() (table keyTable) {
	table.index, table.least = map[string][]int{}, map[string]int64{}
	var walk func(section reflect.Type, prefix string, path []int)
	walk = func(section reflect.Type, prefix string, path []int) {
		for field := range section.Fields() {
			key, path := prefix+field.Tag.Get("key"), slices.Concat(path, field.Index)
			switch kind := field.Type.Kind(); {
			case kind == reflect.Struct:
				walk(field.Type, key+".", path)
			case kind == reflect.Map:
				walk(field.Type.Elem(), key+"."+anyName+".", path)
			case key != "-":
				table.patterns, table.index[key] = append(table.patterns, key), path
				if least, err := strconv.ParseInt(field.Tag.Get("least"), 10, 64); err == nil {
					table.least[key] = least
				}
			}
		}
	}
	walk(reflect.TypeFor[Config](), "", nil)
	return table
})

// splitName takes the name out of a named section's key. Any other key is its own pattern.
func splitName(key string) (pattern, name string) {
	section, rest, _ := strings.Cut(key, ".")
	dot := strings.LastIndex(rest, ".")
	if _, named := namedDefaults[section]; !named || dot < 1 {
		return key, ""
	}
	return section + "." + anyName + rest[dot:], rest[:dot]
}

func known(key string) bool {
	pattern, _ := splitName(key)
	return schema().index[pattern] != nil
}

// kindOf is the key under which the tables of rules and secrets list this one. Profiles share the rows
// of llm, and the mail module those of email.
func kindOf(key string) string {
	pattern, _ := splitName(key)
	return sameKind.Replace(pattern)
}

var sameKind = strings.NewReplacer("profiles."+anyName+".", "llm.", "modules.mail.", "email.")

// nameOf is the last part of a key, without its section.
func nameOf(key string) string { return key[strings.LastIndex(key, ".")+1:] }

// sibling is the key of another setting in the same section.
func sibling(key, name string) string { return strings.TrimSuffix(key, nameOf(key)) + name }

// keys lists the settings of c, those of its named sections included.
func (c *Config) keys() []string {
	names := map[string][]string{"profiles": slices.Sorted(maps.Keys(c.Profiles)), "mcp": slices.Sorted(maps.Keys(c.MCP))}
	var keys []string
	for _, pattern := range schema().patterns {
		section, field, named := strings.Cut(pattern, "."+anyName+".")
		if !named {
			keys = append(keys, pattern)
		}
		for _, name := range names[section] {
			keys = append(keys, section+"."+name+"."+field)
		}
	}
	return keys
}

// field finds a known key. A change to the value takes effect at save, which drops a named
// section that is back at its defaults.
func (c *Config) field(key string) (value reflect.Value, save func()) {
	pattern, name := splitName(key)
	root, index := reflect.ValueOf(c).Elem(), schema().index[pattern]
	if name == "" {
		return root.FieldByIndex(index), func() {}
	}
	group, _, _ := strings.Cut(key, ".")
	all, id := root.Field(index[0]), reflect.ValueOf(name)
	section := reflect.New(namedDefaults[group].Type()).Elem()
	section.Set(cmp.Or(all.MapIndex(id), namedDefaults[group]))
	return section.Field(index[1]), func() {
		if reflect.DeepEqual(section.Interface(), namedDefaults[group].Interface()) {
			all.SetMapIndex(id, reflect.Value{})
			return
		}
		if all.IsNil() {
			all.Set(reflect.MakeMap(all.Type()))
		}
		all.SetMapIndex(id, section)
	}
}

func defaultOf(key string) reflect.Value {
	value, _ := new(defaults()).field(key)
	return value
}

// leastOf returns the least value of a whole number. Unless its key states one, zero is allowed only as a
// default that stands for "not set", since it would stop all work elsewhere.
func leastOf(key string) int64 {
	pattern, _ := splitName(key)
	if least, stated := schema().least[pattern]; stated {
		return least
	}
	return min(1, defaultOf(key).Int())
}

// nearestKey suggests a key for a wrong one. It also finds a name that is right but lacks its section, or sits in the wrong one.
func nearestKey(wrong string, extra ...string) string {
	wrong, name := splitName(wrong)
	wrong = underscored(wrong)
	distance := func(key string) int {
		key = underscored(key)
		switch {
		case key == wrong:
			return 0
		case strings.HasSuffix(key, "_"+wrong), strings.HasSuffix(wrong, "_"+key), strings.HasPrefix(wrong, key):
			return 1
		}
		return levenshtein.ComputeDistance(wrong, key)
	}
	nearest := slices.MinFunc(slices.Concat(schema().patterns, extra), func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return strings.Replace(nearest, anyName, cmp.Or(name, anyName), 1)
}
