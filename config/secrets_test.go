package config

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// Secrets are known by their names, so a new or renamed setting can change this table unnoticed.
func TestEachSecretIsTiedToItsServer(t *testing.T) {
	want := map[string]string{
		"llm.api_key":                        "provider base_url",
		"profiles.NAME.api_key":              "provider base_url",
		"telegram.token":                     "api_url",
		"discord.token":                      "api_url",
		"email.password":                     "address preset imap_url smtp_url",
		"email.oauth_client_secret":          "address preset oauth_token_url",
		"email.oauth_refresh_token":          "address preset oauth_token_url imap_url smtp_url",
		"voice.api_key":                      "base_url",
		"speech.api_key":                     "base_url",
		"web.brave_key":                      "brave_url",
		"mcp.NAME.env":                       "command",
		"mcp.NAME.token":                     "url",
		"http.token":                         "",
		"modules.tasks.youtrack.token":       "url",
		"modules.tasks.bitrix24.webhook_url": "",
		"modules.calendar.url":               "",
		"modules.calendar.password":          "url",
		"modules.mail.password":              "address preset imap_url smtp_url",
		"modules.mail.oauth_client_secret":   "address preset oauth_token_url",
		"modules.mail.oauth_refresh_token":   "address preset oauth_token_url imap_url smtp_url calendar_url",
	}
	for _, key := range slices.Concat(schema().patterns, slices.Collect(maps.Keys(want))) {
		var names []string
		for _, server := range serverKeys(key) {
			names = append(names, nameOf(server))
		}
		if servers, secret := want[key]; IsSecret(key) != secret || strings.Join(names, " ") != servers {
			t.Errorf("%s: secret is %t and tied to %q, want %t and %q", key, IsSecret(key), names, secret, servers)
		}
	}
}
