package config

import "testing"

func TestZeroIsAllowedWhereAKeyStatesItOrHasItAsItsDefault(t *testing.T) {
	for key, allowed := range map[string]bool{
		"llm.cache_minutes": true, "profiles.deep.cache_minutes": true, "llm.context_tokens": true, "limits.steps": false,
	} {
		c := defaults()
		if err := c.set(key, "0"); (err == nil) != allowed {
			t.Errorf("%s = 0 gives %v", key, err)
		}
		if c.set(key, "-1") == nil {
			t.Errorf("%s takes -1", key)
		}
	}
}
