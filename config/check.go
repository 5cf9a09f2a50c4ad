package config

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A small server may have no zone files.
)

// On reports whether there is a model.
func (l LLM) On() bool { return l.Model != "" }

// On reports whether the channel has its credentials.
func (t Telegram) On() bool { return t.Token != "" }

// On reports whether the channel has its credentials.
func (d Discord) On() bool { return d.Token != "" }

// On reports whether the channel has its credentials.
func (e Email) On() bool { return e.Address != "" && (e.Password != "" || e.OAuthRefreshToken != "") }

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
	// Any one of the needed keys will do.
	requires := func(key string, needed ...string) {
		if c.text(key) == "" {
			return
		}
		var fixes []string
		for _, other := range needed {
			if c.text(other) != "" {
				return
			}
			fixes = append(fixes, fmt.Sprintf("%s (%s)", other, variableName(other)))
		}
		errs = append(errs, fmt.Errorf("%s is set but cannot work alone; set %s too, or remove it", key, strings.Join(fixes, " or ")))
	}
	requires("llm.model", "llm.api_key", "llm.base_url")
	requires("email.address", "email.password", "email.oauth_refresh_token")
	requires("email.password", "email.address")
	requires("email.oauth_refresh_token", "email.address")
	requires("email.oauth_refresh_token", "email.oauth_client_id")
	requires("voice.api_key", "voice.base_url")
	requires("speech.api_key", "speech.base_url")
	return errors.Join(errs...)
}
