package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A small server may have no zone files.

	"bridge/internal/text"
)

// HasModel reports whether there is any profile that chats.
func (c Config) HasModel() bool { return len(c.ChatProfiles()) > 0 }

// ChatProfiles returns, by name, the profiles that have a model, except the one that embeds.
func (c Config) ChatProfiles() map[string]LLM {
	all := map[string]LLM{"default": c.LLM}
	maps.Copy(all, c.Profiles)
	maps.DeleteFunc(all, func(name string, profile LLM) bool { return !profile.On() || name == c.Roles.Embedding })
	return all
}

// ByMeaning reports whether search by meaning is on.
func (s Search) ByMeaning() bool { return s.Model != "off" }

// On reports whether there is a model.
func (l LLM) On() bool { return l.Model != "" }

// On reports whether the mailbox has a login.
func (e Email) On() bool { return e.Address != "" && (e.Password != "" || e.OAuthRefreshToken != "") }

// Email returns the same mailbox as the settings of a channel, with nobody allowed.
func (m Mail) Email() Email {
	return Email{
		Address: m.Address, Preset: m.Preset, Username: m.Username, Password: m.Password, IMAPURL: m.IMAPURL, SMTPURL: m.SMTPURL,
		OAuthClientID: m.OAuthClientID, OAuthClientSecret: m.OAuthClientSecret,
		OAuthRefreshToken: m.OAuthRefreshToken, OAuthTokenURL: m.OAuthTokenURL,
	}
}

// Workspaces is the folder that holds all workspaces.
func (c Config) Workspaces() string { return filepath.Join(c.Home, "workspaces") }

// Location is the zone that Timezone names, or else this machine's.
func (c Config) Location() *time.Location {
	if zone, err := time.LoadLocation(c.Timezone); err == nil && c.Timezone != "" {
		return zone
	}
	return time.Local
}

// Check reports settings that cannot work without another. Call it once the stored values are loaded.
func (c Config) Check() error {
	var errs []error
	requires := func(key string, needed ...string) {
		if c.text(key) == "" {
			return
		}
		var fixes []string
		for _, other := range needed {
			other = sibling(key, other)
			if c.text(other) != "" {
				return
			}
			fixes = append(fixes, fmt.Sprintf("%s (%s)", other, variableName(other)))
		}
		errs = append(errs, fmt.Errorf("%s is set but cannot work alone; set %s too, or remove it", key, strings.Join(fixes, " or ")))
	}
	for _, key := range c.keys() {
		for _, names := range needs[kindOf(key)] {
			requires(key, strings.Fields(names)...)
		}
	}
	errs = append(errs, c.checkModels()...)
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		if server := c.MCP[name]; (len(server.Command) == 0) == (server.URL == "") {
			errs = append(errs, fmt.Errorf("the MCP server %s needs exactly one of mcp.%[1]s.command and mcp.%[1]s.url", name))
		}
	}
	return errors.Join(errs...)
}

// needs lists what a key needs in its own section. Any one name of an entry will do.
var needs = map[string][]string{
	"llm.model":                    {"api_key base_url"},
	"llm.fallback":                 {"model"},
	"email.address":                {"password oauth_refresh_token"},
	"email.password":               {"address"},
	"email.oauth_refresh_token":    {"address", "oauth_client_id"},
	"email.calendar_url":           {"oauth_refresh_token"},
	"voice.api_key":                {"base_url"},
	"speech.api_key":               {"base_url"},
	"mcp.NAME.env":                 {"command"},
	"mcp.NAME.token":               {"url"},
	"modules.tasks.youtrack.url":   {"token"},
	"modules.tasks.youtrack.token": {"url"},
	"modules.calendar.password":    {"url"},
}

var roles = []string{"assistant", "vision", "code", "utility"}

func (c Config) checkModels() (errs []error) {
	names := slices.Sorted(maps.Keys(c.Profiles))
	for _, name := range names {
		if name == "default" || slices.Contains(roles, name) {
			errs = append(errs, fmt.Errorf("a profile cannot be called %s, which is a role or the [llm] section; rename [profiles.%[1]s]", name))
		} else if !c.Profiles[name].On() {
			errs = append(errs, fmt.Errorf("the profile %s has no model; set profiles.%[1]s.model, or remove the profile", name))
		}
	}
	namesOneOf := func(key string, choices []string) {
		if name := c.text(key); name != "" && !slices.Contains(choices, name) {
			const problem = "%s names no profile; add a [profiles.NAME] section for it, or choose from: %s"
			errs = append(errs, fmt.Errorf(problem, key, cmp.Or(strings.Join(choices, ", "), "(none yet)")))
		}
	}
	namesOneOf("roles.embedding", names)
	if c.Profiles[c.Roles.Embedding].Provider == "anthropic" {
		errs = append(errs, errors.New("roles.embedding names a profile at Anthropic, which has no embeddings; name another, or remove it"))
	}
	names = slices.Sorted(maps.Keys(c.ChatProfiles()))
	for _, role := range roles {
		namesOneOf("roles."+role, names)
	}
	for i, name := range names {
		key := "profiles." + name + ".fallback"
		if name == "default" {
			key = "llm.fallback"
		}
		if c.text(key) == name {
			errs = append(errs, fmt.Errorf("%s names its own profile; name another, or remove it", key))
		} else {
			namesOneOf(key, slices.Concat(names[:i], names[i+1:]))
		}
	}
	return errs
}

// SwitchedOff is the error that tells how to switch on the part that the setting key controls.
func SwitchedOff(key string) error {
	return text.Errorf("it is switched off; set %s to true in bridge.toml, unless you have just set it up, and restart Bridge", key)
}
