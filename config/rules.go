package config

import (
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bridge/internal/lazy"
)

// rule checks a value that is not empty and returns its usual form. Its error completes a
// sentence that begins with the key, and never quotes the value.
type rule func(value string) (string, error)

// rules apply to a string, or to each entry of a list. See kindOf for their keys.
var rules = map[string]rule{
	"timezone":              timezone,
	"database.url":          address("postgres://user:password@host/bridge", "postgres", "postgresql"),
	"llm.provider":          oneOf("openai", "anthropic"),
	"llm.base_url":          apiRoot("http://localhost:11434/v1"),
	"telegram.api_url":      apiRoot("https://api.telegram.org"),
	"telegram.files_dir":    absolutePath,
	"telegram.allow":        userID("a Telegram bot such as @userinfobot tells you yours"),
	"discord.api_url":       apiRoot("https://discord.com"),
	"discord.allow":         userID("turn on Developer Mode in Discord, right-click the person and choose Copy User ID"),
	"email.address":         mailbox,
	"email.preset":          lower,
	"email.imap_url":        address("imaps://imap.example.com", "imaps", "imap"),
	"email.smtp_url":        address("smtps://smtp.example.com", "smtps", "smtp"),
	"email.allow":           func(value string) (string, error) { return mailbox(strings.ToLower(value)) },
	"email.oauth_token_url": address("https://example.com/oauth/token", "https", "http"),
	"email.calendar_url":    address("https://graph.microsoft.com/v1.0", "https", "http"),
	"voice.base_url":        apiRoot("http://localhost:8000/v1"),
	"speech.base_url":       apiRoot("http://localhost:8880/v1"),
	"speech.piper_voices":   piperVoice,
	"http.listen":           listenAddress,
	"work.only":             oneOf("channels", "turns", "voice"),
	"http.public_url":       origin,
	"log.level":             oneOf("debug", "info", "warn", "error"),

	"roles.assistant":     lower,
	"roles.vision":        lower,
	"roles.code":          lower,
	"roles.utility":       lower,
	"roles.embedding":     lower,
	"search.model":        oneOf(searchModel, "off"),
	"privacy.attachments": oneOf("recent", "metadata", "thumbnail", "full"),
	"web.allow":           hostOrNetwork,
	"web.searxng_url":     apiRoot("http://localhost:8080"),
	"web.brave_url":       apiRoot("https://api.search.brave.com"),
	"web.brave_key":       token,
	"mcp.NAME.env":        assignment,
	"mcp.NAME.url":        address("https://example.com/mcp", "https", "http"),

	"modules.tasks.youtrack.url":         apiRoot("https://example.youtrack.cloud"),
	"modules.tasks.bitrix24.webhook_url": address("https://example.bitrix24.com/rest/1/code/", "https", "http"),
}

// ruleOf returns nil for a key that has no rule. Credentials need no row in rules.
func ruleOf(key string) rule {
	if name := nameOf(key); name == "token" || name == "api_key" {
		return token
	}
	return rules[kindOf(key)]
}

var piperVoiceName = lazy.Regexp(`^[a-z]{2}_[A-Z]{2}-[\pL\d_]+-(x_low|low|medium|high)$`)

func piperVoice(value string) (string, error) {
	if !piperVoiceName().MatchString(value) {
		return "", errors.New("must be the name of a Piper voice, such as en_GB-cori-high")
	}
	return value, nil
}

func absolutePath(value string) (string, error) {
	if !filepath.IsAbs(value) {
		return "", errors.New("must be a full path, which starts with /")
	}
	return filepath.Clean(value), nil
}

func lower(value string) (string, error) { return strings.ToLower(value), nil }

func assignment(value string) (string, error) {
	if name, _, ok := strings.Cut(value, "="); !ok || name == "" || strings.Contains(name, " ") {
		return "", errors.New("must be NAME=VALUE, with no space before the =")
	}
	return value, nil
}

func hostOrNetwork(value string) (string, error) {
	if _, err := netip.ParsePrefix(value); err != nil && strings.ContainsAny(value, "/*@ ") {
		return "", errors.New("must be a host, an address or a network, such as nas.lan, 192.168.1.5 or 10.0.0.0/8")
	}
	return lower(value)
}

func oneOf(choices ...string) rule {
	return func(value string) (string, error) {
		if value = strings.ToLower(value); slices.Contains(choices, value) {
			return value, nil
		}
		return "", fmt.Errorf("must be one of: %s", strings.Join(choices, ", "))
	}
}

func timezone(value string) (string, error) {
	if _, err := time.LoadLocation(value); err != nil {
		return "", errors.New("must be an IANA zone name with its capitals, such as Europe/Berlin or UTC")
	}
	return value, nil
}

// token refuses what cannot go into a header or a path.
func token(value string) (string, error) {
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		return "", errors.New("holds a space, a quote or a character outside ASCII; paste the key again, with nothing around it")
	}
	return value, nil
}

func address(example string, schemes ...string) rule {
	return func(value string) (string, error) {
		parsed, err := url.Parse(value)
		if err == nil && slices.Contains(schemes, parsed.Scheme) {
			// Only PostgreSQL does without a host: it then uses a socket.
			rest := value[len(parsed.Scheme):]
			if parsed.Hostname() != "" || schemes[0] == "postgres" && strings.HasPrefix(rest, "://") {
				return parsed.Scheme + rest, nil
			}
		}
		return "", fmt.Errorf("must be a URL that begins with %s://, such as %s, with special characters percent-encoded",
			strings.Join(schemes, ":// or "), example)
	}
}

// apiRoot is an address that paths are added to.
func apiRoot(example string) rule {
	return func(value string) (string, error) {
		return address(example, "https", "http")(strings.TrimRight(value, "/"))
	}
}

// origin is the address of a whole site.
func origin(value string) (string, error) {
	value, err := apiRoot("https://bridge.example.com")(strings.ToLower(value))
	if _, host, _ := strings.Cut(value, "://"); strings.ContainsAny(host, "/?#@") {
		return "", errors.New("must be a scheme and a host with no path, such as https://bridge.example.com")
	}
	return value, err
}

func userID(howToFind string) rule {
	return func(value string) (string, error) {
		id, err := strconv.ParseUint(value, 10, 64)
		if err != nil || id == 0 {
			return "", fmt.Errorf("must be a person's numeric user id, not a name or a group; %s", howToFind)
		}
		return strconv.FormatUint(id, 10), nil
	}
}

func mailbox(value string) (string, error) {
	parsed, err := mail.ParseAddress(value)
	if err != nil || strings.Contains(parsed.Address, "*") {
		return "", errors.New("must be one whole address, such as name@example.com, with no wildcard")
	}
	return parsed.Address, nil
}

func listenAddress(value string) (string, error) {
	_, port, _ := net.SplitHostPort(value)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.Contains(value, "/") {
		return "", errors.New("must be a host and a port, such as 127.0.0.1:8470")
	}
	return value, nil
}
