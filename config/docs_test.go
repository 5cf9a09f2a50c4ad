package config

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualsSampleGivesAWorkingModel(t *testing.T) {
	page, err := os.ReadFile("../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, sample, _ := strings.Cut(string(page), "```toml\n")
	sample, _, _ = strings.Cut(sample, "```")
	if c := (layers{file: sample}).mustLoad(t); !c.LLM.On() || c.Check() != nil {
		t.Errorf("the sample gives no working model: %v", c.Check())
	}
}
