package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"bridge/internal/lazy"
)

// A setting with one of secretNames is a secret in any section. Those of serverNames that its
// section has decide where it is sent.
var (
	secretNames = []string{"token", "api_key", "password"}
	serverNames = []string{"provider", "base_url", "api_url", "url"}
)

// otherSecrets lists the secrets that have another name or other server settings, each with those settings.
var otherSecrets = map[string][]string{
	"email.password":            {"address", "preset", "imap_url", "smtp_url"},
	"email.oauth_client_secret": {"address", "preset", "oauth_token_url"},
	// The access tokens that a refresh token is exchanged for go to the mail servers and the calendar.
	"email.oauth_refresh_token":          {"address", "preset", "oauth_token_url", "imap_url", "smtp_url", "calendar_url"},
	"web.brave_key":                      {"brave_url"},
	"mcp.NAME.env":                       {"command"},
	"modules.tasks.bitrix24.webhook_url": {},
	"modules.calendar.url":               {},
}

// IsSecret reports whether a key's value must never be shown.
func IsSecret(key string) bool {
	return known(key) && (slices.Contains(secretNames, nameOf(key)) || otherSecrets[kindOf(key)] != nil)
}

// serverKeys returns the keys that decide where a secret is sent, and none for any other key.
func serverKeys(secretKey string) (keys []string) {
	if !IsSecret(secretKey) {
		return nil
	}
	names, listed := otherSecrets[kindOf(secretKey)]
	if !listed {
		names = serverNames
	}
	for _, name := range names {
		if key := sibling(secretKey, name); known(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// ServerOf returns the settings that say where c would send a secret, such as "llm.api_key".
// Store them with the secret, or [Load] takes it for one that belongs to another server.
func (c Config) ServerOf(secretKey string) map[string]string {
	server := map[string]string{}
	for _, key := range serverKeys(secretKey) {
		server[key] = c.text(key)
	}
	return server
}

// TiedTo joins a secret's key and that of a server setting, in the store.
const TiedTo = "@"

// Tied returns what to store for a secret alone: its value, and a record of where c would send it.
// Unlike [Config.ServerOf], that sets nothing, so a server that is taken out of the file is gone.
func (c Config) Tied(key, value string) (map[string]string, error) {
	if !IsSecret(key) {
		return nil, errors.New("that is not the name of a secret; `bridge secret list` shows the names")
	}
	if err := new(Config).set(key, value); err != nil {
		return nil, fmt.Errorf("%s %w", key, err)
	}
	rows := map[string]string{key: value}
	for serverKey, server := range c.ServerOf(key) {
		rows[key+TiedTo+serverKey] = server
	}
	return rows, nil
}

// Secrets returns every secret that is set. Of a URL, that is its password and its secret parts.
func (c Config) Secrets() []string {
	values := []string{c.SecretKey}
	for _, key := range c.keys() {
		switch value := c.text(key); {
		case kindOf(key) == "mcp.NAME.env":
			_, name := splitName(key)
			values = append(values, envSecrets(c.MCP[name].Env)...)
		case strings.HasSuffix(key, "url"):
			values = append(values, urlPasswords(value)...)
			if IsSecret(key) || kindOf(key) == "mcp.NAME.url" {
				values = append(values, urlCodes(value)...)
			}
		case IsSecret(key):
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

var (
	secretName  = lazy.Regexp(`(?i)(key|token|secret|pass|password|pwd|_pat|auth|authorization)$`)
	plainWord   = lazy.Regexp(`^(.{0,7}|[A-Za-z][a-z]{0,14})$`)
	code        = lazy.Regexp(`^[\w+=%-][\w+=%/-]{15,}$`)
	words       = lazy.Regexp(`^([A-Z]?[a-z]+|[A-Z]+|\d{1,4})([_/-]([A-Z]?[a-z]+|[A-Z]+|\d{1,4}))+$`)
	webhookCode = lazy.Regexp(`/rest/\d+/([^/?#]+)`)
)

// looksSecret leaves out the short and common values that ordinary text holds too.
func looksSecret(name, value string) bool {
	return secretName().MatchString(name) && !plainWord().MatchString(value) || code().MatchString(value) && !words().MatchString(value)
}

func envSecrets(env []string) (secrets []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		secrets = append(secrets, urlPasswords(value)...)
		if looksSecret(name, value) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// urlCodes returns the parts of a path or a query that look like access codes.
func urlCodes(address string) (codes []string) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return nil
	}
	if match := webhookCode().FindStringSubmatch(parsed.Path); match != nil {
		codes = append(codes, match[1])
	}
	for part := range strings.SplitSeq(parsed.Path, "/") {
		part = strings.TrimSuffix(part, ".ics")
		if looksSecret("", part) {
			codes = append(codes, part)
		}
	}
	for name, values := range parsed.Query() {
		if looksSecret(name, values[0]) {
			codes = append(codes, values[0])
		}
	}
	return codes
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
