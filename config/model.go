package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// SectionOf returns the section that describes a profile.
func SectionOf(profile string) string {
	if profile == "default" {
		return "llm"
	}
	return "profiles." + profile
}

// Section returns the stored rows of a section.
func Section(stored map[string]string, name string) map[string]string {
	rows := maps.Clone(stored)
	maps.DeleteFunc(rows, func(key, _ string) bool { return !strings.HasPrefix(key, name+".") })
	return rows
}

// WithModel returns the rows of a profile's section once it has another provider, address or model. What was true only of
// the old server, such as its key, or of the old model, such as its prices, is left out. The other arguments are as for [Try].
func WithModel(environ, elsewhere []string, stored map[string]string, section string, model LLM) (map[string]string, error) {
	before, err := Load(environ, stored)
	if err != nil {
		return nil, err
	}
	rows, changed := Section(stored, section), map[string]bool{}
	for name, value := range map[string]string{"provider": model.Provider, "base_url": model.BaseURL, "model": model.Model} {
		key := section + "." + name
		if !known(key) {
			return nil, fmt.Errorf("%q cannot be the name of a profile; use small letters and digits", strings.TrimPrefix(section, "profiles."))
		}
		if changed[name] = before.text(key) != value; !changed[name] {
			continue
		} else if place := HiddenBy(slices.Concat(elsewhere, environ), stored, key); place != "" {
			return nil, errHidden(key, place)
		}
		rows[key] = value
	}
	var outdated []string
	if changed["provider"] || changed["base_url"] {
		if place := HiddenBy(slices.Concat(elsewhere, environ), stored, section+".api_key"); place != "" {
			return nil, fmt.Errorf("%s.api_key is set %s, and would go to the new server; change the server there", section, place)
		}
		// The value of a variable that is set elsewhere is not known here.
		local := section + ".local"
		place := HiddenBy(slices.Concat(environ, elsewhere), stored, local)
		if place != "" && (before.text(local) == "true" || place != HiddenBy(environ, stored, local)) {
			return nil, fmt.Errorf("%s is set %s, and would hold for the new server; change the server there", local, place)
		}
		outdated = []string{"api_key"}
		// A stored false stays, or a proxy at a loopback address would become local.
		if saved := defaults(); saved.set(local, stored[local]) != nil || saved.text(local) != "false" {
			outdated = append(outdated, "local")
		}
	}
	if changed["model"] || outdated != nil {
		outdated = append(outdated, "context_tokens", "input_price", "cached_price", "output_price")
	}
	maps.DeleteFunc(rows, func(row, _ string) bool {
		key, _, _ := strings.Cut(row, TiedTo)
		return slices.Contains(outdated, nameOf(key))
	})
	return rows, nil
}

// WithSection returns the settings as they would be with rows stored in place of a section.
func WithSection(environ []string, stored map[string]string, section string, rows map[string]string) (Config, error) {
	all := maps.Clone(stored)
	maps.DeleteFunc(all, func(key, _ string) bool { return strings.HasPrefix(key, section+".") })
	maps.Copy(all, rows)
	after, err := Load(environ, all)
	if err != nil {
		return after, err
	}
	return after, after.Check()
}
