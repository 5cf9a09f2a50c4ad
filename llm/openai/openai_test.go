package openai

import (
	"testing"

	"bridge/config"
)

func TestOnlyOpenAIItselfGetsTheResponsesAPIUnasked(t *testing.T) {
	for address, want := range map[string]bool{
		"": true, "https://api.openai.com/v1/": true, "https://eu.api.openai.com/v1": true,
		"https://myapi.openai.com/v1": false, "http://localhost:8080/v1": false,
	} {
		if got := newModel(config.LLM{BaseURL: address}).usesResponses(); got != want {
			t.Errorf("%q: got %t", address, got)
		}
	}
}

func TestTheSizeOfOpenAIsModelsGoesByTheirNames(t *testing.T) {
	for name, want := range map[string]int{"gpt-5.6-luna": 272000, "gpt-6-astra": 272000, "gpt-4o-mini": 128000, "o3": 128000, "gpt-4": 0} {
		if got := newModel(config.LLM{Model: name}).sizeByName().Tokens; got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}
