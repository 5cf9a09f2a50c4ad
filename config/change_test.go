package config

import (
	"slices"
	"strings"
	"testing"
)

func TestChangeFromAChatIsRefusedWithItsReason(t *testing.T) {
	environ := []string{"BRIDGE_HOME=" + t.TempDir(), "BRIDGE_LLM_API_KEY=k", "BRIDGE_LOG_LEVEL="}
	elsewhere := []string{"BRIDGE_TIMEZONE=", "BRIDGE_MCP_A_TOKEN="}
	stored := map[string]string{"limits.steps": "5", "profiles.a.model": "m", "profiles.a.api_key": "k"}
	for change, want := range map[string]string{
		"limits.step=1":                       "nearest is limits.steps",
		"limits.steps=many":                   "whole number",
		"limits.steps=05":                     "already",
		"telegram.token=1:a":                  "bridge secret set telegram.token",
		"web.searxng_url=http://u:pw@h":       "holds a secret",
		"database.url=postgres://h":           "bridge.toml",
		"log.level=debug":                     "BRIDGE_LOG_LEVEL",
		"timezone=UTC":                        "BRIDGE_TIMEZONE",
		"llm.base_url=https://a.example":      "where llm.api_key is sent",
		"profiles.a.provider=anthropic":       "where profiles.a.api_key is sent",
		"mcp.a.url=https://elsewhere.example": "where mcp.a.token is sent",
		"roles.code=b":                        "names no profile",
	} {
		key, value, _ := strings.Cut(change, "=")
		if _, err := Try(environ, elsewhere, stored, key, value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", change, want, err)
		}
	}
	if c, err := Try(environ, elsewhere, stored, "limits.steps", ""); err != nil || c.Old != "5" || c.New != "20" || stored["limits.steps"] != "5" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestTiedSecretSetsNoServerAndFollowsNoOther(t *testing.T) {
	l := layers{file: "mcp.a.url = 'https://own.example'"}
	var err error
	if l.stored, err = l.mustLoad(t).Tied("mcp.a.token", "saved"); err != nil {
		t.Fatal(err)
	}
	if got := l.mustLoad(t).MCP["a"].Token; got != "saved" {
		t.Errorf("the token is %q", got)
	}
	if l.file = ""; len(l.mustLoad(t).MCP) > 0 {
		t.Error("the server outlived its section")
	}
	if l.stored["mcp.a.url"] = "https://other.example"; l.mustLoad(t).MCP["a"].Token != "" {
		t.Error("the token followed a stored address")
	}
}

func TestReloadKeepsWhatIsReadOnlyAtTheStart(t *testing.T) {
	c := env("BRIDGE_DATABASE_URL=postgres://h", "BRIDGE_MODULES_CALENDAR_URL=/a.ics", "BRIDGE_LIMITS_STEPS=3").mustLoad(t)
	kept := c.KeepFixed(defaults())
	if !slices.Equal(kept, []string{"database.url", "modules.calendar.enabled"}) || c.Database.URL != "" || c.Modules.Calendar.Enabled || c.Limits.Steps != 3 {
		t.Errorf("kept %v of %+v", kept, c)
	}
}

func TestReplacingTakesOneWholeSectionAndRefusesWhatWouldBeHidden(t *testing.T) {
	environ := []string{"BRIDGE_HOME=" + t.TempDir()}
	stored := map[string]string{
		"profiles.a.model": "old", "profiles.a.api_key": "key", "profiles.a.local": "true",
		"profiles.ab.model": "other", "profiles.ab.api_key": "key",
	}
	values := map[string]string{"profiles.a.model": "new", "profiles.a.base_url": "https://example.com/", "profiles.a.api_key": ""}
	c, err := Replacing(append(environ, "BRIDGE_PROFILES_A_BASE_URL=https://example.com"), stored, "profiles.a", values)
	if want := (LLM{Provider: "openai", CacheMinutes: 60, Model: "new", BaseURL: "https://example.com"}); err != nil || c.Profiles["a"] != want || !c.Profiles["ab"].On() {
		t.Errorf("got %+v, %v", c.Profiles, err)
	}
	// That key would go to the new server.
	_, err = Replacing(append(environ, "BRIDGE_PROFILES_A_API_KEY=for-another"), stored, "profiles.a", values)
	if err == nil || !strings.Contains(err.Error(), "BRIDGE_PROFILES_A_API_KEY") {
		t.Errorf("got %v", err)
	}
}

func TestANewServerNeverBecomesLocalByWhatWasSetForTheOld(t *testing.T) {
	for _, c := range []struct{ stored, here, elsewhere, want string }{
		{stored: "false", want: "false"},
		{stored: "true"},
		{here: "BRIDGE_LLM_LOCAL=false"},
		{here: "BRIDGE_LLM_LOCAL=true", want: "refused"},
		{elsewhere: "BRIDGE_LLM_LOCAL=", want: "refused"},
	} {
		stored := map[string]string{"llm.model": "m", "llm.base_url": "http://localhost:1", "llm.local": c.stored}
		moved := LLM{Provider: "openai", Model: "m", BaseURL: "http://localhost:2"}
		rows, err := WithModel([]string{"BRIDGE_HOME=" + t.TempDir(), c.here}, []string{c.elsewhere}, stored, "llm", moved)
		got := rows["llm.local"]
		if err != nil && strings.Contains(err.Error(), "BRIDGE_LLM_LOCAL") {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
