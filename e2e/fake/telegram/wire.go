package telegram

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/net/html"
)

type wireUser struct {
	ID       int64  `json:"id"`
	IsBot    bool   `json:"is_bot"`
	Name     string `json:"first_name"`
	Username string `json:"username,omitempty"`
	Language string `json:"language_code,omitempty"`
	// ReadsAll is only in the answer to getMe.
	ReadsAll bool `json:"can_read_all_group_messages,omitempty"`
}

type wireChat struct {
	ID   int64  `json:"id"`
	Type string `json:"type"`
}

type wireEntity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

type wireFile struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name,omitempty"`
	MIME string `json:"mime_type,omitempty"`
	Size int    `json:"file_size"`
	Path string `json:"file_path,omitempty"`
}

type wireOrigin struct {
	Type string    `json:"type"`
	Name string    `json:"sender_user_name,omitempty"`
	User *wireUser `json:"sender_user,omitempty"`
	Date int64     `json:"date"`
}

// Location is a point on the map.
type Location struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

// Contact is a contact's card.
type Contact struct {
	Name  string `json:"first_name"`
	Phone string `json:"phone_number"`
}

type wireMessage struct {
	ID              int          `json:"message_id"`
	Date            int64        `json:"date"`
	EditDate        int64        `json:"edit_date,omitempty"`
	Chat            wireChat     `json:"chat"`
	From            wireUser     `json:"from"`
	Topic           int          `json:"message_thread_id,omitempty"`
	InTopic         bool         `json:"is_topic_message,omitempty"`
	Text            string       `json:"text,omitempty"`
	Entities        []wireEntity `json:"entities,omitempty"`
	Caption         string       `json:"caption,omitempty"`
	CaptionEntities []wireEntity `json:"caption_entities,omitempty"`
	ReplyTo         *wireMessage `json:"reply_to_message,omitempty"`
	Origin          *wireOrigin  `json:"forward_origin,omitempty"`
	Album           string       `json:"media_group_id,omitempty"`
	Document        *wireFile    `json:"document,omitempty"`
	Voice           *wireFile    `json:"voice,omitempty"`
	Sticker         *wireFile    `json:"sticker,omitempty"`
	Location        *Location    `json:"location,omitempty"`
	Contact         *Contact     `json:"contact,omitempty"`
	MigrateTo       int64        `json:"migrate_to_chat_id,omitempty"`
	MigrateFrom     int64        `json:"migrate_from_chat_id,omitempty"`
}

func person(user int) wireUser {
	return wireUser{ID: userID(user), Name: fmt.Sprint("User ", user), Language: "en"}
}

func (s *Server) self() wireUser {
	return wireUser{ID: s.bot, IsBot: true, Name: "Bridge", Username: Username}
}

func units(s string) int { return len(utf16.Encode([]rune(s))) }

var mentionOrCommand = regexp.MustCompile(`\B@\w+|\B/\w+(?:@\w+)?`)

// entities finds what Telegram marks in typed text.
func entities(text string) (found []wireEntity) {
	for _, at := range mentionOrCommand.FindAllStringIndex(text, -1) {
		kind := "mention"
		if text[at[0]] == '/' {
			kind = "bot_command"
		}
		found = append(found, wireEntity{kind, units(text[:at[0]]), at[1] - at[0]})
	}
	return found
}

// visible returns what a reader sees of a text, or why Telegram refuses it.
func visible(text, mode string) (string, *Failure) {
	switch {
	case !utf8.ValidString(text):
		return "", badRequest("text must be encoded in UTF-8")
	case len(text) > 32768:
		return "", badRequest("text is too long")
	case mode == "HTML":
		var problem string
		if text, problem = stripTags(text); problem != "" {
			return "", badRequest("can't parse entities: " + problem)
		}
	case mode != "":
		return "", badRequest("unsupported parse_mode")
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
		return "", badRequest("message text is empty")
	case units(text) > 4096:
		return "", badRequest("message is too long")
	}
	return text, nil
}

var knownTags = strings.Fields("a b strong i em u ins s strike del code pre blockquote tg-spoiler")

func stripTags(source string) (text, problem string) {
	var out strings.Builder
	var open []string
	for tokens := html.NewTokenizer(strings.NewReader(source)); ; {
		kind := tokens.Next()
		stray := slices.Contains(tokens.Raw(), '<')
		switch data := tokens.Token().Data; {
		case kind == html.TextToken && !stray:
			out.WriteString(data)
		case kind == html.StartTagToken && slices.Contains(knownTags, data):
			open = append(open, data)
		case kind == html.EndTagToken && len(open) > 0 && open[len(open)-1] == data:
			open = open[:len(open)-1]
		case errors.Is(tokens.Err(), io.EOF) && !stray && len(open) == 0:
			return out.String(), ""
		default:
			return "", "Unsupported, unmatched or unclosed tag"
		}
	}
}

type wireStop struct {
	Chat  wireChat `json:"chat"`
	Topic int64    `json:"message_thread_id,omitempty"`
	Draft int64    `json:"draft_id"`
}

type wireMember struct {
	Status string   `json:"status"`
	User   wireUser `json:"user"`
}

type wireMembership struct {
	Chat wireChat   `json:"chat"`
	From wireUser   `json:"from"`
	Date int64      `json:"date"`
	Old  wireMember `json:"old_chat_member"`
	New  wireMember `json:"new_chat_member"`
}
