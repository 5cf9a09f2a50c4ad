package mcp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// resultText keeps the text of a result, and names what else there was.
func resultText(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		part := "[Content that is not text is left out.]"
		switch c := content.(type) {
		case *sdk.TextContent:
			part = c.Text
		case *sdk.ResourceLink:
			part = c.Name + ": " + c.URI
		case *sdk.EmbeddedResource:
			if c.Resource != nil {
				part = c.Resource.URI + ":\n" + cmp.Or(c.Resource.Text, part)
			}
		}
		parts = append(parts, part)
	}
	if len(parts) == 0 && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent) // it was just decoded
		return string(structured)
	}
	return cmp.Or(strings.Join(parts, "\n"), "(empty)")
}
