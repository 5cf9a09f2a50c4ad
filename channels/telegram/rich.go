package telegram

import (
	"encoding/json"
	"slices"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// richNode is any part of a rich message: a string, a list or an object. The many kinds of
// object keep their content under the same few names.
type richNode struct {
	plain string
	list  []richNode
	richFields
}

type richFields struct {
	Type       string       `json:"type"`
	Label      string       `json:"label"`
	Summary    *richNode    `json:"summary"`
	Text       *richNode    `json:"text"`
	Expression string       `json:"expression"`
	Emoji      string       `json:"alternative_text"`
	Blocks     []richNode   `json:"blocks"`
	Items      []richNode   `json:"items"`
	Cells      [][]richNode `json:"cells"`
	Caption    *richNode    `json:"caption"`
	Credit     *richNode    `json:"credit"`
	URL        string       `json:"url"`
	User       *models.User `json:"user"`

	Audio    *models.Audio      `json:"audio"`
	Document *models.Document   `json:"document"`
	Photo    []models.PhotoSize `json:"photo"`
	Video    *models.Video      `json:"video"`
	Voice    *models.Voice      `json:"voice_note"`
}

func (n *richNode) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &n.plain)
	case '[':
		return json.Unmarshal(data, &n.list)
	}
	return json.Unmarshal(data, &n.richFields)
}

// readRich flattens a rich message into the text, entities and files of an ordinary one.
func readRich(m *models.RichMessage) content {
	var root richNode
	var f flattener
	if data, err := json.Marshal(m); err == nil && json.Unmarshal(data, &root) == nil {
		f.node(&root)
	}
	f.text = string(utf16.Decode(f.units))
	if f.text == "" && len(f.files) == 0 {
		f.unusable = "rich message"
	}
	return f.content
}

type flattener struct {
	content
	units []uint16
}

var richEntities = map[string]models.MessageEntityType{
	"url":          models.MessageEntityTypeTextLink,
	"mention":      models.MessageEntityTypeMention,
	"text_mention": models.MessageEntityTypeTextMention,
	"bot_command":  models.MessageEntityTypeBotCommand,
}

func (f *flattener) write(s string) { f.units = append(f.units, utf16.Encode([]rune(s))...) }

func (f *flattener) endLine() {
	if n := len(f.units); n > 0 && f.units[n-1] != '\n' {
		f.write("\n")
	}
}

func (f *flattener) node(n *richNode) {
	if n == nil {
		return
	}
	f.write(n.plain + n.Expression + n.Emoji)
	for i := range n.list {
		f.node(&n.list[i])
	}
	start := len(f.units)
	f.node(n.Text)
	if kind, ok := richEntities[n.Type]; ok {
		f.entities = append(f.entities, models.MessageEntity{Type: kind, Offset: start, Length: len(f.units) - start, URL: n.URL, User: n.User})
	}
	f.line(n.Summary)
	if n.Label != "" {
		f.write(n.Label + " ")
	}
	for _, block := range slices.Concat(n.Blocks, n.Items) {
		f.node(&block)
		f.endLine()
	}
	for _, row := range n.Cells {
		for i := range row {
			if i > 0 {
				f.write(" | ")
			}
			f.node(&row[i])
		}
		f.endLine()
	}
	f.line(n.Caption)
	f.line(n.Credit)
	f.files = append(f.files, files(&models.Message{Audio: n.Audio, Document: n.Document, Photo: n.Photo, Video: n.Video, Voice: n.Voice})...)
}

func (f *flattener) line(n *richNode) {
	if n != nil {
		f.endLine()
		f.node(n)
		f.endLine()
	}
}
