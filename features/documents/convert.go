package documents

import (
	"context"
	"strings"

	"bridge/agent/action"
	"bridge/agent/feature"
	"bridge/internal/docpart"
)

// Converter reads documents that are not in the workspace. cmd/bridge passes its Convert to the features that have such.
type Converter struct{ reader Reader }

// NewConverter shares the feature's cache in Bridge's home folder.
func NewConverter(services feature.Services, home string) Converter {
	return Converter{newReader(services, home)}
}

// Convert returns a part of a document as text. If it goes on, the text ends by saying with which range to call the tool again.
func (c Converter) Convert(ctx context.Context, env action.Env, tool, name string, content []byte, part docpart.Range) (string, error) {
	shown, err := c.reader.convert(ctx, env, name, content, input{From: part.From, To: part.To, Sheet: part.Sheet, Offset: part.Offset})
	last := strings.LastIndex(shown, "\n") + 1
	return shown[:last] + strings.Replace(shown[last:], ": call read_document with ", ": call "+tool+" again with ", 1), err
}
