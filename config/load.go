package config

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/url"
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
// one must store its server's settings too; see [Config.ServerOf] and [Config.Tied].
// Load checks each value alone; see [Config.Check]. No error quotes a value, which may be a secret
// under the wrong key.
func Load(environ []string, stored map[string]string) (Config, error) {
	c, saved := defaults(), defaults()
	fromStore := readStored(stored)
	overrides, err := c.readOverrides(environ, fromStore)
	all := slices.Concat(fromStore, overrides)
	if err := errors.Join(err, c.apply(all)); err != nil {
		return Config{}, err
	}
	_ = saved.apply(fromStore) // Its errors have been reported above.
	c.withholdSecrets(saved, stored, overrides)
	c.resolve(all)
	return c, nil
}

// readOverrides sets Home and SecretKey, and returns the entries of the file and of the variables.
func (c *Config) readOverrides(environ []string, fromStore []entry) (_ []entry, err error) {
	variables := map[string]string{}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	c.SecretKey = strings.TrimSpace(variables["BRIDGE_SECRET_KEY"])
	if c.Home, err = findHome(variables); err != nil {
		return nil, err
	}
	fromFile, fileErr := readFile(filepath.Join(c.Home, "bridge.toml"))
	fromVariables, variablesErr := readVariables(variables, slices.Concat(fromStore, fromFile))
	return slices.Concat(fromFile, fromVariables), errors.Join(fileErr, variablesErr)
}

// resolve fills in the defaults that depend on other settings.
func (c *Config) resolve(entries []entry) {
	given := map[string]bool{}
	for _, e := range entries {
		given[e.key] = strings.TrimSpace(e.value) != ""
	}
	for _, key := range c.keys() {
		on := (kindOf(key) == "llm.local" || key == "speech.local") && isLoopback(c.text(sibling(key, "base_url"))) ||
			key == "modules.calendar.enabled" && (c.Modules.Calendar.URL != "" || c.Modules.Mail.CalendarURL != "") ||
			key == "modules.mail.enabled" && c.Modules.Mail.Email().On()
		if on && !given[key] {
			_ = c.set(key, "true") // always valid
		}
	}
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (strings.EqualFold(parsed.Hostname(), "localhost") || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func findHome(variables map[string]string) (string, error) {
	home := cmp.Or(strings.TrimSpace(variables["BRIDGE_HOME"]), "~/.bridge")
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
		if !strings.Contains(key, TiedTo) {
			entries = append(entries, entry{key, stored[key], "stored; `bridge secret rm " + key + "` removes it"})
		}
	}
	return entries
}

var underscored = strings.NewReplacer(".", "_", "-", "_").Replace

func variableName(key string) string { return "BRIDGE_" + strings.ToUpper(underscored(key)) }

// keyOfVariable returns "" for an unknown variable. A variable cannot spell a hyphen, so it takes
// the name of a section from the entries below it where one fits.
func keyOfVariable(variable string, below []entry) string {
	for _, pattern := range schema().patterns {
		before, after, named := strings.Cut(variableName(pattern), "_"+anyName+"_")
		if !named {
			if before == variable {
				return pattern
			}
			continue
		}
		rest, starts := strings.CutPrefix(variable, before+"_")
		name, ends := strings.CutSuffix(rest, "_"+after)
		if !starts || !ends || name == "" {
			continue
		}
		for _, e := range below {
			if _, other := splitName(e.key); strings.HasPrefix(variableName(e.key), before) && variableName(other) == variableName(name) {
				name = other
			}
		}
		return strings.Replace(pattern, anyName, strings.ToLower(name), 1)
	}
	return ""
}

func readVariables(variables map[string]string, below []entry) ([]entry, error) {
	var entries []entry
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !strings.HasPrefix(name, "BRIDGE_") || strings.HasPrefix(name, "BRIDGE_TEST_") ||
			slices.Contains([]string{"BRIDGE_HOME", "BRIDGE_SECRET_KEY", "BRIDGE_BIN", "BRIDGE_SAMPLES"}, name) {
			continue
		}
		if key := keyOfVariable(name, below); key != "" {
			entries = append(entries, entry{key, variables[name], "in " + name})
			continue
		}
		nearest := nearestKey(strings.ToLower(strings.TrimPrefix(name, "BRIDGE_")), "home", "secret_key")
		errs = append(errs, fmt.Errorf("the variable %s is not a setting; did you mean %s? If not, unset it",
			name, variableName(nearest)))
	}
	return entries, errors.Join(errs...)
}

// apply reports every bad entry, not only the first.
func (c *Config) apply(entries []entry) error {
	var errs []error
	for _, e := range entries {
		if !known(e.key) {
			errs = append(errs, fmt.Errorf("%q (%s) is not a setting; did you mean %s? If not, remove it",
				e.key, e.place, nearestKey(e.key)))
		} else if err := c.set(e.key, e.value); err != nil {
			errs = append(errs, fmt.Errorf("%s (%s) %w", e.key, e.place, err))
		}
	}
	return errors.Join(errs...)
}

// withholdSecrets clears each stored secret whose server is no longer the one that it was saved for.
func (c *Config) withholdSecrets(saved Config, stored map[string]string, overrides []entry) {
	for _, key := range c.keys() {
		overridden := slices.ContainsFunc(overrides, func(e entry) bool { return e.key == key })
		for _, serverKey := range serverKeys(key) {
			server, tied := stored[key+TiedTo+serverKey]
			if !tied {
				server = saved.text(serverKey)
			}
			if !overridden && c.text(key) != "" && c.text(serverKey) != server {
				_ = c.set(key, "") // the default is valid
				slog.Warn("a stored secret is not used, because it was saved for another server",
					"secret", key, "changed", serverKey)
			}
		}
	}
}
