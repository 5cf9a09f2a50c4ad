package openai

import (
	"encoding/json"
	"strings"
)

// reasoningDetail is one of OpenRouter's reasoning blocks. Its fields depend on the model, and
// all must go back, known or not.
type reasoningDetail map[string]json.RawMessage

// streamedFields names, by the JSON of a block's type, the field that is streamed in pieces.
var streamedFields = map[string]string{`"reasoning.text"`: "text", `"reasoning.summary"`: "summary"}

func (d reasoningDetail) streamedField() string { return streamedFields[string(d["type"])] }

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
	if field := piece.streamedField(); field != "" && json.Unmarshal(piece[field], &streamedText) == nil {
		last.streamedText.WriteString(streamedText)
	}
}

func (d *partialDetail) continuedBy(piece reasoningDetail) bool {
	field := piece.streamedField()
	return field != "" && field == d.fields.streamedField() && string(piece["index"]) == string(d.fields["index"]) &&
		!d.fields.has("signature")
}

func (ds reasoningDetails) joined() (blocks []reasoningDetail) {
	for _, d := range ds {
		if d.streamedText.Len() > 0 {
			d.fields[d.fields.streamedField()], _ = json.Marshal(d.streamedText.String())
		}
		blocks = append(blocks, d.fields)
	}
	return blocks
}
