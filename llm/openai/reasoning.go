package openai

import (
	"encoding/json"
	"strings"
)

// reasoningDetail is one of OpenRouter's reasoning blocks. Its fields depend on the model, and
// all must go back, known or not.
type reasoningDetail map[string]json.RawMessage

// streamedText names the field that is streamed in pieces, if the block has one.
func (d reasoningDetail) streamedText() string {
	switch string(d["type"]) {
	case `"reasoning.text"`:
		return "text"
	case `"reasoning.summary"`:
		return "summary"
	}
	return ""
}

func (d reasoningDetail) has(field string) bool { return present(d[field]) && string(d[field]) != `""` }

type partialDetail struct {
	fields       reasoningDetail
	streamedText strings.Builder
}

// reasoningDetails joins the pieces of each block, since a signature covers the whole text.
type reasoningDetails []*partialDetail

func (ds *reasoningDetails) add(piece reasoningDetail) {
	if len(*ds) == 0 || !(*ds)[len(*ds)-1].continuedBy(piece) {
		*ds = append(*ds, &partialDetail{fields: reasoningDetail{}})
	}
	last := (*ds)[len(*ds)-1]
	for field, value := range piece {
		if !last.fields.has(field) {
			last.fields[field] = value
		}
	}
	var streamedText string
	if field := piece.streamedText(); field != "" && json.Unmarshal(piece[field], &streamedText) == nil {
		last.streamedText.WriteString(streamedText)
	}
}

func (d *partialDetail) continuedBy(piece reasoningDetail) bool {
	field := piece.streamedText()
	return field != "" && field == d.fields.streamedText() && string(piece["index"]) == string(d.fields["index"]) &&
		!d.fields.has("signature")
}

func (ds reasoningDetails) joined() (blocks []reasoningDetail) {
	for _, d := range ds {
		if d.streamedText.Len() > 0 {
			d.fields[d.fields.streamedText()], _ = json.Marshal(d.streamedText.String())
		}
		blocks = append(blocks, d.fields)
	}
	return blocks
}
