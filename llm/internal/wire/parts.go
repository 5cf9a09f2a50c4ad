package wire

import (
	"encoding/json"

	"bridge/llm"
)

// CacheMark is the value of cache_control that asks a server to cache Claude's prompt.
var CacheMark = json.RawMessage(`{"type":"ephemeral"}`)

// FunctionTool is a tool as Chat Completions and Ollama take it. Ollama reads a missing field as an empty one.
type FunctionTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// FunctionTools converts the tools of a request.
func FunctionTools(tools []llm.Tool) (converted []FunctionTool) {
	for _, tool := range tools {
		converted = append(converted, FunctionTool{"function", function{tool.Name, tool.Description, tool.Schema}})
	}
	return converted
}
