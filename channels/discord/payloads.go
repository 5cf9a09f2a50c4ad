package discord

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
)

// These types hold only what Bridge reads. discordgo's own messages lack forwards, and lose a whole
// message, or a whole page of them, over one component that they do not know.

type object struct {
	ID snowflake `json:"id"`
}

type user struct {
	ID         snowflake `json:"id"`
	Username   string    `json:"username"`
	GlobalName string    `json:"global_name"`
	Bot        bool      `json:"bot"`
}

func (u user) name() string { return cmp.Or(u.GlobalName, u.Username) }

type message struct {
	ID           snowflake                     `json:"id"`
	Type         discordgo.MessageType         `json:"type"`
	Channel      snowflake                     `json:"channel_id"`
	Guild        snowflake                     `json:"guild_id"` // only on the gateway
	Author       user                          `json:"author"`
	Webhook      snowflake                     `json:"webhook_id"`
	Content      string                        `json:"content"`
	Sent         time.Time                     `json:"timestamp"`
	Edited       time.Time                     `json:"edited_timestamp"`
	Mentions     []user                        `json:"mentions"`
	MentionRoles []snowflake                   `json:"mention_roles"`
	Attachments  []discordgo.MessageAttachment `json:"attachments"`
	Stickers     []object                      `json:"sticker_items"`
	Poll         *struct{}                     `json:"poll"`
	RepliesTo    *message                      `json:"referenced_message"`
	// Components are read only in Bridge's own messages.
	Components json.RawMessage        `json:"components"`
	Flags      discordgo.MessageFlags `json:"flags"`
	Embeds     []struct {
		Title       string `json:"title"`
		Description string `json:"description"`
	} `json:"embeds"`
	Forwards []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

// written reports whether someone wrote the message, and it is not one of Discord's notices, such as that of a pin.
func (m message) written() bool {
	return m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply
}

// channel is a direct conversation, a server channel or a thread.
type channel struct {
	ID   snowflake             `json:"id"`
	Type discordgo.ChannelType `json:"type"`
	// Parent is a thread's channel, or a channel's category.
	Parent      snowflake `json:"parent_id"`
	LastMessage snowflake `json:"last_message_id"`
	Thread      struct {
		Archived time.Time `json:"archive_timestamp"`
	} `json:"thread_metadata"`
}

type threadPage struct {
	Threads []channel `json:"threads"`
	More    bool      `json:"has_more"`
}

type guild struct {
	ID          snowflake `json:"id"`
	Unavailable bool      `json:"unavailable"`
	Joined      time.Time `json:"joined_at"`
	Channels    []channel `json:"channels"`
	Threads     []channel `json:"threads"`
	Roles       []role    `json:"roles"`
}

type role struct {
	ID   snowflake `json:"id"`
	Tags struct {
		Bot snowflake `json:"bot_id"`
	} `json:"tags"`
}

type roleEvent struct {
	Guild snowflake `json:"guild_id"`
	Role  role      `json:"role"`
}

type recipient struct {
	ID snowflake `json:"recipient_id"`
}

// component is a row, a button, a label or a text box.
type component struct {
	Type        discordgo.ComponentType `json:"type"`
	CustomID    string                  `json:"custom_id,omitempty"`
	Label       string                  `json:"label,omitempty"`
	Description string                  `json:"description,omitempty"`
	Style       int                     `json:"style,omitempty"`
	Value       string                  `json:"value,omitempty"`
	Child       *component              `json:"component,omitempty"`
	Children    []component             `json:"components,omitempty"`
}

// snowflake is one of Discord's ids. It begins with the time of its making, so ids order
// messages across all chats, and a time can stand in for one.
type snowflake uint64

const (
	epochMillis = 1420070400000
	timeShift   = 22
)

// snowflakeAt is the greatest id that can have been made by t.
func snowflakeAt(t time.Time) snowflake {
	return snowflake(max(t.UnixMilli()-epochMillis, 0)+1)<<timeShift - 1
}

func parseSnowflake(s string) (snowflake, error) {
	n, err := strconv.ParseUint(s, 10, 64)
	if err != nil {
		return 0, &channels.Refused{Reason: strconv.Quote(s) + " is not a Discord id"}
	}
	return snowflake(n), nil
}

func (s snowflake) time() time.Time { return time.UnixMilli(int64(s>>timeShift) + epochMillis) }

func (s snowflake) String() string { return strconv.FormatUint(uint64(s), 10) }

func (s snowflake) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *snowflake) UnmarshalText(text []byte) (err error) {
	*s, err = parseSnowflake(string(text))
	return err
}
