package config

import (
	"net/url"
	"slices"
	"strings"
)

// secretServers has a row for each secret, with the keys that decide where it is sent.
var secretServers = map[string][]string{
	"llm.api_key":               {"llm.provider", "llm.base_url"},
	"telegram.token":            {"telegram.api_url"},
	"discord.token":             {"discord.api_url"},
	"email.password":            {"email.address", "email.preset", "email.imap_url", "email.smtp_url"},
	"email.oauth_client_secret": {"email.address", "email.preset", "email.oauth_token_url"},
	// The access tokens that it buys go to the mail servers.
	"email.oauth_refresh_token": {"email.address", "email.preset", "email.oauth_token_url", "email.imap_url", "email.smtp_url"},
	"voice.api_key":             {"voice.base_url"},
	"speech.api_key":            {"speech.base_url"},
}

// ServerOf returns the settings that say where c would send a secret, such as "telegram.token".
// Store them with the secret, or [Load] takes it for one that belongs to another server.
func (c Config) ServerOf(secretKey string) map[string]string {
	server := map[string]string{}
	for _, key := range secretServers[secretKey] {
		server[key] = c.text(key)
	}
	return server
}

// Secrets returns every secret that is set, passwords inside URLs included.
func (c Config) Secrets() []string {
	var values []string
	for _, key := range keys {
		if _, secret := secretServers[key]; secret {
			values = append(values, c.text(key))
		} else if strings.HasSuffix(key, "url") {
			values = append(values, urlPasswords(c.text(key))...)
		}
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

// urlPasswords returns each password both as it is written and as it is meant.
func urlPasswords(address string) []string {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil
	}
	var passwords []string
	if password, ok := parsed.User.Password(); ok {
		_, rest, _ := strings.Cut(address, "//")
		authority, _, _ := strings.Cut(rest, "/")
		_, written, _ := strings.Cut(authority[:strings.LastIndex(authority, "@")], ":")
		passwords = append(passwords, password, written)
	}
	for pair := range strings.SplitSeq(parsed.RawQuery, "&") {
		if name, written, _ := strings.Cut(pair, "="); strings.HasSuffix(name, "password") {
			password, _ := url.PathUnescape(written)
			passwords = append(passwords, password, written)
		}
	}
	return passwords
}
