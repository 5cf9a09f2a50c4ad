package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

type layers struct {
	stored map[string]string
	file   string
	env    []string
}

func (l layers) load(t *testing.T) (Config, error) {
	t.Helper()
	home := t.TempDir()
	if l.file != "" {
		if err := os.WriteFile(filepath.Join(home, "bridge.toml"), []byte(l.file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(append([]string{"BRIDGE_HOME=" + home}, l.env...), l.stored)
	c.Home = ""
	return c, err
}

func (l layers) mustLoad(t *testing.T) Config {
	t.Helper()
	c, err := l.load(t)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func env(pairs ...string) layers { return layers{env: pairs} }

func TestNothingSetIsValidAndAllOff(t *testing.T) {
	c := env("PATH=/bin", "BRIDGE_BIN=x", "BRIDGE_SAMPLES=x", "BRIDGE_TEST_ANYTHING=x").mustLoad(t)
	if err := c.Check(); err != nil || c.LLM.On() || c.Telegram.Token != "" || c.Discord.Token != "" || c.Email.On() ||
		len(c.Secrets()) > 0 || c.Location() != time.Local || !reflect.DeepEqual(c, defaults()) {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestHomeIsAbsolute(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for given, want := range map[string]string{"": "user/.bridge", "~/data": "user/data", "here/": "here", dir + "/x\n": "x"} {
		c, err := Load([]string{"HOME=" + dir + "/user", "BRIDGE_HOME=" + given}, nil)
		if err != nil || c.Home != filepath.Join(dir, want) {
			t.Errorf("%q gave %q, %v", given, c.Home, err)
		}
	}
}

func TestHigherLayersWin(t *testing.T) {
	c := layers{
		stored: map[string]string{"llm.model": "stored", "voice.model": "stored", "speech.model": "stored",
			"telegram.allow": "1,2", "discord.allow": "3", "discord.token": "t", "limits.steps": "5"},
		file: "llm.model = 'file'\nvoice = {model = 'file'}\n[discord]\nallow = []",
		env:  []string{"BRIDGE_LLM_MODEL=env", "BRIDGE_DISCORD_TOKEN=", "BRIDGE_LIMITS_STEPS="},
	}.mustLoad(t)
	want := defaults()
	want.LLM.Model, want.Voice.Model, want.Speech.Model, want.Telegram.Allow = "env", "file", "stored", []string{"1", "2"}
	if !reflect.DeepEqual(c, want) {
		t.Errorf("got %+v", c)
	}
}

func TestValuesAreTidied(t *testing.T) {
	c := env("BRIDGE_TELEGRAM_TOKEN=1:abc\n", "BRIDGE_TELEGRAM_ALLOW= 7, 05,,7,", "BRIDGE_LOG_LEVEL=DEBUG",
		"BRIDGE_EMAIL_ALLOW=Ann@Example.COM, Bo <BO@example.com>", "BRIDGE_LLM_BASE_URL=HTTP://localhost:1/v1/",
		"BRIDGE_EMAIL_PASSWORD= two words=1 ", "BRIDGE_TIMEZONE=Asia/Tokyo", "BRIDGE_LLM_CONTEXT_TOKENS=0").mustLoad(t)
	want := defaults()
	want.Telegram.Token, want.Telegram.Allow, want.Log.Level = "1:abc", []string{"7", "5"}, "debug"
	want.Email.Allow, want.Email.Password = []string{"ann@example.com", "bo@example.com"}, "two words=1"
	want.LLM.BaseURL, want.LLM.Local, want.Timezone = "http://localhost:1/v1", true, "Asia/Tokyo"
	if !reflect.DeepEqual(c, want) || c.Location().String() != "Asia/Tokyo" {
		t.Errorf("got %+v", c)
	}
}

func TestFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	const plain = "[discord]\nallow = [\n  1234567890123456789, # a comment\n  \"42\",\n]\n[limits]\nwaiting = 2_000\n"
	want := defaults()
	want.Discord.Allow, want.Limits.Waiting = []string{"1234567890123456789", "42"}, 2000
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, file := range []string{plain, "\ufeff" + plain, strings.ReplaceAll(plain, "\n", " \r\n"), strings.ToUpper(plain), utf16} {
		if c := (layers{file: file}).mustLoad(t); !reflect.DeepEqual(c, want) {
			t.Errorf("%q gave %+v", file, c)
		}
	}
}

func TestErrorsNameKeyPlaceAndFixButNoValue(t *testing.T) {
	for _, test := range []struct {
		layers
		want string // phrases, separated by |
	}{
		{env("BRIDGE_LLM_APIKEY=hunter2"), "BRIDGE_LLM_APIKEY|mean BRIDGE_LLM_API_KEY"},
		{env("BRIDGE_HOM=hunter2"), "mean BRIDGE_HOME"},
		{env("BRIDGE_TELEGRAM_BOT_TOKEN=hunter2"), "mean BRIDGE_TELEGRAM_TOKEN"},
		{env("BRIDGE_TELEGRAM_ALLOW=1,@hunter2"), "telegram.allow|BRIDGE_TELEGRAM_ALLOW|entry 2|numeric user id"},
		{env("BRIDGE_TELEGRAM_ALLOW=-1001"), "not a name or a group"},
		{env("BRIDGE_DISCORD_ALLOW=hunter2#1"), "discord.allow|Copy User ID"},
		{env("BRIDGE_EMAIL_ALLOW=*@example.com"), "email.allow|wildcard"},
		{env("BRIDGE_DISCORD_TOKEN=Bot hunter2"), "discord.token|space"},
		{env("BRIDGE_EMAIL_PASSWORD=hunter2\nx"), "email.password|one line"},
		{env("BRIDGE_DATABASE_URL=postgres://u:hunter2%@h/db"), "database.url|percent-encoded"},
		{env("BRIDGE_LLM_BASE_URL=localhost:11434"), "llm.base_url|http://"},
		{env("BRIDGE_EMAIL_IMAP_URL=smtps://example.com"), "imaps://"},
		{env("BRIDGE_LLM_PROVIDER=hunter2", "BRIDGE_TIMEZONE=hunter2"), "openai, anthropic|Europe/Berlin"},
		{env("BRIDGE_HTTP_LISTEN=8470"), "http.listen|127.0.0.1:8470"},
		{env("BRIDGE_LIMITS_TURNS=0"), "limits.turns|from 1"},
		{env("BRIDGE_LIMITS_FILE_MIB=9223372036854775807"), "limits.file_mib|whole number"},
		{layers{file: "\n[telegram]\ntokn = 'hunter2'"}, "telegram.tokn|bridge.toml, line 3|mean telegram.token"},
		{layers{file: "model = 'hunter2'"}, "mean llm.model"},
		{layers{file: "[log]\ntimezone = 'UTC'"}, "mean timezone"},
		{layers{file: "[llm]\napi_key = hunter2"}, "bridge.toml, line 2|quotes"},
		{layers{file: "[llm]\napi_key = ['hunter2']"}, "llm.api_key|line 2|quotes"},
		{layers{file: "[llm]\napi_key = 'hunter2'\nAPI_KEY = 'x'"}, "line 3|twice"},
		{layers{file: "[llm]\napi_key = 'hunter2'\napi_key = 'x'"}, "line 3|once"},
		{layers{file: "[limits]\nsteps = 1.5"}, "limits.steps|whole number"},
		{layers{file: "[telegram]\nallow = [true]"}, "telegram.allow|list"},
		{layers{stored: map[string]string{"llm.modle": "hunter2"}}, "bridge secret rm llm.modle|mean llm.model"},
	} {
		_, err := test.load(t)
		if err == nil {
			t.Errorf("%+v was accepted", test.layers)
			continue
		}
		for phrase := range strings.SplitSeq(test.want, "|") {
			if !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("want %q and no value in: %v", phrase, err)
			}
		}
	}
}

func TestStoredSecretGoesOnlyToItsOwnServer(t *testing.T) {
	for _, test := range []struct{ secret, override string }{
		{"llm.api_key", "llm.provider = 'anthropic'"},
		{"llm.api_key", "llm.base_url = 'https://other.example'"},
		{"llm.api_key", "llm.base_url = ''"},
		{"telegram.token", "telegram.api_url = 'https://other.example'"},
		{"discord.token", "discord.api_url = 'https://other.example'"},
		{"email.password", "email.address = 'a@other.example'"},
		{"email.password", "email.preset = 'other'"},
		{"email.password", "email.imap_url = 'imaps://other.example'"},
		{"email.password", "email.smtp_url = 'smtps://other.example'"},
		{"email.oauth_client_secret", "email.oauth_token_url = 'https://other.example'"},
		{"email.oauth_refresh_token", "email.oauth_token_url = 'https://other.example'"},
		{"email.oauth_refresh_token", "email.imap_url = 'imaps://other.example'"},
		{"voice.api_key", "voice.base_url = 'https://other.example'"},
		{"speech.api_key", "speech.base_url = 'https://other.example'"},
		{"profiles.a.api_key", "profiles.a.base_url = 'https://other.example'"},
		{"mcp.a.token", "mcp.a.url = 'https://other.example'"},
		{"web.brave_key", "web.brave_url = 'https://other.example'"},
		{"modules.mail.password", "modules.mail.imap_url = 'imaps://other.example'"},
		{"modules.calendar.password", "modules.calendar.url = 'https://other.example'"},
	} {
		stored := map[string]string{test.secret: "saved", "llm.base_url": "https://own.example"}
		for want, l := range map[string]layers{
			"saved": {stored, "llm.model = 'other'\nllm.base_url = 'https://own.example/'", nil},
			"":      {stored, test.override, nil},
			"given": {stored, test.override, []string{variableName(test.secret) + "=given"}},
		} {
			if c := l.mustLoad(t); c.text(test.secret) != want {
				t.Errorf("%s with %q is %q, want %q", test.secret, l.file, c.text(test.secret), want)
			}
		}
	}
}

func TestSecretSavedWithItsServerFollowsThatServer(t *testing.T) {
	l := env("BRIDGE_TELEGRAM_API_URL=https://own.example")
	l.stored = l.mustLoad(t).ServerOf("telegram.token")
	l.stored["telegram.token"] = "saved"
	for _, l.env = range [][]string{l.env, nil} {
		if got := l.mustLoad(t).Telegram; got.Token != "saved" || got.APIURL != "https://own.example" {
			t.Errorf("with %q got %+v", l.env, got)
		}
	}
}

func TestIncompleteSettingsLoadAndStoredValuesCompleteThem(t *testing.T) {
	for _, test := range []struct{ given, missing, value string }{
		{"llm.model = 'm'", "llm.api_key", "k"},
		{"llm.model = 'm'", "llm.base_url", "http://localhost:1"},
		{"email.password = 'p'", "email.address", "a@example.com"},
		{"email = {address = 'a@example.com', oauth_refresh_token = 'r'}", "email.oauth_client_id", "c"},
		{"voice.api_key = 'k'", "voice.base_url", "http://localhost:1"},
		{"speech.api_key = 'k'", "speech.base_url", "http://localhost:1"},
	} {
		l := layers{file: test.given}
		if err := l.mustLoad(t).Check(); err == nil || !strings.Contains(err.Error(), test.missing) {
			t.Errorf("%s: want an error that names %s, got %v", test.given, test.missing, err)
		}
		l.stored = map[string]string{test.missing: test.value}
		if err := l.mustLoad(t).Check(); err != nil {
			t.Error(err)
		}
	}
}

func TestSecretsListsEverySecret(t *testing.T) {
	l := env("BRIDGE_DATABASE_URL=postgres://u:p%40ss@a:1,b:2/db?sslpassword=q%21", "BRIDGE_LLM_BASE_URL=http://u:basic@h",
		"BRIDGE_LLM_MODEL=public")
	want := []string{"p@ss", "p%40ss", "q!", "q%21", "basic"}
	for _, key := range new(Config).keys() {
		if slices.ContainsFunc([]string{"key", "token", "password", "secret"}, func(end string) bool { return strings.HasSuffix(key, end) }) {
			l.env, want = append(l.env, variableName(key)+"="+key), append(want, key)
		}
	}
	slices.Sort(want)
	if got := l.mustLoad(t).Secrets(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneWrongLetterSuggestsTheRightKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SampledFrom(new(Config).keys()).Draw(t, "key")
		at := rapid.IntRange(0, len(key)-1).Draw(t, "at")
		typo := key[:at] + rapid.SampledFrom([]string{"", "x"}).Draw(t, "letter") + key[at+1:]
		if got := nearestKey(typo); got != key {
			t.Fatalf("%s suggests %s", typo, got)
		}
	})
}

func FuzzFile(f *testing.F) {
	f.Add("timezone = 'UTC'\n[[llm]]\nmodel = 'm'\n[telegram]\nallow = [1, ['2']]\nx = {y = {z = 1}}")
	f.Add("database.url = 'postgres://u:p@h/d?password=x'\nlimits.steps = 3")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := parseFile("bridge.toml", []byte(text))
		c := defaults()
		if err == nil {
			err = c.apply(entries)
		}
		if err != nil && !strings.Contains(err.Error(), "bridge.toml") {
			t.Errorf("no place in: %v", err)
		}
		if slices.Contains(c.Secrets(), "") {
			t.Error("an empty secret")
		}
	})
}
