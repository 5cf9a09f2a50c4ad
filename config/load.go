package config

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// entry is one setting as somebody wrote it.
type entry struct {
	key, value string
	// place says where, as in "in BRIDGE_LLM_MODEL".
	place string
}

// Load builds the settings from four layers, lowest first: the defaults, the values that setup
// stored (by dotted key, with lists comma-separated), bridge.toml in the home folder, and the
// BRIDGE_ variables of environ. An empty value hides the layers below it and means the default.
//
// A stored secret is left out when a higher layer names another server for it, so whoever stores
// one must store its server's settings too; see [Config.ServerOf]. Load judges each value
// alone; see [Config.Check]. No error quotes a value, which may be a secret under the wrong key.
func Load(environ []string, stored map[string]string) (Config, error) {
	variables := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	home, err := findHome(variables)
	if err != nil {
		return Config{}, err
	}
	fromFile, fileErr := readFile(filepath.Join(home, "bridge.toml"))
	fromVariables, variablesErr := readVariables(variables)
	overrides := slices.Concat(fromFile, fromVariables)

	saved := defaults()
	saved.Home = home
	storedErr := saved.apply(readStored(stored))
	c := saved
	if err := errors.Join(storedErr, fileErr, variablesErr, c.apply(overrides)); err != nil {
		return Config{}, err
	}
	c.withholdSecrets(saved, overrides)
	return c, nil
}

func findHome(variables map[string]string) (string, error) {
	home := strings.TrimSpace(variables["BRIDGE_HOME"])
	if home == "" {
		home = "~/.bridge"
	}
	if home == "~" || strings.HasPrefix(home, "~/") {
		userHome := variables["HOME"]
		if userHome == "" {
			account, err := user.Current()
			if err != nil || account.HomeDir == "" {
				return "", errors.New("this user has no home folder; set BRIDGE_HOME to a folder for Bridge's data")
			}
			userHome = account.HomeDir
		}
		home = filepath.Join(userHome, home[1:])
	}
	return filepath.Abs(home)
}

func readStored(stored map[string]string) []entry {
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		entries = append(entries, entry{key, stored[key], "saved by `bridge setup`"})
	}
	return entries
}

func variableName(key string) string {
	return "BRIDGE_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func readVariables(variables map[string]string) ([]entry, error) {
	var entries []entry
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !strings.HasPrefix(name, "BRIDGE_") || strings.HasPrefix(name, "BRIDGE_TEST_") ||
			slices.Contains([]string{"BRIDGE_HOME", "BRIDGE_BIN", "BRIDGE_SAMPLES"}, name) {
			continue
		}
		if i := slices.IndexFunc(keys, func(key string) bool { return variableName(key) == name }); i >= 0 {
			entries = append(entries, entry{keys[i], variables[name], "in " + name})
			continue
		}
		nearest := nearestKey(strings.ToLower(strings.TrimPrefix(name, "BRIDGE_")), "home")
		errs = append(errs, fmt.Errorf("the variable %s is not a setting; did you mean %s? If not, unset it",
			name, variableName(nearest)))
	}
	return entries, errors.Join(errs...)
}

// apply reports every bad entry, not only the first.
func (c *Config) apply(entries []entry) error {
	var errs []error
	for _, e := range entries {
		if !slices.Contains(keys, e.key) {
			errs = append(errs, fmt.Errorf("%q (%s) is not a setting; did you mean %s? If not, remove it",
				e.key, e.place, nearestKey(e.key)))
		} else if err := c.set(e.key, e.value); err != nil {
			errs = append(errs, fmt.Errorf("%s (%s) %w", e.key, e.place, err))
		}
	}
	return errors.Join(errs...)
}

// withholdSecrets clears each stored secret whose server is no longer the one in saved.
func (c *Config) withholdSecrets(saved Config, overrides []entry) {
	for _, key := range keys {
		overridden := slices.ContainsFunc(overrides, func(e entry) bool { return e.key == key })
		for _, serverKey := range secretServers[key] {
			if !overridden && c.text(key) != "" && c.text(serverKey) != saved.text(serverKey) {
				c.field(key).SetZero()
				slog.Warn("a stored secret is not used, because it was saved for another server",
					"secret", key, "changed", serverKey)
			}
		}
	}
}
