package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Values returns every setting as text, by key. A secret is only "set" or "not set".
func (c Config) Values() map[string]string {
	values := map[string]string{}
	for _, key := range c.keys() {
		values[key] = c.shown(key)
	}
	return values
}

func (c Config) shown(key string) string {
	switch value := c.text(key); {
	case value == "":
		return "not set"
	case IsSecret(key):
		return "set"
	default:
		return value
	}
}

// KeepFixed takes from running the settings that are read only at the start, and lists those that differed.
func (c *Config) KeepFixed(running Config) (differed []string) {
	for _, key := range c.keys() {
		fixed := key == "database.url" || strings.HasPrefix(key, "modules.") && strings.HasSuffix(key, ".enabled")
		if fixed && c.text(key) != running.text(key) {
			_ = c.set(key, running.text(key)) // it has been loaded once
			differed = append(differed, key)
		}
	}
	return differed
}

// HiddenBy says where the file or the environment sets a key, as in "in BRIDGE_LLM_MODEL", or is empty.
func HiddenBy(environ []string, stored map[string]string, key string) (place string) {
	overrides, _ := new(Config).readOverrides(environ, readStored(stored)) // Load reports faults
	for _, e := range overrides {
		if e.key == key {
			place = e.place
		}
	}
	return place
}

func errHidden(key, place string) error {
	return fmt.Errorf("%s is set %s, which would hide this change; change it there", key, place)
}

// Replacing returns the settings as they would be with values stored in place of a section or a
// key. It refuses a value that is invalid, or that the file or the environment would hide.
func Replacing(environ []string, stored map[string]string, name string, values map[string]string) (Config, error) {
	wanted := defaults()
	rows := map[string]string{}
	for row, value := range stored {
		if key, _, _ := strings.Cut(row, TiedTo); !strings.HasPrefix(key+".", name+".") {
			rows[row] = value
		}
	}
	for key, value := range values {
		if err := wanted.set(key, value); err != nil {
			return wanted, fmt.Errorf("%s %w", key, err)
		}
		rows[key] = value
	}
	after, err := Load(environ, rows)
	if err != nil {
		return after, err
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if place := HiddenBy(environ, rows, key); place != "" && after.text(key) != wanted.text(key) {
			return after, errHidden(key, place)
		}
	}
	return after, after.Check()
}

// Change is what storing one value would do.
type Change struct {
	Old, New      string
	Before, After Config
}

// Try works out a change that someone asks for in a chat, and refuses one that is unsafe, invalid
// or without effect. Elsewhere names the variables of a server that runs beside this process.
func Try(environ, elsewhere []string, stored map[string]string, key, value string) (c Change, err error) {
	hiddenBy := func(key string) string { return HiddenBy(slices.Concat(elsewhere, environ), stored, key) }
	switch {
	case !known(key):
		return c, fmt.Errorf("%q is not a setting; the nearest is %s", key, nearestKey(key))
	case IsSecret(key):
		return c, fmt.Errorf("%s is a secret, which must not pass through a chat; run `bridge secret set %[1]s` on the server", key)
	case key == "database.url" || key == "http.listen":
		return c, fmt.Errorf("a wrong %s would stop Bridge from starting, so set it in bridge.toml", key)
	case key == "work.only":
		return c, fmt.Errorf("%s would apply to every instance, so set it for one, in %s", key, variableName(key))
	case key == "http.public_url":
		return c, fmt.Errorf("%s decides where sign-in links lead, so set it in bridge.toml", key)
	case hiddenBy(key) != "":
		return c, errHidden(key, hiddenBy(key))
	}
	if c.Before, err = Load(environ, stored); err != nil {
		return c, err
	}
	for _, pattern := range schema().patterns {
		_, name := splitName(key)
		secret := strings.Replace(pattern, anyName, name, 1)
		if slices.Contains(serverKeys(secret), key) && (c.Before.text(secret) != "" || hiddenBy(secret) != "") {
			return c, fmt.Errorf("%s decides where %s is sent; change it in bridge.toml, and then run `bridge secret set %[2]s`", key, secret)
		}
	}
	if c.After, err = Replacing(environ, stored, key, map[string]string{key: value}); err != nil {
		return c, err
	}
	secrets := c.Before.Secrets()
	c.Old, c.New = c.Before.shown(key), c.After.shown(key)
	switch {
	case c.Old == c.New:
		return c, fmt.Errorf("%s already has that value", key)
	case slices.ContainsFunc(c.After.Secrets(), func(s string) bool { return !slices.Contains(secrets, s) }):
		return c, fmt.Errorf("that %s holds a secret, which must not pass through a chat; set it in bridge.toml", key)
	}
	return c, nil
}
