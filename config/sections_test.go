package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestNamedSectionsJoinAcrossLayers(t *testing.T) {
	c := layers{
		stored: map[string]string{"profiles.big.model": "b", "profiles.big.api_key": "k", "mcp.gone.url": "https://example.com"},
		file: `[profiles.My-Fast]
model = "f"
input_price = 0.25
output_price = 1_000
[mcp.fs]
command = ["cut", "-d,", "-f", " 1", "-f", ""]
[shell]
enabled = true`,
		env: []string{"BRIDGE_PROFILES_MY_FAST_BASE_URL=https://example.com/", "BRIDGE_ROLES_VISION=My-Fast", "BRIDGE_MCP_GONE_URL=",
			"BRIDGE_MCP_FS_READ_ONLY=a, b", `BRIDGE_MCP_FS_ENV=['A=1,2']`, "BRIDGE_MODULES_TASKS_ENABLED=Off"},
	}.mustLoad(t)
	want := defaults()
	want.Profiles = map[string]LLM{
		"big":     {Provider: "openai", CacheMinutes: 60, Model: "b", APIKey: "k"},
		"my-fast": {Provider: "openai", CacheMinutes: 60, Model: "f", BaseURL: "https://example.com", InputPrice: 0.25, OutputPrice: 1000},
	}
	want.MCP = map[string]MCPServer{"fs": {
		Command: []string{"cut", "-d,", "-f", " 1", "-f", ""}, Env: []string{"A=1,2"}, ReadOnly: []string{"a", "b"}, TimeoutSeconds: 60,
	}}
	want.Roles.Vision, want.Shell.Enabled, want.Modules.Tasks.Enabled = "my-fast", true, false
	if !reflect.DeepEqual(c, want) || c.Check() != nil {
		t.Errorf("got %+v, %v", c, c.Check())
	}
}

func TestDependentDefaultsYieldToWhatIsSet(t *testing.T) {
	for _, test := range []struct{ key, file, want string }{
		{"llm.local", "llm.base_url = 'http://LocalHost:1'", "true"},
		{"llm.local", "llm.base_url = 'http://localhost.example.com'", "false"},
		{"llm.local", "llm = {base_url = 'http://127.0.0.1', local = false}", "false"},
		{"llm.local", "llm = {base_url = 'http://127.0.0.1', local = ''}", "true"},
		{"profiles.a.local", "profiles.a.base_url = 'http://[::1]:1'", "true"},
		{"profiles.a.local", "profiles.a = {base_url = 'http://nas.lan', local = true}", "true"},
		{"modules.calendar.enabled", "modules.calendar.url = '/a.ics'", "true"},
		{"modules.calendar.enabled", "modules.calendar = {url = '/a.ics', enabled = false}", "false"},
		{"modules.mail.enabled", "modules.mail.address = 'a@example.com'", "false"},
		{"modules.mail.enabled", "modules.mail = {address = 'a@example.com', password = 'p'}", "true"},
	} {
		if c := (layers{file: test.file}).mustLoad(t); c.text(test.key) != test.want {
			t.Errorf("with %s, %s is not %s", test.file, test.key, test.want)
		}
	}
}

func TestBadSectionsAreExplained(t *testing.T) {
	for file, want := range map[string]string{
		"profiles.a.modle = 'm'":                         "mean profiles.a.model",
		"profiles.model = 'm'":                           "mean profiles.NAME.model",
		"profiles.'gpt-4.1'.model = 'm'":                 "section name",
		"profiles.a.provider = 'x'":                      "openai, anthropic",
		"profiles.a.api_key = 'k'":                       "profiles.a.model",
		"profiles.a.model = 'm'":                         "BRIDGE_PROFILES_A_API_KEY",
		"profiles.code = {model = 'm', api_key = 'k'}":   "rename [profiles.code]",
		"roles.code = 'x'\nllm.model = 'm'":              "choose from: default",
		"llm = {model = 'm', fallback = 'x'}":            "llm.fallback names no profile",
		"llm = {model = 'm', fallback = 'default'}":      "its own profile",
		"llm.fallback = 'x'":                             "set llm.model",
		"profiles.a = {model = 'm', fallback = 'b'}":     "profiles.a.fallback names no profile",
		"mcp.a.description = 'x'":                        "exactly one",
		"mcp.a = {command = ['x'], url = 'http://h'}":    "exactly one",
		"mcp.a.command = 'npx -y x'":                     "each argument apart",
		"mcp.a = {command = ['x'], env = ['A']}":         "NAME=VALUE",
		"mcp.a.read_only = '[\"a\", b]'":                 "must be a list",
		"mcp.a.timeout_seconds = 0":                      "from 1",
		"shell.enabled = 'maybe'":                        "true or false",
		"llm.input_price = '2,5'":                        "with a point",
		"llm.input_price = nan":                          "from 0",
		"web.allow = ['http://nas']":                     "nas.lan",
		"modules.mail.password = 'p'":                    "modules.mail.address",
		"modules.tasks.youtrack.url = 'https://example'": "modules.tasks.youtrack.token",
	} {
		c, err := layers{file: file}.load(t)
		if err == nil {
			err = c.Check()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", file, want, err)
		}
	}
}

func TestSecretPartsOfAddressesAndEnvironments(t *testing.T) {
	c := layers{file: `
modules.tasks.bitrix24.webhook_url = "https://a.example/rest/1/kqzvhwxj/"
modules.calendar.url = "https://a.example/ical/ann%40example.com/public-calendars/private-0f3a9c1d77e2/basic.ics?view=agenda&key=Zx81kQp0"
profiles.a.api_key = "profile-key"
mcp.b = {url = "https://a.example/s/Yjk4ZTQ3MjEtNDJl/mcp", token = "bearer"}
mcp.a.env = ["NODE_ENV=production", "ROOT=/srv/data2/projects/all", "TZ=America/Los_Angeles", "PGPASSWORD=postgres",
  "API_KEY=s3cret-k", "DSN=postgres://u:inurl@h", "X=9f8e7d6c5b4a39281706"]`}.mustLoad(t)
	want := []string{"9f8e7d6c5b4a39281706", "Yjk4ZTQ3MjEtNDJl", "Zx81kQp0", "bearer", "inurl", "kqzvhwxj", "private-0f3a9c1d77e2", "profile-key", "s3cret-k"}
	if got := c.Secrets(); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMailboxHasEverySettingOfItsChannel(t *testing.T) {
	c := defaults()
	for _, key := range c.keys() {
		if key == "modules.mail.calendar_url" { // A channel has no calendar.
			continue
		}
		if field, _ := c.field(key); strings.HasPrefix(key, "modules.mail.") && field.Kind() == reflect.String {
			field.SetString(key)
			twin, _ := c.field(kindOf(key))
			twin.SetString(key)
		}
	}
	if got := c.Modules.Mail.Email(); !reflect.DeepEqual(got, c.Email) || !got.On() {
		t.Errorf("got %+v", got)
	}
}
