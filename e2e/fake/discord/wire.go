package discord

import (
	"encoding/json"
	"time"
	"unicode/utf16"
)

// Channel types.
const (
	textChannel   = 0
	directChannel = 1
	publicThread  = 11
	privateThread = 12
)

// Message types and flags.
const (
	replyMessage   = 19
	starterMessage = 21

	suppressEmbeds = 1 << 2
	ephemeral      = 1 << 6
	voiceMessage   = 1 << 13
	hasSnapshot    = 1 << 14
)

// Component types.
const (
	actionRow = 1
	button    = 2
	textInput = 4
	label     = 18
)

type object struct {
	ID string `json:"id"`
}

type user struct {
	ID         string `json:"id"`
	Username   string `json:"username"`
	GlobalName string `json:"global_name,omitempty"`
	Bot        bool   `json:"bot,omitempty"`
}

type channel struct {
	ID          string          `json:"id"`
	Type        int             `json:"type"`
	Guild       string          `json:"guild_id,omitempty"`
	Parent      string          `json:"parent_id,omitempty"`
	LastMessage *string         `json:"last_message_id"`
	Thread      *threadMetadata `json:"thread_metadata,omitempty"`

	// user is whose direct channel this is.
	user     int
	denied   Permission
	messages []*message
}

type threadMetadata struct {
	Archived bool      `json:"archived"`
	Changed  time.Time `json:"archive_timestamp"`
}

type threadList struct {
	Threads []*channel `json:"threads"`
	More    bool       `json:"has_more"`
}

type message struct {
	ID           string       `json:"id,omitempty"`
	Type         int          `json:"type"`
	Channel      string       `json:"channel_id,omitempty"`
	Guild        string       `json:"guild_id,omitempty"`
	Author       user         `json:"author,omitzero"`
	Content      string       `json:"content"`
	Sent         time.Time    `json:"timestamp,omitzero"`
	Edited       *time.Time   `json:"edited_timestamp"`
	Flags        int          `json:"flags"`
	Mentions     []user       `json:"mentions"`
	MentionRoles []string     `json:"mention_roles"`
	Attachments  []attachment `json:"attachments"`
	Components   []component  `json:"components"`
	Stickers     []object     `json:"sticker_items,omitempty"`
	Referenced   *message     `json:"referenced_message,omitempty"`
	Snapshots    []snapshot   `json:"message_snapshots,omitempty"`

	nonce   string
	created time.Time
}

type snapshot struct {
	Message message `json:"message"`
}

type attachment struct {
	ID       string  `json:"id"`
	Name     string  `json:"filename"`
	MIME     string  `json:"content_type,omitempty"`
	Size     int     `json:"size"`
	URL      string  `json:"url"`
	Seconds  float64 `json:"duration_secs,omitempty"`
	Waveform []byte  `json:"waveform,omitempty"`
}

type component struct {
	Type        int         `json:"type"`
	CustomID    string      `json:"custom_id,omitempty"`
	Label       string      `json:"label,omitempty"`
	Description string      `json:"description,omitempty"`
	Style       int         `json:"style,omitempty"`
	Value       string      `json:"value,omitempty"`
	Child       *component  `json:"component,omitempty"`
	Children    []component `json:"components,omitempty"`
}

// form is the body of a request that creates or edits a message. A nil field was left out.
type form struct {
	Content    *string      `json:"content"`
	Components *[]component `json:"components"`
	Flags      *int         `json:"flags"`
	Mentions   *struct {
		Parse       []string `json:"parse"`
		Users       []string `json:"users"`
		Roles       []string `json:"roles"`
		RepliedUser bool     `json:"replied_user"`
	} `json:"allowed_mentions"`
	Reference *struct {
		Message   string `json:"message_id"`
		MustExist *bool  `json:"fail_if_not_exists"`
	} `json:"message_reference"`
	Attachments []struct {
		Index    json.Number `json:"id"`
		Name     string      `json:"filename"`
		Seconds  float64     `json:"duration_secs"`
		Waveform []byte      `json:"waveform"`
	} `json:"attachments"`
	Nonce        string `json:"nonce"`
	EnforceNonce bool   `json:"enforce_nonce"`
}

// Command is a registered slash command, or an option of one.
type Command struct {
	Type        int               `json:"type"`
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Localized   map[string]string `json:"description_localizations,omitempty"`
	Required    bool              `json:"required,omitempty"`
	Options     []Command         `json:"options,omitempty"`
}

type apiError struct {
	Code       int     `json:"code"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retry_after,omitempty"`
	Global     bool    `json:"global"`
}

type gatewayInfo struct {
	URL   string `json:"url"`
	Limit struct {
		Total      int   `json:"total"`
		Remaining  int   `json:"remaining"`
		ResetAfter int64 `json:"reset_after"`
	} `json:"session_start_limit,omitzero"`
}

type body interface {
	object | user | channel | threadList | message | []message | []Command | apiError | gatewayInfo |
		packet | hello | ready | guild | interactionEvent
}

func encode[T body](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// fits reports whether s has from least to most characters, counted as UTF-16 does.
func fits(s string, least, most int) bool {
	n := len(utf16.Encode([]rune(s)))
	return least <= n && n <= most
}
