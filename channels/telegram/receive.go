package telegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"bridge/channels"
	"bridge/internal/text"
)

// Telegram's apps send a text of over 4,096 UTF-16 units as several messages, with no sign of that. They cut at a
// break, which is mostly near the limit, and on the desktop can be anywhere in the second half.
const (
	usualCut    = 3700
	earliestCut = 2048
)

// reader turns updates into the contract's messages.
type reader struct {
	bot      botID
	username string
	albums   []*album // the latest ones in groups
}

// envelope fills in where a message is and who sent it.
func (r *reader) envelope(m *models.Message, from *models.User) channels.Message {
	chat := strconv.FormatInt(m.Chat.ID, 10)
	out := channels.Message{
		Key:     r.bot.ref(chat, m.ID),
		Address: channels.Address{Chat: chat},
		Group:   m.Chat.Type != models.ChatTypePrivate,
		From:    channels.Sender{ID: strconv.FormatInt(from.ID, 10), Name: fullName(from), Language: from.LanguageCode},
	}
	// A chain of replies has a thread id too.
	if m.IsTopicMessage {
		out.Address.Thread = strconv.Itoa(m.MessageThreadID)
	}
	if out.Group {
		out.Anchor = out.Key
	}
	return out
}

// message returns what an update says to the bot: nothing, one message, or an album's items.
func (r *reader) message(m *models.Message) []channels.Message {
	if m.From == nil {
		return nil
	}
	out := r.envelope(m, m.From)
	switch {
	case m.SenderChat != nil:
		out.From.Doubt = text.Key("it was sent anonymously, or in the name of a channel")
	case m.From.IsBot:
		out.From.Doubt = text.Key("it was sent by a bot")
	}

	c := read(m)
	if c.text == "" && c.shared == "" && len(c.files) == 0 && c.unusable == "" {
		return nil // a notice, or a kind that is newer than Bridge
	}
	out.Files, out.Unusable = c.files, c.unusable
	to := nobody
	if m.ForwardOrigin == nil && m.ViaBot == nil {
		out.Text, to = c.typed(r.bot, r.username)
		if c.shared != "" {
			out.Quotes = []channels.Quote{{Kind: channels.Shared, Text: c.shared, Own: !hasOthersWords(m, m.From)}}
		}
	} else {
		out.Files = forwarded(c.files, m, m.From)
		out.Quotes = r.quote(channels.Forwarded, m, c.shown(), m.From)
	}
	length := len(utf16.Encode([]rune(m.Text)))
	out.More = m.MediaGroupID != "" || length >= usualCut
	out.Part = out.More || m.ForwardOrigin != nil || length >= earliestCut
	r.addReply(&out, m)
	if out.Text == "" && len(out.Quotes) == 0 && len(out.Files) == 0 && to == us {
		out.Text = c.text // A mention with nothing else still gets an answer.
	}

	addressed := !out.Group || to == us || out.ReplyTo != "" && to != anotherBot
	switch {
	case out.Group && m.MediaGroupID != "":
		return r.album(out.Address.Chat+" "+out.From.ID+" "+m.MediaGroupID).add(out, addressed)
	case addressed:
		return []channels.Message{out}
	}
	return nil
}

// edit returns the new version of a message, if that is for the bot.
func (r *reader) edit(m *models.Message) []channels.Message {
	m.MediaGroupID = "" // The album's other items have not changed.
	out := r.message(m)
	// A live location is edited at each step.
	if len(out) == 0 || out[0].Unusable != "" || m.Location != nil {
		return nil
	}
	out[0].Part, out[0].More = false, false
	// The date is in whole seconds, so the text tells quick edits apart.
	out[0].Edits, out[0].Written = out[0].Key, time.Unix(int64(m.Date), 0)
	out[0].Key += fmt.Sprintf(":edit:%d:%x", m.EditDate, crc32.ChecksumIEEE([]byte(out[0].Text)))
	return out
}

// addReply adds the message that m answers, or the part of it that the sender picked.
func (r *reader) addReply(out *channels.Message, m *models.Message) {
	target := m.ReplyToMessage
	if m.ExternalReply != nil {
		target = &models.Message{ForwardOrigin: &m.ExternalReply.Origin}
	}
	// Every message in a topic answers the notice of its creation.
	if target == nil || target.ForumTopicCreated != nil {
		return
	}
	c := read(target)
	if m.Quote != nil {
		c.text, c.entities = m.Quote.Text, m.Quote.Entities
	}
	out.Quotes = append(r.quote(channels.Quoted, target, c.shown(), m.From), out.Quotes...)
	if r.bot.is(target.From) {
		out.ReplyTo = channels.MessageID(r.bot.ref(out.Address.Chat, target.ID))
	} else if out.Group {
		// Replying is the way to show the bot a file that was sent to the group.
		out.Files = append(out.Files, forwarded(c.files, target, m.From)...)
	}
}

// quote credits a message's text to whoever first wrote it.
func (r *reader) quote(kind channels.QuoteKind, m *models.Message, text string, sender *models.User) []channels.Quote {
	if text == "" {
		return nil
	}
	author := originOf(m)
	own := (author.is(sender) || r.bot.is(author.user)) && !hasOthersWords(m, sender)
	return []channels.Quote{{Kind: kind, Author: author.name, Text: text, Written: author.written(), Own: own}}
}

// origin is who first wrote a message. Its user is nil unless Telegram confirms one.
type origin struct {
	name string
	user *models.User
	// date is that of a forward's original, and zero for any other message.
	date int
}

func originOf(m *models.Message) (o origin) {
	switch from := m.ForwardOrigin; {
	case from == nil && m.SenderChat != nil:
		o.name = m.SenderChat.Title
	case from == nil && m.From != nil:
		o = origin{name: fullName(m.From), user: m.From}
	case from == nil:
	case from.MessageOriginUser != nil:
		o = origin{fullName(&from.MessageOriginUser.SenderUser), &from.MessageOriginUser.SenderUser, from.MessageOriginUser.Date}
	case from.MessageOriginHiddenUser != nil:
		o = origin{name: from.MessageOriginHiddenUser.SenderUserName, date: from.MessageOriginHiddenUser.Date}
	case from.MessageOriginChat != nil:
		o = origin{name: from.MessageOriginChat.SenderChat.Title, date: from.MessageOriginChat.Date}
	case from.MessageOriginChannel != nil:
		o = origin{name: from.MessageOriginChannel.Chat.Title, date: from.MessageOriginChannel.Date}
	}
	if m.ViaBot != nil {
		o.name, o.user = fullName(m.ViaBot), nil
	}
	return o
}

func (o origin) is(user *models.User) bool { return o.user != nil && o.user.ID == user.ID }

func (o origin) written() time.Time {
	if o.date <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(o.date), 0).UTC()
}

func fullName(u *models.User) string {
	return cmp.Or(strings.TrimSpace(u.FirstName+" "+u.LastName), u.Username)
}

func forwarded(files []channels.File, in *models.Message, sender *models.User) []channels.File {
	author := originOf(in)
	for i := range files {
		files[i].Forwarded, files[i].Own, files[i].Written = true, author.is(sender), author.written()
	}
	return files
}

// press reads a button press. Of an old message, Telegram gives only the chat and the number.
func (r *reader) press(q *models.CallbackQuery) channels.Message {
	m := q.Message.Message
	if old := q.Message.InaccessibleMessage; old != nil {
		m = &models.Message{ID: old.MessageID, Chat: old.Chat}
	} else if m == nil {
		m = &models.Message{Chat: models.Chat{ID: q.From.ID, Type: models.ChatTypePrivate}}
	}
	out := r.envelope(m, &q.From)
	if m.ID != 0 {
		out.ReplyTo = channels.MessageID(out.Key)
	}
	out.Key, out.Ack = string(r.bot)+":press:"+q.ID, q.ID
	out.Text, out.Pressed = q.Data, true
	return out
}

// stop reads a press of a draft's stop button as /stop. It names no sender, but drafts are only
// in private chats, whose id is their user's.
func (r *reader) stop(s models.MessageGenerationStopped) []channels.Message {
	if s.Chat.Type != models.ChatTypePrivate {
		return nil
	}
	from := models.User{ID: s.Chat.ID, FirstName: s.Chat.FirstName, LastName: s.Chat.LastName, Username: s.Chat.Username}
	out := r.envelope(&models.Message{Chat: s.Chat, MessageThreadID: s.MessageThreadID, IsTopicMessage: s.MessageThreadID != 0}, &from)
	out.Key, out.Text = fmt.Sprintf("%s:stop:%d:%d", r.bot, s.Chat.ID, s.DraftID), "/stop"
	return []channels.Message{out}
}

// joinsAsMember reports whether the bot has been added to a group, and not as an admin.
func joinsAsMember(change *models.ChatMemberUpdated) bool {
	isMember := []models.ChatMemberType{models.ChatMemberTypeMember, models.ChatMemberTypeRestricted}
	wasOut := []models.ChatMemberType{models.ChatMemberTypeLeft, models.ChatMemberTypeBanned}
	return change.Chat.Type != models.ChatTypePrivate &&
		slices.Contains(wasOut, change.OldChatMember.Type) && slices.Contains(isMember, change.NewChatMember.Type)
}

// privacyNotice is for the group, in the name of whoever added the bot.
func (r *reader) privacyNotice(change *models.ChatMemberUpdated) channels.Message {
	out := r.envelope(&models.Message{Chat: change.Chat}, &change.From)
	out.Key, out.Anchor, out.Notice = fmt.Sprintf("%s:join:%d:%d", r.bot, change.Chat.ID, change.Date), "", privacyAdvice
	return out
}

// noticeField matches the field of a notice, most of which are named for what has happened.
var noticeField = regexp.MustCompile(`(ed|_set|_done)$|^(pinned_|connected_)|gift|payment|transfer`)

// isNotice reports whether a message is one of Telegram's service messages, which need no answer.
func isNotice(raw json.RawMessage) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal(raw, &fields) == nil && slices.ContainsFunc(slices.Collect(maps.Keys(fields)), noticeField.MatchString)
}

// unreadable lets the sender of a private message that cannot be read be told so.
func (r *reader) unreadable(raw json.RawMessage) []channels.Message {
	var m struct {
		ID      int          `json:"message_id"`
		Thread  int          `json:"message_thread_id"`
		InTopic bool         `json:"is_topic_message"`
		Chat    models.Chat  `json:"chat"`
		From    *models.User `json:"from"`
	}
	if json.Unmarshal(raw, &m) != nil || m.From == nil || m.Chat.Type != models.ChatTypePrivate {
		return nil
	}
	out := r.envelope(&models.Message{ID: m.ID, MessageThreadID: m.Thread, IsTopicMessage: m.InTopic, Chat: m.Chat}, m.From)
	out.Unusable = "unreadable message"
	return []channels.Message{out}
}

// album is files sent to a group together. Each is an update, and one caption serves them all.
type album struct {
	key       string
	items     []channels.Message
	addressed bool
}

func (r *reader) album(key string) *album {
	const remembered = 32
	if i := slices.IndexFunc(r.albums, func(a *album) bool { return a.key == key }); i >= 0 {
		return r.albums[i]
	}
	a := &album{key: key}
	r.albums = append(r.albums[max(len(r.albums)-remembered, 0):], a)
	return a
}

// add returns the items that are now known to be for the bot. The inbox drops any repeats.
func (a *album) add(item channels.Message, addressed bool) []channels.Message {
	if !slices.ContainsFunc(a.items, func(m channels.Message) bool { return m.Key == item.Key }) {
		a.items = append(a.items, item)
	}
	switch {
	case addressed:
		a.addressed = true
		return a.items
	case a.addressed:
		return []channels.Message{item}
	}
	return nil
}
